//! What the queues of one device share.

use std::sync::{Arc, Mutex, Weak};

use super::builds::Builds;
use super::report::Reports;
use super::self_test;
use super::timeline::{Fence, Timeline};
use crate::driver::{self, CommandQueue, Deferred, Device, DeviceId, Outcome, PinnedMemory};
use crate::error::Result;
use crate::runtime::memory::{Access, Heap, History};
use crate::sync::lock;

pub struct DeviceContext {
    pub device: &'static Device,
    pub driver: Arc<driver::Context>,
    /// For our own short commands, which must not wait behind a user's.
    pub(super) service: Arc<CommandQueue>,
    pub(super) builds: Builds,
    /// The pinned chunks for large transfers that none is using now.
    pub(super) idle_chunks: Mutex<Vec<PinnedMemory>>,
    /// Held while a command is enqueued or a report is read, but never while a user's command is waited for.
    pub(super) timeline: Mutex<Timeline>,
    heaps: Mutex<Vec<Weak<Heap>>>,
}

/// A device's own context lasts as long as the process, and so do its programs.
static OWN: Mutex<Vec<Arc<DeviceContext>>> = Mutex::new(Vec::new());
/// An adopted one lasts as long as its queues.
static ADOPTED: Mutex<Vec<Weak<DeviceContext>>> = Mutex::new(Vec::new());

impl DeviceContext {
    pub fn of(device: &'static Device, id: DeviceId) -> Result<Arc<Self>> {
        let mut own = lock(&OWN);
        if let Some(known) = own.iter().find(|context| std::ptr::eq(context.device, device)) {
            return Ok(known.clone());
        }
        let context = Self::new(device, driver::Context::new(id)?)?;
        own.push(context.clone());
        Ok(context)
    }

    /// Queues that adopt the same context on the same device share their buffers.
    pub fn adopt(device: &'static Device, driver: driver::Context) -> Result<Arc<Self>> {
        let own = lock(&OWN).clone();
        let mut adopted = lock(&ADOPTED);
        adopted.retain(|context| context.strong_count() > 0);
        let mut known = own.into_iter().chain(adopted.iter().filter_map(Weak::upgrade));
        if let Some(known) = known.find(|context| context.driver.is(&driver)) {
            return Ok(known);
        }
        let context = Self::new(device, driver)?;
        adopted.push(Arc::downgrade(&context));
        Ok(context)
    }

    fn new(device: &'static Device, driver: driver::Context) -> Result<Arc<Self>> {
        let service = Arc::new(CommandQueue::new(&driver, false)?);
        self_test::check(device, &driver, &service)?;
        driver.test_fills(&service)?;
        let driver = Arc::new(driver);
        let timeline = Mutex::new(Timeline::new(Reports::new(device, driver.clone(), service.clone())));
        Ok(Arc::new(Self {
            device,
            driver,
            service,
            builds: Builds::default(),
            idle_chunks: Mutex::default(),
            timeline,
            heaps: Mutex::default(),
        }))
    }

    pub fn deferred(&self) -> &'static Deferred {
        self.driver.device.deferred
    }

    /// A heap for a new queue. Its idle memory is freed when any queue finds the device full.
    pub fn new_heap(&self) -> Arc<Heap> {
        let heap = Heap::new(self.device, Some(self.driver.clone()));
        let mut heaps = lock(&self.heaps);
        heaps.retain(|heap| heap.strong_count() > 0);
        heaps.push(Arc::downgrade(&heap));
        heap
    }

    fn heaps(&self) -> Vec<Arc<Heap>> {
        lock(&self.heaps).iter().filter_map(Weak::upgrade).collect()
    }

    pub fn live_bytes(&self) -> usize {
        self.heaps().iter().map(|heap| lock(&heap.pool).statistics().live_bytes).sum()
    }

    /// Whether the device's stated memory has room for `bytes` more, if need be after freeing all idle memory.
    ///
    /// Only a device that allocates from the system is asked. The system promises more than it has, and kills the
    /// process when that is used. Any other device's driver reports that it is full.
    pub fn has_room_for(&self, bytes: usize) -> Outcome<bool> {
        let Some(memory) = self.device.memory.filter(|_| self.device.allocates_from_system()) else { return Ok(true) };
        let fits = || {
            let pools = self.heaps().into_iter().map(|heap| lock(&heap.pool).statistics());
            pools.map(|pool| pool.live_bytes + pool.idle_bytes).sum::<usize>() + bytes <= memory
        };
        Ok(fits() || self.free_idle_memory().map(|()| fits())?)
    }

    /// If the device is full, frees the idle memory of all its queues and tries once more.
    pub(super) fn with_room<T>(&self, mut attempt: impl FnMut() -> Outcome<T>) -> Outcome<T> {
        match attempt() {
            Err(failure) if failure.is_out_of_memory() => self.free_idle_memory().and_then(|()| attempt()),
            outcome => outcome,
        }
    }

    fn free_idle_memory(&self) -> Outcome {
        drop(Vec::from_iter(self.heaps().iter().map(|heap| lock(&heap.pool).shrink_to(0))));
        // A driver frees memory only once the commands that use it are done.
        let pending = lock(&self.timeline).close_all()?;
        pending.iter().try_for_each(|fence| self.wait(fence))
    }

    pub fn pinned(&self, bytes: usize) -> Outcome<PinnedMemory> {
        self.with_room(|| PinnedMemory::new(&self.driver, &self.service, bytes))
    }

    /// Waits until the host can access a block in this way: for its pending write, and to write also for its reads.
    pub fn wait_for_uses(&self, history: &Mutex<History>, access: Access) -> Outcome {
        let pending = lock(&self.timeline).conflicts(&mut lock(history), access, None)?;
        pending.iter().try_for_each(|fence| self.wait(fence))
    }

    pub fn wait(&self, fence: &Fence) -> Outcome {
        let outcome = fence.marker.wait();
        lock(&self.timeline).retire(fence.id, outcome);
        outcome
    }
}
