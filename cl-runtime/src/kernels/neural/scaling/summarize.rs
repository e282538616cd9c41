//! The first of two passes: a summary of each channel, on any device and with no barrier.
//!
//! A work-item sums up a *strand* of evenly spaced elements of one channel. Rounds of joins then leave one summary for
//! each channel.

use super::fallback::{self, is_marked};
use super::layer::{Layer, gather};
use super::range::Range;
use super::statistic::{Statistic, Summary, center_of, nothing, sum_terms};
use super::{Layout, Table, new_table};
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

/// A table that starts with a `RankedSummary` for each channel, or with `finish` an `ExtendedScaling`.
/// Its strands run along the spatial side.
pub fn summarize_rows<T: Float, L: Layer>(
    queue: &Queue,
    inputs: [&Buffer<T>; 2],
    layout: Layout,
    eps: T,
    finish: bool,
) -> Result<Table<T>> {
    let _name = queue.named("summarize_rows");
    let Layout { batch, channels, spatial } = layout;
    let per_line = spatial.div_ceil(DEPTH * ABREAST) * ABREAST;
    let strands = Strands { line: spatial, stride: ABREAST, per_line, outer: batch, channels, inner: per_line };
    summarize::<T, L, true>(queue, inputs, strands, eps, finish)
}

/// The same, with strands along the batch where that makes them longer.
pub fn summarize_channels<T: Float, L: Layer>(
    queue: &Queue,
    inputs: [&Buffer<T>; 2],
    layout: Layout,
    eps: T,
) -> Result<Table<T>> {
    let _name = queue.named("summarize_channels");
    let Layout { batch, channels, spatial } = layout;
    if batch <= (spatial / ABREAST).min(DEPTH) {
        return summarize_rows::<T, L>(queue, inputs, layout, eps, false);
    }
    let sample = channels * spatial;
    let (line, stride) = (batch * sample, ABREAST.next_multiple_of(sample));
    let per_line = line.div_ceil(DEPTH * stride) * stride;
    let strands = Strands { line, stride, per_line, outer: per_line / sample, channels, inner: spatial };
    summarize::<T, L, false>(queue, inputs, strands, eps, false)
}

fn summarize<T: Float, L: Layer, const NEAR: bool>(
    queue: &Queue,
    [x, a]: [&Buffer<T>; 2],
    strands: Strands,
    eps: T,
    finish: bool,
) -> Result<Table<T>> {
    let (channels, mut each) = (strands.channels, strands.outer * strands.inner);
    let mut summaries = new_table(queue, channels * each)?;
    let mut joined = new_table(queue, channels * each.div_ceil(FAN_IN))?;
    summarize_strands::<T, L, NEAR>(queue, channels * each, x, a, &mut summaries, strands, eps)?;
    loop {
        let remaining = each.div_ceil(FAN_IN);
        let finish = finish && remaining == 1;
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
#[cl_kernel(link_late)]
pub(super) fn summarize_strands<T: Float, L: Layer, const NEAR: bool>(
    x: &[T],
    a: &[T],
    summaries: &mut [Vector<T, 4>],
    strands: Strands,
    eps: T,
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
    let entry = (run % channels * outer + run / channels) * inner + id % inner;
    let is_sound = L::Statistic::is_sound(summary, eps) & L::Statistic::has_headroom(summary);
    if L::NEEDS_FALLBACK && !is_sound && len > 0 {
        fallback::summarize::<T, L>(x, a, start + first, stride, len).store(summaries, entry);
    } else {
        summaries[entry] = summary.pack();
    }
}

/// `summaries` has `each` for every channel.
#[cl_kernel(link_late)]
pub(super) fn join_summaries<T: Float, S: Range>(
    summaries: &[Vector<T, 4>],
    joined: &mut [Vector<T, 4>],
    each: usize,
    finish: bool,
    eps: T,
) {
    let remaining = each.div_ceil(FAN_IN);
    let (start, first) = (global_id(0) / remaining * each, global_id(0) % remaining);
    let own = &summaries[start..][..each];
    let mut parts = [nothing::<T, S>().pack(); FAN_IN];
    for i in 0..FAN_IN {
        if let Some(&part) = own.get(first + i * remaining) {
            parts[i] = part;
        }
    }
    let (mut summary, mut has_ranks) = (nothing::<T, S>(), false);
    for i in 0..FAN_IN {
        has_ranks |= is_marked(parts[i]);
        let part = Summary::<T>::unpack(parts[i]);
        if part.count > T::ZERO {
            summary = S::join(summary, part);
        }
    }
    if !has_ranks {
        joined[global_id(0)] = if finish { S::scaling(summary, eps).pack() } else { summary.pack() };
        return;
    }
    let ranked = fallback::join::<T, S>(summaries, start + first, remaining, (each - first).div_ceil(remaining));
    if finish {
        fallback::scaling::<T, S>(ranked, eps).store(joined, global_id(0));
    } else {
        ranked.store(joined, global_id(0));
    }
}
