//! Dense and sparse linear algebra. Dense matrices are stored by rows.

use anyhow::Result;
use cl_runtime::prelude::*;

use super::Subject;
use crate::case::Case;
use crate::race::{Times, race};

pub const SUBJECT: Subject = Subject {
    twins: include_str!("algebra.cl"),
    cases: &[
        ("lu_step", race_lu_step),
        ("bicg", race_bicg),
        ("syrk", race_syrk),
        ("correlation", race_correlation),
        ("spmv", race_spmv),
    ],
};

/// One step of LU decomposition, in place: takes a multiple of the pivot's row from each row below it.
#[cl_kernel(grid = [n - pivot - 1, n - pivot - 1])]
fn lu_step(n: usize, pivot: usize, a: &mut [f32]) {
    let row = pivot + 1 + global_id(1);
    let col = pivot + 1 + global_id(0);
    let factor = a[row * n + pivot] / a[pivot * n + pivot];
    a[row * n + col] -= factor * a[pivot * n + col];
}

fn race_lu_step(case: &Case) -> Result<Times> {
    let n = case.size(7000, 1600);
    let pivot = 100;
    let rest = n - pivot - 1;
    let mut a = case.floats(n * n, 1.0..2.0)?;
    race!(case.grid([rest, rest]), lu_step(n, pivot, &mut a))
}

#[cl_fn]
fn dot(x: &[f32], y: &[f32]) -> f32 {
    x.iter().zip(y).map(|(x, y)| x * y).sum()
}

/// The two products of a biconjugate gradient step, `q = A p` and `s = A^T r`. A work-item has one row and one column.
#[cl_kernel(grid = n)]
fn bicg(n: usize, a: &[f32], p: &[f32], r: &[f32], q: &mut [f32], s: &mut [f32]) {
    let i = global_id(0);
    q[i] = dot(&a[i * n..(i + 1) * n], p);
    s[i] = a.iter().skip(i).step_by(n).zip(r).map(|(a, r)| a * r).sum();
}

fn race_bicg(case: &Case) -> Result<Times> {
    let n = case.size(4000, 1000);
    let a = case.floats(n * n, -1.0..1.0)?;
    let p = case.floats(n, -1.0..1.0)?;
    let r = case.floats(n, -1.0..1.0)?;
    let mut q = case.zeros(n)?;
    let mut s = case.zeros(n)?;
    race!(case.grid([n]), bicg(n, &a, &p, &r, &mut q, &mut s))
}

/// `C = alpha A A^T + beta C` in the lower triangle, where `A` has `n` rows of `depth`.
#[cl_kernel(grid = [n, n])]
fn syrk(n: usize, depth: usize, alpha: f32, beta: f32, a: &[f32], c: &mut [f32]) {
    let (i, j) = (global_id(1), global_id(0));
    if j <= i {
        let mut sum = 0.0;
        for k in 0..depth {
            sum += a[i * depth + k] * a[j * depth + k];
        }
        c[i * n + j] = alpha * sum + beta * c[i * n + j];
    }
}

fn race_syrk(case: &Case) -> Result<Times> {
    let (n, depth) = case.size((1200, 250), (320, 150));
    let a = case.floats(n * depth, -1.0..1.0)?;
    let mut c = case.floats(n * n, -1.0..1.0)?;
    race!(case.grid([n, n]), syrk(n, depth, 1.5, 0.5, &a, &mut c))
}

/// The correlation of each pair of columns, given their means and standard deviations.
#[cl_kernel(grid = [cols, cols])]
fn correlation(rows: usize, cols: usize, data: &[f32], means: &[f32], deviations: &[f32], out: &mut [f32]) {
    let (a, b) = (global_id(1), global_id(0));
    if b < a {
        return;
    }
    let mut sum = 0.0;
    for sample in data.chunks_exact(cols) {
        sum += (sample[a] - means[a]) * (sample[b] - means[b]);
    }
    let value = sum / (rows as f32 * deviations[a] * deviations[b]);
    out[a * cols + b] = value;
    out[b * cols + a] = value;
}

fn race_correlation(case: &Case) -> Result<Times> {
    let (rows, cols) = case.size((600, 2000), (150, 300));
    let data = case.floats(rows * cols, 0.0..1.0)?;
    // About those of numbers that are uniform from 0 to 1.
    let means = case.floats(cols, 0.48..0.52)?;
    let deviations = case.floats(cols, 0.28..0.3)?;
    let mut out = case.zeros(cols * cols)?;
    race!(case.grid([cols, cols]), correlation(rows, cols, &data, &means, &deviations, &mut out))
}

/// `y = A x` for a CSR matrix, with a work-item for each row.
#[cl_kernel(grid = y.len())]
fn spmv(offsets: &[u32], columns: &[u32], values: &[f32], x: &[f32], y: &mut [f32]) {
    let row = global_id(0);
    let mut sum = 0.0;
    for entry in offsets[row] as usize..offsets[row + 1] as usize {
        sum += values[entry] * x[columns[entry] as usize];
    }
    y[row] = sum;
}

fn race_spmv(case: &Case) -> Result<Times> {
    let rows = case.size(2_000_000, 150_000);
    let (offsets, entries) = case.offsets(rows, 4..28)?;
    let columns = case.buffer(entries, |_| fastrand::u32(..rows as u32))?;
    let values = case.floats(entries, -1.0..1.0)?;
    let x = case.floats(rows, -1.0..1.0)?;
    let mut y = case.zeros(rows)?;
    race!(case.grid([rows]).lengths(&[rows]), spmv(&offsets, &columns, &values, &x, &mut y))
}
