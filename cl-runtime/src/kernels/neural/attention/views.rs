//! Attention on shaped views, and the choice of its kernel.

use super::config::{Problem, Rows};
use super::{AttentionConfig, AttentionMask, Plan, decode, lanes, serial, tensor};
use crate::kernels::arguments::{check_shape, same_shape};
use crate::kernels::fitting::{has_fast_ballots, is_cpu, is_vector_cpu, with_cooperating_items};
use crate::kernels::tensor::has_room;
use crate::kernels::views::{reading, updating};
use crate::kernels::wide::{as_type, as_type_mut, in_wide_type, is_half};
use crate::prelude::*;
use crate::{FloatElement, NumElement, Result, Shaped, ShapedMut};

/// Up to so many queries in a head share too little to be taken together.
const FEW_QUERIES: usize = 4;
/// With more keys than this for each group that is busy on a compute unit, several groups split a query's keys.
const MOST_UNSPLIT_KEYS: usize = 2048;

/// The settings of [`attention`] on views, which bring their own sizes.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct AttentionOptions<'a> {
    mask: AttentionMask,
    scale: Option<f64>,
    pub(super) key_lens: Option<&'a Buffer<u32>>,
}

impl<'a> AttentionOptions<'a> {
    /// Which keys a query sees, by default all.
    pub fn mask(self, mask: AttentionMask) -> Self {
        Self { mask, ..self }
    }

    /// What the dot products are multiplied by, by default `1 / sqrt(head_size)`.
    pub fn scale(self, scale: impl Into<f64>) -> Self {
        Self { scale: Some(scale.into()), ..self }
    }

    /// For each sequence of the batch, how many of its keys and values are in use. One past the view's is a fault.
    pub fn key_lens(self, key_lens: &'a Buffer<u32>) -> Self {
        Self { key_lens: Some(key_lens), ..self }
    }

    /// Checks the shapes of the queries, the keys and the values, and that of the result.
    pub(super) fn config<F: Float>(
        &self,
        call: &'static str,
        [query, key, value]: [[usize; 4]; 3],
        out: [usize; 4],
    ) -> Result<AttentionConfig> {
        let ([batch, heads, len, size], [_, key_heads, key_len, _]) = (query, key);
        let config =
            AttentionConfig::new(batch, heads, len, size).key_heads(key_heads).key_len(key_len).mask(self.mask);
        let config = self.scale.map_or(config, |scale| config.scale(scale));
        same_shape(call, ("key", &key), &config.key_shape())?;
        same_shape(call, ("value", &value), &key)?;
        same_shape(call, ("out", &out), &query)?;
        self.key_lens.map_or(Ok(()), |lens| check_shape(call, &[("key_lens", lens.len())], &[batch]))?;
        config.check::<F>().map(|()| config)
    }
}

