//! `#[cl_fn]` on a module.

use cl_runtime::prelude::*;

#[cl_fn]
mod geometry {
    use std::fmt;
    use std::ops::{Add, Mul};

    use num_complex::ComplexFloat as _;

    macro_rules! lanes {
        ($($name:ident $method:ident $operator:tt;)*) => {$(
            impl $name for Point {
                type Output = Self;

                fn $method(self, other: Self) -> Self {
                    Self { x: self.x $operator other.x, y: self.y $operator other.y }
                }
            }
        )*};
    }
    lanes!(Add add +; Mul mul *;);

    macro_rules! square {
        ($x:expr) => {
            $x * $x
        };
    }

    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    pub struct Point {
        pub x: f32,
        pub y: f32,
    }

    pub struct Polygon(pub Vec<Point>);

    pub trait Shape {
        fn area(&self) -> f32;

        fn is_large(&self) -> bool {
            self.area() > 10.0
        }
    }

    impl Shape for Point {
        fn area(&self) -> f32 {
            self.x * self.y
        }
    }

    impl Point {
        pub const UNIT: Self = Self { x: 1.0, y: 1.0 };

        pub fn norm(self) -> f32 {
            (square!(self.x) + square!(self.y)).sqrt()
        }

        pub fn label(&self) -> String {
            format!("{self}")
        }

        pub fn label_len(&self) -> usize {
            self.label().len()
        }

        #[cl_fn(skip)]
        pub fn phase(self) -> f32 {
            self.y.classify() as u8 as f32
        }
    }

    impl Polygon {
        pub fn len(&self) -> usize {
            self.0.len()
        }
    }

    impl fmt::Display for Point {
        fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
            write!(formatter, "({}, {})", self.x, self.y)
        }
    }

    pub fn corners(point: Point) -> Vec<Point> {
        vec![point; 4]
    }

    pub fn corner_count() -> usize {
        Polygon(corners(Point::UNIT)).len()
    }

    pub fn factorial(n: u32) -> u32 {
        if n == 0 { 1 } else { n * factorial(n - 1) }
    }

    pub fn by_another_crate(x: f32) -> f32 {
        num_complex::Complex::new(x, 0.0).abs()
    }

    pub mod sums {
        pub fn total(values: &[f32]) -> f32 {
            values[..values.len() - 1].iter().map(|x| square!(*x)).sum()
        }
    }

    #[cfg(test)]
    mod tests {
        #[test]
        fn the_rest_is_host_code() {
            use super::*;
            assert_eq!((corner_count(), factorial(4), Point::UNIT.label_len()), (4, 24, 6));
            assert_eq!((by_another_crate(-2.0), Point::UNIT.phase()), (2.0, 4.0));
        }
    }
}

mod counters {
    cl_runtime::cl_items! {
        use other_crate::Source;

        pub struct Counter(pub u32);

        impl Source for Counter {
            type Item = u32;

            fn draw(&mut self) -> Self::Item {
                self.0 += 3;
                self.0
            }
        }
    }
}

cases! {
    all_that_a_device_can_run_is_marked(x: f32, in [3.0, -0.5]) -> [f32; 4] {
        use geometry::{Point, Shape, sums};
        let point = (Point { x, y: 3.0 } + Point::UNIT) * Point::UNIT + Point::default();
        [point.norm(), point.is_large() as u8 as f32, (point == Point::UNIT) as u8 as f32, sums::total(&[x, 2.0, 9.0])]
    }

    a_trait_of_another_crate_needs_no_mark(start: u32, in [0, 5]) -> u32 {
        use other_crate::Source;
        let mut counter = counters::Counter(start);
        counter.draw() * counter.draw()
    } == 18;
}

#[cl_fn]
mod parsing {
    #[derive(Clone, Copy, Debug)]
    pub struct Error(pub u32);

    impl std::fmt::Display for Error {
        fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
            write!(formatter, "{} is no digit", self.0)
        }
    }

    impl std::error::Error for Error {}

    pub fn digit(code: u32) -> Result<u32, Error> {
        code.checked_sub(48).ok_or(Error(code))
    }
}

cases! {
    a_type_has_the_name_of_a_standard_trait(code: u32, in [50, 3]) -> u32 { parsing::digit(code).unwrap_or_else(|error| error.0) } == 2;
}

#[cl_fn]
macro_rules! squared {
    ($x:expr) => {
        $x * $x
    };
}

macro_rules! spelled {
    ($x:expr) => {
        $x.to_string()
    };
}

#[cl_fn]
mod with_outer_macros {
    pub fn area(side: u32) -> u32 {
        squared!(side + 1)
    }

    pub fn digits(number: u32) -> usize {
        spelled!(number).len()
    }
}

cases! {
    a_module_uses_a_marked_macro_from_outside(side: u32, in [2]) -> u32 { with_outer_macros::area(side) } == 9;
}

#[test]
fn a_function_with_an_unmarked_macro_is_for_the_host() {
    assert_eq!(with_outer_macros::digits(100), 3);
}
