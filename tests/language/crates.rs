//! Helpers, types and traits from other modules and crates.

use cl_runtime::prelude::*;
use other_crate::{Point, Shape, renamed as imported};

mod a {
    #[cl_runtime::cl_fn]
    pub fn value() -> u32 {
        2
    }
}

mod b {
    #[cl_runtime::cl_fn]
    pub fn value() -> u32 {
        super::a::value() + 99
    }
}

#[derive(ClType)]
struct Square(u32);

#[derive(ClType)]
struct Circle(u32);

#[cl_fn]
impl Shape for Square {
    const CORNERS: u32 = 4;

    fn side(&self) -> u32 {
        self.0
    }
}

#[cl_fn]
impl Shape for Circle {
    const CORNERS: u32 = 0;

    fn side(&self) -> u32 {
        0
    }

    fn perimeter(&self) -> u32 {
        3 * self.0
    }
}

/// Marked, so it may hide the trait's method.
#[cl_fn]
impl Square {
    fn perimeter<T: Num>(&self, unit: T) -> T {
        unit * self.0.cast()
    }
}

#[cl_fn]
fn fence<S: Shape>(shape: S) -> u32 {
    shape.perimeter() + S::CORNERS
}

cases! {
    helpers_of_one_name(x: u32, in [0]) -> [u32; 2] { [a::value() + x, b::value()] } == [2, 101];

    a_renamed_helper_with_private_parts(x: u32, in [10, 3]) -> u32 { imported(x) + other_crate::renamed(0) } == 25;

    a_generic_type(x: i16, in [3]) -> [i16; 3] {
        let sum = Point::new(x, 4) + Point::ORIGIN + Point::new(1, 1);
        [sum.x, *sum.y(), (sum == Point::new(4, 5)) as i16]
    } == [4, 5, 1];

    an_inherent_method_comes_first(x: u32, in [5]) -> u32 { Square(x).perimeter(7u32) } == 35;

    default_methods(x: u32, in [5]) -> [u32; 2] { [fence(Square(x)), fence(Circle(x))] } == [24, 15];
}
