//! The cost of launching a kernel with three arguments that has next to nothing to do.

use anyhow::Result;
use cl_runtime::prelude::*;
use fastrand::Rng;

use super::Bench;
use crate::data::{Real, random};
use crate::measure::{Case, Outcome, Target, Work};
use crate::peers::{Saxpy, raw_launch};

const LEN: usize = 256;

#[cl_kernel(grid = y.len(), requires = x.len() == y.len())]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = global_id(0);
    y[i] += a * x[i];
}

pub fn run(bench: &Bench) -> Result<Vec<Outcome>> {
    Ok(vec![overhead(bench, false)?, overhead(bench, true)?])
}

fn overhead(bench: &Bench, wait_for_each: bool) -> Result<Outcome> {
    let rng = &mut Rng::with_seed(4);
    let problem = Saxpy { a: 0.5, x: random(rng, LEN), y: random(rng, LEN) };

    let queue = &bench.queue;
    let (a, x, mut y) = (problem.a, queue.upload(&problem.x)?, queue.upload(&problem.y)?);
    saxpy.launch(queue, a, &x, &mut y)?;
    let ours = bench.ours("", problem.error(&queue.read(&y)?), move || {
        saxpy.launch(queue, a, &x, &mut y)?;
        if wait_for_each { queue.finish() } else { Ok(()) }
    });

    let case = Case {
        name: format!("Launch with three arguments, {}", if wait_for_each { "waiting for each" } else { "queued" }),
        work: Work::Launch,
        tolerance: f32::TOLERANCE,
        targets: bench.gpu_targets(&[(raw_launch::NAME, Target::TimeAtMost(1.15))]),
    };
    case.race(ours, vec![(raw_launch::NAME, raw_launch::saxpy(bench.hardware(), &problem, wait_for_each))])
}
