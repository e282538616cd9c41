//! The checks that every layer makes before it launches anything.

use crate::prelude::*;
use crate::{Error, Result};

/// Each of `buffers`, given by name and length, must hold an array with these `sides`.
pub(super) fn check_lengths(call: &'static str, buffers: &[(&str, usize)], sides: &[usize]) -> Result<()> {
    let volume = if sides.contains(&0) { Some(0) } else { sides.iter().copied().try_fold(1, usize::checked_mul) };
    let Some((name, len)) = buffers.iter().find(|(_, len)| Some(*len) != volume) else { return Ok(()) };
    let shape = Vec::from_iter(sides.iter().map(usize::to_string)).join(" x ");
    Err(Error::invalid_argument(call, format!("`{name}` has {len} elements, but must have {shape}")))
}

pub(super) fn check_eps<T: Float>(call: &'static str, eps: T) -> Result<()> {
    if (T::ZERO..T::INFINITY).contains(&eps) {
        return Ok(());
    }
    Err(Error::invalid_argument(call, format!("`eps` is {eps}, but must be finite and at least 0")))
}
