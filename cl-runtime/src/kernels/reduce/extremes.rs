//! The least and the greatest element, and where they are. A NaN beats every number.

use super::plan::CHUNK;
use super::{Chunk, Over, fold, passes, widened};
use crate::prelude::*;
use crate::{NumElement, Result};

/// The least element, or NaN if there is one.
///
/// # Errors
/// Also if there is no element to choose, as for [`max`], [`argmin`] and [`argmax`].
pub fn min<T: NumElement>(queue: &Queue, x: &Buffer<T>, out: &mut Buffer<T::Wide>, over: Over) -> Result<()> {
    let _name = queue.named("min");
    extreme::<T::Wide, T, false>(queue, "min", x, out, over)
}

/// The greatest element, or NaN if there is one.
pub fn max<T: NumElement>(queue: &Queue, x: &Buffer<T>, out: &mut Buffer<T::Wide>, over: Over) -> Result<()> {
    let _name = queue.named("max");
    extreme::<T::Wide, T, true>(queue, "max", x, out, over)
}

/// The index in the buffer, row or column of the first NaN, or else of the first of the least elements.
pub fn argmin<T: NumElement>(queue: &Queue, x: &Buffer<T>, out: &mut Buffer<usize>, over: Over) -> Result<()> {
    let _name = queue.named("argmin");
    position::<T::Wide, T, false>(queue, "argmin", x, out, over)
}

/// The index in the buffer, row or column of the first NaN, or else of the first of the greatest elements.
pub fn argmax<T: NumElement>(queue: &Queue, x: &Buffer<T>, out: &mut Buffer<usize>, over: Over) -> Result<()> {
    let _name = queue.named("argmax");
    position::<T::Wide, T, true>(queue, "argmax", x, out, over)
}

/// What beats nothing. The cast saturates for an integer.
fn worst<T: Num, const GREATEST: bool>() -> T {
    if GREATEST { f64::NEG_INFINITY.cast() } else { f64::INFINITY.cast() }
}

#[cl_fn]
#[expect(clippy::eq_op, reason = "the test for NaN that any `Num` has")]
fn beats<T: Num, const GREATEST: bool>(a: T, b: T) -> bool {
    let loses_or_ties = if GREATEST { a <= b } else { a >= b };
    !loses_or_ties & (b == b)
}

fn extreme<T: Num, S: NumElement<Wide = T>, const GREATEST: bool>(
    queue: &Queue,
    call: &'static str,
    x: &Buffer<S>,
    out: &mut Buffer<T>,
    over: Over,
) -> Result<()> {
    let runs = over.runs(queue, call, x.len(), out.len())?.nonempty(call)?;
    let better = cl_closure!(|a, b| if beats::<T, GREATEST>(b, a) { b } else { a });
    fold(queue, (x, x), out, runs, worst::<T, GREATEST>(), cl_closure!(|x: S, _| x.to_wide()), better)
}

/// An index, and then the bytes of the value there. A struct of the two would have padding, which no buffer can hold.
type Candidate = [usize; 3];

#[cl_fn]
fn candidate<T: Num>(index: usize, value: T) -> Candidate {
    let mut words = [0usize; 2];
    copy_bytes(as_bytes(&[value]), as_bytes_mut(&mut words), size_of::<T>());
    [index, words[0], words[1]]
}

#[cl_fn]
fn value_of<T: Num>(candidate: Candidate) -> T {
    let mut value = [T::ZERO];
    copy_bytes(as_bytes(&[candidate[1], candidate[2]]), as_bytes_mut(&mut value), size_of::<T>());
    value[0]
}

/// Unrolled, so that both sides can stay in registers.
#[cl_fn]
#[allow(clippy::manual_memcpy)]
fn copy_bytes(from: &[u8], to: &mut [u8], count: usize) {
    for at in 0..count {
        to[at] = from[at];
    }
}

#[cl_fn]
fn best_in_chunk<T: Num, const GREATEST: bool>(chunk: Chunk<T>) -> Candidate {
    let (mut place, mut best) = (0u32, chunk.x[0]);
    for k in 1..CHUNK {
        if beats::<T, GREATEST>(chunk.x[k], best) {
            (place, best) = (k as u32, chunk.x[k]);
        }
    }
    candidate(chunk.first + place as usize * chunk.step, best)
}

#[cl_fn]
fn better_candidate<T: Num, const GREATEST: bool>(a: Candidate, b: Candidate) -> Candidate {
    let (left, right) = (value_of::<T>(a), value_of::<T>(b));
    let takes_right = beats::<T, GREATEST>(right, left) | (!beats::<T, GREATEST>(left, right) & (b[0] < a[0]));
    candidate(if takes_right { b[0] } else { a[0] }, if takes_right { right } else { left })
}

fn position<T: Num, S: NumElement<Wide = T>, const GREATEST: bool>(
    queue: &Queue,
    call: &'static str,
    x: &Buffer<S>,
    out: &mut Buffer<usize>,
    over: Over,
) -> Result<()> {
    let runs = over.runs(queue, call, x.len(), out.len())?.nonempty(call)?;
    let summarise = cl_closure!(|chunk: Chunk<S>| best_in_chunk::<T, GREATEST>(widened(chunk)));
    let combine = cl_closure!(|a, b| better_candidate::<T, GREATEST>(a, b));
    let nobody = candidate(usize::MAX, worst::<T, GREATEST>());
    passes::run(queue, (x, x), out, runs, nobody, summarise, combine, cl_closure!(|best| best[0]))
}
