use cl_runtime::prelude::*;

#[cl_kernel]
fn kernel(out: &mut f32) {
    let values = vec![1.0, 2.0];
    *out = values[0];
}

fn main() {}
