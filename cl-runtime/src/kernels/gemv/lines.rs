//! The GEMV for CPUs and the host. A work-item reads its block of the matrix in the order in which it is stored.

use super::plan::{Sums, update};
use crate::prelude::*;

/// The most rows for one work-item. Their sums stay in the first-level cache.
pub(super) const BLOCK: usize = 1024;
const LANES: usize = 16;

type Wide<T> = Vector<T, LANES>;

/// An empty `x` stands for ones.
#[cl_kernel(grid = sums.groups(), group = 1, link_late)]
pub(super) fn gemv_lines<T: Float>(a: &[T], x: &[T], y: &mut [T], sums: Sums, alpha: T, beta: T) {
    let task = sums.task(global_id(0) as u32);
    if sums.col_stride == 1 && task.cols > 0 && !x.is_empty() {
        for row in 0..task.rows {
            let sum = dot(&a[task.in_a + row * sums.row_stride..][..task.cols], &x[task.in_x..], sums.x_stride);
            update(&mut y[task.in_y + row * sums.y_stride], alpha * sum, beta);
        }
    } else {
        let mut totals = [T::ZERO; BLOCK];
        for col in 0..task.cols {
            let factor = x.get(task.in_x + col * sums.x_stride).copied().unwrap_or(T::ONE);
            add_scaled(&mut totals[..task.rows], &a[task.in_a + col * sums.col_stride..][..task.rows], factor);
        }
        for row in 0..task.rows {
            update(&mut y[task.in_y + row * sums.y_stride], alpha * totals[row], beta);
        }
    }
}

#[cl_fn]
fn dot<T: Float>(line: &[T], x: &[T], x_stride: usize) -> T {
    let (vectors, mut sum) = (if x_stride == 1 { line.len() / LANES } else { 0 }, T::ZERO);
    if vectors > 0 {
        let mut lanes = Wide::<T>::splat(T::ZERO);
        for i in 0..vectors {
            lanes += Wide::<T>::load(line, i * LANES) * Wide::<T>::load(x, i * LANES);
        }
        sum = lanes.sum();
    }
    for i in vectors * LANES..line.len() {
        sum += line[i] * x[i * x_stride];
    }
    sum
}

#[cl_fn]
fn add_scaled<T: Float>(totals: &mut [T], line: &[T], factor: T) {
    let vectors = line.len() / LANES;
    for i in 0..vectors {
        (Wide::<T>::load(totals, i * LANES) + Wide::<T>::load(line, i * LANES) * factor).store(totals, i * LANES);
    }
    for i in vectors * LANES..line.len() {
        totals[i] += line[i] * factor;
    }
}
