//! A device runs the traits that a type derives, and only those.

use std::cmp::Ordering;

use cl_runtime::prelude::*;

/// Its two orders disagree, so that a result shows which one ran.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, ClType)]
struct Descending(i32);

#[cl_fn]
#[allow(clippy::derive_ord_xor_partial_ord)]
impl Ord for Descending {
    fn cmp(&self, other: &Self) -> Ordering {
        other.0.cmp(&self.0)
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord, ClType)]
enum Ranked<T> {
    Unranked,
    By(u8, T),
}

#[derive(PartialEq, Eq, PartialOrd, ClType)]
struct HostOrder(i32);

#[allow(clippy::derive_ord_xor_partial_ord)]
impl Ord for HostOrder {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.to_string().cmp(&other.0.to_string())
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord, ClType)]
struct HoldsHostOrder(HostOrder);

#[rustfmt::skip]
#[allow(dead_code)]
mod one_line {
    use super::*;

    #[derive(PartialEq)] pub struct Other; #[derive(ClType)] pub struct Digit(pub i32); #[derive(Default)] pub struct Last;
}
use one_line::Digit;

#[cl_fn]
impl PartialEq for Digit {
    fn eq(&self, other: &Self) -> bool {
        self.0 % 10 == other.0 % 10
    }
}

#[cfg_attr(test, derive(PartialEq), cfg_attr(not(test), derive(Default)))]
#[doc = "Text with ; and { and #[derive(Default)]."]
#[cfg_attr(test, derive(ClType, core::cmp::PartialOrd))]
struct Conditional(i32);

#[cl_fn]
impl Default for Conditional {
    fn default() -> Self {
        Self(7)
    }
}

#[derive(Copy, ClType)]
struct Copied<T: Copy>(T);

impl<T: Copy> Clone for Copied<T> {
    fn clone(&self) -> Self {
        *self
    }
}

#[derive(Clone, ClType)]
struct Generator {
    state: [u32; 2],
    left: std::ops::Range<u32>,
}

macro_rules! with_derives {
    ($name:ident: $($derive:ident),*) => {
        #[derive($($derive,)* ClType)]
        struct $name(u32);
    };
}
with_derives!(FromMacro: Clone, Copy);

#[cl_fn]
fn twice<I: Iterator<Item = u32> + Clone>(items: I) -> u32 {
    items.clone().chain(items).sum()
}

cases! {
    #[allow(clippy::clone_on_copy)]
    a_derived_clone_needs_no_copy(x: u32, in [3]) -> [u32; 4] {
        let original = Generator { state: [x, 1], left: 0..x };
        let mut copy = original.clone();
        copy.state[0] += copy.left.next_back().unwrap();
        [copy.state[0], original.left.end, twice(original.state.chunks(1).map(|part| part[0] * x)), FromMacro(x).clone().0]
    } == [5, 3, 24, 3];

    a_derived_ord_calls_cmp(x: i32, in [1]) -> [i32; 6] {
        let (low, high) = (Descending(x), Descending(2));
        [
            Ranked::By(0, low).cmp(&Ranked::By(0, high)) as i32,
            Ranked::Unranked.cmp(&Ranked::By(0, high)) as i32,
            Some(low).cmp(&Some(high)) as i32,
            (0, low).cmp(&(0, high)) as i32,
            [low].cmp(&[high]) as i32,
            (HoldsHostOrder(HostOrder(x)) < HoldsHostOrder(HostOrder(2))) as i32,
        ]
    } == [1, -1, 1, 1, 1, 1];

    a_type_has_its_own_derives(x: i32, in [13]) -> [i32; 3] {
        [(Digit(x) == Digit(3)) as i32, (Conditional(x) > Conditional(3)) as i32, Conditional::default().0]
    } == [1, 1, 7];

    #[allow(clippy::clone_on_copy)]
    a_clone_that_copies_may_be_written_by_hand(x: i32, in [4]) -> i32 { Copied(x).clone().0 } == 4;
}
