//! Closures from the call site, and the standard kernels over arrays.

#[path = "../common/mod.rs"]
mod common;

mod closures;
mod elementwise;
mod fft;
mod random;
mod reduce;
mod scan;
mod select;
mod sort;
mod transpose;
mod views;

/// The text of the error that refuses an argument.
fn refusal<T: std::fmt::Debug>(result: cl_runtime::Result<T>) -> String {
    let error = result.unwrap_err();
    assert!(matches!(error, cl_runtime::Error::InvalidArgument { .. }), "{error}");
    error.to_string()
}
