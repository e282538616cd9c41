//! The matrix on its device.

use std::fmt;
use std::path::Path;

use super::arrays::Arrays;
use super::column_sorted::ColumnSorted;
use super::compressed::Compressed;
use super::pick::Tuning;
use super::sliced::Sliced;
use super::{HostCsr, SpmvVariant, spmv_scaled};
use crate::prelude::*;
use crate::{DeviceKind, Result};

/// A sparse matrix, given in compressed sparse row form, validated once and kept on the device in a layout that suits it.
///
/// [`spmv`](super::spmv()) multiplies it by a vector, from any number of threads at once.
pub struct Csr<T: Float> {
    // Kernels index by the layout without checks, so nothing changes it or the sizes.
    rows: usize,
    cols: usize,
    nnz: usize,
    variant: SpmvVariant,
    pub(super) layout: Layout<T>,
}

pub(super) enum Layout<T: Float> {
    Compressed(Box<Compressed<T>>),
    Sliced(Box<Sliced<T>>),
    ColumnSorted(Box<ColumnSorted<T>>),
}

impl<T: Float> Csr<T> {
    /// Checks a matrix, uploads it and picks its [`SpmvVariant`].
    ///
    /// Row `r` holds the entries `row_ptr[r]..row_ptr[r + 1]` of `col_idx` and `values`. Columns count from 0 and may
    /// come in any order; entries that share a place add up.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidArgument`](crate::Error::InvalidArgument) if the arrays do not describe a `rows` x `cols`
    /// matrix, or if it has more than `i32::MAX` rows, columns or entries.
    pub fn new(
        queue: &Queue,
        rows: usize,
        cols: usize,
        row_ptr: &[u32],
        col_idx: &[u32],
        values: &[T],
    ) -> Result<Self> {
        Self::picked(queue, Arrays { cols, row_ptr, col_idx, values }.checked("Csr::new", rows)?)
    }

    /// Reads a Matrix Market file: coordinate or array; real, integer or pattern; general, symmetric or skew.
    ///
    /// Symmetric files are expanded, duplicates are summed and explicit zeros are kept. The file may be gzipped.
    ///
    /// # Errors
    ///
    /// [`Error::Io`](crate::Error::Io) if the file cannot be read. [`Error::MatrixMarket`](crate::Error::MatrixMarket),
    /// with the line, if it is malformed, complex or cut short, if a value is too large for `T`, or if it has more
    /// than 2^25 rows or columns and also more than 16 of them for each entry.
    pub fn from_matrix_market(queue: &Queue, path: impl AsRef<Path>) -> Result<Self> {
        HostCsr::from_matrix_market(path)?.upload(queue)
    }

    /// The number of rows, and so the length of `y` in `y = A x`.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns, and so the length of `x` in `y = A x`.
    pub fn cols(&self) -> usize {
        self.cols
    }

    /// The number of stored entries, explicit zeros included.
    pub fn nnz(&self) -> usize {
        self.nnz
    }

    /// How this matrix is laid out, and how [`spmv`](super::spmv()) divides it among work-items.
    pub fn variant(&self) -> SpmvVariant {
        self.variant
    }

    /// The same matrix, to be multiplied by `variant`. Every variant works for every matrix.
    ///
    /// This reads the matrix back, so it waits for the queue; [`HostCsr::upload_as`] does not need to.
    pub fn with_variant(self, queue: &Queue, variant: SpmvVariant) -> Result<Self> {
        let matrix = match &self.layout {
            Layout::Compressed(layout) => layout.read(queue, self.cols)?,
            Layout::Sliced(layout) => layout.read(queue, self.rows, self.cols)?,
            Layout::ColumnSorted(layout) => layout.read(queue, self.rows, self.cols)?,
        };
        drop(self);
        matrix.upload_as(queue, variant)
    }

    pub(super) fn picked(queue: &Queue, matrix: Arrays<T>) -> Result<Self> {
        Self::fitted(queue, matrix, None)
    }

    /// Laid out for kernels that fit the device, as `variant` or else as suits the matrix.
    pub(super) fn fitted(queue: &Queue, matrix: Arrays<T>, variant: Option<SpmvVariant>) -> Result<Self> {
        let device = queue.device();
        queue.with_fitting_group(|items| {
            let tuning = Tuning::of(device, items);
            let this = Self::laid_out(queue, tuning, matrix, variant.unwrap_or_else(|| tuning.pick(matrix)))?;
            // Only a product shows the limits of its kernels, and it is too late to change the layout at the user's
            // first. NVIDIA's GPUs and CPUs are known to run them all.
            if device.kind() == DeviceKind::Gpu && !device.vendor().contains("NVIDIA") && tuning.has_groups {
                let (x, mut y) = (queue.zeros(this.cols)?, queue.zeros(this.rows)?);
                spmv_scaled(queue, &this, &x, &mut y, T::ONE, T::ONE)?;
            }
            Ok(this)
        })
    }

    pub(super) fn laid_out(queue: &Queue, tuning: Tuning, matrix: Arrays<T>, variant: SpmvVariant) -> Result<Self> {
        let layout = match (variant, tuning.resident_blocks) {
            (SpmvVariant::Sliced, _) if tuning.has_groups => {
                Layout::Sliced(Box::new(Sliced::new(queue, tuning, matrix)?))
            }
            (SpmvVariant::ColumnSorted, Some(resident)) => {
                Layout::ColumnSorted(Box::new(ColumnSorted::new(queue, resident, matrix)?))
            }
            _ => Layout::Compressed(Box::new(Compressed::new(queue, tuning, matrix, variant)?)),
        };
        Ok(Self { rows: matrix.rows(), cols: matrix.cols, nnz: matrix.nnz(), variant, layout })
    }
}

impl<T: Float> fmt::Debug for Csr<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Csr")
            .field("rows", &self.rows())
            .field("cols", &self.cols())
            .field("nnz", &self.nnz())
            .field("variant", &self.variant())
            .finish()
    }
}
