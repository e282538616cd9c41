//! The order in which numbers are sorted, as bytes.

use crate::prelude::*;

/// A number that can be sorted: an integer, or a float in the order of `total_cmp`.
#[cl_fn]
pub trait SortKey: Num {
    /// An unsigned integer of the same size.
    #[doc(hidden)]
    type Ordered: Num;

    /// Keys are in the order of these.
    #[doc(hidden)]
    fn ordered(self) -> Self::Ordered;

    /// A byte of that, where 0 is the least significant.
    #[doc(hidden)]
    fn ordered_byte(self, byte: u32) -> u8;
}

macro_rules! keys {
    ($($ty:ty as $ordered:ty: |$key:ident| $bits:expr;)*) => {$(
        #[cl_fn]
        #[allow(clippy::unnecessary_cast)]
        impl SortKey for $ty {
            type Ordered = $ordered;

            fn ordered(self) -> $ordered {
                let $key = self;
                $bits
            }

            fn ordered_byte(self, byte: u32) -> u8 {
                self.ordered().wrapping_shr(byte.wrapping_mul(8)) as u8
            }
        }
    )*};
    (integers $($unsigned:ident $signed:ident)*) => {
        keys! {$(
            $unsigned as $unsigned: |key| key;
            $signed as $unsigned: |key| (key ^ $signed::MIN) as $unsigned;
        )*}
    };
}

keys!(integers u8 i8 u16 i16 u32 i32 u64 i64 usize isize u128 i128);

// Every bit of a negative number is flipped, and the sign of a positive one.
keys! {
    f32 as u32: |key| key.to_bits() ^ (((key.to_bits() as i32) >> 31) as u32 | 1 << 31);
    f64 as u64: |key| key.to_bits() ^ (((key.to_bits() as i64) >> 63) as u64 | 1 << 63);
}
