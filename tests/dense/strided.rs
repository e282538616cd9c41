//! `gemm_strided` against plain loops over the stored elements.

use cl_runtime::kernels::{MatrixLayout, gemm_strided};
use cl_runtime::prelude::*;
use fastrand::Rng;

use crate::common::queues;

/// A layout, with its indexing worked out apart from `MatrixLayout`.
pub struct Stored {
    pub layout: MatrixLayout,
    /// Small whole numbers, so that every order of summing gives exactly the same. The gaps hold NaN.
    pub elements: Vec<f32>,
    strides: [usize; 3],
}

impl Stored {
    pub fn random(rng: &mut Rng, count: usize, rows: usize, cols: usize) -> Self {
        let (transposed, interleaved) = (rng.bool(), rng.bool());
        let (lines, len) = if transposed { (cols, rows) } else { (rows, cols) };
        let (gap, space) = (rng.usize(..5), rng.usize(..5));
        let leading = if interleaved { count.max(1) * (len + space) + gap } else { len + gap };
        let stride = if interleaved { len + space } else { lines * leading + space };
        let layout = MatrixLayout::new(lines, len).leading(leading).batch(count, stride);
        let stride = if count == 1 { 0 } else { stride };
        let (layout, strides) =
            if transposed { (layout.transposed(), [stride, 1, leading]) } else { (layout, [stride, leading, 1]) };
        let mut stored = Self { layout, elements: Vec::new(), strides };
        for (batch, row, col) in places(count, rows, cols) {
            let at = stored.position(batch, row, col);
            stored.elements.resize(stored.elements.len().max(at + 1), f32::NAN);
            stored.elements[at] = rng.i8(-9..=9).into();
        }
        stored
    }

    fn position(&self, batch: usize, row: usize, col: usize) -> usize {
        batch * self.strides[0] + row * self.strides[1] + col * self.strides[2]
    }

    pub fn get(&self, batch: usize, row: usize, col: usize) -> f32 {
        self.elements[self.position(batch, row, col)]
    }
}

fn places(count: usize, rows: usize, cols: usize) -> impl Iterator<Item = (usize, usize, usize)> {
    (0..count * rows * cols).map(move |index| (index / (rows * cols), index / cols % rows, index % cols))
}

fn check(q: &Queue, rng: &mut Rng, count: usize, m: usize, n: usize, k: usize) {
    let [a_count, b_count] = [(); 2].map(|()| if rng.u8(..4) == 0 { 1 } else { count });
    let (a, b) = (Stored::random(rng, a_count, m, k), Stored::random(rng, b_count, k, n));
    let c = Stored::random(rng, count, m, n);
    let mut want = c.elements.clone();
    for (batch, row, col) in places(count, m, n) {
        let sum: f32 = (0..k).map(|i| a.get(batch, row, i) * b.get(batch, i, col)).sum();
        want[c.position(batch, row, col)] = 2.0 * sum - 3.0 * c.get(batch, row, col);
    }
    let [a_buffer, b_buffer, mut result] = [&a, &b, &c].map(|stored| q.upload(&stored.elements).unwrap());
    gemm_strided.launch(q, &a_buffer, a.layout, &b_buffer, b.layout, &mut result, c.layout, 2.0, -3.0).unwrap();
    for (at, (got, want)) in q.read(&result).unwrap().into_iter().zip(want).enumerate() {
        let layouts = [a.layout, b.layout, c.layout];
        assert!(got == want || got.is_nan() && want.is_nan(), "{got}, not {want}, at {at} on {q:?}: {layouts:#?}");
    }
}

#[test]
fn any_layouts_at_awkward_sizes() {
    let rng = &mut Rng::with_seed(1);
    for q in queues() {
        for _ in 0..80 {
            let [m, n, k] = [(); 3].map(|()| if rng.bool() { rng.usize(..4) } else { rng.usize(..40) });
            let count = rng.usize(..4);
            check(&q, rng, count, m, n, k);
        }
        for (count, m, n, k) in [(2, 133, 7, 9), (2, 5, 140, 270), (1, 3, 2, 20_001), (300, 2, 3, 4)] {
            check(&q, rng, count, m, n, k);
        }
    }
}

#[test]
fn a_stride_that_is_never_taken_may_be_huge() {
    let row = MatrixLayout::new(1, 2).leading(usize::MAX).batch(1, usize::MAX);
    for q in queues() {
        let (x, mut c) = (q.upload(&[2.0f32, 3.0]).unwrap(), q.zeros(4).unwrap());
        gemm_strided.launch(&q, &x, row.transposed(), &x, row, &mut c, MatrixLayout::new(2, 2), 1.0, 0.0).unwrap();
        assert_eq!(q.read(&c).unwrap(), [4.0, 6.0, 6.0, 9.0]);
    }
}

#[test]
fn a_bad_layout_is_refused_with_its_cause() {
    let square = MatrixLayout::new(2, 2);
    let spans_all = format!("`a` has 16 elements, but its layout spans more than {}", usize::MAX);
    let q = Queue::host();
    let (a, mut c) = (q.zeros::<f32>(16).unwrap(), q.upload(&[1.0; 16]).unwrap());
    for (a_layout, c_layout, reason) in [
        (MatrixLayout::new(2, 3), square, "the sizes do not agree: `a` is 2 x 3, `b` is 2 x 2 and `c` is 2 x 2"),
        (square.leading(1), square, "the leading dimension of `a` is 1, but its stored rows have 2 elements"),
        (square, square.leading(15), "`c` has 16 elements, but its layout spans 17"),
        (square.leading(usize::MAX), square, &spans_all),
        (square.batch(2, 4), square.batch(3, 4), "`a` is a batch of 2, but `c` is a batch of 3"),
        (square, square.batch(usize::MAX, 0), "matrices 0 and 1 of `c` overlap at a stride of 0"),
        (square, square.batch(2, 3), "matrices 0 and 1 of `c` overlap at a stride of 3"),
        (square, square.leading(5).batch(3, 2), "matrices 0 and 2 of `c` overlap at a stride of 2"),
    ] {
        let error = gemm_strided.launch(&q, &a, a_layout, &a, square, &mut c, c_layout, 1.0, 0.0).unwrap_err();
        assert_eq!(error.to_string(), format!("`gemm_strided`: {reason}"));
    }
    assert_eq!(q.read(&c).unwrap(), [1.0; 16]);
}
