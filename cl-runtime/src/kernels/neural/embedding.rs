//! Looking up rows of a table, and the gradient of that.

use crate::kernels::arguments::same_shape;
use crate::prelude::*;
use crate::{NumElement, Result, Shaped, ShapedMut};

/// Neighbouring columns of one row.
const GROUP: usize = 64;

/// Row `i` of `out` becomes row `ids[i]` of `table`.
///
/// # Errors
/// [`Error::InvalidArgument`](crate::Error::InvalidArgument) if the shapes do not fit. An id past the table is a fault.
pub fn embedding<T: NumElement, I: Num>(
    queue: &Queue,
    table: Shaped<'_, T, 2>,
    ids: Shaped<'_, I, 1>,
    out: ShapedMut<'_, T, 2>,
) -> Result<()> {
    let _name = queue.named("embedding");
    same_shape("embedding", ("out", &out.shape()), &[ids.len(), table.shape()[1]])?;
    launch_look_up(queue, table, ids, out, false)
}

/// [`embedding`], which adds the rows to `out`, as for the positions of a sequence.
pub fn add_embedding<T: NumElement, I: Num>(
    queue: &Queue,
    table: Shaped<'_, T, 2>,
    ids: Shaped<'_, I, 1>,
    out: ShapedMut<'_, T, 2>,
) -> Result<()> {
    let _name = queue.named("add_embedding");
    same_shape("add_embedding", ("out", &out.shape()), &[ids.len(), table.shape()[1]])?;
    launch_look_up(queue, table, ids, out, true)
}

fn launch_look_up<T: NumElement, I: Num>(
    queue: &Queue,
    table: Shaped<'_, T, 2>,
    ids: Shaped<'_, I, 1>,
    mut out: ShapedMut<'_, T, 2>,
    adds: bool,
) -> Result<()> {
    queue.with_fitting_group(|most| match most {
        GROUP.. => look_up::<T, I, GROUP>(queue, table, ids, out.view_mut(), adds),
        _ => look_up::<T, I, 1>(queue, table, ids, out.view_mut(), adds),
    })
}

#[cl_kernel(grid = [out.shape()[1], out.shape()[0]], group = [ITEMS, 1], link_late)]
fn look_up<T: NumElement, I: Num, const ITEMS: usize>(
    table: ArrayView<'_, T, 2>,
    ids: ArrayView<'_, I, 1>,
    mut out: ArrayViewMut<'_, T, 2>,
    adds: bool,
) {
    let (col, row) = (global_id(0), global_id(1));
    let found = table[[ids[[row]].cast::<usize>(), col]];
    out[[row, col]] = if adds { T::from_wide(out[[row, col]].to_wide() + found.to_wide()) } else { found };
}

/// **Adds** row `i` of `out_grad` to row `ids[i]` of `table_grad`. Rows of one id are added in any order.
///
/// # Errors
/// As [`embedding`].
pub fn embedding_backward<T: NumElement<Wide: Float + Atomic>, I: Num>(
    queue: &Queue,
    ids: Shaped<'_, I, 1>,
    out_grad: Shaped<'_, T, 2>,
    mut table_grad: ShapedMut<'_, T::Wide, 2>,
) -> Result<()> {
    let _name = queue.named("embedding_backward");
    same_shape("embedding_backward", ("out_grad", &out_grad.shape()), &[ids.len(), table_grad.shape()[1]])?;
    queue.with_fitting_group(|most| match most {
        GROUP.. => scatter_rows::<T::Wide, T, I, GROUP>(queue, ids, out_grad, table_grad.view_mut()),
        _ => scatter_rows::<T::Wide, T, I, 1>(queue, ids, out_grad, table_grad.view_mut()),
    })
}

#[cl_kernel(grid = [out_grad.shape()[1], out_grad.shape()[0]], group = [ITEMS, 1], link_late)]
fn scatter_rows<F: Float + Atomic, T: NumElement<Wide = F>, I: Num, const ITEMS: usize>(
    ids: ArrayView<'_, I, 1>,
    out_grad: ArrayView<'_, T, 2>,
    mut table_grad: ArrayViewMut<'_, F, 2>,
) {
    let (col, row) = (global_id(0), global_id(1));
    table_grad[[ids[[row]].cast::<usize>(), col]].atomic_add(out_grad[[row, col]].to_wide());
}
