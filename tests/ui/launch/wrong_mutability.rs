use cl_runtime::prelude::*;

#[cl_kernel(grid = y.len())]
fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    y[global_id(0)] += a * x[global_id(0)];
}

fn main() -> cl_runtime::Result<()> {
    let q = Queue::host();
    let (x, mut y) = (q.zeros::<f32>(1)?, q.zeros::<f32>(1)?);
    saxpy.launch(&q, 2.0, &x, &y)
}
