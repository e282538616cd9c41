//! The methods of `f32` and `f64`.

use std::cmp::Ordering;

use cl_macros::builtin;

use super::bits::transmute;
use super::{Float, Num};

#[builtin]
#[c(Math("fmod"))]
pub fn float_remainder<T: Float>(a: T, b: T) -> T {
    "return fmod(a, b);"
}

/// The error function, in a kernel or on the host.
pub fn erf<T: Float>(x: T) -> T {
    libm::erf(x.cast()).cast()
}

#[builtin(host = erf)]
#[c(Math("erf"))]
pub fn erf<T: Float>(x: T) -> T {
    "return erf(x);"
}

macro_rules! float_methods {
    (unary $($unary:ident $unary_c:literal)*; binary $($binary:ident $binary_c:literal)*; tests $($test:ident $test_c:literal)*;
     $($other:tt)*) => {
        #[builtin(extension)]
        impl<T: Float> FloatMethods for T {
            $(#[c(Math($unary_c))] fn $unary(self) -> T { concat!("return ", $unary_c, "(self);") })*
            $(#[c(Math($binary_c))] fn $binary(self, other: T) -> T { concat!("return ", $binary_c, "(self, other);") })*
            $(#[c(Test($test_c))] fn $test(self) -> bool { concat!("return ", $test_c, "(self) != 0;") })*
            $($other)*
        }
    };
}

float_methods! {
    unary abs "fabs" sqrt "sqrt" cbrt "cbrt" floor "floor" ceil "ceil" round "round" round_ties_even "rint" trunc "trunc"
        exp "exp" exp2 "exp2" exp_m1 "expm1" ln "log" log2 "log2" log10 "log10" ln_1p "log1p"
        sin "sin" cos "cos" tan "tan" asin "asin" acos "acos" atan "atan"
        sinh "sinh" cosh "cosh" tanh "tanh" asinh "asinh" acosh "acosh" atanh "atanh";
    binary min "fmin" max "fmax" copysign "copysign" powf "pow" hypot "hypot" atan2 "atan2";
    tests is_nan "isnan" is_infinite "isinf" is_finite "isfinite" is_sign_negative "signbit";

    #[c(Math("fma"))]
    fn mul_add(self, factor: T, term: T) -> T {
        "return fma(self, factor, term);"
    }

    #[c(Transmute)]
    fn to_bits(self) -> T::Bits {
        "return as_$(T::Bits)(self);"
    }

    #[c(Transmute)]
    fn from_bits(bits: T::Bits) -> T {
        "return as_$T(bits);"
    }

    #[c(Pure)]
    fn next_up(self) -> T {
        "return nextafter(self, ($T)INFINITY);"
    }

    fn next_down(self) -> T {
        -(-self).next_up()
    }

    fn is_sign_positive(self) -> bool {
        !self.is_sign_negative()
    }

    /// Oclgrind's `isnormal` widens a `float` first.
    fn is_normal(self) -> bool {
        self.is_finite() & (self.abs() >= T::MIN_POSITIVE)
    }

    fn is_subnormal(self) -> bool {
        self != T::ZERO && self.abs() < T::MIN_POSITIVE
    }

    fn signum(self) -> T {
        if self.is_nan() { T::NAN } else { T::ONE.copysign(self) }
    }

    fn fract(self) -> T {
        self - self.trunc()
    }

    fn recip(self) -> T {
        T::ONE / self
    }

    fn log(self, base: T) -> T {
        self.ln() / base.ln()
    }

    fn sin_cos(self) -> (T, T) {
        (self.sin(), self.cos())
    }

    fn to_degrees(self) -> T {
        self * T::DEGREES_IN_RADIAN
    }

    fn to_radians(self) -> T {
        self * T::RADIANS_IN_DEGREE
    }

    fn clamp(self, min: T, max: T) -> T {
        assert!(min <= max, "min > max, or either was NaN");
        if self < min { min } else if self > max { max } else { self }
    }

    /// By squaring, in the order in which the host multiplies.
    fn powi(self, exponent: i32) -> T {
        let (mut base, mut rest, mut power) = (self, exponent.unsigned_abs(), T::ONE);
        while rest > 0 {
            if rest & 1 == 1 {
                power *= base;
            }
            base *= base;
            rest = rest.wrapping_shr(1);
        }
        if exponent < 0 { power.recip() } else { power }
    }

    fn rem_euclid(self, divisor: T) -> T {
        let rest = self % divisor;
        if rest < T::ZERO { rest + divisor.abs() } else { rest }
    }

    fn div_euclid(self, divisor: T) -> T {
        let truncated = (self / divisor).trunc();
        if self % divisor < T::ZERO { truncated - T::ONE.copysign(divisor) } else { truncated }
    }

    fn midpoint(self, other: T) -> T {
        let (two, sum) = (T::ONE + T::ONE, self + other);
        if sum.is_finite() { sum / two } else { self / two + other / two }
    }

    fn total_cmp(&self, other: &T) -> Ordering {
        // Flipping every bit of a negative number, and the sign of a positive one, sorts them as unsigned integers.
        // A mask does that without a choice, which a CPU's compiler would make a branch.
        let (left, right, sign) = ((*self).to_bits(), (*other).to_bits(), (-T::ZERO).to_bits());
        let top = <T::Bits as super::number::Integer>::BITS - 1u32;
        (left ^ (left.wrapping_shr(top).wrapping_neg() | sign)).cmp(&(right ^ (right.wrapping_shr(top).wrapping_neg() | sign)))
    }

    fn to_le_bytes(self) -> T::Bytes {
        transmute(self)
    }

    fn to_ne_bytes(self) -> T::Bytes {
        transmute(self)
    }

    fn to_be_bytes(self) -> T::Bytes {
        transmute(self.to_bits().swap_bytes())
    }

    fn from_le_bytes(bytes: T::Bytes) -> T {
        transmute(bytes)
    }

    fn from_ne_bytes(bytes: T::Bytes) -> T {
        transmute(bytes)
    }

    fn from_be_bytes(bytes: T::Bytes) -> T {
        transmute(transmute::<T::Bytes, T::Bits>(bytes).swap_bytes())
    }
}
