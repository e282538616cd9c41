//! Subgroups on a device. All their operations are built on a shuffle and a ballot.

use cl_macros::builtin;

use super::group_totals as totals;
use super::subgroup::{SUBGROUP_SIZE, greater, lesser};
use crate::compiler::ir::Message;
use crate::{ClType, Element, Group, Num};

const fn words<T: ClType>() -> usize {
    assert!(
        T::TYPE.shared_align.is_some(),
        "a subgroup exchanges numbers, `bool`, fieldless enums, and arrays, tuples and structs of those"
    );
    size_of::<T>().div_ceil(4)
}

/// The caller has checked `lane`, and calls [`end_exchange`] before it hands the result on.
#[builtin]
#[c(Collective)]
pub(super) fn fetch<T: ClType>(value: T, lane: usize) -> T {
    "union { uint words[${words::<T>().next_multiple_of(2)}]; $T value; } both = {{0}};";
    "both.value = value;";
    "#pragma unroll";
    "for (uint at = 0; at < ${words::<T>()}; at += 2) {";
    "    uint2 pair = @SHUFFLE(cl, (uint2)(both.words[at], both.words[at + 1]), at + 1 < ${words::<T>()}, lane);";
    "    both.words[at] = pair.x, both.words[at + 1] = pair.y;";
    "}";
    "return both.value;"
}

#[builtin]
#[c(Collective)]
fn end_exchange<T: ClType>(result: T) -> T {
    "/* Ends a @SHUFFLE or a ballot. */";
    "cl_end_exchange(cl, cl_site);";
    "return result;"
}

#[builtin]
#[c(Collective)]
fn vote(choice: bool) -> u32 {
    "/* Is defined beside @SHUFFLE. */";
    "return cl_ballot(cl, choice);"
}

/// The lanes whose `choice` is zero if this one's is, and else the others. Lanes that do not exist count as zero.
#[builtin]
#[c(Collective)]
fn like_minded(choice: u32) -> u32 {
    "/* Uses what is defined beside @SHUFFLE. */";
    "uint lanes = cl_ballot(cl, choice != 0);";
    "#ifdef __NV_CL_C_VERSION";
    "return cl_not_unless(choice, lanes);";
    "#endif";
    "return choice != 0 ? lanes : ~lanes;"
}

const NO_SUCH_LANE: Message = &["no such lane: the subgroup has ", " but the lane is ", ""];

#[builtin]
#[c(Require(NO_SUCH_LANE))]
fn required(lane: usize, holds: bool, size: usize, wanted: usize) -> usize {
    "if (__builtin_expect(holds, 1)) return lane;";
    "@FAULT(cl, cl_site, $[NO_SUCH_LANE], size, wanted);";
    "return 0;"
}

/// The lane that a reduction reads at this step, and whether its run of `step` lanes exists.
#[builtin]
fn partner(lane: usize, step: usize, size: usize) -> (usize, bool) {
    let wanted = lane ^ step;
    if size == SUBGROUP_SIZE {
        (wanted, true)
    } else {
        (wanted.min(size.wrapping_sub(1)), wanted & step.wrapping_neg() < size)
    }
}

#[builtin]
impl Group {
    pub fn rank(self) -> usize {
        let row = self.local_id(2).wrapping_mul(self.size(1)).wrapping_add(self.local_id(1));
        row.wrapping_mul(self.size(0)).wrapping_add(self.local_id(0))
    }

    pub fn lane(self) -> usize {
        self.rank() % SUBGROUP_SIZE
    }

    pub fn subgroup_id(self) -> usize {
        self.rank() / SUBGROUP_SIZE
    }

    pub fn subgroup_size(self) -> usize {
        let left = self.items().wrapping_sub(self.subgroup_id().wrapping_mul(SUBGROUP_SIZE));
        if self.items() % SUBGROUP_SIZE == 0 { SUBGROUP_SIZE } else { left.min(SUBGROUP_SIZE) }
    }

    pub fn subgroup_count(self) -> usize {
        self.items().wrapping_add(SUBGROUP_SIZE - 1) / SUBGROUP_SIZE
    }

    pub(crate) fn items(self) -> usize {
        self.size(0).wrapping_mul(self.size(1)).wrapping_mul(self.size(2))
    }

    pub fn shuffle<T: Copy>(self, value: T, lane: usize) -> T {
        let size = self.subgroup_size();
        end_exchange(fetch(value, required(lane, lane < size, size, lane)))
    }

