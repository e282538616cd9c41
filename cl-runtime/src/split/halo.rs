//! The exchange before a sparse product. A part's *halo* is the elements of `x` that its rows read and others hold.

use super::{Split, SplitBuffer};
use crate::Result;
use crate::prelude::*;

pub(super) struct Exchange<T> {
    parts: Vec<Part<T>>,
    /// What all parts export, in the order of the columns.
    exported: Vec<T>,
}

struct Part<T> {
    /// Which of its own elements are in any halo, and a place to put them side by side.
    exports: Buffer<u32>,
    packed: Buffer<T>,
    /// Where its halo is among the exported, left of its own elements and right of them.
    sources: [Vec<usize>; 2],
    /// The left halo, its own elements and the right halo, which keeps the columns in order. Empty without a halo.
    extended: Buffer<T>,
}

#[cl_kernel(link_late)]
fn pack_exports<T: Element>(packed: &mut T, index: &u32, x: &[T]) {
    *packed = x[*index as usize];
}

impl<T: Float> Exchange<T> {
    /// Each halo is a list of ascending columns.
    pub fn new(cols: &Split, halos: &[Vec<u32>]) -> Result<Self> {
        let mut exported = halos.concat();
        exported.sort_unstable();
        exported.dedup();
        let mut parts = Vec::new();
        for (part, (queue, halo)) in cols.queues().iter().zip(halos).enumerate() {
            let own = cols.range(part);
            let exports = exported.iter().filter(|&&col| own.contains(&(col as usize)));
            let exports: Vec<u32> = exports.map(|col| col - own.start as u32).collect();
            let sides = halo.split_at(halo.partition_point(|&col| (col as usize) < own.start));
            let source = |col: &u32| exported.partition_point(|other| other < col);
            parts.push(Part {
                exports: queue.upload(&exports)?,
                packed: queue.zeros(exports.len())?,
                sources: [sides.0, sides.1].map(|side| side.iter().map(source).collect()),
                extended: queue.zeros(if halo.is_empty() { 0 } else { halo.len() + own.len() })?,
            });
        }
        Ok(Self { parts, exported: vec![T::ZERO; exported.len()] })
    }

    /// The elements that one exchange moves: from the devices to the host, and back.
    pub fn traffic(&self) -> usize {
        self.exported.len() + self.parts.iter().flat_map(|part| &part.sources).map(Vec::len).sum::<usize>()
    }

    /// Brings each part its halo, and then has `work` launch with the elements of `x` that the part reads.
    pub fn launch(
        &mut self,
        cols: &Split,
        x: &SplitBuffer<T>,
        mut work: impl FnMut(&Queue, usize, &Buffer<T>) -> Result<()>,
    ) -> Result<()> {
        cols.launch(|queue, i| {
            let Part { exports, packed, .. } = &mut self.parts[i];
            if exports.is_empty() {
                return Ok(());
            }
            queue.overwrite_with(packed, |packed| pack_exports(queue, packed, exports, &x[i]))
        })?;
        let mut unread = &mut self.exported[..];
        for (queue, part) in cols.queues().iter().zip(&self.parts).filter(|(_, part)| !part.packed.is_empty()) {
            let (own, rest) = unread.split_at_mut(part.packed.len());
            queue.read_into(&part.packed, own)?;
            unread = rest;
        }
        cols.launch(|queue, i| {
            let Part { sources: [left, right], extended, .. } = &mut self.parts[i];
            if extended.is_empty() {
                return work(queue, i, &x[i]);
            }
            let own = left.len()..left.len() + x[i].len();
            for (start, sources) in [(0, left), (own.end, right)].into_iter().filter(|(_, side)| !side.is_empty()) {
                let halo: Vec<T> = sources.iter().map(|&source| self.exported[source]).collect();
                queue.write(&mut *extended.view_mut(start..start + halo.len())?, &halo)?;
            }
            queue.copy(&x[i], &mut *extended.view_mut(own)?)?;
            work(queue, i, extended)
        })
    }
}
