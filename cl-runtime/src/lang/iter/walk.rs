//! What a `for` loop runs on. Where the number of items is known it counts, since a driver unrolls only such a loop.

use cl_macros::builtin;

use crate::ClType;
use crate::lang::mirror;

#[derive(ClType)]
pub struct Walk<I> {
    pub inner: I,
    /// Never 0 unless `is_sure`.
    pub left: usize,
    pub is_sure: bool,
}

#[builtin]
impl<I: Iterator> Walk<I> {
    pub fn goes_on(&self) -> bool {
        self.left != 0
    }

    pub fn step(&mut self) -> Option<I::Item> {
        if !self.is_sure {
            return self.inner.next();
        }
        self.left = self.left.wrapping_sub(1);
        Some(self.inner.next_sure())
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

    fn sure_len(&self, _: bool) -> Option<usize> {
        self.inner.sure_len(true)
    }

    fn next_sure(&mut self) -> I::Item {
        self.inner.next_sure()
    }
}
