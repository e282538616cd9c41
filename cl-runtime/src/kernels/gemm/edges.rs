//! Vectors that may reach past the end of a slice or of a matrix's line.

use crate::prelude::*;

#[cl_fn]
pub(super) fn is_inside<T: Float, const N: usize>(line: &[T], at: usize) -> bool {
    at < line.len().saturating_sub(N - 1)
}

/// `line[at..at + N]`, or zeros if that reaches past the end.
#[cl_fn]
pub(super) fn load_or_zeros<T: Float, const N: usize>(line: &[T], at: usize) -> Vector<T, N>
where
    Lanes<N>: VectorWidth,
{
    if is_inside::<T, N>(line, at) { Vector::<T, N>::load(line, at) } else { Vector::<T, N>::splat(T::ZERO) }
}

/// Sets `line[at..at + N]` to `term + beta line`, up to the end.
#[cl_fn]
pub(super) fn update<T: Float, const N: usize>(line: &mut [T], at: usize, term: Vector<T, N>, beta: T)
where
    Lanes<N>: VectorWidth,
{
    if is_inside::<T, N>(line, at) {
        let result = if beta == T::ZERO { term } else { term + Vector::<T, N>::load(line, at) * beta };
        result.store(line, at);
    } else {
        for lane in 0..N - 1 {
            if let Some(place) = line.get_mut(at + lane) {
                *place = if beta == T::ZERO { term[lane] } else { term[lane] + beta * *place };
            }
        }
    }
}
