//! Finds every fault that a device may report for a launch, which the host queue cannot: it stops at the first.
//!
//! The generator writes each kernel a second time, line for line, as a plain function that imports this module in place
//! of the runtime's prelude. Each work-item is a future with its own copy of the buffers, since none reads what another
//! writes there. Local memory is copied too, in and out around each barrier.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind, set_hook, take_hook};
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use bytemuck::Pod;
pub use cl_runtime::Atomic;
use cl_runtime::Fault;

use super::memory::Image;
use super::{GRID, GROUP, Kernel};

/// Starts one work-item, from a value for each setting and from the buffers.
pub type WorkItem = fn(Vec<i128>, Vec<Bytes>) -> Started;
pub type Started = Pin<Box<dyn Future<Output = ()>>>;

/// How the generator ends the names of these functions' files.
pub const FILE_SUFFIX: &str = "_plain.rs";

/// A buffer, aligned for any element.
#[derive(Clone)]
pub struct Bytes {
    words: Vec<u64>,
    len: usize,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Panic {
    /// `None` outside the kernel's file, as in the standard library. A device names the caller's line there.
    line: Option<u32>,
    message: String,
}

/// The group that is running.
#[derive(Default)]
struct Running {
    grid: [usize; 3],
    group: [usize; 3],
    /// Of the work-item that is running.
    global_id: [usize; 3],
    /// How often each work-item has reached each allocation of local memory, or a vote.
    visits: HashMap<([usize; 3], &'static str), u32>,
    /// By name and visit.
    shared: HashMap<(&'static str, u32), Vec<u8>>,
    panics: BTreeSet<Panic>,
}

thread_local! {
    static RUNNING: RefCell<Option<Running>> = const { RefCell::new(None) };
}

fn running<R>(action: impl FnOnce(&mut Running) -> R) -> R {
    RUNNING.with_borrow_mut(|running| action(running.as_mut().expect("a group is running")))
}

/// Sets the hook that notes the panics of these work-items.
pub(super) fn catch_panics() {
    let previous = take_hook();
    set_hook(Box::new(move |panic| {
        if RUNNING.with_borrow(Option::is_none) {
            return previous(panic);
        }
        let line = panic.location().filter(|site| site.file().ends_with(FILE_SUFFIX)).map(|site| site.line());
        let message = panic.payload_as_str().unwrap_or_default().to_owned();
        running(|running| running.panics.insert(Panic { line, message }));
    }));
}

/// Each work-item's first fault. A group stops at the barrier after a fault, since the device has reported one by then.
pub(super) fn first_faults(kernel: &Kernel, values: &[i128], image: &Image) -> BTreeSet<Panic> {
    let buffers = Vec::from_iter(image.regions.iter().map(|region| Bytes::new(&image.bytes[region.view.clone()])));
    let [grid, group] = [GRID, GROUP].map(|sides| std::array::from_fn(|side| values[sides.start + side] as usize));
    let mut context = Context::from_waker(Waker::noop());
    let mut faults = BTreeSet::new();
    for group_id in ids(std::array::from_fn(|side| grid[side].div_ceil(group[side]))) {
        RUNNING.set(Some(Running { grid, group, ..Running::default() }));
        let mut items = Vec::from_iter(ids(group).map(|local_id| {
            let global_id = std::array::from_fn(|side| group_id[side] * group[side] + local_id[side]);
            (global_id, (kernel.plain)(values.to_vec(), buffers.clone()))
        }));
        while !items.is_empty() && running(|running| running.panics.is_empty()) {
            items.retain_mut(|(global_id, item)| {
                running(|running| running.global_id = *global_id);
                catch_unwind(AssertUnwindSafe(|| item.as_mut().poll(&mut context))).is_ok_and(|poll| poll.is_pending())
            });
        }
        faults.extend(RUNNING.take().into_iter().flat_map(|running| running.panics));
    }
    faults
}

fn ids([width, height, depth]: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
    (0..width * height * depth).map(move |at| [at % width, at / width % height, at / width / height])
}

impl Panic {
    pub(super) fn is_reported_as(&self, fault: &Fault) -> bool {
        // A device leaves out the values that `clamp` adds to its message.
        let message = self.message.split_once(". min = ").map_or(&*self.message, |(start, _)| start);
        message == fault.message && self.line.is_none_or(|line| line == fault.line)
    }
}

impl Bytes {
    fn new(bytes: &[u8]) -> Self {
        Self { words: bytemuck::pod_collect_to_vec(bytes), len: bytes.len() }
    }

    pub fn elements<T: Pod>(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut bytemuck::cast_slice_mut::<u64, u8>(&mut self.words)[..self.len])
    }
}

pub fn global_id(side: usize) -> usize {
    running(|running| running.global_id[side])
}

pub fn global_size(side: usize) -> usize {
    running(|running| running.grid[side])
}

#[derive(Clone, Copy)]
pub struct Group;

impl Group {
    pub fn id(self, side: usize) -> usize {
        global_id(side) / self.size(side)
    }

    pub fn local_id(self, side: usize) -> usize {
        global_id(side) % self.size(side)
    }

    pub fn size(self, side: usize) -> usize {
        running(|running| running.group[side])
    }

    pub fn count(self, side: usize) -> usize {
        global_size(side).div_ceil(self.size(side))
    }

    pub fn barrier(self) -> impl Future<Output = ()> {
        let mut has_waited = false;
        poll_fn(move |_| if std::mem::replace(&mut has_waited, true) { Poll::Ready(()) } else { Poll::Pending })
    }

    /// It is no barrier here, since the optimiser may drop the one that follows the zeroing.
    pub fn local<T: Pod>(self, name: &'static str) -> T {
        self.visit(name, T::zeroed())
    }

    /// Updates the work-item's copy of local memory.
    pub fn copy_in<T: Pod>(self, name: &'static str, memory: &mut T) {
        *memory = running(|running| bytemuck::pod_read_unaligned(&running.shared[&running.key(name)]));
    }

    /// Shows the work-item's writes to the others.
    pub fn copy_out<T: Pod>(self, name: &'static str, memory: &T) {
        running(|running| running.shared.insert(running.key(name), bytemuck::bytes_of(memory).to_vec()));
    }

    /// For the condition of a branch around a barrier, on which a device votes.
    pub fn uniform(self, condition: bool) -> bool {
        let first = self.visit("vote", u8::from(condition));
        assert!(first == u8::from(condition), "the work-items of a group do not all reach the same barrier");
        condition
    }

    /// Returns what the group shares for this visit, which the first work-item to arrive sets to `initial`.
    fn visit<T: Pod>(self, name: &'static str, initial: T) -> T {
        running(|running| {
            *running.visits.entry((running.global_id, name)).or_default() += 1;
            let shared = running.shared.entry(running.key(name));
            bytemuck::pod_read_unaligned(shared.or_insert_with(|| bytemuck::bytes_of(&initial).to_vec()))
        })
    }
}

impl Running {
    fn key(&self, name: &'static str) -> (&'static str, u32) {
        (name, self.visits[&(self.global_id, name)])
    }
}
