//! The inputs that we and the peers share, each with its check against f64.

use crate::data::relative_error;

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
