//! The public queue.

use std::fmt;
use std::sync::Arc;

use super::stream::Stream;
use crate::{Buffer, Device, Element, Error, Result};

/// Runs kernels on one device, in the order of their launches. Clones are the same queue.
#[derive(Clone)]
pub struct Queue {
    device: &'static Device,
    /// `None` on the host, where a launch runs at once.
    stream: Option<Arc<Stream>>,
}

impl Queue {
    /// A queue on the best device: a GPU, an accelerator, a CPU, or else the host.
    ///
    /// The environment variable `CL_DEVICE` overrides the choice; it takes what [`Self::select`] does.
    pub fn auto() -> Result<Self> {
        match std::env::var_os("CL_DEVICE").filter(|selector| !selector.is_empty()) {
            Some(selector) => Self::select(&selector.to_string_lossy()),
            None => Self::on(Device::best()?),
        }
    }

    /// A queue on the best device that matches: `host`, `gpu`, `accelerator`, `cpu`, `PLATFORM:DEVICE` by index, or
    /// part of a name, in any letter case.
    ///
    /// # Errors
    /// [`Error::NoSuchDevice`], which lists the devices, if none matches.
    pub fn select(selector: &str) -> Result<Self> {
        Self::on(Device::select(selector)?)
    }

    /// A queue that runs kernels as plain Rust on the calling thread, with no OpenCL.
    pub fn host() -> Self {
        Self { device: Device::host(), stream: None }
    }

    fn on(device: &'static Device) -> Result<Self> {
        Ok(Self { device, stream: device.id.map(|id| Stream::new(device, id)).transpose()?.map(Arc::new) })
    }

    /// Whether kernels run as plain Rust.
    pub fn is_host(&self) -> bool {
        self.stream.is_none()
    }

    /// Where kernels run.
    pub fn device(&self) -> &Device {
        self.device
    }

    /// A buffer with a copy of `elements`.
    pub fn upload<T: Element>(&self, elements: &[T]) -> Result<Buffer<T>> {
        Buffer::new(self, elements.len(), Some(elements))
    }

    /// A buffer of `len` elements whose bytes are all zero.
    pub fn zeros<T: Element>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::new(self, len, None)
    }

    /// Waits for all launches so far, and copies the buffer to the host.
    ///
    /// # Errors
    /// As [`Self::finish`].
    pub fn read<T: Element>(&self, buffer: &Buffer<T>) -> Result<Vec<T>> {
        self.check_owns(buffer.queue(), "read", "buffer")?;
        let elements = buffer.to_vec()?;
        self.stream().map_or(Ok(()), Stream::take_fault)?;
        Ok(elements)
    }

    /// Waits for all launches so far.
    ///
    /// # Errors
    /// [`Error::Fault`] for the first fault since one was last returned. The queue stays usable.
    pub fn finish(&self) -> Result<()> {
        self.stream().map_or(Ok(()), |stream| stream.take_fault().and_then(|()| stream.commands.finish()))
    }

    pub(crate) fn stream(&self) -> Option<&Stream> {
        self.stream.as_deref()
    }

    /// Nothing orders one queue's commands against another's.
    pub(super) fn check_owns(&self, owner: &Self, call: &'static str, argument: &str) -> Result<()> {
        if self.stream.as_ref().map(Arc::as_ptr) == owner.stream.as_ref().map(Arc::as_ptr) {
            return Ok(());
        }
        let reason =
            format!("`{argument}` belongs to another queue, on {}: use that one or a clone of it", owner.device.name());
        Err(Error::invalid_argument(call, reason))
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Queue on {}", self.device)
    }
}
