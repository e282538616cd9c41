//! Rows that stay in a GPU's registers. A *team* of neighbouring work-items holds one, dealt out element by element,
//! so that its accesses are contiguous whatever the row's length and alignment.

use super::layer::{Layer, gather};
use super::statistic::{Statistic, Summary, center_of, sum_terms};
use crate::Result;
use crate::prelude::*;

/// The work-items of a subgroup.
const LANES: usize = 32;
/// Results made together, so that the loads that they need overlap.
const BURST: usize = 4;

/// A work-item holds up to `HELD` elements, so a row has at most `HELD * GROUP`.
pub(super) fn launch<T: Float, L: Layer, const HELD: usize, const GROUP: usize>(
    queue: &Queue,
    [x, a, b]: [&Buffer<T>; 3],
    y: &mut Buffer<T>,
    cols: usize,
    eps: T,
) -> Result<()> {
    let (rows, team) = (y.len() / cols, cols.div_ceil(HELD).next_power_of_two());
    let weight = cols.cast::<T>().recip();
    scale_resident_rows::<T, L, HELD, GROUP>(queue, rows * team, x, a, b, y, cols as u16, team.ilog2(), weight, eps)
}

#[cl_kernel(group = GROUP)]
pub(super) fn scale_resident_rows<T: Float, L: Layer, const HELD: usize, const GROUP: usize>(
    g: Group,
    x: &[T],
    a: &[T],
    b: &[T],
    y: &mut [T],
    cols: u16,
    team_bits: u32,
    weight: T,
    eps: T,
) {
    let posts = g.local::<[[[T; 2]; LANES]; 2]>();
    let team_bits = team_bits % 16;
    let team = 1 << team_bits;
    let cols = usize::from(cols);
    let (start, lane) = ((global_id(0) >> team_bits) * cols, g.local_id(0) & (team - 1));
    let start = start.min(y.len());
    let len = (y.len() - start).min(cols);
    let count = ((len + team - 1 - lane) >> team_bits) as u32;
    let (x, a) = (&x[start..][..len], L::row_of(a, start, len));
    let (pivot, mut values) = (L::Statistic::pivot(L::input(x, a, 0)), gather::<T, L, HELD>(x, a, lane, team));

    let own = center_of::<T, L::Statistic, HELD>(&values, count, pivot, weight);
    let mut center = across_lanes::<T, L::Statistic, true>(g, [own; 2], team);
    if team > LANES {
        center = across_subgroups::<T, L::Statistic, true>(g, posts, center, team);
    }
    let center = pivot + center[0];
    let own = sum_terms::<T, L::Statistic, HELD>(&mut values, count, center);
    let mut sums = across_lanes::<T, L::Statistic, false>(g, [own.0, own.1], team);
    if team > LANES {
        sums = across_subgroups::<T, L::Statistic, false>(g, posts, sums, team);
    }
    let [sum, squares] = sums;
    let scaling = L::Statistic::scaling(Summary { center, count: (cols as u32).cast(), sum, squares }, eps);

    let (b, y) = (L::row_of(b, start, len), &mut y[start..][..len]);
    #[unroll]
    for burst in 0..HELD / BURST {
        #[unroll]
        for i in burst * BURST..(burst + 1) * BURST {
            values[i] = L::output(scaling.of_term(values[i]), a, b, lane + i * team);
        }
        #[unroll]
        for i in burst * BURST..(burst + 1) * BURST {
            if let Some(result) = y.get_mut(lane + i * team) {
                *result = values[i];
            }
        }
    }
}

/// Gives each run of `team` lanes the center of its centers, which are first in their pairs, or else the sums of its
/// pairs.
#[cl_fn]
fn across_lanes<T: Float, S: Statistic, const CENTER: bool>(g: Group, mut pair: [T; 2], team: usize) -> [T; 2] {
    #[unroll]
    for step in 0..5 {
        let other = g.shuffle_xor(pair[0], 1 << step);
        if 1 << step < team {
            pair[0] = if CENTER { S::include(pair[0], other, T::ONE) } else { pair[0] + other };
        }
        if !CENTER && S::SQUARES {
            let other = g.shuffle_xor(pair[1], 1 << step);
            pair[1] += if 1 << step < team { other } else { T::ZERO };
        }
    }
    pair
}

/// The same for a team of several subgroups, each of which has agreed on its `pair`.
#[cl_fn]
fn across_subgroups<T: Float, S: Statistic, const CENTER: bool>(
    g: Group,
    posts: &mut [[[T; 2]; LANES]; 2],
    pair: [T; 2],
    team: usize,
) -> [T; 2] {
    if g.lane() == 0 {
        posts[usize::from(CENTER)][g.subgroup_id()] = pair;
    }
    g.barrier();
    let subgroups = team / LANES;
    let member = g.subgroup_id() ^ (g.lane() & (subgroups - 1));
    let pair = posts[usize::from(CENTER)][member];
    across_lanes::<T, S, CENTER>(g, pair, subgroups)
}
