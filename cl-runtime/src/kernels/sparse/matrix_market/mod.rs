//! Reads Matrix Market files. Memory grows with the entries that are read, never with those that are announced.

mod banner;
mod entries;
mod lines;
mod numbers;

use std::path::Path;

use self::banner::{Banner, Field, Format, Symmetry};
use self::entries::Entries;
use self::lines::{Lines, quoted};
use super::{HostCsr, MAX_COUNT};
use crate::Result;
use crate::prelude::*;

/// Rows and columns cost memory even when empty, so past this many the file must have entries to match.
const FREE_DIMENSION: u64 = 1 << 25;
const DIMENSION_PER_ENTRY: u64 = 16;

pub(super) fn read<T: Float>(path: &Path) -> Result<HostCsr<T>> {
    let mut lines = Lines::open(path)?;
    if !lines.advance()? {
        return Err(lines.error(format!("the file is empty; {}", Banner::EXPECTED)));
    }
    let banner = Banner::parse(lines.text()).map_err(|reason| lines.error(reason))?;
    if !lines.advance_to_data()? {
        return Err(lines.error("the file ends before its size line"));
    }
    let size = Size::parse(&lines, banner).map_err(|reason| lines.error(reason))?;
    let size_line = lines.number();

    let mut entries = Entries::new(banner.symmetry);
    let mut array_places = array_places(size, banner.symmetry);
    for found in 0..size.entries {
        if !lines.advance_to_data()? {
            return Err(lines.error(format!("the file ends after {found} of its {} entries", size.entries)));
        }
        let entry = match banner.format {
            Format::Coordinate => coordinate_entry::<T>(&lines, size, banner.field),
            Format::Array => {
                let place = array_places.next().expect("an array has a place for each of its entries");
                array_entry::<T>(&lines, place, banner.field)
            }
        };
        entry.and_then(|(row, col, value)| entries.push(row, col, value)).map_err(|reason| lines.error(reason))?;
    }
    if lines.advance_to_data()? {
        let (announced, extra) = (size.entries, quoted(lines.text()));
        return Err(lines.error(format!("more entries than the {announced} that line {size_line} announces: {extra}")));
    }
    entries.into_csr(size.rows as usize, size.cols as usize).map_err(|reason| lines.error(reason))
}

#[derive(Clone, Copy)]
struct Size {
    rows: u32,
    cols: u32,
    /// Lines of data, so without mirrored entries.
    entries: u64,
}

impl Size {
    fn parse(line: &Lines, banner: Banner) -> Result<Self, String> {
        let (rows, cols, announced) = match banner.format {
            Format::Coordinate => line.fields(["ROWS", "COLUMNS", "ENTRIES"]).map(|[r, c, n]| (r, c, Some(n)))?,
            Format::Array => line.fields(["ROWS", "COLUMNS"]).map(|[r, c]| (r, c, None))?,
        };
        let (rows, cols) = (numbers::count(rows, "rows")?, numbers::count(cols, "columns")?);
        if banner.symmetry != Symmetry::General && rows != cols {
            return Err(format!("a symmetric or skew-symmetric matrix must be square, not {rows} x {cols}"));
        }
        let (height, area) = (u64::from(rows), u64::from(rows) * u64::from(cols));
        let entries = match (announced, banner.symmetry) {
            (Some(word), _) => numbers::count(word, "entries")?.into(),
            _ if area > MAX_COUNT as u64 => {
                return Err(format!("{rows} x {cols} entries are more than the limit of {MAX_COUNT}"));
            }
            (None, Symmetry::General) => area,
            (None, Symmetry::Symmetric) => (area + height) / 2,
            (None, Symmetry::Skew) => (area - height) / 2,
        };
        // An inflated count passes here, but then the file ends early, before any row is allocated.
        let limit = FREE_DIMENSION.max(DIMENSION_PER_ENTRY * entries);
        if u64::from(rows.max(cols)) > limit {
            return Err(format!(
                "{rows} x {cols} is past the limit of {limit} rows or columns for a file of {entries} entries; \
                 build so empty a matrix with `Csr::new`"
            ));
        }
        Ok(Self { rows, cols, entries })
    }
}

/// An array lists its columns in turn, and of a symmetric matrix only the lower triangle.
fn array_places(size: Size, symmetry: Symmetry) -> impl Iterator<Item = (u32, u32)> {
    (0..size.cols).flat_map(move |col| {
        let first_row = match symmetry {
            Symmetry::General => 0,
            Symmetry::Symmetric => col,
            Symmetry::Skew => col + 1,
        };
        (first_row..size.rows).map(move |row| (row, col))
    })
}

fn array_entry<T: Float>(line: &Lines, (row, col): (u32, u32), field: Field) -> Result<(u32, u32, f64), String> {
    let [value] = line.fields(["VALUE"])?;
    Ok((row, col, numbers::value::<T>(value, field)?))
}

fn coordinate_entry<T: Float>(line: &Lines, size: Size, field: Field) -> Result<(u32, u32, f64), String> {
    let (row, col, value) = if field == Field::Pattern {
        let [row, col] = line.fields(["ROW", "COLUMN"])?;
        (row, col, 1.0)
    } else {
        let [row, col, value] = line.fields(["ROW", "COLUMN", "VALUE"])?;
        (row, col, numbers::value::<T>(value, field)?)
    };
    Ok((numbers::index(row, "row", size.rows)?, numbers::index(col, "column", size.cols)?, value))
}
