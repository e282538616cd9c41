//! What the generated programs use, and what compares them with plain Rust. `main.rs` writes, builds and runs them.

pub mod expressions;
pub mod kernels;
pub mod trace;
