//! A buffer on each of several devices.

use std::fmt;
use std::ops::{Index, IndexMut};

use super::{Split, outputs};
use crate::{Buffer, Element, Error, Float, Queue, Result};

/// A [`Buffer`] for each part of a [`Split`]. `buffer[part]` is that part, to launch with.
pub struct SplitBuffer<T> {
    queues: Vec<Queue>,
    parts: Vec<Buffer<T>>,
}

impl<T: Element> SplitBuffer<T> {
    pub(super) fn new(split: &Split, make: impl Fn(&Queue, usize) -> Result<Buffer<T>>) -> Result<Self> {
        let parts = split.queues.iter().enumerate().map(|(part, queue)| make(queue, part));
        Ok(Self { queues: split.queues.clone(), parts: parts.collect::<Result<_>>()? })
    }

    /// Waits for each queue, and copies the parts to the host, one after another.
    ///
    /// # Errors
    /// As [`Queue::read`].
    pub fn gather(&self) -> Result<Vec<T>> {
        let mut elements = Vec::new();
        for (queue, part) in self.queues.iter().zip(&self.parts) {
            elements.append(&mut queue.read(part)?);
        }
        Ok(elements)
    }

    /// Refuses, in the name of `call`, parts that do not have these lengths.
    pub(super) fn check(&self, call: &'static str, name: &str, needed: &[usize]) -> Result<()> {
        let lengths: Vec<usize> = self.parts.iter().map(Buffer::len).collect();
        if lengths == needed {
            return Ok(());
        }
        Err(Error::invalid_argument(call, format!("`{name}` has parts of {lengths:?} elements, but needs {needed:?}")))
    }
}

impl<T: Float> SplitBuffer<T> {
    /// Replaces every part by the element-wise sum of all, added first to last. So each device gets the same bits.
    ///
    /// With several parts this waits for their queues. With one it does nothing, and the numbers stay on the device.
    ///
    /// # Errors
    /// [`Error::InvalidArgument`] unless the parts have one length, as those from [`Split::replicate`] do.
    pub fn sum_parts(&mut self) -> Result<()> {
        let len = self.parts[0].len();
        self.check("sum_parts", "self", &vec![len; self.parts.len()])?;
        if self.parts.len() == 1 || len == 0 {
            return Ok(());
        }
        let mut sums = self.gather()?;
        let (sums, others) = sums.split_at_mut(len);
        for part in others.chunks(len) {
            sums.iter_mut().zip(part).for_each(|(sum, &term)| *sum += term);
        }
        outputs::track(|| {
            self.mark_as_output();
            self.queues.iter().zip(&mut self.parts).try_for_each(|(queue, part)| queue.write(part, sums))
        })
    }
}

impl<T> SplitBuffer<T> {
    /// Has every part poisoned if the split call that is running fails midway.
    pub(super) fn mark_as_output(&self) {
        outputs::add(&self.queues, &self.parts);
    }
}

impl<T> Index<usize> for SplitBuffer<T> {
    type Output = Buffer<T>;

    fn index(&self, part: usize) -> &Buffer<T> {
        &self.parts[part]
    }
}

impl<T> IndexMut<usize> for SplitBuffer<T> {
    fn index_mut(&mut self, part: usize) -> &mut Buffer<T> {
        self.mark_as_output();
        &mut self.parts[part]
    }
}

impl<T> fmt::Debug for SplitBuffer<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_list().entries(&self.parts).finish()
    }
}
