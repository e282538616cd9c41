//! The gradients of attention: on [tensor cores](super::tensor) where it can, and else by GEMM on stored scores.

use super::config::{Problem, Rows};
use super::tensor::{self, KEYS, Notes, QUERIES, VALUES, notes_per_head};
use super::views::{AttentionOptions, has_rows, suits_tensor_cores};
use crate::kernels::arguments::same_shape;
use crate::kernels::wide::is_half;
use crate::kernels::{MatrixLayout, gemm_strided, softmax, softmax_backward, views};
use crate::prelude::*;
use crate::{FloatElement, NumElement, Result, Shaped, ShapedMut};

const CALL: &str = "attention_backward";

/// Where [`attention_backward`] writes the gradients of the queries, the keys and the values.
pub enum AttentionGrads<'a, T> {
    /// Each has the shape of its input.
    Apart([ShapedMut<'a, T, 4>; 3]),
    /// One view whose axis 1 has the heads of the queries, then those of the keys, then those of the values. That is the
    /// gradient of a packed QKV, for which the queries are as many as the keys.
    Packed(ShapedMut<'a, T, 4>),
}

impl<T: Element> AttentionGrads<'_, T> {
    /// `shapes` are those of the three inputs.
    fn part(&mut self, which: usize, shapes: [[usize; 4]; 3]) -> Result<ShapedMut<'_, T, 4>> {
        let part = match self {
            Self::Apart(parts) => parts[which].view_mut(),
            Self::Packed(all) => {
                let ([batch, _, len, size], heads) = (shapes[0], shapes.map(|shape| shape[1]));
                same_shape(CALL, ("grads", &all.shape()), &[batch, heads.iter().sum(), len, size])?;
                let first = heads[..which].iter().sum();
                all.view_mut().slice_axis(1, first..first + heads[which], 1)?
            }
        };
        same_shape(CALL, (["query_grad", "key_grad", "value_grad"][which], &part.shape()), &shapes[which])
            .map(|()| part)
    }
}

type OnTensorCores<T, F> =
    fn(&Queue, [Shaped<T, 4>; 5], &Buffer<u32>, &mut AttentionGrads<T>, Problem<F>) -> Result<()>;

