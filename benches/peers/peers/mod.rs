//! Other people's implementations of the jobs, loaded at run time: one file for each.

pub mod clblast;
pub mod cublas;
pub mod cublas_half;
mod cuda;
pub mod cusparse;
pub mod device_copy;
mod library;
pub mod openblas;
mod opencl;
mod problems;
pub mod product;
pub mod pytorch;
pub mod raw_launch;
pub mod raw_transfer;
pub mod rust_spmv;
pub mod sparse_product;

pub use problems::Saxpy;

/// Where our kernels run, with the device's name. A peer runs on the same or is absent.
#[derive(Clone, Copy)]
pub enum Hardware<'a> {
    Gpu(&'a str),
    Cpu(&'a str),
    Host,
}
