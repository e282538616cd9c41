//! The one timing method, for us and for every peer.

use std::fmt;
use std::time::Instant;

use anyhow::Result;

/// Our name in the table.
pub const OURS: &str = "cl-runtime";

const ROUNDS: usize = 9;
/// Long enough that the one wait at the end of a batch does not show.
const BATCH_SECONDS: f64 = 0.025;

/// The error of a peer that is not installed, or does not run on this device.
#[derive(Debug)]
pub struct Absent(pub String);

impl fmt::Display for Absent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Absent {}

/// One implementation of a job, with its data in place and its first result checked.
pub struct Contender<'a> {
    /// The version, algorithm or variant.
    pub detail: String,
    /// The first result's distance from the f64 reference.
    pub error: f64,
    /// Runs the job so many times, waits for the device, and returns the seconds that took.
    pub batch: Box<dyn FnMut(usize) -> Result<f64> + 'a>,
}

impl<'a> Contender<'a> {
    pub fn new(
        detail: impl Into<String>,
        error: f64,
        mut launch: impl FnMut() -> Result<()> + 'a,
        mut finish: impl FnMut() -> Result<()> + 'a,
    ) -> Self {
        let batch = move |launches| {
            let start = Instant::now();
            for _ in 0..launches {
                launch()?;
            }
            finish()?;
            Ok(start.elapsed().as_secs_f64())
        };
        Self { detail: detail.into(), error, batch: Box::new(batch) }
    }

    /// Warms up, and finds how many launches fill a batch.
    fn batch_size(&mut self) -> Result<usize> {
        (self.batch)(1)?;
        let mut launches = 1;
        loop {
            let seconds = (self.batch)(launches)?;
            if seconds > BATCH_SECONDS / 4.0 {
                return Ok((launches as f64 * BATCH_SECONDS / seconds).ceil() as usize);
            }
            launches *= 4;
        }
    }
}

/// What one launch does, to turn its time into a rate.
#[derive(Clone, Copy)]
pub enum Work {
    Flops(usize),
    Bytes(usize),
    Launch,
}

/// What we aim for against a peer's fastest entry.
#[derive(Clone, Copy)]
pub enum Target {
    SpeedAtLeast(f64),
    TimeAtMost(f64),
}

impl Target {
    /// `speedup` is the peer's time over ours.
    pub fn is_met(self, speedup: f64) -> bool {
        match self {
            Self::SpeedAtLeast(bound) => speedup >= bound,
            Self::TimeAtMost(bound) => 1.0 / speedup <= bound,
        }
    }
}

/// One piece of work, to be done by several libraries.
pub struct Case {
    pub name: String,
    pub work: Work,
    /// The largest error that passes.
    pub tolerance: f64,
    pub targets: Vec<(&'static str, Target)>,
}

pub struct Timing {
    pub detail: String,
    pub error: f64,
    /// For one launch, from each round, ascending.
    pub seconds: Vec<f64>,
}

impl Timing {
    pub fn median(&self) -> f64 {
        self.seconds[self.seconds.len() / 2]
    }

    /// The range of the middle half of the rounds, over the median.
    pub fn spread(&self) -> f64 {
        let quarter = self.seconds.len() / 4;
        (self.seconds[self.seconds.len() - 1 - quarter] - self.seconds[quarter]) / self.median()
    }
}

/// Cases whose ratios to one peer are summed up by their geometric mean and their least.
#[derive(Clone, Copy)]
pub struct Family {
    pub name: &'static str,
    pub peer: &'static str,
    pub mean_at_least: Option<f64>,
}

pub struct Outcome {
    pub case: Case,
    pub family: Option<Family>,
    /// Ours comes first.
    pub rows: Vec<(&'static str, Result<Timing>)>,
}

impl Case {
    /// Times the contenders in turn, round after round, so that a drift in clocks or load falls on all alike.
    /// Prints the outcome at once, since a job can take minutes.
    pub fn race<'a>(self, ours: Contender<'a>, others: Vec<(&'static str, Result<Contender<'a>>)>) -> Result<Outcome> {
        let mut entrants = Vec::new();
        for (library, contender) in [(OURS, Ok(ours))].into_iter().chain(others) {
            let entrant = contender.and_then(|mut contender| Ok((contender.batch_size()?, contender, Vec::new())));
            entrants.push((library, entrant));
        }
        for _ in 0..ROUNDS {
            for (launches, contender, seconds) in entrants.iter_mut().flat_map(|(_, entrant)| entrant) {
                // Untimed: the device changes context, and the last contender's threads stop spinning.
                (contender.batch)(*launches)?;
                seconds.push((contender.batch)(*launches)? / *launches as f64);
            }
        }
        let timing = |(_, contender, mut seconds): (usize, Contender, Vec<f64>)| {
            seconds.sort_by(f64::total_cmp);
            Timing { detail: contender.detail, error: contender.error, seconds }
        };
        let rows = entrants.into_iter().map(|(library, entrant)| (library, entrant.map(timing))).collect();
        let outcome = Outcome { case: self, family: None, rows };
        crate::report::print(&outcome);
        Ok(outcome)
    }
}

impl Outcome {
    pub fn in_family(self, family: Family) -> Self {
        Self { family: Some(family), ..self }
    }

    pub fn is_right(&self, timing: &Timing) -> bool {
        timing.error <= self.case.tolerance
    }

    /// Every library gave the right answer or is absent.
    pub fn is_sound(&self) -> bool {
        self.rows.iter().all(|(_, row)| row.as_ref().map_or_else(|error| error.is::<Absent>(), |t| self.is_right(t)))
    }

    /// This time over ours.
    pub fn speedup(&self, timing: &Timing) -> f64 {
        timing.median() / self.rows[0].1.as_ref().map_or(f64::NAN, Timing::median)
    }

    /// The target against `library`, if this is its fastest entry.
    pub fn target(&self, library: &str, timing: &Timing) -> Option<Target> {
        let mut entries = self.rows.iter().filter(|(name, _)| *name == library).flat_map(|(_, row)| row);
        let is_fastest = entries.all(|other| timing.median() <= other.median());
        self.case.targets.iter().find(|(name, _)| is_fastest && *name == library).map(|&(_, target)| target)
    }
}
