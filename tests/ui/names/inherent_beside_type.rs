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

#[derive(Clone, Copy, ClType)]
struct Simple<T>(T);

impl Simple<u32> {
    fn clone(&self) -> Self { Self(0) }
}

#[cl_kernel]
fn kernel(out: &mut u32) {
    let _: Disc = Disc::default();
    *out = Disc(1).side();
    *out = Disc(1).area();
    let _: Disc = Disc(1).clamp(Disc(2), Disc(3));
    *out = Disc(1).into();
    let _: usize = Disc(1).count();
    let _: Simple<u32> = Simple(1u32).clone();
    let _: Simple<u8> = Simple(1u8).clone();
}

fn main() {}
