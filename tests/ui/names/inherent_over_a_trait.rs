#![allow(warnings)]

use cl_runtime::prelude::*;

#[cl_fn]
pub trait Shape {
    fn area(&self) -> u32 { 1 }
    fn scaled(&self, by: u32) -> u32 { by }
}

#[derive(Clone, Copy, ClType)]
pub struct Tile<T>(T);

#[cl_fn]
impl<T> Shape for Tile<T> {}

#[cl_fn]
impl Iterator for Tile<u32> {
    type Item = u32;
    fn next(&mut self) -> Option<u32> { None }
}

mod elsewhere {
    use super::*;

    impl Tile<u32> {
        fn area(&self) -> u32 { 2 }
        fn scaled<T>(&self, _: T) -> u32 { 2 }
        fn count(self) -> usize { 2 }
    }

    #[cl_kernel]
    fn kernel(x: &mut u32) {
        *x = Tile(*x).area();
        *x = Tile(*x).scaled(3u32);
        *x = Tile(*x).count() as u32;
        *x = Tile(*x as u8).area() + Shape::area(&Tile(*x));
    }
}

fn main() {}
