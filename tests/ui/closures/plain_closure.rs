use cl_runtime::prelude::*;

#[cl_kernel]
fn apply(x: &mut f32, f: impl Fn(f32) -> f32) {
    *x = f(*x);
}

fn run(q: &Queue, x: &mut Buffer<f32>) {
    let _ = apply(q, x, |x: f32| x);
}

fn main() {}
