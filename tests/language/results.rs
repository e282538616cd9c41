//! `Result`, `?`, conversions that can fail, and more of the standard traits.

use std::ops::{Mul, Neg};

use cl_runtime::prelude::*;

#[derive(ClType, Clone, Copy, Debug, PartialEq)]
enum Problem {
    Odd(i32),
    Large,
}

#[cl_fn]
impl From<std::num::TryFromIntError> for Problem {
    fn from(_: std::num::TryFromIntError) -> Self {
        Self::Large
    }
}

#[cl_fn]
fn halve(x: i32) -> Result<i32, Problem> {
    if x % 2 == 0 { Ok(x / 2) } else { Err(Problem::Odd(x)) }
}

#[cl_fn]
fn quarter(x: i32) -> Result<u8, Problem> {
    Ok(u8::try_from(halve(halve(x)?)?)?)
}

#[cl_fn]
fn both<T, E>(a: Result<T, E>, b: Result<T, E>) -> Result<(T, T), E> {
    Ok((a?, b?))
}

#[derive(Clone, Copy, ClType)]
struct Meters(i32);

#[cl_fn]
impl TryFrom<i32> for Meters {
    type Error = Problem;

    fn try_from(x: i32) -> Result<Self, Self::Error> {
        halve(x).map(Self)
    }
}

#[cl_fn]
impl std::iter::Sum for Meters {
    fn sum<I: Iterator<Item = Self>>(items: I) -> Self {
        Self(items.map(|length| length.0).sum())
    }
}

#[derive(Clone, Copy, ClType)]
struct Row([i32; 3]);

#[cl_fn]
impl AsRef<[i32]> for Row {
    fn as_ref(&self) -> &[i32] {
        &self.0
    }
}

#[cl_fn]
fn last_of(items: impl AsRef<[i32]>) -> i32 {
    *items.as_ref().last().unwrap()
}

#[cl_fn]
trait Real {
    fn sqrt(self) -> Self;
    fn sub(self, other: Self) -> Self;
}

#[cl_fn]
impl Real for f64 {
    fn sqrt(self) -> f64 {
        f64::sqrt(self) + 1.0
    }

    fn sub(self, other: f64) -> f64 {
        other - self
    }
}

cases! {
    the_question_mark_converts_errors(x: i32, in [8, 6, 7, 4000, -4]) -> [i32; 3] {
        let in_a_closure = |x: i32| Some(halve(x).ok()? + 1);
        let code = match quarter(x) {
            Ok(value) => value.into(),
            Err(Problem::Odd(at)) => -at,
            Err(Problem::Large) => 999,
        };
        [code, both(halve(x), halve(x / 2)).map_or(-1, |(a, b)| a + b), in_a_closure(x).unwrap_or(0)]
    } == [2, 6, 5];

    methods_of_result(x: i32, in [8, 6, 7]) -> [i32; 6] {
        let result = halve(x);
        [
            result.and_then(halve).or_else(|_| halve(100)).unwrap_or_default(),
            result.map_err(|_| 5u8).unwrap_or_else(i32::from),
            (result == Err(Problem::Odd(7))) as i32 + 2 * result.is_ok_and(|half| half > 3) as i32,
            Some(x).filter(|x| *x > 6).ok_or(3).unwrap_or_else(|error| error),
            Some(result).transpose().ok().flatten().unwrap_or(0),
            result.expect("an even number"),
        ]
    }

    integers_fit_or_not(x: i64, in [0, -1, 127, 128, 255, 256, -129, 1 << 32, i64::MIN]) -> [i64; 5] {
        let (byte, wide): (Result<i8, _>, Result<u128, _>) = (x.try_into(), x.try_into());
        [
            byte.map_or(1000, i64::from),
            u8::try_from(x).map_or(1000, i64::from),
            u32::try_from(x).is_ok() as i64,
            wide.is_err() as i64,
            i64::try_from(x as u64).unwrap_or(7),
        ]
    }

    slices_become_arrays(len: usize, in [2, 3]) -> [u16; 3] {
        let mut bytes = [1u8, 2, 3, 4, 5];
        if let Ok(pair) = <&mut [u8; 2]>::try_from(&mut bytes[1..][..len]) {
            pair.swap(0, 1);
        }
        let borrowed: Result<&[u8; 3], _> = bytes[..len].try_into();
        [u16::from_le_bytes(bytes[..2].try_into().unwrap()), borrowed.map_or(0, |three| three[2].into()), bytes[2].into()]
    }

    marked_impls_of_standard_traits(x: i32, in [4, 5]) -> [i32; 4] {
        let length: Result<Meters, _> = x.try_into();
        [length.map_or(-1, |length| length.0), (0..x).map(Meters).sum::<Meters>().0, last_of(Row([1, 2, x])), last_of([x, 9])]
    }

    operators_by_name_and_a_users_methods_of_those_names(x: f64, in [4.0, 9.0]) -> [f64; 4] {
        [x.mul(2.0).neg(), (x as i32).mul(3) as f64, Real::sqrt(x), x.sub(1.0)]
    } == [-8.0, 12.0, 3.0, -3.0];

    characters(byte: u8, in [b'7', b'c', b'Q', b' ', 200]) -> [u32; 4] {
        const LETTERS: [char; 2] = ['é', 'c'];
        let letter = char::from(byte);
        let kind = match letter {
            'a'..='z' => 1,
            ' ' => 2,
            _ => 3,
        };
        [kind, letter.to_digit(16).unwrap_or(99), letter.to_ascii_uppercase() as u32, LETTERS.contains(&letter) as u32 + byte.is_ascii_alphanumeric() as u32]
    }

    products_with_a_carry(n: [u64; 2], in crate::harness::pairs(&[0, 3, 1 << 32, u64::MAX, 0x9e37_79b9_7f4a_7c15])) -> [u64; 4] {
        let ((low, high), (small_low, small_high)) = (n[0].carrying_mul_add(n[1], n[0], n[1]), (n[0] as u8).carrying_mul(n[1] as u8, 255));
        [low, high, small_low.into(), small_high.into()]
    }

    the_error_function(x: f32, in [0.0, 0.3, -1.7]) -> i32 {
        (cl_runtime::erf(x) * 1000.0).round() as i32
    }
}

#[test]
fn atomics_on_bits() {
    #[cl_kernel(grid = 64)]
    fn kernel(bits: &mut [u64], floats: &mut [f32]) {
        let own = 1 << global_id(0);
        bits[0].atomic_or(own);
        bits[1].atomic_and(!own | 0xff);
        bits[2].atomic_xor(3 * (own & 0xffff));
        let seen = floats[0].atomic_load();
        floats[1].atomic_store(seen);
    }
    for q in crate::common::queues() {
        let (mut bits, mut floats) = (q.upload(&[0, u64::MAX, 0]).unwrap(), q.upload(&[2.5, 0.0]).unwrap());
        kernel.launch(&q, &mut bits, &mut floats).unwrap();
        assert_eq!((q.read(&bits).unwrap(), q.read(&floats).unwrap()), (vec![u64::MAX, 0xff, 0x1_0001], vec![2.5; 2]));
    }
}
