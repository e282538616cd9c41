//! Moving elements into, out of and between buffers.

use std::alloc::Layout;
use std::borrow::Cow;
use std::ops::Range;

use super::Queue;
use crate::driver::{CommandQueue, Memory, Outcome, WIDEST_PATTERN};
use crate::error::{Error, Result, check_lengths};
use crate::lang::Element;
use crate::lang::element::{encoded, plain_bytes, plain_bytes_mut, zeroed};
use crate::runtime::memory::{Access, Buffer, BufferUse, Cause, Poison, PoisonEffect, on_host, on_host_mut};

/// Drivers fill slowly with narrower patterns, so a short one is repeated up to this many bytes.
const FAST_PATTERN: usize = 16;

impl Queue {
    /// A buffer with a copy of `elements`.
    pub fn upload<T: Element>(&self, elements: &[T]) -> Result<Buffer<T>> {
        let mut buffer = self.to_overwrite(elements.len())?;
        self.write(&mut buffer, elements).map(|()| buffer)
    }

    /// Waits for all commands so far, and replaces the buffer's elements with as many others.
    pub fn write<T: Element>(&self, buffer: &mut Buffer<T>, elements: &[T]) -> Result<()> {
        let _span = tracing::trace_span!("write", bytes = size_of_val(elements)).entered();
        check_lengths("write", ("elements", elements.len()), ("buffer", buffer.len()))?;
        let uses = [buffer.used("buffer", Access::Overwrite)];
        if self.runs_nothing() {
            return Ok(());
        }
        let _claims = self.claim("write", &uses)?;
        let effect = PoisonEffect::of(&uses);
        let [used] = &uses;
        let outcome = match (self.stream(), used.memory()) {
            (Some(stream), Some(memory)) => {
                let bytes = plain_bytes(elements)
                    .map_or_else(|| encode_all(elements).map(Cow::Owned), |bytes| Ok(bytes.into()))?;
                stream.run(&uses, |commands| stream.context.write(commands, memory, used.bytes.start, &bytes))
            }
            _ => {
                on_host_mut(buffer).copy_from_slice(elements);
                Ok(())
            }
        };
        effect.apply(outcome.err().map(|failure| Poison::reported(Cause::Driver(failure))));
        Ok(outcome?)
    }

    /// Waits for all commands so far, and copies the buffer to the host.
    ///
    /// # Errors
    /// [`Error::Fault`] for this thread's first fault on the queue since it was last told of one, or else for a fault
    /// that has poisoned the buffer.
    pub fn read<T: Element>(&self, buffer: &Buffer<T>) -> Result<Vec<T>> {
        let mut elements = zeroed_vec(buffer.len())?;
        self.read_as("read", buffer, &mut elements).map(|()| elements)
    }

    /// As [`Self::read`], into a slice of the same length. After an error, what the slice holds is unspecified.
    pub fn read_into<T: Element>(&self, buffer: &Buffer<T>, elements: &mut [T]) -> Result<()> {
        check_lengths("read_into", ("buffer", buffer.len()), ("elements", elements.len()))?;
        self.read_as("read_into", buffer, elements)
    }

    fn read_as<T: Element>(&self, call: &'static str, buffer: &Buffer<T>, elements: &mut [T]) -> Result<()> {
        let _span = tracing::trace_span!("read", bytes = size_of_val(elements)).entered();
        let uses = [buffer.used("buffer", Access::Read)];
        let _claims = self.claim(call, &uses)?;
        let [used] = &uses;
        match (self.stream(), used.memory()) {
            (Some(stream), Some(memory)) => {
                let read = |bytes: &mut [u8]| {
                    stream.run(&uses, |commands| stream.context.read(commands, memory, used.bytes.start, bytes))
                };
                if let Some(bytes) = plain_bytes_mut(elements) {
                    read(bytes)?;
                } else {
                    let mut bytes = zeroed_vec(used.bytes.len())?;
                    read(&mut bytes)?;
                    elements
                        .iter_mut()
                        .zip(bytes.chunks(T::STRIDE))
                        .for_each(|(element, own)| *element = T::decode(own));
                }
            }
            _ => self.catch_up().map(|()| elements.copy_from_slice(on_host(buffer)))?,
        }
        self.check_readable(used)
    }

    /// Sets every element to `value`, without waiting.
    pub fn fill<T: Element>(&self, buffer: &mut Buffer<T>, value: T) -> Result<()> {
        let uses = [buffer.used("buffer", Access::Overwrite)];
        if self.runs_nothing() {
            return Ok(());
        }
        let _claims = self.claim("fill", &uses)?;
        let [used] = &uses;
        if let (Some(stream), Some(memory)) = (self.stream(), used.memory()) {
            let element = &encoded(&value);
            let submitted = stream.submit(&uses, |commands| fill_with(commands, memory, used.bytes.clone(), element));
            // A fill can take several commands, of which the first may have been enqueued.
            return Ok(submitted.inspect_err(|&failure| self.poison_outputs(&uses, Cause::Driver(failure)))?);
        }
        PoisonEffect::of(&uses).apply(None);
        on_host_mut(buffer).fill(value);
        Ok(())
    }

