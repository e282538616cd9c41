//! `From`, `Into`, `Default`, `Clone`, and the functions of `mem`, `ptr` and `hint`.

use std::marker::PhantomData;

use cl_macros::builtin;

use super::operators::builtin_function;
use super::{Cast, ClType, Num, mirror};
use crate::compiler::ir::Function;
use crate::compiler::witness::{Call, Callee, Derivable};

#[builtin]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot convert `{T}` to `{Self}`",
    note = "put `#[cl_fn]` on the `From` impl"
)]
pub trait From<T>: Sized {
    fn from(value: T) -> Self;
}

#[builtin]
impl<T> mirror::From<T> for T {
    fn from(value: T) -> T {
        value
    }
}

/// Between numbers, every `From` is a cast.
macro_rules! casts {
    ($($from:ty => $($to:ty)*;)*) => {$($(
        impl From<$from> for $to {
            fn from_marked_with_cl_fn(_: $from) -> Call<Self, impl Callee> {
                Call::<Self, Cast<$from, Self>>::NAMED
            }
        }
    )*)*};
}

casts! {
    bool => u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64;
    u8 => u16 u32 u64 u128 usize i16 i32 i64 i128 isize f32 f64 char;
    u16 => u32 u64 u128 usize i32 i64 i128 f32 f64;
    u32 => u64 u128 i64 i128 f64;
    u64 => u128 i128;
    i8 => i16 i32 i64 i128 isize f32 f64;
    i16 => i32 i64 i128 isize f32 f64;
    i32 => i64 i128 f64;
    i64 => i128;
    f32 => f64;
    char => u32 u64 u128;
}

pub trait Into<U>: Sized {
    fn into_marked_with_cl_fn(self) -> Call<U, impl Callee>;
}

impl<T: ClType, U: From<T>> Into<U> for T {
    fn into_marked_with_cl_fn(self) -> Call<U, impl Callee> {
        U::from_marked_with_cl_fn(self)
    }
}

macro_rules! borrows {
    ($($name:ident $method:ident [$($mutability:tt)?];)*) => {$(
        #[builtin]
        #[diagnostic::on_unimplemented(message = "a kernel cannot borrow `{Self}` as `{T}`", note = "put `#[cl_fn]` on the impl")]
        pub trait $name<T: ?Sized>: ClType {
            fn $method(&$($mutability)? self) -> &$($mutability)? T;
        }

        #[builtin]
        impl<T> mirror::$name<[T]> for [T] {
            fn $method(&$($mutability)? self) -> &$($mutability)? [T] {
                self
            }
        }

        #[builtin]
        impl<T, const N: usize> mirror::$name<[T]> for [T; N] {
            fn $method(&$($mutability)? self) -> &$($mutability)? [T] {
                self
            }
        }

        #[builtin]
        impl<U: ?Sized, T: mirror::$name<U> + ?Sized> mirror::$name<U> for &$($mutability)? T {
            fn $method(&$($mutability)? self) -> &$($mutability)? U {
                T::$method(&$($mutability)? **self)
            }
        }
    )*};
}
borrows!(AsRef as_ref []; AsMut as_mut [mut];);

#[builtin]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot make a default `{Self}`",
    note = "derive `Default` beside `ClType`, or put `#[cl_fn]` on its `impl`"
)]
pub trait Default: Sized {
    fn default() -> Self;
}

#[builtin]
impl<T: Num> mirror::Default for T {
    fn default() -> T {
        T::ZERO
    }
}

#[builtin]
impl mirror::Default for bool {
    fn default() -> bool {
        false
    }
}

#[builtin]
impl<T> mirror::Default for Option<T> {
    fn default() -> Self {
        None
    }
}

#[builtin]
impl<T: ?Sized> mirror::Default for PhantomData<T> {
    #[c(Zero)]
    fn default() -> Self {
        "return ($(())){0};"
    }
}

#[builtin]
impl<T: mirror::Default, const N: usize> mirror::Default for [T; N] {
    fn default() -> Self {
        super::array::from_fn(default_at::<T>)
    }
}

#[builtin]
fn default_at<T: mirror::Default>(_: usize) -> T {
    T::default()
}

macro_rules! tuples {
    ($(($($part:ident)*))*) => {$(
        #[builtin]
        impl<$($part: mirror::Default),*> mirror::Default for ($($part,)*) {
            fn default() -> Self {
                ($($part::default(),)*)
            }
        }
    )*};
}
tuples!(() (A) (A B) (A B C) (A B C D));

/// Tells a derive whether its type is `Copy`. rustc takes the inherent constant where its bound holds.
pub struct CopyProbe<T>(PhantomData<T>);

pub trait NotCopy {
    const IS_COPY: bool = false;
}

impl<T> NotCopy for CopyProbe<T> {}

impl<T: Copy> CopyProbe<T> {
    pub const IS_COPY: bool = true;
}

/// A device copies. [`ClType::CLONE_IS_A_COPY`] refuses the types whose `clone` may do more.
pub trait CloneMethod: ClType + Clone {
    fn clone_marked_with_cl_fn(&self) -> Call<Self, Copying<Self>, Derivable<Self>> {
        Call::NAMED
    }
}

impl<T: ClType + Clone> CloneMethod for T {}

pub struct Copying<T>(PhantomData<T>);

impl<T: ClType> Callee for Copying<T> {
    const FUNCTION: &'static Function = {
        let () = T::CLONE_IS_A_COPY;
        builtin_function!(copy<T>)
    };
}

#[builtin]
fn copy<T>(original: &T) -> T {
    *original
}

#[builtin(host = std::mem::replace)]
pub fn replace<T>(place: &mut T, value: T) -> T {
    let old = *place;
    *place = value;
    old
}

#[builtin(host = std::mem::swap)]
pub fn swap<T>(a: &mut T, b: &mut T) {
    *b = replace(a, *b);
}

#[builtin(host = std::mem::take)]
pub fn take<T: std::default::Default>(place: &mut T) -> T {
    replace(place, T::default())
}

#[builtin(host = std::convert::identity)]
pub fn identity<T>(value: T) -> T {
    value
}

#[builtin(host = std::hint::black_box)]
pub fn black_box<T>(value: T) -> T {
    value
}

/// A kernel has no raw pointers, so these two take the reference that Rust would turn into one.
#[builtin(host = std::ptr::read)]
pub fn read<T>(source: &T) -> T {
    *source
}

#[builtin(host = std::ptr::read_volatile)]
pub fn read_volatile<T>(source: &T) -> T {
    *source
}
