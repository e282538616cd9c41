use cl_runtime::kernels::{layer_norm, normalize};
use cl_runtime::prelude::*;

use crate::common::queues;
use crate::{SHAPES, assert_close, assert_refused, output, random, sum, upload};

pub fn mean_and_variance(x: &[f64]) -> (f64, f64) {
    let mean = sum(x.iter().copied()) / x.len() as f64;
    (mean, sum(x.iter().map(|x| (x - mean).powi(2))) / x.len() as f64)
}

fn reference(x: &[f64], eps: f64) -> Vec<f64> {
    let (mean, variance) = mean_and_variance(x);
    Vec::from_iter(x.iter().map(|x| (x - mean) / (variance + eps).sqrt()))
}

fn normalized(q: &Queue, x: &[f64], eps: f32) -> Vec<f64> {
    output(q, x.len(), |y| normalize.launch(q, &upload::<f32>(q, x), y, eps))
}

#[test]
fn a_large_mean_does_not_cancel_the_variance() {
    for q in queues() {
        let y = normalized(&q, &[10000.0, 10001.0, 10002.0, 10003.0], 1e-5);
        assert_close::<f32>(&q, &y, &[-1.341635, -0.447212, 0.447212, 1.341635], 0.0);
        // The mean of these lies between two numbers of f32.
        for len in [0, 7, 3001, 20_001, 70_001] {
            let x = Vec::from_iter(random(len, 1).iter().map(|x| f64::from((x + 1e6) as f32)));
            assert_close::<f32>(&q, &normalized(&q, &x, 1e-5), &reference(&x, 1e-5), 1.0);
        }
    }
}

#[test]
fn equal_elements_give_zeros() {
    for q in queues() {
        for (len, element, eps) in [(9, 100.0, 1e-5), (1, 3.0, 0.0), (1001, 0.1, 0.0), (50_001, 12345.678, 1e-5)] {
            assert_eq!(normalized(&q, &vec![element; len], eps), vec![0.0; len], "{len} on {q:?}");
        }
    }
}

#[test]
fn a_nan_reaches_every_element() {
    for q in queues() {
        for len in [3, 50_001] {
            let x = [random(len, 1), vec![f64::NAN]].concat();
            assert!(normalized(&q, &x, 1e-5).iter().all(|y| y.is_nan()));
        }
    }
}

#[test]
fn layer_norm_on_rows_of_any_length() {
    for (rows, cols) in SHAPES {
        let (x, scale, shift) = (random(rows * cols, 1), random(cols, 2), random(cols, 3));
        let normal = x.chunks(cols.max(1)).flat_map(|row| reference(row, 0.25).into_iter().enumerate());
        let want = Vec::from_iter(normal.map(|(col, y)| y * scale[col] + shift[col]));
        for q in queues() {
            let [x, scale, shift] = [&x, &scale, &shift].map(|numbers| upload::<f32>(&q, numbers));
            let run = || output(&q, want.len(), |y| layer_norm.launch(&q, &x, &scale, &shift, y, rows, cols, 0.25));
            let got = run();
            assert_close::<f32>(&q, &got, &want, 1.0);
            assert!(q.is_host() || got == run(), "a second run has the same bits");
        }
    }
}

#[test]
fn wrong_arguments_are_refused() {
    let q = Queue::host();
    let (x, short, mut y) = (q.zeros::<f32>(6).unwrap(), q.zeros(2).unwrap(), q.zeros(6).unwrap());
    assert_refused(normalize(&q, &short, &mut y, 0.0), "`normalize`: `y` has 6 elements, but must have 2");
    assert_refused(normalize(&q, &x, &mut y, -1.0), "`normalize`: `eps` is -1, but must be finite and at least 0");
    assert_refused(
        layer_norm(&q, &x, &short, &short, &mut y, 2, 3, 0.0),
        "`layer_norm`: `scale` has 2 elements, but must have 3",
    );
    assert_refused(
        layer_norm(&q, &x, &short, &short, &mut y, 3, 2, f32::NAN),
        "`layer_norm`: `eps` is NaN, but must be finite and at least 0",
    );
}
