//! Which elements belong together, and how a pass shares them out among work-items.

use crate::kernels::arguments::check_shape;
use crate::prelude::*;
use crate::{DeviceKind, Error, Result};

pub(super) const GROUP: usize = 256;
/// The elements that a work-item loads before it combines any.
pub(super) const CHUNK: usize = 8;
const ENOUGH_GROUPS: usize = 1024;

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
            check_shape(call, &[("x", x)], &[rows, cols])?;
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
    pub span: u32,
    /// A power of two.
    pub team: u32,
    /// The teams in a group.
    pub teams: u32,
    pub interleaved: bool,
}

impl Pass {
    /// `is_first` says whether it reads the input, and not the parts from an earlier pass.
    pub fn new(runs: Runs, is_first: bool) -> Self {
        let Runs { count, len, interleaved, kind } = runs;
        let team_for = |each: usize| len.div_ceil(each).next_power_of_two();
        // Long shares spread the cost of a team's tree, but must leave a GPU enough groups.
        let share = (count * len / (GROUP * ENOUGH_GROUPS)).next_multiple_of(CHUNK).clamp(16, 128);
        let (team, each) = match kind {
            // A column's segment is short, so that its cache lines are still there for the next column.
            DeviceKind::Cpu | DeviceKind::Host => (1, if interleaved || !is_first { 32 } else { 128 }),
            // Few parts are left, so it is latency that counts.
            _ if !is_first => {
                let width = if interleaved { count.min(8).next_power_of_two() } else { 1 };
                (team_for(4).min(GROUP / width), 16)
            }
            _ if interleaved => {
                let width = count.min(32).next_power_of_two();
                (team_for(share / 2).min(GROUP / width), share)
            }
            // A smaller team would read too little of a cache line at a time.
            _ => (team_for(32).clamp(team_for(CHUNK).min(16), GROUP), share),
        };
        // A longer segment is cheaper than another pass.
        let span = if len <= 2 * team * each { len } else { team * each };
        let segments = if span == len { 1 } else { len.div_ceil(span) };
        let teams = if interleaved { count.min(GROUP / team) } else { GROUP / team };
        Self { runs: count, len, segments, span: span as u32, team: team as u32, teams: teams as u32, interleaved }
    }

    pub fn jobs(&self) -> usize {
        self.runs * self.segments
    }
}
