//! Closures that host code writes with `cl_closure!` and passes to a kernel.

use std::marker::PhantomData;
use std::ops::Deref;

use super::{ClosureText, Code, Tree, TypeVar, Written, diverge};
use crate::compiler::ir::ClType;
use crate::compiler::ir::Type;

/// What [`cl_closure!`](crate::cl_closure) gives, and `launch` takes where a kernel's parameter has an `Fn` bound.
///
/// It derefs to the plain closure, so host code can call it, and a bound names its signature as
/// `Closure<Target: Fn(f32) -> f32>`. It is not for implementing by hand.
#[diagnostic::on_unimplemented(
    message = "a kernel can take a closure only from `cl_closure!`",
    label = "not translated for a device",
    note = "write `cl_closure!(|x| ..)`; a function that passes one on takes `impl Closure<Target: Fn(..) -> ..>`"
)]
pub trait Closure: ClType + Copy + Send + Sync + Deref<Target: Copy + Send + Sync> {
    #[doc(hidden)]
    type Code: Code;
}

/// The device reads the captures, and takes the host's closure for padding.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Environment<Host, Captures> {
    captures: Captures,
    host: Host,
}

// SAFETY: the size is rustc's, and `repr(C)` puts the captures first.
unsafe impl<Host, Captures: ClType> ClType for Environment<Host, Captures> {
    const TYPE: &'static Type = &Type::structure("captures", size_of::<Self>(), Captures::TYPE.fields(""));
}

#[repr(transparent)]
pub struct Translated<Host, Captures, C>(Environment<Host, Captures>, PhantomData<Draft<Host, Captures, C>>);

impl<Host: Copy, Captures: Copy, C> Copy for Translated<Host, Captures, C> {}

impl<Host: Copy, Captures: Copy, C> Clone for Translated<Host, Captures, C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Host, Captures, C> Deref for Translated<Host, Captures, C> {
    type Target = Host;

    fn deref(&self) -> &Host {
        &self.0.host
    }
}

// SAFETY: it is its `Environment`, which `C` describes.
unsafe impl<Host, Captures, C: Code> ClType for Translated<Host, Captures, C> {
    const TYPE: &'static Type = &C::CLOSURE.as_on_host();
}

impl<Host: Copy + Send + Sync, Captures: Copy + Send + Sync, C: Code> Closure for Translated<Host, Captures, C> {
    type Code = C;
}

/// The types of a closure that is being made. It is invariant, so that rustc unifies them at once and can deduce the
/// closure's signature from the bound that it is passed to.
#[expect(clippy::type_complexity)]
pub struct Draft<Host, Captures, C>(PhantomData<fn(Host, Captures, C) -> (Host, Captures, C)>);

impl<Host, Captures, C> Draft<Host, Captures, C> {
    pub const NEW: Self = Self(PhantomData);

    pub fn placeholder(&self) -> Translated<Host, Captures, C> {
        diverge()
    }

    pub fn host(&self, closure: Host) -> Host {
        closure
    }

    pub fn describe(&self, _: TypeVar<Environment<Host, Captures>>, _: C) {}

    pub fn finish(&self, host: Host, captures: Captures) -> Translated<Host, Captures, C> {
        Translated(Environment { captures, host }, PhantomData)
    }
}

/// The result is opaque, so that what the table lacks is reported here and not again wherever the closure goes.
pub fn translation<Text: ClosureText, Captures: ClType, Table: Tree>(
    _: Text,
    _: TypeVar<Captures>,
    _: Table,
) -> impl Code {
    Written::<Text, Captures, Table>(PhantomData)
}

#[diagnostic::on_unimplemented(
    message = "a `cl_closure!` cannot capture `{Self}`",
    label = "this would be copied to the device",
    note = "it can capture numbers, `bool`, fieldless enums, other `cl_closure!`s, and `Copy` arrays, tuples and \
            `ClType` structs of those",
    note = "work out what it needs beforehand; pass a buffer to the kernel itself; name a function as `self::name`"
)]
pub trait Capture: Sized {
    const IS_PLAIN_DATA: bool;

    fn copy(&self) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: ClType + Copy> Capture for T {
    const IS_PLAIN_DATA: bool = T::TYPE.shared_align.is_some();

    fn copy(&self) -> Self {
        *self
    }
}

pub fn capture<T: Capture>(_: TypeVar<T>, value: &T) -> T {
    const {
        assert!(
            T::IS_PLAIN_DATA,
            "a `cl_closure!` cannot capture a reference, an enum with data or an empty value: for a reference, write \
             `*name`; for a constant, `self::NAME`"
        );
    }
    value.copy()
}

macro_rules! signatures {
    ($($name:ident($($parameter:ident)*))*) => {$(
        #[allow(clippy::too_many_arguments)]
        pub fn $name<$($parameter,)* R>(_: &impl Fn($($parameter),*) -> R, $(_: TypeVar<$parameter>,)* _: TypeVar<R>) {}
    )*};
}

signatures! {
    signature0()
    signature1(A)
    signature2(A B)
    signature3(A B C)
    signature4(A B C D)
    signature5(A B C D E)
    signature6(A B C D E F)
}
