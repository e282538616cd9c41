//! Random numbers from Philox4x32-10, the counter-based generator of Salmon, Moraes, Dror and Shaw (2011).

use std::ops::Range;

use crate::prelude::*;
use crate::{Error, Result};

/// A generator for kernels and the host. It needs no memory: each work-item makes its own, with a stream of its own.
///
/// Its integers and uniform draws have the same bits on every device.
#[derive(Clone, Copy, Debug, ClType)]
pub struct Philox {
    key: [u32; 2],
    stream: u64,
    next_block: u64,
    /// The next word is first.
    words: [u32; 4],
    words_left: u32,
}

/// `f32` or `f64`, as a generator draws them.
#[cl_fn]
pub trait RandomFloat: Float {
    /// A full turn in radians.
    #[doc(hidden)]
    const TURN: Self;

    #[doc(hidden)]
    fn draw(generator: &mut Philox) -> Self;
}

#[cl_fn]
impl RandomFloat for f32 {
    const TURN: f32 = std::f32::consts::TAU;

    fn draw(generator: &mut Philox) -> f32 {
        (generator.next_u32() >> 8) as f32 * (f32::EPSILON / 2.0)
    }
}

#[cl_fn]
impl RandomFloat for f64 {
    const TURN: f64 = std::f64::consts::TAU;

    fn draw(generator: &mut Philox) -> f64 {
        (generator.next_u64() >> 11) as f64 * (f64::EPSILON / 2.0)
    }
}

#[cl_fn]
impl Philox {
    /// The seed is the key. The stream is the upper half of the counter, and the lower half counts blocks from 0.
    pub fn new(seed: u64, stream: u64) -> Self {
        Self { key: [seed as u32, (seed >> 32) as u32], stream, next_block: 0, words: [0; 4], words_left: 0 }
    }

    /// The generator as it is after so many blocks of four words.
    #[must_use]
    pub fn at_block(self, block: u64) -> Self {
        Self { next_block: block, words_left: 0, ..self }
    }

    /// The four words for a key and a counter.
    pub fn block(mut key: [u32; 2], mut counter: [u32; 4]) -> [u32; 4] {
        #[unroll]
        for _ in 0..10 {
            let (first, second) = (0xD251_1F53 * u64::from(counter[0]), 0xCD9E_8D57 * u64::from(counter[2]));
            let (first_high, second_high) = ((first >> 32) as u32, (second >> 32) as u32);
            counter =
                [second_high ^ counter[1] ^ key[0], second as u32, first_high ^ counter[3] ^ key[1], first as u32];
            key = [key[0].wrapping_add(0x9E37_79B9), key[1].wrapping_add(0xBB67_AE85)];
        }
        counter
    }

    /// The next word.
    pub fn next_u32(&mut self) -> u32 {
        if self.words_left == 0 {
            let (block, stream) = (self.next_block, self.stream);
            self.words =
                Self::block(self.key, [block as u32, (block >> 32) as u32, stream as u32, (stream >> 32) as u32]);
            (self.next_block, self.words_left) = (block.wrapping_add(1), 4);
        }
        let [word, second, third, fourth] = self.words;
        (self.words, self.words_left) = ([second, third, fourth, 0], self.words_left - 1);
        word
    }

    /// The next two words, of which the first is the lower.
    pub fn next_u64(&mut self) -> u64 {
        let low = u64::from(self.next_u32());
        u64::from(self.next_u32()) << 32 | low
    }

    /// Each integer below `bound` with the same chance. A bound of 0 is a fault.
    #[track_caller]
    pub fn below(&mut self, bound: u64) -> u64 {
        assert!(bound > 0, "no integer is below 0");
        // The low products that would make some results likelier than others are drawn again.
        loop {
            let (low, high) = self.next_u64().carrying_mul(bound, 0);
            if low >= bound || low >= bound.wrapping_neg() % bound {
                return high;
            }
        }
    }

    /// Uniform from 0 to just below 1, with 24 or 53 random bits.
    pub fn uniform<T: RandomFloat>(&mut self) -> T {
        T::draw(self)
    }

