//! Compares a device with the host and measures its rates, as a table for a bug report.

use std::io::Write;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use cl_runtime::Error;
use cl_runtime::kernels::{Over, gemm, inclusive_sum, softmax, sum};
use cl_runtime::prelude::*;

const SIDE: usize = 128;

/// Makes a result from `SIDE` rows of `SIDE` numbers.
type Work = fn(&Queue, &Buffer<f32>, &mut Buffer<f32>) -> cl_runtime::Result<()>;

/// Each with the relative error that it may have.
const CHECKS: [(&str, Work, f32); 8] = [
    ("Fill", |q, _, out| q.fill(&mut *out.view_mut(3..1000)?, 2.5), 0.0),
    ("Arithmetic", arithmetic, 1e-6),
    ("Barriers and subgroups", rotate, 0.0),
    ("Atomics", tally, 0.0),
    ("sum", |q, x, out| sum(q, x, &mut *out.view_mut(..SIDE)?, Over::Rows(SIDE, SIDE)), 1e-5),
    ("inclusive_sum", inclusive_sum, 1e-5),
    ("softmax", |q, x, out| softmax(q, x, out, SIDE, SIDE), 1e-4),
    ("gemm", |q, x, out| gemm(q, x, x, out, SIDE, SIDE, SIDE, 1.0, 0.0), 1e-5),
];

#[cl_kernel]
fn arithmetic(x: &f32, out: &mut f32) {
    let mixed = u64::from(x.to_bits()).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29) % 1000;
    *out = (1..4).map(|k| (x / k as f32).sqrt()).sum::<f32>() + mixed as f32;
}

#[cl_kernel(grid = x.len(), group = 32)]
fn rotate(g: Group, x: &[f32], out: &mut [f32]) {
    let ring = g.local::<[f32; 32]>();
    ring[g.local_id(0)] = x[global_id(0)];
    g.barrier();
    let next = ring[(g.local_id(0) + 1) % 32];
    let total = g.subgroup_sum(next);
    out[global_id(0)] = next + total;
}

#[cl_kernel]
fn tally(x: &f32, counts: &mut [f32]) {
    counts[(x * 10.0) as usize].atomic_add(1.0);
}

#[cl_kernel]
fn look_past_the_end(out: &mut f32, x: &[f32]) {
    *out = x[global_id(0) + 1];
}

fn agrees(q: &Queue, work: Work, tolerance: f32) -> Result<String> {
    let numbers = Vec::from_iter((0..SIDE * SIDE).map(|at| 1.0 + (at * 7919 % 1024) as f32 / 1024.0));
    let run = |q: &Queue| {
        let mut out = q.zeros(numbers.len())?;
        work(q, &q.upload(&numbers)?, &mut out).and_then(|()| q.read(&out))
    };
    for (at, (found, expected)) in run(q)?.into_iter().zip(run(&Queue::host())?).enumerate() {
        ensure!((found - expected).abs() <= tolerance * expected, "element {at} is {found}, not {expected}");
    }
    Ok("right".to_owned())
}

fn reports_a_bad_index(q: &Queue) -> Result<String> {
    let outcome = look_past_the_end.launch(q, &mut q.zeros(1000)?, &q.zeros(1000)?).and_then(|()| q.finish());
    ensure!(matches!(outcome, Err(Error::Fault(_))), "it gave {outcome:?}");
    Ok("right".to_owned())
}

/// Billions of `amount` in a second.
fn rate(q: &Queue, amount: usize, unit: &str, mut launch: impl FnMut() -> cl_runtime::Result<()>) -> Result<String> {
    launch().and_then(|()| q.finish())?;
    let (start, mut launches) = (Instant::now(), 0);
    while start.elapsed() < Duration::from_millis(250) {
        (0..4).try_for_each(|_| launch()).and_then(|()| q.finish())?;
        launches += 4;
    }
    Ok(format!("{:.1} {unit}", (amount * launches) as f64 / start.elapsed().as_secs_f64() / 1e9))
}

fn copy_rate(q: &Queue) -> Result<String> {
    let (from, mut to) = (q.zeros::<f32>(1 << 24)?, q.zeros(1 << 24)?);
    rate(q, 8 << 24, "GB/s", || q.copy(&from, &mut to))
}

fn gemm_rate(q: &Queue) -> Result<String> {
    let n = if q.device().kind() == cl_runtime::DeviceKind::Gpu { 2048 } else { 256 };
    let (a, mut c) = (q.zeros::<f32>(n * n)?, q.zeros(n * n)?);
    rate(q, 2 * n * n * n, "GFLOP/s", || gemm(q, &a, &a, &mut c, n, n, n, 1.0, 0.0))
}

/// Prints each row once it is known, so that a driver's crash shows where it happened.
pub fn run(q: &Queue, out: &mut impl Write) -> Result<()> {
    let (device, mut failures) = (q.device(), 0);
    writeln!(out, "\n| {}, {} {} | Result |\n|---|---|", device.name(), device.platform(), device.driver())?;
    let mut row = |name: &str, outcome: Result<String>| {
        failures += usize::from(outcome.is_err());
        writeln!(out, "| {name} | {} |", outcome.unwrap_or_else(|error| format!("FAILED: {error}").replace('\n', " ")))
    };
    CHECKS.into_iter().try_for_each(|(name, work, tolerance)| row(name, agrees(q, work, tolerance)))?;
    row("A bad index", reports_a_bad_index(q))?;
    row("Rate of a copy", copy_rate(q))?;
    row("Rate of gemm", gemm_rate(q))?;
    ensure!(failures == 0, "{failures} of the checks have failed");
    Ok(())
}

#[test]
fn a_sound_device_passes_and_a_wrong_result_is_named() {
    let (q, mut table) = (Queue::auto().unwrap(), Vec::new());
    assert!(!q.is_host());
    run(&q, &mut table).unwrap();
    assert_eq!(String::from_utf8(table).unwrap().matches("| right |").count(), CHECKS.len() + 1);
    let wrong = agrees(&q, |q, _, out| q.fill(out, f32::from(q.is_host())), 0.0).unwrap_err();
    assert_eq!(wrong.to_string(), "element 0 is 0, not 1");
}
