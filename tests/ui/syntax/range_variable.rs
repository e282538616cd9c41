use cl_runtime::prelude::*;

#[cl_kernel]
fn kernel(out: &mut f32) {
    let (values, range) = ([1.0], 0..1);
    let _part = &values[range];
    *out = 0.0;
}

fn main() {}
