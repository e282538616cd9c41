use cl_runtime::prelude::*;

#[cl_kernel(grid = 1)]
fn kernel(g: Group) {
    (0..2).for_each(|_| g.barrier());
}

fn main() {}
