use cl_runtime::prelude::*;

#[cl_kernel(grid = 1)]
fn kernel(out: &mut [f32]) {
    *out.get_unchecked_mut(0) = 1.0;
}

fn main() {}
