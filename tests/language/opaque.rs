//! Helpers that return `impl Trait`, bounds with `?Sized`, and names against Rust's conventions.

use cl_runtime::prelude::*;

const WEIGHTS: [u8; 3] = [1, 2, 1];

#[cl_fn]
fn small() -> impl Iterator<Item = u8> {
    250..255
}

#[cl_fn]
fn weighted<T: Num>(x: &[T]) -> impl DoubleEndedIterator<Item = T> + '_ {
    x.iter().zip(WEIGHTS).map(|(x, weight)| *x * weight.cast())
}

#[cl_fn]
fn twice(step: impl Fn(i32) -> i32, offset: i32) -> impl Fn(i32) -> i32 {
    move |x| step(step(x.abs())) + offset
}

#[derive(Clone, Copy, ClType)]
struct Ring([i32; 4]);

#[cl_fn]
impl Ring {
    fn from(&self, start: usize) -> Option<impl Iterator<Item = &i32>> {
        (start < 4).then_some(self.0[start % 4..].iter().chain(&self.0))
    }
}

#[cl_fn]
trait Hasher {
    fn hash(&self, n: i32) -> i32;
}

#[cl_fn]
impl Hasher for Ring {
    fn hash(&self, n: i32) -> i32 {
        self.0[n as usize % 4]
    }
}

#[cl_fn]
fn hashed<H: Hasher + ?Sized>(hasher: &H, n: i32) -> i32 {
    hasher.hash(n)
}

#[cl_fn]
trait Rival: Copy {
    fn abs(self) -> Self;
    fn wrapping_neg(self) -> Self;
}

#[cl_fn]
impl Rival for f32 {
    fn abs(self) -> Self {
        self.abs() + 1.0
    }

    fn wrapping_neg(self) -> Self {
        (self as i32).wrapping_neg() as f32
    }
}

#[cl_fn]
impl Rival for i32 {
    fn abs(self) -> Self {
        self.abs() + 1
    }

    fn wrapping_neg(self) -> Self {
        7
    }
}

#[cl_fn]
fn by_the_trait<T: Rival>(x: T) -> T {
    x.abs()
}

#[allow(non_camel_case_types)]
#[derive(Clone, Copy, ClType)]
struct limb(u32);

#[cl_fn]
impl limb {
    fn one() -> Self {
        limb(1)
    }
}

mod cubed {
    #[cl_runtime::cl_fn]
    pub fn cubed(x: i32) -> i32 {
        x * x * x
    }
}
use cubed::cubed;

cases! {
    iterators_and_closures_are_returned(n: i32, in [-2, 0, 3, 7]) -> [i32; 4] {
        let ring = Ring([n, 2, 3, 4]);
        [
            small().map(|byte| byte.wrapping_add(n as u8) as i32).sum(),
            weighted(&ring.0).rev().fold(0, |hash, x| 10 * hash + x),
            twice(|x| 3 * x + n, 1)(n),
            ring.from(n as usize).map_or(-1, |items| items.take(3).sum()),
        ]
    }

    a_numbers_own_method_goes_before_a_traits(n: i32, in [-4]) -> (i32, i32, f32, f32, f32) {
        let x = n as f32;
        (n.abs(), by_the_trait(n), x.abs(), by_the_trait(x), x.wrapping_neg())
    } == (4, 5, 4.0, 5.0, 4.0);

    a_bound_may_allow_unsized_types(n: i32, in [1, 6]) -> i32 {
        hashed(&Ring([1, 2, 3, 4]), n)
    }

    lowercase_structs_and_a_helper_named_like_its_module(n: u32, in [2]) -> i32 {
        let limb(sum) = limb(n + limb::one().0);
        cubed(sum as i32)
    } == 27;

    more_integer_methods(n: [i8; 2], in crate::harness::pairs(&[-128, -7, -1, 0, 5, 127])) -> [Option<i8>; 10] {
        let ([a, b], [x, y]) = (n, n.map(|n| n as u8));
        [
            a.checked_add_unsigned(y),
            a.checked_sub_unsigned(y),
            Some(a.saturating_add_unsigned(y) ^ a.saturating_sub_unsigned(y)),
            x.checked_sub_signed(b).map(|n| n as i8),
            Some((x.saturating_sub_signed(b) ^ x.wrapping_sub_signed(b)) as i8),
            x.checked_next_multiple_of(y).map(|n| n as i8),
            a.checked_isqrt(),
            a.checked_ilog(b).or(x.checked_ilog10()).map(|n| n as i8),
            (b != 0).then(|| a.wrapping_div_euclid(b) ^ a.wrapping_rem_euclid(b)),
            Some(std::hint::black_box(a / 2).strict_add(b / 2)),
        ]
    }

    more_slice_and_iterator_methods(n: usize, in [0, 1, 3, 5]) -> [Option<i32>; 9] {
        let (mut x, mut other) = ([3, 1, 4, 1], [5, 9]);
        x[2..].swap_with_slice(&mut other);
        *x.each_mut()[1] += *other.each_ref()[0];
        [
            x.split_at_checked(n).map(|(front, back)| (10 * front.len() + back.len()) as i32),
            x[n.min(4)..].split_first_chunk::<2>().map(|([a, b], rest)| a * b + rest.len() as i32),
            x[..n.min(4)].split_last_chunk::<1>().map(|(rest, [last])| last + rest.len() as i32),
            x[..n.min(4)].as_array::<3>().map(|three| three[2]),
            x.iter().try_fold(0i32, |sum, x| sum.checked_add(x << (26 + n))),
            x.iter().rposition(|x| *x as usize <= n + 2).map(|at| at as i32),
            x.into_iter().fuse().chain(std::iter::once(7)).chain(std::iter::repeat(8)).nth(n + 1),
            x.iter().copied().nth_back(n).take_if(|x| *x > 4),
            Some(x.is_sorted_by(|a, b| a <= b) as i32 + x.iter().rfold(0, |hash, x| 2 * hash + x)),
        ]
    }

    vectors_lane_by_lane(n: f32, in [-1.5, 0.0, 9.0]) -> [[i32; 4]; 3] {
        let x = Vector::from_array([n, 4.0, -2.25, 300.0]);
        let whole = Vector::select(x.lanes_lt(Vector::splat(1.0)), x.abs().floor(), x.sqrt()).cast::<i32>();
        let bytes = (x.cast::<i8>() >> 1) << 9;
        [whole.to_array(), bytes.cast::<i32>().to_array(), (whole << 3).min(Vector::splat(20)).to_array()]
    }
}