    pub fn shuffle_xor<T: Copy>(self, value: T, mask: usize) -> T {
        let lane = self.lane() ^ mask;
        end_exchange(fetch(value, if lane < self.subgroup_size() { lane } else { self.lane() }))
    }

    pub fn shuffle_up<T: Copy>(self, value: T, distance: usize) -> T {
        let lane = self.lane();
        end_exchange(fetch(value, if distance <= lane { lane.wrapping_sub(distance) } else { lane }))
    }

    pub fn shuffle_down<T: Copy>(self, value: T, distance: usize) -> T {
        let lane = self.lane();
        let exists = distance < self.subgroup_size().wrapping_sub(lane);
        end_exchange(fetch(value, if exists { lane.wrapping_add(distance) } else { lane }))
    }

    pub fn subgroup_broadcast<T: Copy>(self, value: T, lane: usize) -> T {
        self.shuffle(value, lane)
    }

    pub fn ballot(self, choice: bool) -> u32 {
        end_exchange(vote(choice))
    }

    pub fn subgroup_match(self, byte: u8) -> u32 {
        let mut alike = u32::MAX.wrapping_shr(32u32.wrapping_sub(self.subgroup_size() as u32));
        #[unroll]
        for bit in 0..8 {
            alike &= like_minded(u32::from(byte) & 1 << bit);
        }
        end_exchange(alike)
    }

    pub fn subgroup_any(self, choice: bool) -> bool {
        self.ballot(choice) != 0
    }

    pub fn subgroup_all(self, choice: bool) -> bool {
        self.ballot(!choice) == 0
    }

    pub fn subgroup_reduce<T: Copy, F: Fn(T, T) -> T>(self, mut value: T, combine: F) -> T {
        #[unroll]
        for level in 0..5 {
            let step = 1usize.wrapping_shl(level);
            let (lane, exists) = partner(self.lane(), step, self.subgroup_size());
            let other = fetch(value, lane);
            let (left, right) = if self.lane() & step == 0 { (value, other) } else { (other, value) };
            if exists {
                value = combine(left, right);
            }
        }
        end_exchange(value)
    }

    /// Addition is commutative, so the operands need no sorting.
    pub fn subgroup_sum<T: Num>(self, mut value: T) -> T {
        #[unroll]
        for level in 0..5 {
            let (lane, exists) = partner(self.lane(), 1usize.wrapping_shl(level), self.subgroup_size());
            let other = fetch(value, lane);
            if exists {
                value = value + other;
            }
        }
        end_exchange(value)
    }

    pub fn subgroup_min<T: Num>(self, value: T) -> T {
        self.subgroup_reduce(value, |first, second| lesser(first, second))
    }

    pub fn subgroup_max<T: Num>(self, value: T) -> T {
        self.subgroup_reduce(value, |first, second| greater(first, second))
    }

    pub fn subgroup_scan<T: Copy, F: Fn(T, T) -> T>(self, mut value: T, combine: F) -> T {
        #[unroll]
        for level in 0..5 {
            let step = 1usize.wrapping_shl(level);
            let earlier = fetch(value, self.lane().saturating_sub(step));
            if self.lane() >= step {
                value = combine(earlier, value);
            }
        }
        end_exchange(value)
    }

    pub fn subgroup_exclusive_scan<T: Copy, F: Fn(T, T) -> T>(self, value: T, identity: T, combine: F) -> T {
        let scanned = self.subgroup_scan(value, combine);
        let earlier = self.shuffle_up(scanned, 1);
        if self.lane() == 0 { identity } else { earlier }
    }

    pub fn group_reduce<T: Element, F: Fn(T, T) -> T + Copy>(self, value: T, combine: F) -> T {
        totals::reduce(self, value, combine)
    }

    pub fn group_sum<T: Num>(self, value: T) -> T {
        totals::reduce(self, value, |first, second| first + second)
    }

    pub fn group_min<T: Num>(self, value: T) -> T {
        totals::reduce(self, value, |first, second| lesser(first, second))
    }

    pub fn group_max<T: Num>(self, value: T) -> T {
        totals::reduce(self, value, |first, second| greater(first, second))
    }

    pub fn group_scan<T: Element, F: Fn(T, T) -> T + Copy>(self, value: T, combine: F) -> T {
        totals::scan(self, value, combine)
    }

    pub fn group_exclusive_scan<T: Element, F: Fn(T, T) -> T + Copy>(self, value: T, identity: T, combine: F) -> T {
        totals::exclusive_scan(self, value, identity, combine)
    }
}
