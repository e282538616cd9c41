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
           $(sure_len($sure_this:ident, $folding:ident) $sure_len:block has_effects $has_effects:block next_sure $next_sure:block)?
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
            $(fn sure_len(&$sure_this, $folding: bool) -> Option<usize> $sure_len
              fn has_effects(&$sure_this) -> bool $has_effects
              fn next_sure(&mut $sure_this) -> $item $next_sure)?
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
        next_back(self) where [] { self.inner.next() }
        len(self) where [I: ExactSizeIterator] { self.inner.len() }
    }

    struct Copied<I> { inner: I }
    impl['a, T: Copy + 'a, I: Iterator<Item = &'a T>] -> T {
        next(self) { Some(*self.inner.next()?) }
        nth(self, skipped) { Some(*self.inner.nth(skipped)?) }
        sure_len(self, folding) { self.inner.sure_len(folding) }
        has_effects { self.inner.has_effects() }
        next_sure { *self.inner.next_sure() }
        next_back(self) where [I: DoubleEndedIterator] { Some(*self.inner.next_back()?) }
        len(self) where [I: ExactSizeIterator] { self.inner.len() }
    }

    struct Map<I, F> { inner: I, change: F }
    impl[B, I: Iterator, F: FnMut(I::Item) -> B] -> B {
        next(self) { Some((self.change)(self.inner.next()?)) }
        sure_len(self, folding) { self.inner.sure_len(folding) }
        has_effects { true }
        next_sure { (self.change)(self.inner.next_sure()) }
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
        sure_len(self, folding) { self.inner.sure_len(folding) }
        has_effects { self.inner.has_effects() }
        next_sure {
            self.count = self.count.wrapping_add(1);
            (self.count.wrapping_sub(1), self.inner.next_sure())
        }
        next_back(self) where [I: DoubleEndedIterator + ExactSizeIterator] {
            let item = self.inner.next_back()?;
            Some((self.count.wrapping_add(self.inner.len()), item))
        }
        len(self) where [I: ExactSizeIterator] { self.inner.len() }
    }

    struct Zip<A, B> { left: A, right: B, sure: Option<usize> }
    impl[A: Iterator, B: Iterator] -> (A::Item, B::Item) {
        next(self) {
            // One count instead of two tests, so that a driver can tell how often a loop runs.
            match self.sure {
                Some(0) => None,
                Some(_) => Some((*self).next_sure()),
                None => Some((self.left.next()?, self.right.next()?)),
            }
        }
        sure_len(self, folding) { if folding { Some(self.left.sure_len(true)?.min(self.right.sure_len(true)?)) } else { self.sure } }
        has_effects { self.right.has_effects() }
        next_sure {
            if let Some(left) = self.sure {
                self.sure = Some(left.wrapping_sub(1));
            }
            (self.left.next_sure(), self.right.next_sure())
        }
        next_back(self) where [A: DoubleEndedIterator + ExactSizeIterator, B: DoubleEndedIterator + ExactSizeIterator] {
            let len = self.left.len().min(self.right.len());
            self.sure = None;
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
        next_back(self) where [I: DoubleEndedIterator + ExactSizeIterator] {
            let last = (*self).len().checked_sub(1)?;
            truncate(&mut self.inner, self.skipped + last * (self.gap + 1) + 1);
            self.inner.next_back()
        }
        len(self) where [I: ExactSizeIterator] { self.inner.len().saturating_sub(self.skipped).div_ceil(self.gap + 1) }
    }
}
