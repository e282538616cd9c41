//! The pending commands of all queues on a context: what must wait for what, and what each did once it is complete.
//!
//! A queue's commands form batches. A batch is closed when it is full, or when something has to wait for it. So a
//! batch depends only on batches that were closed before it, and in that order they are retired.

use std::collections::VecDeque;
use std::sync::Arc;

use super::Context;
use super::lane::Lane;
use super::report::{RECORDS, Report};
use crate::driver::{Event, Outcome};
use crate::link::{Program, describe_fault};
use crate::memory::{Access, Cause, Effect, Use, lock};

/// A driver keeps each pending command in memory, so a queue may run only about this far ahead.
const MOST_PENDING: usize = 2048;
/// A batch holds a report and an event, so it counts as at least this many commands.
const LEAST_WEIGHT: usize = 32;

/// A batch on a queue. Later batches have greater numbers.
#[derive(Clone, Copy, PartialEq)]
pub struct Stamp {
    lane: u64,
    batch: u64,
}

/// The end of a batch, and of all before it on its queue.
#[derive(Clone)]
pub struct Point {
    pub stamp: Stamp,
    pub marker: Arc<Event>,
}

/// The commands that last used a block of memory. OpenCL orders whole buffers, so there are no ranges here.
#[derive(Default)]
pub struct History {
    write: Option<Stamp>,
    /// Since that write; one for each queue.
    reads: Vec<Stamp>,
    /// How many bytes still hold an earlier buffer's data.
    pub stale_bytes: usize,
}

pub struct Batch {
    number: u64,
    lane: Arc<Lane>,
    /// A command's index is that of its record in the report.
    commands: Vec<(Effect, Option<&'static Program>)>,
    /// The batches of other queues that it waits for.
    follows: Vec<Stamp>,
    report: Option<Report>,
    /// Enqueued only when needed, since `clFinish` is quicker.
    marker: Option<Arc<Event>>,
    /// A wait for it has failed, so any of its commands may have.
    doubt: Outcome,
}

#[derive(Default)]
pub struct Timeline {
    /// At most one for each queue.
    open: Vec<Batch>,
    closed: VecDeque<Batch>,
    spare_reports: Vec<Report>,
    batches: u64,
}

impl Batch {
    fn stamp(&self) -> Stamp {
        Stamp { lane: self.lane.id, batch: self.number }
    }

    fn end(&mut self) -> Outcome<Point> {
        let marker = self.marker.clone().map_or_else(|| self.lane.commands.marker(), Ok)?;
        Ok(Point { stamp: self.stamp(), marker: self.marker.insert(marker).clone() })
    }
}

impl Timeline {
    /// What the queue must wait for, if anything, before it takes another command.
    pub fn make_room(&mut self, lane: &Lane) -> Outcome<Option<Point>> {
        let full = self.open.iter().find(|batch| batch.lane.id == lane.id && batch.commands.len() == RECORDS);
        full.map(Batch::stamp).map(|stamp| self.end_of(stamp)).transpose()?;
        let own = |batch: &Batch| batch.lane.id == lane.id;
        let pending = self.closed.iter().filter(|batch| own(batch)).map(|batch| batch.commands.len().max(LEAST_WEIGHT));
        let is_ahead = pending.sum::<usize>() >= MOST_PENDING;
        self.closed.iter_mut().find(|batch| is_ahead && own(batch)).map(Batch::end).transpose()
    }

    /// Has the queue wait for what other queues do with these buffers, and zeroes what would show old data.
    pub fn prepare(&mut self, lane: &Arc<Lane>, uses: &[Use]) -> Outcome {
        for used in uses {
            let Some(block) = used.block() else { continue };
            let mut history = lock(&block.history);
            let covers_stale = used.access == Access::Overwrite && used.bytes == (0..history.stale_bytes);
            let stale = used.memory().filter(|_| history.stale_bytes > 0 && !covers_stale);
            let access = if stale.is_some() { Access::Update } else { used.access };
            for point in self.conflicts(&mut history, access, Some(lane))? {
                let follows = &mut self.open_batch(lane).follows;
                if !follows.contains(&point.stamp) {
                    lane.commands.wait_for(&point.marker)?;
                    follows.push(point.stamp);
                }
            }
            let stamp = self.open_batch(lane).stamp();
            history.reads.retain(|read| access == Access::Read && read.lane != lane.id);
            if access == Access::Read {
                history.reads.push(stamp);
            } else {
                history.write = Some(stamp);
            }
            if let Some(memory) = stale {
                lane.commands.zero(memory, history.stale_bytes)?;
                history.stale_bytes = 0;
            }
        }
        Ok(())
    }

    /// The pending commands that this access must follow, but for those of the queue `except`.
    pub fn conflicts(&mut self, history: &mut History, access: Access, except: Option<&Lane>) -> Outcome<Vec<Point>> {
        history.reads.retain(|read| self.open.iter().chain(&self.closed).any(|batch| batch.stamp() == *read));
        let stamps = history.write.iter().chain(history.reads.iter().filter(|_| access != Access::Read));
        let foreign = stamps.filter(|stamp| except.is_none_or(|lane| lane.id != stamp.lane));
        foreign.filter_map(|&stamp| self.end_of(stamp).transpose()).collect()
    }

