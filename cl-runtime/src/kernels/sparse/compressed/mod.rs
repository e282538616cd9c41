//! The layout that keeps the three arrays as they were given, for four of the variants.

mod balanced;
mod by_row;
mod tiles;

use self::tiles::Tiles;
use super::arrays::Arrays;
use super::pick::Tuning;
use super::scaling::Scaling;
use super::terms::QUAD;
use super::{HostCsr, SpmvVariant};
use crate::Result;
use crate::prelude::*;

pub(super) struct Compressed<T: Float> {
    row_ptr: Buffer<u32>,
    /// Like `values`, padded with zeros to whole quads.
    col_idx: Buffer<u32>,
    values: Buffer<T>,
    plan: Plan<T>,
}

enum Plan<T: Float> {
    RowPerItem,
    RowPerGroup,
    Vectorized,
    FourLanes,
    SixteenLanes,
    Tiled(Box<Tiles<T>>),
}

impl<T: Float> Compressed<T> {
    /// A variant that has no kernel here runs as `Balanced`.
    pub fn new(queue: &Queue, tuning: Tuning, matrix: Arrays<T>, variant: SpmvVariant) -> Result<Self> {
        let plan = match variant {
            SpmvVariant::RowPerItem => Plan::RowPerItem,
            SpmvVariant::RowPerGroup if tuning.has_groups => Plan::RowPerGroup,
            SpmvVariant::Vectorized if tuning.cooperative => match matrix.mean_length() {
                ..12 => Plan::Vectorized,
                12..64 => Plan::FourLanes,
                _ => Plan::SixteenLanes,
            },
            SpmvVariant::Vectorized => Plan::Vectorized,
            _ => Plan::Tiled(Box::new(Tiles::covering(queue, tuning, matrix.row_ptr)?)),
        };
        Self::with_plan(queue, matrix, plan)
    }

    /// Some long rows of a larger matrix, whose row `places[r]` is row `r` of `matrix`. The product leaves the others be.
    pub fn long_rows(queue: &Queue, tuning: Tuning, matrix: Arrays<T>, places: &[u32]) -> Result<Self> {
        let tiles = Tiles::of_pieces(queue, tuning, matrix.row_ptr, places)?;
        Self::with_plan(queue, matrix, Plan::Tiled(Box::new(tiles)))
    }

    fn with_plan(queue: &Queue, matrix: Arrays<T>, plan: Plan<T>) -> Result<Self> {
        Ok(Self {
            row_ptr: queue.upload(matrix.row_ptr)?,
            col_idx: upload_padded(queue, matrix.col_idx)?,
            values: upload_padded(queue, matrix.values)?,
            plan,
        })
    }

    pub fn multiply(&self, queue: &Queue, x: &Buffer<T>, y: &mut Buffer<T>, scaling: Scaling<T>) -> Result<()> {
        let Self { row_ptr, col_idx, values, plan } = self;
        let kernel = match plan {
            Plan::RowPerItem => by_row::spmv_row_per_item,
            Plan::RowPerGroup => by_row::spmv_row_per_group,
            Plan::Vectorized => by_row::spmv_vectorized,
            Plan::FourLanes => by_row::spmv_vectorized_lanes::<T, 4>,
            Plan::SixteenLanes => by_row::spmv_vectorized_lanes::<T, 16>,
            Plan::Tiled(tiles) => {
                let kernel =
                    if tiles.cooperative { balanced::spmv_tile_per_group } else { balanced::spmv_tile_per_item };
                return tiles.split_rows.join_after(queue, y, scaling, |y, partial_sums| {
                    kernel(queue, &tiles.tiles, row_ptr, col_idx, values, x, y, partial_sums, scaling)
                });
            }
        };
        kernel(queue, row_ptr, col_idx, values, x, y, scaling)
    }

    pub fn read(&self, queue: &Queue, cols: usize) -> Result<HostCsr<T>> {
        let row_ptr = queue.read(&self.row_ptr)?;
        let (mut col_idx, mut values) = (queue.read(&self.col_idx)?, queue.read(&self.values)?);
        let nnz = row_ptr[row_ptr.len() - 1] as usize;
        col_idx.truncate(nnz);
        values.truncate(nnz);
        Ok(HostCsr { cols, row_ptr, col_idx, values })
    }
}

/// Padding follows at least one entry, so the column 0 that it names exists.
fn upload_padded<T: Num>(queue: &Queue, entries: &[T]) -> Result<Buffer<T>> {
    match entries.len().next_multiple_of(QUAD as usize) - entries.len() {
        0 => queue.upload(entries),
        padding => queue.upload(&[entries, &vec![T::ZERO; padding]].concat()),
    }
}
