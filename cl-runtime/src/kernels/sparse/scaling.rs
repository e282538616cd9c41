//! How a row's sum reaches `y`.

use crate::prelude::*;

/// The factors in `y = alpha A x + beta y`.
#[derive(Clone, Copy, ClType)]
pub(super) struct Scaling<T: Float> {
    pub alpha: T,
    pub beta: T,
}

#[cl_fn]
impl<T: Float> Scaling<T> {
    /// Reads `y` only if `beta` is not 0.
    pub fn update(self, y: &mut T, sum: T) {
        *y = if self.beta == T::ZERO { self.alpha * sum } else { self.alpha * sum + self.beta * *y };
    }
}

impl<T: Float> Scaling<T> {
    /// For rows that an earlier launch has already multiplied by `beta`.
    pub fn after_beta(self) -> Self {
        Self { beta: if self.beta == T::ZERO { T::ZERO } else { T::ONE }, ..self }
    }
}

/// `y = beta y`, which does not read `y` if `beta` is 0. A work-item takes four elements, or a GPU's stores lag.
#[cl_kernel(grid = y.len().div_ceil(4), link_late)]
pub(super) fn spmv_scale_only<T: Float>(y: &mut [T], beta: T) {
    let first = 4 * global_id(0);
    if first + 4 <= y.len() {
        let scaled = if beta == T::ZERO { Vector::splat(T::ZERO) } else { Vector::<T, 4>::load(y, first) * beta };
        scaled.store(y, first);
    } else {
        for rest in &mut y[first..] {
            *rest = if beta == T::ZERO { T::ZERO } else { *rest * beta };
        }
    }
}
