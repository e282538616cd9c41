//! Calls of several commands: which of them end their output's poison, and what a failure midway leaves.

use std::panic::{AssertUnwindSafe, catch_unwind};

use cl_runtime::kernels::{self, AttentionConfig, Csr, HostCsr, MatrixLayout, Over, SpmvVariant};
use cl_runtime::prelude::*;
use cl_runtime::split::{Split, SplitCsr};
use cl_runtime::{Error, Result};

use crate::add;
use crate::common::{device, queues};

#[cl_kernel(grid = 1)]
fn fail<T: Element>(buffer: &mut [T]) {
    buffer[0] = buffer[buffer.len()];
}

fn poisoned<T: Element>(q: &Queue, elements: &[T]) -> Buffer<T> {
    let mut buffer = q.upload(elements).unwrap();
    assert!(fail.launch(q, &mut buffer).and_then(|()| q.finish()).is_err());
    buffer
}

fn refuse() -> Result<()> {
    Err(Error::invalid_argument("work", "it gives up"))
}

/// Each call gets a 2 x 2 matrix and an output of four elements.
type Call = fn(&Queue, &Buffer<f32>, &mut Buffer<f32>) -> Result<()>;

const SQUARE: MatrixLayout = MatrixLayout::new(2, 2);

fn diagonal(q: &Queue) -> Result<Csr<f32>> {
    Csr::new(q, 4, 4, &[0, 1, 2, 3, 4], &[0, 1, 2, 3], &[2.0; 4])
}

#[test]
fn a_standard_kernel_that_overwrites_its_output_ends_the_poison() {
    let calls: [Call; _] = [
        |q, _, out| kernels::clear(q, out),
        |q, x, out| kernels::sum(q, x, out, Over::Rows(4, 1)),
        |q, x, out| kernels::add(q, x, x, out),
        |q, x, out| kernels::scale(q, 2.0, x, out),
        |q, x, out| kernels::map(q, x, out, cl_closure!(|x: f32| -x)),
        |q, x, out| kernels::inclusive_sum(q, x, out),
        |q, x, out| kernels::transpose(q, x, out, 2, 2),
        |q, x, out| kernels::gemm(q, x, x, out, 2, 2, 2, 1.0, 0.0),
        |q, _, out| {
            let halves = q.upload(&[half::f16::ONE; 4])?;
            kernels::gemm_half(q, &halves, &halves, out, 2, 2, 2, 1.0, 0.0)
        },
        |q, x, out| kernels::gemv(q, x, MatrixLayout::new(4, 1), &*x.view(..1)?, out, 1.0, 0.0),
        |q, x, out| kernels::spmv(q, &diagonal(q)?, x, out),
        |q, x, out| kernels::softmax(q, x, out, 2, 2),
        |q, x, out| kernels::attention(q, x, x, x, out, &AttentionConfig::new(1, 1, 2, 2)),
        |q, x, out| kernels::batch_norm_inference(q, x, x, x, x, x, out, [1, 4, 1], 0.0),
    ];
    // The runtime treats them all alike, so the device builds only the first few.
    for (q, calls) in [(Queue::host(), &calls[..]), (device(), &calls[..3])] {
        let x = q.upload(&[1.0, 2.0, 3.0, 4.0]).unwrap();
        for (number, call) in calls.iter().enumerate() {
            let mut outputs = [q.zeros(4).unwrap(), poisoned(&q, &[f32::NAN; 4])];
            let [fresh, reused] = outputs.each_mut().map(|out| call(&q, &x, out).and_then(|()| q.read(out)));
            assert_eq!(reused.ok(), Some(fresh.unwrap()), "call {number} on {q:?}");
        }
    }
}

#[test]
fn one_that_reads_its_output_or_leaves_gaps_or_is_refused_does_not() {
    let calls: [Call; _] = [
        |q, x, out| kernels::axpy(q, 1.0, x, out),
        |q, x, out| kernels::gemm(q, x, x, out, 2, 2, 2, 1.0, 1.0),
        |q, x, out| kernels::spmv_scaled(q, &diagonal(q)?, x, out, 1.0, 1.0),
        |q, x, out| {
            let column = MatrixLayout::new(2, 1).leading(3);
            kernels::gemm_strided(q, x, SQUARE, x, column, out, column, 1.0, 0.0)
        },
        |q, x, out| kernels::scale(q, 1.0, &poisoned(q, &q.read(x)?), out),
        |q, _, out| q.overwrite_with(out, |_| refuse()).or(Ok(())),
        |q, x, out| {
            q.overwrite_with(out, |out| kernels::add(q, &*x.view(2..)?, &*x.view(2..)?, &mut *out.view_mut(2..)?))
        },
    ];
    let q = Queue::host();
    let x = q.upload(&[1.0, 2.0, 3.0, 4.0]).unwrap();
    for (number, call) in calls.iter().enumerate() {
        let mut out = poisoned(&q, &[0.0; 4]);
        call(&q, &x, &mut out).unwrap();
        assert!(matches!(q.read(&out.view(1..2).unwrap()), Err(Error::Fault(_))), "call {number}");
    }
}

