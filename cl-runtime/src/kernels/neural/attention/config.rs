//! The sizes and settings of attention, as the caller gives them and as the kernels take them.

use std::f64::consts::LOG2_E;

use crate::kernels::neural::extended::Extended;
use crate::prelude::*;
use crate::{Error, Result};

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
        Problem { heads, sharing, query_len, key_len, head_size, first_sees, scale, extended_scale }
    }
}

#[derive(Clone, Copy, ClType)]
pub(super) struct Problem<T> {
    /// In all batches together.
    pub heads: usize,
    /// The heads of queries for each head of keys.
    pub sharing: usize,
    pub query_len: usize,
    pub key_len: usize,
    pub head_size: usize,
    /// How many keys the first query sees, which may be less than none.
    pub first_sees: isize,
    /// For powers of 2, which a GPU has an instruction for. It is NaN if it is so large that the underflow of a dot
    /// product in `T` would matter, which sends every query to the [`fallback`](super::fallback).
    pub scale: T,
    pub extended_scale: Extended<T>,
}

#[cl_fn]
impl<T: Float> Problem<T> {
    /// How many keys a query sees. They are the first ones.
    pub fn seen_by(self, query: usize) -> usize {
        ((self.first_sees + query as isize).max(0) as usize).min(self.key_len)
    }

    /// A head's part of the queries.
    pub fn queries(self, all: &[T], head: usize) -> &[T] {
        &all[head * self.query_len * self.head_size..][..self.query_len * self.head_size]
    }

    /// The keys, or the values, that a head of queries uses.
    pub fn keys(self, all: &[T], head: usize) -> &[T] {
        &all[head / self.sharing * self.key_len * self.head_size..][..self.key_len * self.head_size]
    }
}
