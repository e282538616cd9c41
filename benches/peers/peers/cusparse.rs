//! cuSPARSE's generic SpMV, with its preprocessing done beforehand.

use std::ptr::null_mut;
use std::time::Instant;

use anyhow::Result;

use super::Hardware;
use super::cuda::{Address, Cuda, Handle};
use super::library::{Library, call};
use super::sparse_product::SparseProduct;
use crate::data::{Real, poison};
use crate::measure::Contender;

pub const NAME: &str = "cuSPARSE";

/// Each `cusparseSpMVAlg_t` that takes CSR.
pub const CSR_ALGORITHMS: [(&str, i32); 2] = [("CSR_ALG1", 2), ("CSR_ALG2", 3)];

const NO_TRANSPOSE: i32 = 0;
const INDEX_32I: i32 = 2;
const BASE_ZERO: i32 = 0;
const REAL_32F: i32 = 0;
const REAL_64F: i32 = 1;

pub fn spmv<'a, T: Real + Send + Sync>(
    hardware: Hardware,
    product: &SparseProduct<T>,
    (name, algorithm): (&str, i32),
) -> Result<Contender<'a>> {
    let cuda = Cuda::open(hardware)?;
    let library = Library::open(&["libcusparse.so.12"])?;
    let (real, start) = (if size_of::<T>() == 4 { REAL_32F } else { REAL_64F }, Instant::now());
    let (row_ptr, col_idx) = (cuda.upload(product.row_ptr)?, cuda.upload(product.col_idx)?);
    let (values, x) = (cuda.upload(&product.values)?, cuda.upload(&product.x)?);
    let y = cuda.upload(&poison::<T>(product.size()))?;

    let (size, entries) = (product.size() as i64, product.values.len() as i64);
    let [mut handle, mut matrix, mut input, mut output] = [null_mut(); 4];
    let mut version = 0;
    // SAFETY: the signatures are those of cusparse.h, and the arrays have the sizes given.
    unsafe {
        call!(library, "cusparseCreate", &mut handle => *mut Handle)?;
        call!(library, "cusparseGetVersion", handle => Handle, &mut version => *mut i32)?;
        call!(library, "cusparseCreateCsr",
            &mut matrix => *mut Handle, size => i64, size => i64, entries => i64,
            row_ptr.address() => Address, col_idx.address() => Address, values.address() => Address,
            INDEX_32I => i32, INDEX_32I => i32, BASE_ZERO => i32, real => i32,
        )?;
        for (vector, memory) in [(&mut input, &x), (&mut output, &y)] {
            call!(library, "cusparseCreateDnVec",
                vector => *mut Handle, size => i64, memory.address() => Address, real => i32,
            )?;
        }
    }

    // The three SpMV functions differ only in what their last argument points to.
    // SAFETY: the signature is that of cusparse.h, and the arrays behind the descriptors outlive every call.
    let spmv = move |function: &str, last: Address| unsafe {
        call!(library, function,
            handle => Handle, NO_TRANSPOSE => i32, &T::from_f64(1.0) => *const T, matrix => Handle, input => Handle,
            &T::from_f64(0.0) => *const T, output => Handle, real => i32, algorithm => i32, last => Address,
        )
    };
    let mut workspace_bytes = 0usize;
    spmv("cusparseSpMV_bufferSize", (&raw mut workspace_bytes).expose_provenance() as Address)?;
    let workspace = cuda.upload(&vec![0u8; workspace_bytes.max(1)])?;
    spmv("cusparseSpMV_preprocess", workspace.address())?;
    cuda.finish()?;
    let set_up = start.elapsed().as_millis();
    spmv("cusparseSpMV", workspace.address())?;

    let detail = format!("{}.{} {name}, set up in {set_up} ms", version / 1000, version / 100 % 10);
    let error = product.error(&y.read()?);
    let launch = move || {
        let _in_use = (&row_ptr, &col_idx, &values, &x, &y);
        spmv("cusparseSpMV", workspace.address())
    };
    Ok(Contender::new(detail, error, launch, move || cuda.finish()))
}
