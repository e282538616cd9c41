use cl_runtime::prelude::*;

#[cl_fn(unsafe(ptx = "mov.u32 $return, %laneid; // é"))]
fn lane() -> u32 {
    0
}

fn main() {}
