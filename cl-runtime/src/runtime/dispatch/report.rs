//! The memory that a batch of launches writes its faults to: a record for each launch.

use std::sync::Arc;

use crate::compiler::emit::Record;
use crate::driver::{Alarm, CommandQueue, Context, Device, Memory, Outcome};

/// The records in a report, and so the most commands in a batch.
pub const RECORDS: usize = 256;
const BYTES: usize = RECORDS * size_of::<Record>();

pub struct FaultReport {
    pub records: Memory,
    pub alarm: Option<Alarm>,
}

/// Makes a context's reports, reads them, and keeps the blank ones for later batches.
pub struct Reports {
    device: &'static Device,
    context: Arc<Context>,
    commands: Arc<CommandQueue>,
    spare: Vec<FaultReport>,
}

impl Reports {
    pub fn new(device: &'static Device, context: Arc<Context>, commands: Arc<CommandQueue>) -> Self {
        Self { device, context, commands, spare: Vec::new() }
    }

    pub fn take_blank(&mut self) -> Outcome<FaultReport> {
        if let Some(report) = self.spare.pop() {
            return Ok(report);
        }
        let records = self.context.allocate(BYTES)?;
        self.blank(&records)?;
        Ok(FaultReport { records, alarm: Alarm::new(self.device, &self.context, &self.commands)? })
    }

    /// Takes a report back, and returns its first `count` records, or none if all are blank.
    ///
    /// # Safety
    /// Every launch that has this report must be complete.
    pub unsafe fn collect(&mut self, report: FaultReport, count: usize) -> Outcome<Vec<Record>> {
        // SAFETY: the caller's promise, and the report is owned here.
        let may_hold_faults = report.alarm.as_ref().is_none_or(|alarm| unsafe { alarm.take() });
        let records = if may_hold_faults { self.read(&report.records, count)? } else { Vec::new() };
        self.spare.push(report);
        Ok(records)
    }

    /// Leaves the memory blank.
    fn read(&self, records: &Memory, count: usize) -> Outcome<Vec<Record>> {
        let mut words = vec![[0u64; 4]; count.max(1)];
        self.commands.read(records, 0, bytemuck::cast_slice_mut(&mut words))?;
        if words.iter().all(|record| *record == [0; 4]) {
            return Ok(Vec::new());
        }
        self.blank(records)?;
        Ok(words.into_iter().map(Record::from_words).collect())
    }

    fn blank(&self, records: &Memory) -> Outcome {
        self.commands.zero(records, BYTES).and_then(|()| self.commands.finish())
    }
}
