//! How long each command took on the device.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::Queue;
use crate::driver::{ProfileScope, Title};
use crate::error::{Error, Result};
use crate::runtime::dispatch::{Build, Check};
use crate::sync::lock;

/// A command's title, and when it ran, in nanoseconds.
type Run = (Title, Range<u64>);

/// By a command's name, the checks in the builds that have run under it.
type Checks = BTreeMap<Arc<str>, BTreeSet<Check>>;

/// What a profiled queue has run on the host, and which builds on a device.
pub(crate) struct Recorder {
    epoch: Instant,
    runs: Mutex<Vec<Run>>,
    checks: Mutex<Checks>,
}

/// The times of a queue's commands, from [`Queue::profile`]. It prints as a table.
#[derive(Clone, Debug)]
pub struct Profile {
    device: &'static str,
    runs: Vec<Run>,
    checks: Checks,
}

/// All runs of one kernel, or of one kind of transfer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProfileRow {
    /// The kernel's name, or `read`, `write`, `fill`, `copy`, `map` or `unmap`. All commands of a standard kernel have its
    /// name.
    pub name: String,
    /// What [`Queue::labelled`] has given it.
    pub label: Option<String>,
    /// How many commands those were.
    pub count: usize,
    /// The device's time for all of them.
    pub total: Duration,
    /// The time of the quickest.
    pub least: Duration,
    /// The time of the slowest.
    pub most: Duration,
    /// The checks that the optimiser has left in the kernel, by Rust line. Empty on the host and without the optimiser.
    pub checks: Vec<Check>,
}

impl Recorder {
    pub fn record_build(&self, build: &Build) {
        let mut checks = lock(&self.checks);
        let known = checks.entry(Title::of(build.kernel()).name).or_default();
        for check in build.checks().unwrap_or_default() {
            if !known.contains(check) {
                known.insert(check.clone());
            }
        }
    }

    pub fn record_on_host(&self, name: &str, started: Instant) {
        let nanoseconds = |time: Instant| (time - self.epoch).as_nanos() as u64;
        lock(&self.runs).push((Title::of(name), nanoseconds(started)..nanoseconds(Instant::now())));
    }
}

impl Queue {
    /// The OpenCL C that this queue's latest launch runs. `None` before the first, and on the host.
    pub fn last_build(&self) -> Option<Build> {
        lock(&self.stream()?.last_build).clone()
    }

    /// A [sibling](Self::sibling) that times its commands. It keeps each one's record until [`Self::profile`].
    pub fn profiled(&self) -> Result<Self> {
        self.sibling_with(Some(Recorder { epoch: Instant::now(), runs: Mutex::default(), checks: Mutex::default() }))
    }

    /// Labels this thread's commands in the profile while the result lives. Labels inside labels are joined by `/`.
    pub fn labelled(&self, label: &str) -> ProfileScope {
        ProfileScope::new(None, self.recorder().map(|_| label))
    }

    /// Shows this thread's commands under one name while the result lives, as a call of several kernels wants. Of names
    /// inside names, the outermost counts.
    pub fn named(&self, name: &str) -> ProfileScope {
        ProfileScope::new(self.recorder().map(|_| name), None)
    }

    /// Waits for all commands so far, and takes the times of those since the last call.
    ///
    /// # Errors
    /// As [`Self::finish`], and [`Error::InvalidArgument`] if the queue is not from [`Self::profiled`].
    pub fn profile(&self) -> Result<Profile> {
        let untimed =
            || Error::invalid_argument("profile", "this queue times nothing: use the one that `profiled` returns");
        let recorder = self.recorder().ok_or_else(untimed)?;
        self.finish()?;
        let mut runs = std::mem::take(&mut *lock(&recorder.runs));
        self.stream().map_or(Ok(()), |stream| stream.commands().take_timings(|name, span| runs.push((name, span))))?;
        Ok(Profile { device: self.device().name(), runs, checks: std::mem::take(&mut *lock(&recorder.checks)) })
    }
}

/// The text as it stands between the quotes of a JSON string.
fn in_json(text: &str) -> String {
    let is_special = |letter: char| matches!(letter, '"' | '\\') || letter.is_control();
    text.chars()
        .map(|letter| if is_special(letter) { format!("\\u{:04x}", u32::from(letter)) } else { letter.into() })
        .collect()
}

fn duration(span: &Range<u64>) -> Duration {
    Duration::from_nanos(span.end.saturating_sub(span.start))
}

impl Profile {
    /// One row for each label and name, the most time first.
    pub fn rows(&self) -> Vec<ProfileRow> {
        let mut rows = BTreeMap::new();
        for (name, time) in self.runs.iter().map(|(name, span)| (name, duration(span))) {
            let first = || {
                let checks = self.checks.get(&name.name).into_iter().flatten().cloned().collect();
                let (label, name) = (name.label.as_deref().map(str::to_owned), name.name.to_string());
                ProfileRow { name, label, count: 0, total: Duration::ZERO, least: time, most: time, checks }
            };
            let row = rows.entry(name).or_insert_with(first);
            row.count += 1;
            row.total += time;
            row.least = row.least.min(time);
            row.most = row.most.max(time);
        }
        let mut rows = Vec::from_iter(rows.into_values());
        rows.sort_by_key(|row| std::cmp::Reverse(row.total));
        rows
    }

    /// Writes every run to a file in the Trace Event Format, which Perfetto opens.
    pub fn write_trace(&self, path: impl AsRef<Path>) -> Result<()> {
        let first = self.runs.iter().map(|(_, span)| span.start).min().unwrap_or(0);
        // By hand: linking serde_json would add `PartialEq` impls to the numbers, and break users' type inference.
        let device = in_json(self.device);
        let track = format!(r#"{{"ph":"M","pid":1,"tid":1,"name":"thread_name","args":{{"name":"{device}"}}}}"#);
        let runs = self.runs.iter().map(|(Title { label, name }, span)| {
            let (name, label) = (in_json(name), in_json(label.as_deref().unwrap_or_default()));
            let (start, time) = ((span.start - first) as f64 / 1e3, duration(span).as_nanos() as f64 / 1e3);
            format!(r#"{{"ph":"X","pid":1,"tid":1,"name":"{name}","cat":"{label}","ts":{start:.3},"dur":{time:.3}}}"#)
        });
        let events = Vec::from_iter([track].into_iter().chain(runs)).join(",\n");
        let trace = format!("{{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{events}\n]}}\n");
        std::fs::write(&path, trace).map_err(|source| Error::Write { path: path.as_ref().into(), source })
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let rows = self.rows();
        let all = rows.iter().map(|row| row.total).sum::<Duration>().max(Duration::from_nanos(1));
        let title =
            |row: &ProfileRow| row.label.as_ref().map_or(row.name.clone(), |label| format!("{label}: {}", row.name));
        let width = rows
            .iter()
            .map(title)
            .chain([self.device.to_owned()])
            .map(|title| title.chars().count())
            .max()
            .unwrap_or(0);
        writeln!(formatter, "{:width$}    count      total  share       mean      least       most", self.device)?;
        rows.iter().try_for_each(|row @ ProfileRow { count, total, least, most, .. }| {
            let name = title(row);
            let share = 100.0 * total.div_duration_f64(all);
            let mean = total.div_f64(*count as f64);
            writeln!(
                formatter,
                "{name:width$} {count:8} {total:>10.2?} {share:5.1}% {mean:>10.2?} {least:>10.2?} {most:>10.2?}"
            )
        })
    }
}
