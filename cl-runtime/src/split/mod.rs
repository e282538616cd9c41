//! Work on several devices at once, each with its own part of the data.
//!
//! A [`Split`] says which queue has which elements. It makes [`SplitBuffer`]s, and launches over their parts. [`gemm`]
//! and [`SplitCsr`] multiply by blocks of rows that stay on their devices. Data moves between devices through the host.

mod buffer;
#[cfg(feature = "dense")]
mod dense;
#[cfg(feature = "sparse")]
mod halo;
mod outputs;
#[cfg(feature = "sparse")]
mod sparse;

use std::ops::Range;

pub use self::buffer::SplitBuffer;
#[cfg(feature = "dense")]
pub use self::dense::gemm;
#[cfg(feature = "sparse")]
pub use self::sparse::SplitCsr;
use crate::{Element, Error, Queue, Result};

/// A division of `0..len` into consecutive parts, one for each of several queues.
#[derive(Clone, Debug)]
pub struct Split {
    queues: Vec<Queue>,
    /// Where each part starts, and then the length.
    bounds: Vec<usize>,
}

impl Split {
    /// Gives `lengths[i]` elements to `queues[i]`. A part may be empty.
    ///
    /// # Errors
    /// [`Error::InvalidArgument`] if there is no queue, not one length for each, or a total that overflows.
    pub fn new(queues: &[Queue], lengths: &[usize]) -> Result<Self> {
        let refuse = |reason: &str| Error::invalid_argument("Split", reason);
        if queues.is_empty() {
            return Err(refuse("it needs at least one queue"));
        }
        if queues.len() != lengths.len() {
            return Err(refuse(&format!("there are {} queues, but {} lengths", queues.len(), lengths.len())));
        }
        let mut bounds = vec![0usize];
        for (part, &length) in lengths.iter().enumerate() {
            bounds.push(bounds[part].checked_add(length).ok_or_else(|| refuse("the lengths overflow a `usize`"))?);
        }
        Ok(Self { queues: queues.to_vec(), bounds })
    }

    /// Parts whose lengths differ by at most 1.
    ///
    /// # Errors
    /// [`Error::InvalidArgument`] if there is no queue.
    pub fn even(queues: &[Queue], len: usize) -> Result<Self> {
        let length = |part| len / queues.len() + usize::from(part < len % queues.len());
        Self::new(queues, &(0..queues.len()).map(length).collect::<Vec<_>>())
    }

    /// If this splits the rows of a row-major matrix that is `width` wide, the split of its elements.
    ///
    /// # Errors
    /// [`Error::InvalidArgument`] if their number overflows.
    pub fn times(&self, width: usize) -> Result<Self> {
        let bounds = self.bounds.iter().map(|bound| bound.checked_mul(width)).collect::<Option<_>>();
        let overflow =
            || Error::invalid_argument("Split::times", format!("{} x {width} overflows a `usize`", self.total()));
        Ok(Self { queues: self.queues.clone(), bounds: bounds.ok_or_else(overflow)? })
    }

    /// The queue of each part.
    pub fn queues(&self) -> &[Queue] {
        &self.queues
    }

    /// The elements of a part.
    ///
    /// # Panics
    /// If there is no such part.
    pub fn range(&self, part: usize) -> Range<usize> {
        self.bounds[part]..self.bounds[part + 1]
    }

    /// Copies each part of `elements` to its device.
    ///
    /// # Errors
    /// [`Error::InvalidArgument`] if their number is not that of all parts together.
    pub fn upload<T: Element>(&self, elements: &[T]) -> Result<SplitBuffer<T>> {
        if elements.len() != self.total() {
            let reason = format!("there are {} elements, but the split is of {}", elements.len(), self.total());
            return Err(Error::invalid_argument("Split::upload", reason));
        }
        SplitBuffer::new(self, |queue, part| queue.upload(&elements[self.range(part)]))
    }

    /// Parts whose bytes are all zero.
    pub fn zeros<T: Element>(&self) -> Result<SplitBuffer<T>> {
        SplitBuffer::new(self, |queue, part| queue.zeros(self.range(part).len()))
    }

    /// Copies all of `elements` to every device, for what each part needs whole.
    pub fn replicate<T: Element>(&self, elements: &[T]) -> Result<SplitBuffer<T>> {
        SplitBuffer::new(self, |queue, _| queue.upload(elements))
    }

    /// Calls `work` with each part's queue and index, and starts what it has launched. So the devices work side by side.
    ///
    /// # Errors
    /// The first that `work` returns. If it had started anything, every part of each [`SplitBuffer`] that it borrowed
    /// mutably is then poisoned.
    pub fn launch(&self, mut work: impl FnMut(&Queue, usize) -> Result<()>) -> Result<()> {
        outputs::track(|| {
            for (part, queue) in self.queues.iter().enumerate() {
                work(queue, part)?;
                // One queue has nobody to run beside, and its driver may do better with several launches at once.
                if self.queues.len() > 1 {
                    queue.flush()?;
                }
            }
            Ok(())
        })
    }

    /// Waits for every queue, also after one has failed.
    ///
    /// # Errors
    /// The first that [`Queue::finish`] gives.
    pub fn finish(&self) -> Result<()> {
        self.queues.iter().map(Queue::finish).fold(Ok(()), Result::and)
    }

    fn total(&self) -> usize {
        self.bounds[self.queues.len()]
    }

    #[cfg_attr(not(feature = "sparse"), allow(dead_code, reason = "only the families use it"))]
    fn lengths(&self) -> Vec<usize> {
        (0..self.queues.len()).map(|part| self.range(part).len()).collect()
    }
}
