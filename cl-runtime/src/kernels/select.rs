//! Keeping some elements, in their order: each work-item or subgroup counts those of a short run, and after a scan moves
//! them.

use std::array;

use super::arguments::{check_countable, check_shape, same_lengths};
use super::fitting::{has_fast_ballots, is_cpu};
use super::{inclusive_scan, inclusive_sum};
use crate::Result;
use crate::prelude::*;

/// The elements of a work-item.
const CPU_SPAN: usize = 1024;
const GPU_SPAN: usize = 8;
/// A subgroup's run has so many rows, each with an element for each lane.
const ROWS: usize = 16;
const GROUP: usize = 128;

/// Who takes a run of neighbouring elements.
#[derive(Clone, Copy)]
enum Run {
    /// With its length.
    OfItem(usize),
    OfSubgroup,
}

/// Copies the elements that `keep` holds of to the start of `out`, and writes their number to `count[0]`. The rest of
/// `out` stays as it is.
///
/// # Errors
/// [`Error::InvalidArgument`](crate::Error::InvalidArgument) unless each output is as long as the input and `count` has
/// one element, and for 2^32 elements or more. The same holds for [`partition`], [`unique`], [`run_lengths`] and
/// [`reduce_by_key`].
pub fn select<T: Element>(
    queue: &Queue,
    x: &Buffer<T>,
    out: &mut Buffer<T>,
    count: &mut Buffer<usize>,
    keep: impl Closure<Target: Fn(T) -> bool>,
) -> Result<()> {
    let _name = queue.named("select");
    check("select", x.len(), &[("out", out.len())], count)?;
    let keep = cl_closure!(|_, own| (keep)(own));
    queue.update_with(out, |out| compact(queue, x, out, None, count, false, keep))
}

/// As [`select`], and the other elements follow in their order.
pub fn partition<T: Element>(
    queue: &Queue,
    x: &Buffer<T>,
    out: &mut Buffer<T>,
    count: &mut Buffer<usize>,
    goes_first: impl Closure<Target: Fn(T) -> bool>,
) -> Result<()> {
    let _name = queue.named("partition");
    check("partition", x.len(), &[("out", out.len())], count)?;
    let keep = cl_closure!(|_, own| (goes_first)(own));
    queue.overwrite_with(out, |out| compact(queue, x, out, None, count, true, keep))
}

/// [`select`] of the first of each run of equal neighbours. After a sort, those are the distinct values.
pub fn unique<T: Num>(queue: &Queue, x: &Buffer<T>, out: &mut Buffer<T>, count: &mut Buffer<usize>) -> Result<()> {
    let _name = queue.named("unique");
    check("unique", x.len(), &[("out", out.len())], count)?;
    queue.update_with(out, |out| compact(queue, x, out, None, count, false, starts_a_run()))
}

/// [`unique`], and the length of each run.
pub fn run_lengths<T: Num>(
    queue: &Queue,
    x: &Buffer<T>,
    values: &mut Buffer<T>,
    lengths: &mut Buffer<u32>,
    count: &mut Buffer<usize>,
) -> Result<()> {
    let _name = queue.named("run_lengths");
    check("run_lengths", x.len(), &[("values", values.len()), ("lengths", lengths.len())], count)?;
    queue.update_with(lengths, |lengths| {
        let starts = run_starts(queue, x, values, count)?;
        measure_runs(queue, lengths, &starts, count)
    })
}

