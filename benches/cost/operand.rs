//! Turns the arguments of a kernel in Rust into those of its twin in C, and finds the outputs among them.

use std::any::TypeId;

use cl_runtime::opencl::Argument;
use cl_runtime::prelude::*;
use cl_runtime::{Result, View, ViewMut};

/// One argument of a launch.
pub enum Operand<'a> {
    /// A value, or a buffer that the kernel only reads.
    Input(Argument<'a>),
    Output(&'a mut dyn Output),
}

/// A type that both sides take by value, with one layout.
pub trait SameInC: Element {}

impl SameInC for f32 {}
impl SameInC for i32 {}
impl SameInC for u32 {}

impl<T: SameInC> From<T> for Operand<'_> {
    fn from(value: T) -> Self {
        Self::Input(value.into())
    }
}

/// Where Rust takes a `usize`, C takes an `int`.
impl From<usize> for Operand<'_> {
    fn from(size: usize) -> Self {
        i32::try_from(size).expect("a case's sizes fit in an `int`").into()
    }
}

impl<'a, T: Element> From<&'a Buffer<T>> for Operand<'a> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        Self::Input(buffer.into())
    }
}

impl<'a, T: Element> From<&'a mut Buffer<T>> for Operand<'a> {
    fn from(buffer: &'a mut Buffer<T>) -> Self {
        Self::Output(buffer)
    }
}

impl<'a> From<Operand<'a>> for Argument<'a> {
    fn from(operand: Operand<'a>) -> Self {
        match operand {
            Operand::Input(argument) => argument,
            Operand::Output(buffer) => buffer.argument(),
        }
    }
}

/// A buffer that the kernel writes, whatever its element type.
pub trait Output {
    fn argument(&mut self) -> Argument<'_>;
    fn bytes(&self) -> Result<View<'_, u8>>;
    fn bytes_mut(&mut self) -> Result<ViewMut<'_, u8>>;
    fn holds_f32(&self) -> bool;
}

impl<T: Element> Output for Buffer<T> {
    fn argument(&mut self) -> Argument<'_> {
        self.into()
    }

    fn bytes(&self) -> Result<View<'_, u8>> {
        self.view_as()
    }

    fn bytes_mut(&mut self) -> Result<ViewMut<'_, u8>> {
        self.view_as_mut()
    }

    fn holds_f32(&self) -> bool {
        TypeId::of::<T>() == TypeId::of::<f32>()
    }
}
