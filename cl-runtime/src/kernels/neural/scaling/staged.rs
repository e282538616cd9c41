//! Rows too short to share among work-items. A group copies many to local memory with contiguous accesses, a
//! work-item takes each there, and the group copies them back.

use super::fallback;
use super::layer::{Layer, gather};
use super::range::Range;
use super::serial::scale_in_place;
use super::statistic::{Statistic, Summary, center_of, sum_terms};
use crate::Result;
use crate::prelude::*;

pub(super) const MOST_COLS: usize = 48;
const GROUP: usize = 128;
/// The elements that a work-item copies.
const HELD: usize = 16;
/// With room for an element after each row of even length, which puts the rows in different banks.
pub(super) const TILE: usize = GROUP * HELD * 3 / 2;
/// Rows up to this long go on to the registers, since loops over them would cost more than their work.
const TINY: usize = 4;
/// The fraction bits of a reciprocal that divides any index in a tile exactly.
const FRACTION: u32 = 20;

pub(super) fn launch<T: Float, L: Layer>(
    queue: &Queue,
    [x, a, b]: [&Buffer<T>; 3],
    y: &mut Buffer<T>,
    cols: usize,
    eps: T,
) -> Result<()> {
    let rows = GROUP * HELD / cols;
    let gaps = if cols.is_multiple_of(2) { (1u32 << FRACTION).div_ceil(cols as u32) } else { 0 };
    let grid = y.len().div_ceil(rows * cols) * GROUP;
    scale_staged_rows::<T, L>(queue, grid, x, a, b, y, rows as u16, cols as u8, gaps, eps)
}

/// A group takes `rows` rows. `gaps` is the number of unused elements in the tile for each used one, as a fraction.
#[cl_kernel(group = GROUP, link_late)]
pub(super) fn scale_staged_rows<T: Float, L: Layer>(
    g: Group,
    x: &[T],
    a: &[T],
    b: &[T],
    y: &mut [T],
    rows: u16,
    cols: u8,
    gaps: u32,
    eps: T,
) {
    let (item, rows, cols) = (g.local_id(0), usize::from(rows), usize::from(cols).min(MOST_COLS));
    let start = g.id(0) * rows * cols;
    let len = usize::from((y.len() - start).min(rows * cols) as u16);
    let (first, own) = (start + item.min(len), usize::from(len.saturating_sub(item) as u16));
    let values = gather::<T, L, HELD>(&x[first..][..own], L::part_of(a, first, 0, own), 0, GROUP);
    let tile = g.local::<[T; TILE]>();
    #[unroll]
    for i in 0..HELD {
        tile[place(item + i * GROUP, gaps)] = values[i];
    }
    g.barrier();

    let (mut row, inputs) = (item as u32, [x, a, b]);
    while row * (cols as u32) < len as u32 {
        let (at, line) = (start + row as usize * cols, &mut tile[(row * (cols as u32 | 1)) as usize..][..cols]);
        let (a, b) = (L::part_of(a, at, 0, cols), L::part_of(b, at, 0, cols));
        let summary = if cols <= TINY {
            scale_in_registers::<T, L>(line, a, b, eps)
        } else {
            scale_in_place::<T, L>(line, a, b, eps)
        };
        if L::NEEDS_FALLBACK && !L::Statistic::is_sound(summary, eps) {
            fallback::scale_row::<T, L>(inputs, at, line, eps);
        }
        row += GROUP as u32;
    }
    g.barrier();

    let y = &mut y[first..][..own];
    #[unroll]
    for i in 0..HELD {
        let result = tile[place(item + i * GROUP, gaps)];
        if i * GROUP < own {
            y[i * GROUP] = result;
        }
    }
}

#[cl_fn]
fn scale_in_registers<T: Float, L: Layer>(row: &mut [T], a: &[T], b: &[T], eps: T) -> Summary<T> {
    let (held, mut values) = (row.len() as u32, [T::ZERO; TINY]);
    #[unroll]
    for at in 0..TINY {
        if at >= row.len() {
            break;
        }
        values[at] = row[at];
    }
    let (count, pivot) = (held.cast::<T>(), L::Statistic::pivot(values[0]));
    let center = pivot + center_of::<T, L::Statistic, TINY>(&values, held, pivot, count.recip());
    let (sum, squares) = sum_terms::<T, L::Statistic, TINY>(&mut values, held, center);
    let summary = Summary { center, count, sum, squares };
    let scaling = L::Statistic::scaling(summary, eps);
    #[unroll]
    for at in 0..TINY {
        if at >= row.len() {
            break;
        }
        row[at] = L::output(scaling.of_term(values[at]), a, b, at);
    }
    summary
}

#[cl_fn]
fn place(at: usize, gaps: u32) -> usize {
    (at as u32 + ((at as u32 * gaps) >> FRACTION)).min(TILE as u32 - 1) as usize
}
