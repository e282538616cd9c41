//! The methods that only the signed or only the unsigned integers have. On the others, such a name is a user's trait's.

use cl_macros::builtin;

use super::arithmetic::{checks_overflow, remainder, shift_right};
use super::integer::{is_negative, is_positive, saturated, signum, unless, wrapping_abs};
use super::number::{Signed, Unsigned};

#[builtin(extension)]
impl<T: Signed> SignedMethods for T {
    fn overflowing_abs(self) -> (T, bool) {
        (self.wrapping_abs(), self == T::MIN)
    }

    fn overflowing_add_unsigned(self, other: T::Bits) -> (T, bool) {
        let sum = self.wrapping_add_unsigned(other);
        (sum, sum < self)
    }

    fn overflowing_sub_unsigned(self, other: T::Bits) -> (T, bool) {
        let difference = self.wrapping_sub_unsigned(other);
        (difference, difference > self)
    }

    fn checked_abs(self) -> Option<T> {
        unless(self.overflowing_abs())
    }

    fn checked_add_unsigned(self, other: T::Bits) -> Option<T> {
        unless(self.overflowing_add_unsigned(other))
    }

    fn checked_sub_unsigned(self, other: T::Bits) -> Option<T> {
        unless(self.overflowing_sub_unsigned(other))
    }

    fn checked_isqrt(self) -> Option<T> {
        if self.is_negative() { None } else { Some(self.isqrt()) }
    }

    fn saturating_neg(self) -> T {
        saturated(self.overflowing_neg(), false)
    }

    fn saturating_abs(self) -> T {
        saturated(self.overflowing_abs(), false)
    }

    fn saturating_add_unsigned(self, other: T::Bits) -> T {
        saturated(self.overflowing_add_unsigned(other), false)
    }

    fn saturating_sub_unsigned(self, other: T::Bits) -> T {
        saturated(self.overflowing_sub_unsigned(other), true)
    }

    fn wrapping_abs(self) -> T {
        wrapping_abs(self)
    }

    fn wrapping_add_unsigned(self, other: T::Bits) -> T {
        self.wrapping_add(other.cast())
    }

    fn wrapping_sub_unsigned(self, other: T::Bits) -> T {
        self.wrapping_sub(other.cast())
    }

    fn is_negative(self) -> bool {
        is_negative(self)
    }

    fn is_positive(self) -> bool {
        is_positive(self)
    }

    fn signum(self) -> T {
        signum(self)
    }

    fn abs(self) -> T {
        assert!(!(checks_overflow() && self == T::MIN), "attempt to negate with overflow");
        self.wrapping_abs()
    }

    fn unsigned_abs(self) -> T::Bits {
        self.wrapping_abs().cast()
    }

    fn cast_unsigned(self) -> T::Bits {
        self.cast()
    }
}

#[builtin(extension)]
impl<T: Unsigned> UnsignedMethods for T {
    fn overflowing_add_signed(self, other: T::Signed) -> (T, bool) {
        let (sum, carried) = self.overflowing_add(other.cast());
        (sum, carried != other.is_negative())
    }

    fn overflowing_sub_signed(self, other: T::Signed) -> (T, bool) {
        let (difference, borrowed) = self.overflowing_sub(other.cast());
        (difference, borrowed != other.is_negative())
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

    fn checked_add_signed(self, other: T::Signed) -> Option<T> {
        unless(self.overflowing_add_signed(other))
    }

    fn checked_sub_signed(self, other: T::Signed) -> Option<T> {
        unless(self.overflowing_sub_signed(other))
    }

    fn checked_next_multiple_of(self, other: T) -> Option<T> {
        let rest = self.checked_rem(other)?;
        if rest == T::ZERO { Some(self) } else { self.checked_add(other.wrapping_sub(rest)) }
    }

    fn saturating_add_signed(self, other: T::Signed) -> T {
        saturated(self.overflowing_add_signed(other), other.is_negative())
    }

    fn saturating_sub_signed(self, other: T::Signed) -> T {
        saturated(self.overflowing_sub_signed(other), !other.is_negative())
    }

    fn wrapping_sub_signed(self, other: T::Signed) -> T {
        self.wrapping_sub(other.cast())
    }

    fn wrapping_add_signed(self, other: T::Signed) -> T {
        self.wrapping_add(other.cast())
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

    fn cast_signed(self) -> T::Signed {
        self.cast()
    }

    fn is_power_of_two(self) -> bool {
        self.count_ones() == 1
    }

    fn checked_next_power_of_two(self) -> Option<T> {
        if self <= T::ONE {
            return Some(T::ONE);
        }
        T::ONE.checked_shl(T::BITS.wrapping_sub(self.wrapping_sub(T::ONE).leading_zeros()))
    }

    fn next_power_of_two(self) -> T {
        let below = if self <= T::ONE {
            T::ZERO
        } else {
            shift_right(T::MAX, self.wrapping_sub(T::ONE).leading_zeros() as u64)
        };
        below + T::ONE
    }
}
