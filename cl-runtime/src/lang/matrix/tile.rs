//! A matrix in local memory, laid out as tensor cores read it.

use bytemuck::{Pod, Zeroable};
use cl_macros::builtin;

use super::MatrixElement;
use crate::ClType;
use crate::compiler::emit::support::BAD_INDEX;
use crate::compiler::ir::{Field, Type};
use crate::host::races;
use crate::lang::slice::{after, reinterpreted};

/// An operand of [`Group::multiply_add`](crate::Group::multiply_add), for local memory.
///
/// `ROWS` is a multiple of 8, and a row is a multiple of 128 bytes: 64 halves or 32 [`Tf32`](crate::Tf32). The order of
/// the elements in memory is not row-major, and may change.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Tile<T, const ROWS: usize, const COLS: usize>([[T; COLS]; ROWS]);

// SAFETY: it is a transparent wrapper of arrays of `Zeroable`.
unsafe impl<T: MatrixElement, const ROWS: usize, const COLS: usize> Zeroable for Tile<T, ROWS, COLS> {}

// SAFETY: it is a transparent wrapper of arrays of `Pod`.
unsafe impl<T: MatrixElement, const ROWS: usize, const COLS: usize> Pod for Tile<T, ROWS, COLS> {}

crate::lang::element::plain!([T: MatrixElement, const ROWS: usize, const COLS: usize] Tile<T, ROWS, COLS>);

// SAFETY: the size is rustc's, and the elements fill it.
unsafe impl<T: MatrixElement, const ROWS: usize, const COLS: usize> ClType for Tile<T, ROWS, COLS> {
    const TYPE: &'static Type = {
        assert!(
            ROWS > 0 && ROWS.is_multiple_of(8) && COLS > 0 && (COLS * size_of::<T>()).is_multiple_of(128),
            "a `Tile` has a multiple of 8 rows, each a multiple of 128 bytes"
        );
        const {
            &Type::structure(
                Type::TILE,
                size_of::<Self>(),
                const { &[Field { name: "_0", ty: <[[T; COLS]; ROWS]>::TYPE, offset: 0 }] },
            )
        }
    };
}

/// The byte offset of an element. Rows are cut into panels 128 bytes wide, and a row's eight chunks of 16 bytes trade
/// places by the row's number, so that a column of chunks covers all banks.
const fn offset(rows: usize, row: usize, byte: usize) -> usize {
    (byte / 128 * rows + row) * 128 + ((byte % 128) ^ (row % 8 * 16))
}

impl<T: MatrixElement, const ROWS: usize, const COLS: usize> Tile<T, ROWS, COLS> {
    /// The element in this row and column.
    #[track_caller]
    pub fn get(&self, row: usize, col: usize) -> T {
        *races::read(&self.0.as_flattened()[Self::position(row, col)])
    }

    /// Changes the element in this row and column.
    #[track_caller]
    pub fn set(&mut self, row: usize, col: usize, value: T) {
        *races::write(&mut self.0.as_flattened_mut()[Self::position(row, col)]) = value;
    }

    /// For a caller that has told the race checker of the whole tile.
    pub(super) fn peek(&self, row: usize, col: usize) -> T {
        self.0.as_flattened()[Self::position(row, col)]
    }

    #[track_caller]
    fn position(row: usize, col: usize) -> usize {
        let _ = Self::TYPE;
        assert!(row < ROWS, "index out of bounds: the len is {ROWS} but the index is {row}");
        assert!(col < COLS, "index out of bounds: the len is {COLS} but the index is {col}");
        offset(ROWS, row, col * size_of::<T>()) / size_of::<T>()
    }
}

#[builtin]
impl<T: MatrixElement, const ROWS: usize, const COLS: usize> Tile<T, ROWS, COLS> {
    pub fn get(&self, row: usize, col: usize) -> T {
        *self.at(bounded(row, ROWS), bounded(col, COLS))
    }

    pub fn set(&mut self, row: usize, col: usize, value: T) {
        *self.at_mut(bounded(row, ROWS), bounded(col, COLS)) = value;
    }

    /// The caller has checked both.
    pub(super) fn at(&self, row: usize, col: usize) -> &T {
        after(reinterpreted(self), position::<T>(ROWS, row, col))
    }

    pub(super) fn at_mut(&mut self, row: usize, col: usize) -> &mut T {
        after(reinterpreted(self), position::<T>(ROWS, row, col))
    }
}

/// [`offset`], in elements.
#[builtin]
fn position<T>(rows: usize, row: usize, col: usize) -> usize {
    let (across, chunk) = (128 / size_of::<T>(), 16 / size_of::<T>());
    let line = (col / across).wrapping_mul(rows).wrapping_add(row);
    line.wrapping_mul(across).wrapping_add((col % across) ^ (row % 8).wrapping_mul(chunk))
}

#[builtin]
fn bounded(index: usize, len: usize) -> usize {
    required(index, index < len, len, index)
}

#[builtin]
#[c(Require(BAD_INDEX))]
fn required(index: usize, holds: bool, len: usize, wanted: usize) -> usize {
    "if (__builtin_expect(holds, 1)) return index;";
    "@FAULT(cl, cl_site, $[BAD_INDEX], len, wanted);";
    "return 0;"
}
