//! ndarray's arrays in every layout.

use cl_runtime::ndarray::{gemm, read, read_into, upload};
use cl_runtime::prelude::*;
use ndarray::{Array, Array2, Axis, ShapeBuilder, s};

use crate::common::queues;
use crate::refusal;

/// The same matrix by rows, by columns, with gaps, and backwards.
fn layouts(matrix: &Array2<f32>) -> [Array2<f32>; 4] {
    let (rows, cols) = matrix.dim();
    let mut all = [
        Array::zeros((rows, cols)),
        Array::zeros((rows, cols).f()),
        Array::zeros((2 * rows, 3 * cols)).slice_move(s![..;2, ..;3]),
        Array::zeros((rows, cols)).slice_move(s![..;-1, ..;-1]),
    ];
    all.iter_mut().for_each(|layout| layout.assign(matrix));
    all
}

#[test]
fn a_buffer_has_the_logical_order() {
    for q in queues() {
        let cube = Array::from_iter(0..24).into_shape_with_order((2, 3, 4)).unwrap();
        let turned = cube.view().permuted_axes([2, 0, 1]).slice_move(s![..;-2, .., ..]);
        let buffer = upload(&q, &turned).unwrap();
        assert_eq!(q.read(&buffer).unwrap(), [3, 7, 11, 15, 19, 23, 1, 5, 9, 13, 17, 21]);
        assert_eq!(read(&q, &buffer, (2, 2, 3)).unwrap(), turned);

        let mut target = Array::zeros((12, 2));
        read_into(&q, &buffer, &mut target.index_axis_mut(Axis(1), 1)).unwrap();
        assert_eq!(target.slice(s![..2, ..]), ndarray::array![[0, 3], [0, 7]]);
        let broadcast = upload(&q, &ndarray::arr1(&[1, 2]).broadcast((2, 2)).unwrap()).unwrap();
        assert_eq!(q.read(&broadcast).unwrap(), [1, 2, 1, 2]);
        assert_eq!(
            refusal(read(&q, &buffer, (5, 2))),
            "`ndarray::read`: `buffer` has 12 elements, but the shape is [5, 2]"
        );
    }
}

#[test]
fn gemm_agrees_with_dot_in_every_layout() {
    let matrix = |rows, cols| Array::from_shape_fn((rows, cols), |(row, col)| ((7 * row + 3 * col) % 5) as f32 - 2.0);
    for (q, (m, n, k)) in
        queues().into_iter().flat_map(|q| [(5, 9, 4), (1, 3, 1), (2, 3, 0)].map(|sizes| (q.clone(), sizes)))
    {
        let (a, b, c) = (matrix(m, k), matrix(k, n), matrix(m, n));
        for (turn, a) in layouts(&a).iter().enumerate() {
            for (b, mut result) in layouts(&b).iter().cycle().skip(turn).zip(layouts(&c)) {
                gemm.launch(&q, a, b, &mut result, 2.0, turn as f32).unwrap();
                assert_eq!(result, 2.0 * a.dot(b) + turn as f32 * &c);
            }
        }
        assert!(refusal(gemm(&q, &b, &b, &mut matrix(1, 1), 1.0, 0.0)).contains("`c` is 1 x 1"));
    }
}
