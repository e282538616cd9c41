//! The checking mode. Each piece of shared memory has a shadow that says who last used each part of it, and when.
//!
//! A work-item's run from one barrier to the next has a *stamp*, and stamps only grow. Two accesses are in order if
//! they have one stamp, or if the first has a stamp of this group from before its latest barrier.

mod fences;
mod hooks;
mod library;
mod region;

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;
use std::panic::Location;

use fences::Fences;
pub use fences::fence;
pub use hooks::*;
pub use library::*;
pub(super) use region::Region;
use region::{Clash, Record};

use super::{HostLaunch, panic};

type Site = &'static Location<'static>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Use {
    Read,
    Write,
    Atomic,
}

#[derive(Clone, Copy, Default)]
struct Clock {
    /// The running work-item's.
    stamp: u64,
    /// The group's first stamp, and its first since its latest barrier. Without groups, both are 0.
    group: u64,
    phase: u64,
}

struct Checker {
    regions: Vec<Region>,
    clock: Clock,
    fences: Fences,
    /// Each group's first stamp.
    groups: Vec<u64>,
    grid: [usize; 3],
    group: [usize; 3],
    /// A hash table, whose positions number the sites.
    sites: Box<[Option<Site>; MOST_SITES]>,
}

const MOST_SITES: usize = 4096;

thread_local! {
    static IS_CHECKING: Cell<bool> = const { Cell::new(false) };
    /// The start and length of a range of addresses that holds every region.
    static HULL: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
    /// With no destructor, it has no state to test at each use. [`stop`] drops the checker.
    static CHECKER: RefCell<ManuallyDrop<Option<Checker>>> = const { RefCell::new(ManuallyDrop::new(None)) };
}

#[inline(always)]
pub fn is_checking() -> bool {
    IS_CHECKING.get()
}

/// Most private and read-only memory fails this test, and so costs no call.
#[inline]
fn may_be_shared(address: usize) -> bool {
    let (start, bytes) = HULL.get();
    address.wrapping_sub(start) < bytes
}

fn set_hull(regions: &[Region]) {
    let ranges = regions.iter().map(Region::addresses).filter(|range| !range.is_empty());
    let hull = ranges.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or_default();
    HULL.set((hull.start, hull.len()));
}

#[inline]
fn with_checker(work: impl FnOnce(&mut Checker)) {
    if is_checking() {
        CHECKER.with_borrow_mut(|checker| checker.as_mut().map(work));
    }
}

pub(super) fn start(launch: &HostLaunch, regions: Vec<Region>) {
    let HostLaunch { grid, group, .. } = *launch;
    let (clock, sites) = (Clock::default(), Box::new([None; MOST_SITES]));
    set_hull(&regions);
    let checker = Checker { regions, clock, fences: Fences::default(), groups: Vec::new(), grid, group, sites };
    CHECKER.with_borrow_mut(|slot| **slot = Some(checker));
    IS_CHECKING.set(true);
}

pub(super) fn stop() {
    IS_CHECKING.set(false);
    CHECKER.with_borrow_mut(|slot| **slot = None);
}

/// Without groups, `rank` counts through the grid.
#[inline]
pub(super) fn enter_item(rank: usize) {
    with_checker(|Checker { clock, .. }| clock.stamp = clock.phase.max(1) + rank as u64);
}

pub(super) fn enter_group() {
    pass_barrier();
    with_checker(|Checker { clock, groups, .. }| {
        clock.group = clock.phase;
        groups.push(clock.group);
    });
}

pub(super) fn pass_barrier() {
    with_checker(|checker| checker.clock.phase += checker.group.iter().product::<usize>() as u64);
}

pub(super) fn watch(region: impl FnOnce() -> Region) {
    with_checker(|Checker { regions, .. }| {
        regions.push(region());
        set_hull(regions);
    });
}

pub(super) fn unwatch(start: usize) {
    with_checker(|Checker { regions, .. }| {
        regions.retain(|region| !region.contains(start));
        set_hull(regions);
    });
}

/// Notes an access by the caller, if a checked launch is running.
#[inline(always)]
#[track_caller]
pub(crate) fn note<T: ?Sized>(place: &T, usage: Use) {
    if is_checking() {
        access(std::ptr::from_ref(place).addr(), size_of_val(place), usage, Location::caller());
    }
}

#[inline]
fn access(address: usize, bytes: usize, usage: Use, site: Site) {
    if may_be_shared(address) {
        // Keeps a loop over private memory in its registers.
        std::hint::cold_path();
        match usage {
            Use::Read => check::<{ Use::Read as usize }>(address, bytes, site),
            Use::Write => check::<{ Use::Write as usize }>(address, bytes, site),
            Use::Atomic => check::<{ Use::Atomic as usize }>(address, bytes, site),
        }
    }
}

