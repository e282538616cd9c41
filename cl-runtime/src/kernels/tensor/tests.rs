//! The tiled kernels are forced here, with small tiles, since a device without tensor cores never picks them.

use super::split::by_parts;
use super::{Product, gemm_split};
use crate::kernels::gemm;
use crate::{Buffer, Element, Queue, Result};

fn queues() -> [Queue; 2] {
    let device = Queue::auto().unwrap();
    assert!(!device.is_host(), "these tests need an OpenCL device");
    [Queue::host(), device]
}

/// Random matrices, with NaN wherever the product must not read.
struct Case {
    product: Product,
    matrices: [Vec<f32>; 3],
}

impl Case {
    fn new([m, n, k]: [usize; 3], alpha: f32, beta: f32, round: impl Fn(f32) -> f32) -> Self {
        let mut random = fastrand::Rng::with_seed((m * n + k) as u64);
        let matrices = [(m * k, alpha), (k * n, alpha), (m * n, beta)].map(|(len, factor)| {
            Vec::from_iter((0..len).map(|_| if factor == 0.0 { f32::NAN } else { round(2.0 * random.f32() - 1.0) }))
        });
        Self { product: Product { m, n, k, alpha, beta }, matrices }
    }

    /// Each matrix is a view that starts at element `skip`.
    fn run<T: Element, C: Element>(
        &self,
        queue: &Queue,
        skip: usize,
        (factor, result): (impl Fn(f32) -> T, impl Fn(f32) -> C),
        multiply: impl FnOnce(&Buffer<T>, &Buffer<T>, &mut Buffer<C>, Product) -> Result<()>,
    ) -> Vec<C> {
        let [a, b, c] = self.matrices.each_ref().map(|matrix| [&vec![f32::NAN; skip], &matrix[..]].concat());
        let [a, b] = [a, b].map(|matrix| queue.upload(&Vec::from_iter(matrix.into_iter().map(&factor))).unwrap());
        let mut c = queue.upload(&Vec::from_iter(c.into_iter().map(result))).unwrap();
        let (a, b, mut c) = (a.view(skip..).unwrap(), b.view(skip..).unwrap(), c.view_mut(skip..).unwrap());
        let product = self.product.checked("test", [a.len(), b.len(), c.len()]).unwrap();
        multiply(&a, &b, &mut c, product).unwrap();
        queue.read(&c).unwrap()
    }

    /// The distance from the result in `f64`, over that result's length. Large ones are sampled.
    fn error(&self, found: impl Fn(usize) -> f32) -> f64 {
        let (Product { m, n, k, alpha, beta }, [a, b, c]) = (self.product, &self.matrices);
        let (mut distance, mut length) = (0.0, f64::MIN_POSITIVE);
        for at in (0..m * n).step_by((m * n * k / 4_000_000) | 1) {
            let sum: f64 = (0..k).map(|i| f64::from(a[at / n * k + i]) * f64::from(b[i * n + at % n])).sum();
            let terms = [(alpha, sum), (beta, f64::from(c[at]))].into_iter().filter(|(factor, _)| *factor != 0.0);
            let wanted: f64 = terms.map(|(factor, term)| f64::from(factor) * term).sum();
            (distance, length) = (distance + (f64::from(found(at)) - wanted).powi(2), length + wanted * wanted);
        }
        (distance / length).sqrt()
    }

    fn in_f32(
        &self,
        queue: &Queue,
        multiply: impl FnOnce(&Buffer<f32>, &Buffer<f32>, &mut Buffer<f32>, Product) -> Result<()>,
    ) -> Vec<f32> {
        self.run(queue, 0, (|x| x, |x| x), multiply)
    }
}

#[test]
fn split_operands_are_as_exact_as_f32() {
    for q in queues() {
        let large = q.device().has_tensor_cores().then_some(([1531, 1410, 1001], -0.5, 2.0));
        for (sizes, alpha, beta) in [([17, 33, 259], 1.0, 0.0), ([5, 3, 256], 0.5, -2.0)].into_iter().chain(large) {
            let case = Case::new(sizes, alpha, beta, |x| x);
            let plain = case.in_f32(&q, |a, b, c, p| gemm(&q, a, b, c, p.m, p.n, p.k, alpha, beta));
            let public = case.in_f32(&q, |a, b, c, p| gemm_split(&q, a, b, c, p.m, p.n, p.k, alpha, beta));
            let forced = case.in_f32(&q, |a, b, c, product| by_parts::<16>(&q, a, b, c, product, 2));
            let [plain, public, forced] = [plain, public, forced].map(|c| case.error(|at| c[at]));
            // `gemm` may sum in several runs, and so be better than `f32` in order, whose error is about this.
            let bound = 2.0 * plain.max(1.7e-8 * (sizes[2] as f64).sqrt());
            assert!(public <= bound && forced <= bound, "{}: {sizes:?}: {plain} {public} {forced}", q.device());
        }
    }
}

