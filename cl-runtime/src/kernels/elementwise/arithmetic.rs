//! Rust's operators over whole buffers, with Rust's faults for integers.

use super::{same_lengths, update, update_from_one, update_from_two};
use crate::prelude::*;
use crate::{NumElement, Result};

macro_rules! operators {
    ($($name:ident $in_place:ident $operator:tt)*) => {$(
        #[doc = concat!("`out[i] = x[i] ", stringify!($operator), " y[i]`.")]
        pub fn $name<T: NumElement>(queue: &Queue, x: &Buffer<T>, y: &Buffer<T>, out: &mut Buffer<T>) -> Result<()> {
            let _name = queue.named(stringify!($name));
            same_lengths(stringify!($name), &[("x", x.len()), ("y", y.len()), ("out", out.len())])?;
            queue.overwrite_with(out, |out| update_from_two(queue, out, x, y, cl_closure!(|_, x: T, y: T| T::from_wide(x.to_wide() $operator y.to_wide()))))
        }

        #[doc = concat!("`x[i] ", stringify!($operator), "= y[i]`.")]
        pub fn $in_place<T: NumElement>(queue: &Queue, x: &mut Buffer<T>, y: &Buffer<T>) -> Result<()> {
            let _name = queue.named(stringify!($in_place));
            same_lengths(stringify!($in_place), &[("x", x.len()), ("y", y.len())])?;
            update_from_one(queue, x, y, cl_closure!(|x: T, y: T| T::from_wide(x.to_wide() $operator y.to_wide())))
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
pub fn scale<T: NumElement>(queue: &Queue, alpha: T, x: &Buffer<T>, out: &mut Buffer<T>) -> Result<()> {
    let _name = queue.named("scale");
    same_lengths("scale", &[("x", x.len()), ("out", out.len())])?;
    queue.overwrite_with(out, |out| {
        update_from_one(queue, out, x, cl_closure!(|_, x: T| T::from_wide(alpha.to_wide() * x.to_wide())))
    })
}

/// `x[i] *= alpha`.
pub fn scale_in_place<T: NumElement>(queue: &Queue, alpha: T, x: &mut Buffer<T>) -> Result<()> {
    let _name = queue.named("scale_in_place");
    update(queue, x, cl_closure!(|x: T| T::from_wide(alpha.to_wide() * x.to_wide())))
}

/// `y[i] += alpha * x[i]`, rounded after each operation as in Rust. Halves are rounded once.
pub fn axpy<T: NumElement>(queue: &Queue, alpha: T, x: &Buffer<T>, y: &mut Buffer<T>) -> Result<()> {
    let _name = queue.named("axpy");
    same_lengths("axpy", &[("x", x.len()), ("y", y.len())])?;
    update_from_one(queue, y, x, cl_closure!(|y: T, x: T| T::from_wide(y.to_wide() + alpha.to_wide() * x.to_wide())))
}
