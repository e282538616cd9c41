//! What the public interface reaches only on a GPU: its kernels and its picks.

use fastrand::Rng;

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
    for variant in [SpmvVariant::Vectorized, SpmvVariant::Balanced, SpmvVariant::Sliced] {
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
    for queue in [Queue::host(), device] {
        for lengths in &shapes {
            check::<f32>(&queue, lengths);
            check::<f64>(&queue, lengths);
        }
    }
}

#[test]
fn the_pick_follows_the_device() {
    use SpmvVariant::*;
    for (lengths, gpu, cpu) in [
        (vec![], RowPerItem, RowPerItem),
        (vec![3; 5000], RowPerItem, RowPerItem),
        (vec![32; 5000], Balanced, Vectorized),
        (vec![300; 5000], Vectorized, Vectorized),
        (vec![5000; 5000], RowPerGroup, Vectorized),
        (vec![100_000; 4], Balanced, Balanced),
        ([vec![3; 5000], vec![100]].concat(), Balanced, RowPerItem),
        ([vec![3; 5000], vec![50_000]].concat(), Balanced, Balanced),
    ] {
        let row_ptr = row_ptr(&lengths);
        let matrix =
            Arrays { cols: 1, row_ptr: &row_ptr, col_idx: &[], values: &vec![(); row_ptr[lengths.len()] as usize] };
        assert_eq!(
            (Tuning::gpu(None).by_row_lengths(matrix), Tuning::cpu(None).by_row_lengths(matrix)),
            (gpu, cpu),
            "{:?}",
            lengths.last()
        );
    }
}
