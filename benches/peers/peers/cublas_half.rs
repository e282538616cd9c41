//! cuBLAS on `f16` and `bf16`, summing in `f32`.

use anyhow::Result;
use cl_runtime::MatrixElement;
use half::{bf16, f16};

use super::cuda::{Address, Cuda, Handle, Memory};
use super::library::call;
use super::product::Product;
use super::{Hardware, cublas};
use crate::measure::Contender;

const COMPUTE_32F: i32 = 68;
const DEFAULT_ALGORITHM: i32 = -1;

/// `f16` or `bf16`, as the peers see them.
pub trait Short: MatrixElement + bytemuck::Pod {
    const NAME: &str;
    /// Its `cudaDataType`.
    const CODE: i32;
    /// The largest relative error that rounding the result explains.
    const TOLERANCE: f64;

    fn narrowed(values: &[f32]) -> Vec<Self> {
        values.iter().copied().map(Self::narrow).collect()
    }

    fn widened(values: &[Self]) -> Vec<f32> {
        values.iter().copied().map(Self::widen).collect()
    }
}

impl Short for f16 {
    const NAME: &str = "f16";
    const CODE: i32 = 2;
    const TOLERANCE: f64 = 5e-4;
}

impl Short for bf16 {
    const NAME: &str = "bf16";
    const CODE: i32 = 14;
    const TOLERANCE: f64 = 4e-3;
}

/// `product` holds only numbers that a `T` can.
pub fn gemm<'a, T: Short>(hardware: Hardware, product: &Product<f32>) -> Result<Contender<'a>> {
    let cuda = Cuda::open(hardware)?;
    let (library, handle, version) = cublas::open(cuda)?;
    let (a, b) = (cuda.upload(&T::narrowed(&product.a))?, cuda.upload(&T::narrowed(&product.b))?);
    let c = cuda.upload(&vec![T::narrow(f32::NAN); product.shape.lens()[2]])?;
    let [m, n, k] = [product.shape.m, product.shape.n, product.shape.k].map(|size| size as i32);
    // SAFETY: the signature is that of cublas_api.h, and the memory has the shape's lengths.
    let launch = move |c: &Memory<T>| unsafe {
        call!(library, "cublasGemmEx",
            handle => Handle, 0 => i32, 0 => i32, n => i32, m => i32, k => i32, &1.0 => *const f32,
            b.address() => Address, T::CODE => i32, n => i32, a.address() => Address, T::CODE => i32, k => i32,
            &0.0 => *const f32, c.address() => Address, T::CODE => i32, n => i32,
            COMPUTE_32F => i32, DEFAULT_ALGORITHM => i32,
        )
    };
    launch(&c)?;
    Ok(Contender::new(version, product.error(&T::widened(&c.read()?)), move || launch(&c), move || cuda.finish()))
}
