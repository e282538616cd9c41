//! Host code may reuse a name that kernels know. `tests/ui/names` has the calls that are refused.

#![forbid(unsafe_code)]

use std::cmp::Ordering;

use cl_runtime::prelude::*;

#[cl_fn]
trait Shape {
    fn side(&self) -> u32;

    fn area(&self) -> u32 {
        self.side() * self.side()
    }
}

/// As a derive macro would have its trait's name.
macro_rules! seven {
    () => {
        7
    };
}
use seven as Shape;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, ClType)]
struct Disc(u32);

#[derive(PartialEq, PartialOrd, ClType)]
struct Stack(Disc);

#[cl_fn]
impl Shape for Disc {
    fn side(&self) -> u32 {
        self.0
    }
}

#[cl_fn]
impl Iterator for Stack {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        self.0.0 = self.0.0.checked_sub(1)?;
        Some(self.0.0)
    }
}

impl Disc {
    fn default() -> Self {
        Self(Shape!())
    }

    fn max<T: Into<u32>>(self, other: T) -> Vec<u32> {
        vec![self.0, other.into()]
    }

    fn area(&self) -> u32 {
        3 * self.0 * self.0
    }

    fn partial_cmp(&self, _: &Self) -> Option<Ordering> {
        None
    }
}

impl Stack {
    fn into_iter(self) -> Vec<u32> {
        Vec::from_iter(self)
    }

    fn walk(self) -> usize {
        self.into_iter().len()
    }
}

#[cl_fn]
fn area_of(shape: impl Shape) -> u32 {
    shape.area()
}

cases! {
    kernels_reach_the_traits(x: u32, in [3]) -> [u32; 5] {
        let (empty, mut sum): (Disc, _) = (Default::default(), 0);
        for below in Stack(Disc(x)) { sum += below }
        [empty.0, area_of(Disc(x)), Shape::area(&Disc(x)), (Stack(empty) < Stack(Disc(x))) as u32, sum]
    } == [0, 9, 9, 1, 3];
}

#[test]
fn the_host_reaches_its_own_functions() {
    let disc = Disc::default();
    assert_eq!((disc.max(2u8), disc.area(), disc.partial_cmp(&disc), Stack(disc).walk()), (vec![7, 2], 147, None, 7));
}
