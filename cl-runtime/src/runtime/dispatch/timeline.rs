//! The pending commands of all queues on a context: what must wait for what, and what each did once it is complete.
//!
//! A queue's commands form batches. A batch is closed when it is full, or when something has to wait for it. So a
//! batch depends only on batches that were closed before it, and in that order they are retired.

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread::{self, ThreadId};

use super::Build;
use super::queue_state::QueueState;
use super::report::{FaultReport, RECORDS, Reports};
use crate::driver::{Event, Outcome};
use crate::runtime::memory::{Access, BatchId, BufferUse, Cause, History, PoisonEffect};
use crate::sync::lock;

/// A driver keeps each pending command in memory, so a queue may run only about this far ahead.
const MAX_PENDING: usize = 2048;
/// A batch holds a report and an event, so it counts as at least this many commands.
const MIN_BATCH_WEIGHT: usize = 32;

/// An event that completes after a batch, and so after all earlier batches of its queue.
#[derive(Clone)]
pub struct Fence {
    pub id: BatchId,
    pub marker: Arc<Event>,
}

struct Command {
    effect: PoisonEffect,
    /// `None` for a transfer.
    build: Option<Build>,
    /// The thread that issued it, and that is told if it fails.
    thread: ThreadId,
}

pub struct Batch {
    number: u64,
    queue: Arc<QueueState>,
    /// A command's index is that of its record in the report.
    commands: Vec<Command>,
    /// The batches of other queues that it waits for.
    follows: Vec<BatchId>,
    report: Option<FaultReport>,
    /// Enqueued only when needed, since `clFinish` is quicker.
    marker: Option<Arc<Event>>,
    /// An error if a wait for the batch has failed, since then any of its commands may have failed.
    waits: Outcome,
}

pub struct Timeline {
    /// At most one for each queue.
    open: Vec<Batch>,
    closed: VecDeque<Batch>,
    reports: Reports,
    batches: u64,
}

impl Batch {
    fn id(&self) -> BatchId {
        BatchId { queue: self.queue.id, batch: self.number }
    }

    fn end(&mut self) -> Outcome<Fence> {
        let marker = self.marker.clone().map_or_else(|| self.queue.commands.marker(), Ok)?;
        Ok(Fence { id: self.id(), marker: self.marker.insert(marker).clone() })
    }
}

impl Timeline {
    pub fn new(reports: Reports) -> Self {
        Self { open: Vec::new(), closed: VecDeque::new(), reports, batches: 0 }
    }

    /// Closes the queue's batch if it is full. Returns the fence to wait for if the queue has too many commands pending.
    pub fn make_room(&mut self, queue: &QueueState) -> Outcome<Option<Fence>> {
        let full = self.open.iter().find(|batch| batch.queue.id == queue.id && batch.commands.len() == RECORDS);
        full.map(Batch::id).map(|id| self.end_of(id)).transpose()?;
        let own = |batch: &Batch| batch.queue.id == queue.id;
        let pending =
            self.closed.iter().filter(|batch| own(batch)).map(|batch| batch.commands.len().max(MIN_BATCH_WEIGHT));
        let is_ahead = pending.sum::<usize>() >= MAX_PENDING;
        self.closed.iter_mut().find(|batch| is_ahead && own(batch)).map(Batch::end).transpose()
    }

    /// Has the queue wait for what other queues do with these buffers, and zeroes what would show old data.
    pub fn prepare(&mut self, queue: &Arc<QueueState>, uses: &[BufferUse]) -> Outcome {
        for used in uses {
            let Some(block) = used.block() else { continue };
            let mut history = lock(&block.history);
            let covers_stale = used.access == Access::Overwrite && used.bytes == (0..history.stale_bytes);
            let stale = used.memory().filter(|_| history.stale_bytes > 0 && !covers_stale);
            let access = if stale.is_some() { Access::Update } else { used.access };
            for fence in self.conflicts(&mut history, access, Some(queue))? {
                let follows = &mut self.open_batch(queue).follows;
                if !follows.contains(&fence.id) {
                    queue.commands.wait_for(&fence.marker)?;
                    follows.push(fence.id);
                }
            }
            let id = self.open_batch(queue).id();
            history.reads.retain(|read| access == Access::Read && read.queue != queue.id);
            if access == Access::Read {
                history.reads.push(id);
            } else {
                history.write = Some(id);
            }
            if let Some(memory) = stale {
                queue.commands.zero(memory, history.stale_bytes)?;
                history.stale_bytes = 0;
            }
        }
        Ok(())
    }

    /// The pending commands that this access must follow, except those of the queue `except`.
    pub fn conflicts(
        &mut self,
        history: &mut History,
        access: Access,
        except: Option<&QueueState>,
    ) -> Outcome<Vec<Fence>> {
        history.reads.retain(|read| self.open.iter().chain(&self.closed).any(|batch| batch.id() == *read));
        let ids = history.write.iter().chain(history.reads.iter().filter(|_| access != Access::Read));
        let foreign = ids.filter(|id| except.is_none_or(|queue| queue.id != id.queue));
        foreign.filter_map(|&id| self.end_of(id).transpose()).collect()
    }

