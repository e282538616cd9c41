//! Closures, and functions in their place.

use cl_runtime::prelude::*;

const OFFSETS: [i32; 2] = [100, 200];

#[cl_fn]
fn twice(mut f: impl FnMut(i32) -> i32, x: i32) -> i32 {
    let once = f(x);
    f(once)
}

#[cl_fn]
fn count_if<T, F>(values: &[T], test: &F) -> i32
where
    F: Fn(&T) -> bool,
{
    values.iter().filter(|value| test(value)).count() as i32
}

#[cl_fn]
fn increment(x: i32) -> i32 {
    x + 1
}

cases! {
    borrowing_mutating_and_moving(x: i32, in [3]) -> [i32; 4] {
        let (mut calls, mut copied) = (0, x);
        let mut own = move || { copied += 1; copied };
        let scaled = twice(|y| { calls += 1; y * x }, 2);
        [scaled, calls, own() + own(), copied]
    } == [18, 2, 9, 3];

    nested_closures_and_constants(x: i32, in [1]) -> i32 {
        let mut log = 0;
        let mut outer = |at: usize| {
            let mut inner = |y: i32| { log += y; OFFSETS[at] + y + i32::BITS as i32 };
            inner(x) + inner(2)
        };
        outer(0) + outer(1) + log
    } == 740;

    a_move_closure_with_a_constant(x: u64, in [1]) -> u64 {
        let add = move |y: u64| x + y + u64::BITS as u64;
        add(2)
    } == 67;

    return_leaves_only_the_closure(x: i32, in [-5, 5]) -> i32 {
        let clamp = |y: i32| { if y < 0 { return 0; } y };
        clamp(x) + 1
    } == 1;

    functions_as_closures(x: i32, in [-4]) -> [i32; 3] {
        [twice(increment, x), twice(i32::abs, x), x.checked_abs().map(Some).unwrap().map_or(0, increment)]
    } == [-2, 4, 5];

    closures_that_take_references(x: [i32; 4], in [[1, -2, 3, 0]]) -> i32 { count_if(&x, &|y: &i32| *y > 0) } == 2;

    a_closure_keeps_what_a_reference_pointed_at(x: [i32; 3], in [[1, 2, 3]]) -> [i32; 2] {
        let mut rest = &x[..];
        let first = || rest[0];
        rest = &rest[1..];
        let mut advance = || rest = &rest[1..];
        advance();
        [first(), rest[0]]
    } == [1, 3];
}
