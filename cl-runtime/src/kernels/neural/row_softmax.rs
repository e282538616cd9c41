//! The softmax of halves, its gradient, and the cross-entropy that is made of it.

use std::f32::consts::LOG2_E;

use crate::kernels::arguments::check_shape;
use crate::kernels::rows::{LANES, Lanes8, Line, greatest, team_total, with_team};
use crate::prelude::*;
use crate::shaped::Strided;
use crate::{Error, FloatElement, NumElement, Result, Shaped, ShapedMut};

/// `exp(x - peak)`. In `f32` it is taken as a power of 2, which a GPU has an instruction for.
#[cl_fn]
fn weights<F: Float>(x: Lanes8<F>, peak: F) -> Lanes8<F> {
    if size_of::<F>() == 4 { ((x - peak) * LOG2_E.cast::<F>()).exp2() } else { (x - peak).exp() }
}

/// A row's greatest element, and the sum of its [`weights`].
#[cl_fn]
fn peak_and_total<F: Float, T: NumElement<Wide = F>>(g: Group, x: &[T], line: Line) -> (F, F) {
    let (mut peak, mut total) = (F::MIN, F::ZERO);
    for col in line.runs() {
        peak = greatest(peak, line.load(x, col, F::MIN));
    }
    peak = team_total(g, line.items, peak, |a: F, b: F| a.max(b));
    for col in line.runs() {
        total += weights(line.load(x, col, F::NEG_INFINITY), peak).sum();
    }
    (peak, team_total(g, line.items, total, |a: F, b: F| a + b))
}

/// The sizes are checked.
pub(super) fn forward<T: FloatElement>(queue: &Queue, x: &Buffer<T>, y: &mut Buffer<T>, cols: usize) -> Result<()> {
    let rows = x.len().checked_div(cols).unwrap_or(0);
    queue.overwrite_with(y, |y| with_team(queue, cols, |items| softmax_rows(queue, rows * items, x, y, cols, items)))
}

#[cl_kernel(group = items, specialise = items, link_late)]
fn softmax_rows<F: Float, T: NumElement<Wide = F>>(g: Group, x: &[T], y: &mut [T], cols: usize, items: usize) {
    let line = Line { start: g.id(0) * cols, cols, rank: g.local_id(0), items };
    let (peak, total) = peak_and_total(g, x, line);
    let factor = if total == F::ZERO { F::ZERO } else { total.recip() };
    for col in line.runs() {
        line.store(y, col, weights(line.load(x, col, F::ZERO), peak) * factor);
    }
}

/// Writes the gradient of the input of [`softmax`](super::softmax()), given its result `y` and the gradient of that.
///
/// # Errors
/// As `softmax`.
pub fn softmax_backward<T: FloatElement>(
    queue: &Queue,
    y: &Buffer<T>,
    y_grad: &Buffer<T>,
    x_grad: &mut Buffer<T>,
    rows: usize,
    cols: usize,
) -> Result<()> {
    let _name = queue.named("softmax_backward");
    check_shape(
        "softmax_backward",
        &[("y", y.len()), ("y_grad", y_grad.len()), ("x_grad", x_grad.len())],
        &[rows, cols],
    )?;
    let rows = if cols == 0 { 0 } else { rows };
    queue.overwrite_with(x_grad, |x_grad| {
        with_team(queue, cols, |items| softmax_gradients(queue, rows * items, y, y_grad, x_grad, cols, items))
    })
}

#[cl_kernel(group = items, specialise = items, link_late)]
fn softmax_gradients<F: Float, T: NumElement<Wide = F>>(
    g: Group,
    y: &[T],
    y_grad: &[T],
    x_grad: &mut [T],
    cols: usize,
    items: usize,
) {
    let (line, mut own) = (Line { start: g.id(0) * cols, cols, rank: g.local_id(0), items }, F::ZERO);
    for col in line.runs() {
        own += (line.load(y, col, F::ZERO) * line.load(y_grad, col, F::ZERO)).sum();
    }
    let mean = team_total(g, items, own, |a: F, b: F| a + b);
    for col in line.runs() {
        line.store(x_grad, col, line.load(y, col, F::ZERO) * (line.load(y_grad, col, F::ZERO) - mean));
    }
}

