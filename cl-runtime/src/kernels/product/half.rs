//! GEMM of `f16` and `bf16`, summed in `f32`.

use half::{bf16, f16};

use crate::kernels::MatrixLayout;
use crate::kernels::arguments::check_factors;
use crate::kernels::gemm::layout::{check_product, writing};
use crate::prelude::*;
use crate::{MatrixElement, NumElement, Result};

pub trait Sealed {}

/// `f16` or `bf16`.
pub trait Half: MatrixElement + HalfProduct {}

/// What [`gemm_half`] can write: `f32`, `f16` or `bf16`.
#[cl_fn]
pub trait HalfProduct: NumElement<Wide = f32> + Sealed {
    /// The same number, exactly.
    fn to_sum(self) -> f32 {
        self.to_wide()
    }

    /// The nearest one, and the even one of two.
    fn from_sum(sum: f32) -> Self {
        Self::from_wide(sum)
    }
}

macro_rules! products {
    ($($ty:ident)*) => {$(
        impl Sealed for $ty {}

        #[cl_fn]
        impl HalfProduct for $ty {}
    )*};
}
products!(f32 f16 bf16);

impl Half for f16 {}
impl Half for bf16 {}

/// [`gemm`](crate::kernels::gemm()) of `f16` or `bf16`. The sums are `f32`, and are rounded once, to `C`'s type.
///
/// It runs on tensor cores where the device has them, and is fastest if `a` and `b` start at multiples of 16 bytes.
/// Unless 8 divides `k` and `n`, it then first copies `a` or `b` to longer rows. Another GPU multiplies `f32` copies.
/// Any size works, 0 included. `C` is not read when `beta` is 0, nor `A` and `B` when `alpha` is 0.
///
/// # Errors
/// [`Error::InvalidArgument`](crate::Error::InvalidArgument) if a buffer's length is not the product of its matrix's
/// sizes.
#[expect(clippy::too_many_arguments, reason = "those of BLAS")]
pub fn gemm_half<T: Half, C: HalfProduct>(
    queue: &Queue,
    a: &Buffer<T>,
    b: &Buffer<T>,
    c: &mut Buffer<C>,
    m: usize,
    n: usize,
    k: usize,
    alpha: f32,
    beta: f32,
) -> Result<()> {
    let _name = queue.named("gemm_half");
    check_factors("gemm_half", [a.len(), b.len(), c.len()], [m, n, k])?;
    let [a_layout, b_layout, c_layout] = [(m, k), (k, n), (m, n)].map(|(rows, cols)| MatrixLayout::new(rows, cols));
    gemm_half_strided(queue, a, a_layout, b, b_layout, c, c_layout, alpha, beta)
}

/// [`gemm_half`] with the layouts of [`gemm_strided`](crate::kernels::gemm_strided): transposes, gaps and batches.
///
/// # Errors
/// As [`gemm_strided`](crate::kernels::gemm_strided).
#[expect(clippy::too_many_arguments, reason = "those of BLAS")]
pub fn gemm_half_strided<T: Half, C: HalfProduct>(
    queue: &Queue,
    a: &Buffer<T>,
    a_layout: MatrixLayout,
    b: &Buffer<T>,
    b_layout: MatrixLayout,
    c: &mut Buffer<C>,
    c_layout: MatrixLayout,
    alpha: f32,
    beta: f32,
) -> Result<()> {
    let _name = queue.named("gemm_half_strided");
    check_product("gemm_half_strided", [(a.len(), a_layout), (b.len(), b_layout), (c.len(), c_layout)])?;
    writing(queue, c, c_layout, beta, |c| {
        super::in_layouts(queue, (a, b), c, [a_layout, b_layout, c_layout], (alpha, beta))
    })
}
