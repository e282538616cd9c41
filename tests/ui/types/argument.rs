use cl_runtime::prelude::*;

#[cl_kernel]
fn kernel(out: &mut f32, scale: Option<f32>) {
    *out = scale.unwrap_or(1.0);
}

fn main() {}
