//! Host memory that a device can copy from and to at full speed: a buffer of the driver's, kept mapped.

use std::sync::Arc;

use super::{CommandQueue, Context, Handle, Memory, Outcome};

pub struct PinnedMemory {
    pub(super) memory: Memory,
    start: Handle,
    len: usize,
    commands: Arc<CommandQueue>,
}

impl PinnedMemory {
    /// Zeroed. `commands` maps it and unmaps it.
    pub fn new(context: &Context, commands: &Arc<CommandQueue>, len: usize) -> Outcome<Self> {
        Self::mapping(context.allocate_on_host(len)?, commands, len)
    }

    pub(super) fn mapping(memory: Memory, commands: &Arc<CommandQueue>, len: usize) -> Outcome<Self> {
        let start = commands.map(&memory, 0..len, true)?;
        // SAFETY: so many bytes have just been mapped for writing.
        unsafe { start.write_bytes(0, len) };
        Ok(Self { memory, start: Handle(start.cast()), len, commands: commands.clone() })
    }

    pub fn bytes(&self) -> *mut [u8] {
        std::ptr::slice_from_raw_parts_mut(self.start.0.cast(), self.len)
    }
}

impl Drop for PinnedMemory {
    fn drop(&mut self) {
        // SAFETY: `start` is this memory's mapping, and goes with `self`.
        let unmapped = unsafe { self.commands.unmap(&self.memory, self.start.0.cast()) };
        self.memory.0.deferred.keep(unmapped.and_then(|()| self.commands.finish()));
    }
}
