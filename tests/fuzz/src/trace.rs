//! What a binary of programs prints, and the runner reads.
//!
//! A wrong program can crash or hang its process. So the binary names each step before it takes it, and stops at the
//! first difference. Whatever the cause, the lines since the last [`BEGIN`] then tell what went wrong.

use std::fmt;
use std::ops::{AddAssign, Range};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use cl_runtime::Queue;

/// Starts the line that names the device.
pub const DEVICE: &str = "device ";
/// Starts the line with the seeds of the programs that run next.
pub const BEGIN: &str = "programs ";
/// Starts the line with their [`Tally`], if they have passed.
pub const END: &str = "equal ";

/// How many runs had Rust's outcome.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub results: u64,
    pub faults: u64,
}

impl Tally {
    pub fn parse(text: &str) -> Option<Self> {
        let (results, faults) = text.strip_suffix(" faults")?.split_once(" results and ")?;
        Some(Self { results: results.parse().ok()?, faults: faults.parse().ok()? })
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} results and {} faults", self.results, self.faults)
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.results += other.results;
        self.faults += other.faults;
    }
}

/// From `first..end`.
pub fn parse_seeds(text: &str) -> Option<Range<u64>> {
    let (first, end) = text.split_once("..")?;
    Some(first.parse().ok()?..end.parse().ok()?)
}

/// A binary's `main`. Each case has the seeds of its programs. An argument `first..end` picks the cases that start there.
pub fn run<Case>(
    cases: impl IntoIterator<Item = (Range<u64>, Case)>,
    compare: impl Fn(&Queue, Case) -> Result<Tally>,
) -> ExitCode {
    let run = || {
        let wanted = std::env::args().nth(1).map_or(Some(0..u64::MAX), |text| parse_seeds(&text));
        let wanted = wanted.context("the argument must be a range of seeds, such as 40..80")?;
        let queue = Queue::auto()?;
        ensure!(!queue.is_host(), "there is no OpenCL device to compare with");
        println!("{DEVICE}{}", queue.device().name());
        for (seeds, case) in cases.into_iter().filter(|(seeds, _)| wanted.contains(&seeds.start)) {
            println!("{BEGIN}{seeds:?}");
            println!("{END}{}", compare(&queue, case)?);
        }
        Ok(())
    };
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            println!("FAILED: {error:#}");
            ExitCode::FAILURE
        }
    }
}
