//! Runs programs as plain Rust and on the device.

use std::panic::{catch_unwind, set_hook};
use std::process::ExitCode;

use anyhow::{bail, ensure};
use cl_runtime::prelude::*;
use cl_runtime::{Error, Result};

use crate::trace::{self, Tally};

pub type Input = [u64; 4];

/// A program's seed, and the program.
pub type Program = (u64, fn(Input) -> u64);

/// Runs the program with the given seed on each input.
pub type Kernel = fn(&Queue, u64, &Buffer<Input>, &mut Buffer<u64>) -> Result<()>;

const INPUTS: usize = 24;

/// Each batch of programs shares one kernel, since a driver takes long to start on any.
pub fn run(batches: &[(Kernel, &[Program])]) -> ExitCode {
    set_hook(Box::new(|_| {}));
    let cases = batches.iter().flat_map(|&(kernel, programs)| {
        programs.iter().map(move |&program| (program.0..program.0 + 1, (kernel, program)))
    });
    trace::run(cases, compare)
}

fn compare(queue: &Queue, (kernel, (seed, plain)): (Kernel, Program)) -> anyhow::Result<Tally> {
    let on_device = |inputs: &[Input]| {
        let mut outputs = queue.zeros(inputs.len())?;
        kernel(queue, seed, &queue.upload(inputs)?, &mut outputs)?;
        queue.read(&outputs)
    };
    let mut tally = Tally::default();
    let (mut sound, mut expected) = (Vec::new(), Vec::new());
    for input in inputs(seed) {
        if let Ok(value) = catch_unwind(|| plain(input)) {
            sound.push(input);
            expected.push(value);
            continue;
        }
        match on_device(&[input]) {
            Err(Error::Fault(_)) => tally.faults += 1,
            other => bail!("{input:?} panics in Rust, but gave {other:?}"),
        }
    }
    for ((input, value), expected) in sound.iter().zip(on_device(&sound)?).zip(expected) {
        ensure!(value == expected, "{input:?} gave {value}, not {expected}");
        tally.results += 1;
    }
    Ok(tally)
}

/// Many are small, so that arithmetic with overflow checks gets through.
fn inputs(seed: u64) -> impl Iterator<Item = Input> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..INPUTS).map(move |at| {
        [(); 4].map(|()| match at % 3 {
            0 => rng.u64(..8),
            1 => (1u64 << rng.u32(..64)).wrapping_add_signed(rng.i64(-2..2)),
            _ => (rng.i64(..) >> rng.u32(..64)) as u64,
        })
    })
}
