//! Users' types, their methods and their traits.

use std::cmp::Ordering;
use std::ops::{Add, AddAssign, Mul, Neg};

use bytemuck::{Pod, Zeroable};
use cl_runtime::prelude::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Pod, Zeroable, ClType)]
#[repr(C)]
struct Complex {
    re: f32,
    im: f32,
}

#[cl_fn]
impl Mul for Complex {
    type Output = Self;

    fn mul(self, other: Self) -> Self::Output {
        Self { re: self.re * other.re - self.im * other.im, im: self.re * other.im + self.im * other.re }
    }
}

#[cl_fn]
impl Mul<Complex> for f32 {
    type Output = Complex;

    fn mul(self, z: Complex) -> Complex {
        Complex { re: self * z.re, im: self * z.im }
    }
}

#[cl_fn]
impl Add<&Complex> for &Complex {
    type Output = Complex;

    fn add(self, other: &Complex) -> Complex {
        Complex { re: self.re + other.re, im: self.im + other.im }
    }
}

#[cl_fn]
impl AddAssign<f32> for Complex {
    fn add_assign(&mut self, re: f32) {
        self.re += re;
    }
}

#[cl_fn]
impl Neg for Complex {
    type Output = Self;

    fn neg(self) -> Self {
        -1.0 * self
    }
}

#[cl_fn]
impl From<f32> for Complex {
    fn from(re: f32) -> Self {
        Self { re, ..Default::default() }
    }
}

/// Equal and ordered by its last digit.
#[derive(Clone, Copy, ClType)]
struct Digit(u32);

#[cl_fn]
impl PartialEq for Digit {
    fn eq(&self, other: &Self) -> bool {
        self.0 % 10 == other.0 % 10
    }
}

#[cl_fn]
impl PartialOrd for Digit {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Eq for Digit {}

#[cl_fn]
impl Ord for Digit {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.0 % 10).cmp(&(other.0 % 10))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ClType)]
struct Descending(u32);

#[cl_fn]
impl Ord for Descending {
    fn cmp(&self, other: &Self) -> Ordering {
        other.0.cmp(&self.0)
    }
}

#[cl_fn]
impl PartialOrd for Descending {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[doc = "In m/s."]
#[derive(ClType)]
struct Speed(u32);

#[derive(ClType)]
struct View<'a, T>(&'a [T]);

#[cl_fn]
impl<'a, T: Copy> View<'a, T> {
    const MIDDLE: usize = 1;

    fn middle(&self) -> &'a T {
        &self.0[Self::MIDDLE]
    }
}

#[derive(ClType)]
struct Stack<T, const N: usize> {
    items: [T; N],
    len: usize,
}

#[cl_fn]
impl<T: Copy + Default, const N: usize> Stack<T, N> {
    fn new() -> Self {
        Self { items: [T::default(); N], len: 0 }
    }

    fn push(&mut self, item: T) -> &mut Self {
        self.items[self.len] = item;
        self.len += 1;
        self
    }

    fn top(&self) -> Option<&T> {
        self.items[..self.len].last()
    }
}

#[derive(ClType)]
struct Rows<'a> {
    data: &'a mut [u32],
    width: usize,
}

#[cl_fn]
impl Rows<'_> {
    fn row(&mut self, at: usize) -> &mut [u32] {
        &mut self.data[at * self.width..][..self.width]
    }
}

#[derive(ClType)]
struct Unit;

#[cl_fn]
trait Activation {
    fn apply(&self, x: f32) -> f32;
}

#[cl_fn]
impl Activation for Unit {
    fn apply(&self, x: f32) -> f32 {
        x.max(0.0)
    }
}

#[cl_fn]
impl Activation for f32 {
    fn apply(&self, x: f32) -> f32 {
        self * x
    }
}

#[cl_fn]
fn compose<A: Activation>(outer: &A, inner: &impl Activation, x: f32) -> f32 {
    outer.apply(inner.apply(x))
}

#[cl_fn]
fn cube<T>(x: T) -> T
where
    T: Copy + Mul<Output = T>,
{
    x * x * x
}

