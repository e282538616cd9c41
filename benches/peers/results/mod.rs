//! What is read back from the results of one run or several: the summary, the table of targets and the chart.

mod chart;
mod summary;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// Of the JSON. A file without one is of version 1.
pub const VERSION: u64 = 1;

#[derive(Default)]
pub struct Results {
    comparisons: Vec<Comparison>,
}

/// One case against one peer's fastest entry.
struct Comparison {
    device: String,
    case: String,
    peer: String,
    /// Our speed over the peer's.
    ratio: f64,
    /// The least ratio that we aim for.
    target: Option<f64>,
    /// Whether both results were right.
    sound: bool,
    /// Our rate or time with our error, and the peer's.
    figures: [String; 2],
    /// With the least mean that we aim for.
    family: Option<(String, Option<f64>)>,
}

impl Comparison {
    fn is_met(&self) -> bool {
        self.sound && self.target.is_none_or(|target| self.ratio >= target)
    }
}

impl Results {
    pub fn add_file(&mut self, path: &Path) -> Result<()> {
        self.add(&serde_json::from_str(fs::read_to_string(path)?.trim_start_matches('\u{feff}'))?)
    }

    pub fn add(&mut self, document: &Value) -> Result<()> {
        let version = &document["version"];
        ensure!(version.is_null() || *version == VERSION, "its version is {version}, not {VERSION}");
        let device = field(document, "device", Value::as_str)?;
        for case in field(document, "cases", Value::as_array)? {
            let name = field(case, "name", Value::as_str)?;
            self.comparisons.retain(|old| old.device != device || old.case != name);
            self.comparisons.extend(compare(device, name, case).with_context(|| format!("case `{name}`"))?);
        }
        Ok(())
    }

    /// Each device's comparisons, in the order of their first.
    fn by_device(&self) -> Vec<(&str, Vec<&Comparison>)> {
        grouped(self.comparisons.iter().map(|comparison| (comparison.device.as_str(), comparison)))
    }
}

fn grouped<K: PartialEq, V>(pairs: impl Iterator<Item = (K, V)>) -> Vec<(K, Vec<V>)> {
    let mut groups: Vec<(K, Vec<V>)> = Vec::new();
    for (key, value) in pairs {
        match groups.iter_mut().find(|(other, _)| *other == key) {
            Some((_, values)) => values.push(value),
            None => groups.push((key, vec![value])),
        }
    }
    groups
}

fn field<'a, T>(object: &'a Value, name: &str, read: impl Fn(&'a Value) -> Option<T>) -> Result<T> {
    read(&object[name]).with_context(|| format!("`{name}` is missing or of the wrong kind"))
}

fn compare(device: &str, name: &str, case: &Value) -> Result<Vec<Comparison>> {
    let (ours, others) = field(case, "rows", |rows| rows.as_array()?.split_first())?;
    let mut entries = Vec::new();
    for row in others.iter().filter(|row| row["status"] != "absent" && row["status"] != "failed") {
        let ratio = field(row, "our_speed_over_this", |ratio| ratio.as_f64().filter(|ratio| *ratio > 0.0))?;
        entries.push((field(row, "library", Value::as_str)?, (ratio, row)));
    }
    let mut comparisons = Vec::new();
    for (peer, entries) in grouped(entries.into_iter()) {
        let Some(&(ratio, row)) = entries.iter().min_by(|one, other| one.0.total_cmp(&other.0)) else { continue };
        let (target, family) = (&row["target"], &case["family"]);
        let target = match target {
            Value::Null => None,
            _ if target.get("time_at_most").is_some() => Some(1.0 / field(target, "time_at_most", Value::as_f64)?),
            _ => Some(field(target, "speed_at_least", Value::as_f64)?),
        };
        let family_name = family["name"].as_str().filter(|_| family["peer"] == peer);
        comparisons.push(Comparison {
            device: device.into(),
            case: name.into(),
            peer: peer.into(),
            ratio,
            target,
            sound: ours["status"] == "ok" && row["status"] == "ok",
            figures: [figure(ours)?, figure(row)?],
            family: family_name.map(|name| (name.into(), family["mean_at_least"].as_f64())),
        });
    }
    Ok(comparisons)
}

fn figure(row: &Value) -> Result<String> {
    let error = row["error"].as_f64().unwrap_or(f64::NAN);
    Ok(match (row["rate"]["value"].as_f64(), row["rate"]["unit"].as_str()) {
        (Some(rate), Some(unit)) => format!("{rate:.*} {unit} ({error:.0e})", usize::from(rate < 1000.0)),
        _ => format!("{:.2} µs ({error:.0e})", 1e6 * field(row, "median_seconds", Value::as_f64)?),
    })
}
