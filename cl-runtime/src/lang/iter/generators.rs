//! The free functions of `iter`.

use cl_macros::builtin;

use super::adaptors::{Take, Zip};
use super::sources::AtMostOne;
use crate::ClType;
use crate::lang::mirror;

#[builtin(host = std::iter::once)]
pub fn once<T>(value: T) -> AtMostOne<T> {
    Some(value).into_iter()
}

#[derive(Clone, Copy, ClType)]
pub struct Repeat<T>(T);

#[builtin(host = std::iter::repeat)]
pub fn repeat<T: Copy>(value: T) -> Repeat<T> {
    const { T::CLONE_IS_A_COPY };
    Repeat(value)
}

#[builtin]
impl<T: Copy> mirror::Iterator for Repeat<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        Some(self.0)
    }
}

#[builtin(host = std::iter::empty)]
pub fn empty<T>() -> AtMostOne<T> {
    None.into_iter()
}

#[builtin(host = std::iter::repeat_n)]
pub fn repeat_n<T: Copy>(value: T, count: usize) -> Take<Repeat<T>> {
    repeat(value).take(count)
}

#[builtin(host = std::iter::zip)]
pub fn zip<A: IntoIterator, B: IntoIterator>(left: A, right: B) -> Zip<A::IntoIter, B::IntoIter> {
    left.into_iter().zip(right)
}

#[derive(Clone, Copy, ClType)]
pub struct FromFn<F>(F);

#[builtin(host = std::iter::from_fn)]
pub fn from_fn<T, F: FnMut() -> Option<T>>(make: F) -> FromFn<F> {
    FromFn(make)
}

#[builtin]
impl<T, F: FnMut() -> Option<T>> mirror::Iterator for FromFn<F> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        (self.0)()
    }
}

#[derive(Clone, Copy, ClType)]
pub struct RepeatWith<F>(F);

#[builtin(host = std::iter::repeat_with)]
pub fn repeat_with<T, F: FnMut() -> T>(make: F) -> RepeatWith<F> {
    RepeatWith(make)
}

#[builtin]
impl<T, F: FnMut() -> T> mirror::Iterator for RepeatWith<F> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        Some((self.0)())
    }
}

#[derive(Clone, Copy, ClType)]
pub struct Successors<T, F> {
    next: Option<T>,
    follow: F,
}

#[builtin(host = std::iter::successors)]
pub fn successors<T, F: FnMut(&T) -> Option<T>>(first: Option<T>, follow: F) -> Successors<T, F> {
    Successors { next: first, follow }
}

#[builtin]
impl<T, F: FnMut(&T) -> Option<T>> mirror::Iterator for Successors<T, F> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        let item = self.next.take()?;
        self.next = (self.follow)(&item);
        Some(item)
    }
}
