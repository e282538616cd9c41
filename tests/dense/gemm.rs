//! `gemm` against a plain triple loop in f64.

use cl_runtime::kernels::gemm;
use cl_runtime::prelude::*;

use fastrand::Rng;

use crate::common::queues;

type Shape = (usize, usize, usize);

fn multiply<T: Float>(q: &Queue, a: &[T], b: &[T], c: &[T], (m, n, k): Shape, alpha: T, beta: T) -> Vec<T> {
    let mut c = q.upload(c).unwrap();
    gemm.launch(q, &q.upload(a).unwrap(), &q.upload(b).unwrap(), &mut c, m, n, k, alpha, beta).unwrap();
    q.read(&c).unwrap()
}

pub fn random<T: Float>(rng: &mut Rng, len: usize) -> Vec<T> {
    (0..len).map(|_| (2.0 * rng.f64() - 1.0).cast()).collect()
}

fn check_shape<T: Float>(q: &Queue, rng: &mut Rng, shape @ (m, n, k): Shape, epsilon: f64) {
    let (a, b, c) = (random::<T>(rng, m * k), random::<T>(rng, k * n), random::<T>(rng, m * n));
    let (alpha, beta) = (-1.5, [0.0, 1.0, 0.75][rng.usize(..3)]);
    let result = multiply(q, &a, &b, &c, shape, alpha.cast(), beta.cast());
    for (index, got) in result.into_iter().map(Num::cast::<f64>).enumerate() {
        let (row, col) = (index / n, index % n);
        let products = (0..k).map(|i| alpha * a[row * k + i].cast::<f64>() * b[i * n + col].cast::<f64>());
        let terms = products.chain([beta * c[index].cast::<f64>()]);
        let (want, size) = terms.fold((0.0, 0.0), |(sum, size), term| (sum + term, size + term.abs()));
        let (bound, device) = ((k + 2) as f64 * epsilon * size, q.device().name());
        assert!((got - want).abs() <= bound, "{device}, {shape:?} at ({row}, {col}): {got}, not {want}");
    }
}

fn check_awkward_shapes<T: Float>(epsilon: f64) {
    let rng = &mut Rng::with_seed(7);
    let mut shapes = vec![(1, 1, 1), (1, 130, 5), (400, 1, 7), (2, 3, 1030), (32, 32, 32), (67, 36, 12), (33, 65, 31)];
    shapes.extend([(0, 3, 4), (3, 0, 4), (3, 4, 0), (0, 0, 0)]);
    shapes.extend((0..20).map(|_| (rng.usize(..40), rng.usize(..40), rng.usize(..40))));
    for q in queues() {
        for &shape in &shapes {
            check_shape::<T>(&q, rng, shape, epsilon);
        }
        // A GPU takes its larger tiles only for a C that fills it.
        if !q.is_host() {
            check_shape::<T>(&q, rng, (1540, 1540, 4), epsilon);
            check_shape::<T>(&q, rng, (801, 803, 3), epsilon);
        }
    }
}

#[test]
fn f32_at_awkward_sizes() {
    check_awkward_shapes::<f32>(f32::EPSILON.into());
}

#[test]
fn f64_at_awkward_sizes() {
    check_awkward_shapes::<f64>(f64::EPSILON);
}

#[test]
fn beta_zero_never_reads_c() {
    for q in queues() {
        assert_eq!(multiply(&q, &[1.0; 51], &[1.0; 51], &[f32::NAN; 289], (17, 17, 3), 1.0, 0.0), [3.0; 289]);
        assert_eq!(multiply(&q, &[], &[], &[f32::NAN; 4], (2, 2, 0), 1.0, 0.0), [0.0; 4]);
    }
}

#[test]
fn k_zero_still_scales() {
    for q in queues() {
        for alpha in [1.0, f32::INFINITY] {
            assert_eq!(multiply(&q, &[], &[], &[1.0, 2.0, 3.0, 4.0], (2, 2, 0), alpha, 2.0), [2.0, 4.0, 6.0, 8.0]);
        }
    }
}

#[test]
fn alpha_zero_never_reads_a_or_b() {
    for q in queues() {
        assert_eq!(multiply(&q, &[f32::NAN; 3], &[f32::NAN; 6], &[1.0, 2.0], (1, 2, 3), 0.0, 3.0), [3.0, 6.0]);
    }
}

#[test]
fn an_infinity_stays_in_its_row() {
    let mut a = [1.0; 9];
    a[3] = f32::INFINITY;
    for q in queues() {
        let c = multiply(&q, &a, &[1.0; 6], &[0.0; 6], (3, 2, 3), 1.0, 0.0);
        assert_eq!(c, [3.0, 3.0, f32::INFINITY, f32::INFINITY, 3.0, 3.0]);
    }
}

#[test]
fn the_same_input_gives_the_same_bits() {
    let rng = &mut Rng::with_seed(8);
    let (a, b) = (random::<f32>(rng, 20 * 300), random::<f32>(rng, 300 * 40));
    for q in queues() {
        let run = || multiply(&q, &a, &b, &[0.0; 800], (20, 40, 300), 1.0, 0.0);
        assert_eq!(run(), run());
    }
}

#[test]
fn views_at_any_offset() {
    for q in queues() {
        let all = q.upload(&(0..200u8).map(f32::from).collect::<Vec<_>>()).unwrap();
        for start in [1, 4] {
            let (a, mut c) = (all.view(start..start + 80).unwrap(), q.upload(&[-1.0; 24]).unwrap());
            gemm.launch(&q, &a, &a, &mut c.view_mut(start..start + 16).unwrap(), 4, 4, 20, 1.0, 0.0).unwrap();
            let product =
                |at: usize| (0..20).map(|i| (start + at / 4 * 20 + i) * (start + i * 4 + at % 4)).sum::<usize>();
            let want =
                (0..24).map(|at| if (start..start + 16).contains(&at) { product(at - start) as f32 } else { -1.0 });
            assert_eq!(q.read(&c).unwrap(), want.collect::<Vec<_>>());
        }
    }
}

#[test]
fn a_huge_size_of_an_empty_product_costs_nothing() {
    for q in queues() {
        for shape in [(usize::MAX, 0, 0), (0, usize::MAX, 0), (0, 0, usize::MAX)] {
            assert!(multiply::<f32>(&q, &[], &[], &[], shape, 1.0, 1.0).is_empty());
        }
    }
}

#[test]
fn a_wrong_length_is_refused_by_name() {
    // Twice this wraps to 6.
    let huge = usize::MAX / 2 + 4;
    for q in queues() {
        let (a, b) = (q.zeros::<f32>(6).unwrap(), q.zeros(12).unwrap());
        let mut c = q.upload(&[1.0; 9]).unwrap();
        for ((m, n, k), reason) in [
            ((3, 4, 3), "`a` has 6 elements, but must have 3 x 3".to_string()),
            ((2, 3, 3), "`b` has 12 elements, but must have 3 x 3".into()),
            ((2, 4, 3), "`c` has 9 elements, but must have 2 x 4".into()),
            ((huge, 6, 2), format!("`a` has 6 elements, but must have {huge} x 2")),
        ] {
            let error = gemm.launch(&q, &a, &b, &mut c, m, n, k, 1.0, 0.0).unwrap_err();
            assert_eq!(error.to_string(), format!("`gemm`: {reason}"));
        }
        assert_eq!(q.read(&c).unwrap(), [1.0; 9]);
    }
}
