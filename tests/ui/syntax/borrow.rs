use cl_runtime::prelude::*;

#[cl_kernel(grid = 1)]
fn kernel(out: &mut [f32]) {
    let (a, b) = (&mut out[0], &mut out[1]);
    *a = *b;
}

fn main() {}
