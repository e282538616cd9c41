//! Short kernels that every tutorial has.

use anyhow::Result;
use cl_runtime::prelude::*;

use super::Subject;
use crate::case::Case;
use crate::race::{Times, race};

pub const SUBJECT: Subject = Subject {
    twins: include_str!("basics.cl"),
    cases: &[
        ("saxpy", race_saxpy),
        ("stencil", race_stencil),
        ("naive_gemm", race_naive_gemm),
        ("n_body", race_n_body),
        ("histogram", race_histogram),
        ("hash", race_hash),
        ("mandelbrot", race_mandelbrot),
        ("fir_filter", race_fir_filter),
        ("binary_search", race_binary_search),
        ("block_sums", race_block_sums),
    ],
};

const TAPS: usize = 32;
const GROUP: usize = 256;

#[cl_kernel(grid = n)]
fn saxpy(n: usize, x: &[f32], out: &mut [f32]) {
    let i = global_id(0);
    out[i] = 2.0 * x[i] + x[n - 1 - i];
}

fn race_saxpy(case: &Case) -> Result<Times> {
    let n = case.size(1 << 26, 1 << 22);
    let x = case.floats(n, 0.0..1.0)?;
    let mut out = case.zeros(n)?;
    race!(case.grid([n]), saxpy(n, &x, &mut out))
}

#[cl_kernel(grid = [n, n])]
fn stencil(n: usize, x: &[f32], out: &mut [f32]) {
    let (col, row) = (global_id(0), global_id(1));
    if row == 0 || col == 0 || row == n - 1 || col == n - 1 {
        return;
    }
    let at = row * n + col;
    out[at] = 0.2 * (x[at] + x[at - 1] + x[at + 1] + x[at - n] + x[at + n]);
}

fn race_stencil(case: &Case) -> Result<Times> {
    let n = case.size(8192, 2048);
    let x = case.floats(n * n, 0.0..1.0)?;
    let mut out = case.zeros(n * n)?;
    race!(case.grid([n, n]), stencil(n, &x, &mut out))
}

#[cl_kernel(grid = [n, n])]
fn naive_gemm(n: usize, x: &[f32], out: &mut [f32]) {
    let (col, row) = (global_id(0), global_id(1));
    let mut sum = 0.0;
    for k in 0..n {
        sum += x[row * n + k] * x[k * n + col];
    }
    out[row * n + col] = sum;
}

fn race_naive_gemm(case: &Case) -> Result<Times> {
    let n = case.size(1536, 192);
    let x = case.floats(n * n, 0.0..1.0)?;
    let mut out = case.zeros(n * n)?;
    race!(case.grid([n, n]), naive_gemm(n, &x, &mut out))
}

#[cl_kernel(grid = n)]
fn n_body(n: usize, bodies: &[[f32; 4]], out: &mut [[f32; 4]]) {
    let [x, y, z, _] = bodies[global_id(0)];
    let mut pull = [0.0; 4];
    for &[other_x, other_y, other_z, mass] in &bodies[..n] {
        let (dx, dy, dz) = (other_x - x, other_y - y, other_z - z);
        let squared = dx * dx + dy * dy + dz * dz + 0.01;
        let scale = mass / (squared * squared.sqrt());
        pull = [pull[0] + dx * scale, pull[1] + dy * scale, pull[2] + dz * scale, 0.0];
    }
    out[global_id(0)] = pull;
}

fn race_n_body(case: &Case) -> Result<Times> {
    let n = case.size(1 << 15, 1800);
    let bodies = case.buffer(n, |_| [(); 4].map(|()| fastrand::f32()))?;
    let mut out = case.zeros(n)?;
    race!(case.grid([n]), n_body(n, &bodies, &mut out))
}

#[cl_kernel(grid = n)]
fn histogram(n: usize, x: &[u32], counts: &mut [u32]) {
    counts[(x[n - 1 - global_id(0)] >> 20) as usize].atomic_add(1);
}

