//! OpenBLAS, on all of the host's cores whichever device we run on.

use std::ffi::{CStr, c_char};

use anyhow::Result;

use super::Product;
use super::library::Library;
use crate::data::{Real, poison};
use crate::measure::Contender;

pub const NAME: &str = "OpenBLAS";

const ROW_MAJOR: i32 = 101;
const NO_TRANSPOSE: i32 = 111;

type Gemm<T> = unsafe extern "C" fn(i32, i32, i32, i32, i32, i32, T, *const T, i32, *const T, i32, T, *mut T, i32);

/// Lets OpenBLAS choose its own kernels: these variables can only slow it.
///
/// # Safety
/// No other thread is running.
pub unsafe fn unset_overrides() {
    for variable in ["OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"] {
        // SAFETY: the caller vouches that nothing else reads the environment.
        unsafe { std::env::remove_var(variable) };
    }
}

pub fn gemm<T: Real>(product: &Product<T>) -> Result<Contender<'_>> {
    let library = Library::open(&["libopenblas.so.0"])?;
    // SAFETY: the signatures are those of cblas.h, and the core's name is a static C string.
    let (gemm, core, threads) = unsafe {
        (
            library.function::<Gemm<T>>(&format!("cblas_{}gemm", T::BLAS_LETTER.to_ascii_lowercase()))?,
            CStr::from_ptr(library.function::<unsafe extern "C" fn() -> *const c_char>("openblas_get_corename")?()),
            library.function::<unsafe extern "C" fn() -> i32>("openblas_get_num_threads")?(),
        )
    };
    let (n, one, zero) = (i32::try_from(product.size)?, T::from_f64(1.0), T::from_f64(0.0));
    let mut c = poison(product.a.len());
    let launch = move |c: &mut [T]| {
        let (a, b, c) = (product.a.as_ptr(), product.b.as_ptr(), c.as_mut_ptr());
        // SAFETY: each matrix holds `n` squared elements.
        unsafe { gemm(ROW_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE, n, n, n, one, a, n, b, n, zero, c, n) };
        Ok(())
    };
    launch(&mut c)?;
    let detail = format!("{}, {threads} CPU threads", core.to_string_lossy());
    Ok(Contender::new(detail, product.error(&c), move || launch(&mut c), || Ok(())))
}
