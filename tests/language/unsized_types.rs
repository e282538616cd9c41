//! A marked trait that is implemented for slices.

use cl_runtime::prelude::*;

#[cl_fn]
trait Weight {
    fn weight(&self) -> u32;

    fn doubled(&self) -> u32 {
        2 * self.weight()
    }

    fn grow(&mut self) {}
}

#[cl_fn]
impl<T: Weight> Weight for [T] {
    fn weight(&self) -> u32 {
        self.iter().map(T::weight).sum()
    }

    fn grow(&mut self) {
        self[0].grow();
    }
}

#[cl_fn]
impl Weight for u32 {
    fn weight(&self) -> u32 {
        *self
    }

    fn grow(&mut self) {
        *self += 10;
    }
}

#[cl_fn]
impl<T: Weight + ?Sized> Weight for &T {
    fn weight(&self) -> u32 {
        (**self).weight() + 1
    }
}

#[cl_fn]
fn doubled<T: Weight + ?Sized>(load: &T) -> u32 {
    load.doubled()
}

#[cl_fn]
fn weight(load: &(impl Weight + ?Sized)) -> u32 {
    load.weight()
}

cases! {
    a_slice_has_a_traits_methods(x: u32, in [1]) -> [u32; 6] {
        let mut loads = [x, 2, 3];
        loads.grow();
        loads[1..].grow();
        let last = &loads[2..];
        [loads.weight(), last.doubled(), doubled(last), doubled(&last), doubled(&x), weight(&loads[..2])]
    } == [26, 6, 6, 8, 2, 23];
}
