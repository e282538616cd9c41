//! The GEMV for GPUs. The work-items of a group share out a block of rows so that neighbours read neighbouring
//! elements, whichever way the matrix is stored. Those that share rows add their sums in local memory.

#![expect(clippy::needless_range_loop, reason = "counted loops unroll, which keeps the arrays in registers")]

use super::plan::{Sums, update};
use crate::kernels::clamped::element;
use crate::prelude::*;

pub(super) const ITEMS: usize = 256;
/// A work-item's rows.
pub(super) const ROWS: usize = 4;
/// The columns of which it has loads in flight together.
pub(super) const ROUND: usize = 4;

/// Columns of a work-item's rows, and their elements of x.
type Columns<T, const N: usize> = ([Vector<T, ROWS>; N], [T; N]);

/// A work-item's `count` columns: where the first is in each of its rows and in x, and the steps to the next.
#[derive(Clone, Copy, ClType)]
struct Walk {
    in_a: [usize; ROWS],
    in_x: usize,
    a_step: usize,
    x_step: usize,
    count: usize,
}

/// An empty `x` stands for ones.
#[cl_kernel(grid = sums.groups() * ITEMS, group = ITEMS, link_late)]
pub(super) fn gemv_groups<T: Float>(g: Group, a: &[T], x: &[T], y: &mut [T], sums: Sums, alpha: T, beta: T) {
    let totals = g.local::<[Vector<T, ROWS>; ITEMS]>();
    let (task, item, spacing) = (sums.task(g.id(0) as u32), g.local_id(0), sums.block / ROWS);
    let row_bits = (spacing as u32).trailing_zeros();
    let sharer_bits = (ITEMS as u32).trailing_zeros() - row_bits;
    let sharers = 1usize << sharer_bits;
    let (row, sharer, neighbour) = if sums.col_stride == 1 {
        (item >> sharer_bits, item & (sharers - 1), 1)
    } else {
        (item & (spacing - 1), item >> row_bits, spacing)
    };

    // Past the last row it is used again, and those sums are not stored.
    let mut in_a = [task.in_a + sharer * sums.col_stride; ROWS];
    #[unroll]
    for i in 0..ROWS {
        in_a[i] += (row + i * spacing).min(task.rows - 1) * sums.row_stride;
    }
    let (in_x, count) = (task.in_x + sharer * sums.x_stride, (task.cols + sharers - 1 - sharer) >> sharer_bits);
    let walk = Walk { in_a, in_x, a_step: sharers * sums.col_stride, x_step: sharers * sums.x_stride, count };
    let mut sum = walk.sum(a, x);

    for level in 0..sharer_bits {
        let half = sharers >> (level + 1);
        if sharer >= half && sharer < 2 * half {
            totals[item] = sum;
        }
        g.barrier();
        if sharer < half {
            sum += totals[(item + half * neighbour) % ITEMS];
        }
    }
    #[unroll]
    for i in 0..ROWS {
        if sharer == 0 && row + i * spacing < task.rows {
            update(&mut y[task.in_y + (row + i * spacing) * sums.y_stride], alpha * sum[i], beta);
        }
    }
}

#[cl_fn]
impl Walk {
    fn sum<T: Float>(self, a: &[T], x: &[T]) -> Vector<T, ROWS> {
        let mut sum = Vector::<T, ROWS>::splat(T::ZERO);
        let rounds = self.count / ROUND;
        if rounds > 0 {
            // A round is added in the next pass of the loop. In its own, the compiler would wait between its loads.
            let mut columns = self.load::<T, ROUND>(a, x, 0);
            #[unroll(1)]
            for round in 1..rounds {
                sum += total(columns);
                columns = self.load::<T, ROUND>(a, x, round * ROUND);
            }
            sum += total(columns);
        }
        #[unroll(1)]
        for col in rounds * ROUND..self.count {
            sum += total(self.load::<T, 1>(a, x, col));
        }
        sum
    }

    fn load<T: Float, const N: usize>(self, a: &[T], x: &[T], first: usize) -> Columns<T, N> {
        let (mut columns, mut factors) = ([Vector::<T, ROWS>::splat(T::ZERO); N], [T::ONE; N]);
        #[unroll]
        for j in 0..N {
            #[unroll]
            for i in 0..ROWS {
                columns[j][i] = element(a, self.in_a[i] + (first + j) * self.a_step);
            }
            if !x.is_empty() {
                factors[j] = element(x, self.in_x + (first + j) * self.x_step);
            }
        }
        (columns, factors)
    }
}

#[cl_fn]
fn total<T: Float, const N: usize>((columns, factors): Columns<T, N>) -> Vector<T, ROWS> {
    let mut sum = columns[0] * factors[0];
    #[unroll]
    for j in 1..N {
        sum = columns[j].mul_add(Vector::<T, ROWS>::splat(factors[j]), sum);
    }
    sum
}
