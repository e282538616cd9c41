//! The GEMV for GPUs. The work-items of a group share out a block of rows so that neighbours read neighbouring
//! elements, whichever way the matrix is stored. Those that share a row add their sums in local memory.

use super::plan::{Sums, update};
use crate::prelude::*;

pub(super) const ITEMS: usize = 256;
/// The loads that a work-item has in flight.
pub(super) const LOADS: usize = 8;

/// An empty `x` stands for ones.
#[cl_kernel(grid = sums.groups() * ITEMS, group = ITEMS)]
pub(super) fn gemv_groups<T: Float>(g: Group, a: &[T], x: &[T], y: &mut [T], sums: Sums, alpha: T, beta: T) {
    let totals = g.local::<[T; ITEMS]>();
    let (task, item) = (sums.task(g.id(0) as u32), g.local_id(0));
    let row_bits = (sums.block as u32).trailing_zeros();
    let sharer_bits = (ITEMS as u32).trailing_zeros() - row_bits;
    let sharers = 1usize << sharer_bits;
    let (row, sharer, neighbour) = if sums.col_stride == 1 {
        (item >> sharer_bits, item & (sharers - 1), 1)
    } else {
        (item & (sums.block - 1), item >> row_bits, sums.block)
    };

    let mut sum = T::ZERO;
    if row < task.rows {
        let mut left = (task.cols + sharers - 1 - sharer) >> sharer_bits;
        let (mut in_a, mut in_x) =
            (task.in_a + row * sums.row_stride + sharer * sums.col_stride, task.in_x + sharer * sums.x_stride);
        while left > 0 {
            let round = left.min(LOADS) as u32;
            let (mut elements, mut factors) = ([T::ZERO; LOADS], [T::ONE; LOADS]);
            #[unroll]
            for i in 0..LOADS {
                if (i as u32) < round {
                    elements[i] = a.get(in_a).copied().unwrap_or(T::ZERO);
                    factors[i] = x.get(in_x).copied().unwrap_or(T::ONE);
                }
                in_a += sharers * sums.col_stride;
                in_x += sharers * sums.x_stride;
            }
            let mut subtotal = T::ZERO;
            #[unroll]
            for i in 0..LOADS {
                subtotal = elements[i].mul_add(factors[i], subtotal);
            }
            sum += subtotal;
            left -= round as usize;
        }
    }

    totals[item] = sum;
    for level in 0..sharer_bits {
        let half = sharers >> (level + 1);
        g.barrier();
        if sharer < half {
            sum += totals[(item + half * neighbour) % ITEMS];
            totals[item] = sum;
        }
    }
    if sharer == 0 && row < task.rows {
        update(&mut y[task.in_y + row * sums.y_stride], alpha * sum, beta);
    }
}
