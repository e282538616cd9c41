//! Where Rust and C read the same text differently.

use cl_runtime::prelude::*;

#[cl_fn]
fn next(counter: &mut u32) -> u32 {
    *counter += 1;
    *counter
}

#[cl_fn]
fn update<T: Num>(values: &mut [T; 2], step: T) {
    let mut at = 0;
    values[at] += {
        at = 1;
        step
    };
    values[at] += step * step;
}

macro_rules! doubled {
    ($name:ident, $ty:ty, $value:expr, $user:ident) => {
        #[cl_fn]
        fn $name($user: $ty) -> $ty {
            let x: $ty = $value * 2;
            x + $user
        }
    };
}
doubled!(six_more, u8, 1 + 2, x);

cases! {
    short_circuit_guards_an_index(a: [u32; 3], in [[7, 7, 9]]) -> [u32; 3] {
        std::array::from_fn(|i| (i == 0 || a[i - 1] != a[i]) as u32)
    } == [1, 0, 1];

    shadowing(x: i32, in [3]) -> i32 {
        let x = x + 1;
        let y = { let x = x * 2; x + x % 2 };
        x + y
    } == 12;

    a_loop_variable_has_its_own_scope(start: i32, in [0]) -> i32 {
        let (mut s, i) = (start, 100);
        for i in 0..3 { s += i }
        s + i
    } == 103;

    a_receiver_is_read_before_its_arguments(start: u32, in [3]) -> [u32; 2] {
        let mut value = start;
        let counter = &mut value;
        [counter.pow(next(counter)), counter.wrapping_sub({ *counter = 1; 2 })]
    } == [81, 2];

    precedence(x: u32, in [6]) -> u32 { (x & 2 == 2) as u32 } == 1;

    not_on_an_integer(x: u32, in [5]) -> u32 { !x } == 4_294_967_290;

    #[allow(double_negations)]
    tokens_that_fuse_in_c(x: i32, in [5]) -> [i32; 3] { [- -x, x - -x, x] } == [5, 10, 5];

    narrow_integers_are_not_promoted(x: u8, in [200]) -> [u8; 2] { [(x << 1) >> 1, !x >> 6] } == [72, 0];

    float_to_integer_saturates(x: [f32; 4], in [[-1.5, 5e9, f32::NAN, 300.0]]) -> [u32; 4] {
        [x[0] as u32, x[1] as u32, x[2] as u32, (x[3] as u8).into()]
    } == [0, u32::MAX, 0, 255];

    #[allow(unused_assignments)]
    a_primitive_update_runs_its_right_side_first(a: [i32; 2], in [[10, 20]]) -> [i32; 2] {
        let (mut a, mut i) = (a, 0);
        a[i] += { i = 1; 5 };
        a
    } == [10, 25];

    a_generic_update_runs_its_left_side_first(a: [i32; 2], in [[10, 20]]) -> [i32; 2] {
        let mut a = a;
        update(&mut a, 5);
        a
    } == [15, 45];

    operands_run_left_to_right(start: u32, in [0]) -> [u32; 4] {
        let mut n = start;
        let mut a = [n, next(&mut n), n * 10 + next(&mut n), 0];
        a[next(&mut n) as usize - 1] = next(&mut n);
        a
    } == [0, 1, 12, 3];

    the_least_integers_as_literals(x: i32, in [0]) -> [u32; 2] {
        [(-2147483648i32 + x).count_ones(), (-9223372036854775808i64 + x as i64).count_ones()]
    } == [1, 1];

    names_that_c_reserves(kernel: u32, in [1]) -> u32 {
        let (local, half, global, r#type, größe, float4, cl, min) = (kernel + 1, 3, 4, 5, 6, 7, 8, 9);
        (local + half + global + r#type + größe + float4 + cl).min(min * 9)
    } == 35;

    #[allow(clippy::mut_range_bound, unused_assignments)]
    a_range_is_evaluated_once(n: u32, in [4]) -> u32 {
        let (mut n, mut passes) = (n, 0);
        for _ in 0..n { n = 1; passes += 1 }
        passes
    } == 4;

    an_inclusive_range_to_the_end_of_its_type(first: u8, in [250, 255, 0]) -> u32 {
        let mut passes = 0;
        for _ in first..=255 { passes += 1 }
        passes
    } == 6;

    floats_that_have_no_literal(x: f32, in [1.0]) -> [u32; 3] {
        [(f32::NEG_INFINITY * x).to_bits(), f32::NAN.to_bits(), (f32::MIN_POSITIVE * x).to_bits()]
    } == [0xff80_0000, 0x7fc0_0000, 0x0080_0000];

    usize_is_64_bits_wide(x: usize, in [65536]) -> usize { x * (x + 1) } == 4_295_032_832;

    a_helper_made_by_a_macro(x: u8, in [1]) -> u8 { six_more(x) } == 7;

    tuple_let(x: i32, in [2]) -> i32 {
        let (a, b) = (x, 3);
        a * b
    } == 6;

    parallel_assignment(x: [i32; 2], in [[2, 3]]) -> [i32; 2] {
        let [mut a, mut b] = x;
        (a, b) = (b, a + b);
        [a, b]
    } == [3, 5];

    a_product_and_a_sum_are_rounded_apart(x: [f32; 3], in [[1.000_000_1, 1.000_000_1, -1.000_000_2]]) -> [f32; 2] {
        [x[0] * x[1] + x[2], x[0].mul_add(x[1], x[2])]
    } == [0.0, 1.421_085_5e-14];

    a_literal_takes_its_type_from_later_use(x: u8, in [200]) -> u64 {
        let (big, small) = (1 << 40, 100);
        big + u64::from(x.wrapping_add(small)) + 3_000_000_000_i64 as u64
    }
}

#[test]
fn a_kernel_may_have_the_name_of_a_c_function() {
    #[cl_kernel]
    fn dot(out: &mut f32, x: &f32) {
        *out = x * x;
    }
    for q in crate::common::queues() {
        let mut out = q.zeros(1).unwrap();
        dot.launch(&q, &mut out, &q.upload(&[3.0]).unwrap()).unwrap();
        assert_eq!(q.read(&out).unwrap(), [9.0]);
    }
}
