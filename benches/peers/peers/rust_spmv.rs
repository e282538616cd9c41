//! SpMV as a plain loop on all cores, each with rows that hold an equal share of the entries.

use std::iter::Sum;
use std::ops::Mul;
use std::thread;

use anyhow::Result;

use super::sparse_product::SparseProduct;
use crate::data::{Real, poison};
use crate::measure::Contender;

pub const NAME: &str = "plain Rust";

pub fn spmv<'a, T>(product: &'a SparseProduct<T>) -> Result<Contender<'a>>
where
    T: Real + Send + Sync + Sum + Mul<Output = T>,
{
    let (threads, mut y) = (thread::available_parallelism()?.get(), poison(product.size()));
    multiply(product, &mut y, threads);
    let error = product.error(&y);
    let launch = move || {
        multiply(product, &mut y, threads);
        Ok(())
    };
    Ok(Contender::new(format!("on {threads} threads"), error, launch, || Ok(())))
}

fn multiply<T: Real + Send + Sync + Sum + Mul<Output = T>>(
    product: &SparseProduct<T>,
    mut y: &mut [T],
    threads: usize,
) {
    let SparseProduct { row_ptr, col_idx, values, x, .. } = product;
    thread::scope(|scope| {
        for part in (0..threads).rev() {
            let first = row_ptr.partition_point(|&start| (start as usize) < values.len() * part / threads);
            let own = y.split_off_mut(first..).expect("the parts start at rows, from last to first");
            scope.spawn(move || {
                for (sum, ends) in own.iter_mut().zip(row_ptr[first..].windows(2)) {
                    let entries = ends[0] as usize..ends[1] as usize;
                    let row = values[entries.clone()].iter().zip(&col_idx[entries]);
                    *sum = row.map(|(&value, &col)| value * x[col as usize]).sum();
                }
            });
        }
    });
}
