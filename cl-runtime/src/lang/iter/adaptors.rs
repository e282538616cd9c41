//! The adaptors that know their length if their source does.

use cl_macros::builtin;

use crate::ClType;
use crate::lang::mirror;

/// Each adaptor's fields and item, and the bodies of `next`, `next_back` and `len` with the bounds that they add.
macro_rules! adaptors {
    ($(struct $name:ident<$($parameter:ident),*> { $($field:ident: $ty:ty),* }
       impl[$($generics:tt)*] -> $item:ty {
           next($this:ident) $next:block
           $(nth($nth_this:ident, $skipped:ident) $nth:block)?
           $(known_len($known_this:ident, $folding:ident) $known_len:block has_effects $has_effects:block
             item_at($at:ident) $item_at:block)?
           next_back($back_this:ident) where [$($back_bounds:tt)*] $next_back:block
           len($len_this:ident) where [$($len_bounds:tt)*] $len:block
       })*) => {$(
        #[derive(Clone, Copy, ClType)]
        pub struct $name<$($parameter),*> {
            $(pub $field: $ty),*
        }

        #[builtin]
        impl<$($generics)*> mirror::Iterator for $name<$($parameter),*> {
            type Item = $item;

            fn next(&mut $this) -> Option<$item> $next
            $(fn nth(&mut $nth_this, $skipped: usize) -> Option<$item> $nth)?
            $(fn known_len(&$known_this, $folding: bool) -> Option<usize> $known_len
              fn has_effects(&$known_this) -> bool $has_effects
              fn item_at(&mut $known_this, $at: usize) -> $item $item_at)?
        }

        #[builtin]
        impl<$($generics)*> mirror::DoubleEndedIterator for $name<$($parameter),*> where $($back_bounds)* {
            fn next_back(&mut $back_this) -> Option<$item> $next_back
        }

        #[builtin]
        impl<$($generics)*> mirror::ExactSizeIterator for $name<$($parameter),*> where $($len_bounds)* {
            fn len(&$len_this) -> usize $len
        }
    )*};
}

/// Drops items from the back until `len` are left.
#[builtin]
fn truncate<I: DoubleEndedIterator + ExactSizeIterator>(items: &mut I, len: usize) {
    for _ in len..(*items).len() {
        (*items).next_back();
    }
}

