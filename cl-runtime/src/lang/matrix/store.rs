//! How a device moves sums to and from a matrix.

use cl_macros::builtin;

use super::accumulator::{finished, has_right_group, place};
use super::element::Format;
use super::window::{Seen, checked};
use super::{Accumulator, MatrixElement, Tile, Window};
use crate::lang::copy::zero;
use crate::lang::slice::element;
use crate::{Element, Group};

/// Writes whole sectors of memory, which a GPU need not read first. Returns false, and does nothing, unless the sums are
/// inside the matrix and its rows are aligned.
#[builtin]
#[c(Collective)]
fn store_whole<T: Element, const ROWS: usize, const COLS: usize>(values: [T; COLS], first: &mut T, seen: Seen) -> bool {
    "#if CL_SM + 0 >= 80";
    if size_of::<T>() == 4 || size_of::<T>() == 2 && COLS.is_multiple_of(32) {
        "ulong pitch = seen.stride * sizeof($T);";
        "bool fits = seen.rows >= ${ROWS} && seen.cols >= ${COLS} && (pitch | (size_t)CL_IN(char, global, first)) % 16 == 0;";
        "if (!@IN_WHOLE_SUBGROUP(fits && first.is_global && first.valid && !cl->faulted)) return false;";
        "#pragma unroll";
        "for (uint lower = 0; lower < 2; lower++) {";
        "    __global char* row = CL_IN(char, global, first) + (@RANK() / 32 * 16 + 8 * lower + @RANK() % 32 / 4) * pitch;";
        "    union { $T pair[2]; uint word; uint2 words; } pairs[${COLS / 8}];";
        "    #pragma unroll";
        "    for (uint at = 0; at < ${COLS / 4}; at++) pairs[at / 2].pair[at % 2] = values.at[at / 2 * 4 + 2 * lower + at % 2];";
        "    #pragma unroll";
        if size_of::<T>() == 4 {
            "    for (uint at = 0; at < ${COLS / 8}; at++) ((__global uint2*)row + @RANK() % 4)[4 * at] = pairs[at].words;";
        } else {
            "    for (uint at = 0; at < ${COLS / 8}; at += 4) {";
            "        uint4 words = (uint4)(pairs[at].word, pairs[at + 1].word, pairs[at + 2].word, pairs[at + 3].word);";
            "        ((__global uint4*)row + @RANK() % 4)[at] = cl_transposed_in_fours(words);";
            "    }";
        }
        "}";
        "return true;";
    }
    "#endif";
    "return false;"
}

/// Stores the work-item's values that are inside the matrix, or with `STORE` at 0 loads them. It is unrolled, which
/// keeps them in registers. Returns false, and does nothing, unless the matrix is in a GPU's buffer.
#[builtin]
#[c(Effectful)]
fn move_unrolled<T: Element, const ROWS: usize, const COLS: usize, const STORE: usize>(
    values: &mut [T; COLS],
    first: &T,
    seen: Seen,
) -> bool {
    "#if CL_SM + 0 >= 80";
    "if (!first.is_global) return false;";
    "int row = @RANK() / 32 * 16 + @RANK() % 32 / 4, col = @RANK() % 4 * 2;";
    "int rows = first.valid && !cl->faulted ? min(seen.rows, ${ROWS}UL) : 0, cols = (int)min(seen.cols, ${COLS}UL) - col;";
    "#pragma unroll";
    "for (int lower = 0; lower < 2; lower++) {";
    "    if (row + 8 * lower >= rows) continue;";
    "    __global $T* line = CL_IN($T, global, first) + (row + 8 * lower) * seen.stride + col;";
    "    #pragma unroll";
    "    for (int at = 0; at < ${COLS / 4}; at++) {";
    "        $T* value = CL_IN($T, private, values) + at / 2 * 4 + 2 * lower + at % 2;";
    if STORE == 1 {
        "        if (at / 2 * 8 + at % 2 < cols) line[at / 2 * 8 + at % 2] = *value;";
    } else {
        "        if (at / 2 * 8 + at % 2 < cols) *value = line[at / 2 * 8 + at % 2];";
    }
    "    }";
    "}";
    "return true;";
    "#else";
    "return false;";
    "#endif"
}

