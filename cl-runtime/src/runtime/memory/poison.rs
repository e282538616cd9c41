//! Poison: the mark on bytes that a failure has left invalid.
//!
//! A command that fails poisons all that it could write, and so does one that uses poisoned bytes. Poison ends only
//! when the bytes are overwritten, or when the user accepts them as they are.
//!
//! A transfer is known to overwrite its target. A kernel does so only where a [`WatchedOutput`] says that it does.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use rangemap::{RangeMap, RangeSet};

use super::notice::{Cause, FaultNotice};
use super::{Access, BufferUse};
use crate::error::{Error, Result};
use crate::sync::lock;

/// One failure, shared by all the bytes that it has poisoned.
pub struct Poison {
    cause: Cause,
    /// The error that the launching thread is due. `None` if the failed call returned it at once.
    notice: Option<Arc<FaultNotice>>,
}

/// The poison in one allocation. Each operation takes logarithmic time for each range that it adds or removes.
#[derive(Default)]
pub struct PoisonMap(Mutex<State>);

#[derive(Default)]
struct State {
    /// Bytes that hold partial results.
    partial: RangeMap<usize, Shared>,
    /// Bytes that may hold anything, even an earlier buffer's data, since the driver failed. They are kept apart so
    /// that a later fault cannot hide this, and let the user accept them.
    unknown: RangeMap<usize, Shared>,
    outputs: Vec<OutputState>,
}

/// Equal by identity, so that neighbouring ranges with one poison merge.
#[derive(Clone)]
struct Shared(Arc<Poison>);

/// Observes the commands that write a call's output while that call runs.
pub struct WatchedOutput {
    map: Arc<PoisonMap>,
    id: u64,
}

struct OutputState {
    id: u64,
    bytes: Range<usize>,
    /// The bytes that the call overwrites, and that no command has been given yet.
    to_overwrite: RangeSet<usize>,
    is_written: bool,
}

/// What a command does to the poison in its buffers. It keeps none of their memory alive.
pub struct PoisonEffect {
    /// Ranges that the command is the first to write, in a call that overwrites them.
    overwritten: Vec<(Arc<PoisonMap>, Range<usize>)>,
    uses: Vec<(Arc<PoisonMap>, Range<usize>, Access)>,
}

impl PartialEq for Shared {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Shared {}

impl Poison {
    /// For a failure that the caller returns at once.
    pub fn reported(cause: Cause) -> Arc<Self> {
        Arc::new(Self { cause, notice: None })
    }

    /// For a failure that is found later than its call, and that `notice` stands for until it is reported.
    pub fn noticed(cause: Cause, notice: Arc<FaultNotice>) -> Arc<Self> {
        Arc::new(Self { cause, notice: Some(notice) })
    }

    /// The error for the current thread. The caller must return it.
    fn report(&self) -> Error {
        self.notice.iter().for_each(|notice| notice.mark_reported());
        self.cause.clone().into()
    }

    fn leaves_bytes_unknown(&self) -> bool {
        matches!(self.cause, Cause::Driver(_))
    }
}

fn first_in(map: &RangeMap<usize, Shared>, bytes: &Range<usize>) -> Option<Arc<Poison>> {
    let (_, Shared(poison)) = map.overlapping(bytes).next().filter(|_| !bytes.is_empty())?;
    Some(poison.clone())
}

impl PoisonMap {
    /// Fails with the cause of the poison in `bytes`, if there is any.
    pub fn check(&self, bytes: &Range<usize>) -> Result<()> {
        self.find(bytes).map_or(Ok(()), |poison| Err(poison.report()))
    }

    /// Pending commands may still add some.
    pub fn has_any(&self, bytes: &Range<usize>) -> bool {
        self.find(bytes).is_some()
    }

    /// Makes `bytes` good as they are, unless the driver's failure has left some of them unknown.
    pub fn accept(&self, bytes: &Range<usize>) -> Result<()> {
        let unknown = first_in(&lock(&self.0).unknown, bytes);
        unknown.map_or(Ok(()), |poison| Err(poison.report()))?;
        self.remove(bytes);
        Ok(())
    }