    /// The report for the queue's next command, and that command's record in it.
    pub fn next_record(&mut self, queue: &Arc<QueueState>) -> Outcome<(&FaultReport, usize)> {
        let report = match self.open_batch(queue).report.take() {
            Some(report) => report,
            None => self.reports.take_blank()?,
        };
        let batch = self.open_batch(queue);
        Ok((batch.report.insert(report), batch.commands.len()))
    }

    /// Notes a command that the queue has just taken.
    pub fn log(&mut self, queue: &Arc<QueueState>, effect: PoisonEffect, build: Option<Build>) {
        self.open_batch(queue).commands.push(Command { effect, build, thread: thread::current().id() });
    }

    fn open_batch(&mut self, queue: &Arc<QueueState>) -> &mut Batch {
        let at = self.open.iter().position(|batch| batch.queue.id == queue.id).unwrap_or_else(|| {
            self.batches += 1;
            self.open.push(Batch {
                number: self.batches,
                queue: queue.clone(),
                commands: Vec::new(),
                follows: Vec::new(),
                report: None,
                marker: None,
                waits: Ok(()),
            });
            self.open.len() - 1
        });
        &mut self.open[at]
    }

    /// Closes the queue's open batch. The result stands for all its commands so far.
    pub fn close(&mut self, queue: &QueueState) -> BatchId {
        self.closed.extend(self.open.extract_if(.., |batch| batch.queue.id == queue.id));
        BatchId { queue: queue.id, batch: self.batches }
    }

    /// Closes it with a new marker, which also follows the commands that foreign code has put on the queue.
    pub fn mark(&mut self, queue: &Arc<QueueState>) -> Outcome<Fence> {
        let end = self.open_batch(queue).end();
        self.close(queue);
        end
    }

    pub fn close_all(&mut self) -> Outcome<Vec<Fence>> {
        self.closed.extend(self.open.drain(..));
        self.closed.iter_mut().map(Batch::end).collect()
    }

    /// Closes a batch and returns its fence, or `None` if the batch has been retired.
    fn end_of(&mut self, id: BatchId) -> Outcome<Option<Fence>> {
        self.closed.extend(self.open.extract_if(.., |batch| batch.id() == id));
        self.closed.iter_mut().find(|batch| batch.id() == id).map(Batch::end).transpose()
    }

    /// Notes how a wait for the batches up to `through` ended, and retires those of any queue that are over.
    pub fn retire(&mut self, through: BatchId, waited: Outcome) {
        // After a failed wait they may still be running, so they stay until they are seen to have ended.
        for batch in
            self.closed.iter_mut().filter(|batch| batch.queue.id == through.queue && batch.number <= through.batch)
        {
            batch.waits = batch.waits.and(waited);
        }
        let ended = self.endings(waited.is_ok().then_some(through));
        for batch in std::mem::take(&mut self.closed) {
            match outcome_of(&ended, batch.id()) {
                Some(outcome) => self.conclude(batch, outcome),
                None => self.closed.push_back(batch),
            }
        }
    }

    /// The batches that have ended, and how. Each entry also stands for the earlier batches of its queue.
    fn endings(&self, complete: Option<BatchId>) -> Vec<(BatchId, Outcome)> {
        let mut ended = Vec::from_iter(complete.map(|id| (id, Ok(()))));
        let mut followed = Vec::new();
        // Newest first. What a complete batch waited for is over too, even if its marker does not say so, and must be
        // retired with it, or its faults would be missed by a read on the other queue.
        for batch in self.closed.iter().rev() {
            let id = batch.id();
            if outcome_of(&ended, id).is_none() {
                let seen = batch.marker.as_ref().and_then(|marker| marker.ending().ok()?);
                ended.extend(seen.or(followed.contains(&id).then_some(Ok(()))).map(|outcome| (id, outcome)));
            }
            if let Some(Ok(())) = outcome_of(&ended, id) {
                followed.extend_from_slice(&batch.follows);
            }
        }
        ended
    }

    /// Reads an ended batch's report, and updates the poison of each command's buffers in the order in which they ran.
    fn conclude(&mut self, Batch { queue, commands, report, waits, .. }: Batch, outcome: Outcome) {
        let records = waits.and(outcome).and_then(|()| {
            let Some(report) = report else { return Ok(Vec::new()) };
            // SAFETY: the batch is complete, and no other has its report.
            unsafe { self.reports.collect(report, commands.len()) }
        });
        for (index, Command { effect, build, thread }) in commands.into_iter().enumerate() {
            let cause = match &records {
                Ok(records) => {
                    let record = records.get(index).filter(|record| record.is_fault());
                    build.zip(record).map(|(build, &record)| Cause::Fault(build.fault(record)))
                }
                Err(failure) => Some(Cause::Driver(*failure)),
            };
            effect.apply(cause.map(|cause| queue.post(thread, cause)));
        }
    }
}

fn outcome_of(ended: &[(BatchId, Outcome)], BatchId { queue, batch }: BatchId) -> Option<Outcome> {
    ended.iter().find(|(end, _)| end.queue == queue && end.batch >= batch).map(|&(_, outcome)| outcome)
}
