//! An in-order command queue. The driver checks every range against its memory's size.

use std::collections::VecDeque;
use std::ffi::c_void;
use std::ops::Range;
use std::ptr::{null, null_mut};
use std::sync::{Arc, Mutex, OnceLock};

use cl3::OpenClRuntime;
use opencl3::command_queue::{self as cl, CL_QUEUE_PROFILING_ENABLE};
use opencl3::memory::{CL_MAP_READ, CL_MAP_WRITE};
use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING, cl_event};

use super::fill::FillKernel;
use super::{Context, Event, Kernel, Memory, Outcome, Owned, Release, Status, checked, library};
use crate::sync::lock;

const RELEASE: Release = ("clReleaseCommandQueue", cl::release_command_queue);

/// Memory is zeroed with a pattern of this many bytes, since drivers fill slowly with narrower ones.
pub const ZEROING_UNIT: usize = 16;

/// A command's name, and its event.
type Timed = (super::Title, Arc<Event>);

pub struct CommandQueue {
    pub(super) owned: Owned,
    /// On a timed queue, the commands whose times have not been taken yet.
    timed: Option<Mutex<VecDeque<Timed>>>,
    fill_kernel: Arc<OnceLock<FillKernel>>,
}

impl CommandQueue {
    pub fn new(context: &Context, timed: bool) -> Outcome<Self> {
        let properties = if timed { CL_QUEUE_PROFILING_ENABLE } else { 0 };
        // SAFETY: the device is the context's, and the queue is new.
        unsafe {
            let raw = cl::create_command_queue(context.owned.raw(), context.device.handle.0, properties);
            Ok(Self::from_raw(raw.of("clCreateCommandQueue")?, context, timed))
        }
    }

    /// # Safety
    /// The caller gives up one reference to `raw`, an in-order queue of this context.
    pub(super) unsafe fn from_raw(raw: *mut c_void, context: &Context, timed: bool) -> Self {
        // SAFETY: the caller's promise.
        let owned = unsafe { Owned::new(raw, &RELEASE, context.device.deferred) };
        Self { owned, timed: timed.then(Mutex::default), fill_kernel: context.fill_kernel.clone() }
    }

    /// An event costs a microsecond or two, so there is one only if the queue is timed.
    fn enqueue(&self, call: &'static str, name: &str, command: impl Command) -> Outcome {
        if self.timed.is_some() {
            return self.enqueue_with_event(call, Some(name), command).map(drop);
        }
        checked(library().and_then(|cl| command(cl, self.owned.raw(), null_mut()))).of(call)
    }

    /// A command without a name is left out of the timings.
    fn enqueue_with_event(&self, call: &'static str, name: Option<&str>, command: impl Command) -> Outcome<Arc<Event>> {
        let mut raw = null_mut();
        checked(library().and_then(|cl| command(cl, self.owned.raw(), &mut raw))).of(call)?;
        // SAFETY: a command that was accepted has written a new event there.
        let event = Arc::new(unsafe { Event::from_raw(raw, self.owned.deferred) });
        if let (Some(timed), Some(name)) = (&self.timed, name) {
            lock(timed).push_back((super::Title::of(name), event.clone()));
        }
        Ok(event)
    }

    /// Returns once the bytes are on the device. Before OpenCL 3.0, a blocking write promised only to have copied them.
    pub fn write(&self, memory: &Memory, at: usize, bytes: &[u8]) -> Outcome {
        // SAFETY: the call blocks, so `bytes` outlives its use.
        unsafe { self.transfer_in(CL_BLOCKING, memory, at, bytes) }?.wait()
    }

    pub fn read(&self, memory: &Memory, at: usize, bytes: &mut [u8]) -> Outcome {
        self.enqueue("clEnqueueReadBuffer", "read", read_command(CL_BLOCKING, memory, at, bytes))
    }

    /// # Safety
    /// `bytes` must stay readable and unchanged until the command is complete.
    pub unsafe fn start_write(&self, memory: &Memory, at: usize, bytes: *const [u8]) -> Outcome<Arc<Event>> {
        // SAFETY: the caller's promise.
        unsafe { self.transfer_in(CL_NON_BLOCKING, memory, at, bytes) }
    }

    /// # Safety
    /// `bytes` must stay writable and otherwise unused until the command is complete.
    pub unsafe fn start_read(&self, memory: &Memory, at: usize, bytes: *mut [u8]) -> Outcome<Arc<Event>> {
        self.enqueue_with_event("clEnqueueReadBuffer", Some("read"), read_command(CL_NON_BLOCKING, memory, at, bytes))
    }

    unsafe fn transfer_in(&self, blocking: u32, memory: &Memory, at: usize, bytes: *const [u8]) -> Outcome<Arc<Event>> {
        self.enqueue_with_event("clEnqueueWriteBuffer", Some("write"), |cl: &OpenClRuntime, queue, event| {
            cl.clEnqueueWriteBuffer(queue, memory.0.raw(), blocking, at, bytes.len(), bytes.cast(), 0, null(), event)
        })
    }

    /// The pattern's length is a power of two up to 128, and divides both ends of the range.
    pub fn fill(&self, memory: &Memory, bytes: Range<usize>, pattern: &[u8]) -> Outcome {
        if let Some(kernel) = self.fill_kernel.get() {
            // SAFETY: the runtime fills only the bytes of a buffer, or a whole block.
            return unsafe { kernel.fill(self, memory, bytes, pattern) };
        }
        self.enqueue("clEnqueueFillBuffer", "fill", |cl: &OpenClRuntime, queue, event| {
            let memory = memory.0.raw();
            let (start, len) = (pattern.as_ptr().cast(), pattern.len());
            cl.clEnqueueFillBuffer(queue, memory, start, len, bytes.start, bytes.len(), 0, null(), event)
        })
    }

