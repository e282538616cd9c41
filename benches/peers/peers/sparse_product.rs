//! The input of an SpMV, with its check against f64. Matrices are large, so threads make and check them.

use std::ops::Range;
use std::thread;

use fastrand::Rng;

use crate::data::{Real, random, relative_error};

/// Where a square matrix has entries, in CSR form.
pub struct Pattern {
    pub row_ptr: Vec<u32>,
    pub col_idx: Vec<u32>,
}

/// y = A x, with random values in A and x.
pub struct SparseProduct<'a, T> {
    pub row_ptr: &'a [u32],
    pub col_idx: &'a [u32],
    pub values: Vec<T>,
    pub x: Vec<T>,
    reference: Vec<f64>,
}

impl<'a, T: Real + Send + Sync> SparseProduct<'a, T> {
    pub fn new(Pattern { row_ptr, col_idx }: &'a Pattern) -> Self {
        let size = row_ptr.len() - 1;
        let values: Vec<T> = in_parts(col_idx.len(), |rng, entries| random(rng, entries.len())).concat();
        let x: Vec<T> = random(&mut Rng::with_seed(u64::MAX), size);
        let term = |entry: u32| values[entry as usize].into() * x[col_idx[entry as usize] as usize].into();
        let sums = |rows: Range<usize>| rows.map(|row| (row_ptr[row]..row_ptr[row + 1]).map(term).sum()).collect();
        let reference = in_parts::<Vec<f64>>(size, |_, rows| sums(rows)).concat();
        Self { row_ptr, col_idx, values, x, reference }
    }

    pub fn size(&self) -> usize {
        self.x.len()
    }

    pub fn error(&self, y: &[T]) -> f64 {
        relative_error(y, &self.reference)
    }
}

/// Works on `0..len` in threads. The parts and their seeds are the same on every machine.
pub fn in_parts<R: Send>(len: usize, work: impl Fn(&mut Rng, Range<usize>) -> R + Sync) -> Vec<R> {
    const PARTS: usize = 16;
    let part = |index: usize| work(&mut Rng::with_seed(index as u64), len * index / PARTS..len * (index + 1) / PARTS);
    thread::scope(|scope| {
        let threads: Vec<_> = (0..PARTS).map(|index| scope.spawn(move || part(index))).collect();
        threads.into_iter().map(|thread| thread.join().expect("no part panics")).collect()
    })
}
