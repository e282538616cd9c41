//! Kernels that go by indices: gather, scatter, binary search and histograms.

use super::SortKey;
use super::arguments::{check_countable, same_lengths};
use super::fitting::with_cooperating_items;
use crate::Result;
use crate::prelude::*;

/// The most bins that a group counts in local memory first.
const LOCAL_BINS: usize = 4096;
/// The groups of a histogram, for each compute unit.
const GROUPS_PER_UNIT: usize = 8;

/// `out[i] = x[indices[i]]`. An index outside `x` is a fault.
///
/// # Errors
/// [`Error::InvalidArgument`](crate::Error::InvalidArgument) unless `indices` and `out` are equally long.
pub fn gather<T: Element, I: Num + Ord>(
    queue: &Queue,
    x: &Buffer<T>,
    indices: &Buffer<I>,
    out: &mut Buffer<T>,
) -> Result<()> {
    let _name = queue.named("gather");
    same_lengths("gather", &[("indices", indices.len()), ("out", out.len())])?;
    gather_each(queue, out, indices, x)
}

/// `out[indices[i]] = x[i]`. An index outside `out` is a fault, and one that repeats gets any one of its elements.
///
/// # Errors
/// [`Error::InvalidArgument`](crate::Error::InvalidArgument) unless `x` and `indices` are equally long.
pub fn scatter<T: Element, I: Num + Ord>(
    queue: &Queue,
    x: &Buffer<T>,
    indices: &Buffer<I>,
    out: &mut Buffer<T>,
) -> Result<()> {
    let _name = queue.named("scatter");
    same_lengths("scatter", &[("x", x.len()), ("indices", indices.len())])?;
    scatter_each(queue, x, indices, out)
}

#[cl_kernel(link_late)]
fn gather_each<T: Element, I: Num>(out: &mut T, index: &I, x: &[T]) {
    *out = x[(*index).cast::<usize>()];
}

#[cl_kernel(link_late)]
fn scatter_each<T: Element, I: Num>(x: &T, index: &I, out: &mut [T]) {
    out[(*index).cast::<usize>()] = *x;
}

/// For each of `wanted`, how many keys of `sorted` are less. That is where the first equal one is, if there is any.
///
/// # Errors
/// [`Error::InvalidArgument`](crate::Error::InvalidArgument) unless `wanted` and `out` are equally long, and for 2^32 keys
/// or more.
pub fn lower_bound<K: SortKey>(
    queue: &Queue,
    sorted: &Buffer<K>,
    wanted: &Buffer<K>,
    out: &mut Buffer<u32>,
) -> Result<()> {
    let _name = queue.named("lower_bound");
    same_lengths("lower_bound", &[("wanted", wanted.len()), ("out", out.len())])?;
    check_countable("lower_bound", "sorted", sorted.len())?;
    search_each(queue, out, wanted, sorted, false)
}

/// As [`lower_bound`], with the equal keys counted too.
pub fn upper_bound<K: SortKey>(
    queue: &Queue,
    sorted: &Buffer<K>,
    wanted: &Buffer<K>,
    out: &mut Buffer<u32>,
) -> Result<()> {
    let _name = queue.named("upper_bound");
    same_lengths("upper_bound", &[("wanted", wanted.len()), ("out", out.len())])?;
    check_countable("upper_bound", "sorted", sorted.len())?;
    search_each(queue, out, wanted, sorted, true)
}

#[cl_kernel(link_late)]
fn search_each<K: SortKey>(out: &mut u32, wanted: &K, sorted: &[K], counts_equal: bool) {
    let wanted = (*wanted).ordered();
    *out = sorted.partition_point(|key| (*key).ordered() < wanted || counts_equal && (*key).ordered() == wanted) as u32;
}

/// Sets `counts[b]` to the number of elements for which `bin` gives `Some(b)`. A bin outside `counts` is a fault.
///
/// # Errors
/// [`Error::InvalidArgument`](crate::Error::InvalidArgument) for 2^32 elements or more.
pub fn histogram<T: Element>(
    queue: &Queue,
    x: &Buffer<T>,
    counts: &mut Buffer<u32>,
    bin: impl Closure<Target: Fn(T) -> Option<usize>>,
) -> Result<()> {
    let _name = queue.named("histogram");
    check_countable("histogram", "x", x.len())?;
    queue.overwrite_with(counts, |counts| {
        queue.fill(counts, 0)?;
        if counts.len() > LOCAL_BINS || counts.is_empty() {
            return count_each(queue, x, counts, bin);
        }
        with_cooperating_items(queue, |most| {
            let (group, groups) = (most.min(256), GROUPS_PER_UNIT * queue.device().compute_units().max(1));
            let each = x.len().div_ceil(group * groups).max(counts.len().div_ceil(group));
            count_in_groups(queue, x, counts, group, each, bin)
        })
    })
}

#[cl_kernel(link_late)]
fn count_each<T: Element>(x: &T, counts: &mut [u32], bin: impl Fn(T) -> Option<usize>) {
    if let Some(bin) = bin(*x) {
        counts[bin].atomic_add(1);
    }
}

/// A group counts a run of `each * group` elements.
#[cl_kernel(grid = x.len().div_ceil(each), group = group, link_late)]
fn count_in_groups<T: Element>(
    g: Group,
    x: &[T],
    counts: &mut [u32],
    group: usize,
    each: usize,
    bin: impl Fn(T) -> Option<usize>,
) {
    let own = g.local_slice::<u32>(counts.len());
    let first = g.id(0) * each * group;
    #[unroll(4)]
    for at in (first + g.local_id(0)..x.len().min(first + each * group)).step_by(group) {
        if let Some(bin) = bin(x[at]) {
            own[bin].atomic_add(1);
        }
    }
    g.barrier();
    for bin in (g.local_id(0)..counts.len()).step_by(group) {
        if own[bin] > 0 {
            counts[bin].atomic_add(own[bin]);
        }
    }
}
