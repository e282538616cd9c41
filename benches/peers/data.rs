//! Seeded inputs, and the distance of a result from its f64 reference.

use fastrand::Rng;

/// `f32` or `f64`, as the peers see them.
pub trait Real: bytemuck::Pod + Into<f64> {
    /// The name in Rust.
    const NAME: &str;
    /// The letter that BLAS routines carry for this type.
    const BLAS_LETTER: char;
    /// The largest relative error that rounding explains at the benchmark's sizes.
    const TOLERANCE: f64;

    fn from_f64(value: f64) -> Self;
}

impl Real for f32 {
    const NAME: &str = "f32";
    const BLAS_LETTER: char = 'S';
    const TOLERANCE: f64 = 2e-5;

    fn from_f64(value: f64) -> Self {
        value as f32
    }
}

impl Real for f64 {
    const NAME: &str = "f64";
    const BLAS_LETTER: char = 'D';
    const TOLERANCE: f64 = 1e-13;

    fn from_f64(value: f64) -> Self {
        value
    }
}

/// Uniform in -1..1.
pub fn random<T: Real>(rng: &mut Rng, len: usize) -> Vec<T> {
    (0..len).map(|_| T::from_f64(2.0 * rng.f64() - 1.0)).collect()
}

/// What an output holds beforehand, so that an element that is never written fails the check.
pub fn poison<T: Real>(len: usize) -> Vec<T> {
    vec![T::from_f64(f64::NAN); len]
}

/// ‖result − reference‖ / ‖reference‖.
pub fn relative_error<T: Real>(result: &[T], reference: &[f64]) -> f64 {
    assert_eq!(result.len(), reference.len());
    let distance: f64 = result.iter().zip(reference).map(|(&got, want)| (got.into() - want).powi(2)).sum();
    (distance / reference.iter().map(|want| want * want).sum::<f64>()).sqrt()
}

/// The largest error, or NaN if any is.
pub fn worst(errors: impl IntoIterator<Item = f64>) -> f64 {
    errors.into_iter().map(f64::abs).max_by(f64::total_cmp).unwrap_or(0.0)
}
