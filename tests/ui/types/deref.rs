use std::ops::Deref;

use cl_runtime::prelude::*;

#[derive(ClType)]
struct Pair([u32; 2]);

#[cl_fn]
impl Pair {
    fn as_slice(&self) -> &[u32] {
        &self.0
    }
}

#[cl_fn]
impl Deref for Pair {
    type Target = [u32];

    fn deref(&self) -> &[u32] {
        self.as_slice()
    }
}

fn main() {}
