//! Which variant of the product suits a matrix on a device.

use super::arrays::Arrays;
use super::terms::GROUP;
use super::{SpmvVariant, column_sorted, sliced};
use crate::{Device, DeviceKind};

/// With fewer rows, one work-item for each leaves a GPU idle.
const ROWS_TO_SLICE: usize = 1 << 16;

/// With fewer entries, the start and end of a block take longer than its better order saves.
const ENTRIES_TO_SORT: usize = 1 << 22;

/// From here on there are tiles for many cores, and a CPU walks a tile faster than it starts a work-item for each row.
const ENTRIES_TO_TILE: usize = 1 << 18;

/// An `x` up to this size stays in each compute unit's cache, in whatever order it is read.
const CACHE_BYTES: usize = 256 << 10;

/// The consecutive entries in a sample of the columns.
const RUN: usize = 1024;

/// What suits a device.
#[derive(Clone, Copy)]
pub(super) struct Tuning {
    /// Whether work-items should share a row or a tile. That takes barriers, which only GPUs have cheaply.
    pub cooperative: bool,
    /// Whether groups of [`GROUP`] fit. If not, the variants that need them run as `Balanced`.
    pub has_groups: bool,
    /// How many blocks of `ColumnSorted` run at once. With `None`, that variant runs as `Balanced`.
    pub resident_blocks: Option<usize>,
    /// Rows up to this length never hold up the others.
    short_row: usize,
    /// A longer row does if it is above this many times the mean,
    skew: usize,
    /// or if there are fewer rows than this to fill the device.
    enough_rows: usize,
    /// Where no row does: each variant with the mean length from which it is best, ascending.
    by_mean: &'static [(usize, SpmvVariant)],
}

impl Tuning {
    pub const fn gpu(resident_blocks: Option<usize>) -> Self {
        use SpmvVariant::*;
        let by_mean = &[(0, RowPerItem), (5, Balanced), (128, Vectorized), (1024, RowPerGroup)];
        Self { cooperative: true, has_groups: true, resident_blocks, short_row: 8, skew: 2, enough_rows: 4096, by_mean }
    }

    pub const fn cpu(resident_blocks: Option<usize>) -> Self {
        let by_mean = &[(0, SpmvVariant::RowPerItem), (16, SpmvVariant::Vectorized)];
        Self {
            cooperative: false,
            has_groups: true,
            resident_blocks,
            short_row: 4096,
            skew: 16,
            enough_rows: 256,
            by_mean,
        }
    }

    /// A group may have `items` work-items.
    pub fn of(device: &Device, items: usize) -> Self {
        let resident_blocks = column_sorted::resident_blocks(device, items);
        match device.kind() {
            _ if items < GROUP => Self { has_groups: false, ..Self::cpu(None) },
            DeviceKind::Gpu => Self::gpu(resident_blocks),
            _ => Self::cpu(resident_blocks),
        }
    }

    pub fn pick<T: Copy>(self, matrix: Arrays<T>) -> SpmvVariant {
        let for_large = if self.cooperative {
            self.by_structure(matrix)
        } else {
            (matrix.nnz() >= ENTRIES_TO_TILE).then_some(SpmvVariant::Balanced)
        };
        for_large.unwrap_or_else(|| self.by_row_lengths(matrix))
    }

    /// The layouts that take longer to make, where a GPU gains by them.
    fn by_structure<T: Copy>(self, matrix: Arrays<T>) -> Option<SpmvVariant> {
        if matrix.nnz() < RUN {
            None
        } else if is_scattered(matrix) {
            let pays = matrix.nnz() >= ENTRIES_TO_SORT && matrix.cols * size_of::<T>() > CACHE_BYTES;
            (pays && self.resident_blocks.is_some()).then_some(SpmvVariant::ColumnSorted)
        } else {
            (matrix.rows() >= ROWS_TO_SLICE && fills_slices(matrix)).then_some(SpmvVariant::Sliced)
        }
    }

    fn by_row_lengths<T>(self, matrix: Arrays<T>) -> SpmvVariant {
        let longest = matrix.row_ptr.windows(2).map(|ends| ends[1] - ends[0]).max().unwrap_or(0) as usize;
        let uneven = longest > self.skew * matrix.mean_length() || matrix.rows() < self.enough_rows;
        let held_up = uneven && longest > self.short_row;
        match self.by_mean.iter().rfind(|&&(from, _)| from <= matrix.mean_length()) {
            Some(&(_, variant)) if !held_up => variant,
            _ => SpmvVariant::Balanced,
        }
    }
}

/// Whether runs of entries read over a quarter as many 32-byte sectors of `x` as they have entries.
fn is_scattered<T>(matrix: Arrays<T>) -> bool {
    const SAMPLES: usize = 61;
    let sectors_read = |sample: usize| {
        let run = &matrix.col_idx[(matrix.nnz() - RUN) * sample / (SAMPLES - 1)..][..RUN];
        let mut sectors: Vec<usize> = run.iter().map(|&col| col as usize * size_of::<T>() / 32).collect();
        sectors.sort_unstable();
        sectors.dedup();
        sectors.len()
    };
    4 * (0..SAMPLES).map(sectors_read).sum::<usize>() > SAMPLES * RUN
}

/// Whether at least half of a slice's work-items are busy in the mean, and few rows are too long for their slices.
fn fills_slices<T: Copy>(matrix: Arrays<T>) -> bool {
    const LANES: usize = sliced::LANES as usize;
    /// A row outside the slices takes about as long as this many entries in them.
    const LONG_ROW: usize = 1024;
    let longest = sliced::longest_in_slice(matrix);
    let cost = |first_row: usize| {
        let lengths = (first_row..matrix.rows().min(first_row + LANES)).map(|row| matrix.entries_of(row).len());
        let width = lengths.clone().filter(|&length| length <= longest).max().unwrap_or(0);
        LANES * width + lengths.filter(|&length| length > longest).map(|length| LONG_ROW + length).sum::<usize>()
    };
    (0..matrix.rows()).step_by(LANES).map(cost).sum::<usize>() <= 2 * matrix.nnz()
}
