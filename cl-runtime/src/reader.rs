//! A buffer that a kernel reads through one of its value arguments, such as a `cl_closure!`.
//!
//! The launch finds each reader in its arguments' bytes, and passes its buffer after the kernel's own parameters. The
//! kernel starts by writing that buffer's number into the reader.

use std::mem::offset_of;
use std::ops::Index;

use cl_macros::builtin;

use crate::compiler::ir::{ClType, Field, Type};
use crate::runtime::memory::on_host;
use crate::{Buffer, Element};

/// Lets a [`cl_closure!`](crate::cl_closure) read a buffer. [`Buffer::reader`] makes one.
///
/// ```
/// use cl_runtime::{kernels::map, prelude::*};
///
/// let q = Queue::auto()?;
/// let (table, indices, mut out) = (q.upload(&[10, 20, 30])?, q.upload(&[2usize, 0])?, q.zeros(2)?);
/// let table = table.reader();
/// map.launch(&q, &indices, &mut out, cl_closure!(|i| table[i]))?;
/// assert_eq!(q.read(&out)?, [30, 10]);
/// # Ok::<(), cl_runtime::Error>(())
/// ```
///
/// # Panics
/// Outside a kernel, its elements can be read only if the buffer is one of the host's queue.
#[derive(Debug)]
#[repr(C)]
pub struct Reader<'a, T> {
    /// Only on a device.
    number: usize,
    buffer: &'a Buffer<T>,
}

impl<T> Copy for Reader<'_, T> {}

impl<T> Clone for Reader<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

// SAFETY: the size and the offset are rustc's. A device takes the reference for padding.
unsafe impl<T: Element> ClType for Reader<'_, T> {
    const TYPE: &'static Type = &Type::structure(
        "Reader",
        size_of::<Self>(),
        const { &[Field { name: "number", ty: Type::USIZE, offset: offset_of!(Self, number) }] },
    )
    .reading(crate::compiler::ir::in_buffer(T::TYPE));
}

impl<T: Element> Buffer<T> {
    /// A value through which a `cl_closure!` that captures it can read this buffer.
    pub fn reader(&self) -> Reader<'_, T> {
        Reader { number: 0, buffer: self }
    }
}

impl<'a, T: Element> Reader<'a, T> {
    /// The buffer's elements.
    pub fn as_slice(self) -> &'a [T] {
        on_host(self.buffer)
    }

    /// The number of elements.
    pub fn len(self) -> usize {
        self.buffer.len()
    }

    /// Whether the buffer has no elements.
    pub fn is_empty(self) -> bool {
        self.buffer.is_empty()
    }

    /// An element, unless the index is past the end.
    pub fn get(self, index: usize) -> Option<&'a T> {
        self.as_slice().get(index)
    }
}

impl<T: Element> Index<usize> for Reader<'_, T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        &self.as_slice()[index]
    }
}

#[builtin]
#[c(ReadBuffer)]
fn read_buffer<'a, T: Element>(number: usize) -> &'a [T] {
    "return ((@REF*)cl->readers)[number];"
}

#[builtin]
impl<'a, T: Element> Reader<'a, T> {
    pub fn as_slice(self) -> &'a [T] {
        read_buffer(self.number)
    }

    pub fn len(self) -> usize {
        self.as_slice().len()
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    pub fn get(self, index: usize) -> Option<&'a T> {
        self.as_slice().get(index)
    }
}

#[builtin]
impl<T: Element> Index<usize> for Reader<'_, T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        &(*self).as_slice()[index]
    }
}
