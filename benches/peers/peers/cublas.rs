//! cuBLAS in its default math mode, which never rounds f32 to tf32.

use std::ptr::null_mut;

use anyhow::Result;

use super::cuda::{Address, Cuda, Handle, Memory};
use super::library::{Library, call};
use super::{Hardware, Product};
use crate::data::{Real, poison};
use crate::measure::Contender;

pub const NAME: &str = "cuBLAS";

const NO_TRANSPOSE: i32 = 0;

pub fn gemm<'a, T: Real>(hardware: Hardware, product: &Product<T>) -> Result<Contender<'a>> {
    let cuda = Cuda::open(hardware)?;
    let library = Library::open(&["libcublas.so.13", "libcublas.so.12"])?;
    let (mut handle, mut version) = (null_mut(), 0);
    // SAFETY: the signatures are those of cublas_api.h.
    unsafe {
        call!(library, "cublasCreate_v2", &mut handle => *mut Handle)?;
        call!(library, "cublasGetVersion_v2", handle => Handle, &mut version => *mut i32)?;
    }
    let (a, b, c) = (cuda.upload(&product.a)?, cuda.upload(&product.b)?, cuda.upload(&poison(product.a.len()))?);
    let (size, one, zero) = (i32::try_from(product.size)?, T::from_f64(1.0), T::from_f64(0.0));
    let routine = format!("cublas{}gemm_v2", T::BLAS_LETTER);
    // cuBLAS is column-major, where B A is our A B.
    // SAFETY: the signature is that of cublas_api.h, and each matrix holds `size` squared elements.
    let launch = move |c: &Memory<T>| unsafe {
        call!(library, &routine,
            handle => Handle, NO_TRANSPOSE => i32, NO_TRANSPOSE => i32, size => i32, size => i32, size => i32,
            &one => *const T, b.address() => Address, size => i32, a.address() => Address, size => i32,
            &zero => *const T, c.address() => Address, size => i32,
        )
    };
    launch(&c)?;
    let version = format!("{}.{}.{}", version / 10000, version / 100 % 100, version % 100);
    Ok(Contender::new(version, product.error(&c.read()?), move || launch(&c), move || cuda.finish()))
}