/// [`attention`](crate::kernels::attention()) on views with the axes batch, head, position and column.
///
/// It reads them where they lie, so they can be parts of a packed QKV or of a cache. A view whose columns are not
/// neighbours is copied first.
///
/// # Errors
/// [`Error::InvalidArgument`](crate::Error::InvalidArgument) if the shapes do not fit, the key heads do not divide the
/// heads, or the scale is not finite.
pub fn attention<T: FloatElement>(
    queue: &Queue,
    [query, key, value]: [Shaped<'_, T, 4>; 3],
    mut out: ShapedMut<'_, T, 4>,
    options: &AttentionOptions,
) -> Result<()> {
    let _name = queue.named("attention");
    let (shapes, no_lens) = ([query, key, value].map(|view| view.shape()), queue.zeros(0)?);
    let config = options.config::<T::Wide>("attention", shapes, out.shape())?;
    let key_lens = options.key_lens.unwrap_or(&no_lens);
    if out.is_empty() {
        return Ok(());
    }
    let problem = config.problem();
    if ![query, key, value, out.view()].into_iter().all(has_rows) {
        return on_copies(queue, [query, key, value], out, |inputs, out| run(queue, inputs, key_lens, out, problem));
    }
    let problem = problem.on_views([query, key, value, out.view()]);
    let inputs = [query, key, value].map(|view| view.into_parts().0);
    let fills_buffer = out.len() == out.view().into_parts().0.len();
    let run_on = |out: &mut Buffer<T>| match run_in_place(queue, inputs, key_lens, out, problem) {
        Some(outcome) => outcome.map(|()| true),
        None => Ok(false),
    };
    let whole = out.view_mut().into_parts().0;
    if if fills_buffer { queue.overwrite_with(whole, run_on) } else { run_on(whole) }? {
        return Ok(());
    }
    on_copies(queue, [query, key, value], out, |inputs, out| run(queue, inputs, key_lens, out, config.problem()))
}

/// Runs `work` on buffers that have the views' elements in row-major order.
fn on_copies<T: Element>(
    queue: &Queue,
    [query, key, value]: [Shaped<'_, T, 4>; 3],
    out: ShapedMut<'_, T, 4>,
    work: impl FnOnce([&Buffer<T>; 3], &mut Buffer<T>) -> Result<()>,
) -> Result<()> {
    reading(queue, query, |query| {
        reading(queue, key, |key| {
            reading(queue, value, |value| updating(queue, out, |out| work([query, key, value], out)))
        })
    })
}

/// Whether each row of the view is a run of its own.
pub(super) fn has_rows<T>(view: Shaped<'_, T, 4>) -> bool {
    let [.., size] = view.shape();
    view.is_empty() || (size == 1 || view.into_parts().1.strides[3] == 1) && Rows::of(view).pitch >= size
}

pub(super) fn suits_tensor_cores<F>(queue: &Queue, problem: &Problem<F>) -> bool {
    has_room(queue.device()) && tensor::HEAD_SIZES.contains(&problem.head_size)
}

/// For buffers without gaps.
pub(super) fn run<F: Float, T: NumElement<Wide = F>>(
    queue: &Queue,
    inputs: [&Buffer<T>; 3],
    key_lens: &Buffer<u32>,
    out: &mut Buffer<T>,
    problem: Problem<F>,
) -> Result<()> {
    run_in_place(queue, inputs, key_lens, out, problem).unwrap_or_else(|| {
        in_wide_type(queue, inputs, out, |inputs, out| by_plan(queue, inputs, key_lens, out, problem))
    })
}

type Run<T, F> = fn(&Queue, [&Buffer<T>; 3], &Buffer<u32>, &mut Buffer<T>, Problem<F>) -> Result<()>;

/// `None` for halves that no kernel of this device takes. It has then done nothing.
fn run_in_place<F: Float, T: NumElement<Wide = F>>(
    queue: &Queue,
    inputs @ [query, key, value]: [&Buffer<T>; 3],
    key_lens: &Buffer<u32>,
    out: &mut Buffer<T>,
    problem: Problem<F>,
) -> Option<Result<()>> {
    let (device, has_few) = (queue.device(), problem.query_len <= FEW_QUERIES);
    if is_cpu(queue) {
        let strips = if has_few || !is_vector_cpu(queue) { 0 } else { lanes::strips(device, &problem) };
        return Some(match strips {
            0 => serial::attend_serially(queue, query, key, value, key_lens, out, problem),
            _ => lanes::attend_in_lanes(queue, query, key, value, key_lens, out, problem, strips),
        });
    }
    let is_spread = problem.heads * problem.query_len >= device.compute_units() || problem.key_len <= MOST_UNSPLIT_KEYS;
    let suits_teams = problem.is_aligned_to(decode::RUN) && problem.head_size <= decode::MOST_HEAD_SIZE;
    let has_teams = has_fast_ballots(queue) && device.max_group_size() >= decode::GROUP;
    if has_few && (is_spread || is_half::<T>()) && suits_teams && has_teams {
        return Some(decode::attend_by_teams(queue, query, key, value, key_lens, out, problem, problem.head_size));
    }
    let on_tensor_cores: Option<Run<T, F>> =
        const { if is_half::<T>() { Some(tensor::forward::<F, T, { tensor::ROWS }>) } else { None } };
    match on_tensor_cores {
        Some(forward) => suits_tensor_cores(queue, &problem).then(|| forward(queue, inputs, key_lens, out, problem)),
        None => Some(by_plan(
            queue,
            [as_type(query)?, as_type(key)?, as_type(value)?],
            key_lens,
            as_type_mut(out)?,
            problem,
        )),
    }
}

fn by_plan<F: Float>(
    queue: &Queue,
    [query, key, value]: [&Buffer<F>; 3],
    key_lens: &Buffer<u32>,
    out: &mut Buffer<F>,
    problem: Problem<F>,
) -> Result<()> {
    with_cooperating_items(queue, |most| {
        Plan::choose(queue.device(), most, &problem).kernel()(queue, query, key, value, key_lens, out, problem)
    })
}
