//! What safety costs: ten kernels in safe Rust, each beside the same in unchecked OpenCL C, with equal results.
//!
//! `cargo bench --bench cost -- NAME..` runs only those named.

mod kernels;
mod unchecked;

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use cl_runtime::DeviceKind;
use cl_runtime::prelude::*;
use unchecked::Unchecked;

type Kernel<T> = fn(&Queue, usize, &Buffer<T>, &mut Buffer<T>) -> cl_runtime::Result<()>;

const ROUNDS: usize = 7;
const BATCH: Duration = Duration::from_millis(30);

struct Bench {
    queue: Queue,
    unchecked: Unchecked,
    only: Vec<String>,
    ratios: Vec<f64>,
}

/// The side of a square or the length of a line, as a power of two: on a GPU, and elsewhere.
enum Size {
    Line(u32, u32),
    Square(u32, u32),
}

fn main() -> Result<()> {
    let queue = Queue::auto()?;
    println!("{}\n\nkernel              n   safe Rust   unchecked C   speed", queue.device().name());
    let only = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let mut bench = Bench { unchecked: Unchecked::on(queue.device())?, queue, only, ratios: Vec::new() };

    let (float, word) = (|_| fastrand::f32(), |_| fastrand::u32(..));
    fastrand::seed(1);
    bench.race("saxpy", kernels::saxpy, Size::Line(26, 22), float)?;
    bench.race("stencil", kernels::stencil, Size::Square(13, 11), float)?;
    bench.race("naive_gemm", kernels::naive_gemm, Size::Square(11, 8), float)?;
    bench.race("n_body", kernels::n_body, Size::Line(16, 11), |at| [at; 4].map(float))?;
    bench.race("histogram", kernels::histogram, Size::Line(24, 20), word)?;
    bench.race("hash", kernels::hash, Size::Line(26, 19), word)?;
    bench.race("mandelbrot", kernels::mandelbrot, Size::Square(12, 8), word)?;
    bench.race("fir_filter", kernels::fir_filter, Size::Line(25, 20), float)?;
    bench.race("binary_search", kernels::binary_search, Size::Line(24, 17), |share| {
        (share * f64::from(u32::MAX)) as u32
    })?;
    bench.race("block_sums", kernels::block_sums, Size::Line(26, 21), float)?;

    let mean = bench.ratios.iter().product::<f64>().powf(1.0 / bench.ratios.len() as f64);
    println!("\ngeometric mean {mean:.2} x, least {:.2} x", bench.ratios.iter().copied().fold(f64::INFINITY, f64::min));
    Ok(())
}

impl Bench {
    /// `element` gets how far into the input it is, from 0 to 1.
    fn race<T: Element + PartialEq>(
        &mut self,
        name: &str,
        kernel: Kernel<T>,
        size: Size,
        element: impl Fn(f64) -> T,
    ) -> Result<()> {
        if !self.only.is_empty() && !self.only.iter().any(|wanted| wanted == name) {
            return Ok(());
        }
        let (Size::Line(large, small) | Size::Square(large, small)) = size;
        let n = 1 << if self.queue.device().kind() == DeviceKind::Gpu { large } else { small };
        let (grid, group) = if let Size::Line(..) = size { ([n, 1], [256, 1]) } else { ([n, n], [32, 8]) };
        let len = grid[0] * grid[1];
        let input = Vec::from_iter((0..len).map(|at| element(at as f64 / len as f64)));

        let (queue, x, mut out) = (&self.queue, self.queue.upload(&input)?, self.queue.zeros(len)?);
        let peer = self.unchecked.prepare(name, &input, grid, group)?;
        kernel(queue, n, &x, &mut out)?;
        peer.run(1)?;
        ensure!(queue.read(&out)? == peer.output()?, "{name}: the results differ");

        let mut ours = |launches| {
            (0..launches).try_for_each(|_| kernel(queue, n, &x, &mut out))?;
            Ok(queue.finish()?)
        };
        let launches = BATCH.div_duration_f64(Duration::from_secs_f64(seconds(1, &mut ours)?)).ceil() as u32;
        let mut best = [f64::INFINITY; 2];
        for _ in 0..ROUNDS {
            best = [
                best[0].min(seconds(launches, &mut ours)?),
                best[1].min(seconds(launches, &mut |launches| peer.run(launches))?),
            ];
        }
        let ([safe, unchecked], ratio) = (best.map(|seconds| seconds * 1e3), best[1] / best[0]);
        println!("{name:<13} {n:>8} {safe:>8.3} ms {unchecked:>10.3} ms {ratio:>5.2} x");
        self.ratios.push(ratio);
        Ok(())
    }
}

fn seconds(launches: u32, run: &mut dyn FnMut(u32) -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    run(launches)?;
    Ok(start.elapsed().as_secs_f64() / f64::from(launches))
}
