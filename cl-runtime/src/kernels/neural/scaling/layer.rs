//! What sets the layers apart: their statistic, and what they do with their other two buffers, `a` and `b`.

use super::range::Range;
use super::statistic::{Exponentials, Moments};
use crate::kernels::neural::extended::Extended;
use crate::prelude::*;

/// `input` and `output` take any index, so that a work-item can start all its loads before it waits for one.
#[cl_fn]
pub trait Layer: ClType {
    type Statistic: Range;
    /// Whether finite input can take the statistic out of range. If not, the kernels have no test and no fallback.
    const NEEDS_FALLBACK: bool;

    /// The part of `a` or `b` for `len` elements, of which the first is at `start` in the buffer and `col` in its row.
    fn part_of<T: Float>(operand: &[T], _start: usize, _col: usize, _len: usize) -> &[T] {
        operand
    }

    /// The element that the statistic sees.
    fn input<T: Float>(x: &[T], _a: &[T], at: usize) -> T {
        padded(x, at)
    }

    /// The same without overflow.
    fn extended_input<T: Float>(x: &[T], _a: &[T], at: usize) -> Extended<T> {
        Extended::<T>::of(x[at])
    }

    fn output<T: Float>(scaled: T, _a: &[T], _b: &[T], _at: usize) -> T {
        scaled
    }
}

/// As much of `x[start..start + len]` as there is. `len` fits 16 bits, and saying so keeps the indices narrow.
#[cl_fn]
fn window<T: Float>(x: &[T], start: usize, len: usize) -> &[T] {
    let start = start.min(x.len());
    &x[start..][..usize::from(len.min(x.len() - start) as u16)]
}

#[cl_fn]
fn padded<T: Float>(x: &[T], at: usize) -> T {
    if at < x.len() { x[at] } else { T::ZERO }
}

#[derive(Clone, Copy, ClType)]
pub struct Softmax;

#[cl_fn]
impl Layer for Softmax {
    type Statistic = Exponentials;
    const NEEDS_FALLBACK: bool = false;
}

#[derive(Clone, Copy, ClType)]
pub struct ElementwiseAttention;

#[cl_fn]
impl Layer for ElementwiseAttention {
    type Statistic = Exponentials;
    const NEEDS_FALLBACK: bool = true;

    fn part_of<T: Float>(per_element: &[T], start: usize, _col: usize, len: usize) -> &[T] {
        window(per_element, start, len)
    }

    fn input<T: Float>(query: &[T], key: &[T], at: usize) -> T {
        padded(query, at) * padded(key, at)
    }

    fn extended_input<T: Float>(query: &[T], key: &[T], at: usize) -> Extended<T> {
        Extended::<T>::of(query[at]).times(Extended::<T>::of(key[at]))
    }

    fn output<T: Float>(weight: T, _key: &[T], value: &[T], at: usize) -> T {
        weight * padded(value, at)
    }
}

#[derive(Clone, Copy, ClType)]
pub struct Normalize;

#[cl_fn]
impl Layer for Normalize {
    type Statistic = Moments;
    const NEEDS_FALLBACK: bool = true;
}

#[derive(Clone, Copy, ClType)]
pub struct LayerNorm;

#[cl_fn]
impl Layer for LayerNorm {
    type Statistic = Moments;
    const NEEDS_FALLBACK: bool = true;

    fn part_of<T: Float>(per_column: &[T], _start: usize, col: usize, len: usize) -> &[T] {
        window(per_column, col, len)
    }

    fn output<T: Float>(normal: T, scale: &[T], shift: &[T], at: usize) -> T {
        // Fused, since the product alone may overflow.
        normal.mul_add(padded(scale, at), padded(shift, at))
    }
}

/// The inputs at `first`, `first + stride` and so on.
#[cl_fn]
pub fn gather<T: Float, L: Layer, const N: usize>(x: &[T], a: &[T], first: usize, stride: usize) -> [T; N] {
    let (mut values, mut at) = ([T::ZERO; N], first);
    for i in 0..N {
        values[i] = L::input(x, a, at);
        at += stride;
    }
    values
}
