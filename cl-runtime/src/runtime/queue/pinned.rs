//! Host memory for transfers that do not wait.

use std::fmt;
use std::sync::Arc;

use super::{Event, Queue};
use crate::driver::{CommandQueue, Outcome};
use crate::error::{Result, check_lengths};
use crate::lang::Element;
use crate::runtime::dispatch::DeviceContext;
use crate::runtime::memory::{Access, Buffer};

/// Elements on the host that a device copies at full speed and in the background, made by [`Queue::pinned`].
///
/// Every way to the elements, and dropping it, first waits for the transfers that are in flight.
pub struct Pinned<T> {
    buffer: Buffer<T>,
    /// `None` on the host, where no transfer is ever in flight.
    context: Option<Arc<DeviceContext>>,
}

impl<T: Element> Pinned<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.buffer.len()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.buffer.is_empty()
    }

    /// The elements, once all that is on its way here has arrived.
    ///
    /// # Errors
    /// [`Error::Fault`](crate::Error::Fault) if they came from a poisoned buffer. They stay poisoned until a transfer
    /// overwrites them, or until [`Self::clear_poison`].
    pub fn as_slice(&self) -> Result<&[T]> {
        // SAFETY: no transfer writes them now, and a new one would need `&mut self`.
        self.settle(Access::Read).map(|()| unsafe { &*self.buffer.elements() })
    }

    /// The elements, once no transfer uses them.
    ///
    /// # Errors
    /// As [`Self::as_slice`].
    pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
        // SAFETY: no transfer uses them now, and a new one would need a borrow of `self`.
        self.settle(Access::Update).map(|()| unsafe { &mut *self.buffer.elements() })
    }

    /// Waits for its transfers, and accepts the elements as they are.
    ///
    /// # Errors
    /// As [`Queue::clear_poison`].
    pub fn clear_poison(&mut self) -> Result<()> {
        self.wait_for_transfers(Access::Update)?;
        let used = self.buffer.used("pinned", Access::Update);
        used.allocation.poison.accept(&used.bytes)
    }

    fn settle(&self, access: Access) -> Result<()> {
        let used = self.buffer.used("pinned", access);
        self.wait_for_transfers(access)?;
        used.allocation.poison.check(&used.bytes)
    }
}

impl<T> Pinned<T> {
    fn wait_for_transfers(&self, access: Access) -> Outcome {
        match (&self.context, self.buffer.allocation.block()) {
            (Some(context), Some(block)) => context.wait_for_uses(&block.history, access),
            _ => Ok(()),
        }
    }
}

impl<T> Drop for Pinned<T> {
    fn drop(&mut self) {
        if let (Err(failure), Some(context)) = (self.wait_for_transfers(Access::Update), &self.context) {
            // A transfer may still be at work on the memory, so it is leaked.
            std::mem::forget(self.buffer.allocation.clone());
            context.deferred().keep(Err(failure));
        }
    }
}

impl Queue {
    /// Pinned host memory for `len` elements whose bytes are all zero. Making it is slow, so keep it.
    pub fn pinned<T: Element>(&self, len: usize) -> Result<Pinned<T>> {
        let buffer = Buffer::new(self.allocate_pinned::<T>(len)?, 0, len);
        Ok(Pinned { buffer, context: self.stream().map(|stream| stream.context.clone()) })
    }

    /// Starts to copy `from` into the buffer, which has the same length. Later commands see the new elements.
    pub fn write_async<T: Element>(&self, buffer: &mut Buffer<T>, from: &Pinned<T>) -> Result<Event> {
        self.transfer("write_async", ("from", &from.buffer), ("buffer", buffer))
    }

    /// Starts to copy the buffer into `to`, which has the same length.
    pub fn read_async<T: Element>(&self, buffer: &Buffer<T>, to: &mut Pinned<T>) -> Result<Event> {
        self.transfer("read_async", ("buffer", buffer), ("to", &to.buffer))
    }

    fn transfer<T: Element>(
        &self,
        call: &'static str,
        from: (&'static str, &Buffer<T>),
        to: (&'static str, &Buffer<T>),
    ) -> Result<Event> {
        check_lengths(call, (from.0, from.1.len()), (to.0, to.1.len()))?;
        let uses = [from.1.used(from.0, Access::Read), to.1.used(to.0, Access::Overwrite)];
        let _claims = self.claim(call, &uses)?;
        let [source, target] = &uses;
        // SAFETY: the command enters the pinned memory's history, which all that touches or frees it waits for.
        let start = |commands: &CommandQueue| unsafe {
            match (source.on_host().zip(target.memory()), source.memory().zip(target.on_host())) {
                (Some((bytes, memory)), _) => commands.start_write(memory, target.bytes.start, bytes).map(drop),
                (_, Some((memory, bytes))) => commands.start_read(memory, source.bytes.start, bytes).map(drop),
                _ => Ok(()),
            }
        };
        match self.stream() {
            Some(stream) => stream.submit(&uses, start)?,
            None => self.copy_claimed(&uses)?,
        }
        self.event()
    }
}

impl<T> fmt::Debug for Pinned<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Pinned<{}> of {}", std::any::type_name::<T>(), self.buffer.len())
    }
}
