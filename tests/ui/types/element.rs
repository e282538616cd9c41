use cl_runtime::prelude::*;

#[cl_kernel]
fn kernel(flag: &mut bool) {
    *flag = true;
}

fn main() {}
