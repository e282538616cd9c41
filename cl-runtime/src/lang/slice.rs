//! The methods of slices.

use std::ops::{Range, RangeFrom, RangeFull, RangeTo, RangeToInclusive};

use cl_macros::builtin;

use super::convert::swap;
use super::element::{assert_plain, plain_bytes, plain_bytes_mut};
use super::iter::{Chunks, ChunksExact, Elements, Windows};
use super::types::carried_len;
use super::{ClType, Element, Equality, RangeInclusive};

/// The bytes of a slice, in a kernel or on the host.
pub fn as_bytes<T: Element>(slice: &[T]) -> &[u8] {
    const { assert_plain::<T>() };
    plain_bytes(slice).expect("it is plain")
}

/// As [`as_bytes`], to change them.
pub fn as_bytes_mut<T: Element>(slice: &mut [T]) -> &mut [u8] {
    const { assert_plain::<T>() };
    plain_bytes_mut(slice).expect("it is plain")
}

const fn size_as_on_host<T: Element>() -> usize {
    assert_plain::<T>();
    size_of::<T>()
}

#[builtin(host = as_bytes)]
#[c(Reinterpret)]
pub fn as_bytes<T: Element>(slice: &[T]) -> &[u8] {
    "return @WITH_LEN(slice, slice.len * ${size_as_on_host::<T>()});"
}

#[builtin(host = as_bytes_mut)]
#[c(Reinterpret)]
pub fn as_bytes_mut<T: Element>(slice: &mut [T]) -> &mut [u8] {
    "return @WITH_LEN(slice, slice.len * ${size_as_on_host::<T>()});"
}

/// `&[T]` or `&mut [T]`, so that one iterator serves both.
pub trait SliceRef: ClType {
    type Value: ClType;
    type Item: ClType;
}

impl<'a, T: ClType> SliceRef for &'a [T] {
    type Value = T;
    type Item = &'a T;
}

impl<'a, T: ClType> SliceRef for &'a mut [T] {
    type Value = T;
    type Item = &'a mut T;
}

/// The caller has checked the index.
#[builtin]
#[c(Element)]
pub fn element<S: SliceRef>(slice: S, index: usize) -> S::Item {
    "return @FIELD(slice, index * sizeof($(S::Value)), ${carried_len::<S::Value>()});"
}

/// The caller has checked the range.
#[builtin]
#[c(Part)]
pub fn part<S: SliceRef>(slice: S, start: usize, len: usize) -> S {
    "return @FIELD(slice, start * sizeof($(S::Value)), len);"
}

/// The array of that number, if the slice were made of them. `A` is a reference to one. The caller has checked that it fits.
#[builtin]
#[c(Element)]
pub fn chunk<S: SliceRef, A: std::ops::Deref<Target: Sized + crate::ClType>>(slice: S, index: usize) -> A {
    "return @FIELD(slice, index * sizeof($(A::Target)), ${carried_len::<A::Target>()});"
}

/// The same memory as a slice of `len` arrays of the elements, or of the elements of its arrays. `start` is 0.
#[builtin]
#[c(Part)]
fn regrouped<S: SliceRef, R: SliceRef>(slice: S, start: usize, len: usize) -> R {
    "return @FIELD(slice, start, len);"
}

#[builtin]
#[c(Len)]
pub fn len_of<S: SliceRef>(slice: S) -> usize {
    "return slice.len;"
}

/// The caller has checked that so many elements follow.
#[builtin]
#[c(Element)]
pub fn after<R: std::ops::Deref<Target: Sized + crate::ClType>>(first: R, count: usize) -> R {
    "return @FIELD(first, count * sizeof($(R::Target)), first.len);"
}

/// A reference to the same memory, as another type whose elements are no larger.
#[builtin]
#[c(Reinterpret)]
pub fn reinterpreted<R, U>(reference: R) -> U {
    "return reference;"
}

#[builtin]
fn mutable<T: ?Sized>(reference: &T) -> &mut T {
    reinterpreted(reference)
}

/// What the user has proved about an index may not hold of the values that follow a fault.
#[builtin]
#[c(Reinterpret)]
pub fn unless_faulted<R>(reference: R) -> R {
    "reference.valid &= !cl->faulted;";
    "return reference;"
}

/// What `get` takes.
#[builtin]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot index a slice with `{Self}`",
    label = "use a `usize` or a range"
)]
pub trait Position<T>: ClType + Sized {
    type Output: ?Sized;

    /// The index of its first element.
    fn first_index(self) -> usize;
    fn fits(self, slice: &[T]) -> bool;
    fn pick<'a>(self, slice: &'a [T]) -> &'a Self::Output;
    fn pick_or_fault<'a>(self, slice: &'a [T]) -> &'a Self::Output;
}

#[builtin]
impl<T> Position<T> for usize {
    type Output = T;

    fn first_index(self) -> usize {
        self
    }

    fn fits(self, slice: &[T]) -> bool {
        self < slice.len()
    }

    fn pick<'a>(self, slice: &'a [T]) -> &'a T {
        element(slice, self)
    }

    fn pick_or_fault<'a>(self, slice: &'a [T]) -> &'a T {
        &slice[self]
    }
}

