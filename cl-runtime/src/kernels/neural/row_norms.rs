//! The RMS norm, the layer norm of halves, and the gradients of both.

use crate::kernels::arguments::{check_eps, check_shape};
use crate::kernels::rows::{LANES, Line, Scaling, scaling_of, team_total, with_team};
use crate::prelude::*;
use crate::{FloatElement, NumElement, Result};

/// A work-item sums a parameter's gradient over at least so many rows,
const LEAST_ROWS: usize = 32;
/// and there are at most so many such parts.
const MOST_PARTS: usize = 256;

/// `y = x / sqrt(mean(x * x) + eps) * scale` for each row of the row-major `rows` x `cols` matrix `x`.
///
/// # Errors
/// As [`layer_norm`](super::layer_norm).
pub fn rms_norm<T: FloatElement>(
    queue: &Queue,
    x: &Buffer<T>,
    scale: &Buffer<T>,
    y: &mut Buffer<T>,
    rows: usize,
    cols: usize,
    eps: T::Wide,
) -> Result<()> {
    let _name = queue.named("rms_norm");
    check_shape("rms_norm", &[("x", x.len()), ("y", y.len())], &[rows, cols])?;
    check_shape("rms_norm", &[("scale", scale.len())], &[cols])?;
    check_eps("rms_norm", eps)?;
    forward(queue, [x, scale, scale], y, eps, false)
}

/// The sizes are checked. Unless it `is_centred`, `shift` is not read.
pub(super) fn forward<T: FloatElement>(
    queue: &Queue,
    [x, scale, shift]: [&Buffer<T>; 3],
    y: &mut Buffer<T>,
    eps: T::Wide,
    is_centred: bool,
) -> Result<()> {
    let rows = x.len().checked_div(scale.len()).unwrap_or(0);
    queue.overwrite_with(y, |y| {
        with_team(queue, scale.len(), |items| {
            normalise_rows(queue, rows * items, x, scale, shift, y, eps, items, is_centred)
        })
    })
}

#[cl_kernel(group = items, specialise = items, specialise = is_centred, link_late)]
fn normalise_rows<F: Float, T: NumElement<Wide = F>>(
    g: Group,
    x: &[T],
    scale: &[T],
    shift: &[T],
    y: &mut [T],
    eps: F,
    items: usize,
    is_centred: bool,
) {
    let line = Line { start: g.id(0) * scale.len(), cols: scale.len(), rank: g.local_id(0), items };
    let scaling = scaling_of(g, x, line, eps, is_centred);
    for col in line.runs() {
        let scaled = scaling.of_run(line.load(x, col, F::ZERO)) * line.of_columns().load(scale, col, F::ZERO);
        line.store(y, col, if is_centred { scaled + line.of_columns().load(shift, col, F::ZERO) } else { scaled });
    }
}

/// The gradients of [`layer_norm`](super::layer_norm), given that of its result. Each is **added** to its buffer.
///
/// # Errors
/// As `layer_norm`.
#[expect(clippy::too_many_arguments, reason = "six buffers and their sizes")]
pub fn layer_norm_backward<T: FloatElement>(
    queue: &Queue,
    x: &Buffer<T>,
    scale: &Buffer<T>,
    y_grad: &Buffer<T>,
    x_grad: &mut Buffer<T>,
    scale_grad: &mut Buffer<T::Wide>,
    shift_grad: &mut Buffer<T::Wide>,
    rows: usize,
    cols: usize,
    eps: T::Wide,
) -> Result<()> {
    let _name = queue.named("layer_norm_backward");
    check_shape("layer_norm_backward", &[("shift_grad", shift_grad.len())], &[cols])?;
    backward(
        "layer_norm_backward",
        queue,
        [x, scale, y_grad],
        x_grad,
        (scale_grad, Some(shift_grad)),
        [rows, cols],
        eps,
    )
}

/// The gradients of [`rms_norm`], given that of its result. Each is **added** to its buffer.
///
/// # Errors
/// As `rms_norm`.
#[expect(clippy::too_many_arguments, reason = "five buffers and their sizes")]
pub fn rms_norm_backward<T: FloatElement>(
    queue: &Queue,
    x: &Buffer<T>,
    scale: &Buffer<T>,
    y_grad: &Buffer<T>,
    x_grad: &mut Buffer<T>,
    scale_grad: &mut Buffer<T::Wide>,
    rows: usize,
    cols: usize,
    eps: T::Wide,
) -> Result<()> {
    let _name = queue.named("rms_norm_backward");
    backward("rms_norm_backward", queue, [x, scale, y_grad], x_grad, (scale_grad, None), [rows, cols], eps)
}

