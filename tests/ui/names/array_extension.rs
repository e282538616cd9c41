use cl_runtime::prelude::*;

trait Bytes {
    fn len(&self) -> usize { 8 }
    fn fill(&mut self, _: u32) {}
}

impl Bytes for [u32; 2] {}

#[cl_kernel]
fn kernel(pair: &mut [u32; 2]) {
    pair.fill(1);
    pair[0] = pair.len() as u32;
}

fn main() {}
