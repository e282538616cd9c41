//! Proves that the function whose twin a witness found is the one that Rust calls.
//!
//! A twin is found under another name than its function, so something unmarked can hide the function and leave the twin
//! visible. Each check here fails to compile in that case.

use std::marker::{PhantomData, PhantomPinned};

use super::{Call, Twin, TypeVar, diverge};

/// `Unpin` only if the two function items are one.
///
/// An item's type has no name, so a twin returns this as `impl Sized`. That hides all about it but its auto traits.
pub struct Same<Called, Marked>(PhantomData<(Called, Marked, PhantomPinned)>);

impl<F> Unpin for Same<F, F> {}

#[diagnostic::on_unimplemented(
    message = "Rust calls an unmarked function here, which hides the one of this name that kernels have",
    label = "not marked",
    note = "put `#[cl_fn]` on that function; or name the other one by its full path"
)]
pub trait IsMarkedFunction {}

/// The tuple keeps rustc from suggesting a borrow, since every reference is `Unpin`.
#[diagnostic::do_not_recommend]
impl<T: Unpin> IsMarkedFunction for (T,) {}

/// What the twin of the free function `Marked` returns.
pub fn identified<R, C, Called, Marked>(_: Call<R, C>, _: Marked) -> Call<R, C, (Called, Same<Called, Marked>)> {
    Call::NAMED
}

/// The same, for a function that cannot be named in a witness.
pub fn unidentified<R, C, Called>(_: Call<R, C>) -> Call<R, C, (Called, ())> {
    Call::NAMED
}

/// A value that a witness may use once `Proof` holds.
///
/// That takes a second call. In one call, rustc would infer the called function from the proof, and then report
/// mismatched types instead of our message.
pub struct Unproved<T, Proof>(PhantomData<(T, Proof)>);

impl<T, Proof> Unproved<T, Proof> {
    pub fn proved(self) -> T
    where
        (Proof,): IsMarkedFunction,
    {
        diverge()
    }
}

impl<R, C, Called, Proof> Call<R, C, (Called, Proof)> {
    /// Takes what the call's path means as a value.
    pub fn calling(self, _: Called) -> Unproved<Self, Proof> {
        diverge()
    }
}

/// [`Call::calling`], for a function that is passed as a value.
pub fn passing<Arguments, F, Called, Proof>(_: F, _: Called) -> Unproved<F, Proof>
where
    F: Twin<Arguments, Origin = (Called, Proof)>,
{
    diverge()
}

/// Is imported in place of the enum that a marked function has.
pub enum NoCompanion {}

/// The origin of the twin of a method of the standard library. A comparison's also has the type of its right side.
pub struct Standard<Right: ?Sized = ()>(PhantomData<Right>);

/// A method call, by its twin's origin and its receiver. Each trait below gives a value to repeat the call on, under the
/// method's real name. Where nothing can be hidden it gives a stand-in: method lookup tries the impl without `&`
/// first, and falls back to the other.
pub struct MethodCall<Origin, Receiver: ?Sized>(PhantomData<(Origin, Receiver)>);

impl<R, C, Origin> Call<R, C, Origin> {
    pub fn on<Receiver: ?Sized>(&self, _: TypeVar<Receiver>) -> &MethodCall<Origin, Receiver> {
        diverge()
    }
}

/// A type with `#[derive(ClType)]`, or a reference to one.
pub trait UserType {}

impl<T: UserType> UserType for &T {}

impl<T: UserType> UserType for &mut T {}

/// Has each derivable trait, and compares only with itself.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct NoUserType;

pub trait OnUserType {
    type Receiver;
    type Right: ?Sized;

    fn user_receiver(&self) -> Self::Receiver {
        diverge()
    }

    fn right_side(&self) -> &Self::Right {
        diverge()
    }
}

impl<T: UserType, Right: ?Sized> OnUserType for MethodCall<Standard<Right>, T> {
    type Receiver = T;
    type Right = Right;
}

impl<Origin, T: ?Sized> OnUserType for &MethodCall<Origin, T> {
    type Receiver = NoUserType;
    type Right = NoUserType;
}

/// An array, or a reference to one.
pub trait Array {
    type Owned;
}

impl<T, const N: usize> Array for [T; N] {
    type Owned = Self;
}

impl<T: Array> Array for &T {
    type Owned = T::Owned;
}

impl<T: Array> Array for &mut T {
    type Owned = T::Owned;
}

pub trait OnArray {
    type Receiver;

    fn array_receiver(&self) -> Self::Receiver {
        diverge()
    }
}

impl<T: Array> OnArray for MethodCall<Standard, T> {
    type Receiver = T::Owned;
}

impl<Origin, T: ?Sized> OnArray for &MethodCall<Origin, T> {
    type Receiver = NoArray;
}

/// Has no methods of its own.
pub struct NoArray;

/// What a call of a slice's method on an array gives in a witness, unless a trait gives the array a method of that name.
pub struct NoOtherMethodOfThisName;

/// Imported by a glob, each is ambiguous exactly where its name means another macro.
pub mod standard_macros {
    pub use std::{
        assert, assert_eq, assert_ne, debug_assert, debug_assert_eq, debug_assert_ne, matches, print, println, todo,
        unimplemented, unreachable,
    };
}
