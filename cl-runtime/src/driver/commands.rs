//! An in-order command queue.

use std::ptr::{null, null_mut};

use opencl3::command_queue as cl;
use opencl3::event::{release_event, wait_for_events};
use opencl3::types::CL_BLOCKING;

use super::{Context, Handle, Kernel, Memory, Status, checked, library};
use crate::Result;

pub struct CommandQueue(pub(super) Handle);

/// Must be given back by [`Event::release`] or [`Event::wait`].
#[must_use]
pub struct Event(pub(super) Handle);

impl CommandQueue {
    pub fn new(context: &Context) -> Result<Self> {
        // SAFETY: the device is the context's.
        let handle = unsafe { cl::create_command_queue(context.handle.0, context.device.handle.0, 0) };
        Ok(Self(Handle(handle.of("clCreateCommandQueue")?)))
    }

    pub fn write(&self, memory: &Memory, bytes: &[u8]) -> Result<()> {
        // SAFETY: the call blocks, so `bytes` outlives it, and the driver checks the memory's size.
        let event = unsafe {
            cl::enqueue_write_buffer(
                self.0.0,
                memory.0.0,
                CL_BLOCKING,
                0,
                bytes.len(),
                bytes.as_ptr().cast(),
                0,
                null(),
            )
        };
        Event(Handle(event.of("clEnqueueWriteBuffer")?)).release()
    }

    pub fn read(&self, memory: &Memory, bytes: &mut [u8]) -> Result<()> {
        let (len, start) = (bytes.len(), bytes.as_mut_ptr().cast());
        // SAFETY: the call blocks, so `bytes` outlives it, and the driver checks the memory's size.
        let event = unsafe { cl::enqueue_read_buffer(self.0.0, memory.0.0, CL_BLOCKING, 0, len, start, 0, null()) };
        Event(Handle(event.of("clEnqueueReadBuffer")?)).release()
    }

    /// Zeroes `len` bytes, rounded up to a multiple of 16.
    pub fn zero(&self, memory: &Memory, len: usize) -> Result<()> {
        let (pattern, len) = ([0u8; 16], len.next_multiple_of(16));
        // SAFETY: the driver copies the pattern, and checks the memory's size.
        let event = unsafe {
            cl::enqueue_fill_buffer(self.0.0, memory.0.0, pattern.as_ptr().cast(), pattern.len(), 0, len, 0, null())
        };
        Event(Handle(event.of("clEnqueueFillBuffer")?)).release()
    }

    /// An event costs a microsecond or two, so there is one only if it is wanted.
    ///
    /// # Safety
    /// With the arguments that are set, the kernel must stay within its memory on this grid.
    pub unsafe fn launch(
        &self,
        kernel: &Kernel,
        grid: [usize; 3],
        group: [usize; 3],
        wants_event: bool,
    ) -> Result<Option<Event>> {
        let dimensions = if grid[1..] == [1, 1] { 1 } else { 3 };
        let (grid, group, mut event) = (grid.as_ptr(), group.as_ptr(), null_mut());
        let slot = if wants_event { &raw mut event } else { null_mut() };
        let status = library().and_then(|cl| {
            cl.clEnqueueNDRangeKernel(self.0.0, kernel.handle.0, dimensions, null(), grid, group, 0, null(), slot)
        });
        checked(status).of("clEnqueueNDRangeKernel")?;
        Ok(wants_event.then_some(Event(Handle(event))))
    }

    pub fn finish(&self) -> Result<()> {
        cl::finish(self.0.0).of("clFinish")
    }
}

impl Drop for CommandQueue {
    fn drop(&mut self) {
        // A driver that is still at work when the process exits can crash it. No caller is left to tell of an error.
        let _ = self.finish();
        // SAFETY: `self` owns the one reference.
        let _ = unsafe { cl::release_command_queue(self.0.0) };
    }
}

impl Event {
    pub fn wait(self) -> Result<()> {
        let waited = wait_for_events(&[self.0.0]).of("clWaitForEvents");
        waited.and(self.release())
    }

    pub fn release(self) -> Result<()> {
        // SAFETY: `self` owns the one reference, and is consumed.
        unsafe { release_event(self.0.0) }.of("clReleaseEvent")
    }
}
