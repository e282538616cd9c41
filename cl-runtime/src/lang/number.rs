//! The traits that generic kernels are written against, and those that the library's own generic code needs.

use std::fmt::{Debug, Display};
use std::iter::{Product, Sum};
use std::ops::{Add, AddAssign, BitAnd, BitOr, BitXor, Div, DivAssign, Mul, MulAssign, Neg, Not, Rem, RemAssign};
use std::ops::{Shl, Shr, Sub, SubAssign};

use super::operators::{Bools, Floats, Integers, Primitive};
use super::{Castable, ClType, Element, Order, TotalOrder};
use crate::compiler::ir::{Class, Type};

/// A number or `bool`.
#[diagnostic::on_unimplemented(message = "a kernel can cast only to a number, not to `{Self}`")]
pub trait Scalar: ClType + Copy + PartialOrd + Primitive + Castable<Source = Self> + Order + 'static {
    const IS_FLOAT: bool = matches!(Self::TYPE.class(), Some(Class::Float));
    const IS_SIGNED: bool = matches!(Self::TYPE.class(), Some(Class::Signed));
    /// C has no such integer.
    const IS_WIDE: bool = Self::TYPE.is_wide();
}

/// A [`Scalar`] that is not a generic parameter.
pub trait Concrete {}

/// What [`Num`] needs on the host and does not show.
pub trait Lane: Scalar {
    /// What `Iterator::sum` starts from.
    const EMPTY_SUM: Self;
    /// The unsigned integer of the same size.
    type Bits: Integer;
    type Bytes: ClType;
    /// For an integer, an unsigned type that C does not promote, so that its arithmetic wraps.
    type Word: ClType;

    fn from_u128(value: u128) -> Self;
    fn from_i128(value: i128) -> Self;
    fn from_f64(value: f64) -> Self;
    fn lane_add(self, other: Self) -> Self;
    fn lane_sub(self, other: Self) -> Self;
    fn lane_mul(self, other: Self) -> Self;
}

/// Any of Rust's integer and float types.
pub trait Num:
    Element
    + bytemuck::Pod
    + Lane
    + Debug
    + Display
    + Default
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + RemAssign
    + Sum
    + Product
    + for<'a> Sum<&'a Self>
    + for<'a> Product<&'a Self>
{
    /// 0.
    const ZERO: Self;
    /// 1.
    const ONE: Self;

    /// `self as U`.
    fn cast<U: Num>(self) -> U;
}

pub trait Integer:
    Num
    + Ord
    + TotalOrder
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    const BITS: u32;
    const MIN: Self;
    const MAX: Self;
    /// The signed integer of the same size.
    type Signed: Signed;
}

pub trait Signed: Integer {}

pub trait Unsigned: Integer {}

pub trait Angles {
    const DEGREES_IN_RADIAN: Self;
    const RADIANS_IN_DEGREE: Self;
}

macro_rules! scalar {
    ($ty:ident $c_name:literal $class:ident $operators:ty) => {
        // SAFETY: the C type has this size.
        unsafe impl ClType for $ty {
            const TYPE: &'static Type = &Type::scalar(stringify!($ty), $c_name, Class::$class, size_of::<Self>());
        }
        impl Scalar for $ty {}
        impl Concrete for $ty {}
        impl Castable for $ty {
            type Source = Self;
        }
        impl Primitive for $ty {
            type Operators = $operators;
        }
        impl Primitive for &$ty {
            type Operators = $operators;
        }
        super::compare::scalar_comparisons!($ty);
    };
}

macro_rules! number {
    ($ty:ident, bits $bits:ty, word $word:ty, widened $from:ident, sum $sum:expr, $add:path, $sub:path, $mul:path) => {
        impl Lane for $ty {
            const EMPTY_SUM: Self = $sum;
            type Bits = $bits;
            type Word = $word;
            type Bytes = [u8; size_of::<$ty>()];

            number!(@from from_u128 u128, from_i128 i128, from_f64 f64);
            number!(@lanes lane_add $add, lane_sub $sub, lane_mul $mul);
        }
        super::element::plain!([] $ty);
        impl Num for $ty {
            const ZERO: Self = 0 as Self;
            const ONE: Self = 1 as Self;

            #[inline]
            fn cast<U: Num>(self) -> U {
                U::$from(self as _)
            }
        }
    };
    (@from $($name:ident $source:ty),*) => {$(
        #[inline]
        fn $name(value: $source) -> Self {
            value as Self
        }
    )*};
    (@lanes $($name:ident $function:path),*) => {$(
        #[inline]
        fn $name(self, other: Self) -> Self {
            $function(self, other)
        }
    )*};
}

