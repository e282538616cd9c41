//! The layers of neural networks, against their definitions in f64.

#[path = "../common/mod.rs"]
mod common;

mod attention;
mod attention_views;
mod batch_norm;
mod gradients;
mod linear;
mod norm;
mod softmax;
mod stored;

use cl_runtime::prelude::*;

/// Each side of every size at which a device changes its kernel or its teams.
const SHAPES: [(usize, usize); 16] = [
    (0, 5),
    (5, 0),
    (3, 1),
    (1400, 3),
    (131, 5),
    (70, 48),
    (33, 49),
    (9, 512),
    (5, 513),
    (3, 4096),
    (5, 4097),
    (2, 8193),
    (1, 16385),
    (2, 32768),
    (2, 32769),
    (1, 70_001),
];

/// From -2 to 2, and exact in f32.
fn random(len: usize, seed: u64) -> Vec<f64> {
    let mut rng = fastrand::Rng::with_seed(seed);
    Vec::from_iter((0..len).map(|_| f64::from(4.0 * rng.f32() - 2.0)))
}

fn upload<T: Float>(q: &Queue, numbers: &[f64]) -> Buffer<T> {
    q.upload(&Vec::from_iter(numbers.iter().map(|number| number.cast()))).unwrap()
}

fn read<T: Float>(q: &Queue, buffer: &Buffer<T>) -> Vec<f64> {
    q.read(buffer).unwrap().into_iter().map(Num::cast).collect()
}

/// What `launch` leaves in a buffer that held infinities, which no layer gives here.
#[track_caller]
fn output<T: Float>(q: &Queue, len: usize, launch: impl FnOnce(&mut Buffer<T>) -> cl_runtime::Result<()>) -> Vec<f64> {
    let mut y = q.upload(&vec![T::INFINITY; len]).unwrap();
    launch(&mut y).unwrap();
    read(q, &y)
}

/// Within 32 roundings in `T` of each wanted value, or of `floor` where that is larger.
#[track_caller]
fn assert_close<T: Float>(q: &Queue, got: &[f64], want: &[f64], floor: f64) {
    assert_eq!(got.len(), want.len());
    for (at, (got, want)) in got.iter().zip(want).enumerate() {
        let is_close = (got - want).abs() <= 32.0 * T::EPSILON.cast::<f64>() * want.abs().max(floor);
        assert!(is_close || got.is_nan() && want.is_nan(), "{q:?}: element {at} is {got}, not {want}");
    }
}

/// Compensated, so that it is a reference for f64 too.
fn sum(terms: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, lost) = terms.into_iter().fold((0.0, 0.0), |(sum, lost): (f64, f64), term| {
        let (next, taken) = (sum + term, (sum + term) - sum);
        (next, lost + ((sum - (next - taken)) + (term - taken)))
    });
    sum + lost
}

#[track_caller]
fn assert_refused(result: cl_runtime::Result<()>, message: &str) {
    assert_eq!(result.unwrap_err().to_string(), message);
}
