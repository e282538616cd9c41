//! Sparse matrices and their product with a vector.

mod balanced;
mod by_row;
mod csr;
mod matrix_market;
mod plan;
mod spmv;
mod terms;
#[cfg(test)]
mod tests;
mod tiles;

pub use csr::Csr;
pub use plan::SpmvVariant;
pub use spmv::spmv;

/// The most rows, columns or entries. Kernels index in 32 bits, and this leaves them room to step past an end.
const MAX_COUNT: usize = i32::MAX as usize;
