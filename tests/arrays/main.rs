//! Closures from the call site, and the standard kernels over arrays.

#[path = "../common/mod.rs"]
mod common;

mod closures;
