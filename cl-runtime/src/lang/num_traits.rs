//! The counterparts of the traits of `num-traits`. Those but `Zero` and `One` hold of Rust's own numbers only.
//!
//! A bound brings its counterpart along, and with it the operators and the twins. rustc has checked on the host's copy
//! that the bound has each method that is called.

use cl_macros::builtin;

use super::number::Integer;
use super::{Operator, op};
use crate::ClType;

/// The traits whose methods have names of their own, for a witness in a file that uses `num-traits`.
pub mod methods {
    pub use super::{AsPrimitive as _, Bounded as _, FromPrimitive as _, One as _, ToPrimitive as _, Zero as _};
}

#[builtin]
pub trait Zero: ClType + Sized + Operator<op::Add> {
    fn zero() -> Self;
    fn is_zero(&self) -> bool;
}

#[builtin]
impl<T: crate::Num> Zero for T {
    fn zero() -> T {
        T::ZERO
    }

    fn is_zero(&self) -> bool {
        *self == T::ZERO
    }
}

#[builtin]
pub trait One: ClType + Sized + Operator<op::Mul> {
    fn one() -> Self;
}

#[builtin]
impl<T: crate::Num> One for T {
    fn one() -> T {
        T::ONE
    }
}

/// The greatest or the least finite number. `as` saturates an infinity.
#[builtin]
fn extreme<T: crate::Num>(is_greatest: bool) -> T {
    match (T::IS_FLOAT, size_of::<T>(), is_greatest) {
        (true, 4, _) => (if is_greatest { f32::MAX } else { f32::MIN }).cast(),
        (true, _, _) => finite_below((if is_greatest { f32::INFINITY } else { f32::NEG_INFINITY }).cast()),
        _ => (if is_greatest { f32::INFINITY } else { f32::NEG_INFINITY }).cast(),
    }
}

/// The float next to an infinity.
#[builtin]
fn finite_below<T: crate::Num>(infinity: T) -> T {
    use super::bits::transmute;
    transmute(transmute::<T, T::Bits>(infinity).wrapping_sub(1u8.cast()))
}

/// `None` if the number, without its fraction, is outside an integer `U`.
#[builtin]
fn converted<T: crate::Num, U: crate::Num>(value: T) -> Option<U> {
    let result = value.cast::<U>();
    let fits = if U::IS_FLOAT {
        true
    } else if T::IS_FLOAT {
        // Both are powers of two, or 0, and so exact as floats.
        let (least, half) =
            (extreme::<U>(false).cast::<T>(), (extreme::<U>(true) / 2u8.cast::<U>() + U::ONE).cast::<T>());
        (value >= least || value > least - T::ONE) && value < half + half
    } else {
        result.cast::<T>() == value && (result < U::ZERO) == (value < T::ZERO)
    };
    fits.then_some(result)
}

macro_rules! conversions {
    ($($to:ident $from:ident $ty:ty)*) => {
        #[builtin]
        pub trait ToPrimitive: crate::Num {
            $(fn $to(&self) -> Option<$ty> { converted(*self) })*
        }

        #[builtin]
        pub trait FromPrimitive: crate::Num {
            $(fn $from(value: $ty) -> Option<Self> { converted(value) })*
        }
    };
}

conversions! {
    to_u8 from_u8 u8 to_u16 from_u16 u16 to_u32 from_u32 u32 to_u64 from_u64 u64 to_usize from_usize usize
    to_i8 from_i8 i8 to_i16 from_i16 i16 to_i32 from_i32 i32 to_i64 from_i64 i64 to_isize from_isize isize
    to_f32 from_f32 f32 to_f64 from_f64 f64
}

#[builtin]
pub trait NumCast: ToPrimitive {
    fn from<U: crate::Num>(value: U) -> Option<Self> {
        converted(value)
    }
}

#[builtin]
pub trait AsPrimitive<U>: crate::Num {
    fn as_(self) -> U;
}

#[builtin]
impl<T: crate::Num, U: crate::Num> AsPrimitive<U> for T {
    fn as_(self) -> U {
        self.cast()
    }
}

#[builtin]
pub trait Bounded: crate::Num {
    fn min_value() -> Self {
        extreme(false)
    }

    fn max_value() -> Self {
        extreme(true)
    }
}

pub trait Num: crate::Num + Zero + One {}

pub trait PrimInt: Integer + Num + NumCast + Bounded {}

macro_rules! constants {
    ($name:ident: [$($bounds:tt)*] $($function:ident = $value:expr;)*) => {
        #[builtin]
        pub trait $name: $($bounds)* {
            $(fn $function() -> Self { $value })*
        }
    };
}

constants! {
    Float: [crate::Float + Num + NumCast + Bounded]
    nan = Self::NAN;
    infinity = Self::INFINITY;
    neg_infinity = Self::NEG_INFINITY;
    neg_zero = -Self::ZERO;
    epsilon = Self::EPSILON;
    min_positive_value = Self::MIN_POSITIVE;
}

pub use self::{
    Float as FloatCore, Float as Real, Num as NumAssign, Num as NumAssignOps, Num as NumOps, Num as Unsigned,
};

impl<T: crate::Num> ToPrimitive for T {}
impl<T: crate::Num> FromPrimitive for T {}
impl<T: crate::Num> NumCast for T {}
impl<T: crate::Num> Bounded for T {}
impl<T: crate::Num> Num for T {}
impl<T: Integer> PrimInt for T {}
impl<T: crate::Float> Float for T {}
