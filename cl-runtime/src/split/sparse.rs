//! SpMV by blocks of rows.

use std::fmt;
use std::ops::Range;
use std::sync::Mutex;

use super::halo::Exchange;
use super::{Split, SplitBuffer, outputs};
use crate::kernels::{Csr, HostCsr, spmv_scaled};
use crate::sync::lock;
use crate::{Error, Float, Queue, Result};

/// A sparse matrix whose blocks of rows stay on several devices.
///
/// `x` and `y` are split too. A product moves only the elements of `x` that one device holds and another's rows read.
pub struct SplitCsr<T: Float> {
    rows: Split,
    cols: Split,
    /// Each has only the columns that its device holds, and those of its halo.
    blocks: Vec<Csr<T>>,
    exchange: Mutex<Exchange<T>>,
    bytes_per_product: usize,
}

impl<T: Float> SplitCsr<T> {
    /// Gives the queues about equal shares of the entries and rows.
    ///
    /// # Errors
    /// [`Error::InvalidArgument`] if there is no queue.
    pub fn new(queues: &[Queue], matrix: &HostCsr<T>) -> Result<Self> {
        let (mut lengths, mut passed) = (vec![0; queues.len()], 0);
        for row in (0..matrix.rows()).take_while(|_| !queues.is_empty()) {
            lengths[passed * queues.len() / (matrix.nnz() + matrix.rows())] += 1;
            passed += matrix.row(row).0.len() + 1;
        }
        Self::by_rows(&Split::new(queues, &lengths)?, matrix)
    }

    /// Divides the rows as given, for devices of unequal speed or memory.
    ///
    /// # Errors
    /// [`Error::InvalidArgument`] if the split is not of the matrix's rows.
    pub fn by_rows(rows: &Split, matrix: &HostCsr<T>) -> Result<Self> {
        if rows.total() != matrix.rows() {
            let reason = format!("the split is of {} rows, but the matrix has {}", rows.total(), matrix.rows());
            return Err(Error::invalid_argument("SplitCsr::by_rows", reason));
        }
        let cols =
            if matrix.rows() == matrix.cols() { rows.clone() } else { Split::even(rows.queues(), matrix.cols())? };
        let (mut blocks, mut halos) = (Vec::new(), Vec::new());
        for (part, queue) in rows.queues().iter().enumerate() {
            let (block, halo) = match rows.queues() {
                [_] => (matrix.upload(queue)?, Vec::new()),
                _ => upload_block(queue, matrix, rows.range(part), cols.range(part))?,
            };
            blocks.push(block);
            halos.push(halo);
        }
        let exchange = Exchange::new(&cols, &halos)?;
        let bytes_per_product = exchange.traffic() * size_of::<T>();
        Ok(Self { rows: rows.clone(), cols, blocks, exchange: Mutex::new(exchange), bytes_per_product })
    }

    /// How the rows are split, and so `y`.
    pub fn rows(&self) -> &Split {
        &self.rows
    }

    /// How `x` is split: as the rows if the matrix is square, and evenly otherwise.
    pub fn cols(&self) -> &Split {
        &self.cols
    }

    /// The bytes that each product moves, from the devices to the host and back together.
    pub fn bytes_per_product(&self) -> usize {
        self.bytes_per_product
    }

    /// `y = alpha A x + beta y`, as [`spmv_scaled`]. It waits for the queues that hold what another needs.
    ///
    /// # Errors
    /// [`Error::InvalidArgument`] unless `x` is split as [`Self::cols`] and `y` as [`Self::rows`].
    pub fn multiply(&self, x: &SplitBuffer<T>, y: &mut SplitBuffer<T>, alpha: T, beta: T) -> Result<()> {
        x.check("SplitCsr::multiply", "x", &self.cols.lengths())?;
        y.check("SplitCsr::multiply", "y", &self.rows.lengths())?;
        // An exchange writes all that it reads, so what a panic left there does no harm.
        let mut exchange = lock(&self.exchange);
        outputs::track(|| {
            y.mark_as_output();
            exchange.launch(&self.cols, x, |queue, i, x| spmv_scaled(queue, &self.blocks[i], x, &mut y[i], alpha, beta))
        })
    }
}

impl<T: Float> fmt::Debug for SplitCsr<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_list().entries(&self.blocks).finish()
    }
}

/// Some rows, without the columns that are neither `own` nor named by an entry. Also gives their halo.
fn upload_block<T: Float>(
    queue: &Queue,
    matrix: &HostCsr<T>,
    rows: Range<usize>,
    own: Range<usize>,
) -> Result<(Csr<T>, Vec<u32>)> {
    let (mut row_ptr, mut col_idx, mut values) = (vec![0], Vec::new(), Vec::new());
    for (row_cols, row_values) in rows.clone().map(|row| matrix.row(row)) {
        col_idx.extend_from_slice(row_cols);
        values.extend_from_slice(row_values);
        row_ptr.push(values.len() as u32);
    }
    let own = own.start as u32..own.end as u32;
    let mut halo: Vec<u32> = col_idx.iter().copied().filter(|col| !own.contains(col)).collect();
    halo.sort_unstable();
    halo.dedup();
    for col in &mut col_idx {
        let own_before = (*col).clamp(own.start, own.end) - own.start;
        *col = own_before + halo.partition_point(|other| other < col) as u32;
    }
    Ok((Csr::new(queue, rows.len(), own.len() + halo.len(), &row_ptr, &col_idx, &values)?, halo))
}
