//! Short vectors, as the host runs them.

use std::array::from_fn;
use std::ops::{
    Add, AddAssign, BitAnd, BitOr, BitXor, Div, DivAssign, Index, IndexMut, Mul, MulAssign, Neg, Shl, Shr, Sub,
    SubAssign,
};

use bytemuck::{Pod, Zeroable};

use super::number::Integer;
use crate::host::races;
use crate::{Float, Num, NumElement};

/// `N` numbers that a device loads, stores and computes with together. `N` is 2, 4, 8 or 16.
///
/// Operators work lane by lane, with another vector or with one number for all lanes. Integer lanes wrap.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(transparent)]
pub struct Vector<T, const N: usize>([T; N]);

/// A number of lanes as a type, for the bound `Lanes<N>: VectorWidth`.
#[derive(Debug)]
pub struct Lanes<const N: usize>;

/// Holds of the widths that a [`Vector`] can have.
#[diagnostic::on_unimplemented(message = "a `Vector` has 2, 4, 8 or 16 lanes")]
pub trait VectorWidth: Sealed {}

pub trait Sealed {}

macro_rules! widths {
    ($($lanes:literal)*) => { $(impl Sealed for Lanes<$lanes> {} impl VectorWidth for Lanes<$lanes> {})* };
}
widths!(2 4 8 16);

// SAFETY: it is a transparent wrapper of an array of `Zeroable`.
unsafe impl<T: NumElement, const N: usize> Zeroable for Vector<T, N> {}

// SAFETY: it is a transparent wrapper of an array of `Pod`.
unsafe impl<T: NumElement, const N: usize> Pod for Vector<T, N> {}

#[track_caller]
fn lanes_at<const N: usize>(len: usize, index: usize) -> std::ops::Range<usize> {
    assert!(len >= N && index <= len - N, "vector out of bounds: the len is {len} but the first index is {index}");
    index..index + N
}

impl<T: NumElement, const N: usize> Vector<T, N>
where
    Lanes<N>: VectorWidth,
{
    /// `value` in every lane.
    pub const fn splat(value: T) -> Self {
        Self([value; N])
    }

    /// The lanes, first to last.
    pub const fn from_array(lanes: [T; N]) -> Self {
        Self(lanes)
    }

    /// The lanes, first to last.
    pub const fn to_array(self) -> [T; N] {
        self.0
    }

    /// `slice[index..index + N]`. A GPU loads it in one access where `N` divides its position in the buffer.
    #[track_caller]
    pub fn load(slice: &[T], index: usize) -> Self {
        let lanes = races::read(&slice[lanes_at::<N>(slice.len(), index)]);
        Self(from_fn(|lane| lanes[lane]))
    }

    /// Writes `slice[index..index + N]`, as wide as [`Self::load`] reads.
    #[track_caller]
    pub fn store(self, slice: &mut [T], index: usize) {
        let lanes = lanes_at::<N>(slice.len(), index);
        races::write(&mut slice[lanes]).copy_from_slice(&self.0);
    }

    /// [`Self::load`], without the check on a device.
    ///
    /// # Safety
    /// `index + N` must be at most `slice.len()`.
    #[track_caller]
    pub unsafe fn load_unchecked(slice: &[T], index: usize) -> Self {
        Self::load(slice, index)
    }

    /// [`Self::store`], without the check on a device.
    ///
    /// # Safety
    /// `index + N` must be at most `slice.len()`.
    #[track_caller]
    pub unsafe fn store_unchecked(self, slice: &mut [T], index: usize) {
        self.store(slice, index);
    }
}

impl<T: Num, const N: usize> Vector<T, N> {
    /// The sum of the lanes, added first to last.
    pub fn sum(self) -> T {
        self.0.into_iter().fold(T::EMPTY_SUM, T::lane_add)
    }
}

impl<T: Float, const N: usize> Vector<T, N> {
    /// `self * factor + term` in each lane, rounded once.
    #[must_use]
    pub fn mul_add(self, factor: Self, term: Self) -> Self {
        Self(from_fn(|lane| self[lane].mul_add(factor[lane], term[lane])))
    }

    /// [`f32::exp2`] in each lane.
    #[must_use]
    pub fn exp2(self) -> Self {
        Self(self.0.map(T::exp2))
    }
}

impl<T, const N: usize> Index<usize> for Vector<T, N> {
    type Output = T;

    #[track_caller]
    fn index(&self, lane: usize) -> &T {
        &self.0[lane]
    }
}

impl<T, const N: usize> IndexMut<usize> for Vector<T, N> {
    #[track_caller]
    fn index_mut(&mut self, lane: usize) -> &mut T {
        &mut self.0[lane]
    }
}

impl<T: Float, const N: usize> Neg for Vector<T, N> {
    type Output = Self;

    fn neg(self) -> Self {
        Self(self.0.map(T::neg))
    }
}

macro_rules! shifts {
    ($($name:ident $method:ident)*) => {$(
        /// The amount is taken modulo a lane's bits.
        impl<T: Integer, const N: usize> $name<u32> for Vector<T, N> {
            type Output = Self;

            fn $method(self, amount: u32) -> Self {
                Self(self.0.map(|lane| lane.$method(amount % T::BITS)))
            }
        }
    )*};
}
shifts!(Shl shl Shr shr);

macro_rules! lanewise {
    ($($name:ident $method:ident $(, $update:ident $update_method:ident)? where [$($bound:tt)*] = $lane:path;)*) => {$(
        impl<T: $($bound)*, const N: usize> $name for Vector<T, N> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self(from_fn(|lane| $lane(self[lane], other[lane])))
            }
        }

        impl<T: $($bound)*, const N: usize> $name<T> for Vector<T, N> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.$method(Self([other; N]))
            }
        }

        $(impl<T: Num, R, const N: usize> $update<R> for Vector<T, N>
        where
            Self: $name<R, Output = Self>,
        {
            fn $update_method(&mut self, other: R) {
                *self = (*self).$method(other);
            }
        })?
    )*};
}

lanewise! {
    Add add, AddAssign add_assign where [Num] = T::lane_add;
    Sub sub, SubAssign sub_assign where [Num] = T::lane_sub;
    Mul mul, MulAssign mul_assign where [Num] = T::lane_mul;
    Div div, DivAssign div_assign where [Float] = T::div;
    BitAnd bitand where [Num + BitAnd<Output = T>] = T::bitand;
    BitOr bitor where [Num + BitOr<Output = T>] = T::bitor;
    BitXor bitxor where [Num + BitXor<Output = T>] = T::bitxor;
}