macro_rules! integers {
    ($($unsigned:ident $unsigned_c:literal $signed:ident $signed_c:literal in $word:ty;)*) => {$(
        integers!(@one $unsigned $unsigned_c Unsigned from_u128 $unsigned $signed $word);
        integers!(@one $signed $signed_c Signed from_i128 $unsigned $signed $word);
        impl Unsigned for $unsigned {}
        impl Signed for $signed {}
    )*};
    (@one $ty:ident $c_name:literal $class:ident $from:ident $unsigned:ident $signed:ident $word:ty) => {
        scalar!($ty $c_name $class Integers<$ty>);
        number!($ty, bits $unsigned, word $word, widened $from, sum 0, $ty::wrapping_add, $ty::wrapping_sub, $ty::wrapping_mul);
        impl TotalOrder for $ty {}
        impl Integer for $ty {
            const BITS: u32 = $ty::BITS;
            const MIN: Self = $ty::MIN;
            const MAX: Self = $ty::MAX;
            type Signed = $signed;
        }
    };
}

integers! {
    u8 "uchar" i8 "char" in u32;
    u16 "ushort" i16 "short" in u32;
    u32 "uint" i32 "int" in u32;
    u64 "ulong" i64 "long" in u64;
    usize "ulong" isize "long" in u64;
    u128 "" i128 "" in u128;
}

scalar!(bool "" Bool Bools);

impl TotalOrder for bool {}

macro_rules! floats {
    (constants $($constant:ident)*; methods $($method:ident($($parameter:ident)*) -> $result:ty,)*) => {
        /// `f32` or `f64`. Each constant and method is that type's own.
        pub trait Float: Num + Angles + Neg<Output = Self> {
            $(#[doc = concat!("See [`f32::", stringify!($constant), "`].")] const $constant: Self;)*
            $(#[doc = concat!("See [`f32::", stringify!($method), "`].")] fn $method(self, $($parameter: Self),*) -> $result;)*
            /// See [`f32::powi`].
            fn powi(self, exponent: i32) -> Self;
        }
        floats!(@one f32 "float" u32; $($constant)*; $($method($($parameter)*) -> $result,)*);
        floats!(@one f64 "double" u64; $($constant)*; $($method($($parameter)*) -> $result,)*);
    };
    (@one $ty:ident $c_name:literal $bits:ty; $($constant:ident)*; $($method:ident($($parameter:ident)*) -> $result:ty,)*) => {
        scalar!($ty $c_name Float Floats<$ty>);
        number!($ty, bits $bits, word $ty, widened from_f64, sum -0.0, Add::add, Sub::sub, Mul::mul);
        impl Angles for $ty {
            const DEGREES_IN_RADIAN: Self = $ty::to_degrees(1.0);
            const RADIANS_IN_DEGREE: Self = $ty::to_radians(1.0);
        }
        impl Float for $ty {
            $(const $constant: Self = $ty::$constant;)*
            $(#[inline] #[track_caller] fn $method(self, $($parameter: Self),*) -> $result { $ty::$method(self, $($parameter),*) })*
            #[inline]
            fn powi(self, exponent: i32) -> Self {
                $ty::powi(self, exponent)
            }
        }
    };
}

floats! {
    constants INFINITY NEG_INFINITY NAN EPSILON MIN MAX MIN_POSITIVE;
    methods
    abs() -> Self, signum() -> Self, copysign(sign) -> Self, recip() -> Self, sqrt() -> Self, cbrt() -> Self,
    hypot(other) -> Self, mul_add(factor term) -> Self, min(other) -> Self, max(other) -> Self, clamp(min max) -> Self,
    floor() -> Self, ceil() -> Self, round() -> Self, trunc() -> Self, fract() -> Self, rem_euclid(divisor) -> Self,
    exp() -> Self, exp2() -> Self, exp_m1() -> Self, ln() -> Self, log2() -> Self, log10() -> Self, ln_1p() -> Self,
    powf(exponent) -> Self, sin() -> Self, cos() -> Self, tan() -> Self, asin() -> Self, acos() -> Self, atan() -> Self,
    atan2(other) -> Self, sinh() -> Self, cosh() -> Self, tanh() -> Self,
    is_nan() -> bool, is_finite() -> bool, is_infinite() -> bool, is_sign_negative() -> bool,
}

// A `char` has no operators but the comparisons.
scalar!(char "uint" Unsigned Bools);
impl TotalOrder for char {}
