//! A GPU's kernels on every device, against a CPU's. tests/neural has those against an independent reference.

use super::apply::apply_by;
use super::summarize::{Strands, summarize_by};
use super::{Layer, LayerNorm, Layout, Plan, Softmax};
use crate::kernels::neural::testing::{assert_close, queues, random};
use crate::prelude::*;

fn check<L: Layer>(rows: usize, cols: usize, run: impl Fn(&Queue, [&Buffer<f32>; 3], &mut Buffer<f32>)) {
    let result = |q: &Queue, run: &dyn Fn([&Buffer<f32>; 3], &mut Buffer<f32>)| {
        let mut y = q.upload(&vec![f32::NAN; rows * cols]).unwrap();
        run([1, 2, 3].map(|seed| random(q, rows * cols, seed)).each_ref(), &mut y);
        q.read(&y).unwrap()
    };
    let host = Queue::host();
    let want = result(&host, &|inputs, y| Plan::Serial.run::<f32, L>(&host, inputs, y, cols, 0.01).unwrap());
    for q in queues() {
        assert_close(&result(&q, &|inputs, y| run(&q, inputs, y)), &want, &format!("{rows} x {cols} on {q:?}"));
    }
}

fn check_plan<L: Layer>(plan: Plan, shapes: &[(usize, usize)]) {
    for &(rows, cols) in shapes {
        check::<L>(rows, cols, |q, inputs, y| plan.run::<f32, L>(q, inputs, y, cols, 0.01).unwrap());
    }
}

#[test]
fn teams_within_a_subgroup() {
    check_plan::<Softmax>(Plan::Short, &[(3, 1), (259, 3), (130, 5), (17, 64)]);
}

#[test]
fn teams_of_several_subgroups() {
    check_plan::<LayerNorm>(Plan::Medium, &[(33, 65), (5, 513), (3, 1025), (2, 4096)]);
}

#[test]
fn two_passes_with_work_items_abreast() {
    for (rows, cols) in [(2, 8195), (5, 31), (40, 3)] {
        let layout = Layout { batch: 1, channels: rows, spatial: cols };
        check::<LayerNorm>(rows, cols, |q, [x, a, b], y| {
            let table = summarize_by::<f32, LayerNorm>(q, [x, a], Strands::new(layout, 32), Some(0.01)).unwrap();
            apply_by::<f32, LayerNorm>(q, [x, a, b], &table, y, layout, 32).unwrap();
        });
    }
}
