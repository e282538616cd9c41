use cl_runtime::prelude::*;

#[derive(ClType)]
pub struct Gain(f32);

mod elsewhere {
    impl super::Gain {
        pub fn get(&self) -> f32 { self.0 }
    }
}

#[cl_fn]
fn own(gain: &Gain) -> f32 {
    gain.get()
}

/// Only the unsigned integers have a `div_ceil` of their own.
trait Rounding {
    fn div_ceil(self, by: i32) -> i32;
}

impl Rounding for i32 {
    fn div_ceil(self, by: i32) -> i32 { (self + by - 1).div_euclid(by) }
}

#[cl_fn]
#[allow(unstable_name_collisions)]
fn of_the_other_sign(x: i32) -> i32 {
    x.div_ceil(4)
}

fn main() {}
