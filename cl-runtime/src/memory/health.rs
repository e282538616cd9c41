//! Which bytes a fault has spoiled, and who has been told.
//!
//! A command that fails spoils all that it could write, and so does one that uses spoiled bytes. Overwriting heals
//! them. So does a kernel launched in the knowledge of the fault, since we cannot see whether it overwrites them.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};

use super::{Access, Use, lock};
use crate::driver::Failure;
use crate::{Error, Fault};

/// Advances whenever a thread is told of a fault, to order that against commands.
static CLOCK: AtomicU64 = AtomicU64::new(0);

#[derive(Clone)]
pub enum Cause {
    Fault(Fault),
    Driver(Failure),
}

/// The news of a thread's failed commands: the first cause stands for all until someone has been told.
pub struct Notice {
    pub thread: ThreadId,
    cause: Cause,
    told: Mutex<Vec<(ThreadId, u64)>>,
}

pub struct Spoil {
    pub cause: Cause,
    pub notice: Arc<Notice>,
}

#[derive(Default)]
pub struct Health(Mutex<Vec<(Range<usize>, Arc<Spoil>)>>);

/// What a command does to the health of its buffers. It keeps none of their memory alive.
pub struct Effect {
    touched: Vec<(Arc<Health>, Range<usize>, Access)>,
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

impl Notice {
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

    fn was_known_to(&self, effect: &Effect) -> bool {
        let knew =
            |&(thread, time): &(ThreadId, u64)| [self.thread, effect.thread].contains(&thread) && time <= effect.issued;
        lock(&self.told).iter().any(knew)
    }
}

impl Spoil {
    /// For a failure that the current thread is told of at once.
    pub fn told(cause: Cause) -> Arc<Self> {
        let notice = Notice::new(thread::current().id(), cause.clone());
        notice.tell();
        Arc::new(Self { cause, notice })
    }

    /// The caller returns the error to the current thread.
    pub fn tell(&self) -> Error {
        self.notice.tell();
        self.cause.clone().into()
    }
}

impl Health {
    pub fn spoil_in(&self, bytes: &Range<usize>) -> Option<Arc<Spoil>> {
        self.find(bytes, |_| true)
    }

    fn find(&self, bytes: &Range<usize>, counts: impl Fn(&Spoil) -> bool) -> Option<Arc<Spoil>> {
        let overlaps = |spoiled: &Range<usize>| spoiled.start.max(bytes.start) < spoiled.end.min(bytes.end);
        lock(&self.0).iter().find(|(spoiled, spoil)| overlaps(spoiled) && counts(spoil)).map(|(_, spoil)| spoil.clone())
    }

    fn set(&self, bytes: &Range<usize>, spoil: Option<&Arc<Spoil>>) {
        let mut ranges = lock(&self.0);
        let outside = std::mem::take(&mut *ranges).into_iter().flat_map(|(Range { start, end }, old)| {
            [(start..end.min(bytes.start), old.clone()), (start.max(bytes.end)..end, old)]
        });
        ranges.extend(
            outside.chain(spoil.map(|spoil| (bytes.clone(), spoil.clone()))).filter(|(range, _)| !range.is_empty()),
        );
    }
}

impl Effect {
    pub fn of(uses: &[Use]) -> Self {
        let touched = uses.iter().map(|used| (used.allocation.health.clone(), used.bytes.clone(), used.access));
        Self { touched: touched.collect(), thread: thread::current().id(), issued: CLOCK.load(Ordering::SeqCst) }
    }

    /// `own` is the command's failure. Effects are applied in the order in which their commands ran.
    pub fn apply(&self, own: Option<Arc<Spoil>>) {
        let inherited = self.touched.iter().find_map(|(health, bytes, access)| match access {
            Access::Read => health.spoil_in(bytes),
            Access::Update => health.find(bytes, |spoil| !spoil.notice.was_known_to(self)),
            Access::Overwrite => None,
        });
        let spoil = inherited.or(own);
        for (health, bytes, _) in self.touched.iter().filter(|(.., access)| *access != Access::Read) {
            health.set(bytes, spoil.as_ref());
        }
    }
}
