//! Device code in a second crate, of an older edition, for the tests to call.

#![forbid(unsafe_code)]

use cl_runtime::{cl_fn, ClBuffers, ClType, Num};

pub use private::{scramble as renamed, Point, Shape};

mod private {
    use cl_runtime::prelude::*;

    const SECRET: [u32; 3] = [7, 11, 13];

    #[cl_fn]
    fn secret(at: usize) -> u32 {
        SECRET[at]
    }

    #[cl_fn]
    pub fn scramble(x: u32) -> u32 {
        if let Some(half) = x.checked_div(2) {
            return half + secret(x as usize % 4);
        }
        0
    }

    #[derive(Clone, Copy, PartialEq, ClType)]
    pub struct Point<T> {
        pub x: T,
        y: T,
    }

    #[cl_fn]
    impl<T: Num> Point<T> {
        pub const ORIGIN: Self = Self { x: T::ZERO, y: T::ZERO };

        pub fn new(x: T, y: T) -> Self {
            Self { x, y }
        }

        pub fn y(&self) -> &T {
            &self.y
        }
    }

    #[cl_fn]
    impl<T: Num> std::ops::Add for Point<T> {
        type Output = Self;

        fn add(self, other: Self) -> Self {
            Self::new(self.x + other.x, self.y + other.y)
        }
    }

    #[cl_fn]
    pub trait Shape {
        const CORNERS: u32;

        fn side(&self) -> u32;

        fn perimeter(&self) -> u32 {
            Self::CORNERS * self.side()
        }
    }
}

/// Not marked, like the traits of any crate that knows nothing of kernels.
pub trait Source {
    type Item;

    fn draw(&mut self) -> Self::Item;
}

/// Wraps, since this crate is built without overflow checks.
#[cl_fn]
pub fn squared(x: u8) -> u8 {
    x * x
}

#[derive(ClType, ClBuffers)]
pub struct Weighted<'a, T: Num> {
    pub values: &'a [T],
    pub weight: T,
}
