//! `y = alpha A x + beta y`.

use cl_runtime::kernels::{Csr, spmv_scaled};
use cl_runtime::prelude::*;
use fastrand::Rng;

use crate::matrix::*;

fn scaled(queue: &Queue, a: &Csr<f64>, x: &[f64], y: &[f64], alpha: f64, beta: f64) -> Vec<f64> {
    let mut y = queue.upload(y).unwrap();
    spmv_scaled.launch(queue, a, &queue.upload(x).unwrap(), &mut y, alpha, beta).unwrap();
    queue.read(&y).unwrap()
}

/// Rows that are split, or empty, get their factors in a launch of their own.
fn matrices() -> impl Iterator<Item = (Matrix, Vec<f64>, Vec<f64>)> {
    [[3, 5000, 0, 70, 1, 0, 9], [3, 2100, 2, 70, 1, 4, 9]].into_iter().map(|lengths| {
        let rng = &mut Rng::with_seed(8);
        (Matrix::random(rng, 50, &lengths, small_integer), small_integers(rng, 50), small_integers(rng, 7))
    })
}

#[test]
fn each_row_gets_each_factor_once() {
    for (matrix, x, y) in matrices() {
        for_each_variant(&matrix, |queue, a, what| {
            for (alpha, beta) in [(2.0, -0.5), (-1.0, 1.0)] {
                let expected: Vec<f64> =
                    matrix.times(&x).iter().zip(&y).map(|(sum, y)| alpha * sum + beta * y).collect();
                assert_eq!(scaled(queue, a, &x, &y, alpha, beta), expected, "{what}");
            }
        });
    }
}

#[test]
fn a_factor_of_zero_leaves_its_operand_unread() {
    for (matrix, x, y) in matrices() {
        let tripled = |values: &[f64]| -> Vec<f64> { values.iter().map(|value| 3.0 * value).collect() };
        let (bad_x, bad_y) = ([f64::NAN; 50], [f64::NAN; 7]);
        for_each_variant(&matrix, |queue, a, what| {
            assert_eq!(scaled(queue, a, &x, &bad_y, 3.0, 0.0), tripled(&matrix.times(&x)), "{what}");
            assert_eq!(scaled(queue, a, &bad_x, &y, 0.0, 3.0), tripled(&y), "{what}");
            assert_eq!(scaled(queue, a, &bad_x, &bad_y, 0.0, 0.0), [0.0; 7], "{what}");
        });
    }
}

#[test]
fn a_matrix_without_columns_still_scales() {
    for_each_variant(&Matrix::new(0, &[0, 0, 0], &[], &[]), |queue, a, what| {
        assert_eq!(scaled(queue, a, &[], &[1.0, 2.0], 5.0, 2.0), [2.0, 4.0], "{what}");
    });
}
