//! A launch's arguments, and setting them on a driver's kernel.

use std::borrow::Cow;
use std::mem::MaybeUninit;

use crate::compiler::ir::Type;
use crate::driver::{Kernel, Outcome};
use crate::lang::{ClType, Element, Encoded};
use crate::runtime::dispatch::Starts;
use crate::runtime::memory::{Access, Buffer, BufferUse};

/// Implemented by `#[derive(ClBuffers)]`: the type of a field, or of a slice's elements.
pub trait FieldType<const POSITION: usize> {
    type Type;
}

#[derive(Clone)]
pub struct Argument<'a> {
    pub(super) content: Content<'a>,
}

#[derive(Clone)]
pub(super) enum Content<'a> {
    /// The bytes may include padding. If it `is_constant`, each value gets a build of its own.
    Value { bytes: &'a [MaybeUninit<u8>], ty: &'static Type, is_constant: bool },
    /// `one_each` marks an element parameter: each work-item gets one element, and the kernel is not given `len`.
    Buffer { used: BufferUse<'a>, len: usize, one_each: bool },
    /// All that a build needs to know of a buffer. No launch that runs has this.
    Len(usize),
}

impl<'a> Argument<'a> {
    pub fn value<T: ClType + Copy>(value: &'a T, encoded: &'a Encoded) -> Self {
        let Some(encoded) = &encoded.0 else { return Self::of_value(value, false) };
        // SAFETY: the bytes are only read, and a `MaybeUninit<u8>` is laid out as a `u8`.
        let bytes = unsafe { std::slice::from_raw_parts(encoded.as_ptr().cast(), encoded.len()) };
        Self { content: Content::Value { bytes, ty: T::TYPE, is_constant: false } }
    }

    /// One that the kernel is specialised on.
    pub fn constant<T: ClType + Copy>(value: &'a T) -> Self {
        const { assert!(T::TYPE.has_no_padding(), "`specialise` cannot take a closure, or a struct with padding") };
        Self::of_value(value, true)
    }

    fn of_value<T: ClType + Copy>(value: &'a T, is_constant: bool) -> Self {
        // SAFETY: these are the value's own bytes, and a `Copy` type has no interior mutability.
        let bytes = unsafe { std::slice::from_raw_parts(std::ptr::from_ref(value).cast(), size_of::<T>()) };
        Self { content: Content::Value { bytes, ty: T::TYPE, is_constant } }
    }

    pub fn buffer<T: Element>(name: &'static str, buffer: &'a Buffer<T>, one_each: bool, mutable: bool) -> Self {
        let used = buffer.used(name, if mutable { Access::Update } else { Access::Read });
        Self { content: Content::Buffer { used, len: buffer.len(), one_each } }
    }

    /// The arguments, and after them the buffer of each `Reader` that they hold.
    pub(super) fn with_buffers_of_readers(arguments: &'a [Self]) -> Cow<'a, [Self]> {
        let mut all = Cow::Borrowed(arguments);
        for argument in arguments {
            let Content::Value { bytes, ty, .. } = argument.content else { continue };
            for number in 0..ty.readers {
                let address = &bytes[ty.reader(number).0 + size_of::<usize>()..][..size_of::<usize>()];
                // SAFETY: a `Reader` is a number and then a reference that outlives it. A buffer's layout is the same
                // for all elements, and only its length and its bytes are used.
                let buffer = unsafe { address.as_ptr().cast::<&Buffer<u8>>().read_unaligned() };
                all.to_mut().push(Self::buffer("reader", buffer, false, false));
            }
        }
        all
    }

    pub(super) fn used(&self) -> Option<BufferUse<'a>> {
        if let Content::Buffer { used, .. } = &self.content { Some(used.clone()) } else { None }
    }

    /// The size among the kernel's arguments. A view's start always counts, so that whether a kernel fits the device's
    /// limit does not depend on the buffers that it is given.
    pub(super) fn bytes(&self) -> usize {
        match &self.content {
            Content::Value { bytes, .. } => bytes.len(),
            Content::Len(_) => 0,
            Content::Buffer { one_each, .. } => size_of::<usize>() * if *one_each { 2 } else { 3 },
        }
    }
}

/// Returns how many parameters it has set.
///
/// # Safety
/// The kernel was built from the signature that `arguments` come from, for these `starts`.
pub(super) unsafe fn bind(kernel: &mut Kernel, arguments: &[Argument], starts: Starts) -> Outcome<u32> {
    let mut next = 0;
    for argument in arguments {
        // SAFETY: the caller's promise. A buffer is its memory, then its length and its start if the C has those.
        unsafe {
            match &argument.content {
                Content::Value { bytes, .. } => kernel.set_value(next, std::ptr::from_ref(*bytes) as *const [u8])?,
                Content::Len(_) => unreachable!("it is only for a build"),
                Content::Buffer { used, len, one_each } => {
                    kernel.set_memory(next, used.memory())?;
                    let start = (starts != Starts::AtZero).then_some(used.bytes.start);
                    for number in [(!one_each).then_some(*len), start].into_iter().flatten() {
                        next += 1;
                        kernel.set_value(next, &number.to_ne_bytes())?;
                    }
                }
            }
        }
        next += 1;
    }
    Ok(next)
}
