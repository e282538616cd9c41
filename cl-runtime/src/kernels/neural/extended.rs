//! Floats with the digits of `T` and an exponent of their own, so that they neither overflow nor underflow.
//!
//! The layers compute in `T` and test the result. Only where that has left the range of `T` do they compute again with
//! these, which are many times slower. Inside that range both round alike.

use crate::prelude::*;

/// 2^32: the product of two significands fits `f32`, with room for a long sum of them.
const RADIX: f32 = (1u64 << 32) as f32;
/// Past the exponent of any finite number that the layers make. Zero has its negative, and what is not finite has
/// this, so exponents order all numbers by magnitude.
const LIMIT: i32 = 1 << 16;

/// `significand * RADIX^exponent`. The significand's magnitude is from 1 to below `RADIX`, or it is 0 or not finite.
#[derive(Clone, Copy, ClType)]
pub struct Extended<T> {
    pub significand: T,
    pub exponent: i32,
}

/// `x * RADIX^exponent`, which is exact unless it overflows or underflows.
#[cl_fn]
pub fn scaled<T: Float>(mut x: T, mut exponent: i32) -> T {
    let factor = if exponent < 0 { (1.0 / RADIX).cast::<T>() } else { RADIX.cast::<T>() };
    while (exponent != 0) & (x != T::ZERO) & x.is_finite() {
        x *= factor;
        exponent -= exponent.signum();
    }
    x
}

#[cl_fn]
impl<T: Float> Extended<T> {
    pub fn of(x: T) -> Self {
        Self::new(x, 0)
    }

    /// Takes any significand.
    pub fn new(mut significand: T, mut exponent: i32) -> Self {
        while (significand != T::ZERO) & significand.is_finite() {
            let is_small = significand.abs() < T::ONE;
            if !is_small & (significand.abs() < RADIX.cast::<T>()) {
                return Self { significand, exponent };
            }
            significand *= if is_small { RADIX.cast::<T>() } else { (1.0 / RADIX).cast::<T>() };
            exponent += if is_small { -1 } else { 1 };
        }
        Self { significand, exponent: if significand == T::ZERO { -LIMIT } else { LIMIT } }
    }

    /// The nearest `T`, which may be 0 or an infinity.
    pub fn narrow(self) -> T {
        self.in_unit(0)
    }

    /// The same for a mean of numbers of `T`, which only rounding can have taken past the largest one.
    pub fn narrow_mean(self) -> T {
        if self.significand.is_finite() { self.narrow().max(T::MIN).min(T::MAX) } else { self.significand }
    }

    /// `self / RADIX^unit`.
    pub fn in_unit(self, unit: i32) -> T {
        scaled(self.significand, self.exponent - unit)
    }

    pub fn plus(self, other: Self) -> Self {
        let unit = self.exponent.max(other.exponent);
        Self::new(self.in_unit(unit) + other.in_unit(unit), unit)
    }

    pub fn minus(self, other: Self) -> Self {
        self.plus(Self { significand: -other.significand, ..other })
    }

    pub fn times(self, other: Self) -> Self {
        Self::new(self.significand * other.significand, self.exponent + other.exponent)
    }

    /// `1 / sqrt(self)`, but 0 for 0.
    pub fn inverse_root(self) -> Self {
        let half = self.exponent >> 1;
        let root = self.in_unit(2 * half).sqrt();
        Self::new(if root == T::ZERO { T::ZERO } else { root.recip() }, -half)
    }
}
