//! Scaled dot-product attention. The scores are made a block at a time and never stored: each query keeps the greatest
//! score so far, and rescales its sums when that grows. Results that this cannot get right come from [`fallback`].

mod backward;
mod config;
mod decode;
#[cfg(test)]
mod extreme_tests;
mod fallback;
mod lanes;
mod serial;
mod slabs;
mod splits;
mod tensor;
#[cfg(test)]
mod tests;
mod tiles;
mod views;
mod weights;

use crate::kernels::arguments::check_shape;
use crate::kernels::fitting::Strengths;
use crate::prelude::*;
use crate::{Device, FloatElement, Result};
pub use backward::{AttentionGrads, attention_backward};
use config::Problem;
pub use config::{AttentionConfig, AttentionMask};
use slabs::PADDING;
pub use views::{AttentionOptions, attention as attention_on_views};

/// `softmax(scale * query * key^T) * value` for each head of each batch, without ever storing the scores.
///
/// `query` and `out` are `batch` x `heads` x `query_len` x `head_size`, and `key` and `value` are `batch` x `key_heads`
/// x `key_len` x `head_size`. A query that sees no key, or whose scores are all `-inf`, gives zeros. Finite input
/// gives a finite result, and the keys and values that the mask hides from a query may hold anything.
///
/// # Errors
/// [`Error::InvalidArgument`](crate::Error::InvalidArgument) if a buffer's length does not fit the sizes, the key
/// heads do not divide the heads, or the scale is not finite.
pub fn attention<T: FloatElement>(
    queue: &Queue,
    query: &Buffer<T>,
    key: &Buffer<T>,
    value: &Buffer<T>,
    out: &mut Buffer<T>,
    config: &AttentionConfig,
) -> Result<()> {
    let _name = queue.named("attention");
    config.check::<T::Wide>()?;
    check_shape("attention", &[("query", query.len()), ("out", out.len())], &config.query_shape())?;
    check_shape("attention", &[("key", key.len()), ("value", value.len())], &config.key_shape())?;
    if out.is_empty() {
        return Ok(());
    }
    queue.overwrite_with(out, |out| views::run(queue, [query, key, value], &queue.zeros(0)?, out, config.problem()))
}

type Kernel<T> = fn(&Queue, &Buffer<T>, &Buffer<T>, &Buffer<T>, &Buffer<u32>, &mut Buffer<T>, Problem<T>) -> Result<()>;

/// A kernel for `f32` or `f64` on a GPU.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Plan {
    /// Tiles of 128 queries by 64 keys.
    Tall,
    /// 64 by 128.
    Wide,
    /// 32 by 64, with half as many sums for each work-item, and any head size.
    Small,
    /// 64 by 64, with half as many sums again, for GPUs with few registers.
    Lean,
    Serial,
}

impl Plan {
    /// A group may have `items` work-items.
    fn choose<T: Float>(device: &Device, items: usize, problem: &Problem<T>) -> Self {
        let fits = |quads, runs, height, width| {
            tiles::items(quads, runs, height, width) <= items
                && tiles::local_elements(height, width) * size_of::<T>() < device.local_memory()
        };
        let (large, height, width) =
            if problem.head_size <= 64 { (Self::Tall, 128, 64) } else { (Self::Wide, 64, 128) };
        // The sums of a large tile fill the registers in f32.
        let suits_large = size_of::<T>() == 4
            && problem.is_aligned_to(4)
            && problem.query_len > height / 2
            && 2 * tiles::groups(problem, height, width) >= device.compute_units();
        let has_many_registers = Strengths::of(device).has_many_registers;
        if !has_many_registers && fits(1, 1, 64, 64) {
            Self::Lean
        } else if has_many_registers && suits_large && fits(2, 2, height, width) {
            large
        } else if fits(1, 2, 32, 64) {
            Self::Small
        } else {
            Self::Serial
        }
    }

    fn kernel<T: Float>(self) -> Kernel<T> {
        match self {
            Self::Tall => tiles::launch::<T, 2, 2, 8, { 128 + PADDING }, { 64 + PADDING }, true>,
            Self::Wide => tiles::launch::<T, 2, 2, 8, { 64 + PADDING }, { 128 + PADDING }, true>,
            Self::Small => tiles::launch::<T, 1, 2, 8, { 32 + PADDING }, { 64 + PADDING }, false>,
            Self::Lean => tiles::launch::<T, 1, 1, 4, { 64 + PADDING }, { 64 + PADDING }, false>,
            Self::Serial => serial::attend_serially::<T, T>,
        }
    }
}
