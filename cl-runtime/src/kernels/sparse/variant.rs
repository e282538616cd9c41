//! The ways to multiply.

/// How a [`Csr`](super::Csr) is laid out on its device, and how [`spmv`](super::spmv()) divides it among work-items.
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
    /// Equal shares of the entries, whatever rows they lie in. For rows of very different lengths.
    Balanced,
    /// Slices of 32 rows, interleaved, whose columns take 0, 2 or 4 bytes each. For stencils, bands and meshes on a
    /// GPU.
    Sliced,
    /// Blocks of thousands of rows, each multiplied in the order of its columns. For scattered columns on a GPU.
    ColumnSorted,
}

impl SpmvVariant {
    /// Every variant.
    pub const ALL: &[Self] =
        &[Self::RowPerItem, Self::RowPerGroup, Self::Vectorized, Self::Balanced, Self::Sliced, Self::ColumnSorted];
}
