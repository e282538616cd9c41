use cl_runtime::prelude::*;

#[cl_fn]
fn is_even(n: u32) -> bool {
    n == 0 || is_odd(n - 1)
}

#[cl_fn]
fn is_odd(n: u32) -> bool {
    n != 0 && is_even(n - 1)
}

#[cl_kernel]
fn kernel(n: &mut u32) {
    *n = is_even(*n) as u32;
}

const _: &str = kernel::SOURCE;

fn main() {}