/// [`unique`] of the keys, and for each run the `values` joined by `combine`. That must be associative, and leave a value as
/// it is beside `identity`.
#[allow(clippy::too_many_arguments)]
pub fn reduce_by_key<K: Num, V: Element>(
    queue: &Queue,
    keys: &Buffer<K>,
    values: &Buffer<V>,
    unique_keys: &mut Buffer<K>,
    totals: &mut Buffer<V>,
    count: &mut Buffer<usize>,
    identity: V,
    combine: impl Closure<Target: Fn(V, V) -> V>,
) -> Result<()> {
    let _name = queue.named("reduce_by_key");
    let others = [("values", values.len()), ("unique_keys", unique_keys.len()), ("totals", totals.len())];
    check("reduce_by_key", keys.len(), &others, count)?;
    queue.update_with(totals, |totals| {
        let starts = run_starts(queue, keys, unique_keys, count)?;
        let (mut marked, mut scanned) = (queue.zeros(keys.len())?, queue.zeros(keys.len())?);
        mark_runs(queue, &mut marked, values, keys)?;
        let within_runs = cl_closure!(|earlier: (bool, V), later: (bool, V)| {
            if later.0 { later } else { (earlier.0, (combine)(earlier.1, later.1)) }
        });
        inclusive_scan(queue, &marked, &mut scanned, (false, identity), within_runs)?;
        take_run_ends(queue, totals, &scanned, &starts, count)
    })
}

fn check(call: &'static str, len: usize, others: &[(&str, usize)], count: &Buffer<usize>) -> Result<()> {
    same_lengths(call, &[&[("the input", len)], others].concat())?;
    check_shape(call, &[("count", count.len())], &[1])?;
    check_countable(call, "the input", len)
}

fn starts_a_run<T: Num>() -> impl Closure<Target: Fn(Option<T>, T) -> bool> {
    cl_closure!(|before: Option<T>, own: T| before.is_none_or(|before| before != own))
}

/// [`unique`], and the index of each.
fn run_starts<T: Num>(
    queue: &Queue,
    x: &Buffer<T>,
    out: &mut Buffer<T>,
    count: &mut Buffer<usize>,
) -> Result<Buffer<u32>> {
    let mut starts = queue.zeros(x.len())?;
    queue.update_with(out, |out| compact(queue, x, out, Some(&mut starts), count, false, starts_a_run()))?;
    Ok(starts)
}

/// `keep` takes the element before, if there is one, and the element.
fn compact<T: Element, F: Closure<Target: Fn(Option<T>, T) -> bool>>(
    queue: &Queue,
    x: &Buffer<T>,
    out: &mut Buffer<T>,
    sources: Option<&mut Buffer<u32>>,
    count: &mut Buffer<usize>,
    keeps_rest: bool,
    keep: F,
) -> Result<()> {
    let run = match is_cpu(queue) {
        true => Run::OfItem(CPU_SPAN),
        false if has_fast_ballots(queue) => Run::OfSubgroup,
        false => Run::OfItem(GPU_SPAN),
    };
    compact_by(queue, x, out, sources, count, keeps_rest, keep, run)
}

#[allow(clippy::too_many_arguments)]
fn compact_by<T: Element, F: Closure<Target: Fn(Option<T>, T) -> bool>>(
    queue: &Queue,
    x: &Buffer<T>,
    out: &mut Buffer<T>,
    sources: Option<&mut Buffer<u32>>,
    count: &mut Buffer<usize>,
    keeps_rest: bool,
    keep: F,
    run: Run,
) -> Result<()> {
    if x.is_empty() {
        return queue.fill(count, 0);
    }
    let mut no_sources = queue.zeros(0)?;
    let sources = sources.unwrap_or(&mut no_sources);
    let runs = x.len().div_ceil(if let Run::OfItem(span) = run { span } else { ROWS * SUBGROUP_SIZE });
    // A user's closure can fault before a count is written, so those start as zeros.
    let (mut counts, mut ends) = (queue.zeros(runs)?, queue.zeros(runs)?);
    queue.overwrite_with(count, |count| {
        match run {
            Run::OfItem(span) => count_kept(queue, &mut counts, x, span, keep)?,
            Run::OfSubgroup => count_in_rows(queue, &mut counts, x, keep)?,
        }
        inclusive_sum(queue, &counts, &mut ends)?;
        match run {
            Run::OfItem(span) => move_kept(queue, x, &ends, out, sources, count, keeps_rest, span, keep),
            Run::OfSubgroup => move_in_rows(queue, x, &ends, out, sources, count, keeps_rest, keep),
        }
    })
}

