//! Where the elements of a view lie in its slice or buffer.

use std::ops::Range;

use crate::{ClType, cl_fn};

/// The element at an index is at `start` plus each coordinate times its stride.
#[derive(Clone, Copy, Debug, PartialEq, ClType)]
pub struct Strided<const N: usize> {
    pub(crate) start: usize,
    pub(crate) shape: [usize; N],
    pub(crate) strides: [usize; N],
}

impl<const N: usize> Strided<N> {
    /// The positions of the elements, if they lie back to back in row-major order.
    pub(super) fn dense_range(self) -> Option<Range<usize>> {
        let dense = Self::in_rows(self.shape, self.len())?;
        let is_dense = (0..N).all(|axis| self.shape[axis] == 1 || self.strides[axis] == dense.strides[axis]);
        if self.shape.contains(&0) { Some(0..0) } else { is_dense.then_some(self.start..self.start + self.len()) }
    }
}

/// Each change gives `None` for arguments that do not fit.
#[cl_fn]
impl<const N: usize> Strided<N> {
    /// With the last axis counting fastest, over exactly `len` elements.
    pub(super) fn in_rows(shape: [usize; N], len: usize) -> Option<Self> {
        const { assert!(N >= 1 && N <= 6, "a view has 1 to 6 axes") };
        let (mut strides, mut count) = ([0; N], 1usize);
        for axis in (0..N).rev() {
            strides[axis] = count;
            count = count.checked_mul(shape[axis])?;
        }
        (count == len).then_some(Self { start: 0, shape, strides })
    }

    pub(crate) fn len(self) -> usize {
        self.shape.iter().fold(1, |count, len| count.wrapping_mul(*len))
    }

    pub(super) fn holds(self, index: [usize; N]) -> bool {
        (0..N).all(|axis| index[axis] < self.shape[axis])
    }

    #[track_caller]
    #[allow(clippy::needless_range_loop)]
    pub(super) fn position(self, index: [usize; N]) -> usize {
        let mut position = self.start;
        for axis in 0..N {
            position += crate::lang::within_axis(axis, index[axis], self.shape[axis]) * self.strides[axis];
        }
        position
    }

    pub(super) fn reversed(mut self) -> Self {
        self.shape.reverse();
        self.strides.reverse();
        self
    }

    pub(super) fn permuted(self, axes: [usize; N]) -> Option<Self> {
        if !(0..N).all(|axis| axes.contains(&axis)) {
            return None;
        }
        Some(Self {
            start: self.start,
            shape: axes.map(|axis| self.shape[axis]),
            strides: axes.map(|axis| self.strides[axis]),
        })
    }

    pub(super) fn sliced(mut self, axis: usize, range: Range<usize>, step: usize) -> Option<Self> {
        if axis >= N || range.start > range.end || range.end > self.shape[axis] || step == 0 {
            return None;
        }
        self.start += range.start * self.strides[axis];
        self.shape[axis] = (range.end - range.start).div_ceil(step);
        // A step that is longer than the axis is never taken.
        self.strides[axis] *= step.min(range.end - range.start);
        Some(self)
    }

    pub(super) fn without_axis<const M: usize>(self, axis: usize, index: usize) -> Option<Strided<M>> {
        const { assert!(M + 1 == N && M > 0, "`index_axis` gives a view of one axis fewer, and of at least one") };
        if index >= *self.shape.get(axis)? {
            return None;
        }
        let rest = |all: [usize; N]| std::array::from_fn(|at| all[at + usize::from(at >= axis)]);
        Some(Strided {
            start: self.start + index * self.strides[axis],
            shape: rest(self.shape),
            strides: rest(self.strides),
        })
    }

    /// By NumPy's rule: the last axes are matched, and a new axis or one of length 1 repeats.
    pub(super) fn broadcast<const M: usize>(self, shape: [usize; M]) -> Option<Strided<M>> {
        const { assert!(M >= N && M <= 6, "`broadcast` keeps or adds axes, up to 6") };
        shape.iter().try_fold(1usize, |count, len| count.checked_mul(*len))?;
        let mut strides = [0; M];
        for axis in 0..N {
            if self.shape[axis] == shape[M - N + axis] {
                strides[M - N + axis] = self.strides[axis];
            } else if self.shape[axis] != 1 {
                return None;
            }
        }
        Some(Strided { start: self.start, shape, strides })
    }
}
