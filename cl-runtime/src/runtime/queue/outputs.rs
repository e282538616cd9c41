//! Calls that write a buffer with several commands, and the ways to end a buffer's poison.

use std::ops::Range;
use std::sync::Arc;

use super::Queue;
use crate::error::Result;
use crate::lang::Element;
use crate::runtime::dispatch::launches_started;
use crate::runtime::memory::{Access, Allocation, Buffer, BufferUse, Cause, Poison, WatchedOutput};

impl Queue {
    /// Runs `work`, which writes every element of `out` and does not depend on the old ones.
    ///
    /// The runtime takes your word for that: whatever poison `out` had is gone from the elements that `work`'s
    /// commands are given to write. Poison from other buffers still spreads to them. If `work` fails midway, `out` is
    /// poisoned as by [`Self::update_with`].
    ///
    /// ```
    /// use cl_runtime::prelude::*;
    ///
    /// #[cl_kernel]
    /// fn scatter(out: &mut [u32], place: &usize) {
    ///     out[*place] = global_id(0) as u32;
    /// }
    ///
    /// /// `places` must be a permutation.
    /// fn invert(q: &Queue, places: &Buffer<usize>, out: &mut Buffer<u32>) -> cl_runtime::Result<()> {
    ///     q.overwrite_with(out, |out| scatter.launch(q, out, places))
    /// }
    ///
    /// let q = Queue::auto()?;
    /// let mut out = q.zeros(3)?;
    /// assert!(invert(&q, &q.upload(&[2, 0, 9])?, &mut out).and_then(|()| q.finish()).is_err());
    /// invert(&q, &q.upload(&[2, 0, 1])?, &mut out)?;
    /// assert_eq!(q.read(&out)?, [1, 2, 0]);
    /// # Ok::<(), cl_runtime::Error>(())
    /// ```
    pub fn overwrite_with<T: Element, R>(
        &self,
        out: &mut Buffer<T>,
        work: impl FnOnce(&mut Buffer<T>) -> Result<R>,
    ) -> Result<R> {
        let mut outputs = PendingOutputs::new();
        outputs.add(self, out, true);
        outputs.conclude(work(out))
    }

    /// Runs `work`, which changes `out` with any number of commands, and poisons `out` if it fails midway.
    ///
    /// *Midway* means that `work` returns an error or panics after it has started a kernel or written to `out`. A
    /// refusal before that leaves `out` as it was. For several outputs, nest the calls.
    pub fn update_with<T: Element, R>(
        &self,
        out: &mut Buffer<T>,
        work: impl FnOnce(&mut Buffer<T>) -> Result<R>,
    ) -> Result<R> {
        let mut outputs = PendingOutputs::new();
        outputs.add(self, out, false);
        outputs.conclude(work(out))
    }

    /// Waits for the commands that use the buffer, and accepts its elements as they are, partial results included.
    ///
    /// A fault that no call has returned yet is still returned by the next wait.
    ///
    /// # Errors
    /// [`Error::Driver`](crate::Error::Driver) if the poison comes from a failure of the driver's. The elements may
    /// then hold anything, so only overwriting them helps.
    pub fn clear_poison<T: Element>(&self, buffer: &mut Buffer<T>) -> Result<()> {
        let uses = [buffer.used("buffer", Access::Update)];
        let _claims = self.claim("clear_poison", &uses)?;
        let [used] = &uses;
        if let (Some(stream), Some(block)) = (self.stream(), used.block()) {
            stream.context.wait_for_uses(&block.history, Access::Update)?;
        }
        used.allocation.poison.accept(&used.bytes)
    }

    /// Poisons all that a failed call could write. The caller returns the error that `cause` stands for.
    pub(crate) fn poison_outputs(&self, uses: &[BufferUse], cause: Cause) {
        let poison = Poison::reported(cause);
        for used in uses.iter().filter(|used| used.access != Access::Read) {
            // The pending commands must be retired first, or one that overwrites the bytes would remove this poison.
            if let (Some(stream), Some(block)) = (self.stream(), used.block())
                && let Err(failure) = stream.context.wait_for_uses(&block.history, Access::Update)
            {
                // This retires them too. If it fails as well, it has them poison what they write.
                let _ = stream.finish();
                stream.context.deferred().keep(Err(failure));
            }
            used.allocation.poison.insert(&used.bytes, &poison);
        }
    }
}

/// The outputs of a call that is still running. They are poisoned together if it fails midway.
pub struct PendingOutputs {
    outputs: Vec<Output>,
    launches_before: u64,
}

struct Output {
    queue: Queue,
    allocation: Arc<Allocation>,
    bytes: Range<usize>,
    watch: WatchedOutput,
}

impl PendingOutputs {
    pub fn new() -> Self {
        Self { outputs: Vec::new(), launches_before: launches_started() }
    }

    /// A buffer of another context is left out, since every command of `queue` refuses it untouched.
    pub fn add<T>(&mut self, queue: &Queue, buffer: &Buffer<T>, is_overwritten: bool) {
        let used = buffer.used("out", Access::Update);
        let is_known = |output: &Output| Arc::ptr_eq(&output.allocation, used.allocation) && output.bytes == used.bytes;
        if queue.heap().shares_memory_with(&used.allocation.heap) && !self.outputs.iter().any(is_known) {
            let watch = WatchedOutput::new(&used, is_overwritten);
            self.outputs.push(Output {
                queue: queue.clone(),
                allocation: used.allocation.clone(),
                bytes: used.bytes,
                watch,
            });
        }
    }

    /// Passes on the call's outcome.
    pub fn conclude<R>(mut self, outcome: Result<R>) -> Result<R> {
        if let Err(error) = &outcome {
            self.poison_if_started(error.into());
        }
        self.outputs.clear();
        outcome
    }

    fn poison_if_started(&self, cause: Cause) {
        if launches_started() != self.launches_before || self.outputs.iter().any(|output| output.watch.is_written()) {
            for Output { queue, allocation, bytes, .. } in &self.outputs {
                let used = BufferUse { name: "out", allocation, bytes: bytes.clone(), access: Access::Update };
                queue.poison_outputs(&[used], cause.clone());
            }
        }
    }
}

impl Drop for PendingOutputs {
    /// Outputs are left only if the call never concluded.
    fn drop(&mut self) {
        if !self.outputs.is_empty() {
            self.poison_if_started(Cause::Other("it panicked".to_owned()));
        }
    }
}