cases! {
    #[allow(clippy::op_ref)]
    operators(z: Complex, in [Complex { re: 1.0, im: 2.0 }]) -> [Complex; 3] {
        let mut all = [cube(z), &(2.0 * z) + &-z, cube(2.0).into()];
        all[1] += 0.5;
        all
    } == [Complex { re: -11.0, im: -2.0 }, Complex { re: 1.5, im: 2.0 }, Complex { re: 8.0, im: 0.0 }];

    comparisons(x: [f32; 2], in crate::harness::pairs(&[1.0, 2.0, 11.0, f32::NAN])) -> [u8; 7] {
        let (a, b) = (Complex { re: 1.0, im: x[0] }, Complex { re: 1.0, im: x[1] });
        let (c, d) = (Digit(x[0] as u32), Digit(x[1] as u32));
        [a == b, a != b, a <= b, c == d, c > d, (a, 1) < (b, 0), [c, d] != [d, c]].map(u8::from)
    }

    a_generic_struct(n: u32, in [2, 0, 3]) -> u32 {
        let mut stack = Stack::<(u32, bool), 4>::new();
        for i in 0..n {
            stack.push((i, false)).push((i * 10, true));
        }
        stack.top().map_or(7, |top| top.0)
    } == 10;

    a_struct_that_borrows(data: [u32; 6], in [[1, 2, 3, 4, 5, 6]]) -> [u32; 6] {
        let mut data = data;
        let mut rows = Rows { data: &mut data, width: 3 };
        rows.row(1).reverse();
        rows.row(0)[2] = rows.data.len() as u32;
        data
    } == [1, 2, 6, 6, 5, 4];

    total_orders(x: [u32; 3], in [[3, 1, 2]]) -> [u32; 4] {
        let [a, b, _] = x.map(|x| Descending(x % 10));
        [a.max(b).0, a.cmp(&b).is_lt() as u32, x.iter().map(|&x| Speed(x + 1)).max().unwrap().0, *View(&x).middle()]
    } == [1, 1, 4, 1];

    which_of_two_equals_is_kept(x: u32, in [13, 11, 15, 17, 19]) -> [u32; 3] {
        [Digit(x).min(Digit(3)).0, Digit(x).max(Digit(3)).0, Digit(x).clamp(Digit(3), Digit(7)).0]
    } == [13, 3, 13];

    traits_as_bounds(x: f32, in [3.0, -3.0]) -> f32 { compose(&2.0, &Unit, x) } == 6.0;
}

#[test]
fn arguments_keep_their_layout() {
    #[derive(Clone, Copy, ClType)]
    #[repr(C)]
    struct Padded(u8, [f32; 3], u64);

    #[derive(Clone, Copy, ClType)]
    enum Mode {
        _Off,
        On,
    }

    /// rustc reorders these fields.
    #[derive(Clone, Copy, ClType)]
    struct Loose {
        flag: bool,
        wide: i128,
        mode: Mode,
        pair: (u8, u32),
    }

    #[cl_kernel]
    fn unpack(out: &mut [f64; 7], padded: Padded, flag: bool, loose: Loose) {
        let Loose { wide, mode, pair, .. } = loose;
        let flags = flag as u8 + loose.flag as u8 + mode as u8;
        *out = [
            padded.0.into(),
            padded.1[2].into(),
            padded.2 as f64,
            flags.into(),
            wide as f64,
            pair.0.into(),
            pair.1.into(),
        ];
    }

    let loose = Loose { flag: true, wide: -1 << 100, mode: Mode::On, pair: (5, 6) };
    for q in crate::common::queues() {
        let mut out = q.zeros(1).unwrap();
        unpack.launch(&q, &mut out, Padded(1, [0.0, 0.0, 2.5], 1 << 40), true, loose).unwrap();
        assert_eq!(q.read(&out).unwrap(), [[1.0, 2.5, 2f64.powi(40), 3.0, -(2f64.powi(100)), 5.0, 6.0]]);
    }
    assert!(unpack::SOURCE.contains("sizeof(rs_Padded) == 24"));
}

#[test]
fn each_work_item_changes_its_own_copy_of_an_argument() {
    #[cl_kernel]
    fn bump(out: &mut u32, mut counts: [u32; 3], (ref mut first, _): (u32, u8)) {
        counts[global_id(0) % 3] += 1;
        *first += 10;
        *out = counts.iter().sum::<u32>() + *first;
    }
    for q in crate::common::queues() {
        let mut out = q.zeros(64).unwrap();
        bump.launch(&q, &mut out, [1, 2, 3], (0, 0)).unwrap();
        assert_eq!(q.read(&out).unwrap(), [17; 64]);
    }
}

#[test]
fn an_argument_is_an_enum_with_data() {
    #[derive(Clone, Copy, ClType)]
    enum Edge {
        Repeat,
        Fill(f32),
        Shift { by: u8, scale: Option<f64> },
    }

    #[cl_kernel(grid = out.len())]
    fn sample<T: Element>(x: &[f32], out: &mut [f32], edge: Edge, limits: (bool, [Option<usize>; 2]), _unused: T) {
        let i = global_id(0);
        out[i] = match edge {
            Edge::Repeat => x[limits.1[1].unwrap_or(i) % x.len()],
            Edge::Fill(value) => value + limits.0 as u8 as f32,
            Edge::Shift { by, scale } => x[by as usize] * scale.unwrap_or(1.0) as f32,
        };
    }

    let shifted = Edge::Shift { by: 1, scale: Some(4.0) };
    for q in crate::common::queues() {
        let (x, mut out) = (q.upload(&[1.0, 2.0]).unwrap(), q.zeros(2).unwrap());
        for (edge, last, expected) in [
            (Edge::Repeat, None, [1.0, 2.0]),
            (Edge::Repeat, Some(3), [2.0; 2]),
            (Edge::Fill(0.5), None, [1.5; 2]),
            (shifted, None, [8.0; 2]),
        ] {
            sample.launch(&q, &x, &mut out, edge, (true, [Some(9), last]), Some(1u8)).unwrap();
            assert_eq!(q.read(&out).unwrap(), expected);
        }
        let beyond = sample.launch(&q, &x, &mut out, Edge::Shift { by: 2, scale: None }, (true, [None; 2]), 0u8);
        assert!(matches!(beyond.and_then(|()| q.finish()), Err(cl_runtime::Error::Fault(_))));
    }
}
