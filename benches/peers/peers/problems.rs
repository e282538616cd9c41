//! The inputs that we and the peers share, each with its check against f64.

use crate::data::relative_error;

/// y = A x, with A square and in CSR form.
pub struct SparseProduct {
    pub row_ptr: Vec<u32>,
    pub col_idx: Vec<u32>,
    pub values: Vec<f32>,
    pub x: Vec<f32>,
    reference: Vec<f64>,
}

impl SparseProduct {
    pub fn new(row_ptr: Vec<u32>, col_idx: Vec<u32>, values: Vec<f32>, x: Vec<f32>) -> Self {
        let term = |entry: u32| f64::from(values[entry as usize]) * f64::from(x[col_idx[entry as usize] as usize]);
        let reference = row_ptr.windows(2).map(|row| (row[0]..row[1]).map(term).sum()).collect();
        Self { row_ptr, col_idx, values, x, reference }
    }

    pub fn size(&self) -> usize {
        self.x.len()
    }

    pub fn error(&self, y: &[f32]) -> f64 {
        relative_error(y, &self.reference)
    }
}

/// y += a x.
pub struct Saxpy {
    pub a: f32,
    pub x: Vec<f32>,
    pub y: Vec<f32>,
}

impl Saxpy {
    pub fn error(&self, result: &[f32]) -> f64 {
        let updated = |(&x, &y): (&f32, &f32)| f64::from(y) + f64::from(self.a) * f64::from(x);
        relative_error(result, &self.x.iter().zip(&self.y).map(updated).collect::<Vec<_>>())
    }
}
