//! The sizes and settings of attention, as the caller gives them and as the kernels take them.

use std::f64::consts::LOG2_E;

use crate::kernels::neural::extended::Extended;
use crate::prelude::*;
use crate::{Error, Result, Shaped};

/// Which keys a query sees. The two causal masks differ only where the lengths do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum AttentionMask {
    /// All of them.
    #[default]
    None,
    /// The first query sees the first key, and each later one sees one more. This is PyTorch's `is_causal`.
    Causal,
    /// The last query sees all keys, and each earlier one sees one fewer, as in decoding with a cache of keys.
    CausalFromEnd,
}

/// The sizes and settings of [`attention`](super::attention).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AttentionConfig {
    batch: usize,
    heads: usize,
    key_heads: usize,
    query_len: usize,
    key_len: usize,
    head_size: usize,
    mask: AttentionMask,
    scale: f64,
}

impl AttentionConfig {
    /// For queries of this shape, and keys and values of the same, with no mask.
    pub fn new(batch: usize, heads: usize, query_len: usize, head_size: usize) -> Self {
        let (mask, scale) = (AttentionMask::None, (head_size.max(1) as f64).sqrt().recip());
        Self { batch, heads, key_heads: heads, query_len, key_len: query_len, head_size, mask, scale }
    }

    /// The number of keys and of values in a head, by default that of queries.
    #[must_use]
    pub fn key_len(self, key_len: usize) -> Self {
        Self { key_len, ..self }
    }

    /// The heads of the keys and values, by default those of the queries. With fewer, each serves
    /// `heads / key_heads` neighbouring heads of queries.
    #[must_use]
    pub fn key_heads(self, key_heads: usize) -> Self {
        Self { key_heads, ..self }
    }

    /// Which keys a query sees, by default all.
    #[must_use]
    pub fn mask(self, mask: AttentionMask) -> Self {
        Self { mask, ..self }
    }

    /// What the dot products are multiplied by, by default `1 / sqrt(head_size)`.
    #[must_use]
    pub fn scale(self, scale: impl Into<f64>) -> Self {
        Self { scale: scale.into(), ..self }
    }

    pub(super) fn factor(&self) -> f64 {
        self.scale
    }

    pub(super) fn query_shape(&self) -> [usize; 4] {
        [self.batch, self.heads, self.query_len, self.head_size]
    }

    pub(super) fn key_shape(&self) -> [usize; 4] {
        [self.batch, self.key_heads, self.key_len, self.head_size]
    }

    pub(super) fn check<T: Float>(&self) -> Result<()> {
        let Self { heads, key_heads, scale, .. } = self;
        let reason = if !heads.is_multiple_of(*key_heads) {
            format!("`key_heads` is {key_heads}, but must divide the {heads} heads")
        } else if !scale.cast::<T>().is_finite() {
            format!("`scale` is {scale}, but must be finite in {}", std::any::type_name::<T>())
        } else {
            return Ok(());
        };
        Err(Error::invalid_argument("attention", reason))
    }

    /// The sizes must be those of buffers, with at least one query.
    pub(super) fn problem<T: Float>(&self) -> Problem<T> {
        let Self { query_len, key_len, head_size, .. } = *self;
        let first_sees = match self.mask {
            AttentionMask::None => key_len as isize,
            AttentionMask::Causal => 1,
            AttentionMask::CausalFromEnd => key_len as isize - query_len as isize + 1,
        };
        let (heads, sharing) = (self.batch * self.heads, self.heads / self.key_heads);

        let Extended { significand, exponent } = Extended::of(self.scale).times(Extended::of(LOG2_E));
        let extended_scale = Extended::<T>::new(significand.cast(), exponent);
        let scale = extended_scale.narrow();
        let magnifies_underflow = scale.abs() * T::MIN_POSITIVE * head_size.cast() >= T::ONE;
        let scale = if magnifies_underflow { T::NAN } else { scale };
        let dense = |[_, heads, len, size]: [usize; 4]| Rows {
            start: 0,
            batch: heads * len * size,
            head: len * size,
            pitch: size,
        };
        let (query, key) = (dense(self.query_shape()), dense(self.key_shape()));
        Problem {
            heads,
            batch_heads: self.heads,
            sharing,
            query_len,
            key_len,
            head_size,
            first_sees,
            counts_from_end: self.mask == AttentionMask::CausalFromEnd,
            query,
            key,
            value: key,
            out: query,
            scale,
            extended_scale,
        }
    }
}

