//! Complex arithmetic, and the small transforms that all others are made of.

use std::ops::{Add, Mul, Neg, Sub};

use crate::prelude::*;

/// The powers of `exp(-2 pi i / n)`: the first 8 for 16, and then all for 3, 5 and 7.
#[allow(clippy::approx_constant)]
const ROOTS: [[f64; 2]; 23] = [
    [1.0, 0.0],
    [0.9238795325112867, -0.3826834323650898],
    [0.7071067811865476, -0.7071067811865476],
    [0.3826834323650898, -0.9238795325112867],
    [0.0, -1.0],
    [-0.3826834323650898, -0.9238795325112867],
    [-0.7071067811865476, -0.7071067811865476],
    [-0.9238795325112867, -0.3826834323650898],
    [1.0, 0.0],
    [-0.5, -0.8660254037844386],
    [-0.5, 0.8660254037844386],
    [1.0, 0.0],
    [0.30901699437494745, -0.9510565162951535],
    [-0.8090169943749475, -0.5877852522924731],
    [-0.8090169943749475, 0.5877852522924731],
    [0.30901699437494745, 0.9510565162951535],
    [1.0, 0.0],
    [0.6234898018587335, -0.7818314824680298],
    [-0.2225209339563144, -0.9749279121818236],
    [-0.9009688679024191, -0.4338837391175581],
    [-0.9009688679024191, 0.4338837391175581],
    [-0.2225209339563144, 0.9749279121818236],
    [0.6234898018587335, 0.7818314824680298],
];

/// `f32` or `f64`, as the parts of the numbers that are transformed.
pub trait FftFloat: Float {
    #[doc(hidden)]
    const ROOTS: [[Self; 2]; 23];
    /// A full turn in radians.
    #[doc(hidden)]
    const TURN: Self;
}

impl FftFloat for f64 {
    const ROOTS: [[f64; 2]; 23] = ROOTS;
    const TURN: f64 = std::f64::consts::TAU;
}

impl FftFloat for f32 {
    const ROOTS: [[f32; 2]; 23] = {
        let (mut roots, mut at) = ([[0.0; 2]; 23], 0);
        while at < roots.len() {
            roots[at] = [ROOTS[at][0] as f32, ROOTS[at][1] as f32];
            at += 1;
        }
        roots
    };
    const TURN: f32 = std::f32::consts::TAU;
}

/// The real or the imaginary part of a point: a number, or a vector with a lane for each of several transforms.
#[cl_fn]
pub(super) trait Part:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Neg<Output = Self>
{
}

#[cl_fn]
impl<V: Copy + Add<Output = V> + Sub<Output = V> + Mul<Output = V> + Neg<Output = V>> Part for V {}

/// A part whose numbers are of type `T`.
#[cl_fn]
pub(super) trait Scaled<T>: Part {
    fn by(self, factor: T) -> Self;
}

#[cl_fn]
impl<T: Float> Scaled<T> for T {
    fn by(self, factor: T) -> T {
        self * factor
    }
}

#[cl_fn]
impl<T: Float> Scaled<T> for Vector<T, 8> {
    fn by(self, factor: T) -> Self {
        self * Self::splat(factor)
    }
}

#[cl_fn]
pub(super) fn times<V: Part>([a, b]: [V; 2], [c, d]: [V; 2]) -> [V; 2] {
    [a * c - b * d, a * d + b * c]
}

#[cl_fn]
fn sum_and_difference<V: Part>([a, b]: [V; 2], [c, d]: [V; 2]) -> ([V; 2], [V; 2]) {
    ([a + c, b + d], [a - c, b - d])
}

