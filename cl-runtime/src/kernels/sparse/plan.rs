//! Which variant of the product suits a matrix on a device.

use super::terms::GROUP;
use super::tiles::Tiles;
use crate::Result;
use crate::prelude::*;
use crate::{Device, DeviceKind};

/// How [`spmv`](super::spmv()) divides a matrix among work-items.
///
/// Variants add a row's terms in different orders, so their results may differ by rounding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SpmvVariant {
    /// One work-item for each row. For short rows.
    RowPerItem,
    /// One group for each row, which adds up in local memory. For long rows.
    RowPerGroup,
    /// Four entries at a load, and on a GPU several work-items for each row. For rows of like, middling length.
    Vectorized,
    /// Equal shares of the entries, whatever rows they lie in. For rows of very different lengths, and on a GPU
    /// for most others too.
    Balanced,
}

impl SpmvVariant {
    /// Every variant.
    pub const ALL: &[Self] = &[Self::RowPerItem, Self::RowPerGroup, Self::Vectorized, Self::Balanced];
}

#[derive(Clone, Copy)]
pub(super) struct RowStats {
    rows: u64,
    entries: u64,
    longest: u64,
}

impl RowStats {
    pub fn of(row_ptr: &[u32]) -> Self {
        let rows = row_ptr.len() - 1;
        let longest = row_ptr.windows(2).map(|ends| ends[1] - ends[0]).max().unwrap_or(0);
        Self { rows: rows as u64, entries: row_ptr[rows].into(), longest: longest.into() }
    }

    fn mean(self) -> u64 {
        self.entries.div_ceil(self.rows.max(1))
    }
}

/// What suits a kind of device.
pub(super) struct Tuning {
    /// Whether work-items should share a row or a tile. That takes barriers, which only GPUs have cheaply.
    cooperative: bool,
    /// Rows up to this length never hold up the others.
    short_row: u64,
    /// A longer row does if it is above this many times the mean,
    skew: u64,
    /// or if there are fewer rows than this to fill the device.
    enough_rows: u64,
    /// Where no row does: each variant with the mean length from which it is best, ascending.
    by_mean: &'static [(u64, SpmvVariant)],
}

impl Tuning {
    pub const GPU: Self = Self {
        cooperative: true,
        short_row: 8,
        skew: 2,
        enough_rows: 4096,
        by_mean: &[
            (0, SpmvVariant::RowPerItem),
            (5, SpmvVariant::Balanced),
            (128, SpmvVariant::Vectorized),
            (1024, SpmvVariant::RowPerGroup),
        ],
    };

    pub const CPU: Self = Self {
        cooperative: false,
        short_row: 4096,
        skew: 16,
        enough_rows: 256,
        by_mean: &[(0, SpmvVariant::RowPerItem), (16, SpmvVariant::Vectorized)],
    };

    pub fn of(device: &Device) -> &'static Self {
        match device.kind() {
            DeviceKind::Gpu if device.max_group_size() >= GROUP => &Self::GPU,
            _ => &Self::CPU,
        }
    }

    pub fn pick(&self, stats: RowStats) -> SpmvVariant {
        let uneven = stats.longest > self.skew * stats.mean() || stats.rows < self.enough_rows;
        let held_up = uneven && stats.longest > self.short_row;
        match self.by_mean.iter().rfind(|&&(from, _)| from <= stats.mean()) {
            Some(&(_, variant)) if !held_up => variant,
            _ => SpmvVariant::Balanced,
        }
    }
}

/// A variant with all that it needs beside the matrix.
pub(super) enum Plan<T: Float> {
    RowPerItem,
    RowPerGroup,
    Vectorized,
    FourLanes,
    SixteenLanes,
    Balanced { tiles: Box<Tiles<T>>, cooperative: bool },
}

impl<T: Float> Plan<T> {
    pub fn new(queue: &Queue, tuning: &Tuning, variant: SpmvVariant, row_ptr: &[u32]) -> Result<Self> {
        let cooperative = tuning.cooperative;
        Ok(match variant {
            SpmvVariant::RowPerItem => Self::RowPerItem,
            SpmvVariant::RowPerGroup => Self::RowPerGroup,
            SpmvVariant::Vectorized if cooperative => match RowStats::of(row_ptr).mean() {
                ..12 => Self::Vectorized,
                12..64 => Self::FourLanes,
                64.. => Self::SixteenLanes,
            },
            SpmvVariant::Vectorized => Self::Vectorized,
            SpmvVariant::Balanced => Self::Balanced { tiles: Box::new(Tiles::new(queue, row_ptr)?), cooperative },
        })
    }

    pub fn variant(&self) -> SpmvVariant {
        match self {
            Self::RowPerItem => SpmvVariant::RowPerItem,
            Self::RowPerGroup => SpmvVariant::RowPerGroup,
            Self::Vectorized | Self::FourLanes | Self::SixteenLanes => SpmvVariant::Vectorized,
            Self::Balanced { .. } => SpmvVariant::Balanced,
        }
    }
}
