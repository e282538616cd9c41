//! Host memory for transfers that do not wait.

use std::fmt;

use super::{Access, Allocation, Effect};
use crate::driver::CommandQueue;
use crate::{Buffer, Element, Event, Queue, Result};

/// Elements on the host that a device copies at full speed and in the background, made by [`Queue::pinned`].
///
/// Every way to the elements, and dropping it, first waits for the transfers that are in flight.
pub struct Pinned<T>(Buffer<T>);

impl<T: Element> Pinned<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The elements, once all that is on its way here has arrived.
    ///
    /// # Errors
    /// [`Error::Fault`](crate::Error::Fault) if they came from a buffer that a fault had spoiled.
    pub fn as_slice(&self) -> Result<&[T]> {
        // SAFETY: no transfer writes them now, and a new one would need `&mut self`.
        self.settle(Access::Read).map(|()| unsafe { &*self.0.elements() })
    }

    /// The elements, once no transfer uses them.
    ///
    /// # Errors
    /// As [`Self::as_slice`], unless that fault has been returned already.
    pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
        // SAFETY: no transfer uses them now, and a new one would need a borrow of `self`.
        self.settle(Access::Update).map(|()| unsafe { &mut *self.0.elements() })
    }

    fn settle(&self, access: Access) -> Result<()> {
        let used = self.0.used("pinned", access);
        if let (Some(stream), Some(block)) = (used.allocation.home.stream(), used.block()) {
            stream.context.wait_for_uses(&block.history, access)?;
        }
        Effect::of(std::slice::from_ref(&used)).apply(None);
        used.allocation.health.spoil_in(&used.bytes).map_or(Ok(()), |spoil| Err(spoil.tell()))
    }
}

impl Queue {
    /// Pinned host memory for `len` elements whose bytes are all zero. Making it is slow, so keep it.
    pub fn pinned<T: Element>(&self, len: usize) -> Result<Pinned<T>> {
        Ok(Pinned(Buffer::new(Allocation::pinned::<T>(self, len)?, 0, len)))
    }

    /// Starts to copy `from` into the buffer, which has the same length. Later commands see the new elements.
    pub fn write_async<T: Element>(&self, buffer: &mut Buffer<T>, from: &Pinned<T>) -> Result<Event> {
        self.transfer("write_async", ("from", &from.0), ("buffer", buffer))
    }

    /// Starts to copy the buffer into `to`, which has the same length.
    pub fn read_async<T: Element>(&self, buffer: &Buffer<T>, to: &mut Pinned<T>) -> Result<Event> {
        self.transfer("read_async", ("buffer", buffer), ("to", &to.0))
    }

    fn transfer<T: Element>(
        &self,
        call: &'static str,
        from: (&'static str, &Buffer<T>),
        to: (&'static str, &Buffer<T>),
    ) -> Result<Event> {
        crate::dispatch::check_lengths(call, (from.0, from.1.len()), (to.0, to.1.len()))?;
        let uses = [from.1.used(from.0, Access::Read), to.1.used(to.0, Access::Overwrite)];
        let (_claims, [source, target]) = (self.claim(call, &uses)?, &uses);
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
        write!(formatter, "Pinned<{}> of {}", std::any::type_name::<T>(), self.0.len())
    }
}