    /// Zeroes `len` bytes, rounded up to a multiple of [`ZEROING_UNIT`].
    pub fn zero(&self, memory: &Memory, len: usize) -> Outcome {
        self.fill(memory, 0..len.next_multiple_of(ZEROING_UNIT), &[0; ZEROING_UNIT])
    }

    pub fn copy(&self, from: &Memory, bytes: Range<usize>, to: &Memory, at: usize) -> Outcome {
        self.enqueue("clEnqueueCopyBuffer", "copy", |cl: &OpenClRuntime, queue, event| {
            cl.clEnqueueCopyBuffer(queue, from.0.raw(), to.0.raw(), bytes.start, at, bytes.len(), 0, null(), event)
        })
    }

    /// Waits until the bytes are at the address that it returns.
    pub fn map(&self, memory: &Memory, bytes: Range<usize>, writable: bool) -> Outcome<*mut u8> {
        let access = if writable { CL_MAP_READ | CL_MAP_WRITE } else { CL_MAP_READ };
        let mut start = null_mut();
        self.enqueue("clEnqueueMapBuffer", "map", |cl: &OpenClRuntime, queue, event| {
            let memory = memory.0.raw();
            let (at, len) = (bytes.start, bytes.len());
            let mut status = 0;
            start =
                cl.clEnqueueMapBuffer(queue, memory, CL_BLOCKING, access, at, len, 0, null(), event, &mut status)?;
            Some(status)
        })?;
        Ok(start.cast())
    }

    /// # Safety
    /// `start` is a mapping of this memory, and is not used again.
    pub unsafe fn unmap(&self, memory: &Memory, start: *mut u8) -> Outcome {
        self.enqueue("clEnqueueUnmapMemObject", "unmap", |cl: &OpenClRuntime, queue, event| {
            cl.clEnqueueUnmapMemObject(queue, memory.0.raw(), start.cast(), 0, null(), event)
        })
    }

    /// Without a `group`, the driver picks one.
    ///
    /// # Safety
    /// With the arguments that are set, the kernel must stay within its memory on this grid.
    pub unsafe fn launch(&self, kernel: &Kernel, name: &str, grid: [usize; 3], group: Option<[usize; 3]>) -> Outcome {
        let dimensions = grid.iter().rposition(|side| *side > 1).map_or(1, |last| last as u32 + 1);
        let (grid, group) = (grid.as_ptr(), group.as_ref().map_or(null(), |group| group.as_ptr()));
        self.enqueue("clEnqueueNDRangeKernel", name, |cl: &OpenClRuntime, queue, event| {
            cl.clEnqueueNDRangeKernel(queue, kernel.owned.raw(), dimensions, null(), grid, group, 0, null(), event)
        })
    }

    /// The work-items at the end of a 1-dimensional launch, each in a group of its own. They are left out of the timings.
    ///
    /// # Safety
    /// As for [`Self::launch`].
    pub unsafe fn launch_rest(&self, kernel: &Kernel, items: Range<usize>) -> Outcome {
        let (queue, kernel) = (self.owned.raw(), kernel.owned.raw());
        let count = items.len();
        let status = library().and_then(|cl| {
            cl.clEnqueueNDRangeKernel(queue, kernel, 1, &items.start, &count, &1, 0, null(), null_mut())
        });
        checked(status).of("clEnqueueNDRangeKernel")
    }

    /// An event that completes after all commands so far. They are flushed, or another queue could wait for them for ever.
    pub fn marker(&self) -> Outcome<Arc<Event>> {
        let marker =
            self.enqueue_with_event("clEnqueueMarkerWithWaitList", None, |cl: &OpenClRuntime, queue, event| {
                cl.clEnqueueMarkerWithWaitList(queue, 0, null(), event)
            })?;
        self.flush().map(|()| marker)
    }

    /// Holds later commands back until the event, which is of the same context.
    pub fn wait_for(&self, event: &Event) -> Outcome {
        let status =
            library().and_then(|cl| cl.clEnqueueBarrierWithWaitList(self.owned.raw(), 1, &event.0.raw(), null_mut()));
        checked(status).of("clEnqueueBarrierWithWaitList")
    }

    pub fn flush(&self) -> Outcome {
        cl::flush(self.owned.raw()).of("clFlush")
    }

    pub fn finish(&self) -> Outcome {
        cl::finish(self.owned.raw()).of("clFinish")
    }

    /// Hands over the names and spans of the timed commands that are complete.
    pub fn take_timings(&self, mut record: impl FnMut(super::Title, Range<u64>)) -> Outcome {
        let Some(mut timed) = self.timed.as_ref().map(lock) else { return Ok(()) };
        while let Some((name, event)) = timed.pop_front_if(|(_, event)| !event.is_pending()) {
            record(name, event.span()?);
        }
        Ok(())
    }
}

/// Calls a `clEnqueue` function with the queue and the place for its event.
trait Command: FnOnce(&OpenClRuntime, *mut c_void, *mut cl_event) -> Option<i32> {}
impl<F: FnOnce(&OpenClRuntime, *mut c_void, *mut cl_event) -> Option<i32>> Command for F {}

fn read_command(blocking: u32, memory: &Memory, at: usize, bytes: *mut [u8]) -> impl Command {
    move |cl: &OpenClRuntime, queue, event| {
        cl.clEnqueueReadBuffer(queue, memory.0.raw(), blocking, at, bytes.len(), bytes.cast(), 0, null(), event)
    }
}
