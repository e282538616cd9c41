//! `f16` and `bf16`, on every value.

use cl_runtime::prelude::*;
use half::{bf16, f16};

macro_rules! any_half {
    ($($name:ident $ty:ident)*) => {
        cases! {$(
            $name(x: $ty, in Vec::from_iter((0..=u16::MAX).map($ty::from_bits))) -> [$ty; 4] {
                // Halfway between two neighbours, where rounding goes to the even one.
                let tie = (f32::from(x) + $ty::from_bits(x.to_bits() ^ 1).to_f32()) / 2.0;
                let mut sum = x * $ty::PI;
                sum -= -x;
                [$ty::from_f32(tie), sum, x / $ty::E, if x < $ty::ONE && x.is_finite() { x } else { $ty::NAN }]
            }
        )*}
    };
}
any_half!(of_f16 f16 of_bf16 bf16);
