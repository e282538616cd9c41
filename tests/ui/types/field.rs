use cl_runtime::prelude::*;

#[derive(ClType)]
struct Named {
    name: String,
}

fn main() {}
