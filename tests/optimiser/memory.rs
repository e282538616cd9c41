//! Variables, references and helpers.

use cl_runtime::prelude::*;

use crate::common::queues;
use crate::{body, build};

fn on_both(kernel: fn(&Queue, &Buffer<u32>, &mut Buffer<u32>) -> cl_runtime::Result<()>, inspect: impl Fn(&Queue)) {
    let results = queues().map(|q| {
        let (x, mut out) = (q.upload(&Vec::from_iter((0..64).map(|at| at * 37 % 101))).unwrap(), q.zeros(8).unwrap());
        kernel(&q, &x, &mut out).unwrap();
        if !q.is_host() {
            assert!(build(&q).checks().is_some(), "it is not optimised");
            inspect(&q);
        }
        q.read(&out).unwrap()
    });
    assert_eq!(results[0], results[1]);
}

#[test]
fn closures_iterators_and_options_leave_nothing_behind() {
    #[cl_kernel(grid = out.len())]
    fn kernel(x: &[u32], out: &mut [u32]) {
        let own = global_id(0);
        let window: [u32; 20] = std::array::from_fn(|at| x[own + at]);
        let weigh = |(at, value): (usize, u32)| value.checked_sub(at as u32);
        out[own] = window.into_iter().enumerate().filter_map(weigh).fold(0, u32::max);
    }
    on_both(kernel, |q| {
        let source = build(q).source().to_owned();
        assert!(!["struct", "cl_ref", "rs_", "[20]"].iter().any(|word| source.contains(word)), "{source}");
    });
}

#[test]
fn a_reference_may_lead_to_any_address_space() {
    const TABLE: [u32; 4] = [9, 8, 7, 6];
    #[cl_kernel(grid = out.len())]
    fn kernel(x: &[u32], out: &mut [u32]) {
        let (own, mut pair) = (global_id(0), [1, 2]);
        let private = [own as u32, 5, 4, 3];
        let slices: [&[u32]; 7] = [&x[..4], &TABLE, &private, &x[8..12], &TABLE, &private, &x[1..5]];
        let [first, second] = &mut pair;
        *(if own.is_multiple_of(2) { first } else { second }) += slices[x[own] as usize % 7][own % 4];
        out[own] = pair[0] * 1000 + pair[1];
    }
    on_both(kernel, |_| {});
}

#[cl_fn]
fn sorted(mut values: [u32; 40], by: u32) -> [u32; 40] {
    for i in 1..by as usize % 40 {
        let mut at = i;
        while at > 0 && values[at - 1] > values[at] {
            values.swap(at - 1, at);
            at -= 1;
        }
    }
    values
}

#[test]
fn an_array_is_copied_only_where_both_copies_are_used() {
    #[cl_kernel(grid = out.len())]
    fn moved(x: &[u32], out: &mut [u32]) {
        let values = sorted(sorted(std::array::from_fn(|at| x[at]), x[global_id(0)]), 30);
        out[global_id(0)] = values[x[1] as usize % 40];
    }
    #[cl_kernel(grid = out.len())]
    fn kept(x: &[u32], out: &mut [u32]) {
        let mut values = std::array::from_fn(|at| x[at]);
        for round in 0..x[global_id(0)] % 4 {
            let other = sorted(values, x[round as usize + 1]);
            values[x[round as usize] as usize % 40] = other[5];
            out[global_id(0)] += values[5] + other[x[2] as usize % 40];
        }
    }
    on_both(moved, |q| assert_eq!(body(q).matches("[40];").count(), 1, "{}", body(q)));
    on_both(kept, |q| assert_eq!(body(q).matches("[40];").count(), 2, "{}", body(q)));
}

macro_rules! levels {
    ($last:ident) => {};
    ($inner:ident $outer:ident $($rest:ident)*) => {
        #[cl_fn]
        fn $outer(table: &[u32], seed: u32) -> u32 {
            if seed & 4 == 0 { $inner(table, seed ^ 9) } else { $inner(table, seed >> 1) ^ 6 }
        }
        levels!($outer $($rest)*);
    };
}

#[cl_fn]
fn level0(table: &[u32], seed: u32) -> u32 {
    table[seed as usize % 64]
}
levels!(level0 level1 level2 level3 level4 level5 level6 level7 level8 level9 level10 level11);

#[test]
fn helpers_that_would_multiply_stay_functions_and_still_fault() {
    #[cl_kernel(grid = out.len())]
    fn kernel(x: &[u32], out: &mut [u32]) {
        out[global_id(0)] = level11(x, 1_000_003 * global_id(0) as u32);
    }
    on_both(kernel, |q| assert!(build(q).source().contains("CL_OUTLINE uint rs_level")));
    for q in queues() {
        let outcome = kernel.launch(&q, &q.zeros(1).unwrap(), &mut q.zeros(8).unwrap()).and_then(|()| q.finish());
        assert!(outcome.unwrap_err().to_string().contains("the len is 1"));
    }
}

/// NVIDIA's compiler has ended each of these loops after its first pass.
#[test]
fn a_test_for_wrapping_does_not_end_a_loop() {
    #[cl_kernel(grid = 1)]
    fn kernel(x: &[u32], out: &mut [u32]) {
        let (start, passes) = (x[1], x[2]);
        for step in 0..passes {
            let Some(sum) = start.checked_add(step) else { break };
            out[0] ^= sum;
        }
        for step in 0..passes {
            if start.wrapping_add(step.wrapping_mul(2)) < start {
                break;
            }
            out[1] = out[1].wrapping_mul(3) ^ step;
        }
        let mut down = start;
        while down <= start {
            out[2] = out[2].wrapping_mul(3) ^ down;
            down = down.wrapping_sub(1);
        }
        let mut up = start;
        while let Some(distance) = up.checked_sub(start).filter(|distance| x[*distance as usize] != 94) {
            out[3] = out[3].wrapping_mul(3) ^ distance;
            up = up.wrapping_add(1);
        }
    }
    on_both(kernel, |_| {});
}
