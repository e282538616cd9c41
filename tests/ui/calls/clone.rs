use cl_runtime::prelude::*;

#[derive(Clone, ClType)]
struct Counter(u32);

#[cl_fn]
impl Counter {
    fn next_count(&self) -> u32 {
        let mut copy = self.clone();
        copy.0 += 1;
        copy.0
    }
}

fn main() {}