/// Is compiled for each use, and its usual way calls nothing. `try_with` is inlined, where `with` is not.
#[inline(never)]
fn check<const USE: usize>(address: usize, bytes: usize, site: Site) {
    let usage = [Use::Read, Use::Write, Use::Atomic][USE];
    let done = CHECKER.try_with(|slot| slot.try_borrow_mut().ok()?.as_mut()?.usual_access(address, bytes, usage, site));
    if done != Ok(Some(())) {
        check_fully(address, bytes, usage, site);
    }
}

#[inline(never)]
fn check_fully(address: usize, bytes: usize, usage: Use, site: Site) {
    let mut race = None;
    with_checker(|checker| race = checker.access(address, bytes, usage, site));
    if let Some(message) = race {
        panic::fault(site, message);
    }
}

/// Where the table of sites is first searched for this one.
#[inline]
fn home(site: Site) -> usize {
    std::ptr::from_ref(site).addr() / align_of::<Location>() % MOST_SITES
}

impl Clock {
    #[inline]
    fn races_with(&self, stamp: u64) -> bool {
        stamp != self.stamp && stamp != 0 && (stamp < self.group || stamp >= self.phase)
    }
}

impl Checker {
    /// `None`, with nothing changed, if it takes [`Self::access`].
    #[inline(always)]
    fn usual_access(&mut self, address: usize, bytes: usize, usage: Use, site: Site) -> Option<()> {
        if usage == Use::Atomic {
            self.fences.latest_atomic = self.clock.stamp;
        }
        let Some(region) = self.regions.iter_mut().find(|region| region.contains(address)) else { return Some(()) };
        let (cell, number, clock) = (region.whole_cell(address, bytes)?, home(site), &self.clock);
        // Whatever races with this access also races with that write, which is the one that a report names.
        let is_own = region.is_written_at(cell, clock.stamp);
        if is_own && !matches!(usage, Use::Write) {
            return Some(());
        }
        if !std::ptr::eq(self.sites[number]?, site)
            || !is_own && region.clash(cell, usage, |stamp| clock.races_with(stamp)).is_some()
        {
            return None;
        }
        region.keep(cell, usage, Record::new(clock.stamp, number), clock).ok()
    }

    fn access(&mut self, address: usize, bytes: usize, usage: Use, site: Site) -> Option<String> {
        let at = self.regions.iter().position(|region| region.contains(address))?;
        let record = Record::new(self.clock.stamp, self.number(site));
        let clash = self.regions[at].access(address, bytes, usage, record, &self.clock, &self.fences)?;
        Some(self.describe(&self.regions[at], usage, site, &clash))
    }

    /// With the table full, a site takes another's place, whose line is then misreported.
    #[inline]
    fn number(&mut self, site: Site) -> usize {
        let home = home(site);
        for step in 0..MOST_SITES {
            let at = (home + step) % MOST_SITES;
            if std::ptr::eq(*self.sites[at].get_or_insert(site), site) {
                return at;
            }
        }
        self.sites[home] = Some(site);
        home
    }

    #[cold]
    fn describe(&self, region: &Region, usage: Use, site: Site, clash: &Clash) -> String {
        let verb = |usage, [read, write, atomic]: [&'static str; 3]| match usage {
            Use::Read => read,
            Use::Write => write,
            Use::Atomic => atomic,
        };
        let (stamp, earlier) = (clash.record.stamp(), self.sites[clash.record.site()].unwrap_or(site));
        let gap = match self.groups.len() {
            0 => "",
            _ if stamp < self.clock.group => ", in another group",
            _ => ", with no barrier between",
        };
        format!(
            "data race on `{}`: work-item {} {} it at {}:{}, and work-item {} {} it at {}:{}{gap}",
            region.element_at(clash.offset),
            self.work_item(self.clock.stamp),
            verb(usage, ["reads", "writes", "atomically updates"]),
            site.file(),
            site.line(),
            self.work_item(stamp),
            verb(clash.usage, ["read", "wrote", "atomically updated"]),
            earlier.file(),
            earlier.line(),
        )
    }

    /// Its global id.
    fn work_item(&self, stamp: u64) -> String {
        let spread =
            |rank: usize, [width, height, _]: [usize; 3]| [rank % width, rank / width % height, rank / width / height];
        let id = match self.groups.partition_point(|&first| first <= stamp).checked_sub(1) {
            None => spread(stamp as usize - 1, self.grid),
            Some(number) => {
                let rank = (stamp - self.groups[number]) as usize % self.group.iter().product::<usize>();
                let group = spread(number, std::array::from_fn(|at| self.grid[at].div_ceil(self.group[at])));
                std::array::from_fn(|at| group[at] * self.group[at] + spread(rank, self.group)[at])
            }
        };
        let is_flat = |dimension: usize| self.grid[dimension] == 1 && id[dimension] == 0;
        match (is_flat(1), is_flat(2)) {
            (true, true) => id[0].to_string(),
            (_, true) => format!("{:?}", &id[..2]),
            _ => format!("{id:?}"),
        }
    }
}
