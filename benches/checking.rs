//! What the host's race checker costs, beside the plain host and beside the same work as an ordinary Rust loop.

use std::hint::black_box;
use std::time::Instant;

use cl_runtime::Result;
use cl_runtime::kernels::{gemm, softmax};
use cl_runtime::prelude::*;

const LEN: usize = 1 << 20;
const SIDE: usize = 1 << 10;

#[cl_kernel(grid = y.len())]
fn saxpy(x: &[f32], y: &mut [f32]) {
    y[global_id(0)] += 2.0 * x[global_id(0)];
}

#[cl_fn]
fn at(x: &[f32], row: usize, col: usize) -> f32 {
    x[row % SIDE * SIDE + col % SIDE]
}

#[cl_kernel(grid = [SIDE, SIDE])]
fn stencil(x: &[f32], y: &mut [f32]) {
    let (col, row) = (global_id(0) + SIDE, global_id(1) + SIDE);
    y[global_id(1) * SIDE + global_id(0)] =
        at(x, row - 1, col) + at(x, row + 1, col) + at(x, row, col - 1) + at(x, row, col + 1);
}

#[cl_kernel(grid = x.len())]
fn histogram(x: &[f32], y: &mut [f32]) {
    y[x[global_id(0)] as usize].atomic_add(1.0);
}

#[cl_kernel(grid = x.len(), group = 256)]
fn tree_sum(g: Group, x: &[f32], y: &mut [f32]) {
    let tile = g.local::<[f32; 256]>();
    let (item, mut step) = (g.local_id(0), 128);
    tile[item] = x[global_id(0)];
    while step > 0 {
        g.barrier();
        if item < step {
            tile[item] += tile[item + step];
        }
        step /= 2;
    }
    if item == 0 {
        y[g.id(0)] = tile[0];
    }
}

#[cl_kernel(grid = [128, 128], group = [16, 16])]
fn tiled_product(g: Group, x: &[f32], y: &mut [f32]) {
    let tiles = g.local::<[[[f32; 16]; 16]; 2]>();
    let (col, row, mut sum) = (g.local_id(0), g.local_id(1), 0.0);
    for slab in 0..8 {
        tiles[0][row][col] = x[global_id(1) * 128 + slab * 16 + col];
        tiles[1][row][col] = x[(slab * 16 + row) * 128 + global_id(0)];
        g.barrier();
        #[allow(clippy::needless_range_loop, reason = "it indexes both tiles")]
        for k in 0..16 {
            sum += tiles[0][row][k] * tiles[1][k][col];
        }
        g.barrier();
    }
    y[global_id(1) * 128 + global_id(0)] = sum;
}

#[cl_kernel]
fn sine(x: &f32, y: &mut f32) {
    *y = x.sin();
}

type Kernel = fn(&Queue, &Buffer<f32>, &mut Buffer<f32>) -> Result<()>;

/// The least of several runs, in milliseconds.
fn time(mut run: impl FnMut() -> Result<()>) -> Result<f64> {
    (0..15).try_fold(f64::INFINITY, |least, _| {
        let start = Instant::now();
        run()?;
        Ok(least.min(start.elapsed().as_secs_f64() * 1e3))
    })
}

fn main() -> Result<()> {
    let x = Vec::from_iter((0..LEN).map(|at| (at * 7 % 256) as f32));
    let on = |q: Queue, len: usize, kernel: Kernel| {
        let (x, mut y) = (q.upload(&x[..len])?, q.zeros(len)?);
        time(|| kernel(&q, &x, &mut y))
    };
    let kernels: [(&str, usize, Kernel); 7] = [
        ("saxpy", LEN, saxpy),
        ("stencil through a helper", LEN, stencil),
        ("histogram with atomics", LEN, histogram),
        ("tree sum", LEN, tree_sum),
        ("tiled product, 128", 128 * 128, tiled_product),
        ("`softmax`", LEN, |q, x, y| softmax(q, x, y, SIDE, SIDE)),
        ("`gemm`, 256", 256 * 256, |q, x, y| gemm(q, x, x, y, 256, 256, 256, 1.0, 0.0)),
    ];
    println!("| Kernel | Plain, ms | Checked, ms | Ratio |\n|---|---|---|---|");
    for (name, len, kernel) in kernels {
        let (plain, checked) = (on(Queue::select("host")?, len, kernel)?, on(Queue::host_checked(), len, kernel)?);
        println!("| {name} | {plain:.2} | {checked:.2} | {:.1} |", checked / plain);
    }

    let cores = std::thread::available_parallelism().map_or(1, std::num::NonZero::get);
    println!("\n| Sines | Element kernel on {cores} cores, ms | One loop, ms |\n|---|---|---|");
    for len in [100, 10_000, LEN] {
        let mut y = vec![0.0; len];
        let serial = time(|| {
            black_box(&mut y).iter_mut().zip(&x).for_each(|(y, x)| *y = x.sin());
            Ok(())
        });
        println!("| {len} | {:.4} | {:.4} |", on(Queue::select("host")?, len, sine)?, serial?);
    }
    Ok(())
}
