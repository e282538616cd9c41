//! The iterator traits.

use std::cmp::Ordering;

use cl_macros::builtin;

use super::adaptors::{Chain, Copied, Enumerate, Map, Rev, Skip, StepBy, Take, Zip};
use super::filters::{Filter, FilterMap, FlatMap, SkipWhile, TakeWhile};
use super::stateful::{Cycle, Flatten, Fuse, MapWhile, Peekable, Scan};
use super::walk::{Folding, Walk};
use crate::ClType;
use crate::lang::array::blank;
use crate::lang::mirror;
use crate::lang::result::Try;

#[builtin]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot iterate with `{Self}`",
    note = "put `#[cl_fn]` on its `Iterator` impl"
)]
pub trait Iterator: ClType + Sized {
    type Item;

    fn next(&mut self) -> Option<Self::Item>;

    fn nth(&mut self, skipped: usize) -> Option<Self::Item> {
        for _ in 0..skipped {
            self.next()?;
        }
        self.next()
    }

    /// How many items are left, if [`Self::item_at`] can give them. That holds more often when `folding`: as in the
    /// standard library, a `zip` then stops without taking one more item from its left side.
    fn known_len(&self, folding: bool) -> Option<usize> {
        None
    }

    /// One of the items that `known_len` counts, for a loop that uses the iterator up. If the iterator has effects or is
    /// being folded, the loop asks for each in order.
    fn item_at(&mut self, at: usize) -> Self::Item {
        blank()
    }

    /// Whether each item must be taken in its turn, as when it could be told that one was taken and thrown away.
    fn has_effects(&self) -> bool {
        false
    }

    /// `known_len`, if the items can be skipped or taken in any order.
    fn len_in_any_order(&self) -> Option<usize> {
        if self.has_effects() { None } else { self.known_len(false) }
    }

    /// Its name is one that a user's iterator is unlikely to have.
    fn walk_in_for_loop(self) -> Walk<Self> {
        Walk { len: self.known_len(false), at: 0, inner: self }
    }

    fn by_ref(&mut self) -> &mut Self {
        self
    }

    fn rev(self) -> Rev<Self> {
        Rev { inner: self }
    }

    fn copied(self) -> Copied<Self> {
        Copied { inner: self }
    }

    fn cloned(self) -> Copied<Self> {
        Copied { inner: self }
    }

    fn enumerate(self) -> Enumerate<Self> {
        Enumerate { inner: self, count: 0 }
    }

    fn skip(self, count: usize) -> Skip<Self> {
        Skip { inner: self, count }
    }

    fn take(self, count: usize) -> Take<Self> {
        Take { inner: self, count }
    }

    fn step_by(self, step: usize) -> StepBy<Self> {
        assert!(step != 0);
        StepBy { inner: self, gap: step.wrapping_sub(1), skipped: 0 }
    }

    fn zip<U: IntoIterator>(self, other: U) -> Zip<Self, U::IntoIter> {
        Zip { left: self, right: other.into_iter() }
    }

    fn chain<U: IntoIterator<Item = Self::Item>>(self, other: U) -> Chain<Self, U::IntoIter> {
        Chain { first: self, second: other.into_iter(), first_ended: false, second_ended: false }
    }

    fn map<B, F: FnMut(Self::Item) -> B>(self, change: F) -> Map<Self, F> {
        Map { inner: self, change }
    }

    fn filter<F: FnMut(&Self::Item) -> bool>(self, test: F) -> Filter<Self, F> {
        Filter { inner: self, test }
    }

    fn filter_map<B, F: FnMut(Self::Item) -> Option<B>>(self, change: F) -> FilterMap<Self, F> {
        FilterMap { inner: self, change }
    }

    fn flat_map<U: IntoIterator, F: FnMut(Self::Item) -> U>(self, expand: F) -> FlatMap<Self, F, U::IntoIter> {
        FlatMap { inner: self, expand, current: None, ended: false }
    }

