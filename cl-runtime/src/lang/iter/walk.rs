//! What a `for` loop runs on. Where the number of items is known it counts, since a driver unrolls only such a loop.

use cl_macros::builtin;

use crate::ClType;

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
