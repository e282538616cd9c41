use cl_runtime::prelude::*;

#[cl_kernel]
fn kernel(out: &mut f32) {
    let boxed = Box::new(1.0);
    *out = *boxed;
}

fn main() {}
