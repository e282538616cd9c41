//! Subgroups, as the manual shows them and as the host runs them.

use std::panic::Location;

use super::group_totals as totals;
use super::work_item::UNMARKED;
use crate::host::{exchange, fault};
use crate::{ClType, Element, Group, Num};

/// The work-items in a subgroup, on every device. The last subgroup of a group has fewer if this does not divide it.
pub const SUBGROUP_SIZE: usize = 32;

/// The distances at which a reduction or a scan combines, in order.
const STEPS: [usize; 5] = [1, 2, 4, 8, 16];

type Site = &'static Location<'static>;

impl Group {
    /// The work-item's index in its whole group, with dimension 0 counting fastest.
    #[inline]
    pub fn rank(self) -> usize {
        (self.local_id(2) * self.size(1) + self.local_id(1)) * self.size(0) + self.local_id(0)
    }

    /// The work-item's index in its subgroup: `rank() % 32`.
    #[inline]
    pub fn lane(self) -> usize {
        self.rank() % SUBGROUP_SIZE
    }

    /// The subgroup's index in its group: `rank() / 32`.
    #[inline]
    pub fn subgroup_id(self) -> usize {
        self.rank() / SUBGROUP_SIZE
    }

    /// The work-items in this subgroup: 32, or what is left of the group for the last one.
    #[inline]
    pub fn subgroup_size(self) -> usize {
        SUBGROUP_SIZE.min(self.items() - self.subgroup_id() * SUBGROUP_SIZE)
    }

    /// The number of subgroups in the group.
    #[inline]
    pub fn subgroup_count(self) -> usize {
        self.items().div_ceil(SUBGROUP_SIZE)
    }

    #[inline]
    pub(crate) fn items(self) -> usize {
        self.size(0) * self.size(1) * self.size(2)
    }

    /// `value` of that lane, or one's own if there is no such lane.
    async fn fetch<T: Copy + 'static>(self, site: Site, value: T, lane: Option<usize>) -> T {
        let lane = lane.filter(|&lane| lane < self.subgroup_size()).unwrap_or(self.lane());
        exchange(self, site, value).await.of(self.rank() - self.lane() + lane)
    }

    async fn fetch_or_fault<T: Copy + 'static>(self, site: Site, value: T, lane: usize) -> T {
        let size = self.subgroup_size();
        if lane >= size {
            fault(site, format!("no such lane: the subgroup has {size} but the lane is {lane}"));
        }
        self.fetch(site, value, Some(lane)).await
    }

    async fn vote(self, site: Site, choice: bool) -> u32 {
        let (choices, first) = (exchange(self, site, choice).await, self.rank() - self.lane());
        (0..self.subgroup_size()).map(|lane| u32::from(choices.of(first + lane)) << lane).sum()
    }

    /// Before a step, all lanes of each run of `step` hold that run's total.
    async fn reduce<T: Copy + 'static>(self, site: Site, mut value: T, combine: impl Fn(T, T) -> T) -> T {
        let (lane, size) = (self.lane(), self.subgroup_size());
        for step in STEPS {
            let other = self.fetch(site, value, Some((lane ^ step).min(size - 1))).await;
            if lane & step != 0 {
                value = combine(other, value);
            } else if lane / step * step + step < size {
                value = combine(value, other);
            }
        }
        value
    }

    async fn scan<T: Copy + 'static>(self, site: Site, mut value: T, combine: impl Fn(T, T) -> T) -> T {
        for step in STEPS {
            let earlier = self.fetch(site, value, self.lane().checked_sub(step)).await;
            if self.lane() >= step {
                value = combine(earlier, value);
            }
        }
        value
    }
}

