//! A user's library of kernels.
//!
//! ```
//! use gpu::prelude::*;
//!
//! #[cl_kernel]
//! fn measure(out: &mut f32) {
//!     *out = consumer::Point { x: 6.0, y: 8.0 }.length();
//! }
//!
//! let q = Queue::auto()?;
//! let mut out = q.zeros(1)?;
//! measure.launch(&q, &mut out)?;
//! assert_eq!(q.read(&out)?, [10.0]);
//! # Ok::<(), gpu::Error>(())
//! ```

#![forbid(unsafe_code)]
#![deny(warnings, missing_docs)]

use gpu::prelude::*;

/// A point in the plane.
#[derive(Clone, Copy, PartialEq, ClType)]
pub struct Point {
    /// To the right.
    pub x: f32,
    /// Upwards.
    pub y: f32,
}

#[cl_fn]
impl Point {
    /// The distance from the origin.
    pub fn length(self) -> f32 {
        [self.x, self.y].iter().map(|side| side * side).sum::<f32>().sqrt()
    }
}

/// `y += a x`.
#[cl_kernel(grid = y.len(), requires = x.len() == y.len())]
pub fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    y[global_id(0)] += a * x[global_id(0)];
}
