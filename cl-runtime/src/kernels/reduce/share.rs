//! What one work-item reduces by itself.

use super::plan::{CHUNK, Pass};
use crate::kernels::clamped::element;
use crate::prelude::*;

/// Up to [`CHUNK`] elements of one run, from two buffers. The places past `count` repeat the first.
#[derive(Clone, Copy, ClType)]
pub(super) struct Chunk<T> {
    pub x: [T; CHUNK],
    pub y: [T; CHUNK],
    pub count: u32,
    /// The first one's index in its run, and the distance to the next.
    pub first: usize,
    pub step: usize,
}

/// Combines what `term` gives for each of a chunk's first `count` places, pairwise.
#[cl_fn]
#[allow(clippy::needless_range_loop, reason = "counted loops unroll, which keeps the arrays in registers")]
pub(super) fn fold_places<P: Element>(
    count: u32,
    identity: P,
    term: impl Fn(usize) -> P,
    combine: impl Fn(P, P) -> P,
) -> P {
    let mut terms = [identity; CHUNK];
    for k in 0..CHUNK {
        if (k as u32) < count {
            terms[k] = term(k);
        }
    }
    let [a, b, c, d, e, f, g, h] = terms;
    combine(combine(combine(a, b), combine(c, d)), combine(combine(e, f), combine(g, h)))
}

/// `left` elements of a run, every `step`th from `first`. In the buffer they start `at` and lie `apart`.
#[derive(Clone, Copy, ClType)]
pub(super) struct Share {
    first: usize,
    step: usize,
    left: u32,
    at: usize,
    apart: usize,
}

#[cl_fn]
impl Pass {
    /// For a kernel's work-item that is `member` of the team for `job`.
    pub fn share(self, job: usize, member: u32) -> Share {
        let (mut run, mut first, mut len) = (job, 0, self.span);
        if self.segments > 1 {
            let divisor = if self.interleaved { self.runs } else { self.segments };
            let (major, minor) = (job / divisor, job - job / divisor * divisor);
            (run, first) = if self.interleaved { (minor, major) } else { (major, minor) };
            first *= self.span as usize;
            len = (self.len - first).min(self.span as usize) as u32;
        }
        let (first, step) = (first + member as usize, self.team as usize);
        let left = (len + self.team - 1 - member) >> self.team.trailing_zeros();
        match self.interleaved {
            true => Share { first, step, left, at: first * self.runs + run, apart: step * self.runs },
            false => Share { first, step, left, at: run * self.len + first, apart: step },
        }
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
        let mut own = identity;
        if self.left == 0 {
            return own;
        }
        if !earlier.is_empty() {
            for _ in 0..self.left {
                own = combine(own, element(earlier, self.at));
                self.at = self.at.wrapping_add(self.apart);
            }
            return own;
        }
        while self.left >= CHUNK as u32 {
            own = combine(own, summarise(self.take(x, y, CHUNK as u32)));
        }
        if self.left > 0 {
            own = combine(own, summarise(self.take(x, y, self.left)));
        }
        own
    }

    /// The next `count` elements, at least one.
    fn take<T: Element>(&mut self, x: &[T], y: &[T], count: u32) -> Chunk<T> {
        let (xs, ys) = ([element(x, self.at); CHUNK], [element(y, self.at); CHUNK]);
        let mut chunk = Chunk { x: xs, y: ys, count, first: self.first, step: self.step };
        for k in 1..CHUNK {
            self.at = self.at.wrapping_add(self.apart);
            // With unconditional loads here, as for short runs, NVIDIA's compiler no longer unrolls the loop over chunks.
            if (k as u32) < count {
                (chunk.x[k], chunk.y[k]) = (element(x, self.at), element(y, self.at));
            }
        }
        self.at = self.at.wrapping_add(self.apart);
        self.first = self.first.wrapping_add(self.step.wrapping_mul(CHUNK));
        self.left = self.left.wrapping_sub(count);
        chunk
    }
}
