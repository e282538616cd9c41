//! Rows that stay in a GPU's registers. A *team* of neighbouring work-items holds one. Each `ABREAST` of them share a
//! piece of it, dealt out element by element, so their accesses are contiguous whatever the row's length and alignment,
//! and a work-item's lie a constant distance apart.

use super::fallback;
use super::layer::Layer;
use super::range::Range;
use super::statistic::{BURST, Statistic, Summary, center_of, is_past, sum_terms};
use crate::Result;
use crate::prelude::*;

/// The work-items of a subgroup.
const LANES: usize = 32;

/// A work-item holds up to `HELD` elements, so a row has at most `HELD * GROUP`.
pub(super) fn launch<T: Float, L: Layer, const ABREAST: usize, const HELD: usize, const GROUP: usize>(
    queue: &Queue,
    [x, a, b]: [&Buffer<T>; 3],
    y: &mut Buffer<T>,
    cols: usize,
    eps: T,
) -> Result<()> {
    let (rows, team) = (y.len() / cols, cols.div_ceil(HELD).next_power_of_two().max(ABREAST));
    let (piece, weight) = (cols.div_ceil(team) * ABREAST, cols.cast::<T>().recip());
    scale_resident_rows::<T, L, ABREAST, HELD, GROUP>(
        queue,
        rows * team,
        x,
        a,
        b,
        y,
        cols as u16,
        piece as u16,
        team.ilog2(),
        weight,
        eps,
    )
}

/// `piece` is a multiple of `ABREAST`, and `weight` is `1 / cols`.
#[cl_kernel(group = GROUP, link_late)]
pub(super) fn scale_resident_rows<T: Float, L: Layer, const ABREAST: usize, const HELD: usize, const GROUP: usize>(
    g: Group,
    x: &[T],
    a: &[T],
    b: &[T],
    y: &mut [T],
    cols: u16,
    piece: u16,
    team_bits: u32,
    weight: T,
    eps: T,
) {
    let posts = g.local::<[[[T; 2]; LANES]; 2]>();
    let team = 1 << team_bits;
    let start = ((global_id(0) >> team_bits) * usize::from(cols)).min(y.len());
    let row_len = if start < y.len() { u32::from(cols) } else { 0 };
    let member = g.local_id(0) as u32 & (team - 1);
    let col = (member / ABREAST as u32 * u32::from(piece) + member % ABREAST as u32).min(row_len);
    let span = (row_len - col).min(u32::from(piece) - ABREAST as u32 + 1);
    let (at, len, count) = (start + col as usize, usize::from(span as u16), span.div_ceil(ABREAST as u32));
    let pivot = L::Statistic::pivot(L::input(x, a, start));
    let inputs = [x, a, b];
    let a = L::part_of(a, at, col as usize, len);
    // Places past the row's end get a value that leaves the center as it is. With a test for each instead, NVIDIA's
    // compiler runs out of predicates, and then waits for some loads before it starts the others.
    let (x, absent) = (&x[at..][..len], pivot + L::Statistic::no_center::<T>());
    let mut values: [T; HELD] =
        std::array::from_fn(|i| if i * ABREAST < len { L::input(x, a, i * ABREAST) } else { absent });

    let own = center_of::<T, L::Statistic, HELD>(&values, HELD as u32, pivot, weight);
    let mut center = across_lanes::<T, L::Statistic, true>(g, [own; 2], team);
    if team > LANES as u32 {
        center = across_subgroups::<T, L::Statistic, true>(g, posts, center, team);
    }
    let center = pivot + center[0];
    let own = sum_terms::<T, L::Statistic, HELD>(&mut values, count, center);
    let mut sums = across_lanes::<T, L::Statistic, false>(g, [own.0, own.1], team);
    if team > LANES as u32 {
        sums = across_subgroups::<T, L::Statistic, false>(g, posts, sums, team);
    }

    let [sum, squares] = sums;
    let summary = Summary { center, count: cols.cast(), sum, squares };
    // The whole team has the same summary, so either all of it writes the row or one member does.
    if L::NEEDS_FALLBACK && !L::Statistic::is_sound(summary, eps) {
        if member == 0 && row_len > 0 {
            fallback::scale_row::<T, L>(inputs, start, &mut y[start..][..usize::from(cols)], eps);
        }
        return;
    }
    let scaling = L::Statistic::scaling(summary, eps);

    let (b, y) = (L::part_of(b, at, col as usize, len), &mut y[at..][..len]);
    #[unroll]
    for burst in 0..HELD / BURST {
        if is_past(burst * BURST, count) {
            break;
        }
        #[unroll]
        for i in burst * BURST..(burst + 1) * BURST {
            values[i] = L::output(scaling.of_term(values[i]), a, b, i * ABREAST);
        }
        #[unroll]
        for i in burst * BURST..(burst + 1) * BURST {
            if i * ABREAST < len {
                y[i * ABREAST] = values[i];
            }
        }
    }
}

/// Gives each run of `team` lanes the center of its centers, which are first in their pairs, or else the sums of its
/// pairs.
#[cl_fn]
fn across_lanes<T: Float, S: Statistic, const CENTER: bool>(g: Group, mut pair: [T; 2], team: u32) -> [T; 2] {
    #[unroll]
    for step in 0..5 {
        let mut other = pair;
        if CENTER || !S::SQUARES {
            other[0] = g.shuffle_xor(pair[0], 1 << step);
        } else {
            other = g.shuffle_xor(pair, 1 << step);
        }
        if 1 << step < team {
            pair = combine::<T, S, CENTER>(pair, other);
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
    team: u32,
) -> [T; 2] {
    if g.lane() == 0 {
        posts[usize::from(CENTER)][g.subgroup_id()] = pair;
    }
    g.barrier();
    let subgroups = team / LANES as u32;
    let pair = posts[usize::from(CENTER)][(g.subgroup_id() ^ (g.lane() & (subgroups as usize - 1))) % LANES];
    across_lanes::<T, S, CENTER>(g, pair, subgroups)
}

#[cl_fn]
fn combine<T: Float, S: Statistic, const CENTER: bool>(a: [T; 2], b: [T; 2]) -> [T; 2] {
    if CENTER {
        [S::include(a[0], b[0], T::ONE), T::ZERO]
    } else {
        [a[0] + b[0], if S::SQUARES { a[1] + b[1] } else { T::ZERO }]
    }
}
