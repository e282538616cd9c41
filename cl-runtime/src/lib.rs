//! OpenCL kernels in plain, safe Rust.

mod error;
pub mod kernels;

pub use error::{Error, Fault, Result};
