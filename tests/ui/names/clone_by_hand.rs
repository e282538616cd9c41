use cl_runtime::prelude::*;

#[derive(Copy, ClType)]
struct Generation(u32);

impl Clone for Generation {
    fn clone(&self) -> Self { Self(self.0 + 1) }
}

#[cl_fn]
fn next(generation: Option<Generation>) -> Option<Generation> {
    generation.clone()
}

fn main() {}
