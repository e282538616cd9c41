//! Runs kernels as plain Rust, one work-item after another.

mod exchange;
mod group;
mod loan;
mod panic;

use std::cell::Cell;

pub use exchange::exchange;
pub use group::{allocate_local, barrier};
pub use loan::{Access, AccessMut, Loan, SubLoan};
pub use panic::fault;

use crate::Result;
use crate::link::Program;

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

/// A checked launch that is to run on the host.
pub struct HostLaunch {
    pub(crate) program: &'static Program,
    pub(crate) grid: [usize; 3],
    pub(crate) group: [usize; 3],
}

impl HostLaunch {
    /// `body` gets the work-item's index along the first dimension.
    pub fn each(self, mut body: impl FnMut(usize)) -> Result<()> {
        self.run(|| {
            for_each_index(self.grid, |index| {
                self.enter(index);
                body(index[0]);
            });
        })
    }

    #[inline]
    fn enter(&self, global: [usize; 3]) {
        POSITION.set(Position { global, grid: self.grid, group: self.group });
    }

    fn run(&self, work: impl FnOnce()) -> Result<()> {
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
