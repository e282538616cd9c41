//! What softmax and the norms share: each sums up a run of elements, and then scales them all by what it found.
//!
//! A row that fits local memory, registers or a core's cache is read once: by `staged`, `resident` or `serial`. Longer
//! rows, and the channels of batch norm, are read twice: by `summarize` and by `apply`. Every sum has a fixed order.
//!
//! Each of these tests what it has found by the rules in `range`, and leaves extreme inputs to `fallback`.

mod apply;
#[cfg(test)]
mod extreme_tests;
mod fallback;
mod layer;
mod range;
mod resident;
mod serial;
mod staged;
mod statistic;
mod summarize;
#[cfg(test)]
mod tests;

use crate::kernels::fitting::{Strengths, with_cooperating_items};
use crate::prelude::*;
use crate::{Device, Result};
pub(super) use apply::apply;
pub(super) use fallback::{ExtendedScaling, RankedSummary};
use layer::Layer;
pub(super) use layer::{ElementwiseAttention, LayerNorm, Normalize, Softmax};
pub(super) use range::Range;
pub(super) use statistic::Moments;
pub(super) use summarize::summarize_channels;

/// Four numbers for each channel, and possibly more entries that mean nothing. Its second half is for [`fallback`].
type Table<T> = Buffer<Vector<T, 4>>;

pub(super) fn new_table<T: Float>(queue: &Queue, entries: usize) -> Result<Table<T>> {
    queue.zeros(2 * entries)
}

/// The sides of an array whose statistics are those of each channel. None is 0.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    pub batch: usize,
    pub channels: usize,
    pub spatial: usize,
}

/// Runs the layer on each row. `inputs` are its `x`, `a` and `b`.
pub(super) fn scale_rows<T: Float, L: Layer>(
    queue: &Queue,
    inputs: [&Buffer<T>; 3],
    y: &mut Buffer<T>,
    cols: usize,
    eps: T,
) -> Result<()> {
    if y.is_empty() {
        return Ok(());
    }
    queue.overwrite_with(y, |y| {
        with_cooperating_items(queue, |group| {
            Plan::choose(queue.device(), group, size_of::<T>(), cols).run::<T, L>(queue, inputs, y, cols, eps)
        })
    })
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Plan {
    Staged,
    /// In registers, with 16 elements for each work-item of up to a subgroup.
    Short,
    /// With 32 for each work-item of up to a group. The smaller the group, the more of them overlap their waits.
    Long {
        group: usize,
    },
    Serial,
    TwoPasses,
}

impl Plan {
    /// `group` is the most work-items that a group may have.
    fn choose(device: &Device, group: usize, element_bytes: usize, cols: usize) -> Self {
        match cols {
            ..=staged::MOST_COLS if group >= 256 && staged::TILE * element_bytes < device.local_memory() => {
                Self::Staged
            }
            _ if group >= 256 && !Strengths::of(device).has_roomy_subgroups => Self::TwoPasses,
            ..=512 if group >= 256 => Self::Short,
            ..=8192 if group >= 256 => Self::Long { group: 256 },
            ..=4096 => Self::Serial,
            ..=16384 if group >= 512 => Self::Long { group: 512 },
            ..=32768 if group >= 1024 && element_bytes == 4 => Self::Long { group: 1024 },
            _ => Self::TwoPasses,
        }
    }

    fn run<T: Float, L: Layer>(
        self,
        queue: &Queue,
        [x, a, b]: [&Buffer<T>; 3],
        y: &mut Buffer<T>,
        cols: usize,
        eps: T,
    ) -> Result<()> {
        match self {
            Self::Staged => staged::launch::<T, L>(queue, [x, a, b], y, cols, eps),
            Self::Short => resident::launch::<T, L, 8, 16, 256>(queue, [x, a, b], y, cols, eps),
            Self::Long { group: 256 } => resident::launch::<T, L, 32, 32, 256>(queue, [x, a, b], y, cols, eps),
            Self::Long { group: 512 } => resident::launch::<T, L, 32, 32, 512>(queue, [x, a, b], y, cols, eps),
            Self::Long { .. } => resident::launch::<T, L, 32, 32, 1024>(queue, [x, a, b], y, cols, eps),
            Self::Serial => serial::scale_rows_serially::<T, L>(queue, x, a, b, y, cols, eps),
            Self::TwoPasses => {
                let layout = Layout { batch: 1, channels: y.len() / cols, spatial: cols };
                let table = summarize::summarize_rows::<T, L>(queue, [x, a], layout, eps, true)?;
                apply::<T, L>(queue, [x, a, b], &table, y, layout)
            }
        }
    }
}
