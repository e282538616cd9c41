//! The free functions of `iter`.

use cl_macros::builtin;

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
