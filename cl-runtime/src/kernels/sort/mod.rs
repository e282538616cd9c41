//! Stable sorts: by one byte of the key at a time, from the least significant.
//!
//! A pass cuts each row into chunks. It counts each chunk's keys by that byte, scans the counts in the order of row, byte
//! and chunk, and moves each key to the place that its count has got. No group waits for another.

mod key;
mod serial;
mod tiles;

pub use key::SortKey;

use super::arguments::{check_countable, check_shape, same_lengths};
use super::fitting::{has_fast_ballots, is_cpu};
use super::scratch::scratch;
use super::{exclusive_sum, gather};
use crate::prelude::*;
use crate::{Error, Result};

const DIGITS: usize = 256;

/// The direction of a sort, and the rows that it sorts each by itself. The default is one row, ascending.
#[derive(Clone, Copy, Debug, Default)]
pub struct SortOrder {
    is_descending: bool,
    row_len: Option<usize>,
}

impl SortOrder {
    /// From the greatest key to the least. Equal keys still keep their order.
    #[must_use]
    pub fn descending(self) -> Self {
        Self { is_descending: true, ..self }
    }

    /// Sorts each run of `len` keys by itself.
    #[must_use]
    pub fn rows_of(self, len: usize) -> Self {
        Self { row_len: Some(len), ..self }
    }

    fn row_len(self, call: &'static str, keys: usize) -> Result<usize> {
        check_countable(call, "keys", keys)?;
        match self.row_len.unwrap_or(keys) {
            len if keys.is_multiple_of(len) => Ok(len),
            len => Err(Error::invalid_argument(call, format!("{keys} keys are no whole number of rows of {len}"))),
        }
    }
}

/// Sorts the keys, from the least to the greatest.
///
/// # Errors
/// [`Error::InvalidArgument`] for 2^32 keys or more, as for every sort.
pub fn sort<K: SortKey>(queue: &Queue, keys: &mut Buffer<K>) -> Result<()> {
    let _name = queue.named("sort");
    sort_in(queue, keys, SortOrder::default())
}

/// [`sort`] in another direction, or row by row.
pub fn sort_in<K: SortKey>(queue: &Queue, keys: &mut Buffer<K>, order: SortOrder) -> Result<()> {
    let _name = queue.named("sort_in");
    let row_len = order.row_len("sort", keys.len())?;
    queue.update_with(keys, |keys| run::<K, u8, false>(queue, keys, &mut queue.zeros(0)?, row_len, order.is_descending))
}

/// Sorts the keys, and moves each value with its key. Those of equal keys keep their order.
pub fn sort_by_key<K: SortKey, V: Element>(queue: &Queue, keys: &mut Buffer<K>, values: &mut Buffer<V>) -> Result<()> {
    let _name = queue.named("sort_by_key");
    sort_by_key_in(queue, keys, values, SortOrder::default())
}

/// [`sort_by_key`] in another direction, or row by row.
pub fn sort_by_key_in<K: SortKey, V: Element>(
    queue: &Queue,
    keys: &mut Buffer<K>,
    values: &mut Buffer<V>,
    order: SortOrder,
) -> Result<()> {
    let _name = queue.named("sort_by_key_in");
    same_lengths("sort_by_key", &[("keys", keys.len()), ("values", values.len())])?;
    let row_len = order.row_len("sort_by_key", keys.len())?;
    let sort = |keys: &mut _, values: &mut _| run::<K, V, true>(queue, keys, values, row_len, order.is_descending);
    queue.update_with(keys, |keys| queue.update_with(values, |values| sort(keys, values)))
}

/// The indices of the keys, in the order that would sort them.
pub fn argsort<K: SortKey>(queue: &Queue, keys: &Buffer<K>, indices: &mut Buffer<u32>) -> Result<()> {
    let _name = queue.named("argsort");
    argsort_in(queue, keys, indices, SortOrder::default())
}

/// [`argsort`] in another direction, or row by row. Then each index counts from the start of its row.
pub fn argsort_in<K: SortKey>(
    queue: &Queue,
    keys: &Buffer<K>,
    indices: &mut Buffer<u32>,
    order: SortOrder,
) -> Result<()> {
    let _name = queue.named("argsort_in");
    same_lengths("argsort", &[("keys", keys.len()), ("indices", indices.len())])?;
    let row_len = order.row_len("argsort", keys.len())?;
    queue.overwrite_with(indices, |indices| {
        let mut sorted = queue.zeros(keys.len())?;
        queue.copy(keys, &mut sorted)?;
        number_rows(queue, indices, row_len as u32)?;
        run::<K, u32, true>(queue, &mut sorted, indices, row_len, order.is_descending)
    })
}

/// The `k` greatest of each of `rows` rows of `x`, from the greatest down, and the index of each in its row.
///
/// # Errors
/// [`Error::InvalidArgument`] unless `x` has `rows` rows of at least `k`, and both outputs have `rows * k` elements.
pub fn top_k<K: SortKey>(
    queue: &Queue,
    x: &Buffer<K>,
    values: &mut Buffer<K>,
    indices: &mut Buffer<u32>,
    rows: usize,
    k: usize,
) -> Result<()> {
    let _name = queue.named("top_k");
    let len = x.len().checked_div(rows).unwrap_or(k);
    check_shape("top_k", &[("x", x.len())], &[rows, len])?;
    check_shape("top_k", &[("values", values.len()), ("indices", indices.len())], &[rows, k])?;
    check_countable("top_k", "x", x.len())?;
    if k > len {
        return Err(Error::invalid_argument("top_k", format!("`k` is {k}, but a row has only {len} elements")));
    }
    let (mut order, mut sources) = (queue.zeros(x.len())?, queue.zeros(indices.len())?);
    argsort_in(queue, x, &mut order, SortOrder::default().descending().rows_of(len))?;
    queue.overwrite_with(indices, |indices| take_fronts(queue, indices, &mut sources, &order, k, len))?;
    gather(queue, x, &sources, values)
}

