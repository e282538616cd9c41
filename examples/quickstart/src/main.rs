//! Runs a kernel of your own and the four standard ones on the best device, checks each result, and prints its rate.
//!
//! `cargo run --release -p quickstart --example quickstart`; `CL_DEVICE=host` runs it without OpenCL.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use cl_runtime::DeviceKind;
use cl_runtime::kernels::{AdamConfig, Csr, adam, clear, gemm, spmv};
use cl_runtime::prelude::*;

#[cl_kernel(grid = y.len(), requires = x.len() == y.len())]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    let i = global_id(0);
    y[i] += a * x[i];
}

fn main() -> Result<()> {
    let q = Queue::auto()?;
    println!("Device: {}", q.device().name());
    // Large enough to show the device's speed, small enough to take a moment.
    let (len, size) = match q.device().kind() {
        _ if cfg!(debug_assertions) => (1 << 12, 48),
        DeviceKind::Gpu => (1 << 24, 2048),
        _ => (1 << 22, 512),
    };
    // The driver builds the other kernels while the sparse matrix is made.
    let ring = std::thread::scope(|scope| {
        let builds = scope.spawn(|| build_kernels(&q, len, size));
        let ring = ring(&q, len)?;
        q.build_ahead(|q| spmv.launch(q, &ring, &q.zeros(len)?, &mut q.zeros(len)?))?;
        builds.join().expect("a build does not panic").map(|()| ring)
    })?;
    run_saxpy(&q, len)?;
    run_gemm(&q, size)?;
    run_adam(&q, len)?;
    run_clear(&q, len)?;
    run_spmv(&q, &ring, len)?;
    println!("Every result is right.");
    Ok(())
}

/// A first launch would build its kernel too, but one after another.
fn build_kernels(q: &Queue, len: usize, n: usize) -> cl_runtime::Result<()> {
    q.build_ahead(|q| {
        let (a, mut c) = (q.zeros::<f32>(n * n)?, q.zeros(n * n)?);
        gemm.launch(q, &a, &a, &mut c, n, n, n, 1.0, 0.0)?;
        let (x, mut y, mut m, mut v) = (q.zeros(len)?, q.zeros(len)?, q.zeros(len)?, q.zeros(len)?);
        saxpy.launch(q, 2.0, &x, &mut y)?;
        adam.launch(q, &mut y, &x, &mut m, &mut v, &AdamConfig::default(), 1)?;
        clear.launch(q, &mut y)
    })
}

fn run_saxpy(q: &Queue, len: usize) -> Result<()> {
    let input = numbers(len);
    let (x, mut y) = (q.upload(&input)?, q.upload(&vec![1.0; len])?);
    saxpy.launch(q, 2.0, &x, &mut y)?;
    check("saxpy", &q.read(&y)?, input.iter().map(|x| 1.0 + 2.0 * x))?;
    report(q, &format!("saxpy  {len} elements"), (12 * len, "GB/s"), || saxpy.launch(q, 2.0, &x, &mut y))
}

fn run_gemm(q: &Queue, n: usize) -> Result<()> {
    let input = numbers(2 * n * n);
    let (left, right) = input.split_at(n * n);
    let (a, b, mut c) = (q.upload(left)?, q.upload(right)?, q.zeros(n * n)?);
    gemm.launch(q, &a, &b, &mut c, n, n, n, 1.0, 0.0)?;
    // C x = A (B x) checks all of C without a second multiplication.
    let times = |matrix: &[f32], x: &[f32]| -> Vec<f32> {
        matrix.chunks(n).map(|row| row.iter().zip(x).map(|(&a, &x)| f64::from(a * x)).sum::<f64>() as f32).collect()
    };
    let x = numbers(n);
    check("gemm", &times(&q.read(&c)?, &x), times(left, &times(right, &x)))?;
    let flops = 2 * n.pow(3);
    report(q, &format!("gemm   {n} cubed"), (flops, "GFLOP/s"), || gemm.launch(q, &a, &b, &mut c, n, n, n, 1.0, 0.0))
}

