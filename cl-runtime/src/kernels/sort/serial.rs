//! Sorting without groups: a work-item takes a chunk, or in a short row one key.

use super::{DIGITS, Pass, SortKey};
use crate::kernels::fitting::is_cpu;
use crate::prelude::*;

/// The longest rows in which comparing each key with all others is faster than the passes.
pub(super) const CPU_RANKED: usize = 128;
pub(super) const GPU_RANKED: usize = 1024;

/// The keys of a chunk: enough to pay for its counters, and few enough to keep the device busy.
pub(super) fn span(queue: &Queue, keys: usize) -> usize {
    let for_each_unit = if is_cpu(queue) { 8 } else { 512 };
    keys.div_ceil(for_each_unit * queue.device().compute_units().max(1)).max(4 * DIGITS)
}

#[cl_kernel(grid = counts.len() / DIGITS, group = items_together(counts.len() / DIGITS), link_late)]
pub(super) fn count_chunks<K: SortKey>(keys: &[K], counts: &mut [u32], pass: Pass) {
    let (chunk, mut own) = (global_id(0), [0; DIGITS]);
    let (first, len) = pass.extent(chunk);
    for &key in &keys[first..][..len] {
        own[pass.digit(key)] += 1;
    }
    for (digit, count) in own.into_iter().enumerate() {
        counts[pass.counter(chunk, digit)] = count;
    }
}

#[cl_kernel(grid = starts.len() / DIGITS, group = items_together(starts.len() / DIGITS), link_late)]
pub(super) fn scatter_chunks<K: SortKey, V: Element, const HAS_VALUES: bool>(
    keys: &[K],
    values: &[V],
    starts: &[u32],
    sorted_keys: &mut [K],
    sorted_values: &mut [V],
    pass: Pass,
) {
    let (first, len) = pass.extent(global_id(0));
    let mut places: [u32; DIGITS] = std::array::from_fn(|digit| starts[pass.counter(global_id(0), digit)]);
    for at in first..first + len {
        let place = &mut places[pass.digit(keys[at])];
        sorted_keys[*place as usize] = keys[at];
        if HAS_VALUES {
            sorted_values[*place as usize] = values[at];
        }
        *place += 1;
    }
}

/// A key's place is the number of keys in its row that go before it.
#[cl_kernel(grid = keys.len(), link_late)]
pub(super) fn rank_in_rows<K: SortKey, V: Element, const HAS_VALUES: bool>(
    keys: &[K],
    values: &[V],
    sorted_keys: &mut [K],
    sorted_values: &mut [V],
    row_len: usize,
    is_descending: bool,
) {
    let (at, own) = (global_id(0), keys[global_id(0)].ordered());
    let (start, mut place) = (at - at % row_len, at - at % row_len);
    for (offset, key) in keys[start..][..row_len].iter().enumerate() {
        let other = (*key).ordered();
        place += usize::from(if other == own { start + offset < at } else { (other < own) != is_descending });
    }
    sorted_keys[place] = keys[at];
    if HAS_VALUES {
        sorted_values[place] = values[at];
    }
}

/// A CPU runs a group on one core, and its few chunks must spread over all.
fn items_together(chunks: usize) -> usize {
    if chunks < 2048 { 1 } else { 32 }
}
