//! Attention on a packed QKV and on a partly filled cache, and its gradients.

use cl_runtime::kernels::AttentionMask::{self, Causal, CausalFromEnd};
use cl_runtime::kernels::views::{self, AttentionGrads, AttentionOptions};
use cl_runtime::prelude::*;
use cl_runtime::{FloatElement, Shaped};
use half::{bf16, f16};

use crate::common::{device, queues};
use crate::softmax::reference as softmax;
use crate::stored::{assert_rounded, coarse, dot, read, unwritten, upload};

const HEADS: usize = 4;
const KEY_HEADS: usize = 2;
const PACKED: usize = HEADS + 2 * KEY_HEADS;

/// Two sequences of `len` rows, each with the heads of the queries, the keys and the values. The first `queries` rows ask.
#[derive(Clone, Copy)]
struct Case {
    len: usize,
    queries: usize,
    size: usize,
    filled: [usize; 2],
    mask: AttentionMask,
}

impl Case {
    /// The result, and the gradient of `qkv`.
    fn reference(self, qkv: &[f64], out_grad: &[f64]) -> [Vec<f64>; 2] {
        let Self { len, queries, size, filled, mask } = self;
        let (mut out, mut grad, scale) = (vec![0.0; out_grad.len()], vec![0.0; qkv.len()], (size as f64).powf(-0.5));
        for (line, (out, out_grad)) in out.chunks_mut(size).zip(out_grad.chunks(size)).enumerate() {
            let (sequence, head, row) = (line / queries / HEADS, line / queries % HEADS, line % queries);
            let start = |row: usize, head: usize| ((sequence * len + row) * PACKED + head) * size;
            let (query, key) = (start(row, head), |row| start(row, HEADS + head * KEY_HEADS / HEADS));
            let value = |row| key(row) + KEY_HEADS * size;
            let seen = filled[sequence].min(match mask {
                Causal => row + 1,
                CausalFromEnd => (filled[sequence] + row + 1).saturating_sub(queries),
                _ => len,
            });
            let weights =
                softmax(&Vec::from_iter((0..seen).map(|at| scale * dot(&qkv[query..][..size], &qkv[key(at)..]))));
            let slopes = Vec::from_iter((0..seen).map(|at| dot(out_grad, &qkv[value(at)..])));
            let mean = dot(&weights, &slopes);
            for (at, col) in (0..seen).flat_map(|at| (0..size).map(move |col| (at, col))) {
                let of_score = scale * weights[at] * (slopes[at] - mean);
                out[col] += weights[at] * qkv[value(at) + col];
                grad[query + col] += of_score * qkv[key(at) + col];
                grad[key(at) + col] += of_score * qkv[query + col];
                grad[value(at) + col] += weights[at] * out_grad[col];
            }
        }
        [out, grad]
    }

    /// With a query for each row, it checks the gradients too.
    fn check<T: FloatElement>(self, q: &Queue) {
        let Self { len, queries, size, filled, mask } = self;
        let (mut qkv, out_grad) = (coarse(2 * len * PACKED * size, 1), coarse(2 * HEADS * queries * size, 2));
        let [want, want_grad] = self.reference(&qkv, &out_grad);
        for (row, elements) in
            qkv.chunks_mut(PACKED * size).enumerate().filter(|(row, _)| row % len >= filled[row / len])
        {
            elements[HEADS * size..].fill(if row % 2 == 0 { f64::NAN } else { f64::INFINITY });
        }
        let (qkv, out_grad, lens) =
            (upload::<T>(q, &qkv), upload::<T>(q, &out_grad), q.upload(&filled.map(|len| len as u32)).unwrap());
        let (packed, shape) = ([2, len, PACKED, size], [2, HEADS, queries, size]);
        let part = |heads, rows| -> Shaped<T, 4> {
            let all = qkv.shaped(packed).unwrap().permuted_axes([0, 2, 1, 3]).unwrap();
            all.slice_axis(1, heads, 1).unwrap().slice_axis(2, 0..rows, 1).unwrap()
        };
        let inputs =
            [part(0..HEADS, queries), part(HEADS..HEADS + KEY_HEADS, len), part(HEADS + KEY_HEADS..PACKED, len)];
        let (options, mut out) =
            (AttentionOptions::default().mask(mask).key_lens(&lens), unwritten::<T>(q, want.len()));
        views::attention(q, inputs, out.shaped_mut(shape).unwrap(), &options).unwrap();
        assert_rounded::<T>(q, &read(q, &out), &want);
        if queries == len {
            let mut grad = unwritten::<T>(q, qkv.len());
            let grads = AttentionGrads::Packed(grad.shaped_mut(packed).unwrap().permuted_axes([0, 2, 1, 3]).unwrap());
            views::attention_backward(
                q,
                inputs,
                out.shaped(shape).unwrap(),
                out_grad.shaped(shape).unwrap(),
                grads,
                &options,
            )
            .unwrap();
            assert_rounded::<T>(q, &read(q, &grad), &want_grad);
        }
    }
}

#[test]
fn a_few_queries_read_a_partly_filled_cache() {
    for q in &queues() {
        for (queries, size, filled) in [(1, 8, [140, 1]), (3, 72, [2, 133]), (1, 5, [0, 7])] {
            let case = Case { len: 140, queries, size, filled, mask: CausalFromEnd };
            case.check::<f32>(q);
            case.check::<f16>(q);
        }
    }
}

#[test]
fn gradients_of_a_packed_qkv() {
    for q in &queues() {
        for (mask, filled) in [(AttentionMask::None, [19, 0]), (Causal, [19, 7]), (CausalFromEnd, [5, 19])] {
            Case { len: 19, queries: 19, size: 6, filled, mask }.check::<f32>(q);
        }
    }
}

/// Tensor cores take these sizes of heads.
#[test]
fn halves_in_several_tiles() {
    let q = &device();
    let len = if q.device().has_tensor_cores() { 300 } else { 20 };
    for (mask, size, filled) in
        [(AttentionMask::None, 64, [len, len / 3]), (Causal, 128, [len, len]), (CausalFromEnd, 64, [1, len - 1])]
    {
        Case { len, queries: len, size, filled, mask }.check::<bf16>(q);
        Case { len, queries: len / 2, size, filled, mask }.check::<f16>(q);
    }
}

#[test]
fn a_length_past_the_cache_is_a_fault() {
    for q in &queues() {
        let (one, mut out, lens) = (upload::<f32>(q, &[1.0; 8]), unwritten::<f32>(q, 8), q.upload(&[2]).unwrap());
        let (inputs, options) = ([one.shaped([1, 1, 1, 8]).unwrap(); 3], AttentionOptions::default().key_lens(&lens));
        let fault =
            views::attention(q, inputs, out.shaped_mut([1, 1, 1, 8]).unwrap(), &options).and_then(|()| q.finish());
        assert!(fault.unwrap_err().to_string().contains("key_lens"));
    }
}
