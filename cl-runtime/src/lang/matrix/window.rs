//! The part of a matrix that a tile is loaded from, or that sums are stored to.

use cl_macros::builtin;

use crate::compiler::ir::Message;
use crate::{ClType, cl_fn};

/// A row-major matrix in a slice, and where on it a tile's first element lies.
///
/// The tile may hang over the matrix's edges. There it is loaded with zeros, and is not stored. A matrix that does
/// not fit its slice is a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ClType)]
#[must_use]
pub struct Window {
    pub(super) rows: usize,
    pub(super) cols: usize,
    pub(super) stride: usize,
    pub(super) top: usize,
    pub(super) left: usize,
}

#[cl_fn]
impl Window {
    /// The top left corner of a matrix whose rows follow each other without gaps.
    pub const fn new(rows: usize, cols: usize) -> Self {
        Self { rows, cols, stride: cols, top: 0, left: 0 }
    }

    /// With so many elements from the start of one row to the start of the next.
    pub const fn stride(self, stride: usize) -> Self {
        Self { stride, ..self }
    }

    /// With the tile's first element in this row and column.
    pub const fn at(self, top: usize, left: usize) -> Self {
        Self { top, left, ..self }
    }

    /// The elements from the matrix's first to its last.
    fn span(self) -> usize {
        let span = self.rows.wrapping_sub(1).saturating_mul(self.stride).saturating_add(self.cols);
        if self.rows == 0 || self.cols == 0 { 0 } else { span }
    }

    fn seen(self) -> Seen {
        let (rows, cols) = (self.rows.saturating_sub(self.top), self.cols.saturating_sub(self.left));
        Seen { start: self.top.wrapping_mul(self.stride).wrapping_add(self.left), stride: self.stride, rows, cols }
    }
}

/// What is below and to the right of a window's corner. All of it is in bounds.
#[derive(Clone, Copy, ClType)]
pub(super) struct Seen {
    pub start: usize,
    pub stride: usize,
    pub rows: usize,
    pub cols: usize,
}

#[cl_fn]
impl Seen {
    pub fn has(self, row: usize, col: usize) -> bool {
        row < self.rows && col < self.cols
    }

    /// Means nothing unless it [`has`](Self::has) the element.
    pub fn index(self, row: usize, col: usize) -> usize {
        self.start.wrapping_add(row.wrapping_mul(self.stride)).wrapping_add(col)
    }
}

#[track_caller]
pub(super) fn checked(window: Window, len: usize) -> Seen {
    let span = window.span();
    assert!(span <= len, "matrix out of bounds: the len is {len} but it spans {span}");
    window.seen()
}

#[builtin]
pub(super) fn checked(window: Window, len: usize) -> Seen {
    let seen = window.seen();
    if fits(window.span(), len) { seen } else { Seen { rows: 0, ..seen } }
}

const OUT_OF_BOUNDS: Message = &["matrix out of bounds: the len is ", " but it spans ", ""];

#[builtin]
#[c(Faulting)]
fn fits(span: usize, len: usize) -> bool {
    "if (__builtin_expect(span <= len, 1)) return true;";
    "@FAULT(cl, cl_site, $[OUT_OF_BOUNDS], len, span);";
    "return false;"
}
