//! Views of 1 to 6 axes, with the names that ndarray gives them.
//!
//! [`Shaped`] and [`ShapedMut`] are what the host has: a buffer and a shape. A kernel that is launched with one takes an
//! [`ArrayView`] or an [`ArrayViewMut`].

mod of_buffers;
mod of_slices;
mod strided;

pub use of_buffers::{Shaped, ShapedMut};
pub use of_slices::{ArrayView, ArrayViewMut, ShapeError};
#[doc(hidden)]
pub use strided::Strided;
