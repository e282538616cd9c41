use cl_runtime::kernels::AttentionMask::{self, Causal, CausalFromEnd};
use cl_runtime::kernels::{AttentionConfig, attention};
use cl_runtime::prelude::*;

use crate::common::{device, queues};
use crate::{assert_close, assert_refused, output, random, read, softmax, sum, upload};

fn run<T: Float>(q: &Queue, inputs: [&[f64]; 3], config: &AttentionConfig) -> Vec<f64> {
    let [query, key, value] = inputs.map(|numbers| upload::<T>(q, numbers));
    output(q, query.len(), |out| attention.launch(q, &query, &key, &value, out, config))
}

/// Compares the first and last heads, and as many between as make five.
fn check<T: Float>(
    queues: &[Queue],
    [batch, heads, key_heads]: [usize; 3],
    [queries, keys, size]: [usize; 3],
    mask: AttentionMask,
) {
    let query = random(batch * heads * queries * size, 1);
    let [key, value] = [2, 3].map(|seed| random(batch * key_heads * keys * size, seed));
    let config = AttentionConfig::new(batch, heads, queries, size).key_len(keys).key_heads(key_heads).mask(mask);
    let results = Vec::from_iter(queues.iter().map(|q| run::<T>(q, [&query, &key, &value], &config)));

    let mut compared = Vec::from_iter((0..5).map(|step| (batch * heads - 1) * step / 4));
    compared.dedup();
    for (head, i) in compared.into_iter().flat_map(|head| (0..queries).map(move |i| (head, i))) {
        let first_key = (head / heads * key_heads + head % heads * key_heads / heads) * keys;
        let seen = Vec::from_iter((0..keys).filter(|&j| match mask {
            Causal => j <= i,
            CausalFromEnd => j + queries <= i + keys,
            _ => true,
        }));
        let (row, key_row) = ((head * queries + i) * size, |j| (first_key + j) * size);
        let dot = |j| query[row..][..size].iter().zip(&key[key_row(j)..]).map(|(a, b)| a * b).sum::<f64>();
        let weights = softmax::reference(&Vec::from_iter(seen.iter().map(|&j| dot(j) / (size as f64).sqrt())));
        let want =
            Vec::from_iter((0..size).map(|d| sum(seen.iter().zip(&weights).map(|(&j, w)| w * value[key_row(j) + d]))));
        for (q, got) in queues.iter().zip(&results) {
            assert_close::<T>(q, &got[row..][..size], &want, 1.0);
        }
    }
}

#[test]
fn every_mask_with_unequal_lengths_and_shared_heads() {
    for mask in [AttentionMask::None, Causal, CausalFromEnd] {
        for sizes in [[1, 1, 1], [1, 200, 8], [2, 1300, 5], [37, 70, 3], [70, 5, 17], [4, 0, 4], [0, 4, 4], [4, 4, 0]] {
            check::<f32>(&queues(), [2, 4, 2], sizes, mask);
        }
        check::<f64>(&queues(), [1, 2, 2], [9, 67, 131], mask);
    }
}

/// With enough heads that a GPU takes its large tiles.
#[test]
fn many_heads_of_every_size() {
    for (sizes, mask) in [
        ([131, 140, 64], Causal),
        ([130, 66, 20], CausalFromEnd),
        ([67, 131, 128], AttentionMask::None),
        ([66, 130, 132], CausalFromEnd),
    ] {
        check::<f32>(&[device()], [2, 20, 5], sizes, mask);
    }
}

#[test]
fn views_may_start_at_any_element() {
    let (q, config, len) = (device(), AttentionConfig::new(1, 70, 65, 4), 70 * 65 * 4);
    let numbers = random(len + 3, 1);
    let (all, mut out) = (upload::<f32>(&q, &numbers), q.zeros(len + 1).unwrap());
    let [query, key, value] = [1, 2, 3].map(|start| all.view(start..start + len).unwrap());
    attention.launch(&q, &query, &key, &value, &mut out.view_mut(1..).unwrap(), &config).unwrap();
    let want = run::<f32>(&q, [1, 2, 3].map(|start| &numbers[start..start + len]), &config);
    assert_eq!(read(&q, &out), [vec![0.0], want].concat());
}

#[test]
fn a_query_whose_scores_are_all_masked_gives_zeros() {
    let config = AttentionConfig::new(1, 1, 1, 1);
    for q in queues() {
        for len in [1, 200, 2000] {
            let (mut key, mut value) = (vec![f64::NEG_INFINITY; len], vec![5.0; len]);
            assert_eq!(run::<f32>(&q, [&[1.0], &key, &value], &config.key_len(len)), [0.0]);
            key.extend([0.0, 0.0]);
            value.extend([1.0, 2.0]);
            assert_eq!(run::<f32>(&q, [&[1.0], &key, &value], &config.key_len(len + 2)), [1.5]);
        }
    }
}

#[test]
fn any_scale_works_and_large_scores_do_not_overflow() {
    for q in queues() {
        for (scale, want) in [(1e30, 2.0), (-1e30, 1.0), (0.0, 1.5)] {
            let config = AttentionConfig::new(1, 1, 1, 1).key_len(2).scale(scale);
            assert_eq!(run::<f32>(&q, [&[1.0], &[3.0, 4.0], &[1.0, 2.0]], &config), [want]);
        }
    }
}

#[test]
fn wrong_arguments_are_refused() {
    let q = Queue::host();
    let (x, mut out) = (q.zeros::<f32>(24).unwrap(), q.zeros(24).unwrap());
    let config = AttentionConfig::new(1, 3, 2, 4);
    for (config, reason) in [
        (config.key_len(5), "`key` has 24 elements, but must have 1 x 3 x 5 x 4"),
        (config.key_heads(2), "`key_heads` is 2, but must divide the 3 heads"),
        (config.key_heads(0), "`key_heads` is 0, but must divide the 3 heads"),
        (config.scale(f64::NAN), "`scale` is NaN, but must be finite in f32"),
    ] {
        assert_refused(attention(&q, &x, &x, &x, &mut out, &config), &format!("`attention`: {reason}"));
    }
}
