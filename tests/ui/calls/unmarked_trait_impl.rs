use cl_runtime::prelude::*;

#[cl_fn]
trait Scale {
    fn factor(&self) -> f32 {
        1.0
    }
}

impl Scale for f32 {
    fn factor(&self) -> f32 {
        *self
    }
}

fn main() {}
