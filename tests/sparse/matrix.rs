//! A matrix on the host, with the product that every variant is held to.

use cl_runtime::kernels::{Csr, HostCsr, SpmvVariant, spmv};
use cl_runtime::prelude::*;
use fastrand::Rng;

use crate::common::queues;

pub struct Matrix {
    pub cols: usize,
    pub row_ptr: Vec<u32>,
    pub col_idx: Vec<u32>,
    pub values: Vec<f64>,
}

impl Matrix {
    pub fn new(cols: usize, row_ptr: &[u32], col_idx: &[u32], values: &[f64]) -> Self {
        Self { cols, row_ptr: row_ptr.into(), col_idx: col_idx.into(), values: values.into() }
    }

    /// Columns are unsorted and may repeat.
    pub fn random(rng: &mut Rng, cols: usize, lengths: &[usize], value: fn(&mut Rng) -> f64) -> Self {
        let mut matrix = Self::new(cols, &[0], &[], &[]);
        for &length in lengths {
            matrix.col_idx.extend((0..length).map(|_| rng.u32(..cols as u32)));
            matrix.values.extend((0..length).map(|_| value(rng)));
            matrix.row_ptr.push(matrix.values.len() as u32);
        }
        matrix
    }

    /// Small whole numbers at the given columns.
    pub fn from_rows(rng: &mut Rng, cols: usize, rows: impl Iterator<Item = Vec<u32>>) -> Self {
        let mut matrix = Self::new(cols, &[0], &[], &[]);
        for row in rows {
            matrix.values.extend(row.iter().map(|_| small_integer(rng)));
            matrix.col_idx.extend(row);
            matrix.row_ptr.push(matrix.values.len() as u32);
        }
        matrix
    }

    pub fn on_host<T: Float>(&self) -> HostCsr<T> {
        let Self { cols, row_ptr, col_idx, values } = self;
        HostCsr::new(row_ptr.len() - 1, *cols, row_ptr.clone(), col_idx.clone(), cast(values)).unwrap()
    }

    pub fn upload<T: Float>(&self, queue: &Queue) -> Csr<T> {
        let rows = self.row_ptr.len() - 1;
        Csr::new(queue, rows, self.cols, &self.row_ptr, &self.col_idx, &cast(&self.values)).unwrap()
    }

    pub fn times(&self, x: &[f64]) -> Vec<f64> {
        let term = |entry: u32| self.values[entry as usize] * x[self.col_idx[entry as usize] as usize];
        self.row_ptr.windows(2).map(|ends| (ends[0]..ends[1]).map(term).sum()).collect()
    }
}

/// Sums of products of these are exact in f32 in any order, so one lost or doubled term shows.
pub fn small_integer(rng: &mut Rng) -> f64 {
    f64::from(rng.i32(1..=8)) * if rng.bool() { 1.0 } else { -1.0 }
}

pub fn small_integers(rng: &mut Rng, len: usize) -> Vec<f64> {
    (0..len).map(|_| small_integer(rng)).collect()
}

pub fn cast<T: Float, U: Float>(values: &[T]) -> Vec<U> {
    values.iter().map(|value| value.cast()).collect()
}

pub fn product<T: Float>(queue: &Queue, a: &Csr<T>, x: &[f64]) -> Vec<f64> {
    let mut y = queue.upload::<T>(&cast(&vec![f64::NAN; a.rows()])).unwrap();
    spmv.launch(queue, a, &queue.upload::<T>(&cast(x)).unwrap(), &mut y).unwrap();
    cast(&queue.read(&y).unwrap())
}

pub fn for_each_variant<T: Float>(matrix: &Matrix, check: impl Fn(&Queue, &Csr<T>, &str)) {
    for queue in queues() {
        let mut a = matrix.upload::<T>(&queue);
        check(&queue, &a, &format!("{a:?} as picked on {}", queue.device().name()));
        // Each is made from the last, so the first comes again to show that every layout gives its entries back.
        for &variant in SpmvVariant::ALL.iter().chain(&SpmvVariant::ALL[..1]) {
            a = a.with_variant(&queue, variant).unwrap();
            assert_eq!(a.variant(), variant);
            check(&queue, &a, &format!("{a:?} on {}", queue.device().name()));
        }
    }
}

pub fn assert_product(matrix: &Matrix, x: &[f64], y: &[f64]) {
    for_each_variant::<f32>(matrix, |queue, a, what| assert_eq!(product(queue, a, x), y, "f32 {what}"));
    for_each_variant::<f64>(matrix, |queue, a, what| assert_eq!(product(queue, a, x), y, "f64 {what}"));
}

pub fn assert_exact_for_lengths(seed: u64, lengths: &[usize]) {
    let rng = &mut Rng::with_seed(seed);
    let cols = rng.usize(1..500);
    let matrix = Matrix::random(rng, cols, lengths, small_integer);
    let x = small_integers(rng, cols);
    assert_product(&matrix, &x, &matrix.times(&x));
}
