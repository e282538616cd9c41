use cl_runtime::prelude::*;

#[cl_kernel]
fn kernel(out: &mut f32) {
    *out = missing;
}

fn main() {}
