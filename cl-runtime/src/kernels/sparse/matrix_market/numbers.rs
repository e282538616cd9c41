//! Sizes, indices and values from their words.

use std::num::IntErrorKind;

use super::banner::Field;
use super::lines::quoted;
use crate::kernels::sparse::MAX_COUNT;
use crate::prelude::*;

/// A number of the size line.
pub(super) fn count(word: &str, what: &str) -> Result<u32, String> {
    match word.parse::<u32>() {
        Ok(count) if count as usize <= MAX_COUNT => Ok(count),
        Err(error) if *error.kind() != IntErrorKind::PosOverflow => {
            Err(format!("{} is not a number of {what}", quoted(word)))
        }
        _ => Err(format!("{} {what} are more than the limit of {MAX_COUNT}", quoted(word))),
    }
}

/// A row or column, which the file counts from 1 and the result from 0.
pub(super) fn index(word: &str, what: &str, count: u32) -> Result<u32, String> {
    match word.parse::<u32>() {
        Ok(index) if (1..=count).contains(&index) => Ok(index - 1),
        _ => Err(format!("{what} {} is not a whole number from 1 to {count}", quoted(word))),
    }
}

/// An entry's value, which `T` must be able to hold.
pub(super) fn value<T: Float>(word: &str, field: Field) -> Result<f64, String> {
    let value = word.parse().ok().or_else(|| fortran_real(word));
    let value = value.ok_or_else(|| format!("{} is not a number", quoted(word)))?;
    let spelled_in_digits = || word.contains(|c: char| c.is_ascii_digit());
    if !is_finite_as::<T>(value) && spelled_in_digits() {
        return Err(format!("{} is out of the range of {}", quoted(word), std::any::type_name::<T>()));
    }
    if field == Field::Integer && value.fract() != 0.0 {
        return Err(format!("{} is not an integer, which the banner says all values are", quoted(word)));
    }
    Ok(value)
}

pub(super) fn is_finite_as<T: Float>(value: f64) -> bool {
    value.cast::<T>().cast::<f64>().is_finite()
}

/// Fortran writes `1.5D+02`, and leaves the letter out before three digits: `1.5-102`.
fn fortran_real(word: &str) -> Option<f64> {
    let (mantissa, exponent) = word.split_once(['d', 'D']).or_else(|| {
        let (mantissa, exponent) = word.split_at_checked(word.len().checked_sub(4)?)?;
        (mantissa.contains('.') && exponent.starts_with(['+', '-'])).then_some((mantissa, exponent))
    })?;
    format!("{mantissa}e{exponent}").parse().ok()
}
