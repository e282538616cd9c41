//! From a kernel's IR to OpenCL C. Nothing here knows a queue, a buffer or a driver.
//!
//! - `witness` lets rustc fill in the types and callees that the macro leaves open.
//! - `ir` is the result: typed statements and expressions, as constants.
//! - `divergence` refuses barriers that only part of a group would reach.
//! - `emit` prints the IR as it is, in constant evaluation. That is a kernel's `SOURCE`.
//! - `opt` makes faster C from the same IR, at a kernel's first launch.

pub mod divergence;
pub mod emit;
pub mod ir;
pub(crate) mod local_slices;
pub(crate) mod opt;
pub mod witness;
