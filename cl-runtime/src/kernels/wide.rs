//! Running a kernel for `f32` or `f64` on buffers that may hold halves.

use std::any::Any;

use super::map;
use super::scratch::scratch;
use crate::prelude::*;
use crate::{NumElement, Result};

/// Whether the type is `f16` or `bf16`. In a constant, a choice by this links only the kernels that are chosen.
pub(super) const fn is_half<T: NumElement>() -> bool {
    size_of::<T>() < size_of::<T::Wide>()
}

/// The buffer, if `U` is the type of its elements.
pub(super) fn as_type<T: Element, U: Element>(buffer: &Buffer<T>) -> Option<&Buffer<U>> {
    (buffer as &dyn Any).downcast_ref()
}

pub(super) fn as_type_mut<T: Element, U: Element>(buffer: &mut Buffer<T>) -> Option<&mut Buffer<U>> {
    (buffer as &mut dyn Any).downcast_mut()
}

type Conversion<A, B> = fn(&Queue, &Buffer<A>, &mut Buffer<B>) -> Result<()>;

fn widen<T: NumElement>(queue: &Queue, x: &Buffer<T>, wide: &mut Buffer<T::Wide>) -> Result<()> {
    map(queue, x, wide, cl_closure!(|x: T| x.to_wide()))
}

fn narrow<T: NumElement>(queue: &Queue, wide: &Buffer<T::Wide>, x: &mut Buffer<T>) -> Result<()> {
    map(queue, wide, x, cl_closure!(|wide| T::from_wide(wide)))
}

/// Runs `work`, which overwrites its output, on the buffers themselves or on wide copies of them.
pub(super) fn in_wide_type<T: NumElement, const N: usize>(
    queue: &Queue,
    inputs: [&Buffer<T>; N],
    out: &mut Buffer<T>,
    work: impl FnOnce([&Buffer<T::Wide>; N], &mut Buffer<T::Wide>) -> Result<()>,
) -> Result<()> {
    let conversions: Option<(Conversion<T, _>, Conversion<_, T>)> =
        const { if is_half::<T>() { Some((widen::<T>, narrow::<T>)) } else { None } };
    let Some((widen, narrow)) = conversions else {
        const WIDE: &str = "it is its own wide type";
        return work(inputs.map(|x| as_type(x).expect(WIDE)), as_type_mut(out).expect(WIDE));
    };
    let mut copies = Vec::new();
    for x in inputs {
        widen(queue, x, copies.push_mut(scratch(queue, x.len())?))?;
    }
    let mut wide = queue.zeros(out.len())?;
    work(std::array::from_fn(|at| &copies[at]), &mut wide)?;
    narrow(queue, &wide, out)
}
