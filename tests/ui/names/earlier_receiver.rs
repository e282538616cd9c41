#![allow(warnings)]

use cl_runtime::prelude::*;

#[derive(Clone, Copy, ClType)]
struct Cell(u32);

#[cl_fn]
impl Cell {
    fn get(&self) -> u32 { self.0 }
    fn bump(&mut self) { self.0 += 1 }
}

trait Unmarked: Sized {
    fn get(self) -> u32 { 0 }
    fn bump(&self) {}
    fn sqrt(&self) -> f32 { 0.0 }
}

impl Unmarked for Cell {}
impl Unmarked for f32 {}

#[cl_kernel]
fn kernel(x: &f32, out: &mut f32) {
    let mut cell = Cell(1);
    cell.bump();
    *out = cell.get() as f32;
    *out = x.sqrt();
    *out = (*x).sqrt();
}

fn main() {}
