//! The device's side of a queue: its commands, its kernels, and the report that they write a fault to.

use std::collections::HashMap;
use std::sync::Mutex;

use super::grid::Sizes;
use super::launch::{Argument, Content};
use crate::driver::{Alarm, CommandQueue, Context, DeviceId, Event, Kernel};
use crate::link::{Program, Report, describe_fault};
use crate::memory::{Block, Pool, lock};
use crate::{Device, Result};

/// A driver keeps each pending launch in memory, so a program may run only about twice this far ahead.
const LAUNCHES_PER_WAIT: u64 = 1024;

pub struct Stream {
    pub commands: CommandQueue,
    pub pool: Pool,
    context: &'static Context,
    /// `None` only while dropping.
    report: Option<Block>,
    alarm: Option<Alarm>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// A kernel's number in a report is its index here, plus 1.
    kernels: Vec<(&'static Program, Kernel)>,
    /// By the program's address.
    indices: HashMap<usize, usize>,
    launches: u64,
    launches_checked: u64,
    milestone: Option<Event>,
}

impl Stream {
    pub fn new(device: &Device, id: DeviceId) -> Result<Self> {
        let context = Context::of(id, device.kind)?;
        let (commands, pool) = (CommandQueue::new(context)?, Pool::new(context, device.max_allocation));
        let report = Some(pool.take(size_of::<Report>(), |memory| commands.zero(memory, size_of::<Report>()))?);
        let mut stream = Self { commands, pool, context, report, alarm: None, state: Mutex::default() };
        stream.alarm = Alarm::new(context, &stream.commands)?;
        Ok(stream)
    }

    pub(super) fn launch(&self, program: &'static Program, sizes: Sizes, arguments: &[Argument]) -> Result<()> {
        let mut state = lock(&self.state);
        let address = std::ptr::from_ref(program).addr();
        let index = match state.indices.get(&address) {
            Some(&index) => index,
            None => {
                let index = state.kernels.len();
                state.kernels.push((program, self.context.kernel(program)?));
                state.indices.insert(address, index);
                index
            }
        };
        let is_milestone = (state.launches + 1).is_multiple_of(LAUNCHES_PER_WAIT);
        let kernel = &mut state.kernels[index].1;
        let ([width, height, depth], group) = (sizes.grid, sizes.group_within(kernel.max_group_size));
        let padded = sizes.rounded_up(group);
        let launch = [width, height, depth, (index + 1) | usize::from(padded != sizes.grid) << 32];
        let mut positions = 0..;
        let mut next = || positions.next().unwrap_or_default();
        // SAFETY: the macro writes the kernel's parameters and `arguments` from one signature, in one order, and the
        // linker has given each value's C type its layout on the host. The kernel checks its indices against the
        // lengths set here, and an element parameter's buffer is as long as the grid.
        let event = unsafe {
            for argument in arguments {
                match argument.content {
                    Content::Value(bytes) => kernel.set_value(next(), bytes)?,
                    Content::Buffer { memory, len, .. } => {
                        kernel.set_memory(next(), memory)?;
                        len.map_or(Ok(()), |len| kernel.set_value(next(), &len.to_ne_bytes()))?;
                    }
                }
            }
            kernel.set_value(next(), bytemuck::bytes_of(&launch))?;
            kernel.set_memory(next(), self.report.as_ref().map(|report| &report.memory))?;
            kernel.set_memory(next(), self.alarm.as_ref().map(|alarm| &alarm.memory))?;
            self.commands.launch(kernel, padded, group, is_milestone)?
        };
        state.launches += 1;
        event.and_then(|event| state.milestone.replace(event)).map_or(Ok(()), Event::wait)
    }

    /// Waits for the launches so far.
    pub fn take_fault(&self) -> Result<()> {
        self.pool.take_failure()?;
        let mut state = lock(&self.state);
        let Some(Block { memory, .. }) = self.report.as_ref().filter(|_| state.launches > state.launches_checked)
        else {
            return Ok(());
        };
        if let Some(alarm) = &self.alarm {
            self.commands.finish()?;
            // SAFETY: the queue is idle, and the lock keeps it so.
            if unsafe { !alarm.is_raised() } {
                state.launches_checked = state.launches;
                return Ok(());
            }
        }
        let mut words = [0; 4];
        self.commands.read(memory, bytemuck::bytes_of_mut(&mut words))?;
        state.launches_checked = state.launches;
        let report = Report::from_words(words);
        let Some(&(program, _)) = (report.kernel as usize).checked_sub(1).and_then(|index| state.kernels.get(index))
        else {
            return Ok(());
        };
        self.commands.zero(memory, size_of::<Report>())?;
        // SAFETY: the read has waited for every kernel, and the lock holds back new ones.
        self.alarm.iter().for_each(|alarm| unsafe { alarm.lower() });
        Err(describe_fault(program, report).into())
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.report.take().into_iter().for_each(|report| self.pool.give_back(report));
        // No caller is left to tell of an error.
        let _ = self.alarm.take().map(|alarm| alarm.release(&self.commands));
        let _ = lock(&self.state).milestone.take().map(Event::release);
    }
}
