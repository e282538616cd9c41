//! The standard kernels. Each checks its sizes and picks its variant and grid itself.
//!
//! One that writes a whole output without reading it removes that output's poison, and one that fails midway poisons
//! its outputs: see [`Queue::overwrite_with`](crate::Queue::overwrite_with).
//!
//! They are written in the kernel language, with nothing that a user's kernel could not have.

mod adam;
mod arguments;
mod clamped;
mod clear;
mod elementwise;
mod fitting;
mod gemm;
mod gemv;
mod neural;
mod output;
mod reduce;
mod scan;
mod sparse;
mod tensor;
mod transpose;

pub use adam::{AdamConfig, adam, adamw};
pub use clear::clear;
pub use elementwise::*;
pub use gemm::{MatrixLayout, gemm, gemm_strided};
pub use gemv::gemv;
pub use neural::{AttentionConfig, AttentionMask, attention, elementwise_attention, softmax};
pub use neural::{batch_norm, batch_norm_inference, layer_norm, normalize};
pub use reduce::*;
pub use scan::{exclusive_scan, exclusive_sum, inclusive_scan, inclusive_sum};
pub use sparse::{Csr, HostCsr, SpmvVariant, spmv, spmv_scaled};
pub use tensor::gemm_split;
#[cfg(feature = "half")]
pub use tensor::{Half, HalfProduct, gemm_half};
pub use transpose::transpose;
