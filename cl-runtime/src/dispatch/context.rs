//! What the queues of one device share.

use std::sync::{Arc, Mutex, Weak};

use super::kernels::Kernels;
use super::staging::Staging;
use super::timeline::{History, Point, Timeline};
use crate::Device;
use crate::driver::{self, CommandQueue, Deferred, DeviceId, Outcome, PinnedMemory};
use crate::memory::{Access, Block, Pool, lock};

pub struct Context {
    pub device: &'static Device,
    pub driver: driver::Context,
    /// For our own short commands, which must not wait behind a user's.
    pub(super) service: Arc<CommandQueue>,
    pub(super) kernels: Kernels,
    pub(super) staging: Staging,
    /// Held while a command is enqueued or a report is read, but never while a user's command is waited for.
    pub(super) timeline: Mutex<Timeline>,
    pools: Mutex<Vec<Weak<Mutex<Pool<Block>>>>>,
}

/// A device's own context lasts as long as the process, and so do its programs.
static OWN: Mutex<Vec<Arc<Context>>> = Mutex::new(Vec::new());
/// An adopted one lasts as long as its queues and buffers.
static ADOPTED: Mutex<Vec<Weak<Context>>> = Mutex::new(Vec::new());

impl Context {
    pub fn of(device: &'static Device, id: DeviceId) -> Outcome<Arc<Self>> {
        let mut own = lock(&OWN);
        if let Some(known) = own.iter().find(|context| std::ptr::eq(context.device, device)) {
            return Ok(known.clone());
        }
        let context = Self::new(device, driver::Context::new(id)?)?;
        own.push(context.clone());
        Ok(context)
    }

    /// Queues that adopt the same context on the same device share their buffers.
    pub fn adopt(device: &'static Device, driver: driver::Context) -> Outcome<Arc<Self>> {
        let (own, mut adopted) = (lock(&OWN).clone(), lock(&ADOPTED));
        adopted.retain(|context| context.strong_count() > 0);
        let mut known = own.into_iter().chain(adopted.iter().filter_map(Weak::upgrade));
        if let Some(known) = known.find(|context| context.driver.is(&driver)) {
            return Ok(known);
        }
        let context = Self::new(device, driver)?;
        adopted.push(Arc::downgrade(&context));
        Ok(context)
    }

    fn new(device: &'static Device, driver: driver::Context) -> Outcome<Arc<Self>> {
        let service = Arc::new(CommandQueue::new(&driver, false)?);
        let (kernels, staging, timeline, pools) = Default::default();
        Ok(Arc::new(Self { device, driver, service, kernels, staging, timeline, pools }))
    }

    pub fn deferred(&self) -> &'static Deferred {
        self.driver.device.deferred
    }

    pub(super) fn register(&self, pool: &Arc<Mutex<Pool<Block>>>) {
        let mut pools = lock(&self.pools);
        pools.retain(|pool| pool.strong_count() > 0);
        pools.push(Arc::downgrade(pool));
    }

    fn pools(&self) -> Vec<Arc<Mutex<Pool<Block>>>> {
        lock(&self.pools).iter().filter_map(Weak::upgrade).collect()
    }

    pub fn live_bytes(&self) -> usize {
        self.pools().iter().map(|pool| lock(pool).statistics().live_bytes).sum()
    }

    /// If the device is full, frees the idle memory of all its queues and tries once more.
    pub(super) fn with_room<T>(&self, mut attempt: impl FnMut() -> Outcome<T>) -> Outcome<T> {
        match attempt() {
            Err(failure) if failure.is_out_of_memory() => {
                drop(Vec::from_iter(self.pools().iter().map(|pool| lock(pool).shrink_to(0))));
                // A driver frees memory only once the commands that use it are done.
                let pending = lock(&self.timeline).close_all()?;
                pending.iter().try_for_each(|point| self.wait(point))?;
                attempt()
            }
            outcome => outcome,
        }
    }

    pub fn pinned(&self, bytes: usize) -> Outcome<PinnedMemory> {
        self.with_room(|| PinnedMemory::new(&self.driver, &self.service, bytes))
    }

    /// Waits for the commands that the host must not run beside, to access memory with this history.
    pub fn wait_for_uses(&self, history: &Mutex<History>, access: Access) -> Outcome {
        let pending = lock(&self.timeline).conflicts(&mut lock(history), access, None)?;
        pending.iter().try_for_each(|point| self.wait(point))
    }

    pub(super) fn wait(&self, point: &Point) -> Outcome {
        let outcome = point.marker.wait();
        lock(&self.timeline).retire(self, point.stamp, outcome);
        outcome
    }
}
