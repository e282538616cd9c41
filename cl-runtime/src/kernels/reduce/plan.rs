//! Which elements belong together, and how a pass shares them out among work-items.

use crate::prelude::*;
use crate::{DeviceKind, Error, Result};

pub(super) const GROUP: usize = 256;
/// The elements that a work-item loads before it combines any.
pub(super) const CHUNK: usize = 8;

/// What a reduction runs over. A matrix is row-major.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Over {
    /// The whole buffer, for one result.
    All,
    /// Each row of a matrix of so many rows and columns, for a result per row.
    Rows(usize, usize),
    /// Each column of a matrix of so many rows and columns, for a result per column.
    Columns(usize, usize),
}

/// `count` runs of `len` elements, each of which gives one result.
#[derive(Clone, Copy)]
pub(super) struct Runs {
    pub count: usize,
    pub len: usize,
    /// Whether they are columns.
    pub interleaved: bool,
    /// The kind of device that the work is shaped for.
    pub kind: DeviceKind,
}

impl Over {
    /// Checks the lengths of the input and the output.
    pub(super) fn runs(self, queue: &Queue, call: &'static str, x: usize, out: usize) -> Result<Runs> {
        let (count, len, results) = match self {
            Self::All => (1, x, "the whole buffer gives one result"),
            Self::Rows(rows, cols) => (rows, cols, "each row gives a result"),
            Self::Columns(rows, cols) => (cols, rows, "each column gives a result"),
        };
        if let Self::Rows(rows, cols) | Self::Columns(rows, cols) = self {
            crate::kernels::transpose::check_matrix(call, "x", x, rows, cols)?;
        }
        if out != count {
            return Err(Error::invalid_argument(
                call,
                format!("`out` has {out} elements, but needs {count}: {results}"),
            ));
        }
        Ok(Runs {
            count,
            len,
            interleaved: count > 1 && matches!(self, Self::Columns(..)),
            kind: queue.device().kind(),
        })
    }
}

impl Runs {
    /// For a reduction that has no answer for nothing.
    pub fn nonempty(self, call: &'static str) -> Result<Self> {
        if self.len == 0 && self.count > 0 {
            return Err(Error::invalid_argument(call, "each result needs at least one element"));
        }
        Ok(self)
    }
}

/// One launch. It cuts each run into segments, and a team of work-items reduces each segment.
#[derive(Clone, Copy, ClType)]
pub(super) struct Pass {
    pub runs: usize,
    pub len: usize,
    pub segments: usize,
    /// The elements in a segment.
    pub span: usize,
    pub team: u32,
    /// The teams in a group.
    pub teams: u32,
    pub interleaved: bool,
}

impl Pass {
    pub fn new(runs: Runs) -> Self {
        let Runs { count, len, interleaved, kind } = runs;
        let (team, chunks) = match kind {
            // A column's segment is short, so that its cache lines are still there for the next column.
            DeviceKind::Cpu | DeviceKind::Host => (1, if interleaved { 4 } else { 16 }),
            _ if interleaved => ((GROUP / count.min(32)).min(len.div_ceil(32)).max(1), 8),
            _ => {
                let for_whole_sectors = (len / 4).next_power_of_two().min(8);
                (len.div_ceil(32).next_power_of_two().clamp(for_whole_sectors, GROUP), 4)
            }
        };
        let usual = team * CHUNK * chunks;
        // A longer segment is cheaper than another pass.
        let span = if len <= 2 * usual { len.max(1) } else { usual };
        let (segments, teams) = (len.div_ceil(span).max(1), (GROUP / team) as u32);
        let teams = if interleaved && count < teams as usize && team > 1 { count as u32 } else { teams };
        Self { runs: count, len, segments, span, team: team as u32, teams, interleaved }
    }

    pub fn jobs(&self) -> usize {
        self.runs * self.segments
    }
}