fn race_histogram(case: &Case) -> Result<Times> {
    let n = case.size(1 << 24, 1 << 20);
    let x = case.buffer(n, |_| fastrand::u32(..))?;
    let mut counts = case.zeros(1 << 12)?;
    race!(case.grid([n]), histogram(n, &x, &mut counts))
}

#[cl_kernel]
fn hash(n: usize, x: &u32, out: &mut u32) {
    let mut state = *x ^ n as u32;
    for round in 0..64 {
        state = (state ^ state >> 15).wrapping_mul(0x2c1b_3c6d).rotate_left(7).wrapping_add(round);
    }
    *out = state;
}

fn race_hash(case: &Case) -> Result<Times> {
    let n = case.size(1 << 26, 1 << 16);
    let x = case.buffer(n, |_| fastrand::u32(..))?;
    let mut out = case.zeros(n)?;
    race!(case.grid([n]), hash(n, &x, &mut out))
}

#[cl_kernel(grid = [n, n])]
fn mandelbrot(n: usize, out: &mut [u32]) {
    let (col, row) = (global_id(0), global_id(1));
    let (c_re, c_im) = (col as f32 / n as f32 * 3.0 - 2.0, row as f32 / n as f32 * 2.0 - 1.0);
    let (mut re, mut im, mut steps) = (0.0f32, 0.0f32, 0);
    while steps < 256 && re * re + im * im <= 4.0 {
        (re, im) = (re * re - im * im + c_re, 2.0 * re * im + c_im);
        steps += 1;
    }
    out[row * n + col] = steps;
}

fn race_mandelbrot(case: &Case) -> Result<Times> {
    let n = case.size(4096, 256);
    let mut out = case.zeros(n * n)?;
    race!(case.grid([n, n]), mandelbrot(n, &mut out))
}

#[cl_kernel(grid = n - TAPS)]
fn fir_filter(n: usize, x: &[f32], out: &mut [f32]) {
    let (i, taps) = (global_id(0), &x[n - TAPS..]);
    out[i] = x[i..i + TAPS].iter().zip(taps).map(|(sample, tap)| sample * tap).sum();
}

fn race_fir_filter(case: &Case) -> Result<Times> {
    let n = case.size(1 << 25, 1 << 19);
    let x = case.floats(n, 0.0..1.0)?;
    let mut out = case.zeros(n)?;
    race!(case.grid([n - TAPS]), fir_filter(n, &x, &mut out))
}

#[cl_kernel(grid = n)]
fn binary_search(n: usize, sorted: &[u32], out: &mut [u32]) {
    let key = (global_id(0) as u32).wrapping_mul(0x9e37_79b9);
    let (mut low, mut high) = (0, n);
    while low < high {
        let middle = low + (high - low) / 2;
        if sorted[middle] < key { low = middle + 1 } else { high = middle }
    }
    out[global_id(0)] = low as u32;
}

fn race_binary_search(case: &Case) -> Result<Times> {
    let n = case.size(1 << 24, 1 << 16);
    let spacing = u32::MAX / n as u32;
    let sorted = case.buffer(n, |i| i as u32 * spacing)?;
    let mut out = case.zeros(n)?;
    race!(case.grid([n]), binary_search(n, &sorted, &mut out))
}

#[cl_kernel(grid = n, group = GROUP)]
fn block_sums(g: Group, n: usize, x: &[f32], out: &mut [f32]) {
    let tile = g.local::<[f32; GROUP]>();
    let (i, item) = (global_id(0), g.local_id(0));
    tile[item] = if i < n { x[i] } else { 0.0 };
    let mut step = GROUP / 2;
    while step > 0 {
        g.barrier();
        if item < step {
            tile[item] += tile[item + step];
        }
        step /= 2;
    }
    if item == 0 {
        out[g.id(0)] = tile[0];
    }
}

fn race_block_sums(case: &Case) -> Result<Times> {
    let n = case.size(1 << 26, 1 << 21);
    let x = case.floats(n, 0.0..1.0)?;
    let mut out = case.zeros(n / GROUP)?;
    race!(case.grid([n]).group([GROUP]), block_sums(n, &x, &mut out))
}
