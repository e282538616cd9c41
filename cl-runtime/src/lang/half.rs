//! `half::f16` and `half::bf16`. As on the host, each is 16 bits that are computed with as an `f32`, so a device
//! needs no extension.

use std::cmp::Ordering;

use cl_macros::builtin;
use half::{bf16, f16};

use super::bits::transmute;
use super::{ClType, mirror};
use crate::compiler::ir::{Class, Type};

#[builtin]
#[c(Pure)]
fn widen_f16(bits: u16) -> f32 {
    // Rusticl drops a conversion to `half` and back, and the rounding with it.
    "#ifdef CL_RUSTICL";
    "uint size = bits & 0x7fff, normal = (size << 13) + ((size < 0x7c00 ? 112 : 224) << 23);";
    "return as_float((size < 0x400 ? as_uint(size * 0x1p-24f) : normal) | (uint)(bits & 0x8000) << 16);";
    "#else";
    "return vload_half(0, (const half*)&bits);";
    "#endif"
}

#[builtin]
#[c(Pure)]
fn narrow_f16(value: f32) -> u16 {
    "ushort bits;";
    "vstore_half_rte(value, 0, (half*)&bits);";
    "return bits;"
}

#[builtin]
fn widen_bf16(bits: u16) -> f32 {
    f32::from_bits((bits as u32).wrapping_shl(16))
}

/// To the nearest, and to the even one of two.
#[builtin]
#[c(Pure)]
fn narrow_bf16(value: f32) -> u16 {
    "uint bits = as_uint(value), upper = bits >> 16;";
    "ushort nearest = (bits + 0x7fff + (upper & 1)) >> 16;";
    "#if CL_SM + 0 >= 80";
    r#"__asm__("cvt.rn.bf16.f32 %0, %1;" : "=h"(nearest) : "f"(value));"#;
    "return nearest;";
    "#endif";
    "return isnan(value) ? upper | 0x40 : nearest;"
}

macro_rules! halves {
    ($($ty:ident $methods:ident $widen:ident $narrow:ident;)*) => {$(
        super::element::plain!([] $ty);

        // SAFETY: it is its 16 bits.
        unsafe impl ClType for $ty {
            const TYPE: &'static Type = &Type::scalar(stringify!($ty), "ushort", Class::Unsigned, 2);
        }

        #[builtin(extension)]
        impl $methods for $ty {
            fn to_bits(self) -> u16 {
                transmute(self)
            }

            fn from_bits(bits: u16) -> Self {
                transmute(bits)
            }

            fn to_f32(self) -> f32 {
                $widen(self.to_bits())
            }

            fn to_f64(self) -> f64 {
                self.to_f32() as f64
            }

            fn from_f32(value: f32) -> Self {
                transmute($narrow(value))
            }

            fn is_nan(self) -> bool {
                self.to_f32().is_nan()
            }

            fn is_finite(self) -> bool {
                self.to_f32().is_finite()
            }
        }

        #[builtin]
        impl mirror::From<$ty> for f32 {
            fn from(value: $ty) -> f32 {
                value.to_f32()
            }
        }

        #[builtin]
        impl mirror::From<$ty> for f64 {
            fn from(value: $ty) -> f64 {
                value.to_f64()
            }
        }

        #[builtin]
        impl PartialEq for $ty {
            fn eq(&self, other: &Self) -> bool {
                self.to_f32() == other.to_f32()
            }
        }

        #[builtin]
        impl PartialOrd for $ty {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                self.to_f32().partial_cmp(&other.to_f32())
            }
        }

        #[builtin]
        impl Neg for $ty {
            fn neg(self) -> Self {
                Self::from_bits(self.to_bits() ^ 0x8000)
            }
        }

        halves!(@operators $ty: Add add AddAssign add_assign +, Sub sub SubAssign sub_assign -, Mul mul MulAssign mul_assign *,
            Div div DivAssign div_assign /, Rem rem RemAssign rem_assign %);
    )*};
    (@operators $ty:ident: $($name:ident $method:ident $update:ident $update_method:ident $symbol:tt),*) => {$(
        #[builtin]
        impl $name for $ty {
            fn $method(self, other: Self) -> Self {
                Self::from_f32(self.to_f32() $symbol other.to_f32())
            }
        }

        #[builtin]
        impl $update for $ty {
            fn $update_method(&mut self, other: Self) {
                *self = *self $symbol other;
            }
        }
    )*};
}

halves! {
    f16 F16Methods widen_f16 narrow_f16;
    bf16 Bf16Methods widen_bf16 narrow_bf16;
}
