//! What a [`Vector`] does lane by lane. It is plain marked code, which the host and a device both run.

use crate::{Float, Lanes, Num, NumElement, Vector, VectorWidth, cl_fn};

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

#[cl_fn]
impl<T: NumElement, const N: usize> Vector<T, N>
where
    Lanes<N>: VectorWidth,
{
    /// Each lane in the type that it is computed in: `f32` for halves.
    pub fn to_wide(self) -> Vector<T::Wide, N> {
        Vector::from_array(std::array::from_fn(|lane| self[lane].to_wide()))
    }

    /// The nearest number in each lane.
    pub fn from_wide(wide: Vector<T::Wide, N>) -> Self {
        Self::from_array(std::array::from_fn(|lane| T::from_wide(wide[lane])))
    }
}

/// As the operators of halves, these compute in `f32` and round.
#[cfg(feature = "half")]
macro_rules! operators_of_halves {
    ($($ty:ty),*) => { $(operators_of_halves!(@each $ty: Add add +, Sub sub -, Mul mul *, Div div /);)* };
    (@each $ty:ty: $($name:ident $method:ident $operator:tt),*) => {$(
        #[cl_fn]
        impl<const N: usize> std::ops::$name for Vector<$ty, N>
        where
            Lanes<N>: VectorWidth,
        {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self::from_wide(self.to_wide() $operator other.to_wide())
            }
        }
    )*};
}
#[cfg(feature = "half")]
operators_of_halves!(half::f16, half::bf16);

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
float_functions!(abs signum recip sqrt floor ceil round trunc fract exp ln log2 sin cos tan tanh; powf copysign atan2);