    /// Copies a buffer to another of the same length, on the device and without waiting. Views copy a range.
    pub fn copy<T: Element>(&self, from: &Buffer<T>, to: &mut Buffer<T>) -> Result<()> {
        check_lengths("copy", ("from", from.len()), ("to", to.len()))?;
        let uses = [from.used("from", Access::Read), to.used("to", Access::Overwrite)];
        if self.runs_nothing() {
            return Ok(());
        }
        let _claims = self.claim("copy", &uses)?;
        Ok(self.copy_claimed(&uses)?)
    }

    /// Copies each range of `from` to the index of `to` that is paired with it, in order.
    ///
    /// # Errors
    /// [`Error::InvalidArgument`] if one is not within both buffers. Then none is copied.
    pub fn copy_ranges<T: Element>(
        &self,
        from: &Buffer<T>,
        to: &mut Buffer<T>,
        ranges: impl IntoIterator<Item = (Range<usize>, usize)>,
    ) -> Result<()> {
        const CALL: &str = "copy_ranges";
        let parts = ranges.into_iter().map(|(range, at)| {
            let source = from.part(CALL, range)?;
            Ok((to.part(CALL, at..at.saturating_add(source.len()))?, source))
        });
        let parts: Vec<_> = parts.collect::<Result<_>>()?;
        self.check_reaches(CALL, &[from.used("from", Access::Read), to.used("to", Access::Update)])?;
        self.update_with(to, |_| parts.into_iter().try_for_each(|(mut target, source)| self.copy(&source, &mut target)))
    }

    /// Copies between two ranges that are equally long, and that the caller has claimed.
    pub(super) fn copy_claimed(&self, uses @ [from, to]: &[BufferUse; 2]) -> Outcome {
        if let (Some(stream), Some(source), Some(target)) = (self.stream(), from.memory(), to.memory()) {
            return stream.submit(uses, |commands| commands.copy(source, from.bytes.clone(), target, to.bytes.start));
        }
        if let (Some(source), Some(target)) = (from.on_host(), to.on_host()) {
            // SAFETY: the claims keep others away, and would have failed if the two overlapped.
            unsafe { target.cast::<u8>().copy_from_nonoverlapping(source.cast(), target.len()) };
            PoisonEffect::of(uses).apply(None);
        }
        Ok(())
    }
}

/// The system zeroes plain elements lazily, so the read that follows is the first to touch each page.
fn zeroed_vec<T: Element>(len: usize) -> Result<Vec<T>> {
    let no_room = || Error::Allocation {
        len,
        element_size: size_of::<T>(),
        device: "host".to_owned(),
        reason: "the system has no room".to_owned(),
    };
    let layout = Layout::array::<T>(len).map_err(|_| no_room())?;
    if T::IS_PLAIN && layout.size() > 0 {
        // SAFETY: the size is not 0.
        let start = std::ptr::NonNull::new(unsafe { std::alloc::alloc_zeroed(layout) }).ok_or_else(no_room)?;
        // SAFETY: the global allocator has made it for `len` elements, and zeros are a value of a plain type.
        return Ok(unsafe { Vec::from_raw_parts(start.as_ptr().cast(), len, len) });
    }
    let mut elements = Vec::new();
    elements.try_reserve_exact(len).map_err(|_| no_room())?;
    elements.resize_with(len, zeroed);
    Ok(elements)
}

fn encode_all<T: Element>(elements: &[T]) -> Result<Vec<u8>> {
    let mut bytes = zeroed_vec(elements.len() * T::STRIDE)?;
    elements.iter().zip(bytes.chunks_mut(T::STRIDE)).for_each(|(element, own)| element.encode(own));
    Ok(bytes)
}

/// OpenCL fills only with aligned patterns of a power of two. Any other element is set piece by piece, and doubled.
fn fill_with(commands: &CommandQueue, memory: &Memory, bytes: Range<usize>, element: &[u8]) -> Outcome {
    let aligned = |len: usize| 1 << (bytes.start | len | WIDEST_PATTERN).trailing_zeros();
    let repeats = |period: &usize| {
        element.len().is_multiple_of(*period) && element[*period..] == element[..element.len() - period]
    };
    let width: usize = aligned(bytes.len());
    if let Some(period) = (0..=width.ilog2()).map(|power| 1 << power).find(repeats) {
        return commands.fill(
            memory,
            bytes.clone(),
            &element[..period].repeat((width.min(FAST_PATTERN) / period).max(1)),
        );
    }
    let piece = aligned(element.len());
    for (at, pattern) in (bytes.start..).step_by(piece).zip(element.chunks(piece)) {
        commands.fill(memory, at..at + piece, pattern)?;
    }
    let mut done = element.len();
    while done < bytes.len() {
        let more = done.min(bytes.len() - done);
        commands.copy(memory, bytes.start..bytes.start + more, memory, bytes.start + done)?;
        done += more;
    }
    Ok(())
}
