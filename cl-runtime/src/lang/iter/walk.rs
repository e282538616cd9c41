//! What a `for` loop runs on. Where the number of items is known, it is a counted loop.

use cl_macros::builtin;

use crate::ClType;
use crate::compiler::witness::{Call, Callee};
use crate::lang::mirror;

/// A `for` always means the trait's `into_iter`, even for a type that has its own.
pub trait ForLoopSource: mirror::IntoIterator {
    fn into_iter_in_for_loop_marked_with_cl_fn(self) -> Call<Self::IntoIter, impl Callee> {
        mirror::IntoIterator::into_iter_marked_with_cl_fn(self).without_origin()
    }
}

impl<T: mirror::IntoIterator> ForLoopSource for T {}

#[derive(ClType)]
pub struct Walk<I> {
    pub inner: I,
    /// The iterator's `known_len`.
    pub len: Option<usize>,
    pub at: usize,
}

#[builtin]
impl<I: Iterator> Walk<I> {
    pub fn goes_on(&self) -> bool {
        if let Some(len) = self.len { self.at < len } else { true }
    }

    pub fn step(&mut self) -> Option<I::Item> {
        if self.len.is_none() {
            return self.inner.next();
        }
        let at = self.at;
        self.at = at.wrapping_add(1);
        Some(self.inner.item_at(at))
    }
}

/// An iterator that is being used up by one of its own methods.
#[derive(ClType)]
pub struct Folding<I> {
    pub inner: I,
}

#[builtin]
impl<I: Iterator> mirror::Iterator for Folding<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.inner.next()
    }

    fn known_len(&self, _: bool) -> Option<usize> {
        self.inner.known_len(true)
    }

    fn item_at(&mut self, at: usize) -> I::Item {
        self.inner.item_at(at)
    }
}