/// `exp(-2 pi i part / whole)`, for `part < whole`.
///
/// Whole quarter turns are taken off in integers, and Taylor's series do the rest. A GPU's own sine is either slow or
/// ten times less exact.
#[cl_fn]
pub(super) fn root<T: FftFloat>(part: usize, whole: usize) -> [T; 2] {
    let quarters = (4 * part + whole / 2) / whole;
    let rest = (4 * part) as isize - (quarters * whole) as isize;
    let angle = rest.cast::<T>() * (T::TURN / (4 * whole).cast::<T>());
    let (square, mut cos, mut sin) = (angle * angle, T::ONE, T::ONE);
    #[unroll]
    for term in (1..size_of::<T>() + 1).rev() {
        cos = T::ONE - square * (T::ONE / (2 * term * (2 * term - 1)).cast::<T>()) * cos;
        sin = T::ONE - square * (T::ONE / (2 * term * (2 * term + 1)).cast::<T>()) * sin;
    }
    let turned = if quarters % 2 == 1 { [-sin * angle, -cos] } else { [cos, -sin * angle] };
    if quarters & 2 == 2 { [-turned[0], -turned[1]] } else { turned }
}

/// Multiplies each point by a power of `step`. Halving the exponents keeps the rounding small.
#[cl_fn]
#[allow(clippy::needless_range_loop, reason = "counted loops unroll, which keeps the arrays in registers")]
pub(super) fn twiddle<T: Float, const RADIX: usize>(points: &mut [[T; 2]; RADIX], step: [T; 2]) {
    let mut powers = [step; RADIX];
    #[unroll]
    for at in 1..RADIX {
        if at > 1 {
            powers[at] = times(powers[at / 2], powers[at - at / 2]);
        }
        points[at] = times(points[at], powers[at]);
    }
}

/// The forward transform of 2, 3, 4, 5, 7, 8 or 16 points.
#[cl_fn]
pub(super) fn butterfly<T: FftFloat, V: Scaled<T>, const RADIX: usize>(points: [[V; 2]; RADIX]) -> [[V; 2]; RADIX] {
    if const { RADIX.is_power_of_two() } { by_halves::<T, V, RADIX>(points) } else { by_pairs::<T, V, RADIX>(points) }
}

/// Stockham's passes of radix 2.
#[cl_fn]
fn by_halves<T: FftFloat, V: Scaled<T>, const RADIX: usize>(mut points: [[V; 2]; RADIX]) -> [[V; 2]; RADIX] {
    #[unroll]
    for level in 0..const { RADIX.ilog2() } {
        let (done, before) = (1usize << level, points);
        #[unroll]
        for pair in 0..RADIX / 2 {
            let (within, [re, im]) = (pair % done, before[pair + RADIX / 2]);
            let turned = match within * 8 / done {
                0 => [re, im],
                4 => [im, -re],
                sixteenths => {
                    let [cos, sin] = T::ROOTS[sixteenths];
                    [re.by(cos) - im.by(sin), re.by(sin) + im.by(cos)]
                }
            };
            let at = 2 * pair - within;
            (points[at], points[at + done]) = sum_and_difference(before[pair], turned);
        }
    }
    points
}

/// For an odd radix: the points `k` and `RADIX - k` meet conjugate roots, and so share their products.
#[cl_fn]
fn by_pairs<T: FftFloat, V: Scaled<T>, const RADIX: usize>(points: [[V; 2]; RADIX]) -> [[V; 2]; RADIX] {
    let (first_root, mut result) = (const { 8 + (RADIX / 2).pow(2) - 1 }, points);
    #[unroll]
    for k in 1..RADIX / 2 + 1 {
        let (mut even, mut odd) = (points[0], points[0]);
        #[unroll]
        for at in 1..RADIX / 2 + 1 {
            let ((sum, difference), [cos, sin]) =
                (sum_and_difference(points[at], points[RADIX - at]), T::ROOTS[first_root + k * at % RADIX]);
            even = [even[0] + sum[0].by(cos), even[1] + sum[1].by(cos)];
            let term = [difference[1].by(-sin), difference[0].by(sin)];
            odd = if at == 1 { term } else { sum_and_difference(odd, term).0 };
            if k == 1 {
                result[0] = sum_and_difference(result[0], sum).0;
            }
        }
        (result[k], result[RADIX - k]) = sum_and_difference(even, odd);
    }
    result
}
