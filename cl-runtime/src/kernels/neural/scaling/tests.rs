//! A GPU's kernels on every device, against a CPU's. tests/neural has those against an independent reference, and
//! `extreme_tests` has all of them on extreme numbers.

use super::{Layer, LayerNorm, Plan};
use crate::kernels::neural::testing::{assert_close, queues, random};
use crate::prelude::*;

fn check<L: Layer>(plan: Plan, shapes: &[(usize, usize)]) {
    for &(rows, cols) in shapes {
        let result = |q: &Queue, plan: Plan| {
            let (inputs, mut y) =
                ([1, 2, 3].map(|seed| random(q, rows * cols, seed)), q.upload(&vec![f32::NAN; rows * cols]).unwrap());
            plan.run::<f32, L>(q, inputs.each_ref(), &mut y, cols, 0.01).unwrap();
            q.read(&y).unwrap()
        };
        let want = result(&Queue::host(), Plan::Serial);
        for q in queues() {
            assert_close(&result(&q, plan), &want, &format!("{rows} x {cols} on {q:?}"));
        }
    }
}

#[test]
fn short_rows_in_local_memory() {
    check::<LayerNorm>(Plan::Staged, &[(3, 1), (1400, 3), (300, 16), (70, 47), (70, 48)]);
}

#[test]
fn teams_of_any_size() {
    check::<LayerNorm>(Plan::Short, &[(33, 49), (17, 129), (9, 512), (5, 513), (2, 4096)]);
}
