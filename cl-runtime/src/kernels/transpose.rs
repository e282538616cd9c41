//! Transposing a matrix.

use std::array;

use super::arguments::check_shape;
use crate::Result;
use crate::prelude::*;

const GROUP: usize = 256;
/// The side of a square whose rows and columns all stay in a CPU's cache.
const CPU_SIDE: usize = 16;
/// Local memory has 2^5 banks.
const LOG_BANKS: u32 = 5;

/// Writes the row-major `rows` by `cols` matrix `x` to `out` as a `cols` by `rows` one.
///
/// # Errors
/// [`Error::InvalidArgument`](crate::Error::InvalidArgument) unless both buffers have `rows * cols` elements.
pub fn transpose<T: Element>(
    queue: &Queue,
    x: &Buffer<T>,
    out: &mut Buffer<T>,
    rows: usize,
    cols: usize,
) -> Result<()> {
    let _name = queue.named("transpose");
    check_shape("transpose", &[("x", x.len()), ("out", out.len())], &[rows, cols])?;
    queue.overwrite_with(out, |out| {
        if super::fitting::is_cpu(queue) {
            return transpose_squares(queue, x, out, rows, cols, CPU_SIDE);
        }
        // Chosen in a constant, so that only that kernel is linked.
        let kernel = const {
            match size_of::<T>() {
                ..=4 => in_tiles::<T, 16, { padded(16) }>,
                5..=16 => in_tiles::<T, 4, { padded(4) }>,
                // Each of these is a wide access by itself.
                _ => |queue: &Queue, x: &Buffer<T>, out: &mut Buffer<T>, rows, cols| {
                    transpose_squares(queue, x, out, rows, cols, 1)
                },
            }
        };
        queue.with_fitting_group(|most| match most {
            GROUP.. => kernel(queue, x, out, rows, cols),
            _ => transpose_squares(queue, x, out, rows, cols, 1),
        })
    })
}

/// A work-item moves a square.
#[cl_kernel(grid = rows.div_ceil(side) * cols.div_ceil(side), link_late)]
fn transpose_squares<T: Element>(x: &[T], out: &mut [T], rows: usize, cols: usize, side: usize) {
    let down = rows.div_ceil(side);
    let (top, left) = (global_id(0) % down * side, global_id(0) / down * side);
    for col in left..cols.min(left + side) {
        for row in top..rows.min(top + side) {
            out[col * rows + row] = x[row * cols + col];
        }
    }
}

const fn padded(each: usize) -> usize {
    each * GROUP + ((each * GROUP) >> LOG_BANKS)
}

/// Its sides are powers of two.
#[derive(Clone, Copy, ClType)]
struct Tile {
    log_height: u32,
    log_width: u32,
}

#[cl_fn]
impl Tile {
    /// Skips a place now and then, so that a column lies in different banks.
    fn place(self, row: u32, col: u32) -> usize {
        let at = (row << self.log_width) + col;
        (at + (at >> self.log_width.max(LOG_BANKS))) as usize
    }
}

fn in_tiles<T: Element, const EACH: usize, const PADDED: usize>(
    queue: &Queue,
    x: &Buffer<T>,
    out: &mut Buffer<T>,
    rows: usize,
    cols: usize,
) -> Result<()> {
    if x.is_empty() {
        return Ok(());
    }
    // Square, unless the matrix is thinner than that.
    let (log_area, log) = ((EACH * GROUP).ilog2(), |side: usize| side.next_power_of_two().ilog2());
    let log_width = log(cols).min(log_area - log(rows).min(log_area / 2));
    let tile = Tile { log_height: log_area - log_width, log_width };
    let (down, across) = (rows.div_ceil(1 << tile.log_height), cols.div_ceil(1 << log_width));
    transpose_tiles::<T, EACH, PADDED>(queue, down * across * GROUP, x, out, rows, cols, tile, across)
}

/// A group reads a tile along its rows and writes it along its columns.
#[cl_kernel(group = GROUP, link_late)]
#[allow(clippy::needless_range_loop, reason = "counted loops unroll, which keeps the arrays in registers")]
fn transpose_tiles<T: Element, const EACH: usize, const PADDED: usize>(
    g: Group,
    x: &[T],
    out: &mut [T],
    rows: usize,
    cols: usize,
    tile: Tile,
    across: usize,
) {
    let shared = g.local::<[T; PADDED]>();
    let (top, left) = ((g.id(0) / across) << tile.log_height, (g.id(0) % across) << tile.log_width);
    let height = (rows - top).min(1 << tile.log_height) as u32;
    let width = (cols - left).min(1 << tile.log_width) as u32;
    let rank = g.local_id(0) as u32;

    // Past the matrix's edge it loads the edge again, which spares the loads a branch.
    let loaded: [T; EACH] = array::from_fn(|k| {
        let (row, col) = split(rank, k, tile.log_width);
        x[top * cols + left + row.min(height - 1) as usize * cols + col.min(width - 1) as usize]
    });
    #[unroll]
    for k in 0..EACH {
        let (row, col) = split(rank, k, tile.log_width);
        shared[tile.place(row, col)] = loaded[k];
    }
    g.barrier();
    #[unroll]
    for k in 0..EACH {
        let (col, row) = split(rank, k, tile.log_height);
        if row < height && col < width {
            out[left * rows + top + col as usize * rows + row as usize] = shared[tile.place(row, col)];
        }
    }
}

/// The line, and the place in it, of a work-item's element number `k`, where lines are `2^log_len` long.
#[cl_fn]
fn split(rank: u32, k: usize, log_len: u32) -> (u32, u32) {
    let at = rank + (k * GROUP) as u32;
    (at >> log_len, at & ((1 << log_len) - 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tiles_fit_any_shape() {
        for queue in [Queue::host_checked(), Queue::auto().unwrap()] {
            for (rows, cols) in [(1, 1), (1, 1027), (3, 515), (515, 3), (33, 67), (9, 70)] {
                let (x, mut out) =
                    (queue.upload(&Vec::from_iter(0..rows * cols)).unwrap(), queue.zeros(rows * cols).unwrap());
                in_tiles::<_, 4, { padded(4) }>(&queue, &x, &mut out, rows, cols).unwrap();
                let expected = (0..cols).flat_map(|col| (0..rows).map(move |row| row * cols + col));
                assert!(queue.read(&out).unwrap().into_iter().eq(expected), "{rows} x {cols}");
            }
        }
    }
}
