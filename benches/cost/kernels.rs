//! Ordinary kernels in safe Rust, written for the reader. `kernels.cl` has the same in unchecked OpenCL C.

use cl_runtime::prelude::*;

const TAPS: usize = 32;
const GROUP: usize = 256;

#[cl_kernel(grid = n)]
pub fn saxpy(n: usize, x: &[f32], out: &mut [f32]) {
    let i = global_id(0);
    out[i] = 2.0 * x[i] + x[n - 1 - i];
}

#[cl_kernel(grid = [n, n])]
pub fn stencil(n: usize, x: &[f32], out: &mut [f32]) {
    let (col, row) = (global_id(0), global_id(1));
    if row == 0 || col == 0 || row == n - 1 || col == n - 1 {
        return;
    }
    let at = row * n + col;
    out[at] = 0.2 * (x[at] + x[at - 1] + x[at + 1] + x[at - n] + x[at + n]);
}

#[cl_kernel(grid = [n, n])]
pub fn naive_gemm(n: usize, x: &[f32], out: &mut [f32]) {
    let (col, row) = (global_id(0), global_id(1));
    let mut sum = 0.0;
    for k in 0..n {
        sum += x[row * n + k] * x[k * n + col];
    }
    out[row * n + col] = sum;
}

#[cl_kernel(grid = n)]
pub fn n_body(n: usize, bodies: &[[f32; 4]], out: &mut [[f32; 4]]) {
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

#[cl_kernel(grid = n)]
pub fn histogram(n: usize, x: &[u32], counts: &mut [u32]) {
    counts[(x[n - 1 - global_id(0)] >> 20) as usize].atomic_add(1);
}

#[cl_kernel]
pub fn hash(n: usize, x: &u32, out: &mut u32) {
    let mut state = *x ^ n as u32;
    for round in 0..64 {
        state = (state ^ state >> 15).wrapping_mul(0x2c1b_3c6d).rotate_left(7).wrapping_add(round);
    }
    *out = state;
}

#[cl_kernel(grid = [n, n])]
pub fn mandelbrot(n: usize, _unused: &[u32], out: &mut [u32]) {
    let (col, row) = (global_id(0), global_id(1));
    let (c_re, c_im) = (col as f32 / n as f32 * 3.0 - 2.0, row as f32 / n as f32 * 2.0 - 1.0);
    let (mut re, mut im, mut steps) = (0.0f32, 0.0f32, 0);
    while steps < 256 && re * re + im * im <= 4.0 {
        (re, im) = (re * re - im * im + c_re, 2.0 * re * im + c_im);
        steps += 1;
    }
    out[row * n + col] = steps;
}

#[cl_kernel(grid = n - TAPS)]
pub fn fir_filter(n: usize, x: &[f32], out: &mut [f32]) {
    let (i, taps) = (global_id(0), &x[n - TAPS..]);
    out[i] = x[i..i + TAPS].iter().zip(taps).map(|(sample, tap)| sample * tap).sum();
}

#[cl_kernel(grid = n)]
pub fn binary_search(n: usize, sorted: &[u32], out: &mut [u32]) {
    let key = (global_id(0) as u32).wrapping_mul(0x9e37_79b9);
    let (mut low, mut high) = (0, n);
    while low < high {
        let middle = low + (high - low) / 2;
        if sorted[middle] < key { low = middle + 1 } else { high = middle }
    }
    out[global_id(0)] = low as u32;
}

#[cl_kernel(grid = n, group = GROUP)]
pub fn block_sums(g: Group, n: usize, x: &[f32], out: &mut [f32]) {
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