#[test]
fn a_product_leaves_the_poison_past_its_matrix() {
    let q = Queue::host();
    let x = q.upload(&[1.0f32, 2.0, 3.0, 4.0]).unwrap();
    let mut c = poisoned(&q, &[0.0; 5]);
    kernels::gemm_strided(&q, &x, SQUARE, &x, SQUARE, &mut c, SQUARE, 1.0, 0.0).unwrap();
    assert_eq!(q.read(&c.view(..4).unwrap()).unwrap(), [7.0, 10.0, 15.0, 22.0]);
    assert!(q.read(&c).is_err());
}

#[test]
fn a_sparse_matrix_keeps_no_poison_from_an_earlier_product() {
    // One row that is long enough to be cut into pieces, whose sums the matrix stores.
    const COLS: usize = 40_000;
    let q = Queue::host();
    let a = HostCsr::new(1, COLS, vec![0, COLS as u32], Vec::from_iter(0..COLS as u32), vec![1.0f32; COLS]).unwrap();
    let ones = vec![1.0; COLS];
    for &variant in SpmvVariant::ALL {
        let on_device = a.upload_as(&q, variant).unwrap();
        let mut y = q.zeros(1).unwrap();
        kernels::spmv(&q, &on_device, &poisoned(&q, &ones), &mut y).unwrap();
        assert!(q.read(&y).is_err(), "{variant:?}");
        kernels::spmv(&q, &on_device, &q.upload(&ones).unwrap(), &mut y).unwrap();
        assert_eq!(q.read(&y).unwrap(), [COLS as f32], "{variant:?}");
    }

    let split = SplitCsr::new(&[q.clone(), Queue::host()], &a).unwrap();
    let mut x = split.cols().upload(&ones).unwrap();
    let mut y = split.rows().zeros().unwrap();
    x[1] = poisoned(&q, &ones[..COLS / 2]);
    assert!(split.multiply(&x, &mut y, 1.0, 0.0).is_err() && y.gather().is_err());
    q.fill(&mut x[1], 1.0).unwrap();
    split.multiply(&x, &mut y, 1.0, 0.0).unwrap();
    assert_eq!(y.gather().unwrap(), [COLS as f32]);
}

#[test]
fn a_scan_whose_first_pass_faults_poisons_its_output() {
    // On the host the fault ends the call, before the pass that writes `out`.
    let q = Queue::host();
    let x = q.zeros::<u32>(1 << 17).unwrap();
    let mut out = q.zeros(x.len()).unwrap();
    assert!(kernels::inclusive_scan(&q, &x, &mut out, 0, cl_closure!(|a, b| a % b)).is_err());
    assert!(matches!(q.read(&out), Err(Error::Fault(_))));
}

#[test]
fn a_failure_midway_poisons_the_output_and_a_refusal_does_not() {
    type Work = fn(&Queue, &mut Buffer<u64>) -> Result<()>;
    let first_steps: [Work; 4] = [
        |q, out| add.launch(q, out, 1),
        |q, _| add.launch(q, &mut q.zeros(1)?, 1),
        |q, out| q.fill(out, 1),
        |q, out| q.map_mut(out).map(drop),
    ];
    for q in queues() {
        let mut out = q.upload(&[5, 6]).unwrap();
        assert!(q.update_with(&mut out, |_| refuse()).is_err());
        assert_eq!(q.read(&out).unwrap(), [5, 6]);
        for first_step in first_steps {
            assert!(q.overwrite_with(&mut out, |out| first_step(&q, out).and_then(|()| refuse())).is_err());
            assert_eq!(
                q.finish().and_then(|()| q.read(&out)).unwrap_err().to_string(),
                "the buffer is poisoned, since a call that writes it failed midway: `work`: it gives up"
            );
            q.fill(&mut out, 0).unwrap();
        }
        let panics = |out: &mut Buffer<u64>| add.launch(&q, out, 1).map(|()| panic!("a bug"));
        assert!(catch_unwind(AssertUnwindSafe(|| q.update_with(&mut out, panics))).is_err());
        assert!(matches!(q.read(&out), Err(Error::Poisoned { .. })));
    }
}

#[test]
fn a_split_launch_that_fails_midway_poisons_every_part_of_its_outputs() {
    let split = Split::even(&[device(), Queue::host(), device()], 3).unwrap();
    let input = split.upload(&[1, 2, 3]).unwrap();
    let mut out = split.zeros::<u64>().unwrap();
    let mut launch_until = |last| {
        let outcome = split.launch(|q, part| {
            let out = &mut out[part];
            if part == last { refuse() } else { crate::copy.launch(q, out, &input[part]) }
        });
        assert!(outcome.is_err());
        [0, 1, 2].map(|part| split.queues()[part].read(&out[part]).is_err())
    };
    assert_eq!(launch_until(0), [false; 3]);
    assert_eq!(launch_until(1), [true; 3]);
    assert_eq!(input.gather().unwrap(), [1, 2, 3]);
}
