//! What the tests of the layers' kernels share, also with those of the reductions.

use crate::DeviceKind;
use crate::prelude::*;

pub fn queues() -> [Queue; 2] {
    let device = Queue::auto().unwrap();
    assert!(!device.is_host(), "this test needs an OpenCL device");
    [Queue::host_checked(), device]
}

/// The host, and the device too if it is a GPU. PoCL can take minutes to build a kernel with many barriers,
/// and the library picks none of those for a CPU.
pub fn host_and_gpu() -> Vec<Queue> {
    Vec::from_iter(queues().into_iter().filter(|q| q.is_host() || q.device().kind() == DeviceKind::Gpu))
}

/// Where to test a kernel without barriers. To keep the tests short, PoCL builds it only in `f32`.
pub fn queues_for<T: Float>() -> Vec<Queue> {
    if size_of::<T>() == 4 { queues().into() } else { host_and_gpu() }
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

pub fn upload<T: Float>(queue: &Queue, numbers: &[f64]) -> Buffer<T> {
    queue.upload(&Vec::from_iter(numbers.iter().map(|number| number.cast()))).unwrap()
}

pub fn read<T: Float>(queue: &Queue, buffer: &Buffer<T>) -> Vec<f64> {
    queue.read(buffer).unwrap().into_iter().map(Num::cast).collect()
}

/// `T`'s greatest number, its least normal one, and its epsilon.
pub fn limits<T: Float>() -> [f64; 3] {
    [T::MAX, T::MIN_POSITIVE, T::EPSILON].map(Num::cast)
}

/// Within 64 roundings in `T` of `size`, or of a subnormal number. A `want` past the range of `T` needs an infinity.
#[track_caller]
pub fn assert_near<T: Float>(got: f64, want: f64, size: f64, case: impl Fn() -> String) {
    let [_, least, epsilon] = limits::<T>();
    let rounded = want.cast::<T>().cast::<f64>();
    let is_near = rounded.is_finite() && (got - want).abs() <= 64.0 * epsilon * size.max(least);
    assert!(is_near || got == rounded, "{}: {got:e} is not {want:e}", case());
}

pub fn largest(x: &[f64]) -> f64 {
    x.iter().fold(0.0, |largest, x| x.abs().max(largest))
}

/// Runs of `len` numbers of `T`, from all over its range.
pub fn extreme_runs<T: Float>(len: usize) -> Vec<Vec<f64>> {
    let [most, least, epsilon] = limits::<T>();
    let (mut rng, mut runs) = (fastrand::Rng::with_seed(len as u64), Vec::new());
    let mut add = |element: &dyn Fn(usize, f64) -> f64| {
        runs.push(Vec::from_iter((0..len).map(|at| element(at, 2.0 * rng.f64() - 1.0).cast::<T>().cast::<f64>())));
    };
    for size in [most, 4.0 * most.sqrt(), most.sqrt() / 4.0, 1.0, least.sqrt() / 1e3, least, 40.0 * least * epsilon] {
        add(&|_, random| size * random);
        add(&|_, random| size * (1.0 - 8.0 * epsilon * random.abs()));
        add(&|_, _| -size);
        add(&|at, _| if at == 0 { size } else { 0.0 });
        add(&|at, _| if at % 2 == 0 { size } else { -size });
        add(&|at, random| if at % 32 < 16 { size * random } else { random });
    }
    add(&|_, random| most.powf(2.0 * random.abs() - 1.0).copysign(random));
    add(&|_, _| 0.0);
    runs
}

/// The statistics of a run in `f64`. They are measured in a power of two near the run's greatest magnitude and from
/// its first element, which makes them a reference for `f64` too.
pub struct Reference {
    unit: f64,
    /// The other fields are in that unit.
    mean: f64,
    deviation: f64,
    norm: f64,
    distances: Vec<f64>,
}

impl Reference {
    pub fn of(x: &[f64]) -> Self {
        let unit = (largest(x).max(f64::MIN_POSITIVE).log2().floor() - 1.0).exp2();
        let from_first = Vec::from_iter(x.iter().map(|element| element / unit - x[0] / unit));
        let offset = pairwise_sum(&from_first) / x.len() as f64;
        let distances = Vec::from_iter(from_first.iter().map(|distance| distance - offset));
        let squares = pairwise_sum(&Vec::from_iter(distances.iter().map(|distance| distance * distance)));
        let norm = pairwise_sum(&Vec::from_iter(x.iter().map(|element| (element / unit).powi(2)))).sqrt();
        Self { unit, mean: x[0] / unit + offset, deviation: (squares / x.len() as f64).sqrt(), norm, distances }
    }

    pub fn mean(&self) -> f64 {
        self.mean * self.unit
    }

    /// The biased variance times `factor`.
    pub fn variance(&self, factor: f64) -> f64 {
        self.deviation.powi(2) * factor * self.unit * self.unit
    }

    pub fn norm(&self) -> f64 {
        self.norm * self.unit
    }

    pub fn normalized(&self, eps: f64) -> Vec<f64> {
        let divisor = self.deviation.hypot(eps.sqrt() / self.unit);
        Vec::from_iter(self.distances.iter().map(|distance| if divisor == 0.0 { 0.0 } else { distance / divisor }))
    }
}

fn pairwise_sum(x: &[f64]) -> f64 {
    let (left, right) = x.split_at(x.len() / 2);
    if left.is_empty() { x.iter().sum() } else { pairwise_sum(left) + pairwise_sum(right) }
}
