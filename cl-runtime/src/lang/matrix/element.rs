//! The numbers that tensor cores multiply.

use bytemuck::{Pod, Zeroable};

use crate::{ClType, Element, cl_fn};

/// How the hardware reads an element.
pub enum Format {
    F16,
    Bf16,
    Tf32,
}

pub trait Sealed {
    const FORMAT: Format;
}

/// What a [`Tile`](crate::Tile) holds: [`Tf32`], and with the feature `half`, `f16` and `bf16`.
#[cl_fn]
pub trait MatrixElement: Element + Sealed {
    /// The same number, exactly.
    fn widen(self) -> f32;
    /// The nearest one, and the even one of two.
    fn narrow(value: f32) -> Self;
}

/// An `f32` of which only 11 significant bits count. Any `f32`'s bytes are one, rounded toward zero.
#[derive(Clone, Copy, Debug, Default, ClType)]
#[repr(transparent)]
pub struct Tf32 {
    bits: u32,
}

// SAFETY: it is a transparent wrapper of a `u32`.
unsafe impl Zeroable for Tf32 {}

// SAFETY: it is a transparent wrapper of a `u32`.
unsafe impl Pod for Tf32 {}

const IGNORED_BITS: u32 = 0x1fff;

impl Sealed for Tf32 {
    const FORMAT: Format = Format::Tf32;
}

#[cl_fn]
impl MatrixElement for Tf32 {
    #[inline]
    fn widen(self) -> f32 {
        f32::from_bits(self.bits & !IGNORED_BITS)
    }

    #[inline]
    fn narrow(value: f32) -> Self {
        let bits = value.to_bits();
        let rounded = bits.wrapping_add(IGNORED_BITS / 2).wrapping_add(bits >> 13 & 1);
        Self { bits: (if value.is_nan() { bits | 0x40_0000 } else { rounded }) & !IGNORED_BITS }
    }
}

#[cfg(feature = "half")]
mod halves {
    use half::{bf16, f16};

    use super::{Format, MatrixElement, Sealed, cl_fn};

    macro_rules! halves {
        ($($ty:ident $format:ident)*) => {$(
            impl Sealed for $ty {
                const FORMAT: Format = Format::$format;
            }

            #[cl_fn]
            impl MatrixElement for $ty {
                #[inline]
                fn widen(self) -> f32 {
                    self.to_f32()
                }

                #[inline]
                fn narrow(value: f32) -> Self {
                    $ty::from_f32(value)
                }
            }
        )*};
    }
    halves!(f16 F16 bf16 Bf16);
}
