//! Valid code that the checking mode's rewriting could break. Each must compile, and give the plain host's answer.
#![allow(unused, clippy::all)]

use cl_runtime::prelude::*;
#[derive(Clone, Copy, ClType)]
#[repr(C, packed)]
struct Packed {
    a: u8,
    b: u32,
}
#[cl_fn]
fn packed(p: &mut Packed) -> u32 {
    p.b = 2;
    p.b
}
#[derive(ClType)]
struct View<'a> {
    data: &'a mut [f32],
    n: usize,
    inner: Big,
}
#[derive(ClType, PartialEq)]
struct Big {
    v: [u32; 2],
}
#[cl_fn]
fn take(b: Big) -> u32 {
    b.v[0]
}
#[cl_fn]
fn zero(x: &mut [f32]) {
    x[0] = 0.0
}
#[cl_fn]
impl<'a> View<'a> {
    fn at(&mut self, i: usize) -> &mut f32 {
        &mut self.data[i]
    }
    fn all(self) -> &'a mut [f32] {
        self.data
    }
    fn go(mut self) -> u32 {
        zero(self.data);
        zero(self.data);
        let t = take(self.inner);
        self.inner = Big { v: [1, 2] };
        *self.at(0) += 1.0;
        self.data[self.n] = self.data[0];
        t + self.inner.v[0]
    }
    fn sub(&self) -> &[f32] {
        if self.n > 0 {
            return &self.data[1..];
        }
        self.data
    }
    fn adv(&mut self) {
        let d = std::mem::replace(&mut self.n, 3);
        self.n += self.n;
        self.inner.v[self.n % 2] += self.inner.v[0];
    }
    fn bump(&mut self) -> usize {
        self.n += 1;
        self.n
    }
    fn odd(&mut self) {
        self.data[0] += self.bump() as f32;
        let k = self.inner.v[self.bump()];
    }
}
#[cl_fn]
fn generic<T: Num>(x: &mut [T], i: usize, v: &mut Vector<T, 4>) -> T {
    x[i] += x[i + 1];
    v[1] += x[0];
    let mut best = None;
    for &e in x.iter() {
        if let Some(b) = best {
            if e > b {
                best = Some(e)
            }
        } else {
            best = Some(e)
        }
    }
    best.unwrap()
}
#[cl_fn]
fn never(x: &[u32]) -> ! {
    panic!("{}", x[0])
}
#[cl_fn]
fn two<'x>(a: &'x [u32], b: &[u32]) -> (&'x u32, u32) {
    let f = |i: usize| b[i + 1];
    let r = [a, a];
    (&r[1][0], f(0) + (-(b[0] as i32)).abs() as u32 + 1.max(b[1]))
}
#[cl_fn]
fn its(a: &[u32], c: bool) -> u32 {
    let mut it = a.iter().copied();
    if c {
        it = a[1..].iter().copied();
    }
    let z = a.iter().copied().zip(0..3);
    let z2 = z;
    let o = if c { a.first().copied() } else { None };
    let w = a.iter().map(|v| v + 1).max().unwrap();
    it.len() as u32 + a.iter().rev().cloned().rev().sum::<u32>() + w
}
#[cl_fn]
fn refs(x: &mut [u32], mut y: &mut [u32], p: (&mut u32, &u32)) {
    y = &mut y[1..];
    y.swap(0, y.len() - 1);
    x.swap(x[0] as usize, 1);
    *p.0 = *p.1;
    let (a, b) = p;
    *a += b;
    x[x.len() - 1] = y[0];
    x.fill(x[0]);
    let n = x.len();
    match x[0] {
        0 => x[1] = 1,
        ref mut v => *v = 2,
    };
    while let [h, t @ ..] = y {
        *h = 1;
        y = t;
    }
}
#[cl_fn]
fn arr(x: &[[f32; 2]], i: u8) -> f32 {
    let [a, b] = x[usize::from(i)];
    a + b
}
#[cl_fn]
fn blockish(x: &mut [u32], s: &mut Big) -> u32 {
    s.v[0] = 1;
    x[0] += x[1];
    if x[0] == 0 {
        s.v = [0; 2]
    } else if let 1 = x[x.len() - 1] {
        x[0] += x[1]
    }
    match x[0] {
        0 => s.v = [1; 2],
        _ => x[1] += x[0],
    }
    x[0] + 1
}
#[cl_fn]
fn prim(x: &mut [u32], mut v: Vector<u32, 4>, w: &mut Vector<u32, 4>) -> bool {
    w[0] += w[1];
    *w += *w;
    let c = *w == v;
    x[0] == {
        x[1] = 2;
        3
    } && x[2] < x.iter_mut().count() as u32
}

#[cl_kernel(grid = 1)]
fn use_all(x: &mut [u32], y: &mut [f32]) {
    x[0] = packed(&mut Packed { a: 0, b: 0 }) + View { data: y, n: 1, inner: Big { v: [3, 4] } }.go();
    x[1] = generic(x, 2, &mut Vector::splat(1)) + two(x, x).1 + its(x, true);
    x[2] = blockish(x, &mut Big { v: [0; 2] }) + arr(&[[1.0, 2.0]], 0) as u32;
}

#[test]
fn the_checked_host_computes_what_the_plain_one_does() {
    let [plain, checked] = [Queue::host(), Queue::host_checked()].map(|q| {
        let (mut x, mut y) = (q.upload(&[1, 2, 3, 4]).unwrap(), q.zeros(2).unwrap());
        use_all.launch(&q, &mut x, &mut y).unwrap();
        (q.read(&x).unwrap(), q.read(&y).unwrap())
    });
    assert_eq!(checked, plain);
}
