//! What softmax and the norms share: each sums up a run of elements, and then scales them all by what it found.
//!
//! A row that fits a group's registers or a core's cache is read once, by `resident` or `serial`. Longer rows, and the
//! channels of batch norm, are read twice: by `summarize` and by `apply`. Every sum has a fixed order.

mod apply;
mod layer;
mod resident;
mod serial;
mod statistic;
mod summarize;
#[cfg(test)]
mod tests;

use crate::prelude::*;
use crate::{Device, DeviceKind, Result};
pub(super) use apply::apply;
use layer::Layer;
pub(super) use layer::{ElementwiseAttention, LayerNorm, Normalize, Softmax};
pub(super) use statistic::{Moments, Scaling, Summary, inverse_deviation};
pub(super) use summarize::summarize;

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
    Plan::choose(queue.device(), size_of::<T>(), cols).run::<T, L>(queue, inputs, y, cols, eps)
}

/// Whether neighbouring work-items run at once, and so should touch neighbouring elements.
fn runs_in_step(device: &Device) -> bool {
    !matches!(device.kind(), DeviceKind::Cpu | DeviceKind::Host)
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Plan {
    /// In registers: 4 elements for each work-item,
    Short,
    /// 16,
    Medium,
    /// or 32 in the largest group.
    Long,
    Serial,
    TwoPasses,
}

impl Plan {
    fn choose(device: &Device, element_bytes: usize, cols: usize) -> Self {
        let group = if runs_in_step(device) { device.max_group_size() } else { 1 };
        match cols {
            ..=64 if group >= 256 => Self::Short,
            ..=4096 if group >= 256 => Self::Medium,
            ..=4096 => Self::Serial,
            ..=32768 if group >= 1024 && element_bytes == 4 => Self::Long,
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
            Self::Short => resident::launch::<T, L, 4, 256>(queue, [x, a, b], y, cols, eps),
            Self::Medium => resident::launch::<T, L, 16, 256>(queue, [x, a, b], y, cols, eps),
            Self::Long => resident::launch::<T, L, 32, 1024>(queue, [x, a, b], y, cols, eps),
            Self::Serial => serial::scale_rows_serially::<T, L>(queue, x, a, b, y, cols, eps),
            Self::TwoPasses => {
                let layout = Layout { batch: 1, channels: y.len() / cols, spatial: cols };
                let table = summarize::<T, L>(queue, [x, a], layout, Some(eps))?;
                apply::<T, L>(queue, [x, a, b], &table, y, layout)
            }
        }
    }
}
