use cl_runtime::kernels::{elementwise_attention, softmax};
use cl_runtime::prelude::*;

use crate::common::queues;
use crate::{SHAPES, assert_close, assert_refused, output, random, sum, upload};

const MASKED: f64 = f64::NEG_INFINITY;

pub fn reference(row: &[f64]) -> Vec<f64> {
    let total = sum(row.iter().map(|x| x.exp()));
    Vec::from_iter(row.iter().map(|x| x.exp() / total))
}

fn run(q: &Queue, x: &[f64], rows: usize, cols: usize) -> Vec<f64> {
    output::<f32>(q, x.len(), |y| softmax.launch(q, &upload(q, x), y, rows, cols))
}

#[test]
fn rows_of_any_length() {
    for (rows, cols) in SHAPES {
        let x = random(rows * cols, 1);
        let want = Vec::from_iter(x.chunks(cols.max(1)).flat_map(reference));
        for q in queues() {
            assert_close::<f32>(&q, &run(&q, &x, rows, cols), &want, 0.0);
        }
    }
}

#[test]
fn a_long_masked_prefix() {
    for q in queues() {
        for masked in [1, 1024, 9000, 40_000] {
            let x = [vec![MASKED; masked], vec![0.0; 2]].concat();
            assert_eq!(run(&q, &x, 1, x.len()), [vec![0.0; masked], vec![0.5; 2]].concat());
        }
    }
}

#[test]
fn a_wholly_masked_row_is_zeros_and_a_nan_spoils_only_its_own() {
    for q in queues() {
        for cols in [2, 128, 8192, 65536] {
            let row = |first, rest| [vec![rest; cols - 1], vec![first]].concat();
            let x = [row(MASKED, MASKED), row(f64::NAN, MASKED), row(7.0, 7.0), row(f64::INFINITY, 1.0)].concat();
            let want = [0.0, f64::NAN, 1.0 / cols as f64, f64::NAN].map(|y| vec![y; cols]).concat();
            assert_close::<f32>(&q, &run(&q, &x, 4, cols), &want, 0.0);
        }
    }
}

#[test]
fn the_largest_numbers_do_not_overflow() {
    let (least, most) = (f32::MIN.into(), f32::MAX.into());
    for q in queues() {
        let y = run(&q, &[1000.0, 1000.0, -1000.0, -1000.0, least, least, least, most], 4, 2);
        assert_eq!(y, [0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.0, 1.0]);
    }
}

#[test]
fn the_elementwise_form_of_attention() {
    for (rows, cols) in [(0, 3), (70, 3), (3, 601), (3, 4099)] {
        let [query, key, value] = [1, 2, 3].map(|seed| random(rows * cols, seed));
        let scores = Vec::from_iter(query.iter().zip(&key).map(|(query, key)| query * key));
        let want = Vec::from_iter(scores.chunks(cols).flat_map(reference).zip(&value).map(|(w, value)| w * value));
        for q in queues() {
            let [query, key, value] = [&query, &key, &value].map(|numbers| upload::<f64>(&q, numbers));
            let got = output(&q, want.len(), |y| elementwise_attention.launch(&q, &query, &key, &value, y, rows, cols));
            assert_close::<f64>(&q, &got, &want, 0.0);
        }
    }
}

#[test]
fn wrong_lengths_are_refused() {
    let q = Queue::host();
    let (x, mut y) = (q.zeros::<f32>(6).unwrap(), q.zeros(5).unwrap());
    assert_refused(softmax(&q, &x, &mut y, 2, 3), "`softmax`: `y` has 5 elements, but must have 2 x 3");
    assert_refused(
        softmax(&q, &x, &mut y, (1 << 63) + 3, 2),
        "`softmax`: `x` has 6 elements, but must have 9223372036854775811 x 2",
    );
}
