//! Runs each launch of a kernel on the host and on the device, and compares the faults, the buffers and their zones.

use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use cl_runtime::{Fault, Queue};
use fastrand::Rng;

use super::memory::{Contents, Image, Outcome, Placement};
use super::plan::{Launch, Planner};
use super::{Kernel, plain};
use crate::trace::{self, Tally};

/// The environment variable that limits each kernel's launches, for a slow device such as Oclgrind.
const MOST_LAUNCHES: &str = "CL_FUZZ_LAUNCHES";

pub fn run(kernels: &[Kernel]) -> ExitCode {
    plain::catch_panics();
    trace::run(kernels.iter().map(|kernel| (kernel.seeds.clone(), kernel)), compare)
}

fn compare(device: &Queue, kernel: &Kernel) -> Result<Tally> {
    let (host, mut contents) = (Queue::host(), Contents::new(kernel));
    let succeeds =
        &mut |values: &Vec<_>| Ok(contents.image(values, Placement::AtZero).succeeds(&host, kernel, values)?);
    let mut launches =
        Planner { settings: kernel.settings, rng: Rng::with_seed(kernel.seeds.start), succeeds }.launches()?;
    if let Ok(most) = std::env::var(MOST_LAUNCHES) {
        launches.truncate(most.parse().with_context(|| format!("{MOST_LAUNCHES} is `{most}`, which is no count"))?);
    }

    let usual = Vec::from_iter(kernel.settings.iter().map(|setting| format!("{} = {}", setting.name, setting.usual)));
    println!("The usual launch: {}", usual.join(", "));
    let mut tally = Tally::default();
    for (number, launch) in launches.iter().enumerate() {
        println!("Launch {number}: {}", describe(kernel, launch));
        let image = contents.image(&launch.values, launch.placement);
        let expected = image.run(&host, kernel, &launch.values)?;
        let found = image.run(device, kernel, &launch.values)?;
        if let Err(difference) = check(kernel, &launch.values, &image, &expected, &found) {
            // A race would be the generator's mistake.
            let checked = image.run(&Queue::host_checked(), kernel, &launch.values)?.fault;
            ensure!(checked == expected.fault, "{difference}, but the checking host gives {checked:?}");
            return Err(difference);
        }
        *if expected.fault.is_some() { &mut tally.faults } else { &mut tally.results } += 1;
    }
    Ok(tally)
}

/// By how it differs from the usual launch.
fn describe(kernel: &Kernel, launch: &Launch) -> String {
    let changed = kernel.settings.iter().zip(&launch.values).filter(|(setting, value)| setting.usual != **value);
    let changes = String::from_iter(changed.map(|(setting, value)| format!("{} = {value}, ", setting.name)));
    format!("{changes}buffers {:?}", launch.placement)
}

fn check(kernel: &Kernel, values: &[i128], image: &Image, expected: &Outcome, found: &Outcome) -> Result<()> {
    check_zones(kernel, image, found)?;
    match (&expected.fault, &found.fault) {
        (None, None) => {}
        (Some(expected), None) => bail!("the device has no fault, but in Rust {expected}"),
        (None, Some(found)) => bail!("Rust has no fault, but on the device {found}"),
        (Some(expected), Some(found)) if expected == found => {}
        (Some(_), Some(found)) => check_among_first_faults(kernel, values, image, found)?,
    }
    for (buffer, region) in kernel.buffers.iter().zip(&image.regions) {
        let [expected, found] = [expected, found].map(|outcome| &outcome.bytes[region.view.clone()]);
        if expected != found {
            let size = buffer.widths.iter().sum();
            let elements = expected.chunks(size).zip(found.chunks(size)).enumerate();
            let (at, (expected, found)) = { elements }.find(|(_, (a, b))| a != b).expect("they differ");
            let [expected, found] = [expected, found].map(|element| numbers(element, buffer.widths));
            bail!("`{}[{at}]` is {found:?} on the device, but {expected:?} in Rust", buffer.name);
        }
    }
    Ok(())
}

fn check_zones(kernel: &Kernel, image: &Image, found: &Outcome) -> Result<()> {
    for (buffer, region) in kernel.buffers.iter().zip(&image.regions) {
        let before = ("before", region.allocation.start..region.view.start);
        let after = ("after", region.view.end..region.allocation.end);
        for (side, zone) in [before, after] {
            let is_intact = image.bytes[zone.clone()] == found.bytes[zone];
            ensure!(is_intact, "the device has written to the guard zone {side} `{}`", buffer.name);
        }
    }
    Ok(())
}

/// The host stops at the first work-item that faults, and a device may report another.
fn check_among_first_faults(kernel: &Kernel, values: &[i128], image: &Image, found: &Fault) -> Result<()> {
    let faults = plain::first_faults(kernel, values, image);
    let is_allowed = faults.iter().any(|fault| fault.is_reported_as(found));
    ensure!(is_allowed, "on the device {found}, but the work-items' first faults in Rust are {faults:#?}");
    Ok(())
}

/// An element's numbers, as unsigned.
fn numbers(mut element: &[u8], widths: &[usize]) -> Vec<u64> {
    let parts = widths.iter().filter_map(|&width| element.split_off(..width));
    parts.map(|bytes| bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte))).collect()
}