macro_rules! range_positions {
    ($($ty:ty: |$range:ident, $len:ident| $start:expr, $end:expr $(, last $last:expr)?;)*) => {$(
        #[builtin]
        impl<T> Position<T> for $ty {
            type Output = [T];

            fn first_index(self) -> usize {
                let $range = self;
                $start
            }

            fn fits(self, slice: &[T]) -> bool {
                let ($range, $len) = (self, slice.len());
                $start <= $end && $end <= $len
            }

            fn pick<'a>(self, slice: &'a [T]) -> &'a [T] {
                let ($range, $len) = (self, slice.len());
                part(slice, $start, $end.wrapping_sub($start))
            }

            fn pick_or_fault<'a>(self, slice: &'a [T]) -> &'a [T] {
                let ($range, $len) = (self, slice.len());
                // Rust's fault names the bound as it was written.
                $(if $last >= $len {
                    return &slice[$start..=$last];
                })?
                &slice[$start..$end]
            }
        }
    )*};
}

range_positions! {
    Range<usize>: |range, len| range.start, range.end;
    RangeInclusive<usize>: |range, len|
        range.start.saturating_add(range.exhausted as usize), range.end.saturating_add(1), last range.end;
    RangeFrom<usize>: |range, len| range.start, len;
    RangeTo<usize>: |range, len| 0, range.end;
    RangeToInclusive<usize>: |range, len| 0, range.end.saturating_add(1), last range.end;
    RangeFull: |range, len| 0, len;
}

/// Each method that has a `_mut` form, for one of the two.
macro_rules! slice_methods {
    ($([$($mutability:tt)?] $iter:ident $first:ident $last:ident $split_at:ident $split_first:ident $split_last:ident
        $chunks:ident $chunks_exact:ident $first_chunk:ident $last_chunk:ident $as_chunks:ident
        $split_at_checked:ident $split_first_chunk:ident $split_last_chunk:ident $as_array:ident;)* { $($other:tt)* }) => {
        #[builtin(extension)]
        impl<T> SliceMethods for [T] {
            $(
                fn $iter(&$($mutability)? self) -> Elements<&$($mutability)? [T]> {
                    Elements { rest: self }
                }

                fn $first(&$($mutability)? self) -> Option<&$($mutability)? T> {
                    self.$iter().next()
                }

                fn $last(&$($mutability)? self) -> Option<&$($mutability)? T> {
                    self.$iter().next_back()
                }

                fn $split_at(&$($mutability)? self, middle: usize) -> (&$($mutability)? [T], &$($mutability)? [T]) {
                    assert!(middle <= self.len(), "mid > len");
                    (&$($mutability)? self[..middle], &$($mutability)? self[middle..])
                }

                fn $split_first(&$($mutability)? self) -> Option<(&$($mutability)? T, &$($mutability)? [T])> {
                    Some((self.$first()?, part(self, 1, self.len().wrapping_sub(1))))
                }

                fn $split_last(&$($mutability)? self) -> Option<(&$($mutability)? T, &$($mutability)? [T])> {
                    Some((self.$last()?, part(self, 0, self.len().wrapping_sub(1))))
                }

                fn $chunks(&$($mutability)? self, size: usize) -> Chunks<&$($mutability)? [T]> {
                    assert!(size != 0, "chunk size must be non-zero");
                    Chunks { slice: self, size, indices: 0..self.len().div_ceil(size) }
                }

                fn $chunks_exact(&$($mutability)? self, size: usize) -> ChunksExact<&$($mutability)? [T]> {
                    assert!(size != 0, "chunk size must be non-zero");
                    ChunksExact { slice: self, size, indices: 0..self.len() / size }
                }

                fn $first_chunk<const N: usize>(&$($mutability)? self) -> Option<&$($mutability)? [T; N]> {
                    (self.len() >= N).then_some(chunk(self, 0))
                }

                fn $last_chunk<const N: usize>(&$($mutability)? self) -> Option<&$($mutability)? [T; N]> {
                    Some(chunk(part(self, self.len().checked_sub(N)?, N), 0))
                }

                fn $split_at_checked(&$($mutability)? self, middle: usize) -> Option<(&$($mutability)? [T], &$($mutability)? [T])> {
                    let rest = self.len().checked_sub(middle)?;
                    Some((part(self, 0, middle), part(self, middle, rest)))
                }

                fn $split_first_chunk<const N: usize>(&$($mutability)? self) -> Option<(&$($mutability)? [T; N], &$($mutability)? [T])> {
                    Some((self.$first_chunk()?, part(self, N, self.len().wrapping_sub(N))))
                }

                fn $split_last_chunk<const N: usize>(&$($mutability)? self) -> Option<(&$($mutability)? [T], &$($mutability)? [T; N])> {
                    Some((part(self, 0, self.len().checked_sub(N)?), self.$last_chunk()?))
                }

                fn $as_array<const N: usize>(&$($mutability)? self) -> Option<&$($mutability)? [T; N]> {
                    (self.len() == N).then_some(chunk(self, 0))
                }

                fn $as_chunks<const N: usize>(&$($mutability)? self) -> (&$($mutability)? [[T; N]], &$($mutability)? [T]) {
                    assert!(N != 0, "chunk size must be non-zero");
                    let rest = self.len() % N;
                    (regrouped(self, 0, self.len() / N), part(self, self.len().wrapping_sub(rest), rest))
                }
            )*
            $($other)*
        }
    };
}

