//! Reductions of a buffer, or of each row or column of a matrix.

mod extremes;
mod moments;
mod norm;
mod passes;
mod plan;
mod share;
mod short;
#[cfg(test)]
mod tests;
pub mod to_host;

pub use extremes::{argmax, argmin, max, min};
pub use moments::{mean, mean_variance, variance};
pub use norm::norm;
pub use plan::Over;
use plan::Runs;
use share::{Chunk, fold_places};

use super::SumsInto;
use super::arguments::same_lengths;
use crate::prelude::*;
use crate::{NumElement, Result};

/// The sum, added in a tree. That of no elements is 0.
///
/// # Errors
/// [`Error::InvalidArgument`](crate::Error::InvalidArgument) if `x` or `out` does not fit `over`, as for every reduction.
pub fn sum<T: SumsInto<U>, U: Num>(queue: &Queue, x: &Buffer<T>, out: &mut Buffer<U>, over: Over) -> Result<()> {
    let _name = queue.named("sum");
    converted_sum(queue, "sum", x, out, over)
}

/// [`sum`] in any wider type.
pub fn sum_as<T: Num, U: Num + From<T>>(queue: &Queue, x: &Buffer<T>, out: &mut Buffer<U>, over: Over) -> Result<()> {
    let _name = queue.named("sum_as");
    converted_sum(queue, "sum_as", x, out, over)
}

fn converted_sum<T: NumElement, U: Num>(
    queue: &Queue,
    call: &'static str,
    x: &Buffer<T>,
    out: &mut Buffer<U>,
    over: Over,
) -> Result<()> {
    let runs = over.runs(queue, call, x.len(), out.len())?;
    fold(queue, (x, x), out, runs, U::ZERO, cl_closure!(|x: T, _| x.to_wide().cast::<U>()), cl_closure!(|a, b| a + b))
}

/// The sum of `x[i] * y[i]`.
pub fn dot<T: NumElement>(
    queue: &Queue,
    x: &Buffer<T>,
    y: &Buffer<T>,
    out: &mut Buffer<T::Wide>,
    over: Over,
) -> Result<()> {
    let _name = queue.named("dot");
    same_lengths("dot", &[("x", x.len()), ("y", y.len())])?;
    let runs = over.runs(queue, "dot", x.len(), out.len())?;
    fold(
        queue,
        (x, y),
        out,
        runs,
        <T::Wide as Num>::ZERO,
        cl_closure!(|x: T, y: T| x.to_wide() * y.to_wide()),
        cl_closure!(|a, b| a + b),
    )
}

/// The elements joined by `combine`, which must be associative and commutative, and leave a value as it is beside
/// `identity`.
pub fn reduce<T: Element>(
    queue: &Queue,
    x: &Buffer<T>,
    out: &mut Buffer<T>,
    over: Over,
    identity: T,
    combine: impl Closure<Target: Fn(T, T) -> T>,
) -> Result<()> {
    let _name = queue.named("reduce");
    let runs = over.runs(queue, "reduce", x.len(), out.len())?;
    fold(queue, (x, x), out, runs, identity, cl_closure!(|x, _| x), combine)
}

/// [`reduce`] of `f(x[i])`, without storing those.
pub fn map_reduce<T: Element, U: Element>(
    queue: &Queue,
    x: &Buffer<T>,
    out: &mut Buffer<U>,
    over: Over,
    f: impl Closure<Target: Fn(T) -> U>,
    identity: U,
    combine: impl Closure<Target: Fn(U, U) -> U>,
) -> Result<()> {
    let _name = queue.named("map_reduce");
    let runs = over.runs(queue, "map_reduce", x.len(), out.len())?;
    fold(queue, (x, x), out, runs, identity, cl_closure!(|x, _| (f)(x)), combine)
}

fn fold<T: Element, U: Element>(
    queue: &Queue,
    inputs: (&Buffer<T>, &Buffer<T>),
    out: &mut Buffer<U>,
    runs: Runs,
    identity: U,
    term: impl Closure<Target: Fn(T, T) -> U>,
    combine: impl Closure<Target: Fn(U, U) -> U>,
) -> Result<()> {
    #[allow(clippy::redundant_closure, reason = "on a device a captured closure can only be called")]
    let summarise = cl_closure!(|chunk: Chunk<T>| {
        fold_places(chunk.count, identity, |k| (term)(chunk.x[k], chunk.y[k]), |a, b| (combine)(a, b))
    });
    passes::run(queue, inputs, out, runs, identity, summarise, combine, cl_closure!(|total| total))
}

#[cl_fn]
fn widened<T: NumElement>(chunk: Chunk<T>) -> Chunk<T::Wide> {
    let Chunk { x, y, count, first, step } = chunk;
    Chunk { x: x.map(|x| x.to_wide()), y: y.map(|y| y.to_wide()), count, first, step }
}

#[cl_fn]
fn chunk_sum<T: Num>(chunk: Chunk<T>, term: impl Fn(T) -> T) -> T {
    fold_places(chunk.count, T::ZERO, |k| term(chunk.x[k]), |a, b| a + b)
}
