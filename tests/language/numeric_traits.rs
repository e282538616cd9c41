//! The traits of `num-traits` as bounds.

use cl_runtime::prelude::{ClType, cl_fn, cl_kernel};
use num_traits::{AsPrimitive, Bounded, Float, FromPrimitive, NumCast, One, PrimInt, ToPrimitive, Zero};

#[cl_fn]
fn softplus<T: Float>(x: T) -> T {
    let limit = T::from(20.0f32).unwrap();
    if x.is_nan() || x > limit { x.min(T::max_value()) } else { (T::one() + x.abs()).sqrt() - T::epsilon() }
}

#[cl_fn]
fn horner<T: Zero + One + Copy>(coefficients: &[T], x: T) -> T {
    coefficients.iter().fold(T::zero(), |sum, c| sum * x + *c) + T::one()
}

#[cl_fn]
fn top_bit<T: PrimInt>(x: T) -> u32 {
    (x | T::one()).leading_zeros() + T::max_value().count_ones()
}

#[cl_fn]
fn converted<A: ToPrimitive, B: NumCast + Bounded>(x: A) -> B {
    B::from(x).unwrap_or(B::min_value())
}

#[derive(Clone, Copy, ClType)]
struct Pair(i32, i32);

#[cl_fn]
impl std::ops::Add for Pair {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1)
    }
}

#[cl_fn]
impl Zero for Pair {
    fn zero() -> Self {
        Self(0, 0)
    }

    fn is_zero(&self) -> bool {
        self.0 == 0 && self.1 == 0
    }
}

#[cl_fn]
fn cancels<T: Zero>(a: T, b: T) -> bool {
    (T::zero() + a + b).is_zero()
}

cases! {
    floats(x: f32, in [-3.0, 0.0, 25.0, f32::INFINITY, f32::NAN]) -> (f32, f64, f32) {
        (softplus(x), softplus(x as f64), horner(&[1.0, 2.0], x))
    }

    integers_and_a_users_type(n: i32, in [-1, 0, 77]) -> (u32, u32, bool, f32) {
        (top_bit(n), top_bit(n as u8), cancels(Pair(n, 1), Pair(1, -1)), n.as_())
    }

    floats_fit_integers_or_not(x: f32, in [
        -0.9, -1.0, -128.9, -129.0, 127.9, 128.0, 255.9, 256.0, -2147483648.0, 2147483648.0, 2147483520.0, 1.9e19, f32::NAN
    ]) -> (Option<u8>, Option<i8>, Option<i32>, Option<u64>, i16) {
        (x.to_u8(), x.to_i8(), x.to_i32(), u64::from_f32(x), converted(x))
    }

    integers_fit_others_or_not(n: i64, in [-129, -1, 0, 255, 256, i64::MAX]) -> (Option<u8>, Option<i8>, Option<u64>, Option<i64>, f32) {
        (n.to_u8(), n.to_i8(), n.to_u64(), (n as u64).to_i64(), converted(n))
    }
}
