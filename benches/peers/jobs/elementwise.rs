//! Arithmetic on whole buffers, and a fused map.

use anyhow::Result;
use cl_runtime::kernels::{add, axpy, div, map, mul, scale, sub};
use cl_runtime::prelude::*;

use super::Bench;
use super::arrays::{Input, Race};
use crate::measure::{Outcome, Target};
use crate::peers::{device_copy, pytorch};

type Launch<'a> = &'a dyn Fn(&mut Buffer<f32>) -> cl_runtime::Result<()>;

pub fn run(bench: &Bench) -> Result<Vec<Outcome>> {
    let (queue, left, right) = (&bench.queue, Input::new(bench, 1)?, Input::new(bench, 2)?);
    let (x, y, len) = (&left.device, &right.device, left.host.len());
    let mut out = queue.zeros(len)?;
    // `arrays` is how many one launch reads and writes.
    let mut case = |job: &str, arrays: usize, lead: f64, launch: Launch, reference: fn(f64, f64) -> f64| {
        let race = Race {
            name: format!("Element-wise {job}, f32, {}", left.size()),
            traffic: arrays * len,
            torch: (job, &[len]),
            targets: &[(pytorch::NAME, Target::SpeedAtLeast(lead)), (device_copy::NAME, Target::SpeedAtLeast(0.97))],
        };
        queue.copy(y, &mut out)?;
        let copy = (device_copy::NAME, device_copy::start(queue, arrays * len * size_of::<f32>()));
        race.run(bench, &mut out, left.wide().zip(right.wide()).map(|(x, y)| reference(x, y)), launch, vec![copy])
    };
    let (gain, bias) = (0.5, 0.25);
    let fused = cl_closure!(|x: f32| (x * gain + bias).abs().sqrt() - bias);
    Ok(vec![
        case("add", 3, 0.95, &|out| add(queue, x, y, out), |x, y| x + y)?,
        case("sub", 3, 0.95, &|out| sub(queue, x, y, out), |x, y| x - y)?,
        case("mul", 3, 0.95, &|out| mul(queue, x, y, out), |x, y| x * y)?,
        case("div", 3, 0.95, &|out| div(queue, x, y, out), |x, y| x / y)?,
        case("scale", 2, 0.95, &|out| scale(queue, 0.5, x, out), |x, _| 0.5 * x)?,
        case("axpy", 3, 0.95, &|out| axpy(queue, 0.5, x, out), |x, y| y + 0.5 * x)?,
        case("map_of_five", 2, 3.0, &|out| map(queue, x, out, fused), |x, _| (x * 0.5 + 0.25).sqrt() - 0.25)?,
    ])
}
