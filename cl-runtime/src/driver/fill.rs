//! Filling memory with a kernel, where the driver's own fill is wrong. That has been reported of Apple's.

use std::ops::Range;
use std::sync::Mutex;

use super::{CommandQueue, Context, Kernel, Memory, Outcome, Program};
use crate::sync::lock;

/// The longest pattern that OpenCL fills with.
pub const WIDEST_PATTERN: usize = 128;
/// The bytes that one work-item of `fill.cl` writes.
const BYTES_PER_ITEM: usize = 16;
const GROUP: usize = 64;

pub struct FillKernel(Mutex<Kernel>);

impl FillKernel {
    fn new(context: &Context) -> Outcome<Self> {
        let program = Program::from_source(context, include_str!("fill.cl"))?;
        program.build(c"-cl-std=CL1.2")?;
        Ok(Self(Mutex::new(program.kernel(c"fill")?)))
    }

    /// As [`CommandQueue::fill`].
    ///
    /// # Safety
    /// The range must lie inside the memory.
    pub(super) unsafe fn fill(
        &self,
        queue: &CommandQueue,
        memory: &Memory,
        bytes: Range<usize>,
        pattern: &[u8],
    ) -> Outcome {
        let (mut kernel, pattern) = (lock(&self.0), pattern.repeat(WIDEST_PATTERN / pattern.len()));
        let group = GROUP.min(kernel.max_group_size);
        let items = bytes.len().div_ceil(BYTES_PER_ITEM).next_multiple_of(group);
        // SAFETY: these are the parameters in `fill.cl`, whose kernel writes only inside the range.
        unsafe {
            kernel.set_memory(0, Some(memory))?;
            kernel.set_value(1, &bytes.start.to_ne_bytes())?;
            kernel.set_value(2, &bytes.len().to_ne_bytes())?;
            kernel.set_value(3, &pattern[..])?;
            queue.launch(&kernel, "fill", [items, 1, 1], Some([group, 1, 1]))
        }
    }
}

impl Context {
    /// Tries the driver's fills with each length of pattern. If one is wrong, the context's queues use a kernel instead.
    pub fn test_fills(&self, queue: &CommandQueue) -> Outcome {
        let pattern: [u8; WIDEST_PATTERN] = std::array::from_fn(|at| at as u8 + 1);
        let lengths = (0..=WIDEST_PATTERN.ilog2()).map(|power| 1 << power);
        // Each fill covers the middle three of five patterns' room.
        let part_bytes = 5 * WIDEST_PATTERN;
        let mut expected = vec![0; lengths.clone().count() * part_bytes];
        let memory = self.allocate(expected.len())?;
        queue.write(&memory, 0, &expected)?;
        for (part, len) in lengths.enumerate() {
            let bytes = part * part_bytes + len..part * part_bytes + 4 * len;
            expected[bytes.clone()].copy_from_slice(&pattern[..len].repeat(3));
            queue.fill(&memory, bytes, &pattern[..len])?;
        }
        let mut found = vec![0; expected.len()];
        queue.read(&memory, 0, &mut found)?;
        if found != expected {
            let kernel = FillKernel::new(self)?;
            self.fill_kernel.get_or_init(|| kernel);
        }
        Ok(())
    }
}
