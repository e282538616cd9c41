//! A run's table, and its results as JSON.

use anyhow::Result;
use cl_runtime::Device;
use serde_json::{Value, json};

use crate::measure::{Absent, Family, Outcome, Target, Timing, Work};
use crate::results;

pub fn print_header(device: &Device) {
    println!("Device: {} ({:?}, {} compute units)", device.name(), device.kind(), device.compute_units());
    println!("Ratio: our speed over that row's. Spread: the middle half of the rounds. Error: against f64.\n");
    print_row(["", "time", "spread", "rate", "error", "ratio", "target"]);
}

fn print_row([name, time, spread, rate, error, ratio, target]: [&str; 7]) {
    let line = format!("{name:<42} {time:>10} {spread:>6} {rate:>15} {error:>8} {ratio:>6}  {target}");
    println!("{}", line.trim_end());
}

pub fn print(outcome: &Outcome) {
    println!("{}", outcome.case.name);
    for (index, (library, row)) in outcome.rows.iter().enumerate() {
        match row {
            Ok(timing) => print_row([
                &format!("  {library} {}", timing.detail),
                &duration(timing.median()),
                &format!("{:.1}%", 100.0 * timing.spread()),
                &rate(outcome.case.work, timing).map_or(String::new(), |(rate, unit)| format!("{rate:.1} {unit}")),
                &format!("{:.1e}", timing.error),
                &if index == 0 { String::new() } else { format!("{:.3}", outcome.speedup(timing)) },
                &verdict(outcome, library, timing),
            ]),
            Err(error) => println!("  {library} {}: {error:#}", failure(error)),
        }
    }
}

fn duration(seconds: f64) -> String {
    if seconds < 1e-3 { format!("{:.2} us", seconds * 1e6) } else { format!("{:.3} ms", seconds * 1e3) }
}

fn rate(work: Work, timing: &Timing) -> Option<(f64, &'static str)> {
    let (count, unit) = match work {
        Work::Flops(flops) => (flops, "GFLOP/s"),
        Work::Bytes(bytes) => (bytes, "GB/s"),
        Work::Launch => return None,
    };
    Some((count as f64 / timing.median() / 1e9, unit))
}

fn failure(error: &anyhow::Error) -> &'static str {
    if error.is::<Absent>() { "absent" } else { "FAILED" }
}

fn verdict(outcome: &Outcome, library: &str, timing: &Timing) -> String {
    if !outcome.is_right(timing) {
        return "WRONG RESULT".into();
    }
    let Some(target) = outcome.target(library, timing) else { return String::new() };
    let speedup = outcome.speedup(timing);
    let verdict = if target.is_met(speedup) { "met" } else { "MISSED" };
    match target {
        Target::SpeedAtLeast(bound) => format!("at least {bound}: {verdict}"),
        Target::TimeAtMost(bound) => format!("{:.2} x the time, at most {bound}: {verdict}", 1.0 / speedup),
    }
}

pub fn to_json(device: &Device, outcomes: &[Outcome]) -> Value {
    let cases = outcomes.iter().map(|outcome| {
        let rows: Vec<_> = outcome.rows.iter().map(|(library, row)| json_row(outcome, library, row)).collect();
        let family = outcome.family.map(
            |Family { name, peer, mean_at_least }| json!({ "name": name, "peer": peer, "mean_at_least": mean_at_least }),
        );
        json!({ "name": outcome.case.name, "tolerance": outcome.case.tolerance, "family": family, "rows": rows })
    });
    json!({
        "version": results::VERSION,
        "device": device.name(),
        "kind": format!("{:?}", device.kind()),
        "compute_units": device.compute_units(),
        "cases": cases.collect::<Vec<_>>(),
    })
}

fn json_row(outcome: &Outcome, library: &str, row: &Result<Timing>) -> Value {
    let timing = match row {
        Ok(timing) => timing,
        Err(error) => {
            let status = failure(error).to_lowercase();
            return json!({ "library": library, "status": status, "reason": format!("{error:#}") });
        }
    };
    let speedup = outcome.speedup(timing);
    let target = outcome.target(library, timing).map(|target| match target {
        Target::SpeedAtLeast(bound) => json!({ "speed_at_least": bound, "met": target.is_met(speedup) }),
        Target::TimeAtMost(bound) => json!({ "time_at_most": bound, "met": target.is_met(speedup) }),
    });
    json!({
        "library": library,
        "status": if outcome.is_right(timing) { "ok" } else { "wrong" },
        "detail": timing.detail,
        "median_seconds": timing.median(),
        "seconds": timing.seconds,
        "rate": rate(outcome.case.work, timing).map(|(value, unit)| json!({ "value": value, "unit": unit })),
        "error": timing.error,
        "our_speed_over_this": speedup,
        "target": target,
    })
}