    fn flatten<U: Iterator>(self) -> Flatten<Self, U>
    where
        Self::Item: IntoIterator<IntoIter = U>,
    {
        Flatten { inner: self, current: None, ended: false }
    }

    fn scan<S, B, F: FnMut(&mut S, Self::Item) -> Option<B>>(self, state: S, step: F) -> Scan<Self, S, F> {
        Scan { inner: self, state, step }
    }

    fn map_while<B, F: FnMut(Self::Item) -> Option<B>>(self, change: F) -> MapWhile<Self, F> {
        MapWhile { inner: self, change }
    }

    fn cycle(self) -> Cycle<Self> {
        const { Self::CLONE_IS_A_COPY };
        Cycle { inner: self, start: self }
    }

    fn peekable(self) -> Peekable<Self, Self::Item> {
        Peekable { inner: self, peeked: None }
    }

    fn fuse(self) -> Fuse<Self> {
        Fuse { inner: self, ended: false }
    }

    fn take_while<F: FnMut(&Self::Item) -> bool>(self, test: F) -> TakeWhile<Self, F> {
        TakeWhile { inner: self, test, ended: false }
    }

    fn skip_while<F: FnMut(&Self::Item) -> bool>(self, test: F) -> SkipWhile<Self, F> {
        SkipWhile { inner: self, test, started: false }
    }

    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, mut total: B, combine: F) -> B {
        for item in (Folding { inner: self }) {
            total = combine(total, item);
        }
        total
    }

    fn reduce<F: FnMut(Self::Item, Self::Item) -> Self::Item>(self, combine: F) -> Option<Self::Item> {
        let first = self.next()?;
        Some(self.fold(first, combine))
    }

    fn try_fold<B, F: FnMut(B, Self::Item) -> R, R: Try<Output = B>>(&mut self, mut total: B, combine: F) -> R {
        while let Some(item) = self.next() {
            let outcome = combine(total, item);
            let Some(next) = outcome.output() else { return outcome };
            total = next;
        }
        R::from_output(total)
    }

    fn try_for_each<F: FnMut(Self::Item) -> R, R: Try<Output = ()>>(&mut self, visit: F) -> R {
        self.try_fold((), |(), item| visit(item))
    }

    fn for_each<F: FnMut(Self::Item)>(self, visit: F) {
        for item in (Folding { inner: self }) {
            visit(item);
        }
    }

    fn count(self) -> usize {
        let mut count = 0usize;
        for _ in (Folding { inner: self }) {
            count = count.wrapping_add(1);
        }
        count
    }

    fn last(self) -> Option<Self::Item> {
        let mut last = None;
        while let Some(item) = self.next() {
            last = Some(item);
        }
        last
    }

    fn sum<S: mirror::Sum<Self::Item>>(self) -> S {
        S::sum(self)
    }

    fn product<S: mirror::Product<Self::Item>>(self) -> S {
        S::product(self)
    }

    fn position<F: FnMut(Self::Item) -> bool>(&mut self, test: F) -> Option<usize> {
        let mut position = 0usize;
        while let Some(item) = self.next() {
            if test(item) {
                return Some(position);
            }
            position = position.wrapping_add(1);
        }
        None
    }

    fn any<F: FnMut(Self::Item) -> bool>(&mut self, test: F) -> bool {
        self.position(test).is_some()
    }

    fn all<F: FnMut(Self::Item) -> bool>(&mut self, test: F) -> bool {
        while let Some(item) = self.next() {
            if !test(item) {
                return false;
            }
        }
        true
    }

    fn find<F: FnMut(&Self::Item) -> bool>(&mut self, test: F) -> Option<Self::Item> {
        while let Some(item) = self.next() {
            if test(&item) {
                return Some(item);
            }
        }
        None
    }

    fn find_map<B, F: FnMut(Self::Item) -> Option<B>>(&mut self, change: F) -> Option<B> {
        while let Some(item) = self.next() {
            if let Some(found) = change(item) {
                return Some(found);
            }
        }
        None
    }

    fn min(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        self.reduce(crate::lang::compare::min)
    }

    fn max(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        self.reduce(crate::lang::compare::max)
    }

    fn min_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(self, compare: F) -> Option<Self::Item> {
        extreme(self, compare, false)
    }

    fn max_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(self, compare: F) -> Option<Self::Item> {
        extreme(self, compare, true)
    }

    fn min_by_key<K: Ord, F: FnMut(&Self::Item) -> K>(self, key: F) -> Option<Self::Item> {
        extreme_by_key(self, key, false)
    }

    fn max_by_key<K: Ord, F: FnMut(&Self::Item) -> K>(self, key: F) -> Option<Self::Item> {
        extreme_by_key(self, key, true)
    }
}