adaptors! {
    struct Rev<I> { inner: I }
    impl[I: DoubleEndedIterator] -> I::Item {
        next(self) { self.inner.next_back() }
        known_len(self, folding) { self.inner.len_in_any_order() }
        has_effects { false }
        item_at(at) {
            let last = self.inner.known_len(false).unwrap_or(0).wrapping_sub(1);
            self.inner.item_at(last.wrapping_sub(at))
        }
        next_back(self) where [] { self.inner.next() }
        len(self) where [I: ExactSizeIterator] { self.inner.len() }
    }

    struct Copied<I> { inner: I }
    impl['a, T: Copy + 'a, I: Iterator<Item = &'a T>] -> T {
        next(self) { Some(*self.inner.next()?) }
        nth(self, skipped) { Some(*self.inner.nth(skipped)?) }
        known_len(self, folding) { self.inner.known_len(folding) }
        has_effects { self.inner.has_effects() }
        item_at(at) { *self.inner.item_at(at) }
        next_back(self) where [I: DoubleEndedIterator] { Some(*self.inner.next_back()?) }
        len(self) where [I: ExactSizeIterator] { self.inner.len() }
    }

    struct Map<I, F> { inner: I, change: F }
    impl[B, I: Iterator, F: FnMut(I::Item) -> B] -> B {
        next(self) { Some((self.change)(self.inner.next()?)) }
        known_len(self, folding) { self.inner.known_len(folding) }
        has_effects { true }
        item_at(at) { (self.change)(self.inner.item_at(at)) }
        next_back(self) where [I: DoubleEndedIterator] { Some((self.change)(self.inner.next_back()?)) }
        len(self) where [I: ExactSizeIterator] { self.inner.len() }
    }

    struct Enumerate<I> { inner: I, count: usize }
    impl[I: Iterator] -> (usize, I::Item) {
        next(self) {
            let item = (self.count, self.inner.next()?);
            self.count = self.count.wrapping_add(1);
            Some(item)
        }
        nth(self, skipped) {
            let item = (self.count.wrapping_add(skipped), self.inner.nth(skipped)?);
            self.count = item.0.wrapping_add(1);
            Some(item)
        }
        known_len(self, folding) { self.inner.known_len(folding) }
        has_effects { self.inner.has_effects() }
        item_at(at) { (self.count.wrapping_add(at), self.inner.item_at(at)) }
        next_back(self) where [I: DoubleEndedIterator + ExactSizeIterator] {
            let item = self.inner.next_back()?;
            Some((self.count.wrapping_add(self.inner.len()), item))
        }
        len(self) where [I: ExactSizeIterator] { self.inner.len() }
    }

    struct Zip<A, B> { left: A, right: B }
    impl[A: Iterator, B: Iterator] -> (A::Item, B::Item) {
        next(self) { Some((self.left.next()?, self.right.next()?)) }
        known_len(self, folding) {
            if !folding && self.left.has_effects() {
                return None;
            }
            Some(self.left.known_len(folding)?.min(self.right.known_len(folding)?))
        }
        has_effects { self.right.has_effects() }
        item_at(at) { (self.left.item_at(at), self.right.item_at(at)) }
        next_back(self) where [A: DoubleEndedIterator + ExactSizeIterator, B: DoubleEndedIterator + ExactSizeIterator] {
            let len = self.left.len().min(self.right.len());
            truncate(&mut self.left, len);
            truncate(&mut self.right, len);
            Some((self.left.next_back()?, self.right.next_back()?))
        }
        len(self) where [A: ExactSizeIterator, B: ExactSizeIterator] { self.left.len().min(self.right.len()) }
    }

    struct Chain<A, B> { first: A, second: B, first_ended: bool, second_ended: bool }
    impl[A: Iterator, B: Iterator<Item = A::Item>] -> A::Item {
        next(self) {
            if !self.first_ended {
                if let Some(item) = self.first.next() {
                    return Some(item);
                }
                self.first_ended = true;
            }
            if self.second_ended { None } else { self.second.next() }
        }
        next_back(self) where [A: DoubleEndedIterator, B: DoubleEndedIterator] {
            if !self.second_ended {
                if let Some(item) = self.second.next_back() {
                    return Some(item);
                }
                self.second_ended = true;
            }
            if self.first_ended { None } else { self.first.next_back() }
        }
        len(self) where [A: ExactSizeIterator, B: ExactSizeIterator] { self.first.len() + self.second.len() }
    }

    struct Skip<I> { inner: I, count: usize }
    impl[I: Iterator] -> I::Item {
        next(self) { self.inner.nth(crate::lang::convert::replace(&mut self.count, 0)) }
        nth(self, skipped) {
            if let Some(last) = crate::lang::convert::replace(&mut self.count, 0).checked_sub(1) {
                self.inner.nth(last)?;
            }
            self.inner.nth(skipped)
        }
        known_len(self, folding) { Some(self.inner.len_in_any_order()?.saturating_sub(self.count)) }
        has_effects { false }
        item_at(at) { self.inner.item_at(self.count.wrapping_add(at)) }
        next_back(self) where [I: DoubleEndedIterator + ExactSizeIterator] {
            if self.inner.len() > self.count { self.inner.next_back() } else { None }
        }
        len(self) where [I: ExactSizeIterator] { self.inner.len().saturating_sub(self.count) }
    }

    struct Take<I> { inner: I, count: usize }
    impl[I: Iterator] -> I::Item {
        next(self) {
            self.count = self.count.checked_sub(1)?;
            self.inner.next()
        }
        known_len(self, folding) { Some(self.inner.known_len(folding)?.min(self.count)) }
        has_effects { self.inner.has_effects() }
        item_at(at) { self.inner.item_at(at) }
        next_back(self) where [I: DoubleEndedIterator + ExactSizeIterator] {
            let count = self.count;
            self.count = count.checked_sub(1)?;
            truncate(&mut self.inner, count);
            self.inner.next_back()
        }
        len(self) where [I: ExactSizeIterator] { self.inner.len().min(self.count) }
    }

    struct StepBy<I> { inner: I, gap: usize, skipped: usize }
    impl[I: Iterator] -> I::Item {
        next(self) { self.inner.nth(crate::lang::convert::replace(&mut self.skipped, self.gap)) }
        known_len(self, folding) {
            let rest = self.inner.len_in_any_order()?.saturating_sub(self.skipped);
            Some(if rest == 0 { 0 } else { (rest.wrapping_sub(1) / self.gap.wrapping_add(1)).wrapping_add(1) })
        }
        has_effects { false }
        item_at(at) { self.inner.item_at(self.skipped.wrapping_add(at.wrapping_mul(self.gap.wrapping_add(1)))) }
        next_back(self) where [I: DoubleEndedIterator + ExactSizeIterator] {
            let last = (*self).len().checked_sub(1)?;
            truncate(&mut self.inner, self.skipped + last * (self.gap + 1) + 1);
            self.inner.next_back()
        }
        len(self) where [I: ExactSizeIterator] { self.inner.len().saturating_sub(self.skipped).div_ceil(self.gap + 1) }
    }
}
