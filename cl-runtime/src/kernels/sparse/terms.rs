//! The terms `values[entry] * x[col_idx[entry]]`, and their sums, for every kernel.
//!
//! In the functions that take `col_idx` and `values`, those belong to a [`Csr`](super::Csr), `x` is as long as it is
//! wide, and the entries named are its own.

use crate::kernels::clamped;
use crate::prelude::*;

/// Entries in a wide load. A matrix is padded to a whole number of these.
pub(super) const QUAD: u32 = 4;

/// Work-items in a group, for the kernels that share work.
pub(super) const GROUP: usize = 128;

#[cl_fn]
pub(super) fn read<T: Num>(slice: &[T], index: u32) -> T {
    clamped::element(slice, index as usize)
}

/// The four terms from `first`, of which `col_idx` and `values` hold all. They may reach into the padding.
#[cl_fn]
pub(super) fn quad_terms<T: Float>(col_idx: &[u32], values: &[T], x: &[T], first: u32) -> Vector<T, 4> {
    // Clamped like the others. The padded length is a multiple of 4, so an aligned quad stays aligned.
    let first = (first as usize).min((col_idx.len().min(values.len()) & !3).wrapping_sub(4));
    let (cols, factors) = (Vector::<u32, 4>::load(col_idx, first), Vector::<T, 4>::load(values, first));
    factors * Vector::from_array([read(x, cols[0]), read(x, cols[1]), read(x, cols[2]), read(x, cols[3])])
}

/// The sum of the terms `start`, `start + step`, .. below `end`, with the loads of `BATCH` of them in flight at once.
#[cl_fn]
pub(super) fn strided_dot<T: Float, const BATCH: usize>(
    col_idx: &[u32],
    values: &[T],
    x: &[T],
    start: u32,
    end: u32,
    step: u32,
) -> T {
    let (mut sum, mut first) = (T::ZERO, start);
    while first < end {
        let (mut cols, mut factors) = ([0u32; BATCH], [T::ZERO; BATCH]);
        for i in 0..BATCH {
            let entry = (first + i as u32 * step).min(end - 1);
            cols[i] = read(col_idx, entry);
            factors[i] = read(values, entry);
        }
        for i in 0..BATCH {
            let term = factors[i] * read(x, cols[i]);
            sum += if first + i as u32 * step < end { term } else { T::ZERO };
        }
        first += BATCH as u32 * step;
    }
    sum
}

/// The sum of the terms `start..end`, four at a time.
#[cl_fn]
pub(super) fn wide_dot<T: Float>(col_idx: &[u32], values: &[T], x: &[T], start: u32, end: u32) -> T {
    let (mut sums, mut first) = (Vector::<T, 4>::splat(T::ZERO), start);
    while first + QUAD <= end {
        sums += quad_terms(col_idx, values, x, first);
        first += QUAD;
    }
    sums.sum() + strided_dot::<T, 1>(col_idx, values, x, first, end, 1)
}

/// The sum of every work-item's `share`, in a fixed order. Only work-item 0 gets it.
#[cl_fn]
pub(super) fn group_sum<T: Float>(g: Group, share: T) -> T {
    let item = g.local_id(0);
    let shares = g.local::<[T; GROUP]>();
    shares[item] = share;
    g.barrier();
    let mut sums = Vector::<T, 4>::splat(T::ZERO);
    if item == 0 {
        for i in 0..GROUP / 4 {
            sums += Vector::<T, 4>::load(shares, 4 * i);
        }
    }
    sums.sum()
}