/// Each method that users see, and the future that the macros put in its place on the host.
macro_rules! exchanges {
    ($($(#[$doc:meta])* fn $name:ident / $on_host:ident [$($generics:tt)*] ($($parameter:ident: $ty:ty),*) -> $result:ty
        = |$group:ident, $site:ident| $body:expr;)*) => {
        impl Group {$(
            $(#[$doc])*
            ///
            /// The whole group must reach it, as it must a barrier. Unlike a barrier, it need not order any access to memory.
            #[allow(unused_variables)]
            pub fn $name<$($generics)*>(self, $($parameter: $ty),*) -> $result {
                panic!("{UNMARKED}")
            }

            #[doc(hidden)]
            #[track_caller]
            pub fn $on_host<$($generics)*>(self, $($parameter: $ty),*) -> impl Future<Output = $result> {
                let ($group, $site) = (self, Location::caller());
                async move { $body }
            }
        )*}
    };
}

exchanges! {
    /// `value` as that lane of the subgroup has it. A lane that does not exist is a fault.
    ///
    /// Subgroups exchange what a kernel can take as an argument: numbers, `bool`, and arrays, tuples and structs of them.
    fn shuffle / shuffle_on_host [T: ClType + Copy + 'static] (value: T, lane: usize) -> T
        = |g, site| g.fetch_or_fault(site, value, lane).await;

    /// `value` of the lane `lane() ^ mask`, or one's own if there is no such lane.
    fn shuffle_xor / shuffle_xor_on_host [T: ClType + Copy + 'static] (value: T, mask: usize) -> T
        = |g, site| g.fetch(site, value, Some(g.lane() ^ mask)).await;

    /// `value` of the lane `lane() - distance`, or one's own if there is no such lane.
    fn shuffle_up / shuffle_up_on_host [T: ClType + Copy + 'static] (value: T, distance: usize) -> T
        = |g, site| g.fetch(site, value, g.lane().checked_sub(distance)).await;

    /// `value` of the lane `lane() + distance`, or one's own if there is no such lane.
    fn shuffle_down / shuffle_down_on_host [T: ClType + Copy + 'static] (value: T, distance: usize) -> T
        = |g, site| g.fetch(site, value, g.lane().checked_add(distance)).await;

    /// `value` of one lane, for the whole subgroup: a [`shuffle`](Self::shuffle) in which all name the same lane.
    fn subgroup_broadcast / subgroup_broadcast_on_host [T: ClType + Copy + 'static] (value: T, lane: usize) -> T
        = |g, site| g.fetch_or_fault(site, value, lane).await;

    /// A bit for each lane of the subgroup, set if its `choice` is true. Lane 0 is the lowest bit.
    fn ballot / ballot_on_host [] (choice: bool) -> u32 = |g, site| g.vote(site, choice).await;

    /// A bit for each lane of the subgroup that has the same `byte` as this one.
    fn subgroup_match / subgroup_match_on_host [] (byte: u8) -> u32 = |g, site| {
        let mut alike = u32::MAX >> (SUBGROUP_SIZE - g.subgroup_size());
        for bit in 0..8 {
            let (is_set, set) = (byte >> bit & 1 == 1, g.vote(site, byte >> bit & 1 == 1).await);
            alike &= if is_set { set } else { !set };
        }
        alike
    };

    /// Whether `choice` is true in any lane of the subgroup.
    fn subgroup_any / subgroup_any_on_host [] (choice: bool) -> bool = |g, site| g.vote(site, choice).await != 0;

    /// Whether `choice` is true in every lane of the subgroup.
    fn subgroup_all / subgroup_all_on_host [] (choice: bool) -> bool = |g, site| g.vote(site, !choice).await == 0;

    /// The subgroup's values combined, for every lane: neighbours first, then neighbouring pairs, and so on. The lower
    /// lanes are always the left operand, so `combine` need not be commutative.
    fn subgroup_reduce / subgroup_reduce_on_host [T: ClType + Copy + 'static, F: Fn(T, T) -> T] (value: T, combine: F) -> T
        = |g, site| g.reduce(site, value, combine).await;

    /// [`subgroup_reduce`](Self::subgroup_reduce) with `+`.
    fn subgroup_sum / subgroup_sum_on_host [T: Num] (value: T) -> T = |g, site| g.reduce(site, value, T::add).await;

    /// The least of the subgroup's values, and the first of equal ones. It is NaN only if all are.
    fn subgroup_min / subgroup_min_on_host [T: Num] (value: T) -> T = |g, site| g.reduce(site, value, lesser).await;

    /// The greatest of the subgroup's values, and the first of equal ones. It is NaN only if all are.
    fn subgroup_max / subgroup_max_on_host [T: Num] (value: T) -> T = |g, site| g.reduce(site, value, greater).await;

    /// The values of the lanes up to and including this one, combined. For each distance 1, 2, 4, 8 and 16 in turn,
    /// a lane combines what the lane so far below it has, on the left, with what it has itself.
    fn subgroup_scan / subgroup_scan_on_host [T: ClType + Copy + 'static, F: Fn(T, T) -> T] (value: T, combine: F) -> T
        = |g, site| g.scan(site, value, combine).await;

    /// What [`subgroup_scan`](Self::subgroup_scan) gives the lane before this one. Lane 0 gets `identity`.
    fn subgroup_exclusive_scan / subgroup_exclusive_scan_on_host [T: ClType + Copy + 'static, F: Fn(T, T) -> T]
        (value: T, identity: T, combine: F) -> T = |g, site| {
        let earlier = g.fetch(site, g.scan(site, value, combine).await, g.lane().checked_sub(1)).await;
        if g.lane() == 0 { identity } else { earlier }
    };

    /// The whole group's values combined, for every work-item: each subgroup's by
    /// [`subgroup_reduce`](Self::subgroup_reduce), and then those results from first to last.
    fn group_reduce / group_reduce_on_host [T: Element, F: Fn(T, T) -> T + Copy] (value: T, combine: F) -> T
        = |g, _site| totals::reduce::on_host(g, value, combine).await;

    /// [`group_reduce`](Self::group_reduce) with `+`.
    fn group_sum / group_sum_on_host [T: Num] (value: T) -> T = |g, _site| totals::reduce::on_host(g, value, T::add).await;

    /// The least of the group's values, and the first of equal ones. It is NaN only if all are.
    fn group_min / group_min_on_host [T: Num] (value: T) -> T = |g, _site| totals::reduce::on_host(g, value, lesser).await;

    /// The greatest of the group's values, and the first of equal ones. It is NaN only if all are.
    fn group_max / group_max_on_host [T: Num] (value: T) -> T = |g, _site| totals::reduce::on_host(g, value, greater).await;

    /// The values of the work-items up to and including this one combined, in the order of [`rank`](Self::rank).
    fn group_scan / group_scan_on_host [T: Element, F: Fn(T, T) -> T + Copy] (value: T, combine: F) -> T
        = |g, _site| totals::scan::on_host(g, value, combine).await;

    /// The values of the work-items before this one combined. The first gets `identity`.
    fn group_exclusive_scan / group_exclusive_scan_on_host [T: Element, F: Fn(T, T) -> T + Copy]
        (value: T, identity: T, combine: F) -> T
        = |g, _site| totals::exclusive_scan::on_host(g, value, identity, combine).await;
}

#[crate::cl_fn]
#[expect(clippy::eq_op, reason = "the test for NaN that any `Num` has")]
pub(super) fn lesser<T: Num>(first: T, second: T) -> T {
    if (second < first) | (first != first) { second } else { first }
}

#[crate::cl_fn]
#[expect(clippy::eq_op, reason = "the test for NaN that any `Num` has")]
pub(super) fn greater<T: Num>(first: T, second: T) -> T {
    if (second > first) | (first != first) { second } else { first }
}
