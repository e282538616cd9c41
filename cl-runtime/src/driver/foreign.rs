//! opencl3's objects, in and out. Each side holds a reference of its own.

use opencl3::command_queue::{self, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, retain_command_queue};
use opencl3::context::context::{CL_CONTEXT_DEVICES, get_context_info, retain_context};
use opencl3::memory::{
    self, CL_MEM_HOST_NO_ACCESS, CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_WRITE_ONLY, CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY,
    ClMem, retain_mem_object,
};
use opencl3::types::{cl_context, cl_device_id};

use super::{CommandQueue, Context, DeviceId, Memory, Outcome, Status};

/// The most dimensions of a launch, which opencl3 keeps with each queue. Every device has at least these.
const GRID_DIMENSIONS: u32 = 3;

/// A command queue that the user made with opencl3, with its context and device.
pub struct ForeignQueue<'a> {
    queue: &'a command_queue::CommandQueue,
    context: cl_context,
    device: cl_device_id,
    pub in_order: bool,
}

impl<'a> ForeignQueue<'a> {
    pub fn of(queue: &'a command_queue::CommandQueue) -> Outcome<Self> {
        const CALL: &str = "clGetCommandQueueInfo";
        let in_order = queue.properties().of(CALL)? & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0;
        Ok(Self { queue, context: queue.context().of(CALL)?, device: queue.device().of(CALL)?, in_order })
    }

    pub fn is_on(&self, device: DeviceId) -> bool {
        device.handle.0 == self.device
    }

    /// The queue's context. `device` must be the queue's device.
    pub fn context(&self, device: DeviceId) -> Outcome<Context> {
        // SAFETY: the queue keeps its context alive.
        unsafe { Context::retained(self.context, device) }
    }

    /// The queue itself. `context` must be the queue's context.
    pub fn commands(&self, context: &Context) -> Outcome<CommandQueue> {
        // SAFETY: the queue is alive, and the reference is new.
        unsafe {
            retain_command_queue(self.queue.get()).of("clRetainCommandQueue")?;
            Ok(CommandQueue::from_raw(self.queue.get(), context, false))
        }
    }
}

impl DeviceId {
    pub fn is_first_of(self, context: &opencl3::context::Context) -> bool {
        context.devices().first() == Some(&self.handle.0)
    }
}

impl Context {
    /// `device` is one of the context's.
    pub fn from_opencl3(context: &opencl3::context::Context, device: DeviceId) -> Outcome<Self> {
        // SAFETY: the context is alive.
        unsafe { Self::retained(context.get(), device) }
    }

    /// # Safety
    /// `raw` is a live context.
    unsafe fn retained(raw: cl_context, device: DeviceId) -> Outcome<Self> {
        // SAFETY: the caller's promise, and the reference is new.
        unsafe { retain_context(raw).of("clRetainContext").map(|()| Self::from_raw(raw, device)) }
    }

    pub fn is(&self, other: &Self) -> bool {
        (self.owned.handle, self.device.handle) == (other.owned.handle, other.device.handle)
    }

    pub fn to_opencl3(&self) -> Outcome<opencl3::context::Context> {
        let devices =
            Vec::<isize>::from(get_context_info(self.owned.raw(), CL_CONTEXT_DEVICES).of("clGetContextInfo")?);
        let devices =
            Vec::from_iter(devices.into_iter().map(|id| std::ptr::with_exposed_provenance_mut(id.cast_unsigned())));
        // SAFETY: the context is alive.
        unsafe { retain_context(self.owned.raw()) }.of("clRetainContext")?;
        Ok(opencl3::context::Context::new(self.owned.raw(), &devices))
    }

    /// The memory and its size, or why it cannot be a buffer of ours.
    pub fn adopt<T>(&self, buffer: &memory::Buffer<T>) -> Outcome<Result<(Memory, usize), &'static str>> {
        const CALL: &str = "clGetMemObjectInfo";
        const RESTRICTIONS: u64 = CL_MEM_READ_ONLY
            | CL_MEM_WRITE_ONLY
            | CL_MEM_HOST_NO_ACCESS
            | CL_MEM_HOST_READ_ONLY
            | CL_MEM_HOST_WRITE_ONLY;
        if buffer.context().of(CALL)? != self.owned.raw() {
            return Ok(Err("the buffer belongs to another context: adopt a queue of that one"));
        }
        if buffer.flags().of(CALL)? & RESTRICTIONS != 0 {
            return Ok(Err("the buffer's flags restrict reading or writing: create it with CL_MEM_READ_WRITE"));
        }
        let size = buffer.size().of(CALL)?;
        // SAFETY: the buffer is alive and of this context, and the reference is new.
        unsafe {
            retain_mem_object(buffer.get()).of("clRetainMemObject")?;
            Ok(Ok((self.memory_from_raw(buffer.get()), size)))
        }
    }
}

impl CommandQueue {
    pub fn to_opencl3(&self) -> Outcome<command_queue::CommandQueue> {
        // SAFETY: the queue is alive.
        unsafe { retain_command_queue(self.owned.raw()) }.of("clRetainCommandQueue")?;
        Ok(command_queue::CommandQueue::new(self.owned.raw(), GRID_DIMENSIONS))
    }
}

impl Memory {
    pub fn to_opencl3<T>(&self) -> Outcome<memory::Buffer<T>> {
        // SAFETY: the memory is alive.
        unsafe { retain_mem_object(self.0.raw()) }.of("clRetainMemObject")?;
        Ok(memory::Buffer::new(self.0.raw()))
    }
}
