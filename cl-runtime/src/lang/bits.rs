//! The integer methods that count and move bits.

use cl_macros::builtin;

use super::arithmetic::{shift_left, shift_right};
use super::number::Integer;
use crate::ClType;

/// The bytes of a value as another type of the same size.
#[builtin]
#[c(Transmute)]
pub fn transmute<A: ClType, B: ClType>(value: A) -> B {
    "union { $A from; $B to; } both = {value};";
    "return both.to;"
}

#[builtin(extension)]
impl<T: Integer> BitMethods for T {
    #[c(CountBits("popcount"))]
    fn count_ones(self) -> u32 {
        if T::IS_WIDE { "return popcount(self.lo) + popcount(self.hi);" } else { "return popcount(($(T::Bits))self);" }
    }

    #[c(CountBits("clz"))]
    fn leading_zeros(self) -> u32 {
        if T::IS_WIDE { "return self.hi ? clz(self.hi) : 64 + clz(self.lo);" } else { "return clz(($(T::Bits))self);" }
    }

    fn count_zeros(self) -> u32 {
        (!self).count_ones()
    }

    fn trailing_zeros(self) -> u32 {
        (!self & self.wrapping_sub(T::ONE)).count_ones()
    }

    fn leading_ones(self) -> u32 {
        (!self).leading_zeros()
    }

    fn trailing_ones(self) -> u32 {
        (!self).trailing_zeros()
    }

    fn rotate_left(self, amount: u32) -> T {
        let bits = self.cast::<T::Bits>();
        (shift_left(bits, amount as u64) | shift_right(bits, amount.wrapping_neg() as u64)).cast()
    }

    fn rotate_right(self, amount: u32) -> T {
        self.rotate_left(amount.wrapping_neg())
    }

    fn swap_bytes(self) -> T {
        let mut swapped = T::ZERO;
        #[unroll]
        for byte in 0..size_of::<T>() as u64 {
            swapped = shift_left(swapped, 8) | shift_right(self, 8 * byte).cast::<u8>().cast();
        }
        swapped
    }

    fn reverse_bits(self) -> T {
        let mut bits = self.swap_bytes().cast::<T::Bits>();
        #[unroll]
        for step in 0..3u64 {
            // 0x0f0f.., 0x3333.. and 0x5555..
            let width = shift_right(4u64, step);
            let mask = <T::Bits as Integer>::MAX / (shift_left(1u8, width) | 1).cast();
            bits = shift_left(bits & mask, width) | shift_right(bits, width) & mask;
        }
        bits.cast()
    }

    fn to_le_bytes(self) -> T::Bytes {
        transmute(self)
    }

    fn to_ne_bytes(self) -> T::Bytes {
        transmute(self)
    }

    fn to_be_bytes(self) -> T::Bytes {
        transmute(self.swap_bytes())
    }

    fn from_le_bytes(bytes: T::Bytes) -> T {
        transmute(bytes)
    }

    fn from_ne_bytes(bytes: T::Bytes) -> T {
        transmute(bytes)
    }

    fn from_be_bytes(bytes: T::Bytes) -> T {
        transmute::<T::Bytes, T>(bytes).swap_bytes()
    }

    fn to_le(self) -> T {
        self
    }

    fn from_le(value: T) -> T {
        value
    }

    fn to_be(self) -> T {
        self.swap_bytes()
    }

    fn from_be(value: T) -> T {
        value.swap_bytes()
    }

    fn wrapping_shl(self, amount: u32) -> T {
        shift_left(self, amount as u64)
    }

    fn wrapping_shr(self, amount: u32) -> T {
        shift_right(self, amount as u64)
    }

    fn overflowing_shl(self, amount: u32) -> (T, bool) {
        (self.wrapping_shl(amount), amount >= T::BITS)
    }

    fn overflowing_shr(self, amount: u32) -> (T, bool) {
        (self.wrapping_shr(amount), amount >= T::BITS)
    }

    fn checked_shl(self, amount: u32) -> Option<T> {
        (amount < T::BITS).then_some(self.wrapping_shl(amount))
    }

    fn checked_shr(self, amount: u32) -> Option<T> {
        (amount < T::BITS).then_some(self.wrapping_shr(amount))
    }

    fn unbounded_shl(self, amount: u32) -> T {
        if amount < T::BITS { self.wrapping_shl(amount) } else { T::ZERO }
    }

    fn unbounded_shr(self, amount: u32) -> T {
        if amount < T::BITS || T::IS_SIGNED { self.wrapping_shr(amount.min(T::BITS.wrapping_sub(1))) } else { T::ZERO }
    }
}
