//! The memory that a batch of launches writes its faults to: a record for each launch.

use super::Context;
use crate::driver::{Alarm, Memory, Outcome};
use crate::link::Record;

pub const RECORDS: usize = 256;
const BYTES: usize = RECORDS * size_of::<Record>();

pub struct Report {
    pub records: Memory,
    pub alarm: Option<Alarm>,
}

impl Report {
    pub fn new(context: &Context) -> Outcome<Self> {
        let records = context.driver.allocate(BYTES)?;
        blank(context, &records)?;
        Ok(Self { records, alarm: Alarm::new(context.device, &context.driver, &context.service)? })
    }

    /// The first `count` records, or none if all are blank. Afterwards it is blank.
    ///
    /// # Safety
    /// Every launch that has this report must be complete.
    pub unsafe fn take(&mut self, context: &Context, count: usize) -> Outcome<Vec<Record>> {
        // SAFETY: the caller's promise, and `self` is borrowed mutably.
        if self.alarm.as_ref().is_some_and(|alarm| unsafe { !alarm.take() }) {
            return Ok(Vec::new());
        }
        let mut words = vec![[0u64; 4]; count.max(1)];
        context.service.read(&self.records, 0, bytemuck::cast_slice_mut(&mut words))?;
        if words.iter().all(|record| *record == [0; 4]) {
            return Ok(Vec::new());
        }
        blank(context, &self.records)?;
        Ok(words.into_iter().map(Record::from_words).collect())
    }
}

fn blank(context: &Context, records: &Memory) -> Outcome {
    context.service.zero(records, BYTES).and_then(|()| context.service.finish())
}
