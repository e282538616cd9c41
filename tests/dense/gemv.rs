//! `gemv` against plain loops.

use cl_runtime::kernels::{MatrixLayout, gemv};
use cl_runtime::prelude::*;
use fastrand::Rng;

use crate::common::queues;
use crate::strided::Stored;

fn multiply<T: Float>(q: &Queue, a: &[T], layout: MatrixLayout, x: &[T], y: &[T], alpha: T, beta: T) -> Vec<T> {
    let mut y = q.upload(y).unwrap();
    gemv.launch(q, &q.upload(a).unwrap(), layout, &q.upload(x).unwrap(), &mut y, alpha, beta).unwrap();
    q.read(&y).unwrap()
}

#[test]
fn any_layout_and_aspect_ratio() {
    let rng = &mut Rng::with_seed(2);
    let mut shapes = [(1, 1, 70_001), (2, 3, 23_003), (1, 9001, 2), (1, 1030, 37), (3, 70, 300)].repeat(2);
    shapes.extend((0..60).map(|_| (rng.usize(..4), rng.usize(..40), rng.usize(..40))));
    for (count, rows, cols) in shapes {
        let a = Stored::random(rng, count, rows, cols);
        let [x, y] = [cols, rows].map(|len| (0..count * len).map(|_| rng.i8(-9..=9).into()).collect::<Vec<f32>>());
        let row_sum = |batch, row| (0..cols).map(|col| a.get(batch, row, col) * x[batch * cols + col]).sum::<f32>();
        let want: Vec<_> = (0..y.len()).map(|i| 2.0 * row_sum(i / rows, i % rows) - 3.0 * y[i]).collect();
        for q in queues() {
            assert!(multiply(&q, &a.elements, a.layout, &x, &y, 2.0, -3.0) == want, "{:?} on {q:?}", a.layout);
        }
    }
}

#[test]
fn f64_keeps_its_precision() {
    let (a, layout) = ([1.0, 1e-12, 2.0, 3e-12], MatrixLayout::new(2, 2));
    for q in queues() {
        assert_eq!(multiply(&q, &a, layout, &[1.0; 2], &[0.0; 2], 1.0, 0.0), [1.0 + 1e-12, 2.0 + 3e-12]);
    }
}

#[test]
fn a_zero_factor_hides_its_operand() {
    let (nan, square) = (f32::NAN, MatrixLayout::new(2, 2));
    for q in queues() {
        assert_eq!(multiply(&q, &[1.0; 4], square, &[1.0; 2], &[nan; 2], 1.0, 0.0), [2.0; 2]);
        assert_eq!(multiply(&q, &[nan; 4], square, &[nan; 2], &[1.0, 2.0], 0.0, 3.0), [3.0, 6.0]);
        assert_eq!(multiply(&q, &[], MatrixLayout::new(3, 0), &[], &[nan; 3], f32::INFINITY, 0.0), [0.0; 3]);
    }
}

#[test]
fn a_wrong_length_is_refused_by_name() {
    let q = Queue::host();
    let (a, x, mut y) = (q.zeros::<f32>(6).unwrap(), q.zeros(3).unwrap(), q.zeros(2).unwrap());
    for (layout, reason) in [
        (MatrixLayout::new(3, 3), "`a` has 6 elements, but its layout spans 9"),
        (MatrixLayout::new(2, 3).transposed(), "`x` has 3 elements, but the matrix has 2 columns"),
        (MatrixLayout::new(2, 1).batch(3, 2), "`y` has 2 elements, but each of the 3 matrices has 2 rows"),
    ] {
        let error = gemv.launch(&q, &a, layout, &x, &mut y, 1.0, 0.0).unwrap_err();
        assert_eq!(error.to_string(), format!("`gemv`: {reason}"));
    }
}
