//! The standard kernels. Each checks its sizes and picks its variant and grid itself.
//!
//! One that writes a whole output without reading it removes that output's poison, and one that fails midway poisons
//! its outputs: see [`Queue::overwrite_with`](crate::Queue::overwrite_with).
//!
//! They are written in the kernel language, with nothing that a user's kernel could not have.
//!
//! Each family is a feature, and all are on by default: `arrays`, `dense`, `fft`, `neural`, `random`, `sort` and `sparse`.

#![cfg_attr(
    not(all(feature = "fft", feature = "neural", feature = "sort", feature = "sparse")),
    allow(dead_code, unused_imports, reason = "the families share helpers")
)]

#[cfg(feature = "arrays")]
mod adam;
mod arguments;
mod clamped;
#[cfg(feature = "arrays")]
mod clear;
#[cfg(feature = "arrays")]
mod elementwise;
#[cfg(feature = "fft")]
mod fft;
mod fitting;
#[cfg(feature = "dense")]
mod gemm;
#[cfg(feature = "dense")]
mod gemv;
#[cfg(feature = "sort")]
mod lookup;
#[cfg(feature = "neural")]
mod neural;
mod output;
#[cfg(feature = "dense")]
mod product;
#[cfg(feature = "random")]
mod random;
#[cfg(feature = "arrays")]
mod reduce;
#[cfg(feature = "dense")]
mod rows;
#[cfg(feature = "arrays")]
mod scan;
mod scratch;
#[cfg(feature = "sort")]
mod select;
#[cfg(feature = "sort")]
mod sort;
#[cfg(feature = "sparse")]
mod sparse;
#[cfg(feature = "dense")]
mod tensor;
#[cfg(feature = "arrays")]
mod transpose;
#[cfg(feature = "arrays")]
pub mod views;
#[cfg(feature = "arrays")]
mod wide;
#[cfg(feature = "arrays")]
mod widening;

#[cfg(feature = "arrays")]
pub use adam::{AdamConfig, adam, adamw, adamw_mixed};
#[cfg(feature = "arrays")]
pub use clear::clear;
#[cfg(feature = "arrays")]
pub use elementwise::*;
#[cfg(feature = "fft")]
pub use fft::{FftComplex, FftFloat, fft, fftn, ifft, ifftn, irfft, irfftn, rfft, rfftn};
#[cfg(feature = "dense")]
pub use gemm::{MatrixLayout, gemm, gemm_strided};
#[cfg(feature = "dense")]
pub use gemv::gemv;
#[cfg(feature = "sort")]
pub use lookup::{gather, histogram, lower_bound, scatter, upper_bound};
#[cfg(feature = "neural")]
pub use neural::{AttentionConfig, AttentionMask, attention, elementwise_attention, softmax};
#[cfg(feature = "neural")]
pub use neural::{add_embedding, cross_entropy, cross_entropy_backward, embedding, embedding_backward};
#[cfg(feature = "neural")]
pub use neural::{batch_norm, batch_norm_inference, layer_norm, normalize};
#[cfg(feature = "neural")]
pub use neural::{layer_norm_backward, rms_norm, rms_norm_backward, softmax_backward};
#[cfg(feature = "neural")]
pub use product::{Block4, Block8, Linear, Weights};
#[cfg(all(feature = "dense", feature = "half"))]
pub use product::{Half, HalfProduct, gemm_half, gemm_half_strided};
#[cfg(feature = "random")]
pub use random::{Philox, RandomFloat, fill_integers, fill_normal, fill_uniform};
#[cfg(feature = "arrays")]
pub use reduce::*;
#[cfg(feature = "arrays")]
pub use scan::{exclusive_scan, exclusive_sum, exclusive_sum_as, inclusive_scan, inclusive_sum, inclusive_sum_as};
#[cfg(feature = "sort")]
pub use select::{partition, reduce_by_key, run_lengths, select, unique};
#[cfg(feature = "sort")]
pub use sort::{SortKey, SortOrder, argsort, argsort_in, sort, sort_by_key, sort_by_key_in, sort_in, top_k};
#[cfg(feature = "sparse")]
pub use sparse::{Csr, HostCsr, SpmvVariant, spmv, spmv_scaled};
#[cfg(feature = "dense")]
pub use tensor::gemm_split;
#[cfg(feature = "arrays")]
pub use transpose::transpose;
#[cfg(feature = "arrays")]
pub use widening::SumsInto;
