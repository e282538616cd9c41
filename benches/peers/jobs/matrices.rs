//! Square sparse matrices of different structure. Each row's columns are distinct and ascending.

use fastrand::Rng;

use crate::peers::sparse_product::{Pattern, in_parts};

/// Each takes how many times smaller than full size it is to be, and gives its name and its pattern.
pub const ALL: [fn(u32) -> (String, Pattern); 12] = [
    |shrink| stencil(2048 / shrink.isqrt(), 2, Reach::Faces, 1),
    |shrink| stencil(160 / cube_root(shrink), 3, Reach::Faces, 1),
    |shrink| stencil(100 / cube_root(shrink), 3, Reach::Corners, 1),
    |shrink| stencil(48 / cube_root(shrink), 3, Reach::Corners, 3),
    |shrink| scattered_blocks((1 << 19) / shrink),
    |shrink| ragged_band((3 << 19) / shrink),
    |shrink| uniform((1 << 20) / shrink, 32),
    |shrink| uniform((1 << 14) / shrink.isqrt(), 1500 / shrink.isqrt() as usize),
    |shrink| power_law_rows((1 << 20) / shrink),
    |shrink| power_law_graph((1 << 21) / shrink),
    |shrink| arrow((1 << 22) / shrink),
    |shrink| mostly_empty((1 << 23) / shrink),
];

fn cube_root(number: u32) -> u32 {
    f64::from(number).cbrt().round() as u32
}

/// Which of a grid point's neighbours count.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    Faces,
    Corners,
}

/// A grid with `unknowns` at each point, each of which depends on all those at the point and at its neighbours.
fn stencil(side: u32, dimensions: u32, reach: Reach, unknowns: u32) -> (String, Pattern) {
    let depth = if dimensions == 3 { side } else { 1 };
    let points = if reach == Reach::Faces { 2 * dimensions + 1 } else { 3u32.pow(dimensions) };
    let blocks = if unknowns > 1 { format!(" of {unknowns} x {unknowns} blocks") } else { String::new() };
    let pattern = from_rows(side * side * depth * unknowns, |_, row, columns| {
        let point = row / unknowns;
        let (z, y, x) = (point / side / side, point / side % side, point % side);
        let around = |middle: u32, end: u32| middle.saturating_sub(1)..end.min(middle + 2);
        for k in around(z, depth) {
            for j in around(y, side) {
                for i in around(x, side) {
                    if reach == Reach::Corners || k.abs_diff(z) + j.abs_diff(y) + i.abs_diff(x) <= 1 {
                        let first = ((k * side + j) * side + i) * unknowns;
                        columns.extend(first..first + unknowns);
                    }
                }
            }
        }
    });
    (format!("{points}-point stencil{blocks} on {side}^{dimensions}"), pattern)
}

fn scattered_blocks(size: u32) -> (String, Pattern) {
    let pattern = from_rows(size, |_, row, columns| {
        let mut of_block_row = Rng::with_seed((row / 8).into());
        distinct(columns, 6, || of_block_row.u32(..size / 8));
        *columns = columns.iter().flat_map(|block| 8 * block..8 * block + 8).collect();
    });
    ("random 8 x 8 blocks, 6 to a row".into(), pattern)
}

/// As an unstructured mesh is after its points have been reordered.
fn ragged_band(size: u32) -> (String, Pattern) {
    let pattern = from_rows(size, |rng, row, columns| {
        let count = rng.usize(4..=28);
        distinct(columns, count, || rng.u32(row.saturating_sub(2000)..size.min(row + 2000)));
    });
    ("4 to 28 random columns in a band of 4000".into(), pattern)
}

fn uniform(size: u32, count: usize) -> (String, Pattern) {
    (format!("{count} random columns"), from_rows(size, |rng, _, columns| distinct(columns, count, || rng.u32(..size))))
}

/// Random columns, with row lengths that follow Zipf's law up to a quarter of the width.
fn power_law_rows(size: u32) -> (String, Pattern) {
    // The heavy tail makes the matrix's size vary with the seed. At full size, this one gives 16 entries for each row.
    let mut rng = Rng::with_seed(21);
    let counts: Vec<usize> = (0..size).map(|_| zipf(&mut rng, 1.9).min(f64::from(size / 4)) as usize).collect();
    let pattern = from_rows(size, |rng, row, columns| distinct(columns, counts[row as usize], || rng.u32(..size)));
    ("Zipf(1.9) row lengths".into(), pattern)
}

/// Both a row's length and a column's popularity have a heavy tail. The popular columns lie anywhere.
fn power_law_graph(size: u32) -> (String, Pattern) {
    let pattern = from_rows(size, |rng, _, columns| {
        let count = (3.0 * zipf(rng, 2.2)).min(f64::from(size / 64)) as usize;
        let mut rank = || (rng.f64().powi(4) * f64::from(size)) as u32;
        distinct(columns, count, || rank().wrapping_mul(0x9e37_79b1) % size);
    });
    ("power-law graph".into(), pattern)
}

fn arrow(size: u32) -> (String, Pattern) {
    let pattern = from_rows(size, |_, row, columns| match row {
        0 => columns.extend(0..size),
        _ => columns.extend([0].into_iter().chain((row - 1).max(1)..size.min(row + 2))),
    });
    ("tridiagonal with one full row and column".into(), pattern)
}

fn mostly_empty(size: u32) -> (String, Pattern) {
    let pattern = from_rows(size, |rng, _, columns| {
        let count = if rng.u32(..32) == 0 { 48 } else { 0 };
        distinct(columns, count, || rng.u32(..size));
    });
    ("31 of 32 rows empty, else 48 random columns".into(), pattern)
}

/// `fill` gets a row's number and an empty list for its columns.
fn from_rows(size: u32, fill: impl Fn(&mut Rng, u32, &mut Vec<u32>) + Sync) -> Pattern {
    let parts = in_parts(size as usize, |rng, rows| {
        let (mut ends, mut col_idx, mut columns) = (Vec::new(), Vec::new(), Vec::new());
        for row in rows {
            fill(rng, row as u32, &mut columns);
            col_idx.append(&mut columns);
            ends.push(col_idx.len() as u32);
        }
        (ends, col_idx)
    });
    let mut pattern = Pattern { row_ptr: vec![0], col_idx: Vec::new() };
    for (ends, col_idx) in parts {
        pattern.row_ptr.extend(ends.iter().map(|end| end + pattern.col_idx.len() as u32));
        pattern.col_idx.extend(col_idx);
    }
    pattern
}

fn distinct(columns: &mut Vec<u32>, count: usize, mut draw: impl FnMut() -> u32) {
    while columns.len() < count {
        columns.resize_with(count, &mut draw);
        columns.sort_unstable();
        columns.dedup();
    }
}

/// A whole number `n` from 1 up, with a chance in proportion to `n^-exponent`, by Devroye's rejection method.
fn zipf(rng: &mut Rng, exponent: f64) -> f64 {
    let at_one = 2f64.powf(exponent - 1.0);
    loop {
        let n = (1.0 - rng.f64()).powf(-1.0 / (exponent - 1.0)).floor();
        let at_n = (1.0 + 1.0 / n).powf(exponent - 1.0);
        if rng.f64() * n * (at_n - 1.0) / (at_one - 1.0) <= at_n / at_one {
            return n;
        }
    }
}