#[test]
fn split_operands_keep_infinities_and_the_largest_numbers() {
    let (a, b) = (vec![f32::INFINITY, f32::MAX, f32::NAN], vec![0.5, -f32::INFINITY, 0.0]);
    let case = Case { product: Product { m: 3, n: 3, k: 1, alpha: 1.0, beta: 0.0 }, matrices: [a, b, vec![0.0; 9]] };
    for q in queues() {
        let c = case.in_f32(&q, |a, b, c, product| by_parts::<16>(&q, a, b, c, product, 1));
        assert_eq!([c[0], c[1], c[4], c[5]], [f32::INFINITY, -f32::INFINITY, -f32::INFINITY, 0.0]);
        assert!((c[3] / f32::MAX - 0.5).abs() < 1e-6 && [2, 6, 7, 8].iter().all(|&at| c[at].is_nan()), "{c:?}");
    }
}

#[test]
fn split_operands_of_any_magnitude_keep_their_digits() {
    let [m, n, k] = [19, 35, 40];
    // The powers of two on the odd rows of A and on all of B. Even rows give ordinary results beside them.
    for (on_a, on_b) in [(-140, 100), (-120, 90), (100, -135), (-60, -60), (60, 60), (126, -126)] {
        for (alpha, beta) in [(1.0, 0.0), (-0.5, 2.0)] {
            let mut case = Case::new([m, n, k], alpha, beta, |x| x);
            let [a, b, c] = &mut case.matrices;
            let times = |numbers: &mut [f32], exponent| {
                numbers.iter_mut().for_each(|x| *x = (f64::from(*x) * 2f64.powi(exponent)) as f32);
            };
            a.chunks_mut(k).skip(1).step_by(2).for_each(|row| times(row, on_a));
            c.chunks_mut(n).skip(1).step_by(2).for_each(|row| times(row, on_a + on_b));
            times(b, on_b);

            let [a, b, c] = &case.matrices;
            for q in queues() {
                let found = case.in_f32(&q, |a, b, c, product| by_parts::<16>(&q, a, b, c, product, 2));
                for (at, found) in found.into_iter().enumerate() {
                    let products = (0..k).map(|i| f64::from(a[at / n * k + i]) * f64::from(b[i * n + at % n]));
                    let old = (beta != 0.0).then(|| f64::from(beta) * f64::from(c[at]));
                    let terms = products.map(|product| f64::from(alpha) * product).chain(old);
                    let (wanted, size) = terms.fold((0.0, 0.0), |(sum, size), term| (sum + term, size + term.abs()));
                    // Even rows have subnormal results where B is subnormal.
                    let bound = 5e-7 * size + k as f64 * f64::from(f32::from_bits(1));
                    assert!((f64::from(found) - wanted).abs() <= bound, "{q:?}, 2^{on_a}, 2^{on_b}: {found} at {at}");
                }
            }
        }
    }
}

#[test]
fn wrong_lengths_are_refused() {
    let q = Queue::host();
    let (x, mut c) = (q.zeros(6).unwrap(), q.zeros(4).unwrap());
    for (k, text) in [(2, "`a` has 6 elements, but must have 2 x 2"), (usize::MAX, "`a` has 6 elements")] {
        let error = gemm_split(&q, &x, &x, &mut c, 2, 2, k, 1.0, 0.0).unwrap_err().to_string();
        assert!(error.contains("gemm_split") && error.contains(text), "{error}");
    }
}

#[cfg(feature = "half")]
mod halves {
    use half::f16;

    use super::{Case, queues};
    use crate::kernels::gemm_half;

    const FACTORS: [(f32, f32); 3] = [(1.0, 0.0), (-0.5, 2.0), (0.0, 3.0)];

    #[test]
    fn gemm_half_rounds_once() {
        for q in queues() {
            let large = [([2100, 4000, 328], 0), ([1999, 2001, 333], 0), ([2048, 2048, 256], 3), ([700, 520, 640], 8)];
            let large = large.into_iter().filter(|_| q.device().has_tensor_cores());
            for (sizes, skip) in [([33, 17, 70], 0), ([2, 3, 0], 0), ([0, 3, 2], 0)].into_iter().chain(large) {
                for (alpha, beta) in FACTORS {
                    let case = Case::new(sizes, alpha, beta, |x| f16::from_f32(x).to_f32());
                    let c = case.run(&q, skip, (f16::from_f32, f16::from_f32), |a, b, c, _| {
                        gemm_half(&q, a, b, c, sizes[0], sizes[1], sizes[2], alpha, beta)
                    });
                    let error = case.error(|at| c[at].to_f32());
                    assert!(error < 3e-4, "{}: {sizes:?}, {alpha}, {beta}: {error}", q.device());
                }
            }
        }
    }
}