#[cl_kernel(link_late)]
fn number_rows(index: &mut u32, row_len: u32) {
    *index = global_id(0) as u32 % row_len;
}

#[cl_kernel(link_late)]
fn take_fronts(index: &mut u32, source: &mut u32, order: &[u32], k: usize, len: usize) {
    let start = global_id(0) / k * len;
    let own = order[start + global_id(0) % k];
    (*index, *source) = (own, start as u32 + own);
}

/// One pass over rows of `row_len` keys, each cut into `chunks` chunks of `span`.
#[derive(Clone, Copy, ClType)]
struct Pass {
    byte: u32,
    /// All ones to sort downwards.
    flip: u8,
    row_len: usize,
    span: usize,
    chunks: usize,
}

#[cl_fn]
impl Pass {
    fn digit<K: SortKey>(self, key: K) -> usize {
        usize::from(key.ordered_byte(self.byte) ^ self.flip)
    }

    /// The first key of a chunk, counted through all rows, and how many it has.
    fn extent(self, chunk: usize) -> (usize, usize) {
        let start = chunk % self.chunks * self.span;
        (chunk / self.chunks * self.row_len + start, self.span.min(self.row_len - start))
    }

    /// Where a chunk's count of a digit is.
    fn counter(self, chunk: usize, digit: usize) -> usize {
        (chunk / self.chunks * DIGITS + digit) * self.chunks + chunk % self.chunks
    }
}

fn run<K: SortKey, V: Element, const HAS_VALUES: bool>(
    queue: &Queue,
    keys: &mut Buffer<K>,
    values: &mut Buffer<V>,
    row_len: usize,
    is_descending: bool,
) -> Result<()> {
    run_by::<K, V, HAS_VALUES>(queue, keys, values, row_len, is_descending, has_fast_ballots(queue))
}

fn run_by<K: SortKey, V: Element, const HAS_VALUES: bool>(
    queue: &Queue,
    keys: &mut Buffer<K>,
    values: &mut Buffer<V>,
    row_len: usize,
    is_descending: bool,
    in_tiles: bool,
) -> Result<()> {
    if row_len <= 1 || keys.is_empty() {
        return Ok(());
    }
    let (mut other_keys, mut other_values) = (scratch(queue, keys.len())?, scratch(queue, values.len())?);
    let (mut from, mut to) = ((keys, values), (&mut other_keys, &mut other_values));
    let is_short = row_len <= if is_cpu(queue) { serial::CPU_RANKED } else { serial::GPU_RANKED };
    if is_short {
        serial::rank_in_rows::<K, V, HAS_VALUES>(queue, from.0, from.1, to.0, to.1, row_len, is_descending)?;
        std::mem::swap(&mut from, &mut to);
    } else {
        let span = if in_tiles { tiles::span::<K>(HAS_VALUES) } else { serial::span(queue, from.0.len()) };
        let (chunks, flip) = (row_len.div_ceil(span), if is_descending { u8::MAX } else { 0 });
        let all_chunks = from.0.len() / row_len * chunks;
        let (mut counts, mut starts) = (scratch(queue, all_chunks * DIGITS)?, scratch(queue, all_chunks * DIGITS)?);
        let (count, scatter): (tiles::Count<K>, tiles::Scatter<K, V>) = match in_tiles {
            true => const { tiles::kernels::<K, V, HAS_VALUES>() },
            false => (serial::count_chunks, serial::scatter_chunks::<K, V, HAS_VALUES>),
        };
        for byte in 0..size_of::<K>() as u32 {
            let pass = Pass { byte, flip, row_len, span, chunks };
            count(queue, from.0, &mut counts, pass)?;
            exclusive_sum(queue, &counts, &mut starts)?;
            scatter(queue, from.0, from.1, &starts, to.0, to.1, pass)?;
            std::mem::swap(&mut from, &mut to);
        }
    }
    // After an odd number of moves, `to` is the caller's.
    if is_short || size_of::<K>() == 1 {
        queue.copy(from.0, to.0)?;
        queue.copy(from.1, to.1)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tiles_are_stable_and_have_no_race() {
        let (queue, row_len) = (Queue::host_checked(), tiles::span::<i16>(true) + 37);
        let mut rng = fastrand::Rng::with_seed(1);
        let mut pairs = Vec::from_iter((0..2 * row_len as u32).map(|at| (rng.i16(-300..300), at)));
        let (keys, values): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
        let (mut keys, mut values) = (queue.upload(&keys).unwrap(), queue.upload(&values).unwrap());
        run_by::<_, _, true>(&queue, &mut keys, &mut values, row_len, true, true).unwrap();
        pairs.chunks_mut(row_len).for_each(|row| row.sort_by_key(|(key, _)| -key));
        assert!(queue.read(&keys).unwrap().into_iter().zip(queue.read(&values).unwrap()).eq(pairs));
    }
}
