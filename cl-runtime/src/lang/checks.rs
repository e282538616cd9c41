//! What rustc accepts through a trait impl that a kernel would not run.

use super::{ClType, Float};
use crate::compiler::ir::in_argument;
use crate::compiler::witness::TypeVar;

#[diagnostic::on_unimplemented(
    message = "a kernel cannot use `*` on `{Self}`",
    label = "put `#[cl_fn]` on its `Deref` impl, or name the inner value"
)]
pub trait Reference {}

impl<T: ?Sized> Reference for &T {}

impl<T: ?Sized> Reference for &mut T {}

#[diagnostic::on_unimplemented(
    message = "a kernel can take a range of a slice or an array, not of `{Self}`",
    label = "put the range in a variable, or index the field"
)]
pub trait Indexable {}

impl<T> Indexable for [T] {}

impl<T, const N: usize> Indexable for [T; N] {}

impl<T: Indexable + ?Sized> Indexable for &T {}

impl<T: Indexable + ?Sized> Indexable for &mut T {}

#[diagnostic::on_unimplemented(
    message = "a kernel's `for` cannot count in `{Self}`",
    label = "use an integer of at most 64 bits"
)]
pub trait Counter {}

#[diagnostic::on_unimplemented(
    message = "a kernel cannot print `{Self}`",
    label = "print numbers of at most 64 bits, and `bool`"
)]
pub trait Printable {
    type Value;
}

macro_rules! implement {
    (Counter for $($ty:ty)*) => { $(impl Counter for $ty {})* };
    (Printable for $($ty:ty)*) => { $(impl Printable for $ty { type Value = Self; })* };
}
implement!(Counter for u8 u16 u32 u64 usize i8 i16 i32 i64 isize);
implement!(Printable for u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64 bool);

impl<T: Printable> Printable for &T {
    type Value = T::Value;
}

impl<T: Printable> Printable for &mut T {
    type Value = T::Value;
}

pub fn dereferenced<T: Reference + ?Sized>(_: TypeVar<T>) {}

pub fn indexed<T: Indexable + ?Sized>(_: TypeVar<T>) {}

pub fn counted<T: Counter>(_: TypeVar<T>) {}

pub fn printed<T: Printable>(_: TypeVar<T>) {}

pub fn rounded<T: Printable<Value: Float>>(_: TypeVar<T>) {}

pub const fn assert_argument<T: ClType>() {
    in_argument(T::TYPE);
}

pub const fn size_without_drop<T>() -> usize {
    assert!(!std::mem::needs_drop::<T>(), "a kernel cannot use a type that has a `Drop` impl");
    size_of::<T>()
}
