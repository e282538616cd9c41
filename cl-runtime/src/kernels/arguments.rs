//! The checks that the standard kernels make before they launch anything. A buffer is given by its name and length.

use crate::{Error, Float, Result};

/// Each buffer must hold an array with these `sides`.
pub(super) fn check_shape(call: &'static str, buffers: &[(&str, usize)], sides: &[usize]) -> Result<()> {
    let volume = if sides.contains(&0) { Some(0) } else { sides.iter().copied().try_fold(1, usize::checked_mul) };
    let Some((name, len)) = buffers.iter().find(|(_, len)| Some(*len) != volume) else { return Ok(()) };
    let shape = Vec::from_iter(sides.iter().map(usize::to_string)).join(" x ");
    Err(Error::invalid_argument(call, format!("`{name}` has {len} elements, but must have {shape}")))
}

pub(super) fn same_shape(call: &'static str, (name, shape): (&str, &[usize]), wanted: &[usize]) -> Result<()> {
    let reason = || format!("`{name}` has the shape {shape:?}, but must have {wanted:?}");
    if shape == wanted { Ok(()) } else { Err(Error::invalid_argument(call, reason())) }
}

/// Of `C = A B`, where `A` is `m` x `k`.
pub(super) fn check_factors(call: &'static str, [a, b, c]: [usize; 3], [m, n, k]: [usize; 3]) -> Result<()> {
    check_shape(call, &[("a", a)], &[m, k])?;
    check_shape(call, &[("b", b)], &[k, n])?;
    check_shape(call, &[("c", c)], &[m, n])
}

pub(super) fn same_lengths(call: &'static str, buffers: &[(&str, usize)]) -> Result<()> {
    buffers.iter().try_for_each(|&other| crate::error::check_lengths(call, other, buffers[0]))
}

/// For a kernel that counts elements in 32 bits.
pub(super) fn check_countable(call: &'static str, name: &str, len: usize) -> Result<()> {
    let reason = || format!("`{name}` has {len} elements, but can have at most 2^32 - 1");
    u32::try_from(len).map(drop).map_err(|_| Error::invalid_argument(call, reason()))
}

pub(super) fn check_eps<T: Float>(call: &'static str, eps: T) -> Result<()> {
    if (T::ZERO..T::INFINITY).contains(&eps) {
        return Ok(());
    }
    Err(Error::invalid_argument(call, format!("`eps` is {eps}, but must be finite and at least 0")))
}
