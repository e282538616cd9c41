//! Refuses a launch that is certain to have a data race, and keeps the search for one off the path of most launches.

use std::sync::{Arc, LazyLock, Mutex};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::compiler::emit::Program;
use crate::compiler::ir::Needs;
use crate::compiler::opt::{Inputs, RaceFinder};
use crate::error::{Error, Result};
use crate::sync::lock;

/// The most launches of a kernel that are remembered to be free of races.
const MAX_REMEMBERED: usize = 256;
/// The steps that a kernel's searches may take at first, and that each launch with new sizes adds to that. So a large
/// kernel whose sizes change at every launch is searched only now and then, at a few microseconds a launch.
const FIRST_CREDIT: isize = 1 << 18;
const CREDIT_PER_LAUNCH: isize = 256;

/// All that a kernel's addresses depend on: its function's id, and its fixed group.
type Key = (u64, Option<[usize; 3]>);
/// It is empty until the kernel's first launch has looked at it.
type Entry = Arc<Mutex<Option<Searches>>>;

static KERNELS: LazyLock<Mutex<FxHashMap<Key, Entry>>> = LazyLock::new(Mutex::default);

struct Searches {
    finder: Option<RaceFinder>,
    /// The values of the finder's inputs, for each launch in which it has found nothing.
    passed: FxHashSet<Vec<u64>>,
    values: Vec<u64>,
    credit: isize,
}

pub fn check(program: &Program, launch: &dyn Inputs) -> Result<()> {
    // What a fence orders depends on the values that atomic operations return, so no race is certain.
    if !program.shares_memory() || program.needs.any_of(Needs::FENCES) {
        return Ok(());
    }
    let entry = lock(&KERNELS).entry((program.function.id, program.fixed_group)).or_default().clone();
    let mut entry = lock(&entry);
    let Searches { finder: Some(finder), passed, values, credit } = entry.get_or_insert_with(|| {
        let _span = tracing::debug_span!("slice", kernel = program.name).entered();
        let finder = RaceFinder::new(program);
        Searches { finder, passed: FxHashSet::default(), values: Vec::new(), credit: FIRST_CREDIT }
    }) else {
        return Ok(());
    };
    values.clear();
    values.extend(finder.inputs().map(|(input, size)| launch.bits(input, size)));
    if passed.contains(values) {
        return Ok(());
    }
    *credit = FIRST_CREDIT.min(*credit + CREDIT_PER_LAUNCH);
    if *credit < 0 {
        return Ok(());
    }
    let search = finder.search(launch);
    if let Some(reason) = search.race {
        return Err(Error::Race { kernel: program.name, reason });
    }
    *credit -= search.steps as isize;
    if passed.len() == MAX_REMEMBERED {
        passed.clear();
    }
    passed.insert(values.clone());
    Ok(())
}
