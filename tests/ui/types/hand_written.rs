use cl_runtime::prelude::*;

struct Byte(u8);

impl ClType for Byte {
    const TYPE: &'static cl_runtime::__private::Type = <[u8; 1024]>::TYPE;
}

fn main() {}
