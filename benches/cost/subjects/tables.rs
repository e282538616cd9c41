//! Dynamic programming, and products and filters of tensors.

use anyhow::Result;
use cl_runtime::prelude::*;

use super::Subject;
use crate::case::Case;
use crate::race::{Times, race};

pub const SUBJECT: Subject = Subject {
    twins: include_str!("tables.cl"),
    cases: &[
        ("align_diagonal", race_align_diagonal),
        ("floyd_warshall", race_floyd_warshall),
        ("convolve_3d", race_convolve_3d),
        ("doitgen", race_doitgen),
        ("trmm", race_trmm),
    ],
};

/// Needleman-Wunsch for many pairs of sequences: the longest antidiagonal of each pair's table of scores.
#[cl_kernel(grid = [side - 1, scores.len() / (side * side)])]
fn align_diagonal(side: usize, penalty: i32, similarity: &[i32], scores: &mut [i32]) {
    let (row, start) = (global_id(0) + 1, global_id(1) * side * side);
    let at = start + row * side + side - row;
    let candidates = [scores[at - side - 1] + similarity[at], scores[at - 1] - penalty, scores[at - side] - penalty];
    scores[at] = candidates.into_iter().max().unwrap();
}

fn race_align_diagonal(case: &Case) -> Result<Times> {
    let (side, pairs) = (65, case.size(20_000, 2000));
    let similarity = case.buffer(pairs * side * side, |_| fastrand::i32(-4..12))?;
    let mut scores = case.buffer(pairs * side * side, |_| fastrand::i32(-500..500))?;
    race!(case.grid([side - 1, pairs]).lengths(&[pairs]), align_diagonal(side, 10i32, &similarity, &mut scores))
}

/// One step of all shortest paths: those that go through `via`.
#[cl_kernel(grid = [n, n])]
fn floyd_warshall(n: usize, via: usize, paths: &[u32], shorter: &mut [u32]) {
    let (to, from) = (global_id(0), global_id(1));
    let length = |from: usize, to: usize| paths[from * n + to];
    shorter[from * n + to] = length(from, to).min(length(from, via).saturating_add(length(via, to)));
}

fn race_floyd_warshall(case: &Case) -> Result<Times> {
    let n = case.size(7000, 1500);
    let paths = case.buffer(n * n, |_| if fastrand::bool() { u32::MAX } else { fastrand::u32(..1000) })?;
    let mut shorter = case.zeros(n * n)?;
    race!(case.grid([n, n]), floyd_warshall(n, n / 3, &paths, &mut shorter))
}

#[cl_kernel(grid = [n, n, n])]
fn convolve_3d(n: usize, weights: &[f32], x: &[f32], out: &mut [f32]) {
    let [i, j, k] = [0, 1, 2].map(global_id);
    if [i, j, k].iter().any(|&at| at == 0 || at == n - 1) {
        return;
    }
    let (mut sum, mut tap) = (0.0, 0);
    for plane in k - 1..=k + 1 {
        for row in j - 1..=j + 1 {
            for col in i - 1..=i + 1 {
                sum += weights[tap] * x[(plane * n + row) * n + col];
                tap += 1;
            }
        }
    }
    out[(k * n + j) * n + i] = sum;
}

fn race_convolve_3d(case: &Case) -> Result<Times> {
    let n = case.size(320, 64);
    let (weights, x, mut out) =
        (case.floats(27, -1.0..1.0)?, case.floats(n * n * n, 0.0..1.0)?, case.zeros(n * n * n)?);
    race!(case.grid([n, n, n]), convolve_3d(n, &weights, &x, &mut out))
}

/// Multiplies each line of a tensor by a square matrix.
#[cl_kernel(grid = [n, tensor.len() / n])]
fn doitgen(n: usize, tensor: &[f32], matrix: &[f32], out: &mut [f32]) {
    let (col, line) = (global_id(0), global_id(1));
    let factors = tensor[line * n..(line + 1) * n].iter().enumerate();
    out[line * n + col] = factors.fold(0.0, |sum, (row, factor)| sum + factor * matrix[row * n + col]);
}

fn race_doitgen(case: &Case) -> Result<Times> {
    let (n, lines) = (160, case.size(60_000, 300));
    let (tensor, matrix) = (case.floats(lines * n, -1.0..1.0)?, case.floats(n * n, -1.0..1.0)?);
    let mut out = case.zeros(lines * n)?;
    race!(case.grid([n, lines]).lengths(&[lines]), doitgen(n, &tensor, &matrix, &mut out))
}

/// The product of a transposed unit lower triangle and a matrix.
#[cl_kernel(grid = [n, n])]
fn trmm(n: usize, alpha: f32, lower: &[f32], x: &[f32], out: &mut [f32]) {
    let (col, row) = (global_id(0), global_id(1));
    let mut sum = x[row * n + col];
    for k in row + 1..n {
        sum += lower[k * n + row] * x[k * n + col];
    }
    out[row * n + col] = alpha * sum;
}

fn race_trmm(case: &Case) -> Result<Times> {
    let n = case.size(1500, 250);
    let (lower, x, mut out) = (case.floats(n * n, -1.0..1.0)?, case.floats(n * n, -1.0..1.0)?, case.zeros(n * n)?);
    race!(case.grid([n, n]), trmm(n, 1.5f32, &lower, &x, &mut out))
}
