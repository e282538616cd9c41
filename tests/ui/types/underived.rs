use cl_runtime::prelude::*;

struct Point {
    x: f32,
}

#[cl_kernel]
fn kernel(out: &mut f32) {
    let point = Point { x: 1.0 };
    *out = point.x;
}

fn main() {}
