//! The system to solve: generated, or read and checked.

use std::path::Path;

use anyhow::{Result, ensure};
use cl_runtime::kernels::HostCsr;

/// The 5-point Laplacian on a square grid, with zeros around it.
pub fn poisson(side: u32) -> Result<HostCsr<f64>> {
    let (mut row_ptr, mut col_idx, mut values) = (vec![0], Vec::new(), Vec::new());
    for point in 0..side * side {
        let (y, x) = (point / side, point % side);
        let neighbours = [
            (y > 0).then(|| point - side),
            (x > 0).then(|| point - 1),
            Some(point),
            (x + 1 < side).then(|| point + 1),
            (y + 1 < side).then(|| point + side),
        ];
        for col in neighbours.into_iter().flatten() {
            col_idx.push(col);
            values.push(if col == point { 4.0 } else { -1.0 });
        }
        row_ptr.push(values.len() as u32);
    }
    let size = row_ptr.len() - 1;
    Ok(HostCsr::new(size, size, row_ptr, col_idx, values)?)
}

/// Refuses a matrix from a file unless it is finite and symmetric, up to the rounding of whatever wrote it.
pub fn symmetric(matrix: HostCsr<f64>) -> Result<HostCsr<f64>> {
    ensure!(matrix.rows() == matrix.cols(), "the matrix is {} x {}, not square", matrix.rows(), matrix.cols());
    // The reader sorts each row.
    let at = |row: usize, col: usize| {
        let (cols, values) = matrix.row(row);
        cols.binary_search(&(col as u32)).map_or(0.0, |entry| values[entry])
    };
    let scales: Vec<f64> = (0..matrix.rows()).map(|row| at(row, row).abs().sqrt()).collect();
    for row in 0..matrix.rows() {
        let (cols, values) = matrix.row(row);
        for (col, &value) in cols.iter().map(|&col| col as usize).zip(values) {
            let (i, j, mirrored) = (row + 1, col + 1, at(col, row));
            ensure!(value.is_finite(), "the entry at ({i}, {j}) is {value}");
            ensure!(
                !mirrored.is_finite() || (value - mirrored).abs() <= 1e-10 * scales[row] * scales[col],
                "the matrix is not symmetric: ({i}, {j}) is {value}, but ({j}, {i}) is {mirrored}"
            );
        }
    }
    Ok(matrix)
}

/// The right-hand side whose solution is all ones.
pub fn row_sums(matrix: &HostCsr<f64>) -> Vec<f64> {
    (0..matrix.rows()).map(|row| matrix.row(row).1.iter().sum()).collect()
}

/// A vector of `len` elements from a Matrix Market file.
pub fn column(path: &Path, len: usize) -> Result<Vec<f64>> {
    let (column, name) = (HostCsr::from_matrix_market(path)?, path.display());
    let (rows, cols) = (column.rows(), column.cols());
    ensure!((rows, cols) == (len, 1), "{name} is {rows} x {cols}, but the matrix needs a column of {len} x 1");
    Ok(row_sums(&column))
}
