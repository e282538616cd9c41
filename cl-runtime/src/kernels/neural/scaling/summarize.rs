//! The first of two passes: a summary of each channel, on any device and with no barrier.
//!
//! A work-item sums up a *strand* of evenly spaced elements of one channel. Rounds of joins then leave one summary for
//! each channel.

use super::layer::{Layer, gather};
use super::statistic::{Statistic, Summary, center_of, nothing, sum_terms};
use super::{Layout, Table};
use crate::Result;
use crate::prelude::*;

/// The most elements in a strand,
const DEPTH: usize = 256;
/// of which so many are loaded together.
const HELD: usize = 16;
/// The summaries that a work-item joins in one round.
const FAN_IN: usize = 16;
/// The work-items that make one access on a GPU.
const ABREAST: usize = 32;

/// A table that starts with a packed [`Summary`] for each channel, or with `finish`, which is the layer's epsilon, a
/// packed `Scaling`. Its strands run along the spatial side.
pub fn summarize_rows<T: Float, L: Layer>(
    queue: &Queue,
    inputs: [&Buffer<T>; 2],
    layout: Layout,
    finish: Option<T>,
) -> Result<Table<T>> {
    let Layout { batch, channels, spatial } = layout;
    let per_line = spatial.div_ceil(DEPTH * ABREAST) * ABREAST;
    let strands = Strands { line: spatial, stride: ABREAST, per_line, outer: batch, channels, inner: per_line };
    summarize::<T, L, true>(queue, inputs, strands, finish)
}

/// The same, with strands along the batch where that makes them longer.
pub fn summarize_channels<T: Float, L: Layer>(
    queue: &Queue,
    inputs: [&Buffer<T>; 2],
    layout: Layout,
) -> Result<Table<T>> {
    let Layout { batch, channels, spatial } = layout;
    if batch <= (spatial / ABREAST).min(DEPTH) {
        return summarize_rows::<T, L>(queue, inputs, layout, None);
    }
    let sample = channels * spatial;
    let (line, stride) = (batch * sample, ABREAST.next_multiple_of(sample));
    let per_line = line.div_ceil(DEPTH * stride) * stride;
    let strands = Strands { line, stride, per_line, outer: per_line / sample, channels, inner: spatial };
    summarize::<T, L, false>(queue, inputs, strands, None)
}

fn summarize<T: Float, L: Layer, const NEAR: bool>(
    queue: &Queue,
    [x, a]: [&Buffer<T>; 2],
    strands: Strands,
    finish: Option<T>,
) -> Result<Table<T>> {
    let (channels, mut each) = (strands.channels, strands.outer * strands.inner);
    let (mut summaries, mut joined) = (queue.zeros(channels * each)?, queue.zeros(channels * each.div_ceil(FAN_IN))?);
    summarize_strands::<T, L, NEAR>(queue, x, a, &mut summaries, strands)?;
    loop {
        let remaining = each.div_ceil(FAN_IN);
        let (finish, eps) = (finish.is_some() && remaining == 1, finish.unwrap_or(T::ZERO));
        join_summaries::<T, L::Statistic>(queue, channels * remaining, &summaries, &mut joined, each, finish, eps)?;
        if remaining == 1 {
            return Ok(joined);
        }
        (summaries, joined, each) = (joined, summaries, remaining);
    }
}

/// The buffer is cut into lines, a line into pieces of `DEPTH * stride` elements, and a piece into `stride` strands.
#[derive(Clone, Copy, ClType)]
pub(super) struct Strands {
    line: usize,
    stride: usize,
    per_line: usize,
    /// In that order, the strands form an array of `outer` x `channels` x `inner`.
    outer: usize,
    channels: usize,
    inner: usize,
}

/// `NEAR` promises that the stride is `ABREAST`, which makes the distances between loads constants.
#[cl_kernel(grid = summaries.len(), link_late)]
pub(super) fn summarize_strands<T: Float, L: Layer, const NEAR: bool>(
    x: &[T],
    a: &[T],
    summaries: &mut [Vector<T, 4>],
    strands: Strands,
) {
    let (id, Strands { line, stride, per_line, outer, channels, inner }) = (global_id(0), strands);
    let stride = if NEAR { ABREAST } else { stride };
    let (start, place) = (id / per_line * line, id % per_line);
    let first = place / stride * DEPTH * stride + place % stride;
    let len = line.saturating_sub(first).div_ceil(stride).min(DEPTH);

    let mut summary = nothing::<T, L::Statistic>();
    for round in 0..len.div_ceil(HELD) {
        let (at, held) = (start + first + round * HELD * stride, (len - round * HELD).min(HELD) as u32);
        let mut values = if NEAR {
            let span = usize::from((held as u16 - 1) * ABREAST as u16 + 1);
            gather::<T, L, HELD>(&x[at..][..span], L::part_of(a, at, 0, span), 0, ABREAST)
        } else {
            gather::<T, L, HELD>(x, a, at, stride)
        };
        let count = held.cast::<T>();
        let pivot = L::Statistic::pivot(values[0]);
        let center = pivot + center_of::<T, L::Statistic, HELD>(&values, held, pivot, count.recip());
        let (sum, squares) = sum_terms::<T, L::Statistic, HELD>(&mut values, held, center);
        summary = L::Statistic::join(summary, Summary { center, count, sum, squares });
    }
    let run = id / inner;
    summaries[(run % channels * outer + run / channels) * inner + id % inner] = summary.pack();
}

/// `summaries` has `each` for every channel.
#[cl_kernel(link_late)]
pub(super) fn join_summaries<T: Float, S: Statistic>(
    summaries: &[Vector<T, 4>],
    joined: &mut [Vector<T, 4>],
    each: usize,
    finish: bool,
    eps: T,
) {
    let remaining = each.div_ceil(FAN_IN);
    let (own, first) = (&summaries[global_id(0) / remaining * each..][..each], global_id(0) % remaining);
    let mut parts = [nothing::<T, S>().pack(); FAN_IN];
    #[unroll]
    for i in 0..FAN_IN {
        if let Some(&part) = own.get(first + i * remaining) {
            parts[i] = part;
        }
    }
    let mut summary = nothing::<T, S>();
    #[unroll]
    for i in 0..FAN_IN {
        let part = Summary::<T>::unpack(parts[i]);
        if part.count > T::ZERO {
            summary = S::join(summary, part);
        }
    }
    joined[global_id(0)] = if finish { S::scaling(summary, eps).pack() } else { summary.pack() };
}
