//! Each reduction of a whole buffer, and sums along the rows and columns of matrices of every shape.

use anyhow::Result;
use cl_runtime::kernels::{Over, argmax, dot, max, mean, min, norm, sum, variance};
use cl_runtime::prelude::*;

use super::Bench;
use super::arrays::{Input, Race};
use crate::measure::{Outcome, Target};
use crate::peers::pytorch;

const TARGETS: &[(&str, Target)] = &[(pytorch::NAME, Target::SpeedAtLeast(0.95))];

pub fn run(bench: &Bench) -> Result<Vec<Outcome>> {
    let input = Input::new(bench, 1)?;
    let (mut outcomes, len) = (whole(bench, &input)?, input.host.len());
    for cols in [4, len.isqrt(), len / 16, len / 4, len / 2] {
        outcomes.push(along(bench, &input, cols, 1)?);
        outcomes.push(along(bench, &input, cols, 0)?);
    }
    Ok(outcomes)
}

fn whole(bench: &Bench, input: &Input) -> Result<Vec<Outcome>> {
    let (queue, x, other, len) = (&bench.queue, &input.device, Input::new(bench, 2)?, input.host.len() as f64);
    let (least, greatest) = (input.wide().fold(f64::MAX, f64::min), input.wide().fold(f64::MIN, f64::max));
    let (total, squares) = (input.wide().sum::<f64>(), input.wide().map(|x| x * x).sum::<f64>());
    let spread = input.wide().map(|x| (x - total / len).powi(2)).sum::<f64>() / (len - 1.0);
    let place = input.wide().take_while(|&x| x < greatest).count() as f64;
    let products = input.wide().zip(other.wide()).map(|(x, y)| x * y).sum();
    Ok(vec![
        one(bench, input, "sum", total, |out| sum(queue, x, out, Over::All))?,
        one(bench, input, "min", least, |out| min(queue, x, out, Over::All))?,
        one(bench, input, "max", greatest, |out| max(queue, x, out, Over::All))?,
        one(bench, input, "argmax", place, |out| argmax(queue, x, out, Over::All))?,
        one(bench, input, "dot", products, |out| dot(queue, x, &other.device, out, Over::All))?,
        one(bench, input, "norm", squares.sqrt(), |out| norm(queue, x, out, Over::All))?,
        one(bench, input, "mean", total / len, |out| mean(queue, x, out, Over::All))?,
        one(bench, input, "variance", spread, |out| variance(queue, x, out, Over::All, 1))?,
    ])
}

fn one<T: Num>(
    bench: &Bench,
    input: &Input,
    job: &str,
    reference: f64,
    launch: impl FnMut(&mut Buffer<T>) -> cl_runtime::Result<()>,
) -> Result<Outcome> {
    let len = input.host.len();
    let race = Race {
        name: format!("Reduction, {job}, f32, {}", input.size()),
        traffic: if job == "dot" { 2 * len } else { len },
        torch: (&format!("reduce_{job}"), &[len]),
        targets: TARGETS,
    };
    race.run(bench, &mut bench.queue.zeros(1)?, [reference], launch, Vec::new())
}

/// `dimension` is the one that goes, as PyTorch counts them.
fn along(bench: &Bench, input: &Input, cols: usize, dimension: usize) -> Result<Outcome> {
    let (queue, rows) = (&bench.queue, input.host.len() / cols);
    let (over, results, each) =
        [(Over::Columns(rows, cols), cols, "column"), (Over::Rows(rows, cols), rows, "row")][dimension];
    let mut reference = vec![0.0; results];
    for (row, values) in input.host.chunks(cols).enumerate() {
        values.iter().enumerate().for_each(|(col, &x)| reference[[col, row][dimension]] += f64::from(x));
    }
    let race = Race {
        name: format!("Sum of each {each}, f32, {rows} x {cols}"),
        traffic: rows * cols + results,
        torch: ("reduce_sum", &[rows, cols, dimension]),
        targets: TARGETS,
    };
    race.run(bench, &mut queue.zeros(results)?, reference, |out| sum(queue, &input.device, out, over), Vec::new())
}
