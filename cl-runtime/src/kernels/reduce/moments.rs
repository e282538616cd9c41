//! The mean and the variance.
//!
//! A sum can overflow where its quotient by the count would not. Both then use the elements times [`DOWN`], and undo
//! that factor in the result.

use super::{Chunk, Over, Runs, chunk_sum, passes, widened};
use crate::prelude::*;
use crate::{FloatElement, NumElement, Result};

/// 2^64, which is more than any count. Scaling by a power of two is exact.
const UP: f32 = (1u128 << 64) as f32;
const DOWN: f32 = 1.0 / UP;

/// The sum over the number of elements. That of no elements is NaN, and that of finite ones is finite.
pub fn mean<T: FloatElement>(queue: &Queue, x: &Buffer<T>, out: &mut Buffer<T::Wide>, over: Over) -> Result<()> {
    let _name = queue.named("mean");
    mean_of(queue, x, out, over.runs(queue, "mean", x.len(), out.len())?)
}

pub(super) fn mean_of<T: Float, S: NumElement<Wide = T>>(
    queue: &Queue,
    x: &Buffer<S>,
    out: &mut Buffer<T>,
    runs: Runs,
) -> Result<()> {
    let count = runs.len.cast::<T>();
    let summarise = cl_closure!(|chunk: Chunk<S>| plain_and_scaled_sum(widened(chunk)));
    let combine = cl_closure!(|a: [T; 2], b: [T; 2]| [a[0] + b[0], a[1] + b[1]]);
    let finish = cl_closure!(|[plain, scaled]: [T; 2]| {
        let mean = if plain.is_finite() { plain } else { scaled } / count;
        if plain.is_finite() { mean } else { unscaled_mean(mean) }
    });
    passes::run(queue, (x, x), out, runs, [T::ZERO; 2], summarise, combine, finish)
}

/// Making both keeps branches out of the loop over chunks, so a GPU can load several chunks at once.
#[cl_fn]
fn plain_and_scaled_sum<T: Float>(chunk: Chunk<T>) -> [T; 2] {
    [chunk_sum(chunk, |x| x), chunk_sum(chunk, |x| x * DOWN.cast::<T>())]
}

/// Rounding must not take the mean of finite elements past the largest number.
#[cl_fn]
fn unscaled_mean<T: Float>(mean: T) -> T {
    if mean.is_finite() { (mean * UP.cast::<T>()).max(T::MIN).min(T::MAX) } else { mean }
}

/// The sum of squared distances from the mean, over `n - correction`: 0 for a population and 1 for a sample.
///
/// It reads `x` once, and loses no digits to a large mean. It is NaN if `n <= correction` or an element is not finite,
/// and overflows only where the result itself does.
pub fn variance<T: FloatElement>(
    queue: &Queue,
    x: &Buffer<T>,
    out: &mut Buffer<T::Wide>,
    over: Over,
    correction: usize,
) -> Result<()> {
    let _name = queue.named("variance");
    let runs = over.runs(queue, "variance", x.len(), out.len())?;
    let divisor = divisor::<T::Wide>(runs, correction);
    moments(queue, x, out, runs, cl_closure!(|moments| variance_from::<T::Wide>(moments, divisor)))
}

/// The mean and the [`variance`], from one reading of `x`. The mean is NaN if there is no element or one is not finite.
pub fn mean_variance<T: FloatElement>(
    queue: &Queue,
    x: &Buffer<T>,
    out: &mut Buffer<[T::Wide; 2]>,
    over: Over,
    correction: usize,
) -> Result<()> {
    let _name = queue.named("mean_variance");
    mean_variance_of(queue, x, out, over.runs(queue, "mean_variance", x.len(), out.len())?, correction)
}

pub(super) fn mean_variance_of<T: Float, S: NumElement<Wide = T>>(
    queue: &Queue,
    x: &Buffer<S>,
    out: &mut Buffer<[T; 2]>,
    runs: Runs,
    correction: usize,
) -> Result<()> {
    let divisor = divisor::<T>(runs, correction);
    moments(queue, x, out, runs, cl_closure!(|moments| [mean_from::<T>(moments), variance_from::<T>(moments, divisor)]))
}

