//! The kernel for runs that are shorter than a chunk, where the general passes spend more on indices than on loads.

use super::Chunk;
use super::plan::{CHUNK, GROUP};
use crate::prelude::*;

/// The runs that a work-item loads before it uses any. One is too little to keep a GPU's memory busy.
const TURNS: usize = 2;

/// There is a run of `len` elements, fewer than [`CHUNK`], for each result.
#[cl_kernel(grid = out.len().div_ceil(TURNS * GROUP) * GROUP, link_late)]
pub(super) fn reduce_short<T: Element, P: Element, O: Element>(
    x: &[T],
    y: &[T],
    out: &mut [O],
    len: u32,
    interleaved: bool,
    identity: P,
    summarise: impl Fn(Chunk<T>) -> P,
    combine: impl Fn(P, P) -> P,
    finish: impl Fn(P) -> O,
) {
    let count = out.len();
    let (gap, apart) = if interleaved { (1, count) } else { (len as usize, 1) };
    let first = global_id(0) / GROUP * TURNS * GROUP + global_id(0) % GROUP;
    let chunks: [Chunk<T>; TURNS] = std::array::from_fn(|turn| {
        let run = (first + turn * GROUP).min(count - 1);
        load(x, y, run * gap, apart, len)
    });
    let results = chunks.map(|chunk| finish(combine(identity, summarise(chunk))));
    for turn in 0..TURNS {
        if first + turn * GROUP < count {
            out[first + turn * GROUP] = results[turn];
        }
    }
}

/// `count` elements, at least one, that begin at `start` and lie `apart`.
#[cl_fn]
fn load<T: Element>(x: &[T], y: &[T], start: usize, apart: usize, count: u32) -> Chunk<T> {
    let (xs, ys) = ([x[start]; CHUNK], [y[start]; CHUNK]);
    let mut chunk = Chunk { x: xs, y: ys, count: count.min(CHUNK as u32 - 1), first: 0, step: 1 };
    for k in 1..CHUNK - 1 {
        // Past `count` it loads the first again: a load that may keep the first's value has to wait for it.
        let at = start + if (k as u32) < count { k * apart } else { 0 };
        (chunk.x[k], chunk.y[k]) = (x[at], y[at]);
    }
    chunk
}