/// Calls `visit` with the index of each element of the work-item's run, and whether it is kept.
#[cl_fn]
fn for_each_in_run<T: Element>(
    x: &[T],
    span: usize,
    keep: impl Fn(Option<T>, T) -> bool,
    mut visit: impl FnMut(usize, T, bool),
) {
    let first = global_id(0) * span;
    let mut before = if first > 0 { Some(x[first - 1]) } else { None };
    for (step, &own) in x[first..].iter().take(span).enumerate() {
        visit(first + step, own, keep(before, own));
        before = Some(own);
    }
}

#[cl_kernel(link_late)]
fn count_kept<T: Element>(count: &mut u32, x: &[T], span: usize, keep: impl Fn(Option<T>, T) -> bool) {
    let mut kept = 0;
    for_each_in_run(x, span, keep, |_, _, is_kept| kept += u32::from(is_kept));
    *count = kept;
}

/// `ends` has the number that are kept up to the end of each run. `sources` gets their indices, unless it is empty.
#[cl_kernel(grid = ends.len(), link_late)]
fn move_kept<T: Element>(
    x: &[T],
    ends: &[u32],
    out: &mut [T],
    sources: &mut [u32],
    count: &mut [usize],
    keeps_rest: bool,
    span: usize,
    keep: impl Fn(Option<T>, T) -> bool,
) {
    let (run, total) = (global_id(0), ends[ends.len() - 1] as usize);
    let mut place = if run > 0 { ends[run - 1] as usize } else { 0 };
    if run == 0 {
        count[0] = total;
    }
    for_each_in_run(x, span, keep, |at, own, is_kept| {
        if is_kept || keeps_rest {
            out[if is_kept { place } else { total + at - place }] = own;
        }
        if is_kept && !sources.is_empty() {
            sources[place] = at as u32;
        }
        place += usize::from(is_kept);
    });
}

/// The index of the work-item's element in a row of its subgroup's run.
#[cl_fn]
fn index_in(row: usize) -> usize {
    (global_id(0) / SUBGROUP_SIZE * ROWS + row) * SUBGROUP_SIZE + global_id(0) % SUBGROUP_SIZE
}

/// The work-item's elements, and whether each is kept. All are loaded before any is used.
#[cl_fn]
fn own_in_rows<T: Element>(x: &[T], keep: impl Fn(Option<T>, T) -> bool) -> ([T; ROWS], [bool; ROWS]) {
    // All runs but the first and the last need no clamping, so their loads share one address.
    if index_in(0) > 0 && index_in(ROWS - 1) < x.len() {
        let own: [T; ROWS] = array::from_fn(|row| x[index_in(0) + row * SUBGROUP_SIZE]);
        let before: [T; ROWS] = array::from_fn(|row| x[index_in(0) - 1 + row * SUBGROUP_SIZE]);
        return (own, array::from_fn(|row| keep(Some(before[row]), own[row])));
    }
    let own: [T; ROWS] = array::from_fn(|row| x[index_in(row).min(x.len() - 1)]);
    let before: [T; ROWS] = array::from_fn(|row| x[index_in(row).saturating_sub(1).min(x.len() - 1)]);
    (own, array::from_fn(|row| index_in(row) < x.len() && keep((index_in(row) > 0).then_some(before[row]), own[row])))
}

#[cl_kernel(grid = counts.len() * SUBGROUP_SIZE, group = GROUP, link_late)]
fn count_in_rows<T: Element>(g: Group, counts: &mut [u32], x: &[T], keep: impl Fn(Option<T>, T) -> bool) {
    let kept = g.subgroup_sum(own_in_rows(x, keep).1.into_iter().map(u32::from).sum::<u32>());
    if g.lane() == 0 && global_id(0) / SUBGROUP_SIZE < counts.len() {
        counts[global_id(0) / SUBGROUP_SIZE] = kept;
    }
}

