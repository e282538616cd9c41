//! The device's side of a queue: every command passes through here, to be ordered and accounted for.

use std::sync::{Arc, MutexGuard};

use super::Context;
use super::lane::Lane;
use super::report::Report;
use super::timeline::{Point, Timeline};
use crate::driver::{CommandQueue, Memory, Outcome};
use crate::link::{Program, support};
use crate::memory::{Access, Effect, Use, lock};

pub struct Stream {
    pub context: Arc<Context>,
    pub(super) lane: Arc<Lane>,
}

impl Stream {
    pub fn new(context: Arc<Context>, commands: CommandQueue) -> Self {
        Self { context, lane: Lane::new(commands) }
    }

    pub fn commands(&self) -> &CommandQueue {
        &self.lane.commands
    }

    /// A multiple of 16 bytes, zeroed. Touching the memory is also what shows whether the driver has room for it.
    pub fn allocate(&self, bytes: usize) -> Outcome<Memory> {
        let Context { driver, service, .. } = &*self.context;
        self.context.with_room(|| {
            let memory = driver.allocate(bytes)?;
            service.zero(&memory, bytes)?;
            service.finish().map(|()| memory)
        })
    }

    /// The last argument of a kernel that takes one for its tile sources.
    pub(super) fn maps_for(&self, program: &Program) -> Outcome<Option<&Memory>> {
        if !super::hopper::takes_maps(self.context.device, program) {
            return Ok(None);
        }
        if self.lane.maps.get().is_none() {
            let memory = self.allocate(support::MAP_BYTES)?;
            self.lane.maps.get_or_init(|| memory);
        }
        Ok(self.lane.maps.get())
    }

    /// Enqueues a command that does not wait. If the device is full, `enqueue` is called again.
    pub fn submit(&self, uses: &[Use], mut enqueue: impl FnMut(&CommandQueue) -> Outcome) -> Outcome {
        self.logged(uses, uses, None, |_| enqueue(self.commands()))
    }

    /// The same for a command that must be ordered but computes nothing, and so heals nothing.
    pub fn submit_handover(&self, uses: &[Use], mut enqueue: impl FnMut(&CommandQueue) -> Outcome) -> Outcome {
        self.logged(uses, &[], None, |_| enqueue(self.commands()))
    }

    /// The same for a kernel, which gets a report and the index of its record in it.
    pub(super) fn submit_launch(
        &self,
        uses: &[Use],
        program: &'static Program,
        mut enqueue: impl FnMut(&CommandQueue, &Report, usize) -> Outcome,
    ) -> Outcome {
        self.logged(uses, uses, Some(program), |timeline| {
            let (report, record) = timeline.next_record(&self.context, &self.lane)?;
            enqueue(self.commands(), report, record)
        })
    }

    fn logged(
        &self,
        uses: &[Use],
        affected: &[Use],
        program: Option<&'static Program>,
        mut enqueue: impl FnMut(&mut Timeline) -> Outcome,
    ) -> Outcome {
        self.context.with_room(|| {
            let mut timeline = self.with_space()?;
            timeline.prepare(&self.lane, uses)?;
            enqueue(&mut timeline)?;
            timeline.log(&self.lane, Effect::of(affected), program);
            note_overwritten(uses);
            Ok(())
        })
    }

    /// Runs a command that waits, and retires all before it. The caller applies its effect.
    pub fn run<T>(&self, uses: &[Use], mut command: impl FnMut(&CommandQueue) -> Outcome<T>) -> Outcome<T> {
        self.context.with_room(|| {
            let through = {
                let mut timeline = lock(&self.context.timeline);
                timeline.prepare(&self.lane, uses)?;
                timeline.close(&self.lane)
            };
            let outcome = command(self.commands());
            // A command that failed says nothing of those before it.
            let earlier = if outcome.is_ok() { Ok(()) } else { self.commands().finish() };
            lock(&self.context.timeline).retire(&self.context, through, earlier);
            outcome.inspect(|_| note_overwritten(uses))
        })
    }

    /// Waits for all commands so far.
    pub fn finish(&self) -> Outcome {
        let through = lock(&self.context.timeline).close(&self.lane);
        let outcome = self.commands().finish();
        lock(&self.context.timeline).retire(&self.context, through, outcome);
        outcome
    }

    pub(super) fn mark(&self) -> Outcome<Point> {
        self.with_space()?.mark(&self.lane)
    }

    /// The timeline, once this queue is not too far ahead of the device.
    fn with_space(&self) -> Outcome<MutexGuard<'_, Timeline>> {
        loop {
            let mut timeline = lock(&self.context.timeline);
            let Some(oldest) = timeline.make_room(&self.lane)? else { return Ok(timeline) };
            drop(timeline);
            self.context.wait(&oldest)?;
        }
    }
}

/// An overwrite that did not cover the stale bytes has had them zeroed first.
fn note_overwritten(uses: &[Use]) {
    for block in uses.iter().filter(|used| used.access == Access::Overwrite).filter_map(Use::block) {
        lock(&block.history).stale_bytes = 0;
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // A driver that is still at work when the process exits can crash it.
        self.context.deferred().keep(self.finish());
        if let Err(error) = self.lane.deliver_any() {
            tracing::warn!(%error, "a queue was dropped before it could return this error");
        }
    }
}