/// Rounds and stores two neighbouring halves at a time. Returns false, and does nothing, unless the tile is in a GPU's local
/// memory.
#[builtin]
#[c(Effectful)]
fn store_pairs<T: MatrixElement, const ROWS: usize, const COLS: usize>(
    sums: [f32; COLS],
    tile: &mut Tile<T, ROWS, COLS>,
) -> bool {
    "#if CL_SM + 0 >= 80";
    if size_of::<T>() == 2 {
        "if (!(@IS_TILE(tile) && tile.valid)) return false;";
        "uint row = @RANK() / 32 * 16 + @RANK() % 32 / 4, first = @TILE_OFFSET(${ROWS}, row, @RANK() % 4 * 4);";
        "#pragma unroll";
        "for (uint at = 0; at < ${COLS / 4}; at++) {";
        "    uint pair;";
        if matches!(T::FORMAT, Format::F16) {
            r#"    __asm__("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(sums.at[2 * at]), "f"(sums.at[2 * at + 1]));"#;
        } else {
            r#"    __asm__("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(sums.at[2 * at]), "f"(sums.at[2 * at + 1]));"#;
        }
        "    *(__local uint*)(CL_IN(char, local, tile) + (first ^ at / 2 % 8 * 16) + at % 2 * 1024 + at / 16 * ${ROWS * 128}) = pair;";
        "}";
        "return true;";
    }
    "#endif";
    "return false;"
}

#[builtin]
impl Group {
    pub fn store_tile<T: MatrixElement, const ROWS: usize, const COLS: usize>(
        self,
        sums: &Accumulator<ROWS, COLS>,
        tile: &mut Tile<T, ROWS, COLS>,
    ) {
        if !has_right_group::<ROWS>() {
            return;
        }
        let sums = finished(sums);
        if !store_pairs(sums, &mut *tile) {
            #[unroll]
            for at in 0..Accumulator::<ROWS, COLS>::SHARE {
                let (row, col) = place(self.rank(), at);
                *tile.at_mut(row, col) = T::narrow(sums[at]);
            }
        }
    }

    pub fn load_sums<T: Element, const ROWS: usize, const COLS: usize, F: Fn(f32, T) -> f32>(
        self,
        sums: &mut Accumulator<ROWS, COLS>,
        matrix: &[T],
        window: Window,
        combine: F,
    ) {
        if !has_right_group::<ROWS>() {
            return;
        }
        let mut own = finished(sums);
        let seen = checked(window, matrix.len());
        let mut values: [T; COLS] = zero();
        if !move_unrolled::<T, ROWS, COLS, 0>(&mut values, element(matrix, seen.start), seen) {
            for at in 0..Accumulator::<ROWS, COLS>::SHARE {
                let (row, col) = place(self.rank(), at);
                if seen.has(row, col) {
                    values[at] = *element(matrix, seen.index(row, col));
                }
            }
        }
        #[unroll]
        for at in 0..Accumulator::<ROWS, COLS>::SHARE {
            own[at] = combine(own[at], values[at]);
        }
        sums.sums = own;
    }

    pub fn store_sums<T: Element, const ROWS: usize, const COLS: usize, F: Fn(f32) -> T>(
        self,
        sums: &Accumulator<ROWS, COLS>,
        matrix: &mut [T],
        window: Window,
        convert: F,
    ) {
        if !has_right_group::<ROWS>() {
            return;
        }
        let sums = finished(sums);
        let seen = checked(window, matrix.len());
        let mut values: [T; COLS] = zero();
        #[unroll]
        for at in 0..Accumulator::<ROWS, COLS>::SHARE {
            values[at] = convert(sums[at]);
        }
        if store_whole::<T, ROWS, COLS>(values, element(&mut *matrix, seen.start), seen)
            || move_unrolled::<T, ROWS, COLS, 1>(&mut values, element(&*matrix, seen.start), seen)
        {
            return;
        }
        for at in 0..Accumulator::<ROWS, COLS>::SHARE {
            let (row, col) = place(self.rank(), at);
            if seen.has(row, col) {
                *element(&mut *matrix, seen.index(row, col)) = values[at];
            }
        }
    }
}
