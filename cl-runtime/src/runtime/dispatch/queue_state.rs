//! A command queue, and the errors of its failed commands that are still to be reported.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, ThreadId};

use crate::driver::{CommandQueue, Memory};
use crate::error::{Error, Result};
use crate::runtime::memory::{Cause, FaultNotice, Poison};
use crate::sync::lock;

/// A thread that has ended never collects its notice, so only this many are kept once another has seen them.
const MAX_NOTICES: usize = 1024;

/// The part of a queue that its pending batches keep alive.
pub struct QueueState {
    pub id: u64,
    pub commands: CommandQueue,
    /// Scratch memory for Hopper's tensor maps. A queue's kernels run one at a time, so they share it.
    pub maps: OnceLock<Memory>,
    /// Oldest first.
    notices: Mutex<Vec<Arc<FaultNotice>>>,
}

impl QueueState {
    pub fn new(commands: CommandQueue) -> Arc<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Arc::new(Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            commands,
            maps: OnceLock::new(),
            notices: Mutex::default(),
        })
    }

    /// Notes that a command of this thread failed.
    pub fn post(&self, thread: ThreadId, cause: Cause) -> Arc<Poison> {
        let mut notices = lock(&self.notices);
        if notices.len() > MAX_NOTICES {
            notices.retain(|notice| notice.is_unreported());
        }
        let waiting = notices.iter().find(|notice| notice.thread == thread && notice.is_unreported()).cloned();
        let notice = waiting.unwrap_or_else(|| notices.push_mut(FaultNotice::new(thread, cause.clone())).clone());
        Poison::noticed(cause, notice)
    }

    /// The current thread's first failure since it was last told of one.
    pub fn deliver_own(&self) -> Result<()> {
        self.deliver(|notice| notice.thread == thread::current().id())
    }

    /// As [`Self::deliver_own`], or else another thread's failure that nobody has seen. That thread is still told later.
    pub fn deliver_any(&self) -> Result<()> {
        self.deliver_own().and_then(|()| self.deliver(FaultNotice::is_unreported))
    }

    /// The failures that no thread has been told of: the first of each thread.
    pub fn take_unreported(&self) -> Vec<Error> {
        lock(&self.notices).iter().filter(|notice| notice.is_unreported()).map(|notice| notice.report()).collect()
    }

    fn deliver(&self, is_due: impl Fn(&FaultNotice) -> bool) -> Result<()> {
        let mut notices = lock(&self.notices);
        notices.retain(|notice| !notice.has_reached_its_thread());
        let errors = Vec::from_iter(notices.iter().filter(|notice| is_due(notice)).map(|notice| notice.report()));
        errors.into_iter().next().map_or(Ok(()), Err)
    }
}
