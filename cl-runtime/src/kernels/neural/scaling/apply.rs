//! The second of two passes: every element is scaled by its channel's entry in a table.

use super::layer::{Layer, gather};
use super::statistic::{Scaling, Statistic};
use super::{Layout, runs_in_step};
use crate::Result;
use crate::prelude::*;

/// The elements for each work-item.
const HELD: usize = 8;
/// The work-items that make one access on a GPU.
const ABREAST: usize = 32;

/// `table` has a packed [`Scaling`] for each channel.
pub fn apply<T: Float, L: Layer>(
    queue: &Queue,
    inputs: [&Buffer<T>; 3],
    table: &Buffer<Vector<T, 4>>,
    y: &mut Buffer<T>,
    layout: Layout,
) -> Result<()> {
    let stride = if runs_in_step(queue.device()) { ABREAST } else { 1 };
    apply_by::<T, L>(queue, inputs, table, y, layout, stride)
}

/// A work-item's elements lie `stride` apart, which is a power of two.
pub(super) fn apply_by<T: Float, L: Layer>(
    queue: &Queue,
    [x, a, b]: [&Buffer<T>; 3],
    table: &Buffer<Vector<T, 4>>,
    y: &mut Buffer<T>,
    Layout { channels, spatial, .. }: Layout,
    stride: usize,
) -> Result<()> {
    let (grid, step) = (y.len().div_ceil(HELD * stride) * stride, (stride / spatial % channels, stride % spatial));
    apply_table::<T, L>(queue, grid, x, a, b, table, y, spatial, stride as u8, step)
}

/// `step` is the stride in channels and columns.
#[cl_kernel]
pub(super) fn apply_table<T: Float, L: Layer>(
    x: &[T],
    a: &[T],
    b: &[T],
    table: &[Vector<T, 4>],
    y: &mut [T],
    spatial: usize,
    stride: u8,
    step: (usize, usize),
) {
    let stride = usize::from(stride);
    let lane = global_id(0) & (stride - 1);
    let first = (global_id(0) - lane) * HELD + lane;
    let (mut channel, mut col) = (first / spatial % table.len(), first % spatial);
    if col + (HELD - 1) * stride < spatial && first < y.len() {
        let (start, scaling) = (first - col, Scaling::<T>::unpack(table[channel]));
        let (a, b, y) = (L::row_of(a, start, spatial), L::row_of(b, start, spatial), &mut y[start..][..spatial]);
        let mut values = gather::<T, L, HELD>(&x[start..][..spatial], a, col, stride);
        #[unroll]
        for i in 0..HELD {
            values[i] =
                L::output(scaling.of_term(L::Statistic::term(values[i], scaling.center)), a, b, col + i * stride);
        }
        #[unroll]
        for i in 0..HELD {
            y[col + i * stride] = values[i];
        }
        return;
    }

    // The elements lie in several channels.
    let values = gather::<T, L, HELD>(x, a, first, stride);
    #[unroll]
    for i in 0..HELD {
        let at = first + i * stride;
        if at < y.len() {
            let scaling = Scaling::<T>::unpack(table[channel]);
            let scaled = scaling.of_term(L::Statistic::term(values[i], scaling.center));
            y[at] = L::output(scaled, L::row_of(a, at - col, spatial), L::row_of(b, at - col, spatial), col);
        }
        (channel, col) = (channel + step.0, col + step.1);
        if col >= spatial {
            (channel, col) = (channel + 1, col - spatial);
        }
        if channel >= table.len() {
            channel -= table.len();
        }
    }
}
