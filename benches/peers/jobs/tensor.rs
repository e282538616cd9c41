//! C = A B on tensor cores: of halves, and of `f32` by splitting it.

use anyhow::Result;
use cl_runtime::kernels::{Half, gemm, gemm_half, gemm_split};
use cl_runtime::prelude::*;
use half::{bf16, f16};

use super::Bench;
use crate::data::{Real, poison};
use crate::measure::{Case, Outcome, Target, Work};
use crate::peers::cublas;
use crate::peers::cublas_half::{self, Short};
use crate::peers::product::{Product, Shape};

pub fn run(bench: &Bench) -> Result<Vec<Outcome>> {
    let size = match bench.queue.device().has_tensor_cores() {
        _ if bench.quick => 64,
        true => 4096,
        false => 1024,
    };
    Ok(vec![
        halves::<f16>(bench, size, Some(0.95))?,
        halves::<bf16>(bench, size, Some(0.95))?,
        halves::<f16>(bench, 2 * size, None)?,
        halves::<f16>(bench, size / 4, None)?,
        // No row is aligned and no tile divides it.
        halves::<f16>(bench, size - 1, None)?,
        split(bench, size, Some(1.3))?,
        split(bench, size / 2, None)?,
    ])
}

fn case(bench: &Bench, name: &str, shape: Shape, tolerance: f64, least: Option<f64>) -> Case {
    let targets = bench.gpu_targets(least.map(|least| (cublas::NAME, Target::SpeedAtLeast(least))).as_slice());
    Case { name: format!("GEMM, {name}, {shape}"), work: Work::Flops(shape.flops()), tolerance, targets }
}

fn halves<T: Short + Half>(bench: &Bench, size: usize, least: Option<f64>) -> Result<Outcome> {
    let (queue, shape) = (&bench.queue, Shape::cube(size));
    let exact = Product::<f32>::random(shape);
    let (a, b) = (T::narrowed(&exact.a), T::narrowed(&exact.b));
    let product = Product::new(shape, T::widened(&a), T::widened(&b));

    let (a, b, mut c) = (queue.upload(&a)?, queue.upload(&b)?, queue.upload(&T::narrowed(&poison(size * size)))?);
    let launch = move |c: &mut Buffer<T>| gemm_half.launch(queue, &a, &b, c, size, size, size, 1.0, 0.0);
    launch(&mut c)?;
    let ours = bench.ours("", product.error(&T::widened(&queue.read(&c)?)), move || launch(&mut c));
    let peers = vec![(cublas::NAME, cublas_half::gemm::<T>(bench.hardware(), &product))];
    case(bench, T::NAME, shape, T::TOLERANCE, least).race(ours, peers)
}

/// Each launch includes the splitting. More than twice the error of plain `gemm` counts as wrong.
fn split(bench: &Bench, size: usize, least: Option<f64>) -> Result<Outcome> {
    let (queue, product) = (&bench.queue, Product::<f32>::random(Shape::cube(size)));
    let (a, b, mut c) = (queue.upload(&product.a)?, queue.upload(&product.b)?, queue.zeros(size * size)?);
    gemm.launch(queue, &a, &b, &mut c, size, size, size, 1.0, 0.0)?;
    let plain = product.error(&queue.read(&c)?);

    queue.fill(&mut c, f32::NAN)?;
    let launch = move |c: &mut Buffer<f32>| gemm_split.launch(queue, &a, &b, c, size, size, size, 1.0, 0.0);
    launch(&mut c)?;
    let error = product.error(&queue.read(&c)?);
    anyhow::ensure!(error <= 2.0 * plain, "`gemm_split` has an error of {error:.1e}, and `gemm` of {plain:.1e}");
    let ours = bench.ours(format!("{:.2} x gemm's error", error / plain), error, move || launch(&mut c));
    let peers = vec![(cublas::NAME, cublas::gemm(bench.hardware(), &product))];
    case(bench, "f32 split", product.shape, <f32 as Real>::TOLERANCE, least).race(ours, peers)
}
