use cl_runtime::prelude::*;

fn double(x: f32) -> f32 {
    2.0 * x
}

#[cl_kernel]
fn kernel(out: &mut f32) {
    *out = double(*out);
}

fn main() {}
