use cl_runtime::prelude::*;

#[derive(ClType)]
struct Gain(f32);

impl std::ops::Neg for Gain {
    type Output = f32;

    fn neg(self) -> f32 {
        -self.0
    }
}

#[cl_kernel]
fn kernel(out: &mut f32) {
    *out = -Gain(2.0);
}

fn main() {}
