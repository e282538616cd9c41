use cl_runtime::prelude::*;

#[cl_kernel(threads = 4)]
fn unknown() {}

#[cl_kernel(grid = 4)]
fn with_elements(_x: &f32) {}

#[cl_kernel(grid = [1, 1, 1, 1])]
fn four_dimensions() {}

fn main() {}
