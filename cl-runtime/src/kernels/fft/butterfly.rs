//! Complex arithmetic, and the small transforms that all others are made of.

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

#[cl_fn]
pub(super) fn times<T: Float>([a, b]: [T; 2], [c, d]: [T; 2]) -> [T; 2] {
    [a * c - b * d, a * d + b * c]
}

#[cl_fn]
fn sum_and_difference<T: Float>([a, b]: [T; 2], [c, d]: [T; 2]) -> ([T; 2], [T; 2]) {
    ([a + c, b + d], [a - c, b - d])
}

/// `exp(-2 pi i part / whole)`, for `part < whole`. The angle is taken within half a turn, where it has more digits.
#[cl_fn]
pub(super) fn root<T: FftFloat>(part: usize, whole: usize) -> [T; 2] {
    let turns = if 2 * part > whole { (whole - part).cast::<T>() } else { -part.cast::<T>() };
    let angle = T::TURN * (turns / whole.cast::<T>());
    [angle.cos(), angle.sin()]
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
pub(super) fn butterfly<T: FftFloat, const RADIX: usize>(points: [[T; 2]; RADIX]) -> [[T; 2]; RADIX] {
    if const { RADIX.is_power_of_two() } { by_halves(points) } else { by_pairs(points) }
}

/// Stockham's passes of radix 2.
#[cl_fn]
fn by_halves<T: FftFloat, const RADIX: usize>(mut points: [[T; 2]; RADIX]) -> [[T; 2]; RADIX] {
    #[unroll]
    for level in 0..const { RADIX.ilog2() } {
        let (done, before) = (1usize << level, points);
        #[unroll]
        for pair in 0..RADIX / 2 {
            let (within, [re, im]) = (pair % done, before[pair + RADIX / 2]);
            let turned = match within * 8 / done {
                0 => [re, im],
                4 => [im, -re],
                sixteenths => times([re, im], T::ROOTS[sixteenths]),
            };
            let at = 2 * pair - within;
            (points[at], points[at + done]) = sum_and_difference(before[pair], turned);
        }
    }
    points
}

/// For an odd radix: the points `k` and `RADIX - k` meet conjugate roots, and so share their products.
#[cl_fn]
fn by_pairs<T: FftFloat, const RADIX: usize>(points: [[T; 2]; RADIX]) -> [[T; 2]; RADIX] {
    let (first_root, mut result) = (const { 8 + (RADIX / 2).pow(2) - 1 }, points);
    #[unroll]
    for k in 1..RADIX / 2 + 1 {
        let (mut even, mut odd) = (points[0], [T::ZERO; 2]);
        #[unroll]
        for at in 1..RADIX / 2 + 1 {
            let ((sum, difference), [cos, sin]) =
                (sum_and_difference(points[at], points[RADIX - at]), T::ROOTS[first_root + k * at % RADIX]);
            even = [even[0] + cos * sum[0], even[1] + cos * sum[1]];
            odd = [odd[0] - sin * difference[1], odd[1] + sin * difference[0]];
            if k == 1 {
                result[0] = sum_and_difference(result[0], sum).0;
            }
        }
        (result[k], result[RADIX - k]) = sum_and_difference(even, odd);
    }
    result
}
