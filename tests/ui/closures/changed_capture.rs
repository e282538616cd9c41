use cl_runtime::prelude::*;

fn main() {
    let mut total = 0u32;
    let _ = cl_closure!(|x: u32| total += x);
}