fn backward<F: Float, T: NumElement<Wide = F>>(
    call: &'static str,
    queue: &Queue,
    [x, scale, y_grad]: [&Buffer<T>; 3],
    x_grad: &mut Buffer<T>,
    (scale_grad, shift_grad): (&mut Buffer<F>, Option<&mut Buffer<F>>),
    [rows, cols]: [usize; 2],
    eps: F,
) -> Result<()> {
    check_shape(call, &[("x", x.len()), ("y_grad", y_grad.len()), ("x_grad", x_grad.len())], &[rows, cols])?;
    check_shape(call, &[("scale", scale.len()), ("scale_grad", scale_grad.len())], &[cols])?;
    check_eps(call, eps)?;
    if x.is_empty() {
        return Ok(());
    }
    let (is_centred, parts, mut unused) =
        (shift_grad.is_some(), rows.div_ceil(LEAST_ROWS).min(MOST_PARTS), queue.zeros(0)?);
    queue.update_with(x_grad, |x_grad| {
        queue.update_with(scale_grad, |scale_grad| {
            queue.update_with(shift_grad.unwrap_or(&mut unused), |shift_grad| {
                let (mut scalings, mut sums) = (queue.zeros(rows)?, queue.zeros(2 * parts * cols)?);
                with_team(queue, cols, |items| {
                    input_gradients(
                        queue,
                        rows * items,
                        x,
                        scale,
                        y_grad,
                        x_grad,
                        &mut scalings,
                        eps,
                        items,
                        is_centred,
                    )
                })?;
                sum_rows(queue, [cols.div_ceil(LANES), parts], x, y_grad, &scalings, &mut sums, cols)?;
                add_parts(queue, scale_grad, &sums, 0)?;
                add_parts(queue, shift_grad, &sums, 1)
            })
        })
    })
}

#[cl_kernel(group = items, specialise = items, specialise = is_centred, link_late)]
fn input_gradients<F: Float, T: NumElement<Wide = F>>(
    g: Group,
    x: &[T],
    scale: &[T],
    y_grad: &[T],
    x_grad: &mut [T],
    scalings: &mut [Scaling<F>],
    eps: F,
    items: usize,
    is_centred: bool,
) {
    let line = Line { start: g.id(0) * scale.len(), cols: scale.len(), rank: g.local_id(0), items };
    let scaling = scaling_of(g, x, line, eps, is_centred);
    if line.rank == 0 {
        scalings[g.id(0)] = scaling;
    }
    // A normalised run, and the gradient at it.
    let run = |col: usize| {
        let grad = line.load(y_grad, col, F::ZERO) * line.of_columns().load(scale, col, F::ZERO);
        (line.trimmed(col, scaling.of_run(line.load(x, col, F::ZERO))), grad)
    };
    let mut own = [F::ZERO; 2];
    for col in line.runs() {
        let (normalised, grad) = run(col);
        own = [own[0] + grad.sum(), own[1] + (grad * normalised).sum()];
    }
    let [sum, along] = team_total(g, items, own, |a: [F; 2], b: [F; 2]| [a[0] + b[0], a[1] + b[1]]);
    let (mean, along) = (if is_centred { sum / line.cols.cast() } else { F::ZERO }, along / line.cols.cast());
    for col in line.runs() {
        let (normalised, grad) = run(col);
        let sum = line.load(x_grad, col, F::ZERO) + (grad - mean - normalised * along) * scaling.factor * scaling.unit;
        line.store(x_grad, col, sum);
    }
}

/// For each part of the rows, `sums` gets a row of the scale's gradients and then one of the shift's.
#[cl_kernel(group = [32, 1], link_late)]
fn sum_rows<F: Float, T: NumElement<Wide = F>>(
    x: &[T],
    y_grad: &[T],
    scalings: &[Scaling<F>],
    sums: &mut [F],
    cols: usize,
) {
    let (col, part, line) =
        (global_id(0) * LANES, global_id(1), |row: usize| Line { start: row * cols, cols, rank: 0, items: 1 });
    let (mut of_scale, mut of_shift) = (Vector::splat(F::ZERO), Vector::splat(F::ZERO));
    for row in (part..scalings.len()).step_by(global_size(1)) {
        let grad = line(row).load(y_grad, col, F::ZERO);
        of_scale += grad * scalings[row].of_run(line(row).load(x, col, F::ZERO));
        of_shift += grad;
    }
    line(2 * part).store(sums, col, of_scale);
    line(2 * part + 1).store(sums, col, of_shift);
}

#[cl_kernel(link_late)]
fn add_parts<F: Float>(grad: &mut F, sums: &[F], first_row: usize) {
    let (cols, mut total) = (global_size(0), F::ZERO);
    #[unroll(16)]
    for part in 0..sums.len() / (2 * cols) {
        total += sums[(2 * part + first_row) * cols + global_id(0)];
    }
    *grad += total;
}
