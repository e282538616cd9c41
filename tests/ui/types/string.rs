use cl_runtime::prelude::*;

#[cl_kernel]
fn kernel(out: &mut f32) {
    *out = "text".len() as f32;
}

fn main() {}
