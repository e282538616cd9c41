//! Which type a sum can be written in.

use crate::{Num, NumElement};

/// Holds of a number and itself, and of an integer of 8 or 16 bits and each wider one that holds all its values. Halves sum
/// into `f32`.
///
/// It stops there so that rustc can still infer the output of a sum of `u32` or `f32`. To widen those, use the kernels
/// whose names end in `_as`.
#[diagnostic::on_unimplemented(
    message = "a sum of `{Self}` cannot be written as `{U}`",
    note = "to widen a type of 32 bits or more, use `sum_as`, `inclusive_sum_as` or `exclusive_sum_as`"
)]
pub trait SumsInto<U>: NumElement {}

impl<T: Num> SumsInto<T> for T {}

macro_rules! widenings {
    ($($narrow:ty => $($wide:ty)*;)*) => { $($(impl SumsInto<$wide> for $narrow {})*)* };
}

widenings! {
    u8 => u16 u32 u64 u128 usize i16 i32 i64 i128 isize;
    i8 => i16 i32 i64 i128 isize;
    u16 => u32 u64 u128 usize i32 i64 i128 isize;
    i16 => i32 i64 i128 isize;
}

#[cfg(feature = "half")]
widenings! {
    half::f16 => f32;
    half::bf16 => f32;
}