fn divisor<T: Float>(runs: Runs, correction: usize) -> T {
    if runs.len > correction { (runs.len - correction).cast() } else { T::NAN }
}

/// The count, the mean, what rounding took from the mean, and the sum of squared distances from it.
///
/// Where those are of the elements times [`DOWN`], the count is negated.
type Moments<T> = [T; 4];

#[cl_fn]
fn mean_from<T: Float>([count, mean, rest, _]: Moments<T>) -> T {
    if count == T::ZERO {
        T::NAN
    } else if count < T::ZERO {
        unscaled_mean(mean + rest)
    } else {
        mean + rest
    }
}

#[cl_fn]
fn variance_from<T: Float>([count, _, _, squares]: Moments<T>, divisor: T) -> T {
    let factor = if count < T::ZERO { UP.cast::<T>() } else { T::ONE };
    squares / divisor * factor * factor
}

fn moments<T: Float, S: NumElement<Wide = T>, O: Element>(
    queue: &Queue,
    x: &Buffer<S>,
    out: &mut Buffer<O>,
    runs: Runs,
    finish: impl Closure<Target: Fn(Moments<T>) -> O>,
) -> Result<()> {
    let (summarise, combine) =
        (cl_closure!(|chunk: Chunk<S>| of_chunk(widened(chunk))), cl_closure!(|a, b| merged::<T>(a, b)));
    passes::run(queue, (x, x), out, runs, [T::ZERO; 4], summarise, combine, finish)
}

#[cl_fn]
fn of_chunk<T: Float>(chunk: Chunk<T>) -> Moments<T> {
    let plain = two_passes(chunk, |x| x);
    if plain[3].is_finite() { plain } else { marked_as_scaled(two_passes(chunk, |x| x * DOWN.cast::<T>())) }
}

/// The moments of each element's `value`, by the distances from the first.
#[cl_fn]
fn two_passes<T: Float>(chunk: Chunk<T>, value: impl Fn(T) -> T) -> Moments<T> {
    let (count, origin) = (chunk.count.cast::<T>(), value(chunk.x[0]));
    let offset = chunk_sum(chunk, |x| value(x) - origin) / count;
    let squares = chunk_sum(chunk, |x| (value(x) - origin - offset) * (value(x) - origin - offset));
    rebased(count, origin, offset, squares)
}

#[cl_fn]
fn merged<T: Float>(a: Moments<T>, b: Moments<T>) -> Moments<T> {
    if a[0] == T::ZERO || b[0] == T::ZERO {
        return if a[0] == T::ZERO { b } else { a };
    }
    let plain = chan(a, b);
    if (a[0] > T::ZERO) & (b[0] > T::ZERO) & plain[3].is_finite() {
        plain
    } else {
        marked_as_scaled(chan(scaled(a), scaled(b)))
    }
}

/// Chan's formula, for positive counts.
#[cl_fn]
fn chan<T: Float>(a: Moments<T>, b: Moments<T>) -> Moments<T> {
    let ([count_a, mean_a, rest_a, squares_a], [count_b, mean_b, rest_b, squares_b]) = (a, b);
    let (count, distance) = (count_a + count_b, (mean_b - mean_a) + (rest_b - rest_a));
    let shift = distance * (count_b / count);
    rebased(count, mean_a, rest_a + shift, squares_a + squares_b + distance * shift * count_a)
}

/// The moments of the elements times [`DOWN`], with a positive count.
#[cl_fn]
fn scaled<T: Float>([count, mean, rest, squares]: Moments<T>) -> Moments<T> {
    let factor = if count < T::ZERO { T::ONE } else { DOWN.cast::<T>() };
    [count.abs(), mean * factor, rest * factor, squares * factor * factor]
}

#[cl_fn]
fn marked_as_scaled<T: Float>([count, mean, rest, squares]: Moments<T>) -> Moments<T> {
    [-count, mean, rest, squares]
}

/// With a mean of exactly `origin + offset`, by Knuth's two-sum.
#[cl_fn]
fn rebased<T: Float>(count: T, origin: T, offset: T, squares: T) -> Moments<T> {
    let mean = origin + offset;
    let taken = mean - origin;
    [count, mean, (origin - (mean - taken)) + (offset - taken), squares]
}
