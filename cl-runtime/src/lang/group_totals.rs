//! Reductions and scans over a whole group: within each subgroup, and then over the subgroups' totals in order.

use crate::{Element, Group, cl_fn};

/// How many subgroups pass their totals through local memory at a time. That is all of a group of 1024.
const TOTALS: usize = 32;

/// The totals of the first `count` subgroups combined, or `None` for none. `total` is read from each one's last lane.
#[cl_fn]
fn of_first_subgroups<T: Element, F: Fn(T, T) -> T + Copy>(g: Group, total: T, count: usize, combine: F) -> Option<T> {
    let totals = g.local::<[T; TOTALS]>();
    let mut combined = None;
    for round in 0..g.subgroup_count().div_ceil(TOTALS) {
        if g.subgroup_id() / TOTALS == round && g.lane() + 1 == g.subgroup_size() {
            totals[g.subgroup_id() % TOTALS] = total;
        }
        g.barrier();
        // All work-items take the same number of passes, which a CPU runs as one vector.
        for (at, &next) in totals[..g.subgroup_count().saturating_sub(round * TOTALS).min(TOTALS)].iter().enumerate() {
            if round * TOTALS + at < count {
                combined = Some(combined.map_or(next, |earlier| combine(earlier, next)));
            }
        }
        g.barrier();
    }
    combined
}

#[cl_fn]
pub(super) fn reduce<T: Element, F: Fn(T, T) -> T + Copy>(g: Group, value: T, combine: F) -> T {
    let total = g.subgroup_reduce(value, combine);
    of_first_subgroups(g, total, g.subgroup_count(), combine).unwrap_or(total)
}

#[cl_fn]
pub(super) fn scan<T: Element, F: Fn(T, T) -> T + Copy>(g: Group, value: T, combine: F) -> T {
    let own = g.subgroup_scan(value, combine);
    of_first_subgroups(g, own, g.subgroup_id(), combine).map_or(own, |earlier| combine(earlier, own))
}

#[cl_fn]
pub(super) fn exclusive_scan<T: Element, F: Fn(T, T) -> T + Copy>(g: Group, value: T, identity: T, combine: F) -> T {
    let own = g.subgroup_scan(value, combine);
    let below = g.shuffle_up(own, 1);
    match of_first_subgroups(g, own, g.subgroup_id(), combine) {
        earlier if g.lane() == 0 => earlier.unwrap_or(identity),
        Some(earlier) => combine(earlier, below),
        None => below,
    }
}
