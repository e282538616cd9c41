//! Type variables, and the ways to tie one to a type. Only the `const fn`s here are ever called.

use std::marker::PhantomData;

use crate::compiler::ir::ClType;
use crate::compiler::ir::Constant;

pub struct TypeVar<T: ?Sized>(PhantomData<*const T>);

impl<T: ?Sized> Copy for TypeVar<T> {}

impl<T: ?Sized> Clone for TypeVar<T> {
    fn clone(&self) -> Self {
        *self
    }
}

/// `!`, which stable Rust can name only as a result.
pub type Never = <fn() -> ! as Returns>::Output;

pub trait Returns {
    type Output;
}

impl<R> Returns for fn() -> R {
    type Output = R;
}

impl<T: ?Sized> TypeVar<T> {
    pub const NEW: Self = Self(PhantomData);
}

/// A tuple of type variables.
pub trait TypeVars {
    const NEW: Self;
}

macro_rules! type_vars {
    ($($ty:ident)*) => {
        impl<$($ty: ?Sized),*> TypeVars for ($(TypeVar<$ty>,)*) {
            const NEW: Self = ($(TypeVar::<$ty>::NEW,)*);
        }

        /// Lets rustc know the tuple's fields.
        pub const fn open<$($ty: ?Sized),*>(_: ($(TypeVar<$ty>,)*)) {}
    };
}
type_vars!(A B C D E F G H I J K L M N O P);

pub const fn borrowed_constant<T: ClType>(name: &'static str, _: TypeVar<T>, value: &'static T) -> Constant {
    Constant::borrowed(name, value)
}

pub const fn copied_constant<T: ClType>(name: &'static str, _: TypeVar<T>, value: T) -> Constant {
    let constant = Constant::copied(name, &value);
    std::mem::forget(value);
    constant
}

pub fn annotate<T: ?Sized>(_: TypeVar<T>) {}

pub fn tie<T: ?Sized>(_: TypeVar<T>, _: &T) -> bool {
    true
}

pub fn is<T>(_: TypeVar<T>, value: T) -> T {
    value
}

pub fn at<'a, T: ?Sized>(_: TypeVar<T>, _: &T) -> &'a mut T {
    diverge()
}

pub fn borrowed<'a, T: ?Sized>(_: TypeVar<T>) -> &'a T {
    diverge()
}

pub fn value<T>(_: TypeVar<T>) -> T {
    diverge()
}

pub fn returns<T>(_: TypeVar<T>, _: T) -> ! {
    diverge()
}

/// The library indexes only by numbers, and has no copy for the host that would give a literal its type.
pub fn index(position: usize) -> usize {
    position
}

pub fn diverge() -> ! {
    unreachable!("a witness is never run")
}

pub fn local_memory<'a, T: ?Sized>(_: TypeVar<T>) -> &'a mut T {
    diverge()
}
