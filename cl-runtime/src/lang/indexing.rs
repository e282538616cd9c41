//! Which function `a[i]` is, for each pair of types.

use std::ops::{Index, IndexMut, Range, RangeFrom, RangeFull, RangeTo, RangeToInclusive};

use cl_macros::builtin;

use super::operators::builtin_function;
use super::slice::Position;
use super::{ClType, RangeInclusive, Vector};
use crate::compiler::ir::{Function, Node};
use crate::compiler::witness::{Tree, TypeVar, diverge};

/// A marker for each way to index, named after its trait.
pub mod mode {
    pub struct Index;
    pub struct IndexMut;
}

#[diagnostic::on_unimplemented(
    message = "a kernel cannot index `{Self}` with `{I}`",
    label = "no code for the device",
    note = "put `#[cl_fn]` on the impls of `Index` and `IndexMut`"
)]
pub trait Indexing<Mode, I> {
    /// `Function::NONE` for an element of a slice, an array or a vector.
    const FUNCTION: &'static Function;
}

pub struct IndexEntry<Mode, B: ?Sized, I>(pub TypeVar<Mode>, pub TypeVar<B>, pub TypeVar<I>);

impl<Mode, B: Indexing<Mode, I> + ?Sized, I> Tree for IndexEntry<Mode, B, I> {
    const NODE: &'static Node = &Node::of_function(B::FUNCTION);
}

macro_rules! indexing {
    ($([$($generics:tt)*] $ty:ty, $index:ty => $function:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<Mode, $($generics)*> Indexing<Mode, $index> for $ty {
            const FUNCTION: &'static Function = $function;
        }
    )*};
    (ranges $($range:ty),*) => {
        indexing! {$(
            [T: ClType] [T], $range => builtin_function!(subslice<T, $range>);
            [T: ClType, const N: usize] [T; N], $range => builtin_function!(subslice<T, $range>);
        )*}
    };
}

indexing! {
    [T] [T], usize => Function::NONE;
    [T, const N: usize] [T; N], usize => Function::NONE;
    [T, const N: usize] Vector<T, N>, usize => Function::NONE;
    [B: Indexing<Mode, I> + ?Sized, I] &B, I => B::FUNCTION;
    [B: Indexing<Mode, I> + ?Sized, I] &mut B, I => B::FUNCTION;
}
indexing!(ranges Range<usize>, RangeInclusive<usize>, RangeFrom<usize>, RangeTo<usize>, RangeToInclusive<usize>, RangeFull);

#[builtin]
fn subslice<T, R: Position<T, Output = [T]>>(slice: &[T], range: R) -> &[T] {
    range.pick_or_fault(slice)
}

/// For a witness, whose `a..=b` is ours.
impl<T> Index<RangeInclusive<usize>> for [T] {
    type Output = [T];

    fn index(&self, _: RangeInclusive<usize>) -> &[T] {
        diverge()
    }
}

impl<T> IndexMut<RangeInclusive<usize>> for [T] {
    fn index_mut(&mut self, _: RangeInclusive<usize>) -> &mut [T] {
        diverge()
    }
}

/// Method lookup finds it on the type that `a[i]` indexes, behind references and `Deref` impls.
pub trait IndexLookup<I>: Index<I> {
    fn find_indexed_type(&self, _: TypeVar<I>, _: TypeVar<Self>) {}
}

impl<I, B: Index<I> + ?Sized> IndexLookup<I> for B {}

/// `a[i]` as a method's receiver, which may be borrowed mutably if it can be. Method lookup prefers the first of the
/// two traits below, where it applies.
pub struct IndexedReceiver<B: ?Sized, I>(pub TypeVar<B>, pub TypeVar<I>);

pub trait WithIndexMut {
    fn strongest_mode(&self, _: TypeVar<mode::IndexMut>) {}
}

pub trait WithoutIndexMut {
    fn strongest_mode(&self, _: TypeVar<mode::Index>) {}
}

impl<B: IndexMut<I> + ?Sized, I> WithIndexMut for IndexedReceiver<B, I> {}

impl<B: ?Sized, I> WithoutIndexMut for &IndexedReceiver<B, I> {}
