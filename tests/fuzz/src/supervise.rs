//! Runs a binary of programs, reports those that differ, crash or hang, and goes on after them.

use std::fmt;
use std::io::{self, BufRead, BufReader};
use std::ops::Range;
use std::path::Path;
use std::process::{Child, Command};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use cl_fuzz::trace::{self, Tally};
use clap::ValueEnum;

use crate::generate::Family;

/// For one launch, with the driver's build, on a busy machine.
const PATIENCE: Duration = Duration::from_secs(180);

#[derive(Clone, Copy, ValueEnum)]
pub enum Optimiser {
    On,
    Off,
}

#[derive(Clone, Default)]
pub struct Summary {
    device: String,
    programs: u64,
    equal: Tally,
    /// The seeds and the cause of each.
    pub failures: Vec<String>,
}

/// Programs that have begun and not ended, with what they have printed.
struct Unfinished {
    seeds: Range<u64>,
    trace: String,
    cause: String,
}

/// The processes of one binary, for one setting of the optimiser.
pub struct Runner<'a> {
    pub binary: &'a Path,
    pub family: Family,
    pub optimiser: Optimiser,
    /// For PoCL's cache, and for the files that it dumps when it crashes.
    pub scratch: &'a Path,
}

impl Runner<'_> {
    pub fn run(&self, mut seeds: Range<u64>) -> Result<Summary> {
        let mut summary = Summary::default();
        while !seeds.is_empty()
            && let Some(Unfinished { seeds: failed, trace, cause }) = self.run_until_failure(&seeds, &mut summary)?
        {
            let again = format!("CL_OPTIMISE={} {} {failed:?}", self.optimiser, self.binary.display());
            println!(
                "Seeds {failed:?} fail: {cause}. To repeat: {again}\n{}{trace}",
                self.family.listing(failed.clone())
            );
            seeds.start = failed.end;
            summary.failures.push(format!("{failed:?} ({cause})"));
        }
        Ok(summary)
    }

    /// Returns the process, and the lines that it and its driver print.
    fn start(&self, seeds: &Range<u64>) -> io::Result<(Child, Receiver<String>)> {
        let (output, pipe) = io::pipe()?;
        let mut command = Command::new(self.binary.canonicalize()?);
        command.arg(format!("{seeds:?}")).current_dir(self.scratch).stdout(pipe.try_clone()?).stderr(pipe);
        // No later run builds these kernels, so a lasting cache would only fill the disk.
        command.env("CL_CACHE", "off").env("POCL_CACHE_DIR", self.scratch);
        match self.optimiser {
            Optimiser::On => command.env_remove("CL_OPTIMISE"),
            Optimiser::Off => command.env("CL_OPTIMISE", "off"),
        };
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            BufReader::new(output).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Ok((command.spawn()?, lines))
    }

    fn run_until_failure(&self, seeds: &Range<u64>, summary: &mut Summary) -> Result<Option<Unfinished>> {
        let binary = self.binary.display();
        let (mut child, lines) = self.start(seeds).with_context(|| format!("cannot run {binary}"))?;
        let mut has_hung = false;
        let (mut running, mut trace) = (None, String::new());
        loop {
            let line = match lines.recv_timeout(PATIENCE) {
                Ok(line) => line,
                Err(RecvTimeoutError::Disconnected) => break,
                Err(RecvTimeoutError::Timeout) => {
                    has_hung = true;
                    child.kill()?;
                    break;
                }
            };
            if let Some(name) = line.strip_prefix(trace::DEVICE) {
                name.clone_into(&mut summary.device);
            } else if let Some(begun) = line.strip_prefix(trace::BEGIN).and_then(trace::parse_seeds) {
                summary.programs += begun.end - begun.start;
                (running, trace) = (Some(begun), String::new());
            } else if let Some(tally) = line.strip_prefix(trace::END).and_then(Tally::parse) {
                summary.equal += tally;
                (running, trace) = (None, String::new());
            } else {
                trace += &(line + "\n");
            }
        }
        let status = child.wait()?;
        ensure!(status.success() || running.is_some(), "{binary} {seeds:?} ended with {status}: {trace}");
        let cause = match status.code() {
            _ if has_hung => format!("no answer in {PATIENCE:?}"),
            Some(1) => "a difference or an error".to_owned(),
            _ => status.to_string(),
        };
        Ok(running.map(|seeds| Unfinished { seeds, trace, cause }))
    }
}

impl Summary {
    pub fn add(&mut self, other: Self) {
        self.device = other.device;
        self.programs += other.programs;
        self.equal += other.equal;
        self.failures.extend(other.failures);
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { device, programs, equal, failures } = self;
        write!(f, "{programs} programs on {device}; {equal} are Rust's")?;
        if failures.is_empty() { Ok(()) } else { write!(f, "; FAILED seeds: {}", failures.join(", ")) }
    }
}

impl fmt::Display for Optimiser {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().expect("no setting is hidden").get_name())
    }
}
