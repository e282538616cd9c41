use cl_runtime::prelude::*;

#[cl_kernel]
fn kernel(out: &mut f32, scale: (f32, &'static f32)) {
    *out = scale.0 * *scale.1;
}

fn main() {}
