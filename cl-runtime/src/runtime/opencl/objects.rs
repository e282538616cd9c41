//! Adopting opencl3's contexts, queues and buffers, and handing out ours. Both sides keep theirs and can drop it.

use opencl3::command_queue::CommandQueue;
use opencl3::memory;

use super::stream_of;
use crate::driver::{self, Device, DeviceId, ForeignQueue};
use crate::error::{Error, Result};
use crate::lang::Element;
use crate::runtime::dispatch::DeviceContext;
use crate::runtime::memory::{Access, Allocation, Block, Buffer, Storage};
use crate::runtime::queue::Queue;

/// A new queue in the context, on its first device.
pub fn adopt_context(context: &opencl3::context::Context) -> Result<Queue> {
    let (device, id) = listed("adopt_context", |id| id.is_first_of(context))?;
    let context = DeviceContext::adopt(device, driver::Context::from_opencl3(context, id)?)?;
    Queue::in_context(device, Some(context), None)
}

/// The same command queue as a [`Queue`], so that both sides' commands run in the order of their calls.
///
/// # Errors
/// [`Error::InvalidArgument`] if it runs commands out of order, or its device is not in [`Device::all`].
pub fn adopt_queue(queue: &CommandQueue) -> Result<Queue> {
    let foreign = ForeignQueue::of(queue)?;
    if !foreign.in_order {
        return Err(Error::invalid_argument("adopt_queue", "the queue runs its commands out of order"));
    }
    let (device, id) = listed("adopt_queue", |id| foreign.is_on(id))?;
    let context = DeviceContext::adopt(device, foreign.context(id)?)?;
    let commands = foreign.commands(&context.driver)?;
    Ok(Queue::new(device, Some((context, commands)), None))
}

fn listed(call: &'static str, is_it: impl Fn(DeviceId) -> bool) -> Result<(&'static Device, DeviceId)> {
    let found = Device::all().find_map(|device| device.id.filter(|id| is_it(*id)).map(|id| (device, id)));
    found.ok_or_else(|| Error::invalid_argument(call, "its device is a sub-device, or one that kernels cannot run on"))
}

/// The same memory as a [`Buffer`], with as many elements as fit.
///
/// # Errors
/// [`Error::InvalidArgument`] if it is of another context than the queue, or is not readable and writable.
///
/// # Safety
/// The memory is initialised, and aligned for `T`. Other code may use it only as a borrow of the returned buffer
/// could, and its commands must be ordered against ours, for example by being on the same command queue.
pub unsafe fn adopt_buffer<T: Element>(queue: &Queue, buffer: &memory::Buffer<T>) -> Result<Buffer<T>> {
    const { crate::lang::element::assert_plain::<T>() };
    const CALL: &str = "adopt_buffer";
    let adopted = stream_of(queue, CALL)?.context.driver.adopt(buffer)?;
    let (memory, bytes) = adopted.map_err(|reason| Error::invalid_argument(CALL, reason))?;
    let allocation = Allocation::new(queue.heap(), Some(Block::new(Storage::Device(memory), bytes)), false);
    Ok(Buffer::new(allocation, 0, bytes.checked_div(size_of::<T>()).unwrap_or(0)))
}

/// The queue's context.
pub fn context_of(queue: &Queue) -> Result<opencl3::context::Context> {
    Ok(stream_of(queue, "context_of")?.context.driver.to_opencl3()?)
}

/// The queue's command queue.
pub fn queue_of(queue: &Queue) -> Result<CommandQueue> {
    Ok(stream_of(queue, "queue_of")?.commands().to_opencl3()?)
}

/// The buffer's memory, which may be longer than the buffer, for commands on [`queue_of`] this queue.
///
/// # Errors
/// [`Error::InvalidArgument`] for an empty buffer, or a view that does not start at the first element.
///
/// # Safety
/// Other code may use it only as a borrow of `buffer` could, and only on that command queue. Before another of our
/// queues uses the buffer, call this again or [`Queue::finish`].
pub unsafe fn buffer_of<T: Element>(queue: &Queue, buffer: &Buffer<T>) -> Result<memory::Buffer<T>> {
    const { crate::lang::element::assert_plain::<T>() };
    const CALL: &str = "buffer_of";
    let stream = stream_of(queue, CALL)?;
    let uses = [buffer.used("buffer", Access::Update)];
    queue.check_reaches(CALL, &uses)?;
    let Some(memory) = uses[0].memory().filter(|_| uses[0].bytes.start == 0) else {
        return Err(Error::invalid_argument(CALL, "OpenCL has no buffer that is empty, or that starts inside another"));
    };
    stream.submit_ordering(&uses, |_| Ok(()))?;
    buffer.allocation.leave_pool();
    Ok(memory.to_opencl3()?)
}
