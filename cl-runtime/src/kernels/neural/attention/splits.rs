//! Few queries and many keys, as in decoding. Several groups then split the keys, and their results are blended.

use super::config::Problem;
use super::fallback;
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
    [query, key, value]: [&Buffer<T>; 3],
    key_lens: &Buffer<u32>,
    out: &mut Buffer<T>,
    problem: Problem<T>,
    splits: usize,
    attend: impl FnOnce(&mut Buffer<T>, &mut Buffer<Norm<T>>) -> Result<()>,
) -> Result<()> {
    if splits == 1 {
        return attend(out, &mut queue.zeros(0)?);
    }
    let mut parts = queue.zeros(splits * problem.heads * problem.query_len * problem.head_size)?;
    let mut norms = queue.zeros(parts.len() / problem.head_size)?;
    attend(&mut parts, &mut norms)?;
    blend_splits(queue, query, key, value, key_lens, out, &parts, &norms, problem, splits)
}

#[cl_kernel(grid = parts.len() / splits, link_late)]
fn blend_splits<T: Float>(
    query: &[T],
    key: &[T],
    value: &[T],
    key_lens: &[u32],
    out: &mut [T],
    parts: &[T],
    norms: &[Norm<T>],
    problem: Problem<T>,
    splits: usize,
) {
    let (at, len) = (global_id(0), global_size(0));
    let (row, rows) = (at / problem.head_size, len / problem.head_size);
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
    // A total of 0 gives NaN too.
    let mut result = [sum / total];
    let (head, row, col) = (row / problem.query_len, row % problem.query_len, at % problem.head_size);
    if !result[0].is_finite() {
        fallback::attend::<T, T, T, 1>(
            [query, key, value],
            &mut result,
            problem.of_head(key_lens, head),
            (head, row),
            col,
        );
    }
    out[problem.out_start(head, row) + col] = result[0];
}
