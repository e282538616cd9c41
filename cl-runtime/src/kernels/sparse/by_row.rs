//! The kernels that give each row to one work-item, or to a few.

use crate::prelude::*;

/// Work-items in a group, for the kernels that share work.
pub(super) const GROUP: usize = 128;

/// The sum of the terms `start`, `start + step`, .. below `end`.
#[cl_fn]
pub(super) fn dot<T: Float>(col_idx: &[u32], values: &[T], x: &[T], start: u32, end: u32, step: u32) -> T {
    let mut sum = T::ZERO;
    let mut entry = start;
    while entry < end {
        sum += values[entry as usize] * x[col_idx[entry as usize] as usize];
        entry += step;
    }
    sum
}

/// The sum of the terms `start..end`, four at a time.
#[cl_fn]
pub(super) fn wide_dot<T: Float>(col_idx: &[u32], values: &[T], x: &[T], start: u32, end: u32) -> T {
    let mut sums = Vector::<T, 4>::splat(T::ZERO);
    let mut entry = start;
    while entry + 4 <= end {
        let cols = Vector::<u32, 4>::load(col_idx, entry as usize);
        let factors = [x[cols[0] as usize], x[cols[1] as usize], x[cols[2] as usize], x[cols[3] as usize]];
        sums = sums + Vector::<T, 4>::load(values, entry as usize) * Vector::from_array(factors);
        entry += 4;
    }
    sums.sum() + dot(col_idx, values, x, entry, end, 1)
}

/// The sum of every work-item's `term`, in a fixed order. Only work-item 0 gets it.
#[cl_fn]
pub(super) fn group_sum<T: Float>(g: Group, term: T) -> T {
    const FAN: usize = 16;
    let item = g.local_id(0);
    let terms = g.local::<[T; GROUP]>();
    terms[item] = term;
    g.barrier();
    if item < FAN {
        let mut sum = term;
        #[unroll]
        for i in 1..GROUP / FAN {
            sum += terms[item + i * FAN];
        }
        terms[item] = sum;
    }
    g.barrier();
    let mut sum = T::ZERO;
    if item == 0 {
        #[unroll]
        for i in 0..FAN {
            sum += terms[i];
        }
    }
    sum
}

#[cl_kernel(grid = y.len())]
pub(super) fn spmv_row_per_item<T: Float>(row_ptr: &[u32], col_idx: &[u32], values: &[T], x: &[T], y: &mut [T]) {
    let row = global_id(0);
    y[row] = dot(col_idx, values, x, row_ptr[row], row_ptr[row + 1], 1);
}

#[cl_kernel(grid = y.len() * GROUP, group = GROUP)]
pub(super) fn spmv_row_per_group<T: Float>(
    g: Group,
    row_ptr: &[u32],
    col_idx: &[u32],
    values: &[T],
    x: &[T],
    y: &mut [T],
) {
    let (row, item) = (g.id(0), g.local_id(0) as u32);
    let share = dot(col_idx, values, x, row_ptr[row] + item, row_ptr[row + 1], GROUP as u32);
    let sum = group_sum(g, share);
    if item == 0 {
        y[row] = sum;
    }
}

#[cl_kernel(grid = y.len())]
pub(super) fn spmv_vectorized<T: Float>(row_ptr: &[u32], col_idx: &[u32], values: &[T], x: &[T], y: &mut [T]) {
    let row = global_id(0);
    y[row] = wide_dot(col_idx, values, x, row_ptr[row], row_ptr[row + 1]);
}

/// Gives each row to `1 << log_lanes` work-items.
#[cl_kernel(grid = y.len() << log_lanes, group = GROUP)]
pub(super) fn spmv_vectorized_lanes<T: Float>(
    g: Group,
    log_lanes: u32,
    row_ptr: &[u32],
    col_idx: &[u32],
    values: &[T],
    x: &[T],
    y: &mut [T],
) {
    let (row, item, lanes) = (global_id(0) >> log_lanes, g.local_id(0), 1u32 << log_lanes);
    let lane = item as u32 & (lanes - 1);
    let mut share = T::ZERO;
    if row < y.len() {
        let (start, end) = (row_ptr[row], row_ptr[row + 1]);
        // A GPU's wide load must be aligned, so the first and last reach into the neighbouring rows.
        let mut quad = start / 4 + lane;
        while 4 * quad < end && 4 * quad as usize + 4 <= values.len() {
            let cols = Vector::<u32, 4>::load(col_idx, 4 * quad as usize);
            let factors = Vector::<T, 4>::load(values, 4 * quad as usize);
            #[unroll]
            for i in 0..4 {
                let (entry, term) = (4 * quad + i as u32, factors[i] * x[cols[i] as usize]);
                share += if start <= entry && entry < end { term } else { T::ZERO };
            }
            quad += lanes;
        }
        // The matrix's last few entries do not fill a load.
        share += dot(col_idx, values, x, start.max(4 * quad), end, 1);
    }
    let shares = g.local::<[T; GROUP]>();
    shares[item] = share;
    g.barrier();
    if lane == 0 && row < y.len() {
        for other in 1..lanes {
            share += shares[item + other as usize];
        }
        y[row] = share;
    }
}
