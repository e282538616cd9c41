//! The arithmetic methods of the integer types. rustc checks on the host's copy that a type has the one called.

use cl_macros::builtin;

use super::arithmetic::{
    add_overflows, checks_overflow, div_overflows, mul_overflows, quotient, remainder, sub_overflows,
};
use super::number::Integer;

#[builtin]
fn unless<T>((value, overflowed): (T, bool)) -> Option<T> {
    if overflowed { None } else { Some(value) }
}

#[builtin]
fn saturated<T: Integer>((value, overflowed): (T, bool), downwards: bool) -> T {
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

    fn overflowing_abs(self) -> (T, bool) {
        (self.wrapping_abs(), self == T::MIN)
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

    fn overflowing_add_signed(self, other: T::Signed) -> (T, bool) {
        let (sum, carried) = self.overflowing_add(other.cast());
        (sum, carried != other.is_negative())
    }

    fn overflowing_sub_signed(self, other: T::Signed) -> (T, bool) {
        let (difference, borrowed) = self.overflowing_sub(other.cast());
        (difference, borrowed != other.is_negative())
    }

    fn overflowing_add_unsigned(self, other: T::Bits) -> (T, bool) {
        let sum = self.wrapping_add_unsigned(other);
        (sum, sum < self)
    }

    fn overflowing_sub_unsigned(self, other: T::Bits) -> (T, bool) {
        let difference = self.wrapping_sub_unsigned(other);
        (difference, difference > self)
    }

    fn overflowing_div_euclid(self, other: T) -> (T, bool) {
        if div_overflows(self, other) { (self, true) } else { (self.div_euclid(other), false) }
    }

    fn overflowing_rem_euclid(self, other: T) -> (T, bool) {
        if div_overflows(self, other) { (T::ZERO, true) } else { (self.rem_euclid(other), false) }
    }

    fn carrying_add(self, other: T, carry: bool) -> (T, bool) {
        let (sum, first) = self.overflowing_add(other);
        let (sum, second) = sum.overflowing_add((carry as u8).cast());
        (sum, first != second)
    }

    fn borrowing_sub(self, other: T, borrow: bool) -> (T, bool) {
        let (difference, first) = self.overflowing_sub(other);
        let (difference, second) = difference.overflowing_sub((borrow as u8).cast());
        (difference, first != second)
    }

    /// In halves of the type, whose products fit it.
    fn carrying_mul_add(self, other: T, carry: T, term: T) -> (T, T) {
        let half = T::BITS / 2;
        let split = |value: T| (value.wrapping_shr(half), value & T::MAX.wrapping_shr(half));
        let ((a_high, a_low), (b_high, b_low)) = (split(self), split(other));
        let (above, crossed) = split(a_high.wrapping_mul(b_low).wrapping_add(split(a_low.wrapping_mul(b_low)).0));
        let high = a_high
            .wrapping_mul(b_high)
            .wrapping_add(above)
            .wrapping_add(split(a_low.wrapping_mul(b_high).wrapping_add(crossed)).0);
        let (low, first) = self.wrapping_mul(other).overflowing_add(carry);
        let (low, second) = low.overflowing_add(term);
        (low, high.wrapping_add((first as u8).wrapping_add(second as u8).cast()))
    }

    fn carrying_mul(self, other: T, carry: T) -> (T, T) {
        self.carrying_mul_add(other, carry, T::ZERO)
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

    fn checked_abs(self) -> Option<T> {
        unless(self.overflowing_abs())
    }

    fn checked_pow(self, exponent: u32) -> Option<T> {
        unless(self.overflowing_pow(exponent))
    }

    fn checked_add_signed(self, other: T::Signed) -> Option<T> {
        unless(self.overflowing_add_signed(other))
    }

    fn checked_sub_signed(self, other: T::Signed) -> Option<T> {
        unless(self.overflowing_sub_signed(other))
    }

    fn checked_add_unsigned(self, other: T::Bits) -> Option<T> {
        unless(self.overflowing_add_unsigned(other))
    }

    fn checked_sub_unsigned(self, other: T::Bits) -> Option<T> {
        unless(self.overflowing_sub_unsigned(other))
    }

    fn checked_next_multiple_of(self, other: T) -> Option<T> {
        let rest = self.checked_rem(other)?;
        if rest == T::ZERO { Some(self) } else { self.checked_add(other.wrapping_sub(rest)) }
    }

    fn checked_isqrt(self) -> Option<T> {
        if self.is_negative() { None } else { Some(self.isqrt()) }
    }

    fn checked_ilog(self, base: T) -> Option<u32> {
        if self.is_positive() && base > T::ONE { Some(self.ilog(base)) } else { None }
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
        saturated(self.overflowing_add(other), other.is_negative())
    }

    fn saturating_sub(self, other: T) -> T {
        saturated(self.overflowing_sub(other), !other.is_negative())
    }

    fn saturating_mul(self, other: T) -> T {
        saturated(self.overflowing_mul(other), self.is_negative() != other.is_negative())
    }

    fn saturating_div(self, other: T) -> T {
        saturated(self.overflowing_div(other), false)
    }

    fn saturating_neg(self) -> T {
        saturated(self.overflowing_neg(), false)
    }

    fn saturating_abs(self) -> T {
        saturated(self.overflowing_abs(), false)
    }

    fn saturating_pow(self, exponent: u32) -> T {
        saturated(self.overflowing_pow(exponent), self.is_negative() && exponent & 1 == 1)
    }

    fn saturating_add_signed(self, other: T::Signed) -> T {
        saturated(self.overflowing_add_signed(other), other.is_negative())
    }

    fn saturating_sub_signed(self, other: T::Signed) -> T {
        saturated(self.overflowing_sub_signed(other), !other.is_negative())
    }

    fn saturating_add_unsigned(self, other: T::Bits) -> T {
        saturated(self.overflowing_add_unsigned(other), false)
    }

    fn saturating_sub_unsigned(self, other: T::Bits) -> T {
        saturated(self.overflowing_sub_unsigned(other), true)
    }

    fn wrapping_sub_signed(self, other: T::Signed) -> T {
        self.wrapping_sub(other.cast())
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

    fn wrapping_abs(self) -> T {
        if self.is_negative() { self.wrapping_neg() } else { self }
    }

    fn wrapping_pow(self, exponent: u32) -> T {
        self.overflowing_pow(exponent).0
    }

    fn wrapping_add_signed(self, other: T::Signed) -> T {
        self.wrapping_add(other.cast())
    }

    fn wrapping_add_unsigned(self, other: T::Bits) -> T {
        self.wrapping_add(other.cast())
    }

    fn wrapping_sub_unsigned(self, other: T::Bits) -> T {
        self.wrapping_sub(other.cast())
    }

    fn is_negative(self) -> bool {
        self < T::ZERO
    }

    fn is_positive(self) -> bool {
        self > T::ZERO
    }

    fn signum(self) -> T {
        (self.is_positive() as i8).wrapping_sub(self.is_negative() as i8).cast()
    }

    fn abs(self) -> T {
        assert!(!(checks_overflow() && self == T::MIN), "attempt to negate with overflow");
        self.wrapping_abs()
    }

    fn unsigned_abs(self) -> T::Bits {
        self.wrapping_abs().cast()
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
        if (self % other).is_negative() { truncated.wrapping_sub(other.signum()) } else { truncated }
    }

    fn rem_euclid(self, other: T) -> T {
        let rest = self % other;
        if rest.is_negative() { rest.wrapping_add(other.wrapping_abs()) } else { rest }
    }

    fn div_ceil(self, other: T) -> T {
        let truncated = self / other;
        if truncated.wrapping_mul(other) == self { truncated } else { truncated.wrapping_add(T::ONE) }
    }

    fn next_multiple_of(self, other: T) -> T {
        let rest = self % other;
        if rest == T::ZERO { self } else { self + other.wrapping_sub(rest) }
    }

    fn is_multiple_of(self, other: T) -> bool {
        if other == T::ZERO { self == T::ZERO } else { remainder(self, other) == T::ZERO }
    }

    fn midpoint(self, other: T) -> T {
        let floor = (self ^ other).wrapping_shr(1).wrapping_add(self & other);
        if floor.is_negative() { floor.wrapping_add((self ^ other) & T::ONE) } else { floor }
    }

    fn isqrt(self) -> T {
        assert!(!self.is_negative(), "argument of integer square root cannot be negative");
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
        self.is_positive().then_some(T::BITS.wrapping_sub(1).wrapping_sub(self.leading_zeros()))
    }

    fn ilog2(self) -> u32 {
        self.checked_ilog2().expect("argument of integer logarithm must be positive")
    }

    fn ilog(self, base: T) -> u32 {
        assert!(base > T::ONE, "base of integer logarithm must be at least 2");
        assert!(self.is_positive(), "argument of integer logarithm must be positive");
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
