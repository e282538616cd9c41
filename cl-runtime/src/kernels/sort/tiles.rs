//! One pass of a sort on a GPU. A group puts a tile in order in local memory, so that its stores come in runs.

use std::array;

use super::{DIGITS, Pass, SortKey};
use crate::Result;
use crate::prelude::*;

/// A work-item for each digit.
const GROUP: usize = DIGITS;
const SUBGROUPS: usize = GROUP / SUBGROUP_SIZE;

pub(super) type Count<K> = fn(&Queue, &Buffer<K>, &mut Buffer<u32>, Pass) -> Result<()>;
pub(super) type Scatter<K, V> =
    fn(&Queue, &Buffer<K>, &Buffer<V>, &Buffer<u32>, &mut Buffer<K>, &mut Buffer<V>, Pass) -> Result<()>;

/// The keys for each work-item. More make longer runs to store, but must fit 48 KiB of local memory.
const fn each<K>(has_values: bool) -> usize {
    match size_of::<K>() {
        ..=4 if has_values => 16,
        ..=4 => 32,
        _ => 6,
    }
}

pub(super) fn span<K>(has_values: bool) -> usize {
    each::<K>(has_values) * GROUP
}

/// Chosen in a constant, so that only these kernels are linked.
pub(super) const fn kernels<K: SortKey, V: Element, const HAS_VALUES: bool>() -> (Count<K>, Scatter<K, V>) {
    match each::<K>(HAS_VALUES) {
        32 => (count_tiles::<K, 32>, scatter_tiles::<K, V, HAS_VALUES, 32, { 32 * GROUP }, 1>),
        16 => (count_tiles::<K, 16>, scatter_tiles::<K, V, HAS_VALUES, 16, { 16 * GROUP }, { 16 * GROUP }>),
        _ => (count_tiles::<K, 6>, scatter_tiles::<K, V, HAS_VALUES, 6, { 6 * GROUP }, { 6 * GROUP }>),
    }
}

#[cl_kernel(grid = counts.len(), group = GROUP, link_late)]
fn count_tiles<K: SortKey, const EACH: usize>(g: Group, keys: &[K], counts: &mut [u32], pass: Pass) {
    let own = g.local::<[u32; DIGITS]>();
    let (rank, (first, len)) = (g.local_id(0), pass.extent(g.id(0)));
    let keys = &keys[first..][..len];
    let loaded: [K; EACH] = array::from_fn(|k| keys[(k * GROUP + rank).min(len - 1)]);
    for (k, key) in loaded.into_iter().enumerate() {
        if k * GROUP + rank < len {
            own[pass.digit(key)].atomic_add(1);
        }
    }
    g.barrier();
    counts[pass.counter(g.id(0), rank)] = own[rank];
}

/// A subgroup takes `EACH` rows of 32 neighbouring keys, in turn. Past the tile's end the digit is the last, so those
/// places sort to the end too.
#[cl_kernel(grid = starts.len(), group = GROUP, link_late)]
#[allow(clippy::needless_range_loop, reason = "counted loops unroll, which keeps the arrays in registers")]
fn scatter_tiles<
    K: SortKey,
    V: Element,
    const HAS_VALUES: bool,
    const EACH: usize,
    const TILE: usize,
    const SOURCES: usize,
>(
    g: Group,
    keys: &[K],
    values: &[V],
    starts: &[u32],
    sorted_keys: &mut [K],
    sorted_values: &mut [V],
    pass: Pass,
) {
    let counts = g.local::<[[u32; DIGITS]; SUBGROUPS]>();
    // From a place in the tile to the one in the row.
    let distances = g.local::<[u32; DIGITS]>();
    let tile = g.local::<[K; TILE]>();
    let sources = g.local::<[u16; SOURCES]>();
    let (rank, subgroup, (first, len)) = (g.local_id(0), g.subgroup_id(), pass.extent(g.id(0)));
    let (keys, lane) = (&keys[first..][..len], g.lane());
    let source = |k: usize| (subgroup * EACH + k) * SUBGROUP_SIZE + lane;
    let own: [K; EACH] = array::from_fn(|k| keys[source(k).min(len - 1)]);
    let digit = |k: usize| pass.digit(own[k]) | if source(k) < len { 0 } else { DIGITS - 1 };
    let start = starts[pass.counter(g.id(0), rank)];

    // How many keys of its digit the subgroup has before each one.
    let mut earlier = [0; EACH];
    #[unroll]
    for k in 0..EACH {
        let alike = g.subgroup_match(digit(k) as u8);
        let below = (alike & ((1 << lane) - 1)).count_ones();
        let before = if below == 0 { counts[subgroup][digit(k)].atomic_add(alike.count_ones()) } else { 0 };
        earlier[k] = g.shuffle(before, alike.trailing_zeros() as usize % SUBGROUP_SIZE) + below;
    }
    g.barrier();

    let column: [u32; SUBGROUPS] = array::from_fn(|row| counts[row][rank]);
    let mut place = g.group_exclusive_scan(column.iter().sum::<u32>(), 0, |a, b| a + b);
    distances[rank] = start.wrapping_sub(place);
    #[unroll]
    for row in 0..SUBGROUPS {
        counts[row][rank] = place;
        place += column[row];
    }
    g.barrier();

    #[unroll]
    for k in 0..EACH {
        let place = (counts[subgroup][digit(k)] + earlier[k]) as usize % TILE;
        tile[place] = own[k];
        if HAS_VALUES {
            sources[place % SOURCES] = source(k) as u16;
        }
    }
    g.barrier();

    #[unroll]
    for k in 0..EACH {
        let at = k * GROUP + rank;
        if at < len {
            let key = tile[at];
            let place = distances[pass.digit(key)].wrapping_add(at as u32) as usize;
            sorted_keys[place] = key;
            if HAS_VALUES {
                sorted_values[place] = values[first + usize::from(sources[at % SOURCES])];
            }
        }
    }
}
