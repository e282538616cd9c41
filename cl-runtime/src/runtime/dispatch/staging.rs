//! Large transfers between a device and ordinary memory, which drivers copy slowly.
//!
//! A few threads each take a part, and pass it through two pinned chunks in turn: one is copied on the host while
//! the other crosses the bus.

use std::sync::{Arc, Mutex};
use std::thread;

use super::DeviceContext;
use crate::driver::{CommandQueue, Event, Memory, Outcome, PinnedMemory};
use crate::sync::lock;

/// The bytes in one pinned chunk, and so in one transfer by the driver.
const CHUNK: usize = 2 << 20;
/// The fewest bytes that are worth starting a thread for.
const MIN_PART: usize = 4 * CHUNK;
/// Bounds the pinned memory that one transfer holds, at two chunks for each thread.
const MAX_THREADS: usize = 4;

impl DeviceContext {
    /// Copies `bytes` to the device, and waits until they are there.
    pub fn write(&self, commands: &CommandQueue, memory: &Memory, at: usize, bytes: &[u8]) -> Outcome {
        let Some(part) = self.part_size(bytes.len()) else { return commands.write(memory, at, bytes) };
        self.in_parallel(bytes.chunks(part).zip((at..).step_by(part)), |(bytes, at), chunks| {
            let mut pending: [Option<Arc<Event>>; 2] = [None, None];
            for (index, piece) in bytes.chunks(CHUNK).enumerate() {
                pending[index % 2].take().map_or(Ok(()), |event| event.wait())?;
                // SAFETY: the chunk is this thread's and its last transfer is complete. It is reused or freed only
                // after the wait for this one.
                pending[index % 2] = Some(unsafe {
                    let staged = &mut (&mut *chunks[index % 2].bytes())[..piece.len()];
                    staged.copy_from_slice(piece);
                    commands.start_write(memory, at + index * CHUNK, staged)?
                });
            }
            pending.iter().flatten().try_for_each(|event| event.wait())
        })
    }

    /// Fills `bytes` from the device, after all commands so far.
    pub fn read(&self, commands: &CommandQueue, memory: &Memory, at: usize, bytes: &mut [u8]) -> Outcome {
        let Some(part) = self.part_size(bytes.len()) else { return commands.read(memory, at, bytes) };
        self.in_parallel(bytes.chunks_mut(part).zip((at..).step_by(part)), |(bytes, at), chunks| {
            let staged =
                |index: usize, len| std::ptr::slice_from_raw_parts_mut(chunks[index % 2].bytes().cast::<u8>(), len);
            let total = bytes.len();
            let start = |index: usize| {
                let len = total.saturating_sub(index * CHUNK).min(CHUNK);
                // SAFETY: the chunk is this thread's. It is read, reused or freed only after the wait for this transfer.
                (len > 0)
                    .then(|| unsafe { commands.start_read(memory, at + index * CHUNK, staged(index, len)) })
                    .transpose()
            };
            let mut pending = start(0)?;
            for (index, piece) in bytes.chunks_mut(CHUNK).enumerate() {
                std::mem::replace(&mut pending, start(index + 1)?).map_or(Ok(()), |event| event.wait())?;
                // SAFETY: the transfer into this chunk is complete.
                piece.copy_from_slice(unsafe { &*staged(index, piece.len()) });
            }
            Ok(())
        })
    }

    /// The bytes for each thread, or `None` if one plain transfer by the driver is as fast.
    fn part_size(&self, len: usize) -> Option<usize> {
        (!self.device.unified_memory && len >= 2 * CHUNK).then(|| {
            let threads = thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
            len.div_ceil(threads).next_multiple_of(CHUNK).max(MIN_PART)
        })
    }

    /// The calling thread works too, so all is done even if no other can be started.
    fn in_parallel<Part>(
        &self,
        parts: impl Iterator<Item = Part> + Send,
        transfer: impl Fn(Part, &[PinnedMemory; 2]) -> Outcome + Sync,
    ) -> Outcome {
        let helpers = parts.size_hint().0.saturating_sub(1);
        let parts = Mutex::new(parts);
        let work = || {
            std::iter::from_fn(|| lock(&parts).next()).try_for_each(|part| {
                let chunks = [self.chunk()?, self.chunk()?];
                let outcome = transfer(part, &chunks);
                match outcome {
                    Ok(()) => lock(&self.idle_chunks).extend(chunks),
                    // A transfer may still be at work on them.
                    Err(_) => std::mem::forget(chunks),
                }
                outcome
            })
        };
        thread::scope(|scope| {
            let helpers = Vec::from_iter((0..helpers).flat_map(|_| thread::Builder::new().spawn_scoped(scope, work)));
            let joined = |helper: thread::ScopedJoinHandle<_>| {
                helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            };
            let own = work();
            helpers.into_iter().map(joined).fold(own, Outcome::and)
        })
    }

    fn chunk(&self) -> Outcome<PinnedMemory> {
        let idle = lock(&self.idle_chunks).pop();
        idle.map_or_else(|| self.pinned(CHUNK), Ok)
    }
}
