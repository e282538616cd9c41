//! A GPU's kernels on the host, which finds their races, against a CPU's. PoCL takes minutes to build each.
//! tests/neural compares what a device picks with an independent reference.

use super::{AttentionConfig, AttentionMask, Plan};
use crate::kernels::neural::testing::{assert_close, random};
use crate::prelude::*;

fn check(plan: Plan, config: AttentionConfig) {
    let result = |q: &Queue, plan: Plan| {
        let [queries, keys] = [config.query_shape(), config.key_shape()].map(|shape| shape.iter().product());
        let (query, key, value) = (random(q, queries, 1), random(q, keys, 2), random(q, keys, 3));
        let mut out = q.upload(&vec![f32::NAN; queries]).unwrap();
        plan.kernel()(q, &query, &key, &value, &mut out, config.problem()).unwrap();
        q.read(&out).unwrap()
    };
    let want = result(&Queue::host(), Plan::Serial);
    assert_close(&result(&Queue::host_checked(), plan), &want, &format!("{plan:?}, {config:?}"));
}

#[test]
fn tall_tiles() {
    check(Plan::Tall, AttentionConfig::new(1, 1, 131, 12).key_len(67).mask(AttentionMask::Causal));
}

#[test]
fn wide_tiles() {
    check(Plan::Wide, AttentionConfig::new(1, 1, 35, 68).key_len(130));
}

#[test]
fn small_tiles() {
    let masked = AttentionConfig::new(1, 2, 37, 3).key_heads(1).mask(AttentionMask::CausalFromEnd);
    for config in [
        masked.key_len(70),
        masked.key_len(2),
        masked.key_len(0),
        AttentionConfig::new(1, 2, 2, 3).key_len(530),
        AttentionConfig::new(1, 1, 5, 67),
    ] {
        check(Plan::Small, config);
    }
}
