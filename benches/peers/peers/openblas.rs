//! OpenBLAS, on all of the host's cores.

use std::ffi::{CStr, c_char};

use anyhow::Result;

use super::library::Library;
use super::product::Product;
use crate::data::{Real, poison};
use crate::measure::Contender;

pub const NAME: &str = "OpenBLAS";

pub const ROW_MAJOR: i32 = 101;

/// The code for it in CBLAS, and in CLBlast.
pub fn operation(transposed: bool) -> i32 {
    if transposed { 112 } else { 111 }
}

type Gemm<T> = unsafe extern "C" fn(i32, i32, i32, i32, i32, i32, T, *const T, i32, *const T, i32, T, *mut T, i32);
type Gemv = unsafe extern "C" fn(i32, i32, i32, i32, f32, *const f32, i32, *const f32, i32, f32, *mut f32, i32);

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

/// `run` gets the routine and C.
///
/// # Safety
/// `F` is the routine's type.
unsafe fn contender<'a, T: Real, F: Copy + 'a>(
    routine: &str,
    product: &Product<T>,
    run: impl Fn(F, &mut [T]) + 'a,
) -> Result<Contender<'a>> {
    let library = Library::open(&["libopenblas.so.0"])?;
    // SAFETY: the other signatures are those of cblas.h, and the core's name is a static C string.
    let (routine, core, threads) = unsafe {
        (
            library.function::<F>(routine)?,
            CStr::from_ptr(library.function::<unsafe extern "C" fn() -> *const c_char>("openblas_get_corename")?()),
            library.function::<unsafe extern "C" fn() -> i32>("openblas_get_num_threads")?(),
        )
    };
    let mut c = poison(product.shape.lens()[2]);
    run(routine, &mut c);
    let (detail, error) = (format!("{}, {threads} CPU threads", core.to_string_lossy()), product.error(&c));
    let launch = move || {
        run(routine, &mut c);
        Ok(())
    };
    Ok(Contender::new(detail, error, launch, || Ok(())))
}

pub fn gemm<T: Real>(product: &Product<T>) -> Result<Contender<'_>> {
    let (shape, one, zero) = (product.shape, T::from_f64(1.0), T::from_f64(0.0));
    let ([m, n, k], [a_op, b_op]) =
        ([shape.m, shape.n, shape.k].map(|size| size as i32), shape.transposed.map(operation));
    let [lda, ldb, ldc] = shape.stored().map(|(_, cols)| cols as i32);
    let run = move |gemm: Gemm<T>, c: &mut [T]| {
        let pairs = product.a.chunks(shape.m * shape.k).zip(product.b.chunks(shape.k * shape.n));
        for ((a, b), c) in pairs.zip(c.chunks_mut(shape.m * shape.n)) {
            let (a, b, c) = (a.as_ptr(), b.as_ptr(), c.as_mut_ptr());
            // SAFETY: each chunk is one matrix of the shape.
            unsafe { gemm(ROW_MAJOR, a_op, b_op, m, n, k, one, a, lda, b, ldb, zero, c, ldc) };
        }
    };
    // SAFETY: the signature is that of cblas.h.
    unsafe { contender(&format!("cblas_{}gemm", T::BLAS_LETTER.to_ascii_lowercase()), product, run) }
}

/// For a product whose B is one column.
pub fn gemv(product: &Product<f32>) -> Result<Contender<'_>> {
    let ((rows, cols), op) = (product.shape.stored()[0], operation(product.shape.transposed[0]));
    let (rows, cols, a, x) = (rows as i32, cols as i32, product.a.as_ptr(), product.b.as_ptr());
    // SAFETY: the signature is that of cblas.h, and the contender borrows the product, which has the shape's lengths.
    unsafe {
        contender("cblas_sgemv", product, move |gemv: Gemv, y| {
            gemv(ROW_MAJOR, op, rows, cols, 1.0, a, cols, x, 1, 0.0, y.as_mut_ptr(), 1);
        })
    }
}
