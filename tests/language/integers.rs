//! Every integer operator and method, on the values at which each goes wrong.

use cl_runtime::prelude::*;

use crate::harness::pairs;

macro_rules! edges {
    ($ty:ty) => {
        pairs(&[
            0,
            1,
            2,
            7,
            10,
            64,
            127,
            <$ty>::MAX,
            <$ty>::MAX - 1,
            <$ty>::MAX / 3,
            <$ty>::MAX.isqrt() + 1,
            <$ty>::MIN,
            !0,
            !6,
            <$ty>::MIN + 1,
        ])
    };
}

macro_rules! any_integer {
    ($($module:ident $ty:ident)*) => {$(
        mod $module {
            use super::*;

            #[cl_fn]
            fn flagged((value, flag): ($ty, bool)) -> $ty {
                value.rotate_left(1) ^ flag as $ty
            }

            cases! {
                total_methods(x: [$ty; 2], in edges!($ty)) -> [$ty; 27] {
                    let ([a, b], n) = (x, x[1] as u32);
                    [
                        flagged(a.overflowing_add(b)), flagged(a.overflowing_sub(b)), flagged(a.overflowing_mul(b)),
                        flagged(a.overflowing_neg()), flagged(a.overflowing_pow(n % 70)), flagged(a.overflowing_shl(n)),
                        a.saturating_add(b), a.saturating_sub(b), a.saturating_mul(b), a.saturating_pow(n % 5),
                        a.checked_div(b).unwrap_or(3), a.checked_rem_euclid(b).unwrap_or(3), a.checked_div_euclid(b).unwrap_or(3),
                        a.wrapping_shr(n), a.unbounded_shr(n), a.rotate_right(n), a.swap_bytes(), a.reverse_bits(),
                        (a.leading_zeros() + 2 * a.trailing_zeros() + a.count_zeros() + a.leading_ones()) as $ty,
                        $ty::from_be_bytes(a.to_le_bytes()), a.abs_diff(b) as $ty, a.midpoint(b), a.max(0).isqrt(),
                        a.clamp(1, 100).ilog10() as $ty, a.checked_ilog2().unwrap_or(1) as $ty, (a & b) | (!a ^ b), a.cmp(&b) as $ty,
                    ]
                }

                operators(x: [$ty; 3], in Vec::from_iter((0..9).flat_map(|op| edges!($ty).into_iter().step_by(4).map(move |[a, b]| [op, a, b])))) -> $ty {
                    let [op, a, b] = x;
                    match op {
                        0 => a + b,
                        1 => a - b,
                        2 => a * b,
                        3 => a / b,
                        4 => a % b,
                        5 => a << b as u32,
                        6 => a >> b as i8,
                        7 => a.pow(b as u32 % 4),
                        _ => a.rem_euclid(b),
                    }
                }

                #[allow(clippy::unnecessary_cast)]
                casts(x: [$ty; 2], in edges!($ty)) -> [u128; 8] {
                    let a = x[0].wrapping_add(x[1]);
                    [a as u8 as _, a as i16 as _, a as u32 as _, a as i64 as _, a as _, (a as f32).to_bits().into(), (a as f64).to_bits().into(), (a as f64 as $ty) as _]
                }
            }
        }
    )*};
}
any_integer!(of_u8 u8 of_i16 i16 of_i32 i32 of_u64 u64 of_i128 i128 of_u128 u128);

cases! {
    wide_shift_amounts(n: i128, in [3, 32, -1, 1 << 64, (1 << 64) + 3, i128::MIN]) -> [u32; 2] {
        let mut shifted = 96;
        shifted >>= n as u128;
        [5 << n, shifted]
    } == [40, 12];

    signed_methods(x: [i8; 2], in edges!(i8)) -> [i8; 7] {
        let [a, b] = x;
        [a.wrapping_abs(), a.saturating_abs(), a.signum(), a.unsigned_abs() as i8, a.saturating_neg(), a.wrapping_div(b | 1), -a + b.abs() / 127]
    }

    unsigned_methods(x: [u16; 2], in edges!(u16)) -> [u16; 7] {
        let [a, b] = x;
        let flags = a.is_power_of_two() as u16 + 2 * a.is_multiple_of(b) as u16;
        let powers = [a.checked_next_power_of_two().unwrap_or(3), (a / 2).next_power_of_two()];
        [flags, powers[0], powers[1], a.saturating_add_signed(b as i16), a.carrying_add(b, true).0, a.div_ceil(b), a.next_multiple_of(b)]
    }
}
