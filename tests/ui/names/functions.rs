use cl_runtime::prelude::*;

mod marked {
    #[cl_runtime::cl_fn]
    pub fn shift<T: cl_runtime::Num>(x: T) -> T { x + T::ONE }
}
#[allow(unused_imports)]
use marked::*;

fn shift<T: Num>(x: T) -> T { x }

fn global_size(_: usize) -> usize { 0 }

mod mem {
    pub fn swap<T>(_: &mut T, _: &mut T) {}
}

#[cl_kernel]
fn hidden_glob(x: &mut u32, y: &mut u32) {
    *x = shift(*x);
    *y = global_size(0) as u32;
    mem::swap(x, y);
}

#[cl_fn]
fn outer(x: u32) -> u32 { x }

fn main() {
    fn outer(_: u32) -> u32 { 0 }

    #[cl_kernel]
    fn hidden_outer_block(x: &mut u32) {
        *x = Some(*x).map(outer).unwrap();
    }
}
