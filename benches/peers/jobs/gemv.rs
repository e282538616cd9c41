//! y = A x for dense matrices of one size and every aspect ratio.

use anyhow::Result;
use cl_runtime::kernels::gemv;
use cl_runtime::prelude::*;

use super::Bench;
use super::gemm::layouts;
use crate::data::{Real, poison};
use crate::measure::{Case, Family, Outcome, Work};
use crate::peers::product::{Product, Shape};
use crate::peers::{Hardware, cublas, openblas};

pub fn run(bench: &Bench) -> Result<Vec<Outcome>> {
    let side: usize = match bench.hardware() {
        _ if bench.quick => 128,
        Hardware::Gpu(_) => 8192,
        _ => 4096,
    };
    let (len, mut outcomes) = (side * side, Vec::new());
    let mut elements = Product::<f32>::random(Shape::new(side, 1, side)).a;
    for rows in [4, 64, side, len / 64, len / 4] {
        for transposed in [false, true] {
            let shape = Shape { transposed: [transposed, false], ..Shape::new(rows, 1, len / rows) };
            let x = elements.iter().rev().take(shape.k).copied().collect();
            let product = Product::new(shape, elements, x);
            outcomes.push(multiply(bench, &product)?);
            elements = product.a;
        }
    }
    Ok(outcomes)
}

fn multiply(bench: &Bench, product: &Product<f32>) -> Result<Outcome> {
    let (queue, shape) = (&bench.queue, product.shape);
    let (a, x, mut y) = (queue.upload(&product.a)?, queue.upload(&product.b)?, queue.upload(&poison(shape.m))?);
    let launch = move |y: &mut Buffer<f32>| gemv.launch(queue, &a, layouts(shape)[0], &x, y, 1.0, 0.0);
    launch(&mut y)?;
    let ours = bench.ours("", product.error(&queue.read(&y)?), move || launch(&mut y));
    let peer = match bench.hardware() {
        Hardware::Gpu(_) => (cublas::NAME, cublas::gemv(bench.hardware(), product)),
        _ => (openblas::NAME, openblas::gemv(product)),
    };
    let family = Family { name: "f32 GEMV", peer: peer.0, mean_at_least: None };
    let order = if shape.transposed[0] { "column" } else { "row" };
    let case = Case {
        name: format!("GEMV, f32, {} x {}, {order}-major", shape.m, shape.k),
        work: Work::Bytes(size_of::<f32>() * shape.lens().iter().sum::<usize>()),
        // A plain sum of millions of terms loses that much.
        tolerance: 10.0 * f32::TOLERANCE,
        targets: Vec::new(),
    };
    Ok(case.race(ours, vec![peer])?.in_family(family))
}