/// Writes the gradients of the inputs of [`attention`](super::views::attention), given its result and the gradient of that.
///
/// Keys and values past a sequence's length may hold anything, and get gradients of zero.
///
/// # Errors
/// As `attention`.
pub fn attention_backward<T: FloatElement>(
    queue: &Queue,
    [query, key, value]: [Shaped<'_, T, 4>; 3],
    out: Shaped<'_, T, 4>,
    out_grad: Shaped<'_, T, 4>,
    mut grads: AttentionGrads<'_, T>,
    options: &AttentionOptions,
) -> Result<()> {
    let _name = queue.named("attention_backward");
    let (shapes, no_lens) = ([query, key, value].map(|view| view.shape()), queue.zeros(0)?);
    let config = options.config::<T::Wide>(CALL, shapes, out.shape())?;
    same_shape(CALL, ("out_grad", &out_grad.shape()), &out.shape())?;
    let mut lies_in_rows = [query, key, value, out, out_grad].into_iter().all(has_rows);
    for which in 0..3 {
        lies_in_rows &= has_rows(grads.part(which, shapes)?.view());
    }
    if query.is_empty() || key.is_empty() {
        let zero = queue.zeros::<T>(1)?;
        return (0..3).try_for_each(|which| {
            views::copy(queue, zero.shaped([1])?.broadcast(shapes[which])?, grads.part(which, shapes)?)
        });
    }
    let (problem, key_lens) =
        (config.problem().on_views([query, key, value, out]), options.key_lens.unwrap_or(&no_lens));
    let on_tensor_cores: Option<OnTensorCores<T, T::Wide>> =
        const { if is_half::<T>() { Some(in_passes::<T::Wide, T, { tensor::ROWS }>) } else { None } };
    match on_tensor_cores.filter(|_| lies_in_rows && suits_tensor_cores(queue, &problem)) {
        Some(run) => run(queue, [query, key, value, out, out_grad], key_lens, &mut grads, problem),
        None => by_gemm(queue, [query, key, value, out_grad], key_lens, &mut grads, problem, config.factor().cast()),
    }
}

pub(super) fn in_passes<F: Float, T: NumElement<Wide = F>, const OWN: usize>(
    queue: &Queue,
    [query, key, value, out, out_grad]: [Shaped<T, 4>; 5],
    key_lens: &Buffer<u32>,
    grads: &mut AttentionGrads<T>,
    problem: Problem<F>,
) -> Result<()> {
    let (shapes, grad_rows) = ([query, key, value].map(|view| view.shape()), Rows::of(out_grad));
    let inputs =
        tensor::Inputs { matrices: [query, key, value, out_grad].map(|view| view.into_parts().0), grad_rows, key_lens };
    let mut notes = queue.zeros(problem.heads * notes_per_head(problem.query_len))?;
    let items = [problem.query_len * TEAM, problem.heads];
    note_dots(queue, items, out.into_parts().0, inputs.matrices[3], &mut notes, problem, grad_rows)?;
    let passes = [
        tensor::launch::<F, T, OWN, QUERIES, 2>,
        tensor::launch::<F, T, OWN, KEYS, 2>,
        tensor::launch::<F, T, OWN, VALUES, 1>,
    ];
    for (which, pass) in passes.into_iter().enumerate() {
        let grad = grads.part(which, shapes)?;
        let problem = Problem { out: Rows::of(grad.view()), ..problem };
        pass(queue, inputs, &mut notes, grad.into_parts().0, problem)?;
    }
    Ok(())
}

/// The work-items that share a row of the result.
const TEAM: usize = 8;

/// Notes each query's dot product of its result and the gradient of that. 64 divides the head size.
#[cl_kernel(group = [128, 1], link_late)]
fn note_dots<F: Float, T: NumElement<Wide = F>>(
    g: Group,
    out: &[T],
    grad: &[T],
    notes: &mut [Notes],
    problem: Problem<F>,
    grad_rows: Rows,
) {
    let (row, member, head) = ((global_id(0) / TEAM).min(problem.query_len - 1), global_id(0) % TEAM, global_id(1));
    let starts = (problem.out_start(head, row), problem.start_of(grad_rows, head, 1) + row * grad_rows.pitch);
    let mut dot = F::ZERO;
    for col in (8 * member..problem.head_size).step_by(8 * TEAM) {
        dot += (Vector::<T, 8>::load(out, starts.0 + col).to_wide()
            * Vector::<T, 8>::load(grad, starts.1 + col).to_wide())
        .sum();
    }
    #[unroll]
    for level in 0..3 {
        let other = g.shuffle_xor(dot, 1 << level);
        dot += other;
    }
    if global_id(0) == row * TEAM {
        notes[head * notes_per_head(problem.query_len) + row][1] = dot.cast();
    }
}

/// One sequence at a time, in the wide type. The heads that share their keys count as one with more queries.
fn by_gemm<F: Float, T: NumElement<Wide = F>>(
    queue: &Queue,
    inputs: [Shaped<T, 4>; 4],
    key_lens: &Buffer<u32>,
    grads: &mut AttentionGrads<T>,
    problem: Problem<F>,
    scale: F,
) -> Result<()> {
    let shapes = [0, 1, 2].map(|which| inputs[which].shape());
    let ([batch, heads, len, size], [_, key_heads, key_len, _]) = (shapes[0], shapes[1]);
    let rows = heads / key_heads * len;
    let stack = |rows: usize, cols: usize| MatrixLayout::new(rows, cols).batch(key_heads, rows * cols);
    let (of_queries, of_keys, of_scores) = (stack(rows, size), stack(key_len, size), stack(rows, key_len));
    let scores_len = (heads * len).saturating_mul(key_len);
    let (mut scores, mut weights, mut slopes) =
        (queue.zeros(scores_len)?, queue.zeros(scores_len)?, queue.zeros(scores_len)?);
    for sequence in 0..batch {
        let widened = |which: usize| {
            let view = inputs[which].index_axis::<3>(0, sequence)?;
            let mut wide = queue.zeros(view.len())?;
            widen_rows(queue, &mut wide, view, key_lens, problem, sequence, which == 1 || which == 2).map(|()| wide)
        };
        let (query, key, value, out_grad) = (widened(0)?, widened(1)?, widened(2)?, widened(3)?);
        gemm_strided(queue, &query, of_queries, &key, of_keys.transposed(), &mut scores, of_scores, scale, F::ZERO)?;
        mask_scores(queue, &mut scores, key_lens, problem, sequence)?;
        softmax(queue, &scores, &mut weights, heads * len, key_len)?;
        gemm_strided(
            queue,
            &out_grad,
            of_queries,
            &value,
            of_keys.transposed(),
            &mut slopes,
            of_scores,
            F::ONE,
            F::ZERO,
        )?;
        softmax_backward(queue, &weights, &slopes, &mut scores, heads * len, key_len)?;
        let products = [
            (&scores, of_scores, &key, of_keys, of_queries, scale),
            (&scores, of_scores.transposed(), &query, of_queries, of_keys, scale),
            (&weights, of_scores.transposed(), &out_grad, of_queries, of_keys, F::ONE),
        ];
        for (which, (a, a_layout, b, b_layout, layout, alpha)) in products.into_iter().enumerate() {
            let grad = grads.part(which, shapes)?.index_axis::<3>(0, sequence)?;
            let mut wide = queue.zeros(grad.len())?;
            gemm_strided(queue, a, a_layout, b, b_layout, &mut wide, layout, alpha, F::ZERO)?;
            views::map(queue, wide.shaped(grad.shape())?, grad, cl_closure!(|wide| T::from_wide(wide)))?;
        }
    }
    Ok(())
}

/// Rows of keys or values past the sequence's length become zeros.
#[cl_kernel(link_late)]
fn widen_rows<F: Float, T: NumElement<Wide = F>>(
    wide: &mut F,
    x: ArrayView<'_, T, 3>,
    key_lens: &[u32],
    problem: Problem<F>,
    sequence: usize,
    is_of_keys: bool,
) {
    let ([_, len, size], at) = (x.shape(), global_id(0));
    let is_hidden = is_of_keys && at / size % len >= problem.of_head(key_lens, sequence * problem.batch_heads).key_len;
    *wide = if is_hidden { F::ZERO } else { x[[at / size / len, at / size % len, at % size]].to_wide() };
}

#[cl_kernel(link_late)]
fn mask_scores<F: Float>(score: &mut F, key_lens: &[u32], problem: Problem<F>, sequence: usize) {
    let (query, key) = (global_id(0) / problem.key_len % problem.query_len, global_id(0) % problem.key_len);
    if key >= problem.of_head(key_lens, sequence * problem.batch_heads).seen_by(query) {
        *score = F::NEG_INFINITY;
    }
}
