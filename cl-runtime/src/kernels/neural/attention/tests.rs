//! A GPU's kernels on every device, against a CPU's. tests/neural has those against an independent reference.

use super::{AttentionConfig, AttentionMask, Plan};
use crate::kernels::neural::testing::{assert_close, queues, random};
use crate::prelude::*;

fn check(queues: &[Queue], plan: Plan, config: AttentionConfig) {
    let result = |q: &Queue, plan: Plan| {
        let [queries, keys] = [config.query_shape(), config.key_shape()].map(|shape| shape.iter().product());
        let (query, key, value) = (random(q, queries, 1), random(q, keys, 2), random(q, keys, 3));
        let mut out = q.upload(&vec![f32::NAN; queries]).unwrap();
        plan.kernel()(q, &query, &key, &value, &mut out, config.problem()).unwrap();
        q.read(&out).unwrap()
    };
    let want = result(&Queue::host(), Plan::Serial);
    for q in queues {
        assert_close(&result(q, plan), &want, &format!("{plan:?}, {config:?} on {q:?}"));
    }
}

#[test]
fn tall_tiles() {
    check(&[Queue::host()], Plan::Tall, AttentionConfig::new(1, 1, 131, 12).key_len(67).mask(AttentionMask::Causal));
}

#[test]
fn wide_tiles() {
    check(&[Queue::host()], Plan::Wide, AttentionConfig::new(1, 1, 35, 68).key_len(130));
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
        check(&queues(), Plan::Small, config);
    }
}
