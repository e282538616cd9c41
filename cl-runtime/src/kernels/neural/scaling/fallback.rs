//! The slow path, for runs whose statistic has left the range of their type: it reads them again in another unit.
//!
//! The first half of a [`Table`](super::Table) has the four numbers of each entry, and the fast path reads no more. An
//! entry that also has exponents is marked there by a NaN for its last number. That number and the exponents are then
//! at the same place in the second half.

use super::layer::Layer;
use super::range::Range;
use super::statistic::{Scaling, Statistic, Summary, nothing};
use crate::kernels::neural::extended::Extended;
use crate::prelude::*;

#[cl_fn]
fn store_entry<T: Float>(table: &mut [Vector<T, 4>], at: usize, mut entry: Vector<T, 4>, [first, second]: [i32; 2]) {
    if (first != 0) | (second != 0) | is_marked(entry) {
        table[table.len() / 2 + at] = Vector::<T, 4>::from_array([entry[3], first.cast(), second.cast(), T::ZERO]);
        entry[3] = T::NAN;
    }
    table[at] = entry;
}

#[cl_fn]
fn load_entry<T: Float>(table: &[Vector<T, 4>], at: usize) -> (Vector<T, 4>, [i32; 2]) {
    let mut entry = table[at];
    if !is_marked(entry) {
        return (entry, [0, 0]);
    }
    let rest = table[table.len() / 2 + at];
    entry[3] = rest[0];
    (entry, [rest[1].cast(), rest[2].cast()])
}

#[cl_fn]
pub fn is_marked<T: Float>(entry: Vector<T, 4>) -> bool {
    entry[3].is_nan()
}

/// The summary of a run in the unit of its `rank`.
#[derive(Clone, Copy, ClType)]
pub struct RankedSummary<T> {
    pub summary: Summary<T>,
    pub rank: i32,
}

#[cl_fn]
impl<T: Float> RankedSummary<T> {
    pub fn store(self, table: &mut [Vector<T, 4>], at: usize) {
        store_entry(table, at, self.summary.pack(), [self.rank, 0]);
    }

    pub fn load(table: &[Vector<T, 4>], at: usize) -> Self {
        let (entry, [rank, _]) = load_entry(table, at);
        Self { summary: Summary::<T>::unpack(entry), rank }
    }
}

/// A [`Scaling`] for inputs that are measured in `unit`, with an exponent for its factor.
#[derive(Clone, Copy, ClType)]
pub struct ExtendedScaling<T> {
    scaling: Scaling<T>,
    unit: i32,
    factor_exponent: i32,
}

#[cl_fn]
impl<T: Float> ExtendedScaling<T> {
    /// It has no exponents, and so suits the fast path, if `unit` is 0 and `T` holds all digits of `factor`.
    pub fn new(unit: i32, center: T, offset: T, factor: Extended<T>, shift: T) -> Self {
        let narrow = factor.narrow();
        let fits = (narrow.is_finite() & (narrow.abs() >= T::MIN_POSITIVE)) | (factor.significand == T::ZERO);
        let (factor, factor_exponent) = if fits { (narrow, 0) } else { (factor.significand, factor.exponent) };
        Self { scaling: Scaling { center, offset, factor, shift }, unit, factor_exponent }
    }

    pub fn store(self, table: &mut [Vector<T, 4>], at: usize) {
        store_entry(table, at, self.scaling.pack(), [self.unit, self.factor_exponent]);
    }

    pub fn load(table: &[Vector<T, 4>], at: usize) -> Self {
        let (entry, [unit, factor_exponent]) = load_entry(table, at);
        Self { scaling: Scaling::<T>::unpack(entry), unit, factor_exponent }
    }
}

/// Sums up `len` inputs, at `first`, `first + stride` and so on. There must be at least one.
#[cl_fn]
pub fn summarize<T: Float, L: Layer>(x: &[T], a: &[T], first: usize, stride: usize, len: usize) -> RankedSummary<T> {
    let mut rank = i32::MIN;
    for i in 0..len {
        rank = rank.max(L::Statistic::rank(L::extended_input(x, a, first + i * stride)));
    }
    let (unit, count) = (L::Statistic::unit(rank), len.cast::<T>());
    let input = |i: usize| L::extended_input(x, a, first + i * stride).in_unit(unit);

    let (pivot, weight) = (L::Statistic::pivot(input(0)), count.recip());
    let mut center = L::Statistic::no_center::<T>();
    for i in 0..len {
        center = L::Statistic::include(center, input(i) - pivot, weight);
    }
    center += pivot;
    let (mut sum, mut squares) = ([T::ZERO; 2], [T::ZERO; 2]);
    for i in 0..len {
        let term = L::Statistic::term(input(i), center);
        (sum, squares) = (add_compensated(sum, term), add_compensated(squares, term * term));
    }
    RankedSummary { summary: Summary { center, count, sum: sum[0], squares: squares[0] }, rank }
}

/// Kahan's step, on a sum and what rounding has added to it. A plain sum of a whole row would drift.
#[cl_fn]
fn add_compensated<T: Float>([sum, excess]: [T; 2], term: T) -> [T; 2] {
    let next = sum + (term - excess);
    [next, (next - sum) - (term - excess)]
}

/// Joins the `len` summaries at `first`, `first + stride` and so on, in the unit of the greatest rank among them.
#[cl_fn]
pub fn join<T: Float, S: Range>(table: &[Vector<T, 4>], first: usize, stride: usize, len: usize) -> RankedSummary<T> {
    let mut rank = i32::MIN;
    for i in 0..len {
        let part = RankedSummary::<T>::load(table, first + i * stride);
        if part.summary.count > T::ZERO {
            rank = rank.max(part.rank);
        }
    }
    let mut summary = nothing::<T, S>();
    for i in 0..len {
        let part = RankedSummary::<T>::load(table, first + i * stride);
        if part.summary.count > T::ZERO {
            summary = S::join(summary, S::rescaled(part.summary, S::unit(part.rank) - S::unit(rank)));
        }
    }
    RankedSummary { summary, rank }
}

#[cl_fn]
pub fn scaling<T: Float, S: Range>(RankedSummary { summary, rank }: RankedSummary<T>, eps: T) -> ExtendedScaling<T> {
    let (unit, plain) = (S::unit(rank), S::scaling(summary, eps));
    ExtendedScaling::<T>::new(unit, plain.center, plain.offset, S::factor(summary, unit, eps), plain.shift)
}

/// The result for the element that is `at` in the buffer and `col` in its row.
#[cl_fn]
pub fn output<T: Float, L: Layer>([x, a, b]: [&[T]; 3], at: usize, col: usize, how: ExtendedScaling<T>) -> T {
    let Scaling { center, offset, factor, shift } = how.scaling;
    let term = L::Statistic::term(L::extended_input(x, a, at).in_unit(how.unit), center);
    let product = Extended::<T>::of(term - offset).times(Extended::<T>::new(factor, how.factor_exponent));
    let scaled = product.plus(Extended::<T>::of(shift)).narrow();
    L::output(scaled, L::part_of(a, at, col, 1), L::part_of(b, at, col, 1), 0)
}

/// Fills `row` with the results for the row of `inputs` that begins at `start`.
#[cl_fn]
pub fn scale_row<T: Float, L: Layer>(inputs: [&[T]; 3], start: usize, row: &mut [T], eps: T) {
    let how = scaling::<T, L::Statistic>(summarize::<T, L>(inputs[0], inputs[1], start, 1, row.len()), eps);
    for col in 0..row.len() {
        row[col] = output::<T, L>(inputs, start + col, col, how);
    }
}
