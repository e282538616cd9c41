//! A matrix that is prepared for many loads, which Hopper's copy engine then does by itself.

use std::panic::Location;

use cl_macros::builtin;

use super::group::{Agreement, address};
use super::load::fill;
use super::window::{Seen, checked};
use super::{MatrixElement, Tile, Window};
use crate::lang::slice::element;
use crate::lang::work_item::UNMARKED;
use crate::{ClType, Group};

/// A matrix that tiles of `ROWS` rows are loaded from again and again. [`Group::tile_source`] makes one.
#[derive(Clone, Copy, Debug, ClType)]
pub struct TileSource<'a, T, const ROWS: usize> {
    matrix: &'a [T],
    window: Window,
    /// The number of the group's map of it, from 1, or 0 if the copy engine has none.
    map: u64,
}

impl Group {
    /// Prepares the matrix that `window` is on for [`load_tile_from`](Self::load_tile_from).
    ///
    /// On NVIDIA's Hopper this takes about a microsecond, and then a load takes one instruction. That holds for a group's
    /// first 8 sources, in the first 1024 groups of a launch, if each row starts at a multiple of 16 bytes in its buffer.
    ///
    /// The whole group must reach it, as it must a barrier, and with the same slice and window.
    #[allow(unused_variables)]
    pub fn tile_source<T: MatrixElement, const ROWS: usize>(
        self,
        matrix: &[T],
        window: Window,
    ) -> TileSource<'_, T, ROWS> {
        panic!("{UNMARKED}")
    }

    /// [`load_tile`](Self::load_tile) from the source's matrix, with the tile's first element in this row and column.
    ///
    /// The whole group must reach it, as it must a barrier, and with the same arguments.
    #[allow(unused_variables)]
    pub fn load_tile_from<T: MatrixElement, const ROWS: usize, const COLS: usize>(
        self,
        tile: &mut Tile<T, ROWS, COLS>,
        source: TileSource<'_, T, ROWS>,
        top: usize,
        left: usize,
    ) {
        panic!("{UNMARKED}")
    }

    #[doc(hidden)]
    #[track_caller]
    pub fn tile_source_on_host<T: MatrixElement, const ROWS: usize>(
        self,
        matrix: &[T],
        window: Window,
    ) -> impl Future<Output = TileSource<'_, T, ROWS>> {
        checked(window, matrix.len());
        let agreed = self.with_same(Location::caller(), (address(matrix), window));
        async move {
            agreed.await;
            TileSource { matrix, window, map: 0 }
        }
    }

    #[doc(hidden)]
    #[track_caller]
    pub fn load_tile_from_on_host<T: MatrixElement, const ROWS: usize, const COLS: usize>(
        self,
        tile: &mut Tile<T, ROWS, COLS>,
        source: TileSource<'_, T, ROWS>,
        top: usize,
        left: usize,
    ) -> Agreement {
        self.load_tile_on_host(tile, source.matrix, source.window.at(top, left))
    }
}

#[builtin]
#[c(Effectful)]
fn new_map<T: MatrixElement, const ROWS: usize>(first: &T, seen: Seen) -> u64 {
    "return @NEW_MAP(cl, first, seen.rows, seen.cols, seen.stride, sizeof($T), ${ROWS});"
}

/// Returns false, and does nothing, if the copy engine cannot. It moves one panel of a tile at a time.
#[builtin]
#[c(Effectful)]
fn load_by_map<T: MatrixElement, const ROWS: usize, const COLS: usize>(
    tile: &mut Tile<T, ROWS, COLS>,
    map: u64,
    top: usize,
    left: usize,
) -> bool {
    "#ifdef CL_TILE_MAPS";
    "if (!map || !@IS_TILE(tile) || left % ${16 / size_of::<T>()} != 0) return false;";
    "if (@RANK() != 0 || !tile.valid || !cl_expect(cl, ${size_of::<Tile<T, ROWS, COLS>>()})) return true;";
    "uint row = min(top, CL_MAP_SIDE), col = min(left, CL_MAP_SIDE);";
    "#pragma unroll";
    "for (uint panel = 0; panel < ${COLS * size_of::<T>() / 128}; panel++) {";
    "    cl_load_panel(cl, cl_tile_address(cl, tile) + panel * ${ROWS * 128}, map, row, col + panel * ${128 / size_of::<T>()});";
    "}";
    "return true;";
    "#else";
    "return false;";
    "#endif"
}

#[builtin]
impl Group {
    pub fn tile_source<'a, T: MatrixElement, const ROWS: usize>(
        self,
        matrix: &'a [T],
        window: Window,
    ) -> TileSource<'a, T, ROWS> {
        let seen = checked(window.at(0, 0), matrix.len());
        let window = Window { rows: seen.rows, ..window };
        TileSource { matrix, window, map: new_map::<T, ROWS>(element(matrix, 0), seen) }
    }

    pub fn load_tile_from<'a, T: MatrixElement, const ROWS: usize, const COLS: usize>(
        self,
        tile: &mut Tile<T, ROWS, COLS>,
        source: TileSource<'a, T, ROWS>,
        top: usize,
        left: usize,
    ) {
        if !load_by_map(&mut *tile, source.map, top, left) {
            fill(self.rank(), self.items(), tile, source.matrix, source.window.at(top, left));
        }
    }
}
