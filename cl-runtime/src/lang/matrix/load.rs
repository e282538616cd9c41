//! How a device fills a tile.

use cl_macros::builtin;

use super::window::{Seen, checked};
use super::{MatrixElement, Tile, Window};
use crate::Group;
use crate::lang::copy::start_copy;
use crate::lang::slice::{element, reinterpreted};

/// Returns false, and does nothing, unless the tile is inside the matrix and its rows can be copied in the background.
#[builtin]
#[c(Effectful)]
fn load_whole<T: MatrixElement, const ROWS: usize, const COLS: usize>(
    tile: &mut Tile<T, ROWS, COLS>,
    first: &T,
    seen: Seen,
) -> bool {
    "#if CL_SM + 0 >= 80";
    "const uint across = ${COLS * size_of::<T>() / 16}, down = @GROUP_SIZE(0) * @GROUP_SIZE(1) * @GROUP_SIZE(2) / across;";
    "ulong pitch = seen.stride * sizeof($T);";
    "if (!(down > 0 && tile.is_local && tile.valid && first.is_global && first.valid)) return false;";
    "if ((seen.rows < ${ROWS}) | (seen.cols < ${COLS}) | ((tile.offset | pitch | (size_t)CL_IN(char, global, first)) % 16 != 0)) return false;";
    "uint row = @RANK() / across, byte = @RANK() % across * 16;";
    "first.offset += row * pitch + byte;";
    "if (row >= down) return true;";
    "#pragma unroll";
    "for (uint pass = 0; pass < (${ROWS} + down - 1) / down; pass++) {";
    "    uint at = down % 8 == 0 ? @TILE_OFFSET(${ROWS}, row, byte) + 128 * pass * down : @TILE_OFFSET(${ROWS}, row + pass * down, byte);";
    "    if (${ROWS} % down == 0 || row + pass * down < ${ROWS}) @START_COPY${16}(@FIELD(tile, at, 1), first, 16);";
    "    first.offset += down * pitch;";
    "}";
    "return true;";
    "#else";
    "return false;";
    "#endif"
}

/// It does not take the `Group`, so that a branch around it needs no vote.
#[builtin]
pub(super) fn fill<T: MatrixElement, const ROWS: usize, const COLS: usize>(
    rank: usize,
    items: usize,
    tile: &mut Tile<T, ROWS, COLS>,
    matrix: &[T],
    window: Window,
) {
    let seen = checked(window, matrix.len());
    if load_whole(&mut *tile, element(matrix, seen.start), seen) {
        return;
    }
    let (chunk, mut at) = (16 / size_of::<T>(), rank as u32);
    while (at as usize) < ROWS * COLS / chunk {
        let (row, col) = ((at / (COLS / chunk) as u32) as usize, (at % (COLS / chunk) as u32) as usize * chunk);
        let available = if seen.has(row, col) { seen.cols.wrapping_sub(col).min(chunk) } else { 0 };
        let (to, from) = (tile.at_mut(row, col), element(matrix, seen.index(row, col)));
        // Every element is one or two `u16`s.
        start_copy::<u16, 8>(reinterpreted(to), reinterpreted(from), available * (size_of::<T>() / 2));
        at = at.wrapping_add(items as u32);
    }
}

#[builtin]
impl Group {
    pub fn load_tile<T: MatrixElement, const ROWS: usize, const COLS: usize>(
        self,
        tile: &mut Tile<T, ROWS, COLS>,
        matrix: &[T],
        window: Window,
    ) {
        fill(self.rank(), self.items(), tile, matrix, window);
    }
}
