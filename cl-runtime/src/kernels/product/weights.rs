//! The formats that a linear layer's weights can have.

use std::array;

use crate::NumElement;
use crate::prelude::*;

/// A block of neighbouring weights in a row, which a layer sums in `F`. A plain number is a block of one.
///
/// For a format of your own, put `#[cl_fn]` on an `impl` of this for a type with `#[derive(ClType)]`.
#[cl_fn]
pub trait Weights<F: Float>: Element {
    /// The weights in a block.
    const LEN: usize;

    /// Weight number `at`, before it is scaled. Where speed matters, `at` is a constant.
    fn unscaled(self, at: usize) -> F;

    /// What all of the block's weights are multiplied by.
    fn scale(self) -> F {
        F::ONE
    }
}

#[cl_fn]
impl<F: Float, T: NumElement<Wide = F>> Weights<F> for T {
    const LEN: usize = 1;

    #[inline]
    fn unscaled(self, _: usize) -> F {
        self.to_wide()
    }
}

/// Weight number `col` of the row whose blocks lie `step` apart from `start` on.
#[cl_fn]
pub(super) fn in_row<F: Float, W: Weights<F>>(blocks: &[W], start: usize, step: usize, col: usize) -> F {
    let block = blocks[start + col / W::LEN * step];
    block.unscaled(col % W::LEN) * block.scale()
}

/// 2^23. An integer below that, put in its low bits, is added to it exactly. A GPU converts an integer far more slowly.
const MAGIC: f32 = 8_388_608.0;

macro_rules! blocks {
    ($($name:ident $bits:literal $words:literal $bytes:literal;)*) => {$(
        #[doc = concat!("32 weights of ", $bits, " bits each with one scale, in ", $bytes, " bytes.")]
        #[derive(Clone, Copy, Debug, PartialEq, ClType)]
        pub struct $name {
            scale: f32,
            /// From the low bits up. Each level has half of the range added.
            levels: [u32; $words],
        }

        impl $name {
            /// The nearest multiples of a scale at which the largest weight is the last level. A NaN or an infinity makes NaN
            /// of the whole block.
            pub fn new(weights: [f32; 32]) -> Self {
                let largest = weights.into_iter().map(f32::abs).max_by(f32::total_cmp).unwrap_or(0.0);
                let most = ((1 << ($bits - 1)) - 1) as f32;
                let scale = if largest.is_finite() { largest / most } else { f32::NAN };
                let level = |weight: f32| ((weight / scale).round().clamp(-most, most) as i32 + (1 << ($bits - 1))) as u32;
                let word = |at: usize| weights[at * 32 / $bits..][..32 / $bits].iter().rfold(0, |word, weight| word << $bits | level(*weight));
                Self { scale, levels: array::from_fn(word) }
            }
        }

        #[cl_fn]
        impl Weights<f32> for $name {
            const LEN: usize = 32;

            #[inline]
            fn unscaled(self, at: usize) -> f32 {
                let level = self.levels[at % 32 * $bits / 32] >> (at * $bits % 32) & ((1 << $bits) - 1);
                f32::from_bits(MAGIC.to_bits() | level) - (MAGIC + (1u32 << ($bits - 1)) as f32)
            }

            #[inline]
            fn scale(self) -> f32 {
                self.scale
            }
        }
    )*};
}

blocks! {
    Block8 8 8 36;
    Block4 4 4 20;
}
