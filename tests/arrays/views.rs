//! The standard kernels on shaped views, against ndarray.

use cl_runtime::Result;
use cl_runtime::kernels::{self, views};
use cl_runtime::ndarray::{read_shaped, upload};
use cl_runtime::prelude::*;
use ndarray::{Array, Axis, s};

use crate::common::queues;
use crate::refusal;

#[test]
fn maps_and_reductions_read_any_layout() -> Result<()> {
    let host = Array::from_shape_fn([2, 5, 3], |(i, j, k)| (100 * i + 10 * j + k) as u32);
    for q in queues() {
        let (x, row, mut out) = (upload(&q, &host)?, q.upload(&[1000, 2000, 3000])?, q.zeros(18)?);
        let x = x.shaped([2, 5, 3])?;
        let (some, rows) = (x.slice_axis(1, 0..5, 2)?, row.shaped([3])?.broadcast([2, 3, 3])?);
        views::zip_map(&q, some, rows, out.shaped_mut([3, 3, 2])?.t(), cl_closure!(|x, y| x + y))?;
        let expected = &host.slice(s![.., ..;2, ..]) + &ndarray::array![1000, 2000, 3000];
        assert_eq!(read_shaped(&q, out.shaped([3, 3, 2])?.t())?, expected);

        for axis in 0..3 {
            let expected = host.sum_axis(Axis(axis));
            let (mut sums, shape) = (q.zeros(expected.len())?, expected.dim().into());
            views::reduce_axis::<_, _, 3, 2>(&q, x, sums.shaped_mut(shape)?, axis, kernels::sum)?;
            assert_eq!(read_shaped::<_, 2>(&q, sums.shaped(shape)?)?, expected);
        }
        assert!(refusal(views::copy(&q, x, out.shaped_mut([2, 3, 3])?)).contains("[2, 5, 3]"));
    }
    Ok(())
}

#[test]
fn products_and_transforms_take_their_sizes_from_views() -> Result<()> {
    let host = Array::from_shape_fn([4, 6], |(i, j)| (i * i + j) as f32);
    for q in queues() {
        let (a, mut c) = (upload(&q, &host)?, q.zeros(18)?);
        let a = a.shaped([4, 6])?;
        views::gemm(&q, a.t(), a.slice_axis(1, 1..6, 2)?, c.shaped_mut([3, 6])?.t(), 1.0, 0.0)?;
        assert_eq!(read_shaped(&q, c.shaped([3, 6])?.t())?, host.t().dot(&host.slice(s![.., 1..;2])));

        let (x, mut out) = (q.upload(&[1.0f32, 2.0, 3.0, 5.0].map(|re| [re, 0.0]))?, q.zeros(4)?);
        views::fft(&q, x.shaped([2, 2])?.t(), out.shaped_mut([2, 2])?, 1)?;
        assert_eq!(q.read(&out)?, [4.0, -2.0, 7.0, -3.0].map(|re| [re, 0.0]));
    }
    Ok(())
}
