//! Sparse matrices and their product with a vector.
//!
//! A matrix is checked on the host (`host_csr`), a variant is picked for it (`pick`), and it goes to the device in that
//! variant's layout: `compressed`, `sliced` or `column_sorted`. Each layout has its own kernels.

mod arrays;
mod column_sorted;
mod compressed;
mod csr;
#[cfg(feature = "sprs")]
mod from_sprs;
mod host_csr;
mod matrix_market;
mod parts;
mod pick;
mod scaling;
mod sliced;
mod split_rows;
mod spmv;
mod terms;
#[cfg(test)]
mod tests;
mod variant;

pub use csr::Csr;
pub use host_csr::HostCsr;
pub use spmv::{spmv, spmv_scaled};
pub use variant::SpmvVariant;

/// The most rows, columns or entries. Kernels index in 32 bits, and this leaves them room to step past an end.
const MAX_COUNT: usize = i32::MAX as usize;
