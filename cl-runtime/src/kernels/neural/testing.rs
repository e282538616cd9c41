//! What the tests of the layers' kernels share.

use crate::prelude::*;

pub fn queues() -> [Queue; 2] {
    let device = Queue::auto().unwrap();
    assert!(!device.is_host(), "this test needs an OpenCL device");
    [Queue::host_checked(), device]
}

pub fn random(queue: &Queue, len: usize, seed: u64) -> Buffer<f32> {
    let mut rng = fastrand::Rng::with_seed(seed);
    queue.upload(&Vec::from_iter((0..len).map(|_| 4.0 * rng.f32() - 2.0))).unwrap()
}

#[track_caller]
pub fn assert_close(got: &[f32], want: &[f32], case: &str) {
    assert_eq!(got.len(), want.len());
    for (at, (got, want)) in got.iter().zip(want).enumerate() {
        assert!((got - want).abs() <= 1e-5 * want.abs() + 5e-6, "{case}: element {at} is {got}, not {want}");
    }
}
