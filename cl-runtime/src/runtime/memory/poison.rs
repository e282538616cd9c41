//! Which bytes a fault has poisoned, and who has been told.
//!
//! A command that fails poisons all that it could write, and so does one that uses poisoned bytes. Overwriting heals
//! them. So does a kernel launched in the knowledge of the fault, since we cannot see whether it overwrites them.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};

use super::{Access, BufferUse};
use crate::driver::Failure;
use crate::error::{Error, Fault};
use crate::sync::lock;

/// Advances whenever a thread is told of a fault, to order that against commands.
static CLOCK: AtomicU64 = AtomicU64::new(0);

#[derive(Clone)]
pub enum Cause {
    Fault(Fault),
    Driver(Failure),
}

/// The error that a thread is due for its failed commands. Until it is reported, later failures share it.
pub struct FaultNotice {
    pub thread: ThreadId,
    cause: Cause,
    told: Mutex<Vec<(ThreadId, u64)>>,
}

pub struct Poison {
    pub cause: Cause,
    pub notice: Arc<FaultNotice>,
}

#[derive(Default)]
pub struct PoisonMap(Mutex<Vec<(Range<usize>, Arc<Poison>)>>);

/// What a command does to the poison in its buffers. It keeps none of their memory alive.
pub struct PoisonEffect {
    touched: Vec<(Arc<PoisonMap>, Range<usize>, Access)>,
    pub thread: ThreadId,
    issued: u64,
}

impl From<Cause> for Error {
    fn from(cause: Cause) -> Self {
        match cause {
            Cause::Fault(fault) => fault.into(),
            Cause::Driver(failure) => failure.into(),
        }
    }
}

impl FaultNotice {
    pub fn new(thread: ThreadId, cause: Cause) -> Arc<Self> {
        Arc::new(Self { thread, cause, told: Mutex::default() })
    }

    /// The caller returns the error to the current thread.
    pub fn tell(&self) -> Error {
        let (thread, mut told) = (thread::current().id(), lock(&self.told));
        if told.iter().all(|(other, _)| *other != thread) {
            told.push((thread, CLOCK.fetch_add(1, Ordering::SeqCst) + 1));
        }
        self.cause.clone().into()
    }

    pub fn is_unheard(&self) -> bool {
        lock(&self.told).is_empty()
    }

    pub fn has_reached_its_thread(&self) -> bool {
        lock(&self.told).iter().any(|(thread, _)| *thread == self.thread)
    }

    fn was_known_to(&self, effect: &PoisonEffect) -> bool {
        let knew =
            |&(thread, time): &(ThreadId, u64)| [self.thread, effect.thread].contains(&thread) && time <= effect.issued;
        lock(&self.told).iter().any(knew)
    }
}

impl Poison {
    /// For a failure that the current thread is told of at once.
    pub fn told(cause: Cause) -> Arc<Self> {
        let notice = FaultNotice::new(thread::current().id(), cause.clone());
        notice.tell();
        Arc::new(Self { cause, notice })
    }

    /// The caller returns the error to the current thread.
    pub fn tell(&self) -> Error {
        self.notice.tell();
        self.cause.clone().into()
    }
}

impl PoisonMap {
    pub fn poison_in(&self, bytes: &Range<usize>) -> Option<Arc<Poison>> {
        self.find(bytes, |_| true)
    }

    fn find(&self, bytes: &Range<usize>, counts: impl Fn(&Poison) -> bool) -> Option<Arc<Poison>> {
        let overlaps = |poisoned: &Range<usize>| poisoned.start.max(bytes.start) < poisoned.end.min(bytes.end);
        lock(&self.0)
            .iter()
            .find(|(poisoned, poison)| overlaps(poisoned) && counts(poison))
            .map(|(_, poison)| poison.clone())
    }

    fn set(&self, bytes: &Range<usize>, poison: Option<&Arc<Poison>>) {
        let mut ranges = lock(&self.0);
        let outside = std::mem::take(&mut *ranges).into_iter().flat_map(|(Range { start, end }, old)| {
            [(start..end.min(bytes.start), old.clone()), (start.max(bytes.end)..end, old)]
        });
        ranges.extend(
            outside.chain(poison.map(|poison| (bytes.clone(), poison.clone()))).filter(|(range, _)| !range.is_empty()),
        );
    }
}

impl PoisonEffect {
    pub fn of(uses: &[BufferUse]) -> Self {
        let touched = uses.iter().map(|used| (used.allocation.poison.clone(), used.bytes.clone(), used.access));
        Self { touched: touched.collect(), thread: thread::current().id(), issued: CLOCK.load(Ordering::SeqCst) }
    }

    /// `own` is the command's failure. Effects are applied in the order in which their commands ran.
    pub fn apply(&self, own: Option<Arc<Poison>>) {
        let inherited = self.touched.iter().find_map(|(map, bytes, access)| match access {
            Access::Read => map.poison_in(bytes),
            Access::Update => map.find(bytes, |poison| !poison.notice.was_known_to(self)),
            Access::Overwrite => None,
        });
        let poison = inherited.or(own);
        for (map, bytes, _) in self.touched.iter().filter(|(.., access)| *access != Access::Read) {
            map.set(bytes, poison.as_ref());
        }
    }
}
