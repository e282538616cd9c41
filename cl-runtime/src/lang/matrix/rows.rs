//! A number for each row of an accumulator, as a softmax over its columns needs.

use super::accumulator::place;
use crate::{ClType, Group, cl_fn};

/// A number for each row of an [`Accumulator`](crate::Accumulator) that the work-item holds sums of.
///
/// Several work-items share a row. Each folds its own sums into its value in the closure of [`Group::update_sums`], and
/// [`combine_rows`] then joins their values.
#[derive(Clone, Copy, Debug, ClType)]
pub struct RowValues {
    upper: f32,
    lower: f32,
}

#[cl_fn]
impl RowValues {
    /// `value` for every row.
    pub fn splat(value: f32) -> Self {
        Self { upper: value, lower: value }
    }

    /// `value(row)` for each row of the work-item whose [`Group::rank`] is `rank`.
    pub fn from_fn(rank: usize, value: impl Fn(usize) -> f32) -> Self {
        Self { upper: value(place(rank, 0).0), lower: value(place(rank, 2).0) }
    }

    /// The value of one of the work-item's rows, as `update_sums` names them.
    pub fn get(self, row: usize) -> f32 {
        if row & 8 == 0 { self.upper } else { self.lower }
    }

    /// Replaces the value of one of those rows by `change(value)`.
    pub fn update(&mut self, row: usize, change: impl FnOnce(f32) -> f32) {
        let changed = change(self.get(row));
        *self = if row & 8 == 0 { Self { upper: changed, ..*self } } else { Self { lower: changed, ..*self } };
    }

    /// `combine` of both values of each row.
    #[must_use]
    pub fn zip(self, other: Self, combine: impl Fn(f32, f32) -> f32) -> Self {
        Self { upper: combine(self.upper, other.upper), lower: combine(self.lower, other.lower) }
    }

    /// Calls `visit(row, value)` for each row, in one of the work-items that share it.
    pub fn for_each(self, rank: usize, mut visit: impl FnMut(usize, f32)) {
        if place(rank, 0).1 == 0 {
            visit(place(rank, 0).0, self.upper);
            visit(place(rank, 2).0, self.lower);
        }
    }
}

/// Gives each work-item the values of all that share its rows, joined by `combine`. That must be commutative.
///
/// The whole group must reach it, as it must a barrier.
#[cl_fn]
pub fn combine_rows<F: Fn(f32, f32) -> f32 + Copy>(g: Group, values: RowValues, combine: F) -> RowValues {
    let neighbours = g.shuffle_xor(values, 1);
    let pairs = values.zip(neighbours, combine);
    let others = g.shuffle_xor(pairs, 2);
    pairs.zip(others, combine)
}
