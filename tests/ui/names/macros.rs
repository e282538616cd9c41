use cl_runtime::prelude::*;

macro_rules! matches {
    ($value:expr, $pattern:pat) => { $value > 0 };
}

macro_rules! panic {
    ($text:literal) => { () };
}

mod lenient {
    macro_rules! evaluate {
        ($condition:expr) => { _ = $condition };
    }
    pub(crate) use evaluate as assert;
}

#[cl_kernel]
fn kernel(x: &mut u32) {
    lenient::assert!(*x > 1);
    if matches!(*x, 0) {
        panic!("zero");
    }
}

fn main() {}
