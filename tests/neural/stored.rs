//! Moving numbers to and from buffers of any float type, halves too.

use cl_runtime::FloatElement;
use cl_runtime::prelude::*;

/// From -2 to 2, and exact in `bf16`.
pub fn coarse(len: usize, seed: u64) -> Vec<f64> {
    let mut rng = fastrand::Rng::with_seed(seed);
    Vec::from_iter((0..len).map(|_| f64::from(rng.i16(-128..=128)) / 64.0))
}

pub fn upload<T: FloatElement>(q: &Queue, numbers: &[f64]) -> Buffer<T> {
    q.upload(&Vec::from_iter(numbers.iter().map(|number| T::from_wide(number.cast())))).unwrap()
}

/// For an output, all of which must be written.
pub fn unwritten<T: FloatElement>(q: &Queue, len: usize) -> Buffer<T> {
    upload(q, &vec![f64::NAN; len])
}

pub fn read<T: FloatElement>(q: &Queue, buffer: &Buffer<T>) -> Vec<f64> {
    q.read(buffer).unwrap().into_iter().map(|element| element.to_wide().cast()).collect()
}

/// No element is further off than a few roundings in `T` of the largest one. A half gets fewer, since its sums are wide.
#[track_caller]
pub fn assert_rounded<T: FloatElement>(q: &Queue, got: &[f64], want: &[f64]) {
    let is_kept = |step: &f64| T::from_wide((1.0 + step).cast()).to_wide().cast::<f64>() == 1.0 + step;
    let epsilon = (1..=52).map(|digits| 0.5f64.powi(digits)).take_while(is_kept).last().unwrap();
    let roundings = if size_of::<T>() == 2 { 2.0 } else { 32.0 };
    let bound = roundings * epsilon * want.iter().fold(0.0, |largest, want| want.abs().max(largest));
    assert_eq!(got.len(), want.len());
    for (at, (got, want)) in got.iter().zip(want).enumerate() {
        assert!(
            (got - want).abs() <= bound,
            "{q:?}: element {at} of {} is {got}, not {want}",
            std::any::type_name::<T>()
        );
    }
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    crate::sum(a.iter().zip(b).map(|(a, b)| a * b))
}
