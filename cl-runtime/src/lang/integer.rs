//! The arithmetic methods that all integer types have.

use cl_macros::builtin;

use super::arithmetic::{
    add_overflows, checks_overflow, div_overflows, mul_overflows, quotient, remainder, sub_overflows,
};
use super::number::Integer;

#[builtin]
pub fn unless<T>((value, overflowed): (T, bool)) -> Option<T> {
    if overflowed { None } else { Some(value) }
}

#[builtin]
pub fn saturated<T: Integer>((value, overflowed): (T, bool), downwards: bool) -> T {
    match (overflowed, downwards) {
        (false, _) => value,
        (true, true) => T::MIN,
        (true, false) => T::MAX,
    }
}

#[builtin]
fn divides<T: Integer>(a: T, b: T) -> bool {
    b != T::ZERO && !div_overflows(a, b)
}

#[builtin]
pub fn is_negative<T: Integer>(number: T) -> bool {
    number < T::ZERO
}

#[builtin]
pub fn is_positive<T: Integer>(number: T) -> bool {
    number > T::ZERO
}

#[builtin]
pub fn signum<T: Integer>(number: T) -> T {
    (is_positive(number) as i8).wrapping_sub(is_negative(number) as i8).cast()
}

#[builtin]
pub fn wrapping_abs<T: Integer>(number: T) -> T {
    if is_negative(number) { number.wrapping_neg() } else { number }
}

#[builtin(extension)]
impl<T: Integer> IntegerMethods for T {
    fn overflowing_add(self, other: T) -> (T, bool) {
        (self.wrapping_add(other), add_overflows(self, other))
    }

    fn overflowing_sub(self, other: T) -> (T, bool) {
        (self.wrapping_sub(other), sub_overflows(self, other))
    }

    fn overflowing_mul(self, other: T) -> (T, bool) {
        (self.wrapping_mul(other), mul_overflows(self, other))
    }

    fn overflowing_div(self, other: T) -> (T, bool) {
        if div_overflows(self, other) { (self, true) } else { (self / other, false) }
    }

    fn overflowing_rem(self, other: T) -> (T, bool) {
        if div_overflows(self, other) { (T::ZERO, true) } else { (self % other, false) }
    }

    fn overflowing_neg(self) -> (T, bool) {
        T::ZERO.overflowing_sub(self)
    }

    fn overflowing_pow(self, mut exponent: u32) -> (T, bool) {
        let (mut base, mut power, mut overflowed) = (self, T::ONE, false);
        while exponent > 0 {
            if exponent & 1 == 1 {
                overflowed |= mul_overflows(power, base);
                power = power.wrapping_mul(base);
            }
            exponent = exponent.wrapping_shr(1);
            overflowed |= exponent > 0 && mul_overflows(base, base);
            base = base.wrapping_mul(base);
        }
        (power, overflowed)
    }

    fn overflowing_div_euclid(self, other: T) -> (T, bool) {
        if div_overflows(self, other) { (self, true) } else { (self.div_euclid(other), false) }
    }

    fn overflowing_rem_euclid(self, other: T) -> (T, bool) {
        if div_overflows(self, other) { (T::ZERO, true) } else { (self.rem_euclid(other), false) }
    }

    fn checked_add(self, other: T) -> Option<T> {
        unless(self.overflowing_add(other))
    }

    fn checked_sub(self, other: T) -> Option<T> {
        unless(self.overflowing_sub(other))
    }

    fn checked_mul(self, other: T) -> Option<T> {
        unless(self.overflowing_mul(other))
    }

    fn checked_neg(self) -> Option<T> {
        unless(self.overflowing_neg())
    }

    fn checked_pow(self, exponent: u32) -> Option<T> {
        unless(self.overflowing_pow(exponent))
    }

    fn checked_ilog(self, base: T) -> Option<u32> {
        if is_positive(self) && base > T::ONE { Some(self.ilog(base)) } else { None }
    }

    fn checked_ilog10(self) -> Option<u32> {
        self.checked_ilog(10u8.cast())
    }

    fn min_value() -> T {
        T::MIN
    }

    fn max_value() -> T {
        T::MAX
    }

    fn strict_add(self, other: T) -> T {
        self.checked_add(other).expect("attempt to add with overflow")
    }

