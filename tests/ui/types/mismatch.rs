use cl_runtime::prelude::*;

#[cl_kernel]
fn kernel(out: &mut f32) {
    *out = *out + 1u32;
}

fn main() {}
