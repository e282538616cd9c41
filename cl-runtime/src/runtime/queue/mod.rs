//! The public queue. The submodules add its methods by topic.

mod allocate;
mod event;
mod fitting;
mod mapping;
mod outputs;
mod pinned;
mod profile;
mod transfer;

use std::fmt;
use std::sync::Arc;

pub use event::Event;
pub use mapping::{Mapping, MappingMut};
pub use outputs::PendingOutputs;
pub use pinned::Pinned;
use profile::Recorder;
pub use profile::{Profile, ProfileRow};

use super::dispatch::{DeviceContext, Stream};
use super::memory::{Block, BufferUse, Claims, Heap, Pool, PoolStatistics};
use crate::driver::{CommandQueue, Device, Outcome};
use crate::error::{Error, Result};
use crate::sync::lock;

/// Runs commands on one device, in the order of their calls. Clones are the same queue.
///
/// Dropping the last clone waits for the commands, and prints to stderr any fault that no call has returned.
#[derive(Clone)]
pub struct Queue(Arc<Inner>);

struct Inner {
    /// `None` on the host, where a command runs at once.
    stream: Option<Stream>,
    heap: Arc<Heap>,
    recorder: Option<Recorder>,
    /// Whether it is the queue of [`Queue::build_ahead`].
    runs_nothing: bool,
}

impl Queue {
    /// A queue on the best device: a GPU, an accelerator, a CPU, or else the host.
    ///
    /// The environment variable `CL_DEVICE` overrides the choice; it takes what [`Self::select`] does.
    pub fn auto() -> Result<Self> {
        match std::env::var_os("CL_DEVICE").filter(|selector| !selector.is_empty()) {
            Some(selector) => Self::select(&selector.to_string_lossy()),
            None => Self::on(Device::best()?),
        }
    }

    /// A queue on the best device that matches: `host`, `host-checked`, `gpu`, `accelerator`, `cpu`,
    /// `PLATFORM:DEVICE` by index, or part of a name, in any letter case.
    ///
    /// # Errors
    /// [`Error::NoSuchDevice`], which lists the devices, if none matches.
    pub fn select(selector: &str) -> Result<Self> {
        Self::on(Device::select(selector)?)
    }

    /// A queue that runs kernels as plain Rust, with no OpenCL. With `CL_DEVICE=host-checked` it is [`Self::host_checked`].
    pub fn host() -> Self {
        Self::new(Device::host(), None, None)
    }

    /// A queue on the host that also looks for data races, for tests.
    ///
    /// A race in a buffer or in local memory is an [`Error::Fault`] that names the element, both work-items and both lines.
    pub fn host_checked() -> Self {
        Self::new(Device::checked_host(), None, None)
    }

    /// A queue on one of [`Device::all`], or on another queue's device.
    pub fn on(device: &'static Device) -> Result<Self> {
        Self::in_context(device, device.id.map(|id| DeviceContext::of(device, id)).transpose()?, None)
    }

    /// Another queue that can use this one's buffers, and whose commands can run beside this one's.
    pub fn sibling(&self) -> Result<Self> {
        self.sibling_with(None)
    }

    /// A sibling on which launches, writes, fills and copies do nothing.
    pub(crate) fn that_runs_nothing(&self) -> Result<Self> {
        let mut sibling = self.sibling()?;
        Arc::get_mut(&mut sibling.0).expect("it is new").runs_nothing = true;
        Ok(sibling)
    }

    pub(crate) fn runs_nothing(&self) -> bool {
        self.0.runs_nothing
    }

    pub(crate) fn sibling_with(&self, recorder: Option<Recorder>) -> Result<Self> {
        Self::in_context(self.device(), self.stream().map(|stream| stream.context.clone()), recorder)
    }

    pub(crate) fn in_context(
        device: &'static Device,
        context: Option<Arc<DeviceContext>>,
        recorder: Option<Recorder>,
    ) -> Result<Self> {
        let open = |context: Arc<DeviceContext>| {
            CommandQueue::new(&context.driver, recorder.is_some()).map(|commands| (context, commands))
        };
        Ok(Self::new(device, context.map(open).transpose()?, recorder))
    }

    pub(crate) fn new(
        device: &'static Device,
        opened: Option<(Arc<DeviceContext>, CommandQueue)>,
        recorder: Option<Recorder>,
    ) -> Self {
        let stream = opened.map(|(context, commands)| Stream::new(context, commands));
        let heap = stream.as_ref().map_or_else(|| Heap::new(device, None), |stream| stream.context.new_heap());
        Self(Arc::new(Inner { stream, heap, recorder, runs_nothing: false }))
    }

