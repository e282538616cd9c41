//! What the launch function that `#[cl_kernel]` writes calls.

use std::marker::PhantomData;

use super::{Grid, Shape};
use crate::driver::Memory;
use crate::host::HostLaunch;
use crate::link::Program;
use crate::{Buffer, ClType, Element, Error, Queue, Result};

pub struct Argument<'a> {
    pub(super) content: Content<'a>,
    value: PhantomData<&'a ()>,
}

#[derive(Clone, Copy)]
pub(super) enum Content<'a> {
    /// Raw, since the bytes may include padding.
    Value(*const [u8]),
    /// An element parameter has no `len`.
    Buffer { name: &'static str, owner: &'a Queue, memory: Option<&'a Memory>, len: Option<usize> },
}

impl<'a> Argument<'a> {
    pub fn value<T: ClType + Copy>(value: &'a T) -> Self {
        let bytes = std::ptr::slice_from_raw_parts(std::ptr::from_ref(value).cast(), size_of::<T>());
        Self { content: Content::Value(bytes), value: PhantomData }
    }

    pub fn buffer<T: Element>(name: &'static str, buffer: &'a Buffer<T>, one_each: bool) -> Self {
        let content = Content::Buffer {
            name,
            owner: buffer.queue(),
            memory: buffer.memory(),
            len: (!one_each).then_some(buffer.len()),
        };
        Self { content, value: PhantomData }
    }
}

#[derive(Clone, Copy)]
pub struct Launch<'a> {
    queue: &'a Queue,
    program: &'static Program,
}

impl<'a> Launch<'a> {
    pub fn new(queue: &'a Queue, program: &'static Program) -> Self {
        Self { queue, program }
    }

    pub fn require(&self, holds: bool, condition: &'static str) -> Result<()> {
        if holds { Ok(()) } else { Err(Error::Requirement { kernel: self.program.name, condition }) }
    }

    /// The grid of a kernel with element parameters, from their names and lengths.
    pub fn common_len(&self, buffers: &[(&str, usize)]) -> Result<Grid> {
        let (first, len) = buffers[0];
        match buffers.iter().find(|(_, other)| *other != len) {
            Some((name, other)) => Err(self.refusal(format!("`{name}` has {other} elements, but `{first}` has {len}"))),
            None => Ok(len.into()),
        }
    }

    /// Checks the launch, and enqueues it on a device. Returns what is left for the host to do.
    pub fn start(self, shape: Shape, arguments: &[Argument]) -> Result<Option<HostLaunch>> {
        let (Self { queue, program }, device) = (self, self.queue.device());
        for argument in arguments {
            if let Content::Buffer { name, owner, .. } = argument.content {
                queue.check_owns(owner, program.name, name)?;
            }
        }
        let sizes = shape.on(device).map_err(|reason| self.refusal(reason))?;
        if program.local_bytes > device.local_memory {
            let (needed, limit) = (program.local_bytes, device.local_memory);
            return Err(
                self.refusal(format!("it needs {needed} bytes of local memory, but {} has {limit}", device.name))
            );
        }
        match queue.stream() {
            _ if sizes.grid.contains(&0) => Ok(None),
            Some(stream) => stream.launch(program, sizes, arguments).map(|()| None),
            None => Ok(Some(HostLaunch { program, grid: sizes.grid, group: sizes.group })),
        }
    }

    fn refusal(&self, reason: String) -> Error {
        Error::invalid_argument(self.program.name, reason)
    }
}
