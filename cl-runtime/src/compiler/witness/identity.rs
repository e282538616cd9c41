//! Proves that the function whose twin a witness found is the one that Rust calls.
//!
//! A twin is found under another name than its function, so something unmarked can hide the function and leave the twin
//! visible. Each check here fails to compile in that case.

use std::marker::{PhantomData, PhantomPinned};
use std::mem::MaybeUninit;
use std::ops::Range;

use super::{Call, Twin, TypeVar, diverge};
use crate::compiler::ir::{ClType, Kind, Variant, same_text};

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

/// Meets any bound of an iterator over `T`, where a twin names its function.
pub struct AnyIterator<T>(PhantomData<fn() -> T>);

impl<T> Copy for AnyIterator<T> {}

impl<T> Clone for AnyIterator<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Iterator for AnyIterator<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        diverge()
    }
}

impl<T> DoubleEndedIterator for AnyIterator<T> {
    fn next_back(&mut self) -> Option<T> {
        diverge()
    }
}

impl<T> ExactSizeIterator for AnyIterator<T> {}

/// Is imported in place of the enum that a marked function has.
pub enum NoCompanion {}

/// Values of an enum, which tell whether a path means the variant of its name or another one that was renamed.
pub struct Samples<T> {
    name: &'static str,
    /// The positions of the variants that are left.
    left: Range<usize>,
    current: MaybeUninit<T>,
}

/// The variant `name` alone if a value of it can be made, and else each other one that can.
pub const fn samples_for<T: ClType>(_: TypeVar<T>, name: &'static str) -> Samples<T> {
    let mut samples = Samples { name, left: 0..0, current: MaybeUninit::uninit() };
    let Kind::Enum { variants, .. } = T::TYPE.kind else { return samples };
    let (own, mut at) = (T::TYPE.variant(name), 0);
    while variants[at].discriminant != own.discriminant {
        at += 1;
    }
    samples.left = if sample::<T>(variants, at).is_some() { at..at + 1 } else { 0..variants.len() };
    samples
}

const fn sample<T: ClType>(variants: &[Variant], at: usize) -> Option<MaybeUninit<T>> {
    // SAFETY: the description and the samples are those of `T`.
    unsafe {
        match T::TYPE.sample(&variants[at]) {
            None if at < T::SAMPLES.len() => T::SAMPLES[at].read(),
            by_tag => by_tag,
        }
    }
}

impl<T: ClType> Samples<T> {
    /// The next value, and whether a pattern of the variant `name` must match it.
    pub const fn next_sample(&mut self) -> Option<(&T, bool)> {
        let Kind::Enum { variants, .. } = T::TYPE.kind else { return None };
        while self.left.start < self.left.end {
            let at = self.left.start;
            self.left.start += 1;
            if let Some(sample) = sample(variants, at) {
                self.current = sample;
                // SAFETY: a sample is a valid value.
                let value = unsafe { self.current.assume_init_ref() };
                return Some((value, same_text(variants[at].name, self.name)));
            }
        }
        None
    }
}

/// Imported by a glob, each is ambiguous exactly where its name means another macro.
pub mod standard_macros {
    pub use std::{
        assert, assert_eq, assert_ne, debug_assert, debug_assert_eq, debug_assert_ne, matches, print, println, todo,
        unimplemented, unreachable,
    };
}

/// The same for the derives that a device has code for.
pub mod standard_derives {
    pub use std::clone::Clone;
    pub use std::cmp::{Ord, PartialEq, PartialOrd};
    pub use std::default::Default;
}
