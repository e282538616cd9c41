use cl_runtime::prelude::*;

#[cl_kernel]
fn kernel(out: &mut f32) {
    *out = unsafe { *(&raw const *out) };
}

fn main() {}
