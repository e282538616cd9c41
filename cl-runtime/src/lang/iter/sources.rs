//! Iterators over slices and arrays. They need no bounds checks.

use std::ops::Range;

use cl_macros::builtin;

use crate::ClType;
use crate::lang::mirror;
use crate::lang::slice::{SliceRef, element, len_of, part};

#[derive(Clone, Copy, ClType)]
pub struct Elements<S> {
    pub rest: S,
}

#[builtin]
impl<S: SliceRef> mirror::Iterator for Elements<S> {
    type Item = S::Item;

    fn next(&mut self) -> Option<S::Item> {
        let (first, len) = (element(self.rest, 0), len_of(self.rest).checked_sub(1)?);
        self.rest = part(self.rest, 1, len);
        Some(first)
    }

    fn nth(&mut self, skipped: usize) -> Option<S::Item> {
        let (len, skipped) = (len_of(self.rest), skipped.min(len_of(self.rest)));
        self.rest = part(self.rest, skipped, len.wrapping_sub(skipped));
        (*self).next()
    }

    fn known_len(&self, _: bool) -> Option<usize> {
        Some(len_of(self.rest))
    }

    fn item_at(&mut self, at: usize) -> S::Item {
        element(self.rest, at)
    }
}

#[builtin]
impl<S: SliceRef> mirror::DoubleEndedIterator for Elements<S> {
    fn next_back(&mut self) -> Option<S::Item> {
        let last = len_of(self.rest).checked_sub(1)?;
        self.rest = part(self.rest, 0, last);
        Some(element(self.rest, last))
    }
}

#[builtin]
impl<S: SliceRef> mirror::ExactSizeIterator for Elements<S> {
    fn len(&self) -> usize {
        len_of(self.rest)
    }
}

macro_rules! parts {
    ($($name:ident)*) => {$(
        #[derive(Clone, ClType)]
        pub struct $name<S> {
            pub slice: S,
            pub size: usize,
            pub indices: Range<usize>,
        }
    )*};
}
parts!(Windows Chunks ChunksExact);

#[derive(Clone, ClType)]
pub struct IntoIter<T, const N: usize> {
    array: [T; N],
    indices: Range<usize>,
}

macro_rules! sources {
    ($(impl[$($generics:tt)*] $ty:ty: $item:ty = |$this:ident, $at:ident| $pick:expr;)*) => {$(
        #[builtin]
        impl<$($generics)*> mirror::Iterator for $ty {
            type Item = $item;

            fn next(&mut self) -> Option<$item> {
                let ($this, $at) = (&*self, self.indices.next()?);
                Some($pick)
            }

            fn nth(&mut self, skipped: usize) -> Option<$item> {
                let ($this, $at) = (&*self, self.indices.nth(skipped)?);
                Some($pick)
            }

            fn known_len(&self, _: bool) -> Option<usize> {
                Some(self.indices.len())
            }

            fn item_at(&mut self, offset: usize) -> $item {
                let ($this, $at) = (&*self, self.indices.item_at(offset));
                $pick
            }
        }

        #[builtin]
        impl<$($generics)*> mirror::DoubleEndedIterator for $ty {
            fn next_back(&mut self) -> Option<$item> {
                let ($this, $at) = (&*self, self.indices.next_back()?);
                Some($pick)
            }
        }

        #[builtin]
        impl<$($generics)*> mirror::ExactSizeIterator for $ty {
            fn len(&self) -> usize {
                self.indices.len()
            }
        }
    )*};
}

sources! {
    impl[S: SliceRef] Windows<S>: S = |source, at| part(source.slice, at, source.size);
    impl[S: SliceRef] ChunksExact<S>: S = |source, at| part(source.slice, at.wrapping_mul(source.size), source.size);
    impl[S: SliceRef] Chunks<S>: S = |source, at| {
        let start = at.wrapping_mul(source.size);
        part(source.slice, start, source.size.min(len_of(source.slice).wrapping_sub(start)))
    };
    impl[T, const N: usize] IntoIter<T, N>: T = |source, at| *element(source.array.as_slice(), at);
}

#[builtin]
impl<S: SliceRef> ChunksExact<S> {
    pub fn remainder(&self) -> S {
        let rest = len_of(self.slice) % self.size;
        part(self.slice, len_of(self.slice).wrapping_sub(rest), rest)
    }
}

macro_rules! borrowed {
    ($($(const $len:ident)? [$($mutability:tt)?] $collection:ty: $iter:ident;)*) => {$(
        #[builtin]
        impl<'a, T, $(const $len: usize)?> mirror::IntoIterator for &'a $($mutability)? $collection {
            type Item = &'a $($mutability)? T;
            type IntoIter = Elements<&'a $($mutability)? [T]>;

            fn into_iter(self) -> Self::IntoIter {
                self.$iter()
            }
        }
    )*};
}
borrowed!([] [T]: iter; [mut] [T]: iter_mut; const N [] [T; N]: iter; const N [mut] [T; N]: iter_mut;);

#[builtin]
impl<T, const N: usize> mirror::IntoIterator for [T; N] {
    type Item = T;
    type IntoIter = IntoIter<T, N>;

    fn into_iter(self) -> IntoIter<T, N> {
        IntoIter { array: self, indices: 0..N }
    }
}

#[derive(Clone, ClType)]
pub struct AtMostOne<T>(Option<T>);

#[builtin]
impl<T> mirror::Iterator for AtMostOne<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.0.take()
    }
}

#[builtin]
impl<T> mirror::IntoIterator for Option<T> {
    type Item = T;
    type IntoIter = AtMostOne<T>;

    fn into_iter(self) -> AtMostOne<T> {
        AtMostOne(self)
    }
}

#[builtin]
impl<'a, T> mirror::IntoIterator for &'a Option<T> {
    type Item = &'a T;
    type IntoIter = AtMostOne<&'a T>;

    fn into_iter(self) -> AtMostOne<&'a T> {
        AtMostOne((*self).as_ref())
    }
}
