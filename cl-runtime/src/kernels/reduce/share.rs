//! What one work-item reduces by itself.

use super::plan::{CHUNK, Pass};
use crate::prelude::*;

/// Up to [`CHUNK`] elements of one run, from two buffers. The places past `count` repeat the first.
#[derive(Clone, Copy, ClType)]
pub(super) struct Chunk<T> {
    pub x: [T; CHUNK],
    pub y: [T; CHUNK],
    pub count: usize,
    /// The first one's index in its run, and the distance to the next.
    pub first: usize,
    pub step: usize,
}

/// Combines what `term` gives for each of a chunk's first `count` places, pairwise.
#[cl_fn]
pub(super) fn fold_places<P: Element>(
    count: usize,
    identity: P,
    term: impl Fn(usize) -> P,
    combine: impl Fn(P, P) -> P,
) -> P {
    let mut terms = [identity; CHUNK];
    #[unroll]
    for k in 0..CHUNK {
        if k < count {
            terms[k] = term(k);
        }
    }
    let [a, b, c, d, e, f, g, h] = terms;
    combine(combine(combine(a, b), combine(c, d)), combine(combine(e, f), combine(g, h)))
}

/// Every `step`th element of a run, from `first` to before `end`. The run's element `i` is at `start + i * stride`.
#[derive(Clone, Copy, ClType)]
pub(super) struct Share {
    start: usize,
    stride: usize,
    first: usize,
    end: usize,
    step: u32,
}

#[cl_fn]
impl Pass {
    pub fn share(self, job: usize, member: u32) -> Share {
        let (run, segment) = if self.segments == 1 {
            (job, 0)
        } else if self.interleaved {
            (job % self.runs, job / self.runs)
        } else {
            (job / self.segments, job % self.segments)
        };
        let (start, stride) = if self.interleaved { (run, self.runs) } else { (run * self.len, 1) };
        let first = segment * self.span;
        Share { start, stride, first: first + member as usize, end: self.len.min(first + self.span), step: self.team }
    }
}

#[cl_fn]
impl Share {
    /// Of the `earlier` parts if there are any, and else of `x` and `y`.
    pub fn reduce<T: Element, P: Element>(
        mut self,
        x: &[T],
        y: &[T],
        earlier: &[P],
        identity: P,
        summarise: impl Fn(Chunk<T>) -> P,
        combine: impl Fn(P, P) -> P + Copy,
    ) -> P {
        let (mut own, step) = (identity, self.step as usize);
        while self.first < self.end {
            let (first, left) = (self.first, (self.end - self.first) as u32);
            let count = if left as usize >= CHUNK * step { CHUNK } else { left.div_ceil(self.step) as usize };
            let part = if earlier.is_empty() {
                summarise(Chunk { x: self.load(x, count), y: self.load(y, count), count, first, step })
            } else {
                let parts = self.load(earlier, count);
                fold_places(count, identity, |k| parts[k], combine)
            };
            own = combine(own, part);
            self.first += CHUNK * step;
        }
        own
    }

    /// Nothing between the loads can fault, so a GPU has all of them under way at once.
    fn load<T: Element>(self, from: &[T], count: usize) -> [T; CHUNK] {
        let (mut at, apart) = (self.start + self.first * self.stride, self.step as usize * self.stride);
        let (mut values, from) = ([from[at]; CHUNK], &from[..=at + (count - 1) * apart]);
        #[unroll]
        for k in 1..CHUNK {
            at = at.wrapping_add(apart);
            if let Some(&value) = from.get(at) {
                values[k] = value;
            }
        }
        values
    }
}
