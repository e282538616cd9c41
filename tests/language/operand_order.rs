//! What Rust reads through an operand without a `*`, it reads before the later operands run.

// The reads must stay implicit.
#![allow(clippy::needless_borrow, clippy::redundant_closure_call, unused_assignments)]

use cl_runtime::prelude::*;

#[derive(ClType)]
struct Pair<'a> {
    first: &'a u32,
    second: u32,
}

#[derive(ClType)]
struct Cursor<'a>(&'a [u32]);

#[cl_fn]
impl Cursor<'_> {
    fn skip(&mut self) -> usize {
        self.0 = &self.0[1..];
        1
    }
}

#[cl_fn]
impl Pair<'_> {
    fn plus(&self, a: &u32, b: u32) -> u32 {
        self.second + add(a, b)
    }
}

#[cl_fn]
fn add(a: &u32, b: u32) -> u32 {
    *a + b
}

#[cl_fn]
fn point<'a>(at: &mut &'a u32, to: &'a u32) -> u32 {
    *at = to;
    0
}

cases! {
    arguments(x: [u32; 2], in [[1, 2]]) -> [u32; 6] {
        let (mut own, mut out) = ([&x[0]; 6], [0; 6]);
        let [a, b, c, d, e, f] = &mut own;
        out[0] = add(a, { *a = &x[1]; 0 });
        out[1] = add(b, point(b, &x[1]));
        out[2] = Pair { first: &x[0], second: 0 }.plus(c, { *c = &x[1]; 0 });
        let closure = |a: &u32, b: u32| *a + b;
        out[3] = closure(d, { *d = &x[1]; 0 });
        let held = (e,);
        out[4] = add(held.0, { *held.0 = &x[1]; 0 });
        while out[5] == 0 && add(f, point(f, &x[1])) == 1 { out[5] = 1 }
        out
    } == [1; 6];

    parts_of_a_value(x: [u32; 2], in [[1, 2]]) -> [u32; 5] {
        let mut own = [&x[0]; 5];
        let [a, b, c, d, e] = &mut own;
        let pair = Pair { first: a, second: { *a = &x[1]; 0 } };
        let rest = Pair { first: b, ..{ *b = &x[1]; Pair { first: &x[1], second: 0 } } };
        let tuple: (&u32, u32) = (c, { *c = &x[1]; 0 });
        let mut array: [&u32; 2] = [d, { *d = &x[1]; &x[1] }];
        array[{ *e = &x[1]; 1 }] = e;
        [*pair.first, *rest.first, *tuple.0, *array[0], *array[1]]
    } == [1; 5];

    after_an_earlier_write(x: [u32; 2], in [[1, 2]]) -> u32 {
        let at = &mut &x[0];
        let flipped = |b: u32, a: &u32| add(a, b);
        flipped(point(at, &x[1]), at)
    } == 2;

    shared_references(x: [u32; 2], in [[1, 2]]) -> [u32; 2] {
        let (mut inner, mut number) = (&x[0], x[0]);
        let (outer, receiver) = (&inner, &number);
        [add(outer, { inner = &x[1]; 0 }), receiver.wrapping_add({ number = 2; 0 })]
    } == [1; 2];

    what_is_sliced(x: [u32; 4], in [[1, 2, 3, 4]]) -> [u32; 3] {
        let (mut view, mut inner, mut cursor) = (&x[..], &x[..], Cursor(&x));
        let outer = &mut inner;
        [view[{ view = &x[1..]; 0 }..][0], outer[{ *outer = &x[1..]; 0 }..][0], cursor.0[..cursor.skip()][0]]
    } == [1; 3];

    what_is_called(x: u32, in [1]) -> u32 {
        let make = |gain: u32| move |value: u32| gain * value;
        let (first, second) = (make(x), make(2 * x));
        let mut chosen = &first;
        chosen({ chosen = &second; 1 })
    } == 1;
}
