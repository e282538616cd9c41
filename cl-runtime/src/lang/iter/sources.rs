//! Iterators over slices and arrays. Each walks a range of indices, which are then known to be in bounds.

use std::ops::Range;

use cl_macros::builtin;

use crate::ClType;
use crate::lang::mirror;
use crate::lang::slice::{SliceRef, element, len_of, part};

#[derive(ClType)]
pub struct Elements<S> {
    pub slice: S,
    pub indices: Range<usize>,
}

macro_rules! parts {
    ($($name:ident)*) => {$(
        #[derive(ClType)]
        pub struct $name<S> {
            pub slice: S,
            pub size: usize,
            pub indices: Range<usize>,
        }
    )*};
}
parts!(Windows Chunks ChunksExact);

#[derive(ClType)]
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

            fn sure_len(&self) -> Option<usize> {
                Some(self.indices.len())
            }

            fn next_sure(&mut self) -> $item {
                let ($this, $at) = (&*self, self.indices.next_sure());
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
    impl[S: SliceRef] Elements<S>: S::Item = |source, at| element(source.slice, at);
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
