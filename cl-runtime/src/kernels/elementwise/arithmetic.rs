//! Rust's operators over whole buffers, with Rust's faults for integers.

use super::{same_lengths, update, update_from_one, update_from_two};
use crate::Result;
use crate::prelude::*;

macro_rules! operators {
    ($($name:ident $in_place:ident $operator:tt)*) => {$(
        #[doc = concat!("`out[i] = x[i] ", stringify!($operator), " y[i]`.")]
        pub fn $name<T: Num>(queue: &Queue, x: &Buffer<T>, y: &Buffer<T>, out: &mut Buffer<T>) -> Result<()> {
            same_lengths(stringify!($name), &[("x", x.len()), ("y", y.len()), ("out", out.len())])?;
            queue.overwrite_with(out, |out| update_from_two(queue, out, x, y, cl_closure!(|_, x, y| x $operator y)))
        }

        #[doc = concat!("`x[i] ", stringify!($operator), "= y[i]`.")]
        pub fn $in_place<T: Num>(queue: &Queue, x: &mut Buffer<T>, y: &Buffer<T>) -> Result<()> {
            same_lengths(stringify!($in_place), &[("x", x.len()), ("y", y.len())])?;
            update_from_one(queue, x, y, cl_closure!(|x, y| x $operator y))
        }
    )*};
}

operators! {
    add add_in_place +
    sub sub_in_place -
    mul mul_in_place *
    div div_in_place /
}

/// `out[i] = alpha * x[i]`.
pub fn scale<T: Num>(queue: &Queue, alpha: T, x: &Buffer<T>, out: &mut Buffer<T>) -> Result<()> {
    same_lengths("scale", &[("x", x.len()), ("out", out.len())])?;
    queue.overwrite_with(out, |out| update_from_one(queue, out, x, cl_closure!(|_, x| alpha * x)))
}

/// `x[i] *= alpha`.
pub fn scale_in_place<T: Num>(queue: &Queue, alpha: T, x: &mut Buffer<T>) -> Result<()> {
    update(queue, x, cl_closure!(|x| alpha * x))
}

/// `y[i] += alpha * x[i]`, rounded after each operation as in Rust.
pub fn axpy<T: Num>(queue: &Queue, alpha: T, x: &Buffer<T>, y: &mut Buffer<T>) -> Result<()> {
    same_lengths("axpy", &[("x", x.len()), ("y", y.len())])?;
    update_from_one(queue, y, x, cl_closure!(|y, x| y + alpha * x))
}
