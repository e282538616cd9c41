use cl_runtime::prelude::*;

#[derive(ClType)]
struct Gain(f32);

impl Gain {
    fn get(&self) -> f32 {
        self.0
    }
}

#[cl_kernel]
fn kernel(out: &mut f32) {
    *out = Gain(2.0).get();
}

fn main() {}