fn run_adam(q: &Queue, len: usize) -> Result<()> {
    let gradients = numbers(len);
    let (mut params, grads, mut m, mut v) = (q.zeros(len)?, q.upload(&gradients)?, q.zeros(len)?, q.zeros(len)?);
    let config = AdamConfig::default().lr(0.1);
    adam.launch(q, &mut params, &grads, &mut m, &mut v, &config, 1)?;
    // The first step is the learning rate, against the gradient's sign.
    check("adam", &q.read(&params)?, gradients.iter().map(|g| -0.1 * g / (g.abs() + 1e-8)))?;
    let mut step = 1;
    report(q, &format!("adam   {len} parameters"), (28 * len, "GB/s"), || {
        step += 1;
        adam.launch(q, &mut params, &grads, &mut m, &mut v, &config, step)
    })
}

fn run_clear(q: &Queue, len: usize) -> Result<()> {
    let mut buffer = q.upload(&numbers(len))?;
    clear.launch(q, &mut buffer)?;
    check("clear", &q.read(&buffer)?, vec![0.0; len])?;
    report(q, &format!("clear  {len} elements"), (4 * len, "GB/s"), || clear.launch(q, &mut buffer))
}

fn neighbours(row: usize, rows: usize) -> [usize; 3] {
    [(row + rows - 1) % rows, row, (row + 1) % rows]
}

/// The second difference around a ring: -1, 2, -1 in each row.
fn ring(q: &Queue, rows: usize) -> cl_runtime::Result<Csr<f32>> {
    let row_ptr: Vec<u32> = (0..=rows as u32).map(|row| 3 * row).collect();
    let col_idx: Vec<u32> = (0..rows).flat_map(|row| neighbours(row, rows)).map(|col| col as u32).collect();
    Csr::new(q, rows, rows, &row_ptr, &col_idx, &[-1.0, 2.0, -1.0].repeat(rows))
}

fn run_spmv(q: &Queue, a: &Csr<f32>, rows: usize) -> Result<()> {
    let input = numbers(rows);
    let (x, mut y) = (q.upload(&input)?, q.zeros(rows)?);
    spmv.launch(q, a, &x, &mut y)?;
    let around = (0..rows).map(|row| neighbours(row, rows));
    let expected = around.map(|[before, at, after]| 2.0 * input[at] - input[before] - input[after]);
    check("spmv", &q.read(&y)?, expected)?;
    let bytes = 8 * a.nnz() + 12 * rows;
    report(q, &format!("spmv   {} entries", a.nnz()), (bytes, "GB/s"), || spmv.launch(q, a, &x, &mut y))
}

/// Small whole numbers, so that sums of their products are exact.
fn numbers(len: usize) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| rng.i8(-4..=4).into()).collect()
}

fn check(kernel: &str, result: &[f32], expected: impl IntoIterator<Item = f32>) -> Result<()> {
    for (index, (got, want)) in result.iter().zip(expected).enumerate() {
        ensure!((got - want).abs() <= 1e-5 * want.abs(), "{kernel}: element {index} is {got}, not {want}");
    }
    Ok(())
}

/// Launches in ever larger batches until one is long enough to time.
fn report(
    q: &Queue,
    title: &str,
    (work, unit): (usize, &str),
    mut launch: impl FnMut() -> cl_runtime::Result<()>,
) -> Result<()> {
    let mut launches = 1;
    loop {
        let start = Instant::now();
        for _ in 0..launches {
            launch()?;
        }
        q.finish()?;
        let elapsed = start.elapsed();
        if elapsed > Duration::from_millis(30) {
            let seconds = (elapsed / launches).as_secs_f64();
            println!("{title:<28} {:>9.3} ms {:>9.1} {unit}", seconds * 1e3, work as f64 / seconds / 1e9);
            return Ok(());
        }
        launches *= 2;
    }
}