    /// Two independent draws of the standard normal distribution, by the method of Box and Muller.
    pub fn normal_pair<T: RandomFloat>(&mut self) -> [T; 2] {
        let two = T::ONE + T::ONE;
        let radius = (-two * (T::ONE - self.uniform::<T>()).ln()).sqrt();
        let angle = (self.uniform::<T>() - two.recip()) * T::TURN;
        [radius * angle.cos(), radius * angle.sin()]
    }

    /// One draw of the standard normal distribution.
    pub fn normal<T: RandomFloat>(&mut self) -> T {
        self.normal_pair::<T>()[0]
    }
}

/// Fills `out` with `low + (high - low) * u`, for the uniform draws `u` of `Philox::new(seed, 0)` in their order.
pub fn fill_uniform<T: RandomFloat>(queue: &Queue, out: &mut Buffer<T>, seed: u64, low: T, high: T) -> Result<()> {
    let _name = queue.named("fill_uniform");
    queue.overwrite_with(out, |out| draw_uniform(queue, out, seed, low, high - low))
}

/// Fills `out` with normal draws of this mean and standard deviation, from the pairs of `Philox::new(seed, 0)`.
pub fn fill_normal<T: RandomFloat>(queue: &Queue, out: &mut Buffer<T>, seed: u64, mean: T, deviation: T) -> Result<()> {
    let _name = queue.named("fill_normal");
    queue.overwrite_with(out, |out| draw_normal(queue, out, seed, mean, deviation))
}

/// Fills `out` with integers of a range, each with the same chance. Element `i` is from `Philox::new(seed, i)`.
///
/// # Errors
/// [`Error::InvalidArgument`] if the range is empty, or has 2^64 integers or more.
pub fn fill_integers<T: Num + Ord>(queue: &Queue, out: &mut Buffer<T>, seed: u64, range: Range<T>) -> Result<()> {
    let _name = queue.named("fill_integers");
    match u64::try_from(range.end.cast::<u128>().wrapping_sub(range.start.cast())) {
        Ok(count) if !range.is_empty() => draw_integers(queue, out, seed, range.start, count),
        _ => Err(Error::invalid_argument("fill_integers", format!("{range:?} must hold 1 to 2^64 - 1 integers"))),
    }
}

/// The generator at a work-item's four elements.
#[cl_fn]
fn own_generator<T: RandomFloat>(seed: u64) -> Philox {
    Philox::new(seed, 0).at_block((global_id(0) * size_of::<T>() / 4) as u64)
}

#[cl_fn]
fn store_four<T: RandomFloat>(out: &mut [T], values: [T; 4]) {
    let first = 4 * global_id(0);
    if first + 4 <= out.len() {
        Vector::from_array(values).store(out, first);
    } else {
        out[first..].iter_mut().zip(values).for_each(|(place, value)| *place = value);
    }
}

#[cl_kernel(grid = out.len().div_ceil(4), link_late)]
fn draw_uniform<T: RandomFloat>(out: &mut [T], seed: u64, low: T, width: T) {
    let mut generator = own_generator::<T>(seed);
    let draws: [T; 4] = [generator.uniform(), generator.uniform(), generator.uniform(), generator.uniform()];
    store_four(out, draws.map(|draw| low + width * draw));
}

#[cl_kernel(grid = out.len().div_ceil(4), fast_math, link_late)]
fn draw_normal<T: RandomFloat>(out: &mut [T], seed: u64, mean: T, deviation: T) {
    let mut generator = own_generator::<T>(seed);
    let ([a, b], [c, d]) = (generator.normal_pair::<T>(), generator.normal_pair::<T>());
    store_four(out, [a, b, c, d].map(|draw| mean + deviation * draw));
}

#[cl_kernel(link_late)]
fn draw_integers<T: Num>(out: &mut T, seed: u64, start: T, count: u64) {
    let offset = Philox::new(seed, global_id(0) as u64).below(count);
    *out = start.cast::<u128>().wrapping_add(offset.into()).cast();
}
