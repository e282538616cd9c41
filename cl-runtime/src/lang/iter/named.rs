//! The standard library's iterator types, where a signature names one. A twin has ours in their place.

use std::{array, iter, ops, option, slice};

use super::{adaptors, sources};
use crate::compiler::witness::UserType;
use crate::lang::RangeInclusive;

#[diagnostic::on_unimplemented(message = "a kernel cannot name the type `{Self}`", label = "write `impl Iterator`")]
pub trait NamedIterator {
    type OnDevice;
}

/// The macro goes by the type's name, which a user's type may have too.
#[diagnostic::do_not_recommend]
impl<T: UserType> NamedIterator for T {
    type OnDevice = T;
}

macro_rules! named {
    ($([$($generics:tt)*] $standard:ty => $own:ty;)*) => {$(
        impl<$($generics)*> NamedIterator for $standard {
            type OnDevice = $own;
        }
    )*};
}

// The macro has replaced the types inside an adaptor already.
named! {
    ['a, T] slice::Iter<'a, T> => sources::Elements<&'a [T]>;
    ['a, T] slice::IterMut<'a, T> => sources::Elements<&'a mut [T]>;
    ['a, T] slice::Chunks<'a, T> => sources::Chunks<&'a [T]>;
    ['a, T] slice::ChunksMut<'a, T> => sources::Chunks<&'a mut [T]>;
    ['a, T] slice::ChunksExact<'a, T> => sources::ChunksExact<&'a [T]>;
    ['a, T] slice::ChunksExactMut<'a, T> => sources::ChunksExact<&'a mut [T]>;
    ['a, T] slice::Windows<'a, T> => sources::Windows<&'a [T]>;
    [T, const N: usize] array::IntoIter<T, N> => sources::IntoIter<T, N>;
    [T] option::IntoIter<T> => sources::AtMostOne<T>;
    [T] iter::Once<T> => sources::AtMostOne<T>;
    [T] ops::RangeInclusive<T> => RangeInclusive<T>;
    [A, B] iter::Chain<A, B> => adaptors::Chain<A, B>;
    [A, B] iter::Zip<A, B> => adaptors::Zip<A, B>;
    [I] iter::Cloned<I> => adaptors::Copied<I>;
    [I] iter::Copied<I> => adaptors::Copied<I>;
    [I] iter::Enumerate<I> => adaptors::Enumerate<I>;
    [I] iter::Rev<I> => adaptors::Rev<I>;
    [I] iter::Skip<I> => adaptors::Skip<I>;
    [I] iter::StepBy<I> => adaptors::StepBy<I>;
    [I] iter::Take<I> => adaptors::Take<I>;
}
