//! Types, traits and helpers for the generated programs, in another crate than theirs.

use std::ops::{AddAssign, Neg, Sub};

use cl_runtime::prelude::*;

#[derive(Clone, Copy, PartialEq, PartialOrd, Default, ClType)]
pub struct Pair<A, B> {
    pub left: A,
    pub right: B,
}

#[derive(Clone, Copy, PartialEq, PartialOrd, Default, ClType)]
pub enum Choice<A, B> {
    #[default]
    Neither,
    One(A),
    Both {
        first: A,
        second: B,
    },
}

#[derive(Clone, Copy, PartialEq, PartialOrd, Default, ClType)]
pub enum Level {
    Low = -3,
    #[default]
    Middle,
    High = 100,
}

#[cl_fn]
impl<A: Copy, B: Copy> Pair<A, B> {
    pub fn new(left: A, right: B) -> Self {
        Self { left, right }
    }

    pub fn flipped(self) -> Pair<B, A> {
        Pair::new(self.right, self.left)
    }

    pub fn left(&self) -> &A {
        &self.left
    }

    pub fn replace_right(&mut self, right: B) -> B {
        std::mem::replace(&mut self.right, right)
    }
}

#[cl_fn]
impl<A, B> Sub for Pair<A, B> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { left: other.left, ..self }
    }
}

#[cl_fn]
impl<A, B> Sub<bool> for Pair<A, B>
where
    A: Default,
{
    type Output = Self;

    fn sub(self, clear: bool) -> Self {
        if clear { Self { left: A::default(), ..self } } else { self }
    }
}

#[cl_fn]
impl<A, B> AddAssign<A> for Pair<A, B> {
    fn add_assign(&mut self, left: A) {
        self.left = left;
    }
}

#[cl_fn]
impl Neg for Level {
    type Output = Self;

    fn neg(self) -> Self {
        if self == Self::Low { Self::High } else { Self::Low }
    }
}

#[cl_fn]
pub fn apply<A, R>(mut f: impl FnMut(A) -> R, argument: A) -> R {
    f(argument)
}

#[cl_fn]
pub fn pick<'a, T>(first: bool, a: &'a T, b: &'a T) -> &'a T {
    if first { a } else { b }
}

/// Folds a value into a hash, so that one number shows any difference.
#[cl_fn]
pub trait Digest {
    fn bits(&self) -> u64;

    fn after(&self, hash: u64) -> u64 {
        (hash.rotate_left(29) ^ self.bits()).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }
}

macro_rules! digests {
    ($(impl[$($generics:tt)*] |$this:ident: &$ty:ty| $bits:expr;)*) => {$(
        #[cl_fn]
        impl<$($generics)*> Digest for $ty {
            fn bits(&$this) -> u64 {
                $bits
            }
        }
    )*};
    (narrow $($ty:ty)*) => { $(digests!(impl[] |self: &$ty| *self as u64;);)* };
}
digests!(narrow u8 u16 u32 usize i8 i16 i32 i64 isize bool Level);

digests! {
    impl[] |self: &u64| *self;
    impl[] |self: &u128| (*self as u64).after((*self >> 64) as u64);
    impl[] |self: &i128| (*self as u128).bits();
    // Rust leaves a NaN's sign and payload open.
    impl[] |self: &f32| if self.is_nan() { 1 } else { self.to_bits().into() };
    impl[] |self: &f64| if self.is_nan() { 1 } else { self.to_bits() };
    impl[T: Digest] |self: &Option<T>| self.as_ref().map_or(0, |value| value.after(1));
    impl[T: Digest, const N: usize] |self: &[T; N]| self.iter().fold(0, |hash, element| element.after(hash));
    impl[A: Digest, B: Digest] |self: &(A, B)| self.1.after(self.0.bits());
    impl[A: Digest, B: Digest] |self: &Pair<A, B>| self.right.after(self.left.bits());
    impl[A: Digest, B: Digest] |self: &Choice<A, B>| match self {
        Choice::Neither => 0,
        Choice::One(first) => first.after(1),
        Choice::Both { first, second } => second.after(first.after(2)),
    };
}
