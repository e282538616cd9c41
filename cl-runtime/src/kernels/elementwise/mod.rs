//! Kernels that work on each element by itself.

mod arithmetic;
mod update;

pub use arithmetic::{add, add_in_place, axpy, div, div_in_place, mul, mul_in_place, scale, scale_in_place};
pub use arithmetic::{sub, sub_in_place};
use update::{update, update_from_one, update_from_two};

use super::arguments::same_lengths;
use crate::prelude::*;
use crate::{NumElement, Result};

/// `out[i] = f(x[i])`.
///
/// # Errors
/// [`Error::InvalidArgument`](crate::Error::InvalidArgument) if the lengths differ, as for every element-wise kernel.
pub fn map<T: Element, U: Element>(
    queue: &Queue,
    x: &Buffer<T>,
    out: &mut Buffer<U>,
    f: impl Closure<Target: Fn(T) -> U>,
) -> Result<()> {
    let _name = queue.named("map");
    same_lengths("map", &[("x", x.len()), ("out", out.len())])?;
    queue.overwrite_with(out, |out| update_from_one(queue, out, x, cl_closure!(|_, x| (f)(x))))
}

/// `x[i] = f(x[i])`.
pub fn map_in_place<T: Element>(queue: &Queue, x: &mut Buffer<T>, f: impl Closure<Target: Fn(T) -> T>) -> Result<()> {
    let _name = queue.named("map_in_place");
    update(queue, x, f)
}

/// `out[i] = f(x[i], y[i])`.
pub fn zip_map<T: Element, U: Element, V: Element>(
    queue: &Queue,
    x: &Buffer<T>,
    y: &Buffer<U>,
    out: &mut Buffer<V>,
    f: impl Closure<Target: Fn(T, U) -> V>,
) -> Result<()> {
    let _name = queue.named("zip_map");
    same_lengths("zip_map", &[("x", x.len()), ("y", y.len()), ("out", out.len())])?;
    queue.overwrite_with(out, |out| update_from_two(queue, out, x, y, cl_closure!(|_, x, y| (f)(x, y))))
}

/// `x[i] = f(x[i], y[i])`.
pub fn zip_map_in_place<T: Element, U: Element>(
    queue: &Queue,
    x: &mut Buffer<T>,
    y: &Buffer<U>,
    f: impl Closure<Target: Fn(T, U) -> T>,
) -> Result<()> {
    let _name = queue.named("zip_map_in_place");
    same_lengths("zip_map_in_place", &[("x", x.len()), ("y", y.len())])?;
    update_from_one(queue, x, y, f)
}

/// The backward step of a [`map`]: `lhs_grad[i] += out_grad[i] * derivative(lhs[i])`.
pub fn map_gradient<T: NumElement>(
    queue: &Queue,
    lhs: &Buffer<T>,
    lhs_grad: &mut Buffer<T>,
    out_grad: &Buffer<T>,
    derivative: impl Closure<Target: Fn(T) -> T>,
) -> Result<()> {
    let _name = queue.named("map_gradient");
    same_lengths("map_gradient", &[("lhs", lhs.len()), ("lhs_grad", lhs_grad.len()), ("out_grad", out_grad.len())])?;
    let add = cl_closure!(|sum: T, x: T, gradient: T| {
        let slope: T = (derivative)(x);
        T::from_wide(sum.to_wide() + gradient.to_wide() * slope.to_wide())
    });
    update_from_two(queue, lhs_grad, lhs, out_grad, add)
}
