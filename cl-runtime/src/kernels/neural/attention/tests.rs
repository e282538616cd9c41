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
        plan.kernel()(q, &query, &key, &value, &q.zeros(0).unwrap(), &mut out, config.problem()).unwrap();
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

#[test]
fn lean_tiles() {
    check(Plan::Lean, AttentionConfig::new(1, 1, 67, 9).key_len(70).mask(AttentionMask::CausalFromEnd));
    check(Plan::Lean, AttentionConfig::new(1, 1, 2, 67).key_len(3));
    check(Plan::Lean, AttentionConfig::new(1, 1, 2, 3).key_len(460));
}

#[test]
fn teams() {
    let q = &Queue::host_checked();
    let config = AttentionConfig::new(1, 1, 2, 72).key_len(131).mask(AttentionMask::CausalFromEnd);
    let (query, key, value, no_lens) =
        (random(q, 144, 1), random(q, 131 * 72, 2), random(q, 131 * 72, 3), q.zeros(0).unwrap());
    let [mut got, mut want] = [(); 2].map(|()| q.zeros(144).unwrap());
    super::decode::attend_by_teams(q, &query, &key, &value, &no_lens, &mut got, config.problem(), 72).unwrap();
    super::attention(q, &query, &key, &value, &mut want, &config).unwrap();
    assert_close(&q.read(&got).unwrap(), &q.read(&want).unwrap(), "teams");
}

#[cfg(feature = "half")]
#[test]
fn the_passes_for_tensor_cores() {
    use half::f16;

    use super::{AttentionGrads, AttentionOptions, attention_backward, backward, tensor};

    let (q, shape) = (&Queue::host_checked(), [1, 1, 70, 64]);
    let config = AttentionConfig::new(1, 1, 70, 64).mask(AttentionMask::Causal);
    let halves = |seed| {
        q.upload(&Vec::from_iter(q.read(&random(q, 70 * 64, seed)).unwrap().into_iter().map(f16::from_f32))).unwrap()
    };
    let ([query, key, value, out_grad], no_lens) = ([1, 2, 3, 4].map(halves), q.zeros(0).unwrap());
    let assert_near = |got: &Buffer<f16>, want: &Buffer<f16>| {
        let pairs = q.read(got).unwrap().into_iter().zip(q.read(want).unwrap()).enumerate();
        pairs.for_each(|(at, (got, want))| {
            assert!((got - want).to_f32().abs() < 0.02, "element {at} is {got}, not {want}")
        });
    };
    let [mut got, mut want] = [5, 6].map(halves);
    tensor::forward::<f32, f16, 16>(q, [&query, &key, &value], &no_lens, &mut got, config.problem()).unwrap();
    super::attention(q, &query, &key, &value, &mut want, &config).unwrap();
    assert_near(&got, &want);

    let views @ [query, key, value, out, out_grad] =
        [&query, &key, &value, &want, &out_grad].map(|all| all.shaped(shape).unwrap());
    let [mut got, mut want] = [(); 2].map(|()| [7, 8, 9].map(halves));
    let [mut of_passes, of_gemm] = [&mut got, &mut want]
        .map(|grads| AttentionGrads::Apart(grads.each_mut().map(|grad| grad.shaped_mut(shape).unwrap())));
    backward::in_passes::<f32, f16, 16>(q, views, &no_lens, &mut of_passes, config.problem()).unwrap();
    let options = AttentionOptions::default().mask(AttentionMask::Causal);
    attention_backward(q, [query, key, value], out, out_grad, of_gemm, &options).unwrap();
    got.iter().zip(&want).for_each(|(got, want)| assert_near(got, want));
}
