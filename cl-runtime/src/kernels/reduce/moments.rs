//! The mean and the variance.

use super::{Chunk, Over, Runs, chunk_sum, passes};
use crate::Result;
use crate::prelude::*;

/// The sum over the number of elements. That of no elements is NaN.
pub fn mean<T: Float>(queue: &Queue, x: &Buffer<T>, out: &mut Buffer<T>, over: Over) -> Result<()> {
    let runs = over.runs(queue, "mean", x.len(), out.len())?;
    let (count, summarise) = (runs.len.cast::<T>(), cl_closure!(|chunk: Chunk<T>| chunk_sum(chunk, |x| x)));
    passes::run(queue, (x, x), out, runs, T::ZERO, summarise, cl_closure!(|a, b| a + b), cl_closure!(|sum| sum / count))
}

/// The sum of squared distances from the mean, over `n - correction`: 0 for a population and 1 for a sample.
///
/// It reads `x` once, and loses no digits to a large mean. It is NaN if `n <= correction` or an element is not finite.
pub fn variance<T: Float>(
    queue: &Queue,
    x: &Buffer<T>,
    out: &mut Buffer<T>,
    over: Over,
    correction: usize,
) -> Result<()> {
    let runs = over.runs(queue, "variance", x.len(), out.len())?;
    let divisor = divisor::<T>(runs, correction);
    moments(queue, x, out, runs, cl_closure!(|[_, _, _, squares]| squares / divisor))
}

/// The mean and the [`variance`], from one reading of `x`. The mean is NaN if there is no element or one is not finite.
pub fn mean_variance<T: Float>(
    queue: &Queue,
    x: &Buffer<T>,
    out: &mut Buffer<[T; 2]>,
    over: Over,
    correction: usize,
) -> Result<()> {
    let runs = over.runs(queue, "mean_variance", x.len(), out.len())?;
    let divisor = divisor::<T>(runs, correction);
    let finish = cl_closure!(|[count, mean, rest, squares]: Moments<T>| {
        [if count == T::ZERO { T::NAN } else { mean + rest }, squares / divisor]
    });
    moments(queue, x, out, runs, finish)
}

fn divisor<T: Float>(runs: Runs, correction: usize) -> T {
    if runs.len > correction { (runs.len - correction).cast() } else { T::NAN }
}

/// The count, the mean, what rounding took from the mean, and the sum of squared distances from it.
type Moments<T> = [T; 4];

fn moments<T: Float, O: Element>(
    queue: &Queue,
    x: &Buffer<T>,
    out: &mut Buffer<O>,
    runs: Runs,
    finish: impl Closure<Target: Fn(Moments<T>) -> O>,
) -> Result<()> {
    let (summarise, combine) = (cl_closure!(|chunk: Chunk<T>| of_chunk(chunk)), cl_closure!(|a, b| merged::<T>(a, b)));
    passes::run(queue, (x, x), out, runs, [T::ZERO; 4], summarise, combine, finish)
}

/// Two passes, over the distances from the first element.
#[cl_fn]
fn of_chunk<T: Float>(chunk: Chunk<T>) -> Moments<T> {
    let (count, origin) = (chunk.count.cast::<T>(), chunk.x[0]);
    let offset = chunk_sum(chunk, |x| x - origin) / count;
    let squares = chunk_sum(chunk, |x| (x - origin - offset) * (x - origin - offset));
    rebased(count, origin, offset, squares)
}

/// Chan's formula.
#[cl_fn]
fn merged<T: Float>(a: Moments<T>, b: Moments<T>) -> Moments<T> {
    let ([count_a, mean_a, rest_a, squares_a], [count_b, mean_b, rest_b, squares_b]) = (a, b);
    if count_a == T::ZERO || count_b == T::ZERO {
        return if count_a == T::ZERO { b } else { a };
    }
    let (count, distance) = (count_a + count_b, (mean_b - mean_a) + (rest_b - rest_a));
    let shift = distance * (count_b / count);
    rebased(count, mean_a, rest_a + shift, squares_a + squares_b + distance * shift * count_a)
}

/// With a mean of exactly `origin + offset`, by Knuth's two-sum.
#[cl_fn]
fn rebased<T: Float>(count: T, origin: T, offset: T, squares: T) -> Moments<T> {
    let mean = origin + offset;
    let taken = mean - origin;
    [count, mean, (origin - (mean - taken)) + (offset - taken), squares]
}
