//! Matrix products whose factors are halves or blocks of weights, or whose results pass through a bias and a closure.
//!
//! | Case | Kernel |
//! |---|---|
//! | A few rows | [`few_rows`], which reads each weight once |
//! | A CPU, with sums in `f32` | [`blocks`] |
//! | Halves, on tensor cores | [`tiles`] |
//! | Any other | [`gemm_strided`] on wide copies, and a kernel that finishes its sums |

mod blocks;
mod few_rows;
#[cfg(feature = "half")]
mod half;
#[cfg(feature = "neural")]
mod linear;
mod sizes;
#[cfg(all(test, feature = "half"))]
mod tests;
mod tiles;
mod weights;

#[cfg(feature = "half")]
pub use half::{Half, HalfProduct, gemm_half, gemm_half_strided};
#[cfg(feature = "neural")]
pub use linear::Linear;
use sizes::{Product, Strides};
pub use weights::{Block4, Block8, Weights};

use super::fitting::is_vector_cpu;
use super::scratch::scratch;
use super::wide::{as_type, is_half};
use super::{MatrixLayout, gemm_strided};
use crate::prelude::*;
use crate::{FloatElement, NumElement, Result};

/// The elements in 16 bytes of halves. Rows that start at multiples of this are loaded fastest.
const CHUNK: usize = 8;

/// All that a product reads but for `c`. An empty `bias` or `residual` is left out.
struct Inputs<'a, T, W, U> {
    a: &'a Buffer<T>,
    b: &'a Buffer<W>,
    bias: &'a Buffer<T>,
    residual: &'a Buffer<U>,
}

type Multiply<T, W, U, F, A> = fn(&Queue, Inputs<T, W, U>, &mut Buffer<U>, Product<F>, A) -> Result<()>;

/// The rows of `c` must have no gaps between their elements.
fn multiply<
    F: Float,
    T: NumElement<Wide = F>,
    W: Weights<F>,
    U: NumElement<Wide = F>,
    A: Closure<Target: Fn(F) -> F>,
>(
    queue: &Queue,
    inputs: Inputs<T, W, U>,
    c: &mut Buffer<U>,
    product: Product<F>,
    activation: A,
) -> Result<()> {
    let on_tensor_cores: Option<Multiply<T, W, U, F, A>> =
        const { if is_half::<T>() { Some(tiles::launch) } else { None } };
    match on_tensor_cores {
        _ if few_rows::suits(&product) => few_rows::launch(queue, inputs, c, product, None, activation),
        _ if is_vector_cpu(queue) && size_of::<F>() == 4 => blocks::launch(queue, inputs, c, product, activation),
        Some(launch) if queue.device().has_tensor_cores() => launch(queue, inputs, c, product, activation),
        _ => by_gemm(queue, inputs, c, product, activation),
    }
}

/// `c = alpha a b + beta c`, for checked layouts of which that of `c` is not empty.
pub(super) fn in_layouts<T: FloatElement, U: NumElement<Wide = T::Wide>>(
    queue: &Queue,
    (a, b): (&Buffer<T>, &Buffer<T>),
    c: &mut Buffer<U>,
    [a_layout, b_layout, c_layout]: [MatrixLayout; 3],
    (alpha, beta): (T::Wide, T::Wide),
) -> Result<()> {
    // A transposed C is the product of the transposes, the other way round. A single column is best taken as a row.
    let is_turned =
        c_layout.rows() > 1 && c_layout.row_stride() == 1 && (c_layout.col_stride() != 1 || c_layout.cols() == 1);
    let ((a, b), [a_layout, b_layout, c_layout]) = match is_turned {
        true => ((b, a), [b_layout, a_layout, c_layout].map(MatrixLayout::transposed)),
        false => ((a, b), [a_layout, b_layout, c_layout]),
    };
    // A product that does not count is not read.
    let (k, alpha) = if a_layout.cols() == 0 || alpha == Num::ZERO { (0, Num::ZERO) } else { (a_layout.cols(), alpha) };
    let [a_strides, b_strides, c_strides] = [a_layout, b_layout.transposed(), c_layout].map(Strides::of_layout);
    let (m, n, count) = (c_layout.rows(), c_layout.cols(), c_layout.count());
    let product =
        Product { m, n, k, count, a: a_strides, b: b_strides, c: c_strides, residual: c_strides, alpha, beta };
    let inputs = Inputs { a, b, bias: &queue.zeros(0)?, residual: &queue.zeros(0)? };
    multiply(queue, inputs, c, product, unchanged())
}

