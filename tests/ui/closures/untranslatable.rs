use cl_runtime::prelude::*;

fn unmarked(x: f32) -> f32 {
    x
}

fn main() {
    let _ = cl_closure!(|x: f32| unmarked(x));
    let _ = cl_closure!(|x: f32| format!("{x}"));
    let _ = cl_closure!(unmarked);
}
