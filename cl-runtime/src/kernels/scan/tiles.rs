//! One level of a scan on a GPU.

use std::array;

use super::{Output, Scan};
use crate::Result;
use crate::prelude::*;

/// A group scans its work-items' totals as a square of this side.
const SIDE: usize = 16;
pub(super) const GROUP: usize = SIDE * SIDE;

/// In bytes. A tile of larger ones would not fit 32 KiB of local memory.
pub(super) const LARGEST_ELEMENT: usize = 56;

/// The elements for each work-item.
const fn each<T>() -> usize {
    match size_of::<T>() {
        ..=4 => 23,
        5..=8 => 13,
        9..=24 => 3,
        _ => 1,
    }
}

/// So many tiles that the segments' totals fill at most one.
pub(super) fn span<T>(len: usize) -> usize {
    let tile = each::<T>() * GROUP;
    len.div_ceil(tile * tile).max(1) * tile
}

pub(super) fn launch<I: Element, T: Element, F: Closure<Target: Fn(T, T) -> T>, L: Closure<Target: Fn(I) -> T>>(
    queue: &Queue,
    x: &Buffer<I>,
    starts: &mut Buffer<T>,
    out: &mut Buffer<T>,
    span: usize,
    scan: Scan<T, F>,
    load: L,
) -> Result<()> {
    // Chosen in a constant, so that only that kernel is linked.
    let kernel = const {
        match each::<T>() {
            23 => scan_tiles::<I, T, F, L, 23, { 23 * GROUP }>,
            13 => scan_tiles::<I, T, F, L, 13, { 13 * GROUP }>,
            3 => scan_tiles::<I, T, F, L, 3, { 3 * GROUP }>,
            _ => scan_tiles::<I, T, F, L, 1, GROUP>,
        }
    };
    kernel(queue, x, starts, out, span / (each::<T>() * GROUP), scan.output, scan.identity, scan.combine, load)
}

/// A group goes through a segment of `tiles` tiles. `starts` has the total before each segment but the first.
///
/// A work-item combines `EACH` neighbours. That is odd, so that work-items use different banks of local memory.
#[cl_kernel(grid = output.segments(x.len(), tiles * TILE) * GROUP, group = GROUP, specialise = output, link_late)]
#[allow(clippy::needless_range_loop, reason = "counted loops unroll, which keeps the arrays in registers")]
fn scan_tiles<I: Element, T: Element, F: Fn(T, T) -> T, L: Fn(I) -> T, const EACH: usize, const TILE: usize>(
    g: Group,
    x: &[I],
    starts: &mut [T],
    out: &mut [T],
    tiles: usize,
    output: Output,
    identity: T,
    combine: F,
    load: L,
) {
    let tile = g.local::<[T; TILE]>();
    // A row of totals for each `SIDE` work-items, and at its end the row's own total.
    let square = g.local::<[[T; SIDE + 1]; SIDE]>();
    let (rank, row, column) = (g.local_id(0), g.local_id(0) / SIDE, g.local_id(0) % SIDE);
    // The totals are made backwards, so that the scan starts with what is still in the cache.
    let segment = if output == Output::Totals { g.count(0) - 1 - g.id(0) } else { g.id(0) };
    if output == Output::Totals && rank == 0 {
        // Written first for the same reason as in `scan_serially`.
        (out[segment], starts[segment]) = (identity, identity);
    }
    // No exclusive total has the last element, so it must not overflow one.
    let x = &x[..x.len() - usize::from(output == Output::Exclusive)];
    let mut carried = if segment == 0 || output == Output::Totals { identity } else { starts[segment - 1] };

    for turn in 0..tiles {
        let first = (segment * tiles + turn) * TILE;
        let loaded: [T; EACH] = if first + TILE <= x.len() {
            let x = &x[first..][..TILE];
            array::from_fn(|k| load(x[k * GROUP + rank]))
        } else {
            array::from_fn(|k| x.get(first + k * GROUP + rank).map_or(identity, |x| load(*x)))
        };
        #[unroll]
        for k in 0..EACH {
            tile[k * GROUP + rank] = loaded[k];
        }
        g.barrier();
        let mut own = tile[rank * EACH];
        #[unroll]
        for k in 1..EACH {
            own = combine(own, tile[rank * EACH + k]);
        }
        square[row][column] = own;
        g.barrier();
        if rank < SIDE {
            let mut running = identity;
            #[unroll]
            for k in 0..SIDE {
                let next = combine(running, square[rank][k]);
                (square[rank][k], running) = (running, next);
            }
            square[rank][SIDE] = running;
        }
        g.barrier();
        let (mut above, mut whole) = (identity, identity);
        #[unroll]
        for k in 0..SIDE {
            above = if k == row { whole } else { above };
            whole = combine(whole, square[k][SIDE]);
        }
        if output != Output::Totals {
            let mut running = combine(carried, combine(above, square[row][column]));
            #[unroll]
            for k in 0..EACH {
                let next = combine(running, tile[rank * EACH + k]);
                tile[rank * EACH + k] = if output == Output::Exclusive { running } else { next };
                running = next;
            }
        }
        carried = combine(carried, whole);
        g.barrier();
        if output != Output::Totals && first + TILE <= out.len() {
            let out = &mut out[first..][..TILE];
            #[unroll]
            for k in 0..EACH {
                out[k * GROUP + rank] = tile[k * GROUP + rank];
            }
        } else if output != Output::Totals {
            for i in (first + rank..out.len()).step_by(GROUP) {
                out[i] = tile[i - first];
            }
        }
    }
    if output == Output::Totals && rank == 0 {
        out[segment] = carried;
    }
}

#[cfg(test)]
mod tests {
    use super::super::unchanged;
    use super::*;

    /// Composing maps `x -> a x + b` is not commutative.
    #[test]
    fn tiles_keep_their_order() {
        let (queue, identity) = (Queue::host_checked(), [1u64, 0]);
        let combine =
            cl_closure!(|[a, b]: [u64; 2], [c, d]: [u64; 2]| [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)]);
        let maps = Vec::from_iter((0..4000).map(|i| [2 * i + 1, i + 5]));
        let mut totals = vec![identity];
        maps.iter().for_each(|&next| totals.push(combine(totals[totals.len() - 1], next)));

        for (output, lag) in [(Output::Inclusive, 1), (Output::Exclusive, 0)] {
            for len in [0, 1, 768, 769, 4000] {
                let (x, mut out) = (queue.upload(&maps[..len]).unwrap(), queue.zeros(len).unwrap());
                let scan = Scan { output, identity, combine };
                scan.all_levels(&queue, &x, &mut out, unchanged(), true).unwrap();
                assert_eq!(queue.read(&out).unwrap(), totals[lag..][..len]);

                // A long input has several tiles to a segment.
                let mut starts = queue.upload(&Vec::from_iter(totals.iter().copied().step_by(1536).skip(1))).unwrap();
                queue.fill(&mut out, [0, 0]).unwrap();
                launch(&queue, &x, &mut starts, &mut out, 1536, scan, unchanged()).unwrap();
                assert_eq!(queue.read(&out).unwrap(), totals[lag..][..len]);
            }
        }
    }
}
