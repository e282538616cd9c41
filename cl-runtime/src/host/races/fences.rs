//! The order that fences give.
//!
//! A releasing fence publishes what its work-item has done since the last barrier, and all that its group did before that
//! barrier. An acquiring fence after an atomic operation sees all that is published, and after the next barrier so does
//! the rest of its group. This does not follow which atomic operation read which, so it can miss a race.

use std::ops::Range;
use std::sync::atomic::Ordering;

use rustc_hash::FxHashSet;

use super::{Clock, with_checker};

#[derive(Default)]
pub(super) struct Fences {
    published: FxHashSet<u64>,
    /// The stamps that each group has published through a barrier, in order.
    published_by_groups: Vec<Range<u64>>,
    /// The stamps of the latest atomic operation, and of the first and the latest acquiring fence of a group.
    pub latest_atomic: u64,
    first_acquire: u64,
    latest_acquire: u64,
}

/// Notes a fence by the running work-item.
pub fn fence(order: Ordering) {
    with_checker(|checker| {
        let (clock, fences) = (&checker.clock, &mut checker.fences);
        if order != Ordering::Acquire {
            fences.published.insert(clock.stamp);
            fences.published_by_groups.push(clock.group..clock.phase);
        }
        if order != Ordering::Release && fences.latest_atomic != 0 && !clock.races_with(fences.latest_atomic) {
            fences.latest_acquire = clock.stamp;
            if fences.first_acquire < clock.group.max(1) {
                fences.first_acquire = clock.stamp;
            }
        }
    });
}

impl Fences {
    /// Whether fences put the access with this stamp before the running work-item's.
    pub(super) fn order(&self, stamp: u64, clock: &Clock) -> bool {
        let has_acquired =
            self.latest_acquire == clock.stamp || (clock.group..clock.phase).contains(&self.first_acquire);
        let groups = &self.published_by_groups[..self.published_by_groups.partition_point(|own| own.start <= stamp)];
        has_acquired && (self.published.contains(&stamp) || groups.last().is_some_and(|own| own.contains(&stamp)))
    }
}
