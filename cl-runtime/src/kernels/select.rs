//! Keeping some elements, in their order: each work-item counts those of a short run, and after a scan moves them.

use super::arguments::{check_countable, check_shape, same_lengths};
use super::{inclusive_scan, inclusive_sum};
use crate::prelude::*;
use crate::{DeviceKind, Result};

/// The elements of a work-item.
const CPU_SPAN: usize = 1024;
const GPU_SPAN: usize = 8;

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
    check("partition", x.len(), &[("out", out.len())], count)?;
    let keep = cl_closure!(|_, own| (goes_first)(own));
    queue.overwrite_with(out, |out| compact(queue, x, out, None, count, true, keep))
}

/// [`select`] of the first of each run of equal neighbours. After a sort, those are the distinct values.
pub fn unique<T: Num>(queue: &Queue, x: &Buffer<T>, out: &mut Buffer<T>, count: &mut Buffer<usize>) -> Result<()> {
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
    let is_cpu = matches!(queue.device().kind(), DeviceKind::Cpu | DeviceKind::Host);
    let runs = x.len().div_ceil(if is_cpu { CPU_SPAN } else { GPU_SPAN }).max(1);
    let (mut counts, mut ends) = (queue.zeros(runs)?, queue.zeros(runs)?);
    let counting = if is_cpu { count_kept::<T, F, CPU_SPAN> } else { count_kept::<T, F, GPU_SPAN> };
    let moving = if is_cpu { move_kept::<T, F, CPU_SPAN> } else { move_kept::<T, F, GPU_SPAN> };
    queue.overwrite_with(count, |count| {
        counting(queue, &mut counts, x, keep)?;
        inclusive_sum(queue, &counts, &mut ends)?;
        moving(queue, x, &ends, out, sources, count, keeps_rest, keep)
    })
}

/// Calls `visit` with the index of each element of the work-item's run, and whether it is kept.
#[cl_fn]
fn for_each_in_run<T: Element, const SPAN: usize>(
    x: &[T],
    keep: impl Fn(Option<T>, T) -> bool,
    mut visit: impl FnMut(usize, T, bool),
) {
    let first = global_id(0) * SPAN;
    let mut before = if first > 0 { Some(x[first - 1]) } else { None };
    for step in 0..SPAN {
        if let Some(&own) = x.get(first + step) {
            visit(first + step, own, keep(before, own));
            before = Some(own);
        }
    }
}

#[cl_kernel]
fn count_kept<T: Element, F: Fn(Option<T>, T) -> bool, const SPAN: usize>(count: &mut u32, x: &[T], keep: F) {
    let mut kept = 0;
    for_each_in_run::<T, SPAN>(x, keep, |_, _, is_kept| kept += u32::from(is_kept));
    *count = kept;
}

/// `ends` has the number that are kept up to the end of each run.
#[cl_kernel(grid = ends.len())]
fn move_kept<T: Element, F: Fn(Option<T>, T) -> bool, const SPAN: usize>(
    x: &[T],
    ends: &[u32],
    out: &mut [T],
    mut sources: Option<&mut [u32]>,
    count: &mut [usize],
    keeps_rest: bool,
    keep: F,
) {
    let (run, total) = (global_id(0), ends[ends.len() - 1] as usize);
    let mut place = if run > 0 { ends[run - 1] as usize } else { 0 };
    if run == 0 {
        count[0] = total;
    }
    for_each_in_run::<T, SPAN>(x, keep, |at, own, is_kept| {
        if is_kept || keeps_rest {
            out[if is_kept { place } else { total + at - place }] = own;
        }
        if is_kept && let Some(sources) = &mut sources {
            sources[place] = at as u32;
        }
        place += usize::from(is_kept);
    });
}

/// Where a run ends, if there is such a run.
#[cl_fn]
fn run_end(starts: &[u32], count: usize, run: usize) -> Option<usize> {
    (run < count).then(|| if run + 1 < count { starts[run + 1] as usize } else { starts.len() })
}

#[cl_kernel]
fn measure_runs(length: &mut u32, starts: &[u32], count: &[usize]) {
    if let Some(end) = run_end(starts, count[0], global_id(0)) {
        *length = end as u32 - starts[global_id(0)];
    }
}

#[cl_kernel]
fn mark_runs<K: Num, V: Element>(marked: &mut (bool, V), value: &V, keys: &[K]) {
    let at = global_id(0);
    *marked = (at == 0 || keys[at - 1] != keys[at], *value);
}

#[cl_kernel]
fn take_run_ends<V: Element>(total: &mut V, scanned: &[(bool, V)], starts: &[u32], count: &[usize]) {
    if let Some(end) = run_end(starts, count[0], global_id(0)) {
        *total = scanned[end - 1].1;
    }
}