/// Where the rows of queries, keys, values or results lie: the first, and the distances to that of the next sequence, of the
/// next head and of the next position.
#[derive(Clone, Copy, ClType)]
pub(super) struct Rows {
    pub start: usize,
    pub batch: usize,
    pub head: usize,
    pub pitch: usize,
}

impl Rows {
    /// Distances that are never taken become ones that suit every kernel.
    pub fn of<T>(view: Shaped<'_, T, 4>) -> Self {
        let (layout, size) = (view.into_parts().1, view.shape()[3]);
        let [batch, head, pitch] =
            [0, 1, 2].map(|axis| if layout.shape[axis] > 1 { layout.strides[axis] } else { size });
        if view.is_empty() {
            Self { start: 0, batch: 0, head: 0, pitch: size }
        } else {
            Self { start: layout.start, batch, head, pitch }
        }
    }
}

#[derive(Clone, Copy, ClType)]
pub(super) struct Problem<T> {
    /// In all batches together.
    pub heads: usize,
    /// In one sequence.
    pub batch_heads: usize,
    /// The heads of queries for each head of keys.
    pub sharing: usize,
    pub query_len: usize,
    pub key_len: usize,
    pub head_size: usize,
    /// How many keys the first query sees, which may be less than none.
    pub first_sees: isize,
    /// Whether that shrinks with a sequence's length.
    pub counts_from_end: bool,
    pub query: Rows,
    pub key: Rows,
    pub value: Rows,
    pub out: Rows,
    /// For powers of 2, which a GPU has an instruction for. It is NaN if it is so large that the underflow of a dot
    /// product in `T` would matter, which sends every query to the [`fallback`](super::fallback).
    pub scale: T,
    pub extended_scale: Extended<T>,
}

impl<T> Problem<T> {
    /// With the layouts of these queries, keys, values and results.
    pub fn on_views<E>(self, views: [Shaped<'_, E, 4>; 4]) -> Self {
        let [query, key, value, out] = views.map(Rows::of);
        Self { query, key, value, out, ..self }
    }

    /// Whether every row that is read starts and ends at a multiple of so many elements.
    pub fn is_aligned_to(&self, elements: usize) -> bool {
        let sizes = [self.query, self.key, self.value].map(|rows| [rows.start, rows.batch, rows.head, rows.pitch]);
        sizes.as_flattened().iter().chain([&self.head_size]).all(|size| size.is_multiple_of(elements))
    }
}

#[cl_fn]
impl<T: Float> Problem<T> {
    /// With the length of a head's own sequence, unless `key_lens` is empty.
    pub fn of_head(self, key_lens: &[u32], head: usize) -> Self {
        let key_len = key_lens.get(head / self.batch_heads).map_or(self.key_len, |len| *len as usize);
        assert!(key_len <= self.key_len, "a length in `key_lens` is greater than the number of keys");
        let unused = if self.counts_from_end { (self.key_len - key_len) as isize } else { 0 };
        Self { key_len, first_sees: self.first_sees - unused, ..self }
    }

    /// The first query that sees this key, if any does.
    pub fn first_to_see(self, key: usize) -> usize {
        (key as isize + 1 - self.first_sees).max(0) as usize
    }

    /// How many keys a query sees. They are the first ones.
    pub fn seen_by(self, query: usize) -> usize {
        ((self.first_sees + query as isize).max(0) as usize).min(self.key_len)
    }

    /// Where the rows start that a head of queries uses, if `sharing` heads use the same.
    pub fn start_of(self, rows: Rows, head: usize, sharing: usize) -> usize {
        rows.start + head / self.batch_heads * rows.batch + head % self.batch_heads / sharing * rows.head
    }

    pub fn out_start(self, head: usize, row: usize) -> usize {
        self.start_of(self.out, head, 1) + row * self.out.pitch
    }

    /// From the first element of `len` rows to the last.
    fn rows<E>(self, all: &[E], start: usize, len: usize, pitch: usize) -> &[E] {
        &all[start..][..if len == 0 { 0 } else { (len - 1) * pitch + self.head_size }]
    }

    /// A head's part of the queries.
    pub fn queries<E>(self, all: &[E], head: usize) -> &[E] {
        self.rows(all, self.start_of(self.query, head, 1), self.query_len, self.query.pitch)
    }

    /// The keys that a head of queries uses.
    pub fn keys<E>(self, all: &[E], head: usize) -> &[E] {
        self.rows(all, self.start_of(self.key, head, self.sharing), self.key_len, self.key.pitch)
    }

    pub fn values<E>(self, all: &[E], head: usize) -> &[E] {
        self.rows(all, self.start_of(self.value, head, self.sharing), self.key_len, self.value.pitch)
    }
}