slice_methods! {
    [] iter first last split_at split_first split_last chunks chunks_exact first_chunk last_chunk as_chunks
        split_at_checked split_first_chunk split_last_chunk as_array;
    [mut] iter_mut first_mut last_mut split_at_mut split_first_mut split_last_mut chunks_mut chunks_exact_mut
        first_chunk_mut last_chunk_mut as_chunks_mut split_at_mut_checked split_first_chunk_mut split_last_chunk_mut
        as_mut_array;
    {
        #[c(Len)]
        fn len(&self) -> usize {
            "return self.len;"
        }

        fn is_empty(&self) -> bool {
            self.len() == 0
        }

        fn get<I: Position<T>>(&self, position: I) -> Option<&I::Output> {
            position.fits(self).then_some(position.pick(self))
        }

        fn get_mut<I: Position<T>>(&mut self, position: I) -> Option<&mut I::Output> {
            position.fits(self).then_some(mutable(position.pick(self)))
        }

        fn get_unchecked<I: Position<T>>(&self, position: I) -> &I::Output {
            unless_faulted(position.pick(self))
        }

        fn get_unchecked_mut<I: Position<T>>(&mut self, position: I) -> &mut I::Output {
            mutable(unless_faulted(position.pick(self)))
        }

        fn windows(&self, size: usize) -> Windows<&[T]> {
            assert!(size != 0, "window size must be non-zero");
            Windows { slice: self, size, indices: 0..self.len().saturating_sub(size.wrapping_sub(1)) }
        }

        fn swap(&mut self, a: usize, b: usize) {
            swap(&mut self[a], &mut self[b]);
        }

        fn reverse(&mut self) {
            for front in 0..self.len() / 2 {
                swap(element(&mut *self, front), element(&mut *self, self.len() - 1 - front));
            }
        }

        fn fill(&mut self, value: T)
        where
            T: Copy,
        {
            for at in 0..self.len() {
                *element(&mut *self, at) = value;
            }
        }

        fn fill_with<F: FnMut() -> T>(&mut self, make: F) {
            for at in 0..self.len() {
                *element(&mut *self, at) = make();
            }
        }

        fn rotate_left(&mut self, middle: usize) {
            assert!(middle <= self.len(), "assertion failed: mid <= self.len()");
            self[..middle].reverse();
            self[middle..].reverse();
            self.reverse();
        }

        fn rotate_right(&mut self, count: usize) {
            assert!(count <= self.len(), "assertion failed: k <= self.len()");
            self.rotate_left(self.len().wrapping_sub(count));
        }

        fn copy_within<R: Position<T, Output = [T]>>(&mut self, source: R, start: usize)
        where
            T: Copy,
        {
            let from = (*self).get(source).expect("the source of `copy_within` is out of bounds");
            let len = from.len();
            assert!(start <= self.len().wrapping_sub(len), "dest is out of bounds");
            let (goes_up, to) = (source.first_index() < start, &mut self[start..][..len]);
            for step in 0..len {
                let at = if goes_up { len.wrapping_sub(step).wrapping_sub(1) } else { step };
                to[at] = from[at];
            }
        }

        fn clone_from_slice(&mut self, source: &[T])
        where
            T: Copy,
        {
            const { T::CLONE_IS_A_COPY };
            self.copy_from_slice(source);
        }

        fn starts_with(&self, start: &[T]) -> bool
        where
            T: Equality,
        {
            self.len() >= start.len() && self[..start.len()].eq(start)
        }

        fn ends_with(&self, end: &[T]) -> bool
        where
            T: Equality,
        {
            self.len() >= end.len() && self[self.len().wrapping_sub(end.len())..].eq(end)
        }

        fn swap_with_slice(&mut self, other: &mut [T]) {
            assert!(self.len() == other.len(), "destination and source slices have different lengths");
            for at in 0..self.len().min(other.len()) {
                swap(element(&mut *self, at), element(&mut *other, at));
            }
        }

        fn copy_from_slice(&mut self, source: &[T]) {
            assert!(self.len() == source.len(), "copy_from_slice: the source and the destination differ in length");
            for at in 0..self.len().min(source.len()) {
                *element(&mut *self, at) = *element(source, at);
            }
        }

        fn contains(&self, wanted: &T) -> bool
        where
            T: Equality,
        {
            for at in 0..self.len() {
                if element(self, at).eq(wanted) {
                    return true;
                }
            }
            false
        }
    }
}

#[builtin(extension)]
impl<T, const N: usize> NestedSliceMethods for [[T; N]] {
    fn as_flattened(&self) -> &[T] {
        regrouped(self, 0, self.len().wrapping_mul(N))
    }

    fn as_flattened_mut(&mut self) -> &mut [T] {
        regrouped(self, 0, self.len().wrapping_mul(N))
    }
}
