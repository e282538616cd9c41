//! What the public interface reaches only on a GPU: its kernels and its picks.

use fastrand::Rng;

use super::SpmvVariant::*;
use super::arrays::Arrays;
use super::pick::Tuning;
use super::{Csr, SpmvVariant, spmv};
use crate::prelude::*;

fn row_ptr(lengths: &[u32]) -> Vec<u32> {
    let mut row_ptr = vec![0];
    for length in lengths {
        row_ptr.push(row_ptr[row_ptr.len() - 1] + length);
    }
    row_ptr
}

/// Small whole numbers add up exactly in any order. The infinities show a term that strays into the next row.
fn check<T: Float>(queue: &Queue, lengths: &[u32]) {
    let (rng, cols, row_ptr) = (&mut Rng::with_seed(1), 97, row_ptr(lengths));
    let col_idx: Vec<u32> = (0..row_ptr[lengths.len()]).map(|_| rng.u32(..cols)).collect();
    let mut numbers = |len: usize| -> Vec<f64> { (0..len).map(|_| rng.u8(1..8).into()).collect() };
    let (mut values, x) = (numbers(col_idx.len()), numbers(cols as usize));
    for ends in row_ptr.windows(2).skip(3).step_by(5) {
        values[ends[0] as usize..ends[1] as usize].fill(f64::INFINITY);
    }
    let term = |entry: u32| values[entry as usize] * x[col_idx[entry as usize] as usize];
    let expected: Vec<f64> = row_ptr.windows(2).map(|ends| (ends[0]..ends[1]).map(term).sum()).collect();

    let cast = |numbers: &[f64]| -> Vec<T> { numbers.iter().map(|number| number.cast()).collect() };
    let x = queue.upload(&cast(&x)).unwrap();
    let matrix = Arrays { cols: x.len(), row_ptr: &row_ptr, col_idx: &col_idx, values: &cast(&values) };
    for variant in [Vectorized, Balanced, Sliced] {
        let a = Csr::laid_out(queue, Tuning::gpu(None), matrix, variant).unwrap();
        let mut y = queue.upload(&cast(&vec![f64::NAN; lengths.len()])).unwrap();
        spmv(queue, &a, &x, &mut y).unwrap();
        assert!(queue.read(&y).unwrap() == cast(&expected), "{a:?} on {}", queue.device().name());
    }
}

#[test]
fn the_kernels_for_gpus_are_right_on_any_device() {
    let shapes = [
        vec![0; 3],
        vec![13; 131],
        vec![70; 37],
        (0..90).collect(),
        vec![3, 1021, 1, 1023, 2, 1024, 0, 1025, 2048, 2049, 0, 1, 4097, 7, 8, 9],
        [vec![1], vec![0; 2050], vec![1; 1030], vec![0; 2]].concat(),
        vec![2, 270_001],
    ];
    let device = Queue::auto().unwrap();
    assert!(!device.is_host(), "this test needs an OpenCL device");
    for queue in [Queue::host_checked(), device] {
        for lengths in &shapes {
            check::<f32>(&queue, lengths);
            check::<f64>(&queue, lengths);
        }
    }
}

/// The picks on a GPU and on a CPU, with the columns that `column` gives for each row and place in it.
fn picks(lengths: &[u32], cols: usize, column: impl Fn(u32, u32) -> u32) -> (SpmvVariant, SpmvVariant) {
    let mut col_idx = Vec::new();
    for (row, &length) in (0..).zip(lengths) {
        col_idx.extend((0..length).map(|place| column(row, place) % cols as u32));
    }
    let matrix = Arrays { cols, row_ptr: &row_ptr(lengths), col_idx: &col_idx, values: &vec![0f32; col_idx.len()] };
    (Tuning::gpu(Some(8)).pick(matrix), Tuning::cpu(Some(8)).pick(matrix))
}

#[test]
fn the_pick_follows_the_device_and_the_row_lengths() {
    for (lengths, gpu, cpu) in [
        (vec![], RowPerItem, RowPerItem),
        (vec![3; 5000], RowPerItem, RowPerItem),
        (vec![32; 5000], Balanced, Vectorized),
        (vec![300; 5000], Vectorized, Balanced),
        (vec![1024; 4096], RowPerGroup, Balanced),
        (vec![10_000; 4], Balanced, Balanced),
        ([vec![3; 5000], vec![100]].concat(), Balanced, RowPerItem),
        ([vec![3; 5000], vec![50_000]].concat(), Balanced, Balanced),
    ] {
        assert_eq!(picks(&lengths, 1, |_, _| 0), (gpu, cpu), "{:?}", lengths.last());
    }
}

#[test]
fn the_pick_on_a_gpu_follows_the_columns() {
    let (banded, scattered) = (|row, place| row + place, |row, place| 1009 * row + 10_007 * place);
    let (rows, wide) = (1 << 16, 1 << 20);
    assert_eq!(picks(&vec![5; rows], wide, banded).0, Sliced);
    assert_eq!(picks(&[vec![5; rows], vec![50_000]].concat(), wide, banded).0, Sliced);
    assert_eq!(picks(&[1, 1, 1, 40].repeat(rows / 4), wide, banded).0, Balanced);
    assert_eq!(picks(&vec![5; rows], wide, scattered).0, Balanced);
    assert_eq!(picks(&vec![64; rows], wide, scattered).0, ColumnSorted);
    assert_eq!(picks(&vec![64; rows], 1 << 15, scattered).0, Balanced);
}
