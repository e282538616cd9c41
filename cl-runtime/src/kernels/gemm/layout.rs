//! Where a matrix's elements lie in a buffer.

use crate::kernels::output::write_scaled;
use crate::{Buffer, Element, Error, Float, Queue, Result};

/// Where the elements of a matrix, or of a batch of equal-sized matrices, lie in a buffer.
///
/// The first is at the buffer's start; take a view of the buffer to begin elsewhere. The buffer may go on past the last.
///
/// ```
/// use cl_runtime::kernels::MatrixLayout;
///
/// // The left 3 columns of a 2 x 5 matrix, transposed.
/// let layout = MatrixLayout::new(2, 3).leading(5).transposed();
/// assert_eq!((layout.rows(), layout.cols()), (3, 2));
/// assert_eq!((layout.row_stride(), layout.col_stride()), (1, 5));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct MatrixLayout {
    /// The rows as they are stored.
    lines: usize,
    line_len: usize,
    leading: usize,
    transposed: bool,
    count: usize,
    batch_stride: usize,
}

impl MatrixLayout {
    /// One row-major matrix with no gaps.
    pub const fn new(rows: usize, cols: usize) -> Self {
        Self { lines: rows, line_len: cols, leading: cols, transposed: false, count: 1, batch_stride: 0 }
    }

    /// Sets the leading dimension: the elements from the start of one stored row to the start of the next.
    pub const fn leading(self, leading: usize) -> Self {
        Self { leading, ..self }
    }

    /// The same elements with rows and columns swapped. A column-major matrix is `new(cols, rows).transposed()`.
    pub const fn transposed(self) -> Self {
        Self { transposed: !self.transposed, ..self }
    }

    /// `count` such matrices, each starting `stride` elements after the one before.
    pub const fn batch(self, count: usize, stride: usize) -> Self {
        Self { count, batch_stride: if count > 1 { stride } else { 0 }, ..self }
    }

    /// The rows, after any transposing.
    pub const fn rows(self) -> usize {
        if self.transposed { self.line_len } else { self.lines }
    }

    /// The columns, after any transposing.
    pub const fn cols(self) -> usize {
        self.transposed().rows()
    }

    /// The distance from an element to the one below it.
    pub const fn row_stride(self) -> usize {
        if self.transposed { 1 } else { self.leading }
    }

    /// The distance from an element to the one on its right.
    pub const fn col_stride(self) -> usize {
        self.transposed().row_stride()
    }

    /// The matrices in the batch.
    pub const fn count(self) -> usize {
        self.count
    }

    /// The distance from one matrix to the next, or 0 if there is no next.
    pub const fn batch_stride(self) -> usize {
        self.batch_stride
    }

    pub(crate) fn is_empty(self) -> bool {
        [self.lines, self.line_len, self.count].contains(&0)
    }

    /// The same matrices with any stride that is never taken made small, so that no sum with it overflows.
    pub(crate) fn tidy(self) -> Self {
        if self.is_empty() {
            return Self { leading: 0, batch_stride: 0, ..self };
        }
        Self { leading: if self.lines == 1 { self.line_len } else { self.leading }, ..self }
    }

    /// Whether the matrices fit `len` elements. `call` and `name` are for the error.
    pub(crate) fn check(self, call: &'static str, name: &str, len: usize) -> Result<()> {
        let refuse = |reason| Err(Error::invalid_argument(call, reason));
        if self.leading < self.line_len {
            let Self { leading, line_len, .. } = self;
            return refuse(format!(
                "the leading dimension of `{name}` is {leading}, but its stored rows have {line_len} elements"
            ));
        }
        match self.extent() {
            Some(extent) if extent <= len => Ok(()),
            Some(extent) => refuse(format!("`{name}` has {len} elements, but its layout spans {extent}")),
            None => refuse(format!("`{name}` has {len} elements, but its layout spans more than {}", usize::MAX)),
        }
    }

    /// The number of elements, if they fill the start of a buffer. The matrices must not overlap.
    fn len_without_gaps(self) -> Option<usize> {
        self.extent().filter(|&extent| extent == self.lines * self.line_len * self.count)
    }

    /// From the first element to just past the last.
    fn extent(self) -> Option<usize> {
        if self.is_empty() {
            return Some(0);
        }
        let one = (self.lines - 1).checked_mul(self.leading)?.checked_add(self.line_len)?;
        (self.count - 1).checked_mul(self.batch_stride)?.checked_add(one)
    }

    /// A later matrix that shares an element with the first, in a layout that has passed [`Self::check`].
    fn first_overlap(self) -> Option<usize> {
        if self.is_empty() {
            return None;
        }
        let Self { lines, line_len, leading, batch_stride, .. } = self;
        (1..self.count).take_while(|index| index * batch_stride / leading < lines).find(|index| {
            let (line, offset) = (index * batch_stride / leading, index * batch_stride % leading);
            offset < line_len || (line + 1 < lines && leading - offset < line_len)
        })
    }
}

/// Whether `c = a b` is well formed, given each buffer's length and layout.
pub(crate) fn check_product(call: &'static str, matrices: [(usize, MatrixLayout); 3]) -> Result<()> {
    let refuse = |reason| Err(Error::invalid_argument(call, reason));
    let [a, b, c] = matrices.map(|(_, layout)| layout);
    if (a.cols(), a.rows(), b.cols()) != (b.rows(), c.rows(), c.cols()) {
        let [a, b, c] = [a, b, c].map(|layout| format!("{} x {}", layout.rows(), layout.cols()));
        return refuse(format!("the sizes do not agree: `a` is {a}, `b` is {b} and `c` is {c}"));
    }
    for (name, (len, layout)) in ["a", "b", "c"].into_iter().zip(matrices) {
        if layout.count != 1 && layout.count != c.count {
            return refuse(format!("`{name}` is a batch of {}, but `c` is a batch of {}", layout.count, c.count));
        }
        layout.check(call, name, len)?;
    }
    match c.first_overlap() {
        Some(index) => refuse(format!("matrices 0 and {index} of `c` overlap at a stride of {}", c.batch_stride)),
        None => Ok(()),
    }
}

/// Runs `product`, which computes `c = .. + beta c` in this layout, unless that is empty.
pub(crate) fn writing<T: Element, F: Float>(
    queue: &Queue,
    c: &mut Buffer<T>,
    layout: MatrixLayout,
    beta: F,
    product: impl FnOnce(&mut Buffer<T>) -> Result<()>,
) -> Result<()> {
    match layout.len_without_gaps() {
        Some(0) => Ok(()),
        Some(len) => write_scaled(queue, &mut *c.view_mut(..len)?, beta, product),
        // The gaps keep their values, so `c` is not overwritten.
        None => queue.update_with(c, product),
    }
}
