//! Rust prefers a number's own method to a trait's of the same name. Their twins are both a trait's, and would be
//! ambiguous. So a witness calls each method on a wrapper, which has the number's twins and derefs to the receiver.
//!
//! The wrapper also hides a reference's lifetime, so that a missing twin is reported in our words.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use super::arithmetic::WrappingMethods;
use super::bits::BitMethods;
use super::integer::IntegerMethods;
use super::integer_signs::{SignedMethods, UnsignedMethods};
use super::number::{Integer, Signed, Unsigned};
use super::{Concrete, Float, FloatMethods};
use crate::compiler::witness::diverge;

pub struct InherentFirst<T: ?Sized, Indirection = Direct>(PhantomData<(Indirection, *const T)>);

/// What lies between a wrapper and its `T`. rustc uses our words only if no lifetime is in the wrapper's type.
pub trait Indirection<T: ?Sized> {
    type Receiver: ?Sized;
}

pub struct Direct;
pub struct Shared;
pub struct Mutable;

impl<T: ?Sized> Indirection<T> for Direct {
    type Receiver = T;
}

impl<T: ?Sized + 'static> Indirection<T> for Shared {
    type Receiver = &'static T;
}

impl<T: ?Sized + 'static> Indirection<T> for Mutable {
    type Receiver = &'static mut T;
}

/// For a receiver that is known to be no reference.
pub fn wrapped_number<T: ?Sized>(_: &T) -> InherentFirst<T> {
    diverge()
}

/// Method lookup prefers its own two `wrapped`, where one applies, to that of [`AnyReceiver`].
pub struct Receiver<T: ?Sized>(PhantomData<*const T>);

pub fn receiver<T: ?Sized>(_: &T) -> Receiver<T> {
    diverge()
}

impl<T: ?Sized> Receiver<&T> {
    pub fn wrapped(self) -> InherentFirst<T, Shared> {
        diverge()
    }
}

impl<T: ?Sized> Receiver<&mut T> {
    pub fn wrapped(self) -> InherentFirst<T, Mutable> {
        diverge()
    }
}

pub trait AnyReceiver<T: ?Sized>: Sized {
    fn wrapped(self) -> InherentFirst<T> {
        diverge()
    }
}

impl<T: ?Sized> AnyReceiver<T> for Receiver<T> {}

impl<T: ?Sized, I: Indirection<T>> Deref for InherentFirst<T, I> {
    type Target = I::Receiver;

    fn deref(&self) -> &I::Receiver {
        diverge()
    }
}

impl<T: ?Sized, I: Indirection<T>> DerefMut for InherentFirst<T, I> {
    fn deref_mut(&mut self) -> &mut I::Receiver {
        diverge()
    }
}

impl<T: Float + Concrete> FloatMethods<T> for InherentFirst<T> {}
impl<T: Integer + Concrete> BitMethods<T> for InherentFirst<T> {}
impl<T: Integer + Concrete> IntegerMethods<T> for InherentFirst<T> {}
impl<T: Integer + Concrete> WrappingMethods<T> for InherentFirst<T> {}
impl<T: Signed + Concrete> SignedMethods<T> for InherentFirst<T> {}
impl<T: Unsigned + Concrete> UnsignedMethods<T> for InherentFirst<T> {}