    pub fn insert(&self, bytes: &Range<usize>, poison: &Arc<Poison>) {
        if !bytes.is_empty() {
            let state = &mut *lock(&self.0);
            let map = if poison.leaves_bytes_unknown() { &mut state.unknown } else { &mut state.partial };
            map.insert(bytes.clone(), Shared(poison.clone()));
        }
    }

    fn find(&self, bytes: &Range<usize>) -> Option<Arc<Poison>> {
        let state = lock(&self.0);
        first_in(&state.unknown, bytes).or_else(|| first_in(&state.partial, bytes))
    }

    fn remove(&self, bytes: &Range<usize>) {
        if !bytes.is_empty() {
            let mut state = lock(&self.0);
            state.partial.remove(bytes.clone());
            state.unknown.remove(bytes.clone());
        }
    }

    /// Tells the watched outputs that a command writes `bytes`, and hands over the ranges that it thereby overwrites.
    fn note_write(&self, bytes: &Range<usize>, mut overwritten: impl FnMut(Range<usize>)) {
        let common = |other: &Range<usize>| other.start.max(bytes.start)..other.end.min(bytes.end);
        for output in lock(&self.0).outputs.iter_mut().filter(|output| !common(&output.bytes).is_empty()) {
            output.is_written = true;
            output.to_overwrite.overlapping(bytes).map(common).for_each(&mut overwritten);
            output.to_overwrite.remove(bytes.clone());
        }
    }
}

impl WatchedOutput {
    /// With `is_overwritten`, each byte loses its old poison at the first command that may write it. Until then the
    /// poison stays, so a call that is refused changes nothing.
    pub fn new(output: &BufferUse, is_overwritten: bool) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let bytes = output.bytes.clone();
        let to_overwrite = RangeSet::from_iter((is_overwritten && !bytes.is_empty()).then(|| bytes.clone()));
        let map = output.allocation.poison.clone();
        lock(&map.0).outputs.push(OutputState { id, bytes, to_overwrite, is_written: false });
        Self { map, id }
    }

    /// Whether a command that may write any of it has been issued.
    pub fn is_written(&self) -> bool {
        lock(&self.map.0).outputs.iter().any(|output| output.id == self.id && output.is_written)
    }
}

impl Drop for WatchedOutput {
    fn drop(&mut self) {
        lock(&self.map.0).outputs.retain(|output| output.id != self.id);
    }
}

impl PoisonEffect {
    /// Call it once for each command, when that command is issued.
    pub fn of(uses: &[BufferUse]) -> Self {
        let mut overwritten = Vec::new();
        for used in uses.iter().filter(|used| used.access != Access::Read) {
            let map = &used.allocation.poison;
            map.note_write(&used.bytes, |bytes| overwritten.push((map.clone(), bytes)));
        }
        let uses = uses.iter().map(|used| (used.allocation.poison.clone(), used.bytes.clone(), used.access));
        Self { overwritten, uses: uses.collect() }
    }

    /// `own` is the command's failure. Effects must be applied in the order in which their commands ran.
    pub fn apply(self, own: Option<Arc<Poison>>) {
        self.overwritten.iter().for_each(|(map, bytes)| map.remove(bytes));
        let inputs = self.uses.iter().filter(|(.., access)| *access != Access::Overwrite);
        let inherited = inputs.filter_map(|(map, bytes, _)| map.find(bytes));
        // The earliest failure is the cause, but one of the driver's must never be hidden.
        let poison = inherited.chain(own).min_by_key(|poison| !poison.leaves_bytes_unknown());
        for (map, bytes, access) in self.uses.iter().filter(|(.., access)| *access != Access::Read) {
            if *access == Access::Overwrite {
                map.remove(bytes);
            }
            poison.iter().for_each(|poison| map.insert(bytes, poison));
        }
    }
}
