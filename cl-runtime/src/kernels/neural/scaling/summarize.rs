//! The first of two passes: a summary of each channel, on any device and with no barrier.
//!
//! A work-item sums up a *strand* of evenly spaced elements of one channel. Rounds of joins then leave one summary for
//! each channel.

use super::layer::{Layer, gather};
use super::statistic::{Statistic, Summary, center_of, nothing, sum_terms};
use super::{Layout, runs_in_step};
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

/// A packed [`Summary`] for each channel, or with `finish`, which is the layer's epsilon, a packed `Scaling`.
pub fn summarize<T: Float, L: Layer>(
    queue: &Queue,
    inputs: [&Buffer<T>; 2],
    layout: Layout,
    finish: Option<T>,
) -> Result<Buffer<Vector<T, 4>>> {
    let abreast = if runs_in_step(queue.device()) { ABREAST } else { 1 };
    summarize_by::<T, L>(queue, inputs, Strands::new(layout, abreast), finish)
}

pub(super) fn summarize_by<T: Float, L: Layer>(
    queue: &Queue,
    [x, a]: [&Buffer<T>; 2],
    strands: Strands,
    finish: Option<T>,
) -> Result<Buffer<Vector<T, 4>>> {
    let mut each = strands.outer * strands.inner;
    let mut summaries = queue.zeros(strands.channels * each)?;
    summarize_strands::<T, L>(queue, x, a, &mut summaries, strands)?;
    loop {
        let mut joined = queue.zeros(strands.channels * each.div_ceil(FAN_IN))?;
        let finish = finish.filter(|_| each <= FAN_IN);
        join_summaries::<T, L::Statistic>(
            queue,
            &mut joined,
            &summaries,
            each,
            finish.is_some(),
            finish.unwrap_or(T::ZERO),
        )?;
        if each <= FAN_IN {
            return Ok(joined);
        }
        (summaries, each) = (joined, each.div_ceil(FAN_IN));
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

impl Strands {
    /// Strands run along the batch or along the spatial side, whichever makes them longer.
    pub fn new(Layout { batch, channels, spatial }: Layout, abreast: usize) -> Self {
        let sample = channels * spatial;
        if batch > (spatial / abreast).min(DEPTH) {
            let stride = abreast.next_multiple_of(sample);
            let per_line = (batch * sample).div_ceil(DEPTH * stride) * stride;
            Self { line: batch * sample, stride, per_line, outer: per_line / sample, channels, inner: spatial }
        } else {
            let per_line = spatial.div_ceil(DEPTH * abreast) * abreast;
            Self { line: spatial, stride: abreast, per_line, outer: batch, channels, inner: per_line }
        }
    }
}

#[cl_kernel(grid = summaries.len())]
pub(super) fn summarize_strands<T: Float, L: Layer>(
    x: &[T],
    a: &[T],
    summaries: &mut [Vector<T, 4>],
    strands: Strands,
) {
    let (id, Strands { line, stride, per_line, outer, channels, inner }) = (global_id(0), strands);
    let (start, place) = (id / per_line * line, id % per_line);
    let (x, a) = (&x[start..][..line], L::row_of(a, start, line));
    let first = place / stride * DEPTH * stride + place % stride;
    let len = line.saturating_sub(first).div_ceil(stride).min(DEPTH);

    let mut summary = nothing::<T, L::Statistic>();
    for round in 0..len.div_ceil(HELD) {
        let mut values = gather::<T, L, HELD>(x, a, first + round * HELD * stride, stride);
        let held = (len - round * HELD).min(HELD) as u32;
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
#[cl_kernel]
pub(super) fn join_summaries<T: Float, S: Statistic>(
    joined: &mut Vector<T, 4>,
    summaries: &[Vector<T, 4>],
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
    *joined = if finish { S::scaling(summary, eps).pack() } else { summary.pack() };
}
