//! Few queries and many keys, as in decoding. Several groups then split the keys, and their results are blended.

use crate::prelude::*;
use crate::{Device, Result};

/// The groups for each compute unit that keep it busy.
const GROUPS_PER_UNIT: usize = 8;
/// The fewest tiles that pay for a split.
const LEAST_TILES: usize = 4;

/// What one split found for a query: its greatest score, and the total of the weights measured from that.
pub(super) type Norm<T> = [T; 2];

/// How many ways to split `tiles` tiles of keys, where there are `groups` groups without that.
pub(super) fn count(device: &Device, groups: usize, tiles: usize) -> usize {
    (GROUPS_PER_UNIT * device.compute_units() / groups).min(tiles / LEAST_TILES).max(1)
}

/// `attend` fills in the results of each split, and their norms if there are several.
pub(super) fn run<T: Float>(
    queue: &Queue,
    out: &mut Buffer<T>,
    head_size: usize,
    splits: usize,
    attend: impl FnOnce(&mut Buffer<T>, &mut Buffer<Norm<T>>) -> Result<()>,
) -> Result<()> {
    if splits == 1 {
        return attend(out, &mut queue.zeros(0)?);
    }
    let (mut parts, mut norms) = (queue.zeros(splits * out.len())?, queue.zeros(splits * out.len() / head_size)?);
    attend(&mut parts, &mut norms)?;
    blend_splits(queue, out, &parts, &norms, head_size, splits)
}

#[cl_kernel(link_late)]
fn blend_splits<T: Float>(out: &mut T, parts: &[T], norms: &[Norm<T>], head_size: usize, splits: usize) {
    let (at, len) = (global_id(0), global_size(0));
    let (row, rows) = (at / head_size, len / head_size);
    let (mut peak, mut sum, mut total) = (T::MIN, T::ZERO, T::ZERO);
    for split in 0..splits {
        peak = peak.max(norms[split * rows + row][0]);
    }
    for split in 0..splits {
        let norm = norms[split * rows + row];
        let weight = (norm[0] - peak).exp2() * norm[1];
        sum += weight * parts[split * len + at];
        total += weight;
    }
    *out = if total == T::ZERO { T::ZERO } else { sum / total };
}
