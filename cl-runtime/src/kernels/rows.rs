//! What the kernels share in which a *team* of work-items goes through a row: the norms, softmax, their gradients, and a
//! linear layer on a few rows.
//!
//! A work-item takes 8 neighbours at a time, in the wide type. Each pass reads the row again, from the cache.

use super::fitting::with_cooperating_items;
use crate::prelude::*;
use crate::{NumElement, Result};

pub(super) const LANES: usize = 8;
pub(super) type Lanes8<F> = Vector<F, LANES>;

/// Runs `work` with the size of a group that is the team of a row.
pub(super) fn with_team(queue: &Queue, cols: usize, mut work: impl FnMut(usize) -> Result<()>) -> Result<()> {
    // Few sizes, since each is a build. A long row gets many work-items, so that fewer rows at a time share the cache.
    let wanted = match cols {
        ..=1024 => SUBGROUP_SIZE,
        1025..=8192 => 128,
        _ => 512,
    };
    with_cooperating_items(queue, |most| work(if most < SUBGROUP_SIZE { 1 } else { wanted.min(1 << most.ilog2()) }))
}

/// A row of `cols` elements from `start` on, and a work-item's place in its team.
#[derive(Clone, Copy, ClType)]
pub(super) struct Line {
    pub start: usize,
    pub cols: usize,
    pub rank: usize,
    pub items: usize,
}

#[cl_fn]
impl Line {
    /// The same work-item's share of a vector with an element for each column.
    pub fn of_columns(self) -> Self {
        Self { start: 0, ..self }
    }

    /// The first column of each of the work-item's runs.
    pub fn runs(self) -> impl Iterator<Item = usize> {
        (self.rank * LANES..self.cols).step_by(self.items * LANES)
    }

    /// A run, with `filler` past the row's end.
    pub fn load<F: Float, T: NumElement<Wide = F>>(self, x: &[T], col: usize, filler: F) -> Lanes8<F> {
        if col + LANES <= self.cols {
            return Vector::<T, LANES>::load(x, self.start + col).to_wide();
        }
        Vector::from_array(std::array::from_fn(|lane| {
            if col + lane < self.cols { x[self.start + col + lane].to_wide() } else { filler }
        }))
    }

    pub fn store<F: Float, T: NumElement<Wide = F>>(self, y: &mut [T], col: usize, run: Lanes8<F>) {
        if col + LANES <= self.cols {
            return Vector::<T, LANES>::from_wide(run).store(y, self.start + col);
        }
        #[unroll]
        for lane in 0..LANES - 1 {
            if col + lane < self.cols {
                y[self.start + col + lane] = T::from_wide(run[lane]);
            }
        }
    }

    /// The run with zeros past the row's end.
    pub fn trimmed<F: Float>(self, col: usize, run: Lanes8<F>) -> Lanes8<F> {
        if col + LANES <= self.cols {
            return run;
        }
        Vector::select(std::array::from_fn(|lane| col + lane < self.cols), run, Vector::splat(F::ZERO))
    }
}

/// The values of a team joined by `combine`. A team is a work-item, a subgroup or the group.
#[cl_fn]
pub(super) fn team_total<V: Element, C: Fn(V, V) -> V + Copy>(g: Group, items: usize, value: V, combine: C) -> V {
    if items == 1 {
        value
    } else if items == SUBGROUP_SIZE {
        g.subgroup_reduce(value, combine)
    } else {
        g.group_reduce(value, combine)
    }
}

/// The greatest lane that is no NaN, or else `start`.
#[cl_fn]
pub(super) fn greatest<F: Float>(start: F, run: Lanes8<F>) -> F {
    run.to_array().into_iter().fold(start, |most, lane| most.max(lane))
}

/// How a row is normalised: `((x * unit - mean) - rest) * factor`.
#[derive(Clone, Copy, ClType)]
pub(super) struct Scaling<F> {
    /// A power of two that keeps the squares in range.
    pub unit: F,
    /// The mean is the sum of these two.
    mean: F,
    rest: F,
    pub factor: F,
}

#[cl_fn]
impl<F: Float> Scaling<F> {
    pub fn none() -> Self {
        Self { unit: F::ONE, mean: F::ZERO, rest: F::ZERO, factor: F::ONE }
    }

    pub fn of_one(self, x: F) -> F {
        (x.mul_add(self.unit, -self.mean) - self.rest) * self.factor
    }

    pub fn of_run(self, x: Lanes8<F>) -> Lanes8<F> {
        x.map(|x| self.of_one(x))
    }
}

/// Between its inverse and this, no sum of squares leaves the range of `f32`.
const ORDINARY: f32 = 1e9;

/// That of a layer norm if it `is_centred`, and else of an RMS norm.
#[cl_fn]
pub(super) fn scaling_of<F: Float, T: NumElement<Wide = F>>(
    g: Group,
    x: &[T],
    line: Line,
    eps: F,
    is_centred: bool,
) -> Scaling<F> {
    let (count, mut own) = (line.cols.cast::<F>(), [F::ZERO; 2]);
    for col in line.runs() {
        let run = line.load(x, col, F::ZERO);
        own = [greatest(own[0], run.abs()), own[1] + run.sum()];
    }
    let [largest, sum] = team_total(g, line.items, own, |a: [F; 2], b: [F; 2]| [a[0].max(b[0]), a[1] + b[1]]);
    let unit = if largest < ORDINARY.cast::<F>() && largest > ORDINARY.recip().cast::<F>() || largest == F::ZERO {
        F::ONE
    } else {
        (-largest.max(F::MIN_POSITIVE).log2().floor()).exp2().max(F::MIN_POSITIVE)
    };
    // Where the sum has overflowed, the first element is as good a start.
    let guess = if sum.is_finite() { sum * unit / count } else { x[line.start].to_wide() * unit };
    let mean = if is_centred { guess } else { F::ZERO };
    own = [F::ZERO; 2];
    for col in line.runs() {
        let apart = line.trimmed(col, line.load(x, col, F::ZERO) * unit - mean);
        own = [own[0] + apart.sum(), own[1] + (apart * apart).sum()];
    }
    let [sum, squares] = team_total(g, line.items, own, |a: [F; 2], b: [F; 2]| [a[0] + b[0], a[1] + b[1]]);
    let rest = if is_centred { sum / count } else { F::ZERO };
    let (variance, floor) = (squares / count - rest * rest, eps.sqrt() * unit);
    let variance = if variance < F::ZERO { F::ZERO } else { variance };
    let deviation =
        if floor > ORDINARY.cast::<F>() { variance.sqrt().hypot(floor) } else { (variance + floor * floor).sqrt() };
    let factor = if !variance.is_finite() {
        F::NAN
    } else if deviation == F::ZERO {
        F::ZERO
    } else {
        deviation.recip()
    };
    Scaling { unit, mean, rest, factor }
}
