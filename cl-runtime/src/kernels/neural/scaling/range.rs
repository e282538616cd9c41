//! When a statistic has left the range of its type, and which *unit* to measure the elements in so that it does not.
//!
//! A unit is an exponent of an [`Extended`] number. Each element has a *rank*, and the greatest rank in a run decides
//! the unit of that run. A run that needs none has rank 0 and unit 0.

use super::statistic::{Exponentials, Moments, Statistic, Summary};
use crate::kernels::neural::extended::{Extended, scaled};
use crate::prelude::*;

#[cl_fn]
pub trait Range: Statistic {
    /// Whether the summary of a whole run has lost nothing that matters to overflow or underflow.
    fn is_sound<T: Float>(summary: Summary<T>, eps: T) -> bool;
    /// Whether any number of summaries like this one can be joined without overflow.
    fn has_headroom<T: Float>(summary: Summary<T>) -> bool;
    fn rank<T: Float>(x: Extended<T>) -> i32;
    fn unit(rank: i32) -> i32;
    /// The summary of the elements once they are [`scaled`] by `exponent`.
    fn rescaled<T: Float>(summary: Summary<T>, exponent: i32) -> Summary<T>;
    /// The factor of [`Statistic::scaling`], for a summary that is measured in `unit`.
    fn factor<T: Float>(summary: Summary<T>, unit: i32, eps: T) -> Extended<T>;
}

/// Only inputs that are products can be out of range. If the greatest is, then all that differ from it do so by too
/// much to get any weight. That still holds in a unit that leaves it above 2^64, so the terms need no correction.
#[cl_fn]
impl Range for Exponentials {
    /// The sum is NaN if an input has overflowed upward, and 0 if all have downward.
    fn is_sound<T: Float>(summary: Summary<T>, _eps: T) -> bool {
        summary.sum > T::ZERO
    }

    fn has_headroom<T: Float>(_summary: Summary<T>) -> bool {
        true
    }

    fn rank<T: Float>(x: Extended<T>) -> i32 {
        let unit = if x.narrow().is_finite() { 0 } else { x.exponent - 2 };
        if x.significand < T::ZERO { -unit } else { unit }
    }

    fn unit(rank: i32) -> i32 {
        rank.abs()
    }

    fn rescaled<T: Float>(summary: Summary<T>, exponent: i32) -> Summary<T> {
        Summary { center: scaled(summary.center, exponent), ..summary }
    }

    fn factor<T: Float>(summary: Summary<T>, _unit: i32, eps: T) -> Extended<T> {
        Extended::<T>::of(Exponentials::scaling(summary, eps).factor)
    }
}

/// The unit brings the greatest magnitude to between 1 and 2^32.
#[cl_fn]
impl Range for Moments {
    /// Underflow costs nothing where the variance is far above the subnormal numbers. Nor does it where `eps` is so
    /// large that the rounding of a subnormal mean moves no result by as much as the least normal number.
    fn is_sound<T: Float>(summary: Summary<T>, eps: T) -> bool {
        let least_variance = if eps < margin::<T>() { T::MIN_POSITIVE / margin::<T>() } else { T::ZERO };
        (summary.squares >= summary.count * least_variance) & (summary.squares + eps).is_finite()
    }

    fn has_headroom<T: Float>(summary: Summary<T>) -> bool {
        summary.center * summary.center + summary.squares <= T::MAX * margin::<T>()
    }

    fn rank<T: Float>(x: Extended<T>) -> i32 {
        x.exponent
    }

    fn unit(rank: i32) -> i32 {
        rank
    }

    fn rescaled<T: Float>(summary: Summary<T>, exponent: i32) -> Summary<T> {
        Summary {
            center: scaled(summary.center, exponent),
            count: summary.count,
            sum: scaled(summary.sum, exponent),
            squares: scaled(summary.squares, 2 * exponent),
        }
    }

    fn factor<T: Float>(summary: Summary<T>, unit: i32, eps: T) -> Extended<T> {
        let variance = Extended::<T>::of(Moments::offset_and_variance(summary).1);
        variance.plus(Extended::<T>::new(eps, -2 * unit)).inverse_root()
    }
}

/// 2^-46 in `f32`, which is less than one over any count.
#[cl_fn]
fn margin<T: Float>() -> T {
    T::EPSILON * T::EPSILON
}
