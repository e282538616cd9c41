//! cuBLAS in its default math mode, which never rounds f32 to tf32.
//!
//! It is column-major, so it sees each of our matrices as its transpose, and its B A is our A B.

use std::ptr::null_mut;

use anyhow::Result;

use super::Hardware;
use super::cuda::{Address, Cuda, Handle};
use super::library::{Library, call};
use super::product::Product;
use crate::data::{Real, poison};
use crate::measure::Contender;

pub const NAME: &str = "cuBLAS";

/// The library, its handle, and its version.
pub fn open(_: Cuda) -> Result<(Library, Handle, String)> {
    let library = Library::open(&["libcublas.so.13", "libcublas.so.12"])?;
    let (mut handle, mut version) = (null_mut(), 0);
    // SAFETY: the signatures are those of cublas_api.h.
    unsafe {
        call!(library, "cublasCreate_v2", &mut handle => *mut Handle)?;
        call!(library, "cublasGetVersion_v2", handle => Handle, &mut version => *mut i32)?;
    }
    Ok((library, handle, format!("{}.{}.{}", version / 10000, version / 100 % 100, version % 100)))
}

/// `run` gets the addresses of A, B and C.
fn contender<'a, T: Real>(
    hardware: Hardware,
    product: &Product<T>,
    run: impl Fn(Library, Handle, [Address; 3]) -> Result<()> + 'a,
) -> Result<Contender<'a>> {
    let cuda = Cuda::open(hardware)?;
    let (library, handle, version) = open(cuda)?;
    let memory = [cuda.upload(&product.a)?, cuda.upload(&product.b)?, cuda.upload(&poison(product.shape.lens()[2]))?];
    run(library, handle, memory.each_ref().map(|memory| memory.address()))?;
    let error = product.error(&memory[2].read()?);
    let launch = move || run(library, handle, memory.each_ref().map(|memory| memory.address()));
    Ok(Contender::new(version, error, launch, move || cuda.finish()))
}

pub fn gemm<'a, T: Real>(hardware: Hardware, product: &Product<T>) -> Result<Contender<'a>> {
    let (shape, one, zero) = (product.shape, T::from_f64(1.0), T::from_f64(0.0));
    let [m, n, k, count] = [shape.m, shape.n, shape.k, shape.count].map(|size| size as i32);
    let [a_op, b_op] = shape.transposed.map(i32::from);
    let [lda, ldb, ldc] = shape.stored().map(|(_, cols)| cols as i32);
    let [a_step, b_step, c_step] = shape.stored().map(|(rows, cols)| (rows * cols) as i64);
    let routine = format!("cublas{}gemm{}", T::BLAS_LETTER, if count == 1 { "_v2" } else { "StridedBatched" });
    // SAFETY: the signatures are those of cublas_api.h, and the memory has the shape's lengths.
    contender(hardware, product, move |library, handle, [a, b, c]| unsafe {
        if count == 1 {
            return call!(library, &routine,
                handle => Handle, b_op => i32, a_op => i32, n => i32, m => i32, k => i32,
                &one => *const T, b => Address, ldb => i32, a => Address, lda => i32,
                &zero => *const T, c => Address, ldc => i32,
            );
        }
        call!(library, &routine,
            handle => Handle, b_op => i32, a_op => i32, n => i32, m => i32, k => i32,
            &one => *const T, b => Address, ldb => i32, b_step => i64, a => Address, lda => i32, a_step => i64,
            &zero => *const T, c => Address, ldc => i32, c_step => i64, count => i32,
        )
    })
}

/// For a product whose B is one column.
pub fn gemv<'a>(hardware: Hardware, product: &Product<f32>) -> Result<Contender<'a>> {
    let ((rows, cols), op) = (product.shape.stored()[0], i32::from(!product.shape.transposed[0]));
    // SAFETY: the signature is that of cublas_api.h, and the memory has the shape's lengths.
    contender(hardware, product, move |library, handle, [a, x, y]| unsafe {
        call!(library, "cublasSgemv_v2",
            handle => Handle, op => i32, cols as i32 => i32, rows as i32 => i32, &1.0 => *const f32,
            a => Address, cols as i32 => i32, x => Address, 1 => i32, &0.0 => *const f32, y => Address, 1 => i32,
        )
    })
}