fn unchanged<F: Float>() -> impl Closure<Target: Fn(F) -> F> {
    cl_closure!(|sum| sum)
}

/// A factor's elements in a type and a layout that a kernel can take: where they lay, or in a copy.
enum Factor<'a, O> {
    InPlace(&'a Buffer<O>, Strides),
    Copied(Buffer<O>, Strides),
}

impl<'a, O: Element> Factor<'a, O> {
    /// `shape` is the batch, the rows and the columns. A copy is row-major, with rows of whole [`CHUNK`]s.
    fn new<F: Float, W: Weights<F>>(
        queue: &Queue,
        (buffer, strides): (&'a Buffer<W>, Strides),
        [count, rows, cols]: [usize; 3],
        may_stay: bool,
        convert: impl Closure<Target: Fn(F) -> O>,
    ) -> Result<Self> {
        if let Some(buffer) = as_type(buffer).filter(|_| may_stay) {
            return Ok(Self::InPlace(buffer, strides));
        }
        let (count, pitch) = (if strides.batch == 0 { 1 } else { count }, cols.next_multiple_of(CHUNK));
        let mut copy = scratch::<O>(queue, count * rows * pitch)?;
        unpack(queue, &mut *copy.view_as_mut()?, buffer, strides, [rows, cols], convert)?;
        Ok(Self::Copied(
            copy,
            Strides { start: 0, batch: if count > 1 { rows * pitch } else { 0 }, row: pitch, col: 1 },
        ))
    }

    fn parts(&self) -> (&Buffer<O>, Strides) {
        match self {
            Self::InPlace(buffer, strides) => (buffer, *strides),
            Self::Copied(buffer, strides) => (buffer, *strides),
        }
    }
}

/// A row's last chunk is filled up with its last element.
#[cl_kernel(link_late)]
fn unpack<F: Float, W: Weights<F>, O: Element>(
    chunk: &mut [O; CHUNK],
    from: &[W],
    strides: Strides,
    [rows, cols]: [usize; 2],
    convert: impl Fn(F) -> O,
) {
    let (line, first) = (global_id(0) / cols.div_ceil(CHUNK), global_id(0) % cols.div_ceil(CHUNK) * CHUNK);
    let start = strides.at(line / rows, line % rows, 0);
    *chunk = std::array::from_fn(|col| convert(weights::in_row(from, start, strides.col, (first + col).min(cols - 1))));
}

fn by_gemm<
    F: Float,
    T: NumElement<Wide = F>,
    W: Weights<F>,
    U: NumElement<Wide = F>,
    A: Closure<Target: Fn(F) -> F>,
>(
    queue: &Queue,
    Inputs { a, b, bias, residual }: Inputs<T, W, U>,
    c: &mut Buffer<U>,
    product: Product<F>,
    activation: A,
) -> Result<()> {
    let Product { m, n, k, count, .. } = product;
    let mut sums = queue.zeros(count * m * n)?;
    if k > 0 {
        let a =
            Factor::new(queue, (a, product.a), [count, m, k], product.a.layout([count, m, k]).is_some(), unchanged())?;
        let b =
            Factor::new(queue, (b, product.b), [count, n, k], product.b.layout([count, n, k]).is_some(), unchanged())?;
        let ((a, a_strides), (b, b_strides)) = (a.parts(), b.parts());
        let layout = |strides: Strides, rows| strides.layout([count, rows, k]).expect("it had one, or was copied");
        let (a, b) = (a.view(a_strides.start..)?, b.view(b_strides.start..)?);
        let (a_layout, b_layout) = (layout(a_strides, m), layout(b_strides, n).transposed());
        let c_layout = MatrixLayout::new(m, n).batch(count, m * n);
        gemm_strided(queue, &a, a_layout, &b, b_layout, &mut sums, c_layout, F::ONE, F::ZERO)?;
    }
    finish_sums(queue, &sums, c, bias, residual, product, activation)
}

#[cl_kernel(link_late)]
fn finish_sums<F: Float, T: NumElement<Wide = F>, U: NumElement<Wide = F>>(
    sum: &F,
    c: &mut [U],
    bias: &[T],
    residual: &[U],
    product: Product<F>,
    activation: impl Fn(F) -> F,
) {
    let (line, col) = (global_id(0) / product.n, global_id(0) % product.n);
    product.finish(c, (bias, residual), [line / product.m, line % product.m, col], *sum, activation);
}
