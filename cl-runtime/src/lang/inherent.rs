//! Rust prefers a number's own method to a trait's of the same name. Their twins are both a trait's, and would be
//! ambiguous. So a witness calls each method on a wrapper, which has the number's twins and derefs to the receiver.
//!
//! The wrapper also lets a missing twin be reported in our words, which rustc does not do if the receiver is a reference.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use super::arithmetic::WrappingMethods;
use super::bits::BitMethods;
use super::integer::IntegerMethods;
use super::number::Integer;
use super::{Concrete, Float, FloatMethods};
use crate::compiler::witness::diverge;

pub struct InherentFirst<T: ?Sized>(PhantomData<T>);

pub fn inherent_first<'a, T: ?Sized>(_: &T) -> &'a mut InherentFirst<T> {
    diverge()
}

impl<T: ?Sized> Deref for InherentFirst<T> {
    type Target = T;

    fn deref(&self) -> &T {
        diverge()
    }
}

impl<T: ?Sized> DerefMut for InherentFirst<T> {
    fn deref_mut(&mut self) -> &mut T {
        diverge()
    }
}

impl<T: Float + Concrete> FloatMethods<T> for InherentFirst<T> {}
impl<T: Integer + Concrete> BitMethods<T> for InherentFirst<T> {}
impl<T: Integer + Concrete> IntegerMethods<T> for InherentFirst<T> {}
impl<T: Integer + Concrete> WrappingMethods<T> for InherentFirst<T> {}
