use cl_runtime::prelude::*;

#[cl_kernel]
fn kernel(out: &mut f32) {
    let mut values = [2, 1];
    values.sort();
    *out = values[0] as f32;
}

fn main() {}
