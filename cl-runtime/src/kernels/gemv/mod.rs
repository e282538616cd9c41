//! A dense matrix times a vector.

mod groups;
mod lines;
mod plan;

use super::MatrixLayout;
use super::fitting::with_cooperating_items;
use super::output::write_scaled;
use super::wide::{in_wide_type, is_half};
use crate::FloatElement;
use crate::prelude::*;
use crate::{Error, Result};
use plan::{Style, Sums};

/// `y = alpha A x + beta y`. For `Aᵀ x`, pass `layout.transposed()`.
///
/// If the layout is a batch, `x` and `y` hold one vector for each matrix, back to back. As in [`gemm`](super::gemm()),
/// `y` is not read when `beta` is 0, nor `A` and `x` when `alpha` is 0, and the same input gives the same bits.
///
/// # Errors
/// [`Error::InvalidArgument`] if `a` is too short for the layout, or a vector has the wrong length.
pub fn gemv<T: FloatElement>(
    queue: &Queue,
    a: &Buffer<T>,
    layout: MatrixLayout,
    x: &Buffer<T>,
    y: &mut Buffer<T>,
    alpha: T::Wide,
    beta: T::Wide,
) -> Result<()> {
    let _name = queue.named("gemv");
    layout.check("gemv", "a", a.len())?;
    check_vectors("x", x.len(), layout.count(), layout.cols(), "columns")?;
    check_vectors("y", y.len(), layout.count(), layout.rows(), "rows")?;
    if y.is_empty() {
        return Ok(());
    }
    let vectors = |len| MatrixLayout::new(len, 1).batch(layout.count(), len);
    let layouts = [layout, vectors(layout.cols()), vectors(layout.rows())];
    let multiply = const { if is_half::<T>() { super::product::in_layouts::<T, T> } else { multiply_wide::<T> } };
    write_scaled(queue, y, beta, |y| multiply(queue, (a, x), y, layouts, (alpha, beta)))
}

fn multiply_wide<T: FloatElement>(
    queue: &Queue,
    (a, x): (&Buffer<T>, &Buffer<T>),
    y: &mut Buffer<T>,
    layouts: [MatrixLayout; 3],
    factors: (T::Wide, T::Wide),
) -> Result<()> {
    in_wide_type(queue, [a, x], y, |[a, x], y| multiply(queue, (a, x), y, layouts, factors))
}

/// For the checked layouts of `a`, `x` and `y`, of which the last two have one column and `y` is not empty.
pub(super) fn multiply<T: Float>(
    queue: &Queue,
    inputs: (&Buffer<T>, &Buffer<T>),
    y: &mut Buffer<T>,
    layouts: [MatrixLayout; 3],
    factors: (T, T),
) -> Result<()> {
    with_cooperating_items(queue, |most| multiply_in_style(queue, Style::within(most), inputs, y, layouts, factors))
}

/// Long sums are cut into parts. A second launch adds those, as the rows of a matrix with no vector.
fn multiply_in_style<T: Float>(
    queue: &Queue,
    style: Style,
    (a, x): (&Buffer<T>, &Buffer<T>),
    y: &mut Buffer<T>,
    [a_layout, x_layout, y_layout]: [MatrixLayout; 3],
    (alpha, beta): (T, T),
) -> Result<()> {
    let kernel = match style {
        Style::Groups => groups::gemv_groups::<T>,
        Style::Lines => lines::gemv_lines::<T>,
    };
    let (rows, count) = (y_layout.rows(), y_layout.count());
    let (a_layout, alpha) =
        if a_layout.is_empty() || alpha == T::ZERO { (MatrixLayout::new(rows, 0), T::ZERO) } else { (a_layout, alpha) };
    let units = queue.device().compute_units();
    let sums = Sums::plan(style, [a_layout, x_layout, y_layout], units, true)?;
    if sums.parts == 1 {
        return kernel(queue, a, x, y, sums, alpha, beta);
    }
    let mut partial = super::scratch::scratch(queue, count * sums.parts * rows)?;
    kernel(queue, a, x, &mut partial, Sums { y_stride: 1, y_batch_stride: rows, ..sums }, T::ONE, T::ZERO)?;
    let parts = MatrixLayout::new(sums.parts, rows).transposed().batch(count, sums.parts * rows);
    let total = Sums::plan(style, [parts, MatrixLayout::new(0, 1), y_layout], units, false)?;
    kernel(queue, &partial, &queue.zeros(0)?, y, total, alpha, beta)
}

fn check_vectors(name: &str, len: usize, count: usize, each: usize, unit: &str) -> Result<()> {
    if count.checked_mul(each) == Some(len) {
        return Ok(());
    }
    let matrix = if count == 1 { "the matrix".into() } else { format!("each of the {count} matrices") };
    Err(Error::invalid_argument("gemv", format!("`{name}` has {len} elements, but {matrix} has {each} {unit}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// tests/dense has the public behaviour, which on a CPU never reaches this kernel.
    #[test]
    fn the_kernel_for_gpus_runs_anywhere() {
        let device = Queue::auto().unwrap();
        assert!(!device.is_host(), "this test needs an OpenCL device");
        let mut rng = fastrand::Rng::with_seed(1);
        for queue in [Queue::host_checked(), device] {
            for (rows, cols) in [(1, 1), (300, 3), (37, 70), (2, 33_000)] {
                let stored = MatrixLayout::new(rows, cols).leading(cols + 1).batch(2, rows * (cols + 1));
                for layout in [stored, stored.transposed()] {
                    let (rows, cols) = (layout.rows(), layout.cols());
                    let [a, x, y] = [2 * layout.batch_stride(), 2 * cols, 2 * rows]
                        .map(|len| (0..len).map(|_| f32::from(rng.i8(-9..=9))).collect::<Vec<_>>());
                    let want = y.iter().enumerate().map(|(index, old)| {
                        let (batch, row) = (index / rows, index % rows);
                        let line = &a[batch * layout.batch_stride() + row * layout.row_stride()..];
                        let terms = (0..cols).map(|col| line[col * layout.col_stride()] * x[batch * cols + col]);
                        2.0 * terms.sum::<f32>() - 3.0 * old
                    });
                    let [a, x, mut y] = [&a, &x, &y].map(|elements| queue.upload(elements).unwrap());
                    let [x_layout, y_layout] = [cols, rows].map(|len| MatrixLayout::new(len, 1).batch(2, len));
                    multiply_in_style(
                        &queue,
                        Style::Groups,
                        (&a, &x),
                        &mut y,
                        [layout, x_layout, y_layout],
                        (2.0, -3.0),
                    )
                    .unwrap();
                    assert_eq!(queue.read(&y).unwrap(), want.collect::<Vec<_>>(), "{layout:?} on {queue:?}");
                }
            }
        }
    }
}
