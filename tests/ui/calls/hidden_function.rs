use cl_runtime::prelude::*;

#[cl_fn]
trait Shape {
    fn side(&self) -> u32;
    fn area(&self) -> u32 { self.side() * self.side() }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, ClType)]
struct Disc(u32);

#[cl_fn]
impl Shape for Disc {
    fn side(&self) -> u32 { self.0 }
}

#[cl_fn]
impl From<Disc> for u32 {
    fn from(disc: Disc) -> u32 { disc.0 }
}

#[cl_fn]
impl Iterator for Disc {
    type Item = u32;
    fn next(&mut self) -> Option<u32> { None }
}

impl Disc {
    fn side(&self) -> u32 { 0 }
    fn area(&self) -> u32 { 3 * self.0 * self.0 }
    fn default() -> Self { Self(1) }
    fn clamp(self, _: Self, _: Self) -> Self { self }
    fn into(self) -> u32 { 0 }
    fn count(self) -> usize { 1 }
}

fn main() {}
