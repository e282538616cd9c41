//! A buffer's elements as a slice on the host.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use super::Queue;
use crate::driver::CommandQueue;
use crate::error::{Error, Result};
use crate::lang::Element;
use crate::runtime::memory::{Access, Buffer, BufferUse, Claims, PoisonEffect};

/// A buffer's elements, from [`Queue::map`].
pub struct Mapping<'a, T> {
    queue: Queue,
    used: BufferUse<'a>,
    elements: NonNull<[T]>,
    /// `None` only while dropping.
    claims: Option<Claims>,
}

/// A buffer's elements, from [`Queue::map_mut`]. Later commands see what was written.
#[derive(Debug)]
pub struct MappingMut<'a, T>(Mapping<'a, T>, PhantomData<&'a mut [T]>);

// SAFETY: it is a reference to the elements, and any thread may end the mapping.
unsafe impl<T: Send + Sync> Send for Mapping<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Mapping<'_, T> {}

impl Queue {
    /// Waits for all commands so far, and shows the buffer as a slice. Nothing is copied if the device
    /// [has unified memory](crate::Device::has_unified_memory).
    ///
    /// # Errors
    /// As [`Self::read`].
    pub fn map<'a, T: Element>(&self, buffer: &'a Buffer<T>) -> Result<Mapping<'a, T>> {
        const { crate::lang::element::assert_plain::<T>() };
        self.mapping("map", buffer, Access::Read)
    }

    /// As [`Self::map`], to change the elements.
    pub fn map_mut<'a, T: Element>(&self, buffer: &'a mut Buffer<T>) -> Result<MappingMut<'a, T>> {
        const { crate::lang::element::assert_plain::<T>() };
        Ok(MappingMut(self.mapping("map_mut", buffer, Access::Update)?, PhantomData))
    }

    fn mapping<'a, T>(&self, call: &'static str, buffer: &'a Buffer<T>, access: Access) -> Result<Mapping<'a, T>> {
        let uses = [buffer.used("buffer", access)];
        self.check_reaches(call, &uses)?;
        let claims = Some(Claims::new(call, &uses, true)?);
        let [used] = &uses;
        let held = |elements| {
            let elements = NonNull::new(elements).unwrap_or(NonNull::slice_from_raw_parts(NonNull::dangling(), 0));
            Mapping { queue: self.clone(), used: used.clone(), elements, claims }
        };
        let mapping = match (self.stream(), used.memory()) {
            (Some(stream), Some(memory)) => {
                let start =
                    stream.run(&uses, |commands| commands.map(memory, used.bytes.clone(), access != Access::Read))?;
                held(std::ptr::slice_from_raw_parts_mut(start.cast(), buffer.len()))
            }
            _ => self.catch_up().map(|()| held(buffer.elements()))?,
        };
        if !mapping.elements.cast::<T>().is_aligned() {
            return Err(Error::invalid_argument(call, "the driver's mapping is not aligned for the element"));
        }
        self.check_readable(used)?;
        // The bytes hold no poison, so this only tells a running `update_with` that its output is being written.
        PoisonEffect::of(&uses).apply(None);
        Ok(mapping)
    }
}

impl<T> Deref for Mapping<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the elements are mapped and aligned, any bytes are valid for them, and the claim keeps writers away.
        unsafe { self.elements.as_ref() }
    }
}

impl<T> Deref for MappingMut<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> DerefMut for MappingMut<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`; they are mapped for writing, and the claim keeps readers away too.
        unsafe { self.0.elements.as_mut() }
    }
}

impl<T> Drop for Mapping<'_, T> {
    fn drop(&mut self) {
        let (Some(stream), Some(memory)) = (self.queue.stream(), self.used.memory()) else { return };
        // SAFETY: the address is this memory's mapping, and goes with `self`.
        let unmap = |commands: &CommandQueue| unsafe { commands.unmap(memory, self.elements.as_ptr().cast()) };
        if let Err(failure) = stream.submit_ordering(std::slice::from_ref(&self.used), unmap) {
            // The buffer is still mapped, so it stays claimed.
            std::mem::forget(self.claims.take());
            stream.context.deferred().keep(Err(failure));
        }
    }
}

impl<T: fmt::Debug> fmt::Debug for Mapping<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        (**self).fmt(formatter)
    }
}