    /// Whether kernels run as plain Rust.
    pub fn is_host(&self) -> bool {
        self.0.stream.is_none()
    }

    /// Where kernels run.
    pub fn device(&self) -> &'static Device {
        self.heap().device
    }

    /// Waits for all commands so far.
    ///
    /// # Errors
    /// [`Error::Fault`] for this thread's first fault on the queue since it was last told of one, or else for another
    /// thread's that nobody has been told of. The queue stays usable.
    pub fn finish(&self) -> Result<()> {
        let _span = tracing::trace_span!("finish").entered();
        self.conclude(self.stream().map_or(Ok(()), Stream::finish))
    }

    /// Has the device start on all commands so far, without waiting. A driver may otherwise hold them until a wait.
    pub fn flush(&self) -> Result<()> {
        Ok(self.stream().map_or(Ok(()), |stream| stream.commands().flush())?)
    }

    /// What this queue's pool holds and has done.
    pub fn pool_statistics(&self) -> PoolStatistics {
        lock(&self.heap().pool).statistics()
    }

    /// Sets the most idle bytes that the pool keeps: by default 1 GiB. What is over is freed, the oldest first.
    pub fn set_pool_cap(&self, bytes: usize) -> Result<()> {
        self.free(|pool| pool.set_cap(bytes))
    }

    /// Frees the pool's idle memory.
    pub fn trim(&self) -> Result<()> {
        self.free(|pool| pool.shrink_to(0))
    }

    fn free(&self, evict: impl FnOnce(&mut Pool<Block>) -> Vec<Block>) -> Result<()> {
        let evicted = evict(&mut lock(&self.heap().pool));
        drop(evicted);
        Ok(self.take_deferred()?)
    }

    pub(crate) fn stream(&self) -> Option<&Stream> {
        self.0.stream.as_ref()
    }

    pub(crate) fn heap(&self) -> &Arc<Heap> {
        &self.0.heap
    }

    pub(crate) fn recorder(&self) -> Option<&Recorder> {
        self.0.recorder.as_ref()
    }

    /// Refuses buffers of another context.
    pub(crate) fn check_reaches(&self, call: &'static str, uses: &[BufferUse]) -> Result<()> {
        let Some(foreign) = uses.iter().find(|used| !self.heap().shares_memory_with(&used.allocation.heap)) else {
            return Ok(());
        };
        let name = foreign.name;
        let device = foreign.allocation.heap.device;
        let reason =
            format!("`{name}` belongs to another queue's context, on {device}: read it there and upload it here");
        Err(Error::invalid_argument(call, reason))
    }

    /// Borrows a command's buffers at run time.
    pub(crate) fn claim(&self, call: &'static str, uses: &[BufferUse]) -> Result<Claims> {
        if self.runs_nothing() {
            return Err(Error::invalid_argument(call, "the queue of `build_ahead` runs nothing: call this outside it"));
        }
        self.claim_for_launch(call, uses)
    }

    pub(crate) fn claim_for_launch(&self, call: &'static str, uses: &[BufferUse]) -> Result<Claims> {
        self.check_reaches(call, uses)?;
        // If an unmap has failed, the buffer is still claimed as mapped. That failure is then the better error.
        Claims::new(call, uses, false).map_err(|refusal| self.take_deferred().map_or_else(Error::from, |()| refusal))
    }

    /// Waits for all commands so far but leaves their faults unreported, for a read that needs no command of its own.
    pub(crate) fn catch_up(&self) -> Outcome {
        self.stream().map_or(Ok(()), Stream::finish)
    }

    /// The result of a wait for the whole queue: an unreported fault, or else the wait's own failure.
    fn conclude(&self, waited: Outcome) -> Result<()> {
        self.stream().map_or(Ok(()), |stream| stream.queue.deliver_any())?;
        Ok(waited.and_then(|()| self.take_deferred())?)
    }

    /// Called after the wait for a read. Fails with this thread's unreported fault, or else with the poison in the bytes.
    pub(crate) fn check_readable(&self, used: &BufferUse) -> Result<()> {
        self.stream().map_or(Ok(()), |stream| stream.queue.deliver_own())?;
        used.allocation.poison.check(&used.bytes)?;
        Ok(self.take_deferred()?)
    }

    fn take_deferred(&self) -> Outcome {
        self.stream().map_or(Ok(()), |stream| stream.context.deferred().take())
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Queue on {}", self.device())
    }
}
