//! What softmax and the norms learn of a run of elements, and how the summaries of two runs join.
//!
//! Both first find a *center*, the maximum or a rough mean, and then sum *terms* that are measured from it. That keeps
//! an exponential from overflowing and a variance from cancelling.

use crate::prelude::*;

/// The sum of a run's terms, and that of their squares.
#[derive(Clone, Copy, ClType)]
pub struct Summary<T> {
    pub center: T,
    pub count: T,
    pub sum: T,
    pub squares: T,
}

#[cl_fn]
impl<T: Float> Summary<T> {
    pub fn pack(self) -> Vector<T, 4> {
        Vector::<T, 4>::from_array([self.center, self.count, self.sum, self.squares])
    }

    pub fn unpack(lanes: Vector<T, 4>) -> Self {
        Self { center: lanes[0], count: lanes[1], sum: lanes[2], squares: lanes[3] }
    }
}

/// How each element of a run becomes its result.
#[derive(Clone, Copy, ClType)]
pub struct Scaling<T> {
    pub center: T,
    pub offset: T,
    pub factor: T,
    pub shift: T,
}

#[cl_fn]
impl<T: Float> Scaling<T> {
    pub fn pack(self) -> Vector<T, 4> {
        Vector::<T, 4>::from_array([self.center, self.offset, self.factor, self.shift])
    }

    pub fn unpack(lanes: Vector<T, 4>) -> Self {
        Self { center: lanes[0], offset: lanes[1], factor: lanes[2], shift: lanes[3] }
    }

    pub fn of_term(self, term: T) -> T {
        (term - self.offset) * self.factor + self.shift
    }
}

#[cl_fn]
pub trait Statistic: ClType {
    /// Whether [`Summary::squares`] is used.
    const SQUARES: bool;

    /// What a center is measured from while it is being found, given the run's first element.
    fn pivot<T: Float>(first: T) -> T;
    /// The center of no elements.
    fn no_center<T: Float>() -> T;
    /// Adds to the center an element, or the center of some others, whose share of the run is `weight`.
    fn include<T: Float>(center: T, x: T, weight: T) -> T;
    fn term<T: Float>(x: T, center: T) -> T;
    /// `second` must not be empty.
    fn join<T: Float>(first: Summary<T>, second: Summary<T>) -> Summary<T>;
    fn scaling<T: Float>(summary: Summary<T>, eps: T) -> Scaling<T>;
}

/// The maximum, and the sum of exponentials.
#[derive(Clone, Copy, ClType)]
pub struct Exponentials;

#[cl_fn]
impl Statistic for Exponentials {
    const SQUARES: bool = false;

    fn pivot<T: Float>(_first: T) -> T {
        T::ZERO
    }

    /// Finite, so that the terms of masked elements are 0 and not NaN even where there are no others.
    fn no_center<T: Float>() -> T {
        T::MIN
    }

    fn include<T: Float>(center: T, x: T, _weight: T) -> T {
        center.max(x)
    }

    fn term<T: Float>(x: T, center: T) -> T {
        (x - center).exp()
    }

    fn join<T: Float>(first: Summary<T>, second: Summary<T>) -> Summary<T> {
        let center = first.center.max(second.center);
        let sum = first.sum * (first.center - center).exp() + second.sum * (second.center - center).exp();
        Summary { center, count: first.count + second.count, sum, squares: T::ZERO }
    }

    fn scaling<T: Float>(summary: Summary<T>, _eps: T) -> Scaling<T> {
        Scaling { center: summary.center, offset: T::ZERO, factor: recip_or_zero(summary.sum), shift: T::ZERO }
    }
}

/// The mean and the variance. The mean is kept in two parts, the center and a small offset, so it has more digits
/// than one number holds.
#[derive(Clone, Copy, ClType)]
pub struct Moments;

#[cl_fn]
impl Moments {
    /// The mean less the center, and the biased variance.
    pub fn offset_and_variance<T: Float>(summary: Summary<T>) -> (T, T) {
        let offset = summary.sum / summary.count;
        let variance = summary.squares / summary.count - offset * offset;
        // Not `max`, which would drop a NaN.
        (offset, if variance < T::ZERO { T::ZERO } else { variance })
    }

    /// The two sums, measured from another center.
    fn moved<T: Float>(summary: Summary<T>, center: T) -> (T, T) {
        let step = summary.center - center;
        let sum = summary.sum + summary.count * step;
        (sum, summary.squares + step * (summary.sum + sum))
    }
}

#[cl_fn]
impl Statistic for Moments {
    const SQUARES: bool = true;

    /// A plain sum could miss a large mean by many times the spread.
    fn pivot<T: Float>(first: T) -> T {
        first
    }

    fn no_center<T: Float>() -> T {
        T::ZERO
    }

    fn include<T: Float>(center: T, x: T, weight: T) -> T {
        center + x * weight
    }

    fn term<T: Float>(x: T, center: T) -> T {
        x - center
    }

    fn join<T: Float>(first: Summary<T>, second: Summary<T>) -> Summary<T> {
        let count = first.count + second.count;
        let from = if first.count == T::ZERO { second.center } else { first.center };
        let center = from + (first.sum + Moments::moved(second, from).0) / count;
        let (first, second) = (Moments::moved(first, center), Moments::moved(second, center));
        Summary { center, count, sum: first.0 + second.0, squares: first.1 + second.1 }
    }

    fn scaling<T: Float>(summary: Summary<T>, eps: T) -> Scaling<T> {
        let (offset, variance) = Moments::offset_and_variance(summary);
        Scaling { center: summary.center, offset, factor: recip_or_zero((variance + eps).sqrt()), shift: T::ZERO }
    }
}

#[cl_fn]
fn recip_or_zero<T: Float>(x: T) -> T {
    if x == T::ZERO { T::ZERO } else { x.recip() }
}

/// The summary of no elements.
#[cl_fn]
pub fn nothing<T: Float, S: Statistic>() -> Summary<T> {
    Summary { center: S::no_center::<T>(), count: T::ZERO, sum: T::ZERO, squares: T::ZERO }
}

/// The elements in registers that are worked on together, with no branch between them.
pub const BURST: usize = 4;

/// Whether `i` starts a burst that has none of the first `count` elements.
#[cl_fn]
pub fn is_past(i: usize, count: u32) -> bool {
    i > 0 && i.is_multiple_of(BURST) && i as u32 >= count
}

/// What the first `count` of `values` add to a center that is measured from `pivot`, each with this `weight`.
#[cl_fn]
pub fn center_of<T: Float, S: Statistic, const N: usize>(values: &[T; N], count: u32, pivot: T, weight: T) -> T {
    let mut center = S::no_center::<T>();
    // With a branch here, a compiler moves the later loads behind it, and each burst then waits for memory in turn.
    for i in 0..N {
        if (i as u32) < count {
            center = S::include(center, values[i] - pivot, weight);
        }
    }
    center
}

/// Turns the first `count` of `values` into their terms, and gives the sum of those and of their squares.
#[cl_fn]
pub fn sum_terms<T: Float, S: Statistic, const N: usize>(values: &mut [T; N], count: u32, center: T) -> (T, T) {
    let (mut sum, mut squares) = (T::ZERO, T::ZERO);
    for i in 0..N {
        if is_past(i, count) {
            break;
        }
        let term = S::term(values[i], center);
        values[i] = if (i as u32) < count { term } else { T::ZERO };
        sum += values[i];
        squares += values[i] * values[i];
    }
    (sum, if S::SQUARES { squares } else { T::ZERO })
}
