//! Square sparse matrices of three structures. Each row's columns are distinct and ascending.

use fastrand::Rng;

use crate::data::random;
use crate::peers::SparseProduct;

/// The 5-point stencil on a grid of `side` x `side`.
pub fn poisson(rng: &mut Rng, side: u32) -> SparseProduct {
    from_rows(rng, side * side, |_, point| {
        let (y, x) = (point / side, point % side);
        let neighbours = [
            (y > 0).then(|| point - side),
            (x > 0).then(|| point - 1),
            Some(point),
            (x + 1 < side).then(|| point + 1),
            (y + 1 < side).then(|| point + side),
        ];
        neighbours.into_iter().flatten().collect()
    })
}

/// `row_len` random columns in every row.
pub fn uniform(rng: &mut Rng, size: u32, row_len: usize) -> SparseProduct {
    from_rows(rng, size, |rng, _| random_columns(rng, size, row_len))
}

/// Random columns, with row lengths that follow Zipf's law up to a quarter of the width.
pub fn power_law(rng: &mut Rng, size: u32, exponent: f64) -> SparseProduct {
    let row_lens: Vec<usize> = (0..size).map(|_| zipf(rng, exponent).min(f64::from(size / 4)) as usize).collect();
    from_rows(rng, size, |rng, row| random_columns(rng, size, row_lens[row as usize]))
}

fn from_rows(rng: &mut Rng, size: u32, mut columns: impl FnMut(&mut Rng, u32) -> Vec<u32>) -> SparseProduct {
    let (mut row_ptr, mut col_idx) = (vec![0], Vec::new());
    for row in 0..size {
        col_idx.extend(columns(rng, row));
        row_ptr.push(col_idx.len() as u32);
    }
    let (values, x) = (random(rng, col_idx.len()), random(rng, size as usize));
    SparseProduct::new(row_ptr, col_idx, values, x)
}

fn random_columns(rng: &mut Rng, width: u32, count: usize) -> Vec<u32> {
    let mut columns = Vec::with_capacity(count);
    while columns.len() < count {
        columns.resize_with(count, || rng.u32(..width));
        columns.sort_unstable();
        columns.dedup();
    }
    columns
}

/// A whole number `n` from 1 up, with a chance in proportion to `n^-exponent`, by Devroye's rejection method.
fn zipf(rng: &mut Rng, exponent: f64) -> f64 {
    let at_one = 2f64.powf(exponent - 1.0);
    loop {
        let n = (1.0 - rng.f64()).powf(-1.0 / (exponent - 1.0)).floor();
        let at_n = (1.0 + 1.0 / n).powf(exponent - 1.0);
        if rng.f64() * n * (at_n - 1.0) / (at_one - 1.0) <= at_n / at_one {
            return n;
        }
    }
}
