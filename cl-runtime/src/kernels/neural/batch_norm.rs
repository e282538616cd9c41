//! Batch norm, in training and in inference.

use super::extended::{Extended, scaled};
use super::scaling::{ExtendedScaling, Layout, Moments, Normalize, Range, RankedSummary};
use super::scaling::{apply, new_table, summarize_channels};
use crate::kernels::arguments::{check_eps, check_shape};
use crate::kernels::wide::in_wide_type;
use crate::prelude::*;
use crate::{Error, FloatElement, Result};

/// Batch norm in training, as `torch.nn.BatchNorm2d` and its kin compute it.
///
/// `x` and `y` are `batch` x `channels` x `spatial`, and the other buffers have an element for each channel. A channel
/// is normalised by its mean and biased variance, then multiplied by `scale`, and `shift` is added. Each running
/// estimate becomes `(1 - momentum) * old + momentum * new`, where the new variance is the unbiased one. An empty `x`
/// leaves them as they are.
///
/// # Errors
/// [`Error::InvalidArgument`] if a buffer's length does not fit the sizes, `momentum` is not from 0 to 1, `eps` is
/// negative or not finite, or a channel has just one element and so no unbiased variance.
#[expect(clippy::too_many_arguments, reason = "those of PyTorch, and the sizes")]
pub fn batch_norm<T: FloatElement>(
    queue: &Queue,
    x: &Buffer<T>,
    scale: &Buffer<T::Wide>,
    shift: &Buffer<T::Wide>,
    running_mean: &mut Buffer<T::Wide>,
    running_variance: &mut Buffer<T::Wide>,
    y: &mut Buffer<T>,
    [batch, channels, spatial]: [usize; 3],
    momentum: T::Wide,
    eps: T::Wide,
) -> Result<()> {
    let _name = queue.named("batch_norm");
    const CALL: &str = "batch_norm";
    let layout = Layout { batch, channels, spatial };
    check(CALL, [x, y], [scale, shift, running_mean, running_variance], layout, eps)?;
    if !(<T::Wide>::ZERO..=<T::Wide>::ONE).contains(&momentum) {
        return Err(Error::invalid_argument(CALL, format!("`momentum` is {momentum}, but must be from 0 to 1")));
    }
    if x.is_empty() {
        return Ok(());
    }
    if x.len() == channels {
        return Err(Error::invalid_argument(CALL, "training needs at least 2 elements in each channel, not 1"));
    }
    overwriting(queue, x, y, |x, y| {
        queue.update_with(running_mean, |running_mean| {
            queue.update_with(running_variance, |running_variance| {
                let mut table = summarize_channels::<T::Wide, Normalize>(queue, [x; 2], layout, eps)?;
                learn_channels(queue, &mut table, scale, shift, running_mean, running_variance, momentum, eps)?;
                apply::<T::Wide, Normalize>(queue, [x; 3], &table, y, layout)
            })
        })
    })
}

/// Batch norm in inference: as [`batch_norm`], but by the running estimates, which it does not change.
///
/// # Errors
/// [`Error::InvalidArgument`] if a buffer's length does not fit the sizes, or `eps` is negative or not finite.
#[expect(clippy::too_many_arguments, reason = "those of PyTorch, and the sizes")]
pub fn batch_norm_inference<T: FloatElement>(
    queue: &Queue,
    x: &Buffer<T>,
    scale: &Buffer<T::Wide>,
    shift: &Buffer<T::Wide>,
    running_mean: &Buffer<T::Wide>,
    running_variance: &Buffer<T::Wide>,
    y: &mut Buffer<T>,
    [batch, channels, spatial]: [usize; 3],
    eps: T::Wide,
) -> Result<()> {
    let _name = queue.named("batch_norm_inference");
    let layout = Layout { batch, channels, spatial };
    check("batch_norm_inference", [x, y], [scale, shift, running_mean, running_variance], layout, eps)?;
    if x.is_empty() {
        return Ok(());
    }
    overwriting(queue, x, y, |x, y| {
        let mut table = new_table(queue, channels)?;
        recall_channels(queue, &mut table, scale, shift, running_mean, running_variance, eps)?;
        apply::<T::Wide, Normalize>(queue, [x; 3], &table, y, layout)
    })
}

/// Runs `work` in the wide type.
fn overwriting<T: FloatElement>(
    queue: &Queue,
    x: &Buffer<T>,
    y: &mut Buffer<T>,
    work: impl FnOnce(&Buffer<T::Wide>, &mut Buffer<T::Wide>) -> Result<()>,
) -> Result<()> {
    in_wide_type(queue, [x], y, |[x], y| queue.overwrite_with(y, |y| work(x, y)))
}

fn check<T: FloatElement>(
    call: &'static str,
    [x, y]: [&Buffer<T>; 2],
    per_channel: [&Buffer<T::Wide>; 4],
    Layout { batch, channels, spatial }: Layout,
    eps: T::Wide,
) -> Result<()> {
    check_shape(call, &[("x", x.len()), ("y", y.len())], &[batch, channels, spatial])?;
    let names = ["scale", "shift", "running_mean", "running_variance"];
    check_shape(call, &Vec::from_iter(names.into_iter().zip(per_channel.map(Buffer::len))), &[channels])?;
    check_eps(call, eps)
}

/// Turns each channel's summary into its scaling.
#[cl_kernel(link_late)]
fn learn_channels<T: Float>(
    table: &mut [Vector<T, 4>],
    scale: &T,
    shift: &T,
    running_mean: &mut T,
    running_variance: &mut T,
    momentum: T,
    eps: T,
) {
    let RankedSummary { summary, rank } = RankedSummary::<T>::load(table, global_id(0));
    let (unit, (offset, variance)) = (Moments::unit(rank), Moments::offset_and_variance(summary));
    let mean = Extended::<T>::new(summary.center + offset, unit);
    let unbiased = Extended::<T>::new(variance * (summary.count / (summary.count - T::ONE)), 2 * unit);
    *running_mean = blend(*running_mean, mean, momentum).narrow_mean();
    *running_variance = blend(*running_variance, unbiased, momentum).narrow();
    let factor = Extended::<T>::of(*scale).times(Moments::factor(summary, unit, eps));
    ExtendedScaling::<T>::new(unit, summary.center, offset, factor, *shift).store(table, global_id(0));
}

#[cl_fn]
fn blend<T: Float>(old: T, new: Extended<T>, momentum: T) -> Extended<T> {
    Extended::<T>::of((T::ONE - momentum) * old).plus(Extended::<T>::of(momentum).times(new))
}

#[cl_kernel(link_late)]
fn recall_channels<T: Float>(table: &mut [Vector<T, 4>], scale: &T, shift: &T, mean: &T, variance: &T, eps: T) {
    // Measured in the next unit, no difference from the mean overflows.
    let unit = i32::from((mean.abs() + T::MAX).is_infinite());
    let inverse_deviation = Extended::<T>::of(*variance).plus(Extended::<T>::of(eps)).inverse_root();
    let factor = Extended::<T>::new(*scale, unit).times(inverse_deviation);
    ExtendedScaling::<T>::new(unit, scaled(*mean, -unit), T::ZERO, factor, *shift).store(table, global_id(0));
}