    fn strict_sub(self, other: T) -> T {
        self.checked_sub(other).expect("attempt to subtract with overflow")
    }

    fn strict_mul(self, other: T) -> T {
        self.checked_mul(other).expect("attempt to multiply with overflow")
    }

    fn checked_div(self, other: T) -> Option<T> {
        if divides(self, other) { Some(quotient(self, other)) } else { None }
    }

    fn checked_rem(self, other: T) -> Option<T> {
        if divides(self, other) { Some(remainder(self, other)) } else { None }
    }

    fn checked_div_euclid(self, other: T) -> Option<T> {
        if divides(self, other) { Some(self.div_euclid(other)) } else { None }
    }

    fn checked_rem_euclid(self, other: T) -> Option<T> {
        if divides(self, other) { Some(self.rem_euclid(other)) } else { None }
    }

    fn saturating_add(self, other: T) -> T {
        saturated(self.overflowing_add(other), is_negative(other))
    }

    fn saturating_sub(self, other: T) -> T {
        saturated(self.overflowing_sub(other), !is_negative(other))
    }

    fn saturating_mul(self, other: T) -> T {
        saturated(self.overflowing_mul(other), is_negative(self) != is_negative(other))
    }

    fn saturating_div(self, other: T) -> T {
        saturated(self.overflowing_div(other), false)
    }

    fn saturating_pow(self, exponent: u32) -> T {
        saturated(self.overflowing_pow(exponent), is_negative(self) && exponent & 1 == 1)
    }

    fn wrapping_div_euclid(self, other: T) -> T {
        self.overflowing_div_euclid(other).0
    }

    fn wrapping_rem_euclid(self, other: T) -> T {
        self.overflowing_rem_euclid(other).0
    }

    fn wrapping_div(self, other: T) -> T {
        self.overflowing_div(other).0
    }

    fn wrapping_rem(self, other: T) -> T {
        self.overflowing_rem(other).0
    }

    fn wrapping_pow(self, exponent: u32) -> T {
        self.overflowing_pow(exponent).0
    }

    fn abs_diff(self, other: T) -> T::Bits {
        self.max(other).wrapping_sub(self.min(other)).cast()
    }

    fn pow(self, exponent: u32) -> T {
        let (power, overflowed) = self.overflowing_pow(exponent);
        assert!(!(checks_overflow() && overflowed), "attempt to multiply with overflow");
        power
    }

    fn div_euclid(self, other: T) -> T {
        let truncated = self / other;
        if is_negative(self % other) { truncated.wrapping_sub(signum(other)) } else { truncated }
    }

    fn rem_euclid(self, other: T) -> T {
        let rest = self % other;
        if is_negative(rest) { rest.wrapping_add(wrapping_abs(other)) } else { rest }
    }

    fn midpoint(self, other: T) -> T {
        let floor = (self ^ other).wrapping_shr(1).wrapping_add(self & other);
        if is_negative(floor) { floor.wrapping_add((self ^ other) & T::ONE) } else { floor }
    }

    fn isqrt(self) -> T {
        assert!(!is_negative(self), "argument of integer square root cannot be negative");
        let (mut rest, mut root, mut bit) = (self, T::ZERO, T::ONE.wrapping_shl(T::BITS.wrapping_sub(2)));
        while bit != T::ZERO {
            let trial = root | bit;
            root = root.wrapping_shr(1);
            if rest >= trial {
                (rest, root) = (rest.wrapping_sub(trial), root | bit);
            }
            bit = bit.wrapping_shr(2);
        }
        root
    }

    fn checked_ilog2(self) -> Option<u32> {
        is_positive(self).then_some(T::BITS.wrapping_sub(1).wrapping_sub(self.leading_zeros()))
    }

    fn ilog2(self) -> u32 {
        self.checked_ilog2().expect("argument of integer logarithm must be positive")
    }

    fn ilog(self, base: T) -> u32 {
        assert!(base > T::ONE, "base of integer logarithm must be at least 2");
        assert!(is_positive(self), "argument of integer logarithm must be positive");
        let (mut rest, mut logarithm) = (self, 0u32);
        while rest >= base {
            (rest, logarithm) = (quotient(rest, base), logarithm.wrapping_add(1));
        }
        logarithm
    }

    fn ilog10(self) -> u32 {
        self.ilog(10u8.cast())
    }
}
