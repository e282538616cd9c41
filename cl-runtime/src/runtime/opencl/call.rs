//! One launch of a kernel in OpenCL C.

use std::fmt;
use std::sync::Arc;

use super::program::EntryPoint;
use super::signature::{Given, mismatch};
use super::{Program, stream_of};
use crate::driver::{Memory, Space};
use crate::error::{Error, Result};
use crate::lang::Element;
use crate::runtime::dispatch::count_launch;
use crate::runtime::launch::{Grid, Shape};
use crate::runtime::memory::{Access, Buffer, BufferUse, View, ViewMut};
use crate::runtime::queue::Queue;
use crate::sync::lock;

const CALL: &str = "opencl::Call::launch";

/// A kernel of a [`Program`] with its arguments so far.
#[must_use = "nothing runs until `launch`"]
pub struct Call<'a> {
    program: &'a Program,
    name: &'a str,
    kernel: &'a EntryPoint,
    arguments: Vec<Argument<'a>>,
    group: Option<Grid>,
}

/// What [`Call::arg`] takes: an [`Element`] by value, or a reference to a buffer or a view.
pub struct Argument<'a> {
    given: Given,
    content: Content<'a>,
}

enum Content<'a> {
    Value(Vec<u8>),
    Buffer(BufferUse<'a>),
    Local { bytes: usize },
}

impl<T: Element> From<T> for Argument<'_> {
    fn from(value: T) -> Self {
        Self { given: Given::of::<T>(Space::Value), content: Content::Value(crate::lang::element::encoded(&value)) }
    }
}

macro_rules! buffer_arguments {
    ($($reference:ty => $access:ident,)*) => {$(
        impl<'a, T: Element> From<$reference> for Argument<'a> {
            fn from(buffer: $reference) -> Self {
                let content = Content::Buffer(Buffer::used(buffer, "an argument", Access::$access));
                Self { given: Given::of::<T>(Space::Buffer), content }
            }
        }
    )*};
}

buffer_arguments! {
    &'a Buffer<T> => Read,
    &'a View<'_, T> => Read,
    &'a ViewMut<'_, T> => Read,
    &'a mut Buffer<T> => Update,
    &'a mut ViewMut<'_, T> => Update,
}

impl<'a> Call<'a> {
    pub(super) fn new(program: &'a Program, name: &'a str, kernel: &'a EntryPoint) -> Self {
        Self { program, name, kernel, arguments: Vec::new(), group: lock(&kernel.driver).fixed_group.map(Grid::from) }
    }

    /// The next argument.
    pub fn arg(mut self, argument: impl Into<Argument<'a>>) -> Self {
        self.arguments.push(argument.into());
        self
    }

    /// The next argument, for a `__local` pointer: room for `len` elements.
    pub fn local<T: Element>(self, len: usize) -> Self {
        let content = Content::Local { bytes: len.saturating_mul(size_of::<T>()) };
        self.arg(Argument { given: Given::of::<T>(Space::Local), content })
    }

    /// The size of a group, which must divide the grid. Without it, the kernel's attribute or the driver decides.
    pub fn group(self, group: impl Into<Grid>) -> Self {
        Self { group: Some(group.into()), ..self }
    }

