//! Softmax, and what the other jobs on rows share with it.

use anyhow::Result;
use cl_runtime::kernels::softmax;
use cl_runtime::prelude::*;
use fastrand::Rng;

use super::Bench;
use crate::data::{Real, poison, random, relative_error, worst};
use crate::measure::{Case, Outcome, Target, Work};
use crate::peers::pytorch;

pub const TORCH: pytorch::Family = pytorch::Family(include_str!("neural.py"));

pub fn run(bench: &Bench) -> Result<Vec<Outcome>> {
    let (queue, input) = (&bench.queue, Input::new(bench));
    let race = |(rows, cols)| {
        let (x, mut y) = input.buffers(queue, rows * cols)?;
        softmax.launch(queue, &x, &mut y, rows, cols)?;
        let error = input.error_in_rows(&queue.read(&y)?, cols, reference);
        let ours = bench.ours("", error, move || softmax.launch(queue, &x, &mut y, rows, cols));
        let theirs = TORCH.start(bench.hardware(), "softmax", &[rows, cols]);
        case(bench, format!("Softmax, {rows} x {cols}"), rows * cols).race(ours, vec![(pytorch::NAME, theirs)])
    };
    input.shapes().map(race).collect()
}

pub fn reference(row: &[f64]) -> Vec<f64> {
    let total: f64 = row.iter().map(|x| x.exp()).sum();
    Vec::from_iter(row.iter().map(|x| x.exp() / total))
}

/// The bytes are those of one read and one write, also where a second read is needed.
pub fn case(bench: &Bench, name: String, len: usize) -> Case {
    let targets = bench.gpu_targets(&[(pytorch::NAME, Target::SpeedAtLeast(0.95))]);
    Case { name, work: Work::Bytes(2 * len * size_of::<f32>()), tolerance: f32::TOLERANCE, targets }
}

/// About 256 of `count` indices, with the first and the last, whose results are checked.
pub fn sample(count: usize) -> impl Iterator<Item = usize> {
    (0..count - 1).step_by((count / 256) | 1).chain([count - 1])
}

pub fn widen(numbers: &[f32]) -> Vec<f64> {
    Vec::from_iter(numbers.iter().map(|&number| f64::from(number)))
}

/// 256 MiB, of which each case takes as much as fills its shape.
pub struct Input {
    pub x: Vec<f32>,
    poison: Vec<f32>,
}

impl Input {
    pub fn new(bench: &Bench) -> Self {
        let len = if bench.quick { 1 << 16 } else { 1 << 26 };
        Self { x: random(&mut Rng::with_seed(7), len), poison: poison(len) }
    }

    pub fn shapes(&self) -> impl Iterator<Item = (usize, usize)> {
        [3, 128, 1024, 4096, 16384, 50257].into_iter().map(|cols| (self.x.len() / cols, cols))
    }

    /// An input and an output.
    pub fn buffers(&self, queue: &Queue, len: usize) -> Result<(Buffer<f32>, Buffer<f32>)> {
        Ok((queue.upload(&self.x[..len])?, queue.upload(&self.poison[..len])?))
    }

    /// NaN if any element was not written.
    pub fn error_in_rows(&self, y: &[f32], cols: usize, reference: impl Fn(&[f64]) -> Vec<f64>) -> f64 {
        let error = |row| relative_error(&y[row * cols..][..cols], &reference(&widen(&self.x[row * cols..][..cols])));
        if y.iter().any(|y| y.is_nan()) { f64::NAN } else { worst(sample(y.len() / cols).map(error)) }
    }
}
