use cl_runtime::prelude::*;

#[cl_kernel(grid = 1)]
fn kernel(g: Group, out: &mut [f32]) {
    let own = &mut out[g.local_id(0)];
    g.barrier();
    *own = 1.0;
}

fn main() {}
