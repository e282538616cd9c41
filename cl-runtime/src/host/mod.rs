//! Runs kernels as plain Rust.

mod across_barrier;
mod exchange;
mod group;
mod loan;
mod panic;
pub mod races;
mod threads;

use std::cell::Cell;

pub use across_barrier::AcrossBarrier;
pub use exchange::exchange;
pub use group::{allocate_local, allocate_local_slice, barrier};
pub use loan::{Access, AccessMut, Loan, SubLoan};
pub use panic::fault;
use races::Region;
pub use threads::PlainData;

use crate::compiler::emit::Program;
use crate::{Element, Result};

/// Where the running work-item is.
#[derive(Clone, Copy)]
pub struct Position {
    pub global: [usize; 3],
    pub grid: [usize; 3],
    pub group: [usize; 3],
}

const OUTSIDE: Position = Position { global: [0; 3], grid: [1; 3], group: [1; 3] };

thread_local! {
    static POSITION: Cell<Position> = const { Cell::new(OUTSIDE) };
}

#[inline]
pub fn position(part: impl FnOnce(&Position) -> [usize; 3], dimension: usize) -> Option<usize> {
    part(&POSITION.get()).get(dimension).copied()
}

/// A valid launch that is to run on the host.
pub struct HostLaunch {
    program: &'static Program,
    grid: [usize; 3],
    group: [usize; 3],
    /// The buffers to look for races in, if that is wanted.
    watched: Option<Vec<Region>>,
}

impl HostLaunch {
    pub(crate) fn new(program: &'static Program, grid: [usize; 3], group: [usize; 3], checks_races: bool) -> Self {
        Self { program, grid, group, watched: checks_races.then(Vec::new) }
    }

    pub fn is_checked(&self) -> bool {
        self.watched.is_some()
    }

    /// Names a buffer that any work-item may write.
    pub fn watching<T: Element>(mut self, name: &'static str, elements: &[T]) -> Self {
        self.watched.iter_mut().for_each(|watched| watched.push(Region::buffer(name, elements)));
        self
    }

    /// `body` gets the work-item's index along the first dimension.
    pub fn each(self, mut body: impl FnMut(usize)) -> Result<()> {
        self.run(|launch| {
            let (is_checking, mut rank) = (races::is_checking(), 0);
            for_each_index(launch.grid, |index| {
                if is_checking {
                    races::enter_item(rank);
                    rank += 1;
                }
                launch.enter(index);
                body(index[0]);
            });
        })
    }

    #[inline]
    fn enter(&self, global: [usize; 3]) {
        POSITION.set(Position { global, grid: self.grid, group: self.group });
    }

    fn run(mut self, work: impl FnOnce(&Self)) -> Result<()> {
        if let Some(watched) = self.watched.take() {
            races::start(&self, watched);
        }
        let outcome = self.catch(|| work(&self));
        races::stop();
        outcome
    }

    fn catch(&self, work: impl FnOnce()) -> Result<()> {
        let outcome = panic::catch(self.program, work);
        POSITION.set(OUTSIDE);
        Ok(outcome?)
    }
}

fn for_each_index([width, height, depth]: [usize; 3], mut visit: impl FnMut([usize; 3])) {
    for z in 0..depth {
        for y in 0..height {
            (0..width).for_each(|x| visit([x, y, z]));
        }
    }
}
