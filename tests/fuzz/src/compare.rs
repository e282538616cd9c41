//! Runs programs as plain Rust and on the device.

use std::panic::{catch_unwind, set_hook};
use std::process::ExitCode;

use cl_runtime::prelude::*;
use cl_runtime::{Error, Result};

pub type Input = [u64; 4];

/// A program's seed, and the program.
pub type Program = (u64, fn(Input) -> u64);

/// Runs the program with the given seed on each input.
pub type Kernel = fn(&Queue, u64, &Buffer<Input>, &mut Buffer<u64>) -> Result<()>;

const INPUTS: usize = 24;

#[derive(Default)]
struct Tally {
    programs: usize,
    values: usize,
    panics: usize,
    differences: usize,
}

/// Each batch of programs shares one kernel, since a driver takes long to start on any.
pub fn run(batches: &[(Kernel, &[Program])]) -> ExitCode {
    let queue = Queue::auto().expect("a device");
    assert!(!queue.is_host(), "there is no OpenCL device to compare with");
    set_hook(Box::new(|_| {}));
    let mut tally = Tally::default();
    for &(kernel, programs) in batches {
        for &program in programs {
            if let Err(difference) = compare(&queue, kernel, program, &mut tally) {
                println!("program {}: {difference}", program.0);
                tally.differences += 1;
            }
            tally.programs += 1;
        }
    }
    let (Tally { programs, values, panics, differences }, device) = (tally, queue.device().name());
    println!(
        "{programs} programs on {device}: {values} equal values, {panics} equal panics, {differences} programs differ"
    );
    ExitCode::from(u8::from(differences > 0))
}

fn compare(queue: &Queue, kernel: Kernel, (seed, plain): Program, tally: &mut Tally) -> Result<(), String> {
    let on_device = |inputs: &[Input]| {
        let mut outputs = queue.zeros(inputs.len())?;
        kernel(queue, seed, &queue.upload(inputs)?, &mut outputs)?;
        queue.read(&outputs)
    };
    let (mut sound, mut expected) = (Vec::new(), Vec::new());
    for input in inputs(seed) {
        if let Ok(value) = catch_unwind(|| plain(input)) {
            sound.push(input);
            expected.push(value);
            continue;
        }
        match on_device(&[input]) {
            Err(Error::Fault(_)) => tally.panics += 1,
            other => return Err(format!("{input:?} panics in Rust, but gave {other:?}")),
        }
    }
    let values = on_device(&sound).map_err(|error| error.to_string())?;
    match (0..sound.len()).find(|&at| values[at] != expected[at]) {
        Some(at) => Err(format!("{:?} gave {}, not {}", sound[at], values[at], expected[at])),
        None => {
            tally.values += values.len();
            Ok(())
        }
    }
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
