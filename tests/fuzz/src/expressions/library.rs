//! Types, traits and helpers for the generated programs, in another crate than theirs.

use std::ops::{AddAssign, Deref, Index, Neg, Sub};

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

/// The same names as [`second`], with other results.
#[cl_fn]
pub mod first {
    pub fn choose<T>(chosen: T, _: T) -> T {
        chosen
    }
}

#[cl_fn]
pub mod second {
    pub fn choose<T>(_: T, chosen: T) -> T {
        chosen
    }

    /// Not the standard library's.
    pub mod cmp {
        pub fn min<T>(_: T, chosen: T) -> T {
            chosen
        }

        pub fn max<T>(chosen: T, _: T) -> T {
            chosen
        }
    }
}

#[cl_fn]
#[macro_export]
macro_rules! either {
    ($condition:expr, $first:expr, $second:expr) => {{
        let a = $condition;
        if a { $first } else { $second }
    }};
}

/// Its own `front` hides the trait's, and its `Index` that of the array it derefs to.
#[derive(ClType)]
pub struct Shelf<T>(pub [T; 3]);

#[cl_fn]
pub trait Shelved<T>: Sized {
    fn front(self) -> T;

    fn back(self) -> T {
        self.front()
    }
}

#[cl_fn]
impl<T: Copy> Shelved<T> for Shelf<T> {
    fn front(self) -> T {
        self.0[2]
    }
}

#[cl_fn]
impl<T: Copy> Shelf<T> {
    pub fn front(self) -> T {
        self.0[0]
    }
}

#[cl_fn]
impl<T> Deref for Shelf<T> {
    type Target = [T; 3];

    fn deref(&self) -> &[T; 3] {
        &self.0
    }
}

#[cl_fn]
impl<T> Index<u8> for Shelf<T> {
    type Output = T;

    fn index(&self, from_end: u8) -> &T {
        &self.0[2 - usize::from(from_end % 3)]
    }
}

/// Its `nth` disagrees with its `next`, so that a result shows which one ran.
#[derive(ClType)]
pub struct Countdown(pub usize);

#[cl_fn]
impl Iterator for Countdown {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        self.0 = self.0.checked_sub(1)?;
        Some(self.0)
    }

    fn nth(&mut self, skipped: usize) -> Option<usize> {
        Some(100 + skipped)
    }
}

#[cl_fn]
pub fn each<T: Copy, const N: usize>(values: [T; N]) -> impl Iterator<Item = T> + Clone {
    (0..N).map(move |at| values[at])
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
