//! The second of two passes: every element is scaled by its channel's entry in a table.

use super::fallback::{self, ExtendedScaling};
use super::layer::{Layer, gather};
use super::statistic::{Scaling, Statistic};
use super::{Layout, Table};
use crate::Result;
use crate::prelude::*;

/// The elements of a work-item,
const HELD: usize = 8;
/// and how far apart they lie, so that a GPU's accesses are contiguous.
const STRIDE: usize = 32;
const SPAN: usize = (HELD - 1) * STRIDE + 1;

/// `table` starts with an [`ExtendedScaling`] for each channel.
pub fn apply<T: Float, L: Layer>(
    queue: &Queue,
    [x, a, b]: [&Buffer<T>; 3],
    table: &Table<T>,
    y: &mut Buffer<T>,
    Layout { channels, spatial, .. }: Layout,
) -> Result<()> {
    let (grid, step) = (y.len().div_ceil(HELD * STRIDE) * STRIDE, (STRIDE / spatial % channels, STRIDE % spatial));
    apply_table::<T, L>(queue, grid, x, a, b, table, y, channels, spatial, step)
}

/// `step` is the stride in channels and columns.
#[cl_kernel(link_late)]
pub(super) fn apply_table<T: Float, L: Layer>(
    x: &[T],
    a: &[T],
    b: &[T],
    table: &[Vector<T, 4>],
    y: &mut [T],
    channels: usize,
    spatial: usize,
    step: (usize, usize),
) {
    let first = (global_id(0) / STRIDE * STRIDE * HELD + global_id(0) % STRIDE).min(y.len());
    let len = usize::from((y.len() - first).min(SPAN) as u16);
    let inputs = [x, a, b];
    let (x, y) = (&x[first..][..len], &mut y[first..][..len]);
    let mut values = gather::<T, L, HELD>(x, L::part_of(a, first, 0, len), 0, STRIDE);

    let (mut channel, mut col) = (first / spatial % channels, first % spatial);
    if col + len <= spatial {
        let scaling = Scaling::<T>::unpack(table[channel]);
        let (a, b) = (L::part_of(a, first, col, len), L::part_of(b, first, col, len));
        for i in 0..HELD {
            values[i] = L::output(scaling.of_term(L::Statistic::term(values[i], scaling.center)), a, b, i * STRIDE);
        }
    } else {
        for i in 0..HELD {
            let (at, scaling) = (first + i * STRIDE, Scaling::<T>::unpack(table[channel]));
            let scaled = scaling.of_term(L::Statistic::term(values[i], scaling.center));
            values[i] = L::output(scaled, L::part_of(a, at, col, 1), L::part_of(b, at, col, 1), 0);
            (channel, col) = (channel + step.0, col + step.1);
            if col >= spatial {
                (channel, col) = (channel + 1, col - spatial);
            }
            if channel >= channels {
                channel -= channels;
            }
        }
    }
    let mut is_finite = true;
    for i in 0..HELD {
        is_finite &= values[i].is_finite();
        if i * STRIDE < len {
            y[i * STRIDE] = values[i];
        }
    }
    // An entry with exponents has a NaN for its shift, and so comes here too.
    if L::NEEDS_FALLBACK && !is_finite {
        for i in 0..len.div_ceil(STRIDE) {
            let at = first + i * STRIDE;
            let scaling = ExtendedScaling::<T>::load(table, at / spatial % channels);
            y[i * STRIDE] = fallback::output::<T, L>(inputs, at, at % spatial, scaling);
        }
    }
}
