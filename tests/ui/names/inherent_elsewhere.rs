#![allow(warnings)]

use cl_runtime::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ClType)]
pub struct Level<T>(T);

mod elsewhere {
    use super::*;

    impl Level<u32> {
        fn min(self, _: Self) -> Self { self }
        fn eq<Other>(&self, _: &Other) -> bool { true }
    }

    #[cl_kernel]
    fn kernel(x: &mut u32) {
        *x = Level(*x).min(Level(1)).0;
        *x = Level(*x).eq(&Level(1)) as u32;
        *x = Level(*x as u8).min(Level(1)).0.into();
    }
}

fn main() {}
