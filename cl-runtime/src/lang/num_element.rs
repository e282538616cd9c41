//! Numbers as they are stored, and the type that each is computed in.

use super::{MatrixElement, Tf32};
use crate::{Element, Float, Num, cl_fn};

/// Any [`Num`], and with the feature `half`, `f16` and `bf16`. Those two are computed with as `f32`.
#[cl_fn]
pub trait NumElement: Element + bytemuck::Pod {
    /// The type itself, or `f32` for a half.
    type Wide: Num;
    /// A half itself. For other types it only makes generic code that multiplies halves compile.
    #[doc(hidden)]
    type Factor: MatrixElement;

    /// The same number, exactly.
    fn to_wide(self) -> Self::Wide;
    /// The nearest one, and the even one of two.
    fn from_wide(wide: Self::Wide) -> Self;
}

#[cl_fn]
impl<T: Num> NumElement for T {
    type Wide = T;
    type Factor = Tf32;

    #[inline]
    fn to_wide(self) -> T {
        self
    }

    #[inline]
    fn from_wide(wide: T) -> T {
        wide
    }
}

/// `f32` or `f64`, and with the feature `half`, `f16` or `bf16`.
pub trait FloatElement: NumElement<Wide: Float> {}

impl<T: NumElement<Wide: Float>> FloatElement for T {}

#[cfg(feature = "half")]
macro_rules! halves {
    ($($ty:ty),*) => {$(
        #[cl_fn]
        impl NumElement for $ty {
            type Wide = f32;
            type Factor = Self;

            #[inline]
            fn to_wide(self) -> f32 {
                self.to_f32()
            }

            #[inline]
            fn from_wide(wide: f32) -> Self {
                Self::from_f32(wide)
            }
        }
    )*};
}
#[cfg(feature = "half")]
halves!(half::f16, half::bf16);
