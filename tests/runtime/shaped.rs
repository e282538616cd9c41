//! Shaped views, against ndarray's.

use cl_runtime::prelude::*;
use cl_runtime::{Error, Shaped};
use ndarray::{Array, Array3, ArrayView2, Axis, s};

use crate::common::queues;

#[cl_kernel(grid = [out.shape()[1], out.shape()[0]], requires = x.shape() == out.shape())]
fn copy(x: ArrayView<'_, i32, 2>, mut out: ArrayViewMut<'_, i32, 2>) {
    let (col, row) = (global_id(0), global_id(1));
    out[[row, col]] = x[[row, col]];
}

fn assert_same(q: &Queue, view: Shaped<'_, i32, 2>, expected: ArrayView2<i32>) {
    let mut out = q.zeros(view.len()).unwrap();
    copy.launch(q, view, out.shaped_mut(view.shape()).unwrap()).unwrap();
    assert_eq!(Array::from_shape_vec(view.shape(), q.read(&out).unwrap()).unwrap(), expected);
    assert!(q.last_build().is_none_or(|build| build.checks().is_none_or(|checks| checks.is_empty())));
}

fn cube() -> Array3<i32> {
    Array::from_iter(0..60).into_shape_with_order((3, 4, 5)).unwrap()
}

#[test]
fn views_of_a_buffer_are_those_of_ndarray() -> cl_runtime::Result<()> {
    let cube = cube();
    for q in queues() {
        let buffer = q.upload(cube.as_slice().unwrap())?;
        let all = buffer.shaped([3, 4, 5])?;
        assert_same(&q, all.index_axis(1, 2)?.t(), cube.index_axis(Axis(1), 2).t());
        let stepped = all.permuted_axes([2, 0, 1])?.slice_axis(0, 1..5, 3)?.index_axis(1, 1)?;
        assert_same(&q, stepped, cube.view().permuted_axes([2, 0, 1]).slice(s![1..5;3, 1, ..]));
        let line = all.index_axis::<2>(0, 1)?.index_axis::<1>(1, 4)?;
        assert_same(&q, line.broadcast([2, 4])?, cube.slice(s![1, .., 4]).broadcast((2, 4)).unwrap());
    }
    Ok(())
}

#[test]
fn a_kernel_makes_views_of_its_own() {
    #[cl_fn]
    fn total(line: ArrayView<'_, i32, 1>) -> i32 {
        (0..line.len()).map(|at| line[at]).sum()
    }
    #[cl_kernel(grid = out.len())]
    fn sums(x: &[i32], mut out: ArrayViewMut<'_, i32, 1>) {
        let (i, all) = (global_id(0), ArrayView::from_shape([3, 4, 5], x).unwrap());
        let plane: ArrayView<'_, i32, 2> = all.permuted_axes([1, 2, 0]).index_axis(0, i);
        out[i] += total(plane.slice_axis(0, 0..5, 2).column(1)) + plane.t().get([2, i + 3]).copied().unwrap_or(-1);
    }
    let cube = cube();
    for q in queues() {
        let mut out = q.zeros(4).unwrap();
        sums.launch(&q, &q.upload(cube.as_slice().unwrap()).unwrap(), out.shaped_mut([4]).unwrap()).unwrap();
        let expected = (0..4).map(|i| cube.slice(s![1, i, ..;2]).sum() + cube.get([2, i, i + 3]).unwrap_or(&-1));
        assert_eq!(q.read(&out).unwrap(), Vec::from_iter(expected));
    }
}

#[test]
fn an_index_past_one_axis_is_a_fault_at_the_users_line() {
    const LINE: u32 = line!() + 3;
    #[cl_kernel(grid = 1)]
    fn poke(mut out: ArrayViewMut<'_, u8, 2>, col: usize) {
        out[[0, col]] = 1;
    }
    for q in queues() {
        let mut out = q.zeros(6).unwrap();
        let error = poke.launch(&q, out.shaped_mut([2, 3]).unwrap(), 3).and_then(|()| q.finish()).unwrap_err();
        let expected = format!("shaped.rs:{LINE}: index out of bounds on axis 1: the len is 3 but the index is 3");
        assert!(error.to_string().contains(&expected), "{error}");
    }
}

#[test]
fn a_mutable_view_lasts_across_barriers() {
    #[cl_kernel(grid = [2, 2], group = [2, 2])]
    fn transpose(g: Group, mut square: ArrayViewMut<'_, u8, 2>) {
        let at = [g.local_id(1), g.local_id(0)];
        let own = square[at];
        square = square.t();
        g.barrier();
        square[at] = own;
    }
    for q in queues() {
        let mut square = q.upload(&[1, 2, 3, 4]).unwrap();
        transpose.launch(&q, square.shaped_mut([2, 2]).unwrap()).unwrap();
        assert_eq!(q.read(&square).unwrap(), [1, 3, 2, 4]);
    }
}

#[test]
fn a_shape_that_does_not_fit_is_refused() {
    let buffer = Queue::host().zeros::<u8>(6).unwrap();
    let all = buffer.shaped([2, 3]).unwrap();
    let refused = [
        buffer.shaped([2, 2]),
        buffer.shaped([usize::MAX, 2]),
        all.permuted_axes([1, 1]),
        all.slice_axis(1, 0..4, 1),
        all.slice_axis(0, 0..2, 0),
        all.slice_axis(2, 0..1, 1),
        all.broadcast([4, 3]),
    ];
    assert!(refused.iter().all(|view| matches!(view, Err(Error::InvalidArgument { .. }))), "{refused:?}");
}
