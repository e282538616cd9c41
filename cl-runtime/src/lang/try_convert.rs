//! `TryFrom` and `TryInto`: between integers, and from slices to arrays.

use std::array::TryFromSliceError;
use std::convert::{Infallible, TryFrom as Standard};
use std::num::TryFromIntError;

use cl_macros::builtin;

use super::array::blank;
use super::integer::is_negative;
use super::number::Integer;
use super::slice::chunk;
use super::{ClType, mirror};
use crate::compiler::ir::Type;
use crate::compiler::witness::{Call, Callee};

macro_rules! errors {
    ($($ty:ty)*) => {$(
        // SAFETY: it has the size of the host's, and a kernel can see nothing inside it.
        unsafe impl ClType for $ty {
            const TYPE: &'static Type = &Type::structure("Error", size_of::<Self>(), &[]);
        }
    )*};
}
errors!(Infallible TryFromIntError TryFromSliceError);

#[builtin]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot try to convert `{T}` to `{Self}`",
    note = "put `#[cl_fn]` on the `TryFrom` impl"
)]
pub trait TryFrom<T>: Standard<T> {
    fn try_from(value: T) -> Result<Self, <Self as Standard<T>>::Error>;
}

pub trait TryInto<U: Standard<Self>>: Sized {
    fn try_into_marked_with_cl_fn(self) -> Call<Result<U, U::Error>, impl Callee>;
}

impl<T: ClType, U: TryFrom<T>> TryInto<U> for T {
    fn try_into_marked_with_cl_fn(self) -> Call<Result<U, U::Error>, impl Callee> {
        U::try_from_marked_with_cl_fn(self)
    }
}

#[builtin]
impl<T: Integer, U: Integer + Standard<T, Error: ClType>> mirror::TryFrom<T> for U {
    fn try_from(value: T) -> Result<U, <U as Standard<T>>::Error> {
        let cast = value.cast::<U>();
        if cast.cast::<T>() == value && is_negative(cast) == is_negative(value) { Ok(cast) } else { Err(blank()) }
    }
}

macro_rules! arrays {
    ($($lifetime:lifetime [$($mutability:tt)?];)*) => {$(
        #[builtin]
        impl<$lifetime, T: Copy, const N: usize> mirror::TryFrom<&$lifetime $($mutability)? [T]> for [T; N] {
            fn try_from(slice: &$lifetime $($mutability)? [T]) -> Result<Self, TryFromSliceError> {
                if slice.len() == N { Ok(*chunk::<_, &[T; N]>(&*slice, 0)) } else { Err(blank()) }
            }
        }

        #[builtin]
        impl<$lifetime, T, const N: usize> mirror::TryFrom<&$lifetime $($mutability)? [T]> for &$lifetime $($mutability)? [T; N] {
            fn try_from(slice: &$lifetime $($mutability)? [T]) -> Result<Self, TryFromSliceError> {
                if slice.len() == N { Ok(chunk(slice, 0)) } else { Err(blank()) }
            }
        }
    )*};
}
arrays!('a []; 'a [mut];);
