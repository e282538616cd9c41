use cl_runtime::prelude::*;

#[cl_kernel]
fn kernel(x: &f32) -> f32 {
    *x
}

fn main() {}