/// As [`move_kept`], with a subgroup for each run, so that neighbours are loaded and stored together.
#[cl_kernel(grid = ends.len() * SUBGROUP_SIZE, group = GROUP, specialise = keeps_rest, link_late)]
fn move_in_rows<T: Element>(
    g: Group,
    x: &[T],
    ends: &[u32],
    out: &mut [T],
    sources: &mut [u32],
    count: &mut [usize],
    keeps_rest: bool,
    keep: impl Fn(Option<T>, T) -> bool,
) {
    let (run, total) = ((global_id(0) / SUBGROUP_SIZE).min(ends.len()), ends[ends.len() - 1] as usize);
    let mut start = if run > 0 { ends[run - 1] } else { 0 };
    if global_id(0) == 0 {
        count[0] = total;
    }
    let ((own, are_kept), mut places) = (own_in_rows(x, keep), [0; ROWS]);
    #[unroll]
    for row in 0..ROWS {
        let kept = g.ballot(are_kept[row]);
        places[row] = start + (kept & ((1 << g.lane()) - 1)).count_ones();
        start += kept.count_ones();
    }
    #[unroll]
    for row in 0..ROWS {
        let (at, place, is_kept) = (index_in(row), places[row] as usize, are_kept[row]);
        if is_kept || keeps_rest && at < x.len() {
            out[if is_kept { place } else { total + at - place }] = own[row];
        }
        if is_kept && !sources.is_empty() {
            sources[place] = at as u32;
        }
    }
}

/// Where a run ends, if there is such a run.
#[cl_fn]
fn run_end(starts: &[u32], count: usize, run: usize) -> Option<usize> {
    (run < count).then(|| if run + 1 < count { starts[run + 1] as usize } else { starts.len() })
}

#[cl_kernel(link_late)]
fn measure_runs(length: &mut u32, starts: &[u32], count: &[usize]) {
    if let Some(end) = run_end(starts, count[0], global_id(0)) {
        *length = end as u32 - starts[global_id(0)];
    }
}

#[cl_kernel(link_late)]
fn mark_runs<K: Num, V: Element>(marked: &mut (bool, V), value: &V, keys: &[K]) {
    let at = global_id(0);
    *marked = (at == 0 || keys[at - 1] != keys[at], *value);
}

#[cl_kernel(link_late)]
fn take_run_ends<V: Element>(total: &mut V, scanned: &[(bool, V)], starts: &[u32], count: &[usize]) {
    if let Some(end) = run_end(starts, count[0], global_id(0)) {
        *total = scanned[end - 1].1;
    }
}

#[test]
fn every_span_keeps_the_order_and_has_no_race() {
    let (queue, values) = (Queue::host_checked(), Vec::from_iter((0..2100u32).map(|at| at * at / 5000)));
    let (firsts, rest): (Vec<_>, Vec<_>) = (0..values.len()).partition(|&at| at == 0 || values[at - 1] != values[at]);
    let x = queue.upload(&values).unwrap();
    for run in [Run::OfItem(GPU_SPAN), Run::OfSubgroup] {
        let [mut out, mut sources] = [(); 2].map(|()| queue.zeros(x.len()).unwrap());
        let mut count = queue.zeros(1).unwrap();
        compact_by(&queue, &x, &mut out, Some(&mut sources), &mut count, true, starts_a_run(), run).unwrap();
        assert!(queue.read(&out).unwrap().into_iter().eq(firsts.iter().chain(&rest).map(|at| values[*at])));
        let sources = queue.read(&sources).unwrap().into_iter().take(queue.read(&count).unwrap()[0]);
        assert!(sources.eq(firsts.iter().map(|at| *at as u32)));
    }
}
