//! C = A B, at sizes and layouts of every kind.

use anyhow::Result;
use cl_runtime::kernels::{MatrixLayout, gemm_strided};
use cl_runtime::prelude::*;

use super::Bench;
use crate::data::{Real, poison};
use crate::measure::Target::{self, SpeedAtLeast};
use crate::measure::{Case, Family, Outcome, Work};
use crate::peers::product::{Product, Shape};
use crate::peers::{Hardware, clblast, cublas, openblas};

const FAMILY: Family = Family { name: "f32 GEMM", peer: cublas::NAME, mean_at_least: Some(0.9) };

/// Each with its least speed over that of cuBLAS.
const GPU_SHAPES: [(Shape, f64); 12] = [
    (Shape::cube(256), 0.65),
    (Shape::cube(1024), 0.65),
    (Shape::cube(4096), 1.0),
    (Shape::cube(8192), 1.0),
    (Shape::cube(999), 0.85),
    (Shape::cube(4097), 0.65),
    (Shape::new(65536, 128, 512), 0.65),
    (Shape::new(128, 65536, 512), 0.65),
    (Shape::new(256, 256, 65536), 0.65),
    (Shape { transposed: [true, false], ..Shape::cube(2048) }, 0.65),
    (Shape { transposed: [false, true], ..Shape::cube(2048) }, 0.65),
    (Shape { count: 128, ..Shape::cube(256) }, 0.65),
];

pub fn run(bench: &Bench) -> Result<Vec<Outcome>> {
    let mut outcomes = Vec::new();
    let size = match bench.hardware() {
        _ if bench.quick => {
            let shape = Shape { count: 3, transposed: [true; 2], ..Shape::new(33, 20, 47) };
            outcomes.extend([multiply::<f32>(bench, Shape::cube(64), &[])?, multiply::<f32>(bench, shape, &[])?]);
            64
        }
        Hardware::Gpu(_) => {
            for (shape, least) in GPU_SHAPES {
                let targets = [(cublas::NAME, SpeedAtLeast(least)), (clblast::NAME, SpeedAtLeast(1.0))];
                outcomes.push(multiply::<f32>(bench, shape, &targets)?.in_family(FAMILY));
            }
            4096
        }
        hardware => {
            let targets = [(openblas::NAME, SpeedAtLeast(0.7)), (clblast::NAME, SpeedAtLeast(3.0))];
            let targets = if let Hardware::Cpu(_) = hardware { &targets[..] } else { &[] };
            outcomes.push(multiply::<f32>(bench, Shape::cube(1024), targets)?);
            for shape in [Shape::cube(1023), Shape::cube(256), Shape { transposed: [true; 2], ..Shape::cube(1024) }] {
                outcomes.push(multiply::<f32>(bench, shape, &[])?);
            }
            1024
        }
    };
    outcomes.push(multiply::<f64>(bench, Shape::cube(size), &bench.gpu_targets(&[(cublas::NAME, SpeedAtLeast(0.8))]))?);
    Ok(outcomes)
}

pub fn layouts(shape: Shape) -> [MatrixLayout; 3] {
    let [a, b, c] = shape.stored().map(|(rows, cols)| MatrixLayout::new(rows, cols).batch(shape.count, rows * cols));
    let flip = |layout: MatrixLayout, transposed| if transposed { layout.transposed() } else { layout };
    [flip(a, shape.transposed[0]), flip(b, shape.transposed[1]), c]
}

fn multiply<T: Real + Float>(bench: &Bench, shape: Shape, targets: &[(&'static str, Target)]) -> Result<Outcome> {
    let (queue, product) = (&bench.queue, &Product::<T>::random(shape));
    let (a, b, mut c) = (queue.upload(&product.a)?, queue.upload(&product.b)?, queue.upload(&poison(shape.lens()[2]))?);
    let [a_layout, b_layout, c_layout] = layouts(shape);
    let launch =
        move |c: &mut Buffer<T>| gemm_strided.launch(queue, &a, a_layout, &b, b_layout, c, c_layout, T::ONE, T::ZERO);
    launch(&mut c)?;
    let ours = bench.ours("", product.error(&queue.read(&c)?), move || launch(&mut c));

    let best = match bench.hardware() {
        Hardware::Gpu(_) => (cublas::NAME, cublas::gemm(bench.hardware(), product)),
        _ => (openblas::NAME, openblas::gemm(product)),
    };
    let name = format!("GEMM, {}, {shape}", <T as Real>::NAME);
    let case = Case { name, work: Work::Flops(shape.flops()), tolerance: T::TOLERANCE, targets: targets.to_vec() };
    case.race(ours, vec![best, (clblast::NAME, clblast::gemm(bench.hardware(), product))])
}
