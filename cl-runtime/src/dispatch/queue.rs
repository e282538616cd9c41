//! The public queue.

use std::fmt;
use std::sync::{Arc, Mutex};

use super::Context;
use super::stream::Stream;
use crate::driver::{CommandQueue, Outcome};
use crate::memory::{Block, Claims, Pool, Use, lock};
use crate::profile::Recorder;
use crate::{Device, Error, PoolStatistics, Result};

/// Runs commands on one device, in the order of their calls. Clones are the same queue.
#[derive(Clone)]
pub struct Queue(Arc<Inner>);

struct Inner {
    device: &'static Device,
    /// `None` on the host, where a command runs at once.
    stream: Option<Stream>,
    pool: Arc<Mutex<Pool<Block>>>,
    recorder: Option<Recorder>,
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
        Self::in_context(device, device.id.map(|id| Context::of(device, id)).transpose()?, None)
    }

    /// Another queue that can use this one's buffers, and whose commands can run beside this one's.
    pub fn sibling(&self) -> Result<Self> {
        self.sibling_with(None)
    }

    pub(crate) fn sibling_with(&self, recorder: Option<Recorder>) -> Result<Self> {
        Self::in_context(self.device(), self.stream().map(|stream| stream.context.clone()), recorder)
    }

    pub(crate) fn in_context(
        device: &'static Device,
        context: Option<Arc<Context>>,
        recorder: Option<Recorder>,
    ) -> Result<Self> {
        let open = |context: Arc<Context>| {
            CommandQueue::new(&context.driver, recorder.is_some()).map(|commands| (context, commands))
        };
        Ok(Self::new(device, context.map(open).transpose()?, recorder))
    }

    pub(crate) fn new(
        device: &'static Device,
        opened: Option<(Arc<Context>, CommandQueue)>,
        recorder: Option<Recorder>,
    ) -> Self {
        let (stream, pool) = (opened.map(|(context, commands)| Stream::new(context, commands)), Arc::default());
        stream.iter().for_each(|stream| stream.context.register(&pool));
        Self(Arc::new(Inner { device, stream, pool, recorder }))
    }

    /// Whether kernels run as plain Rust.
    pub fn is_host(&self) -> bool {
        self.0.stream.is_none()
    }

    /// Where kernels run.
    pub fn device(&self) -> &'static Device {
        self.0.device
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
        lock(self.pool()).statistics()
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
        let evicted = evict(&mut lock(self.pool()));
        drop(evicted);
        Ok(self.take_deferred()?)
    }

    pub(crate) fn stream(&self) -> Option<&Stream> {
        self.0.stream.as_ref()
    }

    pub(crate) fn pool(&self) -> &Mutex<Pool<Block>> {
        &self.0.pool
    }

    pub(crate) fn recorder(&self) -> Option<&Recorder> {
        self.0.recorder.as_ref()
    }

    pub(crate) fn shares_memory_with(&self, other: &Self) -> bool {
        let context = |queue: &Self| queue.stream().map(|stream| Arc::as_ptr(&stream.context));
        context(self) == context(other)
    }

    pub(crate) fn check_reaches(&self, call: &'static str, uses: &[Use]) -> Result<()> {
        let Some(foreign) = uses.iter().find(|used| !self.shares_memory_with(&used.allocation.home)) else {
            return Ok(());
        };
        let (name, device) = (foreign.name, foreign.allocation.home.device());
        let reason =
            format!("`{name}` belongs to another queue's context, on {device}: read it there and upload it here");
        Err(Error::invalid_argument(call, reason))
    }

    pub(crate) fn claim(&self, call: &'static str, uses: &[Use]) -> Result<Claims> {
        self.check_reaches(call, uses)?;
        // A buffer stays mapped if its mapping could not be ended, and then that is the cause.
        Claims::new(call, uses, false).map_err(|refusal| self.take_deferred().map_or_else(Error::from, |()| refusal))
    }

    /// Waits as a read does, where there is nothing to read.
    pub(crate) fn catch_up(&self) -> Outcome {
        self.stream().map_or(Ok(()), Stream::finish)
    }

    /// What a wait for the whole queue returns.
    pub(super) fn conclude(&self, waited: Outcome) -> Result<()> {
        self.stream().map_or(Ok(()), |stream| stream.lane.deliver_any())?;
        Ok(waited.and_then(|()| self.take_deferred())?)
    }

    /// Whether the host may look at these bytes, after a wait for them.
    pub(crate) fn verdict_on(&self, used: &Use) -> Result<()> {
        self.stream().map_or(Ok(()), |stream| stream.lane.deliver_own())?;
        used.allocation.health.spoil_in(&used.bytes).map_or(Ok(()), |spoil| Err(spoil.tell()))?;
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
