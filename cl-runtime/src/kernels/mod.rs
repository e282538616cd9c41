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
mod fft;
mod fitting;
mod gemm;
mod gemv;
mod lookup;
mod neural;
mod output;
mod product;
mod random;
mod reduce;
mod rows;
mod scan;
mod scratch;
mod select;
mod sort;
mod sparse;
mod tensor;
mod transpose;
pub mod views;
mod wide;
mod widening;

pub use adam::{AdamConfig, adam, adamw, adamw_mixed};
pub use clear::clear;
pub use elementwise::*;
pub use fft::{FftComplex, FftFloat, fft, fftn, ifft, ifftn, irfft, irfftn, rfft, rfftn};
pub use gemm::{MatrixLayout, gemm, gemm_strided};
pub use gemv::gemv;
pub use lookup::{gather, histogram, lower_bound, scatter, upper_bound};
pub use neural::{AttentionConfig, AttentionMask, attention, elementwise_attention, softmax};
pub use neural::{add_embedding, cross_entropy, cross_entropy_backward, embedding, embedding_backward};
pub use neural::{batch_norm, batch_norm_inference, layer_norm, normalize};
pub use neural::{layer_norm_backward, rms_norm, rms_norm_backward, softmax_backward};
pub use product::{Block4, Block8, Linear, Weights};
#[cfg(feature = "half")]
pub use product::{Half, HalfProduct, gemm_half, gemm_half_strided};
pub use random::{Philox, RandomFloat, fill_integers, fill_normal, fill_uniform};
pub use reduce::*;
pub use scan::{exclusive_scan, exclusive_sum, exclusive_sum_as, inclusive_scan, inclusive_sum, inclusive_sum_as};
pub use select::{partition, reduce_by_key, run_lengths, select, unique};
pub use sort::{SortKey, SortOrder, argsort, argsort_in, sort, sort_by_key, sort_by_key_in, sort_in, top_k};
pub use sparse::{Csr, HostCsr, SpmvVariant, spmv, spmv_scaled};
pub use tensor::gemm_split;
pub use transpose::transpose;
pub use widening::SumsInto;