/// Of equal items, the first is the least and the last is the greatest.
#[builtin]
fn extreme<I: Iterator, F: FnMut(&I::Item, &I::Item) -> Ordering>(
    items: I,
    compare: F,
    greatest: bool,
) -> Option<I::Item> {
    let mut best = items.next()?;
    while let Some(item) = items.next() {
        if compare(&best, &item).is_gt() != greatest {
            best = item;
        }
    }
    Some(best)
}

#[builtin]
fn extreme_by_key<I: Iterator, K: Ord, F: FnMut(&I::Item) -> K>(items: I, key: F, greatest: bool) -> Option<I::Item> {
    let mut best = items.next()?;
    let mut best_key = key(&best);
    while let Some(item) = items.next() {
        let item_key = key(&item);
        if (best_key > item_key) != greatest {
            (best, best_key) = (item, item_key);
        }
    }
    Some(best)
}

#[builtin]
pub trait DoubleEndedIterator: Iterator {
    fn next_back(&mut self) -> Option<Self::Item>;

    fn nth_back(&mut self, skipped: usize) -> Option<Self::Item> {
        for _ in 0..skipped {
            self.next_back()?;
        }
        self.next_back()
    }

    fn rfold<B, F: FnMut(B, Self::Item) -> B>(self, total: B, combine: F) -> B {
        self.rev().fold(total, combine)
    }

    fn rfind<F: FnMut(&Self::Item) -> bool>(&mut self, test: F) -> Option<Self::Item> {
        while let Some(item) = self.next_back() {
            if test(&item) {
                return Some(item);
            }
        }
        None
    }

    fn rposition<F: FnMut(Self::Item) -> bool>(&mut self, test: F) -> Option<usize>
    where
        Self: ExactSizeIterator,
    {
        while let Some(item) = self.next_back() {
            if test(item) {
                return Some((*self).len());
            }
        }
        None
    }
}

#[builtin]
pub trait ExactSizeIterator: Iterator {
    fn len(&self) -> usize;
}

#[builtin]
#[diagnostic::on_unimplemented(message = "a kernel cannot iterate over `{Self}`")]
pub trait IntoIterator: Sized {
    type Item;
    type IntoIter: Iterator<Item = Self::Item>;

    fn into_iter(self) -> Self::IntoIter;
}

#[builtin]
impl<I: Iterator> mirror::IntoIterator for I {
    type Item = I::Item;
    type IntoIter = I;

    fn into_iter(self) -> I {
        self
    }
}

#[builtin]
impl<I: Iterator> mirror::Iterator for &mut I {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        (**self).next()
    }

    fn nth(&mut self, skipped: usize) -> Option<I::Item> {
        (**self).nth(skipped)
    }

    fn known_len(&self, folding: bool) -> Option<usize> {
        if folding { (**self).known_len(true) } else { None }
    }

    /// Its owner goes on from where the fold ends.
    fn item_at(&mut self, _: usize) -> I::Item {
        (**self).next().unwrap_or(blank())
    }
}
