//! What a [`Vector`] does lane by lane. It is plain marked code, which the host and a device both run.

use crate::{Float, Lanes, Num, Vector, VectorWidth, cl_fn};

macro_rules! comparisons {
    ($($name:ident $operator:tt)*) => {
        #[cl_fn]
        impl<T: Num, const N: usize> Vector<T, N>
        where
            Lanes<N>: VectorWidth,
        {
            $(
                #[doc = concat!("`self ", stringify!($operator), " other` in each lane, for [`Self::select`].")]
                pub fn $name(self, other: Self) -> [bool; N] {
                    std::array::from_fn(|lane| self[lane] $operator other[lane])
                }
            )*
        }
    };
}
comparisons!(lanes_eq == lanes_ne != lanes_lt < lanes_le <= lanes_gt > lanes_ge >=);

#[cl_fn]
impl<T: Num, const N: usize> Vector<T, N>
where
    Lanes<N>: VectorWidth,
{
    /// `change` of each lane.
    pub fn map<U: Num>(self, change: impl Fn(T) -> U) -> Vector<U, N> {
        Vector::from_array(std::array::from_fn(|lane| change(self[lane])))
    }

    /// `as U` in each lane.
    pub fn cast<U: Num>(self) -> Vector<U, N> {
        self.map(|value| value.cast::<U>())
    }

    /// The lanes of `chosen` where `mask` is true, and those of `other` elsewhere.
    pub fn select(mask: [bool; N], chosen: Self, other: Self) -> Self {
        Self::from_array(std::array::from_fn(|lane| if mask[lane] { chosen[lane] } else { other[lane] }))
    }

    /// The lesser in each lane. It is NaN only if both are.
    #[must_use]
    pub fn min(self, other: Self) -> Self {
        Self::from_array(std::array::from_fn(|lane| super::subgroup::lesser(self[lane], other[lane])))
    }

    /// The greater in each lane. It is NaN only if both are.
    #[must_use]
    pub fn max(self, other: Self) -> Self {
        Self::from_array(std::array::from_fn(|lane| super::subgroup::greater(self[lane], other[lane])))
    }
}

macro_rules! float_functions {
    ($($unary:ident)*; $($binary:ident)*) => {
        #[cl_fn]
        impl<T: Float, const N: usize> Vector<T, N>
        where
            Lanes<N>: VectorWidth,
        {
            $(
                #[doc = concat!("[`f32::", stringify!($unary), "`] in each lane.")]
                #[must_use]
                pub fn $unary(self) -> Self {
                    self.map(|value| value.$unary())
                }
            )*
            $(
                #[doc = concat!("[`f32::", stringify!($binary), "`] in each lane.")]
                #[must_use]
                pub fn $binary(self, other: Self) -> Self {
                    Self::from_array(std::array::from_fn(|lane| self[lane].$binary(other[lane])))
                }
            )*
        }
    };
}
float_functions!(abs signum recip sqrt floor ceil round trunc fract exp exp2 ln log2 sin cos tan tanh; powf copysign atan2);
