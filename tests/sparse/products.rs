//! `Csr::new` and every variant of `spmv`, on the host and the device.

use cl_runtime::Error;
use cl_runtime::kernels::{Csr, SpmvVariant, spmv};
use cl_runtime::prelude::*;
use fastrand::Rng;

use crate::common::queues;
use crate::matrix::*;

#[test]
fn no_rows_or_no_columns() {
    assert_product(&Matrix::new(0, &[0], &[], &[]), &[], &[]);
    assert_product(&Matrix::new(2, &[0], &[], &[]), &[1.0, 2.0], &[]);
    assert_product(&Matrix::new(0, &[0, 0, 0, 0], &[], &[]), &[], &[0.0; 3]);
}

#[test]
fn empty_rows() {
    assert_product(&Matrix::new(1, &[0, 0, 1, 1], &[0], &[2.0]), &[5.0], &[0.0, 10.0, 0.0]);
}

#[test]
fn more_columns_than_rows() {
    assert_product(&Matrix::new(4, &[0, 1], &[3], &[2.0]), &[1.0, 2.0, 3.0, 4.0], &[8.0]);
}

#[test]
fn rows_of_equal_length() {
    for length in [1, 3, 4, 7, 13, 32, 70] {
        assert_exact_for_lengths(length as u64, &vec![length; 131]);
    }
}

#[test]
fn rows_at_the_edges_of_tiles() {
    assert_exact_for_lengths(
        1,
        &[1023, 1, 1024, 0, 1025, 0, 0, 2048, 2049, 4097, 1, 512, 512, 31, 32, 33, 127, 128, 129],
    );
    assert_exact_for_lengths(2, &[70_001]);
    assert_exact_for_lengths(4, &[vec![8191, 1, 8192, 0, 8193, 3000, 3000, 3000], vec![0; 8200], vec![2]].concat());
    assert_exact_for_lengths(3, &[vec![0; 1030], vec![2500, 2], vec![0; 1025]].concat());
}

#[test]
fn rows_of_heavy_tailed_length() {
    for seed in 0..6 {
        let mut rng = Rng::with_seed(seed);
        let lengths: Vec<usize> =
            (0..rng.usize(1..300)).map(|_| (rng.f64().powf(-1.5) as usize - 1).min(5000)).collect();
        assert_exact_for_lengths(seed, &lengths);
    }
}

#[test]
fn an_infinity_stays_in_its_row() {
    let mut matrix = Matrix::random(&mut Rng::with_seed(4), 1, &[5, 41, 3, 1, 50, 2100, 2, 9], |_| 1.0);
    for row in [1, 3, 5] {
        matrix.values[matrix.row_ptr[row] as usize] = f64::INFINITY;
        matrix.values[matrix.row_ptr[row + 1] as usize - 1] = f64::INFINITY;
    }
    let inf = f64::INFINITY;
    assert_product(&matrix, &[1.0], &[5.0, inf, 3.0, inf, 50.0, inf, 2.0, 9.0]);
}

#[test]
fn results_are_accurate_and_repeat_bit_for_bit() {
    fn check<T: Float>(tolerance: f64) {
        let rng = &mut Rng::with_seed(5);
        let matrix = Matrix::random(rng, 300, &[3, 9000, 40, 0, 700, 2500, 11], Rng::f64);
        let x: Vec<f64> = (0..300).map(|_| rng.f64()).collect();
        for_each_variant::<T>(&matrix, |queue, a, what| {
            let first = product(queue, a, &x);
            for (got, expected) in first.iter().zip(matrix.times(&x)) {
                assert!((got - expected).abs() <= tolerance * expected, "{got} is not {expected}: {what}");
            }
            (0..4).for_each(|_| assert_eq!(product(queue, a, &x), first, "{what}"));
        });
    }
    check::<f32>(1e-5);
    check::<f64>(1e-13);
}

#[test]
fn threads_share_a_matrix() {
    let matrix = &Matrix::random(&mut Rng::with_seed(6), 10, &[5000, 2, 2500], small_integer);
    for_each_variant::<f32>(matrix, |queue, a, what| {
        std::thread::scope(|scope| {
            for thread in 1..=8 {
                let x = [f64::from(thread); 10];
                scope
                    .spawn(move || (0..10).for_each(|_| assert_eq!(product(queue, a, &x), matrix.times(&x), "{what}")));
            }
        });
    });
}

#[test]
fn the_pick_follows_the_rows() {
    let rng = &mut Rng::with_seed(7);
    for queue in queues() {
        let mut pick =
            |lengths: &[usize]| Matrix::random(rng, 9, lengths, small_integer).upload::<f32>(&queue).variant();
        assert_eq!(pick(&[3; 1000]), SpmvVariant::RowPerItem);
        assert_eq!(pick(&[vec![3; 1000], vec![50_000]].concat()), SpmvVariant::Balanced);
    }
}

#[test]
fn a_malformed_matrix_is_refused() {
    let refused = |rows, cols, row_ptr: &[u32], col_idx: &[u32], nnz, cause: &str| {
        let error = Csr::new(&Queue::host(), rows, cols, row_ptr, col_idx, &vec![1f32; nnz]).unwrap_err();
        assert!(matches!(error, Error::InvalidArgument { .. }) && error.to_string().contains(cause), "{error}");
    };
    refused(0, 0, &[], &[], 0, "row_ptr has 0 elements, but 0 rows need 1");
    refused(2, 2, &[0, 1], &[0], 1, "2 rows need 3");
    refused(1, 2, &[0, 1], &[0, 1], 1, "col_idx has 2 elements, but values has 1");
    refused(1, 2, &[1, 2], &[0, 1], 2, "must start at 0");
    refused(2, 2, &[0, 3, 2], &[0, 1], 2, "falls from 3 to 2 at row 1");
    refused(1, 2, &[0, 1], &[0, 1], 2, "ends at 1, but there are 2 entries");
    refused(3, 2, &[0, 1, 1, 2], &[0, 2], 2, "col_idx[1], in row 2, is 2, but there are 2 columns");
    refused(usize::MAX, 1, &[0], &[], 0, "rows are more than the limit");
    refused(0, 1 << 31, &[0], &[], 0, "columns are more than the limit");
}

#[test]
fn vectors_of_the_wrong_length_are_refused() {
    for queue in queues() {
        let a = Matrix::new(3, &[0, 1, 1], &[2], &[1.0]).upload::<f32>(&queue);
        for (x, y, cause) in [(2, 2, "x has 2"), (4, 2, "x has 4"), (3, 1, "y has 1"), (3, 3, "y has 3")] {
            let (x, mut y) = (queue.zeros(x).unwrap(), queue.zeros(y).unwrap());
            let error = spmv.launch(&queue, &a, &x, &mut y).unwrap_err();
            assert!(matches!(error, Error::InvalidArgument { .. }) && error.to_string().contains(cause), "{error}");
        }
    }
}
