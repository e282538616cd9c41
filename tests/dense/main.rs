//! Dense products and the tuner. They share one binary, since each binary links every variant of their kernels.

#[path = "../common/mod.rs"]
mod common;
mod gemm;
mod gemv;
mod strided;
mod tuning;
