//! C = A B for square matrices.

use anyhow::Result;
use cl_runtime::kernels::gemm;
use cl_runtime::prelude::*;
use fastrand::Rng;

use super::Bench;
use crate::data::{Real, poison, random};
use crate::measure::{Case, Outcome, Target, Work};
use crate::peers::{Hardware, Product, clblast, cublas, openblas};

pub fn run(bench: &Bench) -> Result<Vec<Outcome>> {
    let (size, targets) = match bench.hardware() {
        _ if bench.quick => (64, vec![]),
        Hardware::Gpu(_) => {
            (4096, vec![(cublas::NAME, Target::SpeedAtLeast(0.85)), (clblast::NAME, Target::SpeedAtLeast(1.3))])
        }
        Hardware::Cpu(_) => (1024, vec![(clblast::NAME, Target::SpeedAtLeast(3.0))]),
        Hardware::Host => (1024, vec![]),
    };
    Ok(vec![
        square::<f32>(bench, size, targets)?,
        // No row is aligned and no tile divides it.
        square::<f32>(bench, size - 1, vec![])?,
        square::<f32>(bench, size / 4, vec![])?,
        square::<f64>(bench, size, vec![])?,
    ])
}

fn square<T: Real + Float>(bench: &Bench, size: usize, targets: Vec<(&'static str, Target)>) -> Result<Outcome> {
    let rng = &mut Rng::with_seed(1);
    let product = Product::<T>::new(size, random(rng, size * size), random(rng, size * size), random(rng, size));

    let queue = &bench.queue;
    let (a, b, mut c) = (queue.upload(&product.a)?, queue.upload(&product.b)?, queue.upload(&poison(size * size))?);
    let launch = move |c: &mut Buffer<T>| gemm.launch(queue, &a, &b, c, size, size, size, T::ONE, T::ZERO);
    launch(&mut c)?;
    let ours = bench.ours("", product.error(&queue.read(&c)?), move || launch(&mut c));

    let peers = vec![
        (cublas::NAME, cublas::gemm(bench.hardware(), &product)),
        (clblast::NAME, clblast::gemm(bench.hardware(), &product)),
        (openblas::NAME, openblas::gemm(&product)),
    ];
    let name = format!("GEMM, {}, {size} cubed", <T as Real>::NAME);
    Case { name, work: Work::Flops(2 * size.pow(3)), tolerance: T::TOLERANCE, targets }.race(ours, peers)
}
