//! Buffers and matrices over several queues: two on the device, with the host between them.

use cl_runtime::kernels::HostCsr;
use cl_runtime::prelude::*;
use cl_runtime::split::{self, Split, SplitCsr};
use cl_runtime::{Error, Result};
use fastrand::Rng;

use crate::common::device;
use crate::matrix::*;

fn three_queues() -> [Queue; 3] {
    [device(), Queue::host(), device()]
}

#[cl_kernel]
fn add_index(x: &mut f64, first: usize, limit: usize) {
    assert!(first + global_id(0) < limit);
    *x += (first + global_id(0)) as f64;
}

#[test]
fn a_launch_covers_each_element_once() {
    let queues = three_queues();
    for len in [0, 2, 100] {
        let split = Split::even(&queues, len).unwrap();
        let mut x = split.upload(&vec![0.5; len]).unwrap();
        split.launch(|q, i| add_index.launch(q, &mut x[i], split.range(i).start, len)).unwrap();
        assert_eq!(x.gather().unwrap(), (0..len).map(|i| i as f64 + 0.5).collect::<Vec<_>>());
    }
}

#[test]
fn a_fault_in_the_last_part_is_reported() {
    let split = Split::new(&three_queues(), &[3, 0, 2]).unwrap();
    let mut x = split.zeros().unwrap();
    let result = split.launch(|q, i| add_index.launch(q, &mut x[i], split.range(i).start, 4));
    let error = result.and_then(|()| split.finish()).unwrap_err();
    assert!(matches!(error, Error::Fault(_)), "{error}");
}

#[test]
fn every_part_gets_the_sum_of_all() {
    let mut x = Split::even(&three_queues(), 6).unwrap().upload(&[1.0, 2.0, 10.0, 20.0, 100.0, 200.0]).unwrap();
    x.sum_parts().unwrap();
    assert_eq!(x.gather().unwrap(), [111.0, 222.0].repeat(3));
}

#[test]
fn gemm_by_row_blocks() {
    let (rng, m, n, k) = (&mut Rng::with_seed(1), 7, 5, 3);
    let (a, b, c) = (small_integers(rng, m * k), small_integers(rng, k * n), small_integers(rng, m * n));
    let product = |at: usize| (0..k).map(|p| a[at / n * k + p] * b[p * n + at % n]).sum::<f64>();
    let expected: Vec<f64> = (0..m * n).map(|at| 2.0 * product(at) - c[at]).collect();
    for lengths in [[3, 2, 2], [0, 1, 6]] {
        let rows = Split::new(&three_queues(), &lengths).unwrap();
        let (a, b) = (rows.times(k).unwrap().upload(&a).unwrap(), rows.replicate(&b).unwrap());
        let mut c = rows.times(n).unwrap().upload(&c).unwrap();
        split::gemm(&rows, &a, &b, &mut c, n, k, 2.0, -1.0).unwrap();
        assert_eq!(c.gather().unwrap(), expected);
    }
}

#[test]
fn spmv_by_row_blocks_of_any_shape() {
    let queues = three_queues();
    for (seed, rows, cols) in [(1, 40, 40), (2, 40, 7), (3, 5, 300), (4, 1, 1), (5, 0, 4), (6, 200, 200)] {
        let rng = &mut Rng::with_seed(seed);
        let lengths: Vec<usize> = (0..rows).map(|_| rng.usize(..4)).collect();
        let matrix = Matrix::random(rng, cols, &lengths, small_integer);
        let lopsided = Split::new(&queues, &[rows / 4, 0, rows - rows / 4]).unwrap();
        let on_host = matrix.on_host::<f64>();
        for a in [
            SplitCsr::new(&queues, &on_host),
            SplitCsr::new(&queues[..1], &on_host),
            SplitCsr::by_rows(&lopsided, &on_host),
        ] {
            let (a, mut expected) = (a.unwrap(), small_integers(rng, rows));
            let mut y = a.rows().upload(&expected).unwrap();
            for _ in 0..2 {
                let x = small_integers(rng, cols);
                a.multiply(&a.cols().upload(&x).unwrap(), &mut y, 2.0, -1.0).unwrap();
                expected = matrix.times(&x).iter().zip(expected).map(|(sum, y)| 2.0 * sum - y).collect();
                assert_eq!(y.gather().unwrap(), expected, "{a:?}");
            }
        }
    }
}

#[test]
fn only_the_halo_moves_and_the_entries_are_shared_out() {
    let (rng, hosts) = (&mut Rng::with_seed(1), [Queue::host(), Queue::host()]);
    let tridiagonal = Matrix::from_rows(rng, 100, (0..100u32).map(|row| (row.max(1) - 1..100.min(row + 2)).collect()));
    // One element goes each way, to the host and from it.
    assert_eq!(SplitCsr::new(&hosts, &tridiagonal.on_host::<f64>()).unwrap().bytes_per_product(), 4 * 8);
    let top_heavy = Matrix::random(rng, 9, &[vec![99; 2], vec![1; 100]].concat(), small_integer);
    assert_eq!(SplitCsr::new(&hosts, &top_heavy.on_host::<f64>()).unwrap().rows().range(0), 0..2);
}

#[test]
fn sizes_that_do_not_fit_are_refused() {
    #[track_caller]
    fn refused<T: std::fmt::Debug>(result: Result<T>, cause: &str) {
        let error = result.unwrap_err();
        assert!(matches!(error, Error::InvalidArgument { .. }) && error.to_string().contains(cause), "{error}");
    }
    let hosts = [Queue::host(), Queue::host()];
    let (three, matrix) =
        (Split::even(&hosts, 3).unwrap(), HostCsr::new(2, 2, vec![0, 1, 1], vec![1], vec![1.0]).unwrap());
    let (a, x) = (SplitCsr::new(&hosts, &matrix).unwrap(), three.zeros::<f64>().unwrap());
    refused(Split::even(&[], 3), "at least one queue");
    refused(SplitCsr::new(&[], &matrix), "at least one queue");
    refused(Split::new(&hosts, &[1]), "2 queues, but 1 lengths");
    refused(Split::new(&hosts, &[usize::MAX, 1]), "overflow");
    refused(three.times(usize::MAX), "overflow");
    refused(three.upload(&[1, 2]), "2 elements, but the split is of 3");
    refused(three.zeros::<f64>().unwrap().sum_parts(), "[2, 1]");
    refused(SplitCsr::by_rows(&three, &matrix), "the matrix has 2");
    refused(a.multiply(&x, &mut a.rows().zeros().unwrap(), 1.0, 0.0), "`x` has parts of [2, 1] elements");
    refused(split::gemm(&three, &x, &x, &mut three.zeros().unwrap(), 1, 1, 1.0, 0.0), "`b` has parts of [2, 1]");
    let (none, empty) = (Split::even(&hosts, 0).unwrap(), || Split::even(&hosts, 0).unwrap().zeros().unwrap());
    refused(
        split::gemm(&none, &empty(), &x, &mut empty(), usize::MAX, 2, 1.0, 0.0),
        "2 x 18446744073709551615 overflows",
    );
}
