//! The device's side of a queue: every command passes through here, to be ordered and accounted for.

use std::cell::Cell;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard};

use super::queue_state::QueueState;
use super::report::FaultReport;
use super::timeline::{Fence, Timeline};
use super::{Build, DeviceContext};
use crate::compiler::emit::{Program, support};
use crate::driver::{CommandQueue, Memory, Outcome};
use crate::runtime::memory::{Access, BufferUse, PoisonEffect};
use crate::sync::lock;

thread_local! {
    static STARTED: Cell<u64> = const { Cell::new(0) };
}

/// Grows with each launch that this thread starts. It tells a call that was refused from one that failed midway.
pub fn launches_started() -> u64 {
    STARTED.get()
}

pub fn count_launch() {
    STARTED.set(STARTED.get() + 1);
}

pub struct Stream {
    pub context: Arc<DeviceContext>,
    pub queue: Arc<QueueState>,
    /// Of the latest launch.
    pub last_build: Mutex<Option<Build>>,
}

impl Stream {
    pub fn new(context: Arc<DeviceContext>, commands: CommandQueue) -> Self {
        Self { context, queue: QueueState::new(commands), last_build: Mutex::default() }
    }

    pub fn commands(&self) -> &CommandQueue {
        &self.queue.commands
    }

    /// New, zeroed memory. `bytes` is a multiple of the zeroing unit.
    ///
    /// Drivers allocate lazily, so the zeroing is also what shows whether there is room.
    pub fn allocate(&self, bytes: usize) -> Outcome<Memory> {
        let DeviceContext { device, driver, service, .. } = &*self.context;
        self.context.with_room(|| {
            let memory =
                if device.allocates_from_system() { driver.allocate_on_host(bytes) } else { driver.allocate(bytes) }?;
            service.zero(&memory, bytes)?;
            service.finish().map(|()| memory)
        })
    }

    /// The last argument of a kernel that takes one for its tile sources.
    pub fn maps_for(&self, program: &Program) -> Outcome<Option<&Memory>> {
        if !super::hopper::takes_maps(self.context.device, program) {
            return Ok(None);
        }
        if self.queue.maps.get().is_none() {
            let memory = self.allocate(support::MAP_BYTES)?;
            self.queue.maps.get_or_init(|| memory);
        }
        Ok(self.queue.maps.get())
    }

    /// Enqueues a command that does not wait. If the device is full, `enqueue` is called again.
    pub fn submit(&self, uses: &[BufferUse], mut enqueue: impl FnMut(&CommandQueue) -> Outcome) -> Outcome {
        self.submit_logged(uses, uses, None, |_| enqueue(self.commands()))
    }

    /// As [`Self::submit`], for a command that must be ordered but computes nothing, so that poison stays as it is.
    pub fn submit_ordering(&self, uses: &[BufferUse], mut enqueue: impl FnMut(&CommandQueue) -> Outcome) -> Outcome {
        self.submit_logged(uses, &[], None, |_| enqueue(self.commands()))
    }

    /// As [`Self::submit`], for a kernel, which gets a report and the index of its record in it.
    pub fn submit_launch(
        &self,
        uses: &[BufferUse],
        build: &Build,
        mut enqueue: impl FnMut(&CommandQueue, &FaultReport, usize) -> Outcome,
    ) -> Outcome {
        *lock(&self.last_build) = Some(build.clone());
        self.submit_logged(uses, uses, Some(build), |timeline| {
            let (report, record) = timeline.next_record(&self.queue)?;
            enqueue(self.commands(), report, record).inspect(|()| count_launch())
        })
    }

    fn submit_logged(
        &self,
        uses: &[BufferUse],
        affected: &[BufferUse],
        build: Option<&Build>,
        mut enqueue: impl FnMut(&mut Timeline) -> Outcome,
    ) -> Outcome {
        self.context.with_room(|| {
            let mut timeline = self.with_space()?;
            timeline.prepare(&self.queue, uses)?;
            enqueue(&mut timeline)?;
            timeline.log(&self.queue, PoisonEffect::of(affected), build.cloned());
            note_overwritten(uses);
            Ok(())
        })
    }

    /// Runs a blocking command, and retires all commands before it. The caller updates the poison of its buffers.
    pub fn run<T>(&self, uses: &[BufferUse], mut command: impl FnMut(&CommandQueue) -> Outcome<T>) -> Outcome<T> {
        self.context.with_room(|| {
            let through = {
                let mut timeline = lock(&self.context.timeline);
                timeline.prepare(&self.queue, uses)?;
                timeline.close(&self.queue)
            };
            let outcome = command(self.commands());
            // A command that failed says nothing of those before it.
            let earlier = if outcome.is_ok() { Ok(()) } else { self.commands().finish() };
            lock(&self.context.timeline).retire(through, earlier);
            outcome.inspect(|_| note_overwritten(uses))
        })
    }

    /// Waits for all commands so far.
    pub fn finish(&self) -> Outcome {
        let through = lock(&self.context.timeline).close(&self.queue);
        let outcome = self.commands().finish();
        lock(&self.context.timeline).retire(through, outcome);
        outcome
    }

    /// A fence after all commands so far.
    pub fn mark(&self) -> Outcome<Fence> {
        self.with_space()?.mark(&self.queue)
    }

    /// Locks the timeline, after waiting for the device if this queue has too many commands pending.
    fn with_space(&self) -> Outcome<MutexGuard<'_, Timeline>> {
        loop {
            let mut timeline = lock(&self.context.timeline);
            let Some(oldest) = timeline.make_room(&self.queue)? else { return Ok(timeline) };
            drop(timeline);
            self.context.wait(&oldest)?;
        }
    }
}

/// After an overwrite no stale bytes are left: either it covered them, or `Timeline::prepare` zeroed them first.
fn note_overwritten(uses: &[BufferUse]) {
    for block in uses.iter().filter(|used| used.access == Access::Overwrite).filter_map(BufferUse::block) {
        lock(&block.history).stale_bytes = 0;
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // A driver that is still at work when the process exits can crash it.
        self.context.deferred().keep(self.finish());
        for error in self.queue.take_unreported() {
            tracing::warn!(%error, "a queue was dropped before it could return this error");
            // `eprintln!` would panic if stderr is a closed pipe.
            let _ =
                writeln!(io::stderr(), "cl-runtime: a queue was dropped before it could return this error: {error}");
        }
    }
}
