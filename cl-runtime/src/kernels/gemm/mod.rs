//! Dense matrix multiplication.

#![expect(clippy::needless_range_loop, reason = "counted loops unroll, which keeps the arrays in registers")]

mod blocks;
mod doubles;
mod edges;
mod feed;
pub(crate) mod layout;
mod panels;
mod plan;
mod problem;
mod profiles;
mod schedule;
#[cfg(test)]
mod tests;
mod tiles;
mod variants;

use super::arguments::check_factors;
use super::gemv;
use super::wide::{as_type, as_type_mut};
use crate::Result;
use crate::prelude::*;
use crate::tuning::Tuner;
pub use layout::MatrixLayout;
use plan::Plan;
use problem::Problem;
use profiles::Profile;
use variants::Limits;

/// `C = alpha A B + beta C`, for row-major `A` (`m` x `k`), `B` (`k` x `n`) and `C` (`m` x `n`).
///
/// Any size works, 0 included. As in BLAS, `C` is not read when `beta` is 0, nor `A` and `B` when `alpha` is 0, so a
/// NaN there does not reach the result. On one device, the same input gives the same bits, until it is
/// [tuned](crate::tuning) to another variant.
///
/// # Errors
/// [`Error::InvalidArgument`](crate::Error::InvalidArgument) if a buffer's length is not the product of its matrix's sizes.
///
/// ```
/// use cl_runtime::{kernels::gemm, prelude::*};
///
/// let q = Queue::auto()?;
/// let a = q.upload(&[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0])?;
/// let b = q.upload(&[1.0, 0.0, -1.0])?;
/// let mut c = q.zeros(2)?;
/// gemm.launch(&q, &a, &b, &mut c, 2, 1, 3, 1.0, 0.0)?;
/// assert_eq!(q.read(&c)?, [-2.0, -2.0]);
/// # Ok::<(), cl_runtime::Error>(())
/// ```
#[expect(clippy::too_many_arguments, reason = "those of BLAS")]
pub fn gemm<T: Float>(
    queue: &Queue,
    a: &Buffer<T>,
    b: &Buffer<T>,
    c: &mut Buffer<T>,
    m: usize,
    n: usize,
    k: usize,
    alpha: T,
    beta: T,
) -> Result<()> {
    let _name = queue.named("gemm");
    check_factors("gemm", [a.len(), b.len(), c.len()], [m, n, k])?;
    let [a_layout, b_layout, c_layout] = [(m, k), (k, n), (m, n)].map(|(rows, cols)| MatrixLayout::new(rows, cols));
    gemm_strided(queue, a, a_layout, b, b_layout, c, c_layout, alpha, beta)
}

/// [`gemm`](gemm()) for matrices that are transposed, have gaps between their rows, or come in batches.
///
/// Each matrix of `c` is the product of those at its place in `a` and `b`. A single matrix in `a` or `b` serves the whole
/// batch. Elements of `c` outside its layout keep their values.
///
/// # Errors
/// [`Error::InvalidArgument`](crate::Error::InvalidArgument) if the sizes do not agree, a buffer is too short, or matrices of `c` overlap.
#[expect(clippy::too_many_arguments, reason = "those of BLAS")]
pub fn gemm_strided<T: Float>(
    queue: &Queue,
    a: &Buffer<T>,
    a_layout: MatrixLayout,
    b: &Buffer<T>,
    b_layout: MatrixLayout,
    c: &mut Buffer<T>,
    c_layout: MatrixLayout,
    alpha: T,
    beta: T,
) -> Result<()> {
    let _name = queue.named("gemm_strided");
    layout::check_product("gemm_strided", [(a.len(), a_layout), (b.len(), b_layout), (c.len(), c_layout)])?;
    // A constant, so that rustc instantiates only the one that is chosen.
    let multiply = const { if size_of::<T>() == 4 { multiply_as_f32::<T> } else { multiply::<T> } };
    layout::writing(queue, c, c_layout, beta, |c| {
        multiply(queue, (a, b), c, [a_layout, b_layout, c_layout], (alpha, beta))
    })
}

/// The variants take rustc about ten seconds. For `f32` it spends them once, on this crate, and not at each build of a user's.
fn multiply_as_f32<T: Float>(
    queue: &Queue,
    (a, b): (&Buffer<T>, &Buffer<T>),
    c: &mut Buffer<T>,
    layouts: [MatrixLayout; 3],
    (alpha, beta): (T, T),
) -> Result<()> {
    type Operands<'a> = (&'a Buffer<f32>, &'a Buffer<f32>);
    #[inline(never)]
    fn compiled(
        queue: &Queue,
        operands: Operands,
        c: &mut Buffer<f32>,
        layouts: [MatrixLayout; 3],
        factors: (f32, f32),
    ) -> Result<()> {
        multiply(queue, operands, c, layouts, factors)
    }
    let (operands, c) = as_type(a).zip(as_type(b)).zip(as_type_mut(c)).expect("`f32` is the only float of its size");
    compiled(queue, operands, c, layouts, (alpha.cast(), beta.cast()))
}

/// For checked layouts, of which that of `c` is not empty.
fn multiply<T: Float>(
    queue: &Queue,
    (a, b): (&Buffer<T>, &Buffer<T>),
    c: &mut Buffer<T>,
    [a_layout, b_layout, c_layout]: [MatrixLayout; 3],
    (alpha, beta): (T, T),
) -> Result<()> {
    let flipped = [b_layout, a_layout, c_layout].map(MatrixLayout::transposed);
    if c_layout.cols() == 1 || c_layout.rows() == 1 {
        let (operands, layouts) =
            if c_layout.cols() == 1 { ((a, b), [a_layout, b_layout, c_layout]) } else { ((b, a), flipped) };
        return gemv::multiply(queue, operands, c, layouts, (alpha, beta));
    }
    let (a_layout, b_layout, alpha) = if a_layout.is_empty() || alpha == T::ZERO {
        (MatrixLayout::new(c_layout.rows(), 0), MatrixLayout::new(0, c_layout.cols()), T::ZERO)
    } else {
        (a_layout, b_layout, alpha)
    };
    // A transposed C is the product of the transposes, the other way round.
    let (operands, problem) = if c_layout.col_stride() == 1 {
        ((a, b), Problem::new(a_layout, b_layout, c_layout))
    } else {
        ((b, a), Problem::new(b_layout.transposed(), a_layout.transposed(), c_layout.transposed()))
    };
    if let (Some(operands), Some(c)) = (as_type(operands.0).zip(as_type(operands.1)), as_type_mut(c))
        && let Some(launch) = const { if size_of::<T>() == 8 { Some(doubles::launch) } else { None } }
        && doubles::suits(queue.device(), &problem)
    {
        return launch(queue, operands, c, problem, (alpha.cast(), beta.cast()));
    }
    queue.with_fitting_group(|group_size| {
        let limits = Limits { group_size, ..Limits::of(queue.device()) };
        let profile = Profile::of::<T>(queue.device(), limits);
        let tuner = Tuner::new("gemm", profile.variants).default_to(Plan::<T>::best(profile, limits, &problem));
        tuner.launch(queue, &problem.sizes(), &mut *c, |&variant, queue, c| {
            Plan::new(profile, variant, limits, &problem)?.launch(queue, operands, c, problem, (alpha, beta))
        })
    })
}
