use cl_runtime::prelude::*;

#[cl_kernel]
fn kernel(out: &mut f32) {
    let f: &dyn Fn() -> f32 = &|| 1.0;
    *out = f();
}

fn main() {}
