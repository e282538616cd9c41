//! The Euclidean norm, by Blue's method: squares that would overflow or underflow are scaled and summed apart.

use super::{Chunk, Over, chunk_sum, passes, widened};
use crate::prelude::*;
use crate::{FloatElement, NumElement, Result};

/// The root of the sum of squares. It overflows or underflows only where the result itself does.
pub fn norm<T: FloatElement>(queue: &Queue, x: &Buffer<T>, out: &mut Buffer<T::Wide>, over: Over) -> Result<()> {
    let _name = queue.named("norm");
    norm_in(queue, x, out, over)
}

fn norm_in<T: Float, S: NumElement<Wide = T>>(
    queue: &Queue,
    x: &Buffer<S>,
    out: &mut Buffer<T>,
    over: Over,
) -> Result<()> {
    let (runs, scales) = (over.runs(queue, "norm", x.len(), out.len())?, Scales::<T>::new());
    let summarise = cl_closure!(|chunk: Chunk<S>| scales.sums_of(widened(chunk)));
    let combine = cl_closure!(|a: Sums<T>, b: Sums<T>| [a[0] + b[0], a[1] + b[1], a[2] + b[2]]);
    passes::run(queue, (x, x), out, runs, [T::ZERO; 3], summarise, combine, cl_closure!(|sums| scales.root(sums)))
}

/// The sums of the small, the ordinary and the large squares.
type Sums<T> = [T; 3];

/// Powers of two, so scaling is exact. Each sum has room for 2^48 chunks, and no square that matters is subnormal.
#[derive(Clone, Copy, ClType)]
struct Scales<T> {
    /// The bounds on an ordinary chunk's sum.
    least: T,
    greatest: T,
    /// What small and large elements are multiplied by. Each undoes the other.
    up: T,
    down: T,
}

impl<T: Float> Scales<T> {
    fn new() -> Self {
        let exponents = if size_of::<T>() == 4 { [-96, 80, 88, -88] } else { [-900, 900, 600, -600] };
        let [least, greatest, up, down] = exponents.map(|exponent| 2f64.powi(exponent).cast());
        Self { least, greatest, up, down }
    }
}

#[cl_fn]
impl<T: Float> Scales<T> {
    fn sums_of(self, chunk: Chunk<T>) -> Sums<T> {
        let plain = chunk_sum(chunk, |x| x * x);
        let (small, large) = (plain < self.least, plain > self.greatest);
        if !(small | large) {
            return [T::ZERO, plain, T::ZERO];
        }
        let factor = if small { self.up } else { self.down };
        let scaled = chunk_sum(chunk, |x| (x * factor) * (x * factor));
        if small { [scaled, T::ZERO, T::ZERO] } else { [T::ZERO, T::ZERO, scaled] }
    }

    fn root(self, [small, ordinary, large]: Sums<T>) -> T {
        let (sum, factor) = if large > T::ZERO {
            (large + ordinary * self.down * self.down, self.up)
        } else if ordinary != T::ZERO {
            (ordinary + small * self.down * self.down, T::ONE)
        } else {
            (small, self.down)
        };
        sum.sqrt() * factor
    }
}