/// For each row of `logits`, `-ln(softmax(row)[target])`.
///
/// The rows may have gaps between them, as when a vocabulary is padded.
///
/// # Errors
/// [`Error::InvalidArgument`] unless `targets` and `losses` have an element for each row, and each row's elements are
/// neighbours. A target past the row's end is a fault.
pub fn cross_entropy<T: FloatElement, I: Num>(
    queue: &Queue,
    logits: Shaped<'_, T, 2>,
    targets: &Buffer<I>,
    losses: &mut Buffer<T::Wide>,
) -> Result<()> {
    let _name = queue.named("cross_entropy");
    let (logits, layout) = logits.into_parts();
    let [rows, cols] = check("cross_entropy", layout, targets.len(), losses.len())?;
    queue.overwrite_with(losses, |losses| {
        with_team(queue, cols, |items| row_losses(queue, rows * items, logits, targets, losses, layout, items))
    })
}

/// [`cross_entropy`], which also replaces each logit by `factor` times the gradient of its row's loss.
///
/// For the gradient of the mean loss, `factor` is `1 / rows`.
pub fn cross_entropy_backward<T: FloatElement, I: Num>(
    queue: &Queue,
    logits: ShapedMut<'_, T, 2>,
    targets: &Buffer<I>,
    losses: &mut Buffer<T::Wide>,
    factor: T::Wide,
) -> Result<()> {
    let _name = queue.named("cross_entropy_backward");
    let (logits, layout) = logits.into_parts();
    let [rows, cols] = check("cross_entropy_backward", layout, targets.len(), losses.len())?;
    queue.overwrite_with(losses, |losses| {
        with_team(queue, cols, |items| {
            row_gradients(queue, rows * items, logits, targets, losses, layout, factor, items)
        })
    })
}

fn check(
    call: &'static str,
    Strided { shape, strides, .. }: Strided<2>,
    targets: usize,
    losses: usize,
) -> Result<[usize; 2]> {
    check_shape(call, &[("targets", targets), ("losses", losses)], &shape[..1])?;
    let reason = || format!("the elements of a row of `logits` are {} apart, but must be neighbours", strides[1]);
    if shape[1] > 1 && strides[1] != 1 { Err(Error::invalid_argument(call, reason())) } else { Ok(shape) }
}

/// A row, and the column of its target.
#[cl_fn]
fn line_and_target<I: Num>(
    layout: Strided<2>,
    targets: &[I],
    row: usize,
    (rank, items): (usize, usize),
) -> (Line, usize) {
    let (target, cols) = (targets[row].cast::<usize>(), layout.shape[1]);
    assert!(target < cols, "a target is past the end of its row of logits");
    (Line { start: layout.start + row * layout.strides[0], cols, rank, items }, target)
}

#[cl_kernel(group = items, specialise = items, link_late)]
fn row_losses<F: Float, T: NumElement<Wide = F>, I: Num>(
    g: Group,
    logits: &[T],
    targets: &[I],
    losses: &mut [F],
    layout: Strided<2>,
    items: usize,
) {
    let (line, target) = line_and_target(layout, targets, g.id(0), (g.local_id(0), items));
    let (peak, total) = peak_and_total(g, logits, line);
    if g.local_id(0) == 0 {
        losses[g.id(0)] = total.ln() + (peak - logits[line.start + target].to_wide());
    }
}

#[cl_kernel(group = items, specialise = items, link_late)]
fn row_gradients<F: Float, T: NumElement<Wide = F>, I: Num>(
    g: Group,
    logits: &mut [T],
    targets: &[I],
    losses: &mut [F],
    layout: Strided<2>,
    factor: F,
    items: usize,
) {
    let (line, target) = line_and_target(layout, targets, g.id(0), (g.local_id(0), items));
    let (peak, total) = peak_and_total(g, logits, line);
    let share = factor / total;
    for col in line.runs() {
        let mut grad = weights(line.load(logits, col, F::ZERO), peak) * share;
        // A work-item reads only what it writes itself.
        if target / LANES == col / LANES {
            losses[g.id(0)] = total.ln() + (peak - logits[line.start + target].to_wide());
            grad = Vector::select(std::array::from_fn(|lane| col + lane == target), grad - factor, grad);
        }
        line.store(logits, col, grad);
    }
}
