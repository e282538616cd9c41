use cl_runtime::prelude::*;

macro_rules! one {
    () => {
        1.0
    };
}

#[cl_kernel]
fn kernel(out: &mut f32) {
    *out = one!();
}

fn main() {}
