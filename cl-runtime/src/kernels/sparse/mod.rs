//! Sparse matrices and their product with a vector.
//!
//! A matrix is checked on the host (`host_csr`), a variant is picked for it (`pick`), and it goes to the device in that
//! variant's layout: `compressed`, `sliced` or `column_sorted`. Each layout has its own kernels.

/// Lets structs of integers live in buffers. Each is `repr(C)`, with as many bytes as its fields have together.
macro_rules! buffer_elements {
    ($($name:ident: $bytes:literal),*) => {$(
        const _: () = assert!(size_of::<$name>() == $bytes);
        // SAFETY: it has only integers, and by its size no padding, so any bits are valid.
        unsafe impl bytemuck::Pod for $name {}
        // SAFETY: as above.
        unsafe impl bytemuck::Zeroable for $name {}
    )*};
}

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