    /// Enqueues the kernel over exactly this grid, in order with all else that uses its buffers.
    ///
    /// # Errors
    /// [`Error::InvalidArgument`] if the number of arguments is wrong, or a type that the driver tells. A view must
    /// start where the driver allows a sub-buffer.
    ///
    /// # Safety
    /// Nothing checks the C. It must have no undefined behaviour, stay within its buffers, and write only those that
    /// were passed as `&mut`. An argument for a struct or a `typedef` must have that type's layout.
    pub unsafe fn launch(self, queue: &Queue, grid: impl Into<Grid>) -> Result<()> {
        let _span = tracing::trace_span!("launch", kernel = self.name).entered();
        let stream = stream_of(queue, CALL)?;
        if !Arc::ptr_eq(&stream.context, &self.program.context) {
            return Err(self.refusal("was built for another queue's context".into()));
        }
        self.check_arguments()?;
        let sizes = Shape { grid: grid.into(), group: self.group, whole_groups: false }.on(queue.device());
        let sizes = sizes.map_err(|reason| self.refusal(format!("cannot run: {reason}")))?;
        let grid = sizes.grid;
        let group = self.group.map(|_| sizes.group);
        if let Some(group) = group.filter(|group| (0..3).any(|side| !grid[side].is_multiple_of(group[side]))) {
            return Err(self.refusal(format!("has the group {group:?}, which does not divide the grid {grid:?}")));
        }
        let uses = Vec::from_iter(self.arguments.iter().filter_map(Argument::used).cloned());
        let _claims = queue.claim(CALL, &uses)?;
        let parts: Vec<_> =
            self.arguments.iter().map(|argument| self.sub_buffer(argument, &uses)).collect::<Result<_>>()?;
        if grid.contains(&0) {
            return Ok(());
        }
        // SAFETY: the caller's promise.
        let submitted = stream.submit(&uses, |commands| unsafe {
            let mut kernel = lock(&self.kernel.driver);
            for (index, (argument, part)) in (0..).zip(self.arguments.iter().zip(&parts)) {
                match &argument.content {
                    Content::Value(bytes) => kernel.set_value(index, &bytes[..]),
                    Content::Buffer(used) => kernel.set_memory(index, part.as_ref().or(used.memory())),
                    Content::Local { bytes } => {
                        kernel.set_value(index, std::ptr::slice_from_raw_parts(std::ptr::null(), *bytes))
                    }
                }?;
            }
            commands.launch(&kernel, self.name, grid, group)
        });
        Ok(submitted.map(|()| count_launch())?)
    }

    fn check_arguments(&self) -> Result<()> {
        let (wanted, given) = (self.kernel.parameters.len(), self.arguments.len());
        if wanted != given {
            return Err(self.refusal(format!("takes {wanted} arguments, but got {given}")));
        }
        let mut pairs = self.kernel.parameters.iter().zip(&self.arguments);
        let wrong = pairs.find_map(|(parameter, argument)| mismatch(parameter.as_ref()?, &argument.given));
        wrong.map_or(Ok(()), |reason| Err(self.refusal(reason)))?;
        let local = self
            .arguments
            .iter()
            .map(|argument| if let Content::Local { bytes } = argument.content { bytes } else { 0 });
        let needed = local.fold(0, usize::saturating_add);
        let limit = self.program.context.device.local_memory;
        if needed > limit {
            return Err(self.refusal(format!("is given {needed} bytes of local memory, but the device has {limit}")));
        }
        Ok(())
    }

    /// The sub-buffer to pass for a view, if it needs one.
    ///
    /// OpenCL does not define a kernel that gets both a buffer and a sub-buffer of it. So if one view of a buffer needs
    /// a sub-buffer, every view of that buffer gets one, even a view from its start.
    fn sub_buffer(&self, argument: &Argument, uses: &[BufferUse]) -> Result<Option<Memory>> {
        let is_split = |used: &&BufferUse| {
            uses.iter().any(|other| Arc::ptr_eq(other.allocation, used.allocation) && other.bytes.start > 0)
        };
        let view = argument.used().filter(is_split).and_then(|used| Some((used.memory()?, used.bytes.clone())));
        let Some((memory, bytes)) = view else { return Ok(None) };
        let start = bytes.start;
        let step = self.program.context.device.sub_buffer_alignment;
        if !start.is_multiple_of(step) {
            return Err(self.refusal(format!(
                "got a view from byte {start}, but OpenCL C takes one only from a multiple of {step}"
            )));
        }
        Ok(Some(self.program.context.driver.part_of(memory, bytes)?))
    }

    fn refusal(&self, reason: String) -> Error {
        Error::invalid_argument(CALL, format!("kernel `{}` {reason}", self.name))
    }
}

impl<'a> Argument<'a> {
    fn used(&self) -> Option<&BufferUse<'a>> {
        if let Content::Buffer(used) = &self.content { Some(used) } else { None }
    }
}

impl fmt::Debug for Call<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Call of `{}` with {} arguments", self.name, self.arguments.len())
    }
}
