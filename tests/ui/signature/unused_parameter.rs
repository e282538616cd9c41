#![deny(unused_variables)]

use cl_runtime::prelude::*;

#[cl_kernel(grid = len, group = side, requires = limit > 0)]
fn only_one_is_unused(len: usize, side: usize, limit: u32, unused: u32, out: &mut [u32]) {
    out[global_id(0)] = 1;
}

fn main() {}