    /// The report for the queue's next command, and that command's record in it.
    pub fn next_record(&mut self, context: &Context, lane: &Arc<Lane>) -> Outcome<(&Report, usize)> {
        let report = match self.open_batch(lane).report.take().or_else(|| self.spare_reports.pop()) {
            Some(report) => report,
            None => Report::new(context)?,
        };
        let batch = self.open_batch(lane);
        Ok((batch.report.insert(report), batch.commands.len()))
    }

    /// Notes a command that the queue has just taken.
    pub fn log(&mut self, lane: &Arc<Lane>, effect: Effect, program: Option<&'static Program>) {
        self.open_batch(lane).commands.push((effect, program));
    }

    fn open_batch(&mut self, lane: &Arc<Lane>) -> &mut Batch {
        let at = self.open.iter().position(|batch| batch.lane.id == lane.id).unwrap_or_else(|| {
            self.batches += 1;
            self.open.push(Batch {
                number: self.batches,
                lane: lane.clone(),
                commands: Vec::new(),
                follows: Vec::new(),
                report: None,
                marker: None,
                doubt: Ok(()),
            });
            self.open.len() - 1
        });
        &mut self.open[at]
    }

    /// Closes the queue's open batch. The stamp stands for all its commands so far.
    pub fn close(&mut self, lane: &Lane) -> Stamp {
        self.closed.extend(self.open.extract_if(.., |batch| batch.lane.id == lane.id));
        Stamp { lane: lane.id, batch: self.batches }
    }

    /// The same, with a marker that also follows commands which others have put on the queue.
    pub fn mark(&mut self, lane: &Arc<Lane>) -> Outcome<Point> {
        let end = self.open_batch(lane).end();
        self.close(lane);
        end
    }

    pub fn close_all(&mut self) -> Outcome<Vec<Point>> {
        self.closed.extend(self.open.drain(..));
        self.closed.iter_mut().map(Batch::end).collect()
    }

    /// `None` if the batch has been retired.
    fn end_of(&mut self, stamp: Stamp) -> Outcome<Option<Point>> {
        self.closed.extend(self.open.extract_if(.., |batch| batch.stamp() == stamp));
        self.closed.iter_mut().find(|batch| batch.stamp() == stamp).map(Batch::end).transpose()
    }

    /// Notes how a wait for the batches up to `through` ended, and retires those of any queue that are over.
    pub fn retire(&mut self, context: &Context, through: Stamp, waited: Outcome) {
        // After a failed wait they may still be running, so they stay until they are seen to have ended.
        for batch in
            self.closed.iter_mut().filter(|batch| batch.lane.id == through.lane && batch.number <= through.batch)
        {
            batch.doubt = batch.doubt.and(waited);
        }
        let ended = self.endings(waited.is_ok().then_some(through));
        for batch in std::mem::take(&mut self.closed) {
            match outcome_of(&ended, batch.stamp()) {
                Some(outcome) => self.conclude(context, batch, outcome),
                None => self.closed.push_back(batch),
            }
        }
    }

    /// The batches that are over, each standing for all before it on its queue.
    fn endings(&self, complete: Option<Stamp>) -> Vec<(Stamp, Outcome)> {
        let (mut ended, mut followed) = (Vec::from_iter(complete.map(|stamp| (stamp, Ok(())))), Vec::new());
        // Newest first. What a complete batch waited for is over too, even if its marker does not say so, and must be
        // retired with it, or its faults would be missed by a read on the other queue.
        for batch in self.closed.iter().rev() {
            let stamp = batch.stamp();
            if outcome_of(&ended, stamp).is_none() {
                let seen = batch.marker.as_ref().and_then(|marker| marker.ending().ok()?);
                ended.extend(seen.or(followed.contains(&stamp).then_some(Ok(()))).map(|outcome| (stamp, outcome)));
            }
            if let Some(Ok(())) = outcome_of(&ended, stamp) {
                followed.extend_from_slice(&batch.follows);
            }
        }
        ended
    }

    fn conclude(&mut self, context: &Context, Batch { lane, commands, report, doubt, .. }: Batch, outcome: Outcome) {
        let records = doubt.and(outcome).and_then(|()| {
            let Some(mut report) = report else { return Ok(Vec::new()) };
            // SAFETY: the batch is complete, and no other has its report.
            let records = unsafe { report.take(context, commands.len()) }?;
            self.spare_reports.push(report);
            Ok(records)
        });
        for (index, (effect, program)) in commands.into_iter().enumerate() {
            let cause = match &records {
                Ok(records) => {
                    let record = records.get(index).filter(|record| record.is_fault());
                    program.zip(record).map(|(program, &record)| Cause::Fault(describe_fault(program, record)))
                }
                Err(failure) => Some(Cause::Driver(*failure)),
            };
            effect.apply(cause.map(|cause| lane.post(effect.thread, cause)));
        }
    }
}

fn outcome_of(ended: &[(Stamp, Outcome)], Stamp { lane, batch }: Stamp) -> Option<Outcome> {
    ended.iter().find(|(end, _)| end.lane == lane && end.batch >= batch).map(|&(_, outcome)| outcome)
}
