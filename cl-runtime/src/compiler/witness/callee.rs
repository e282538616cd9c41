//! Twins: functions that are called in place of the real ones, and whose results name the code for the device.

use std::marker::PhantomData;

use super::{TypeVar, diverge};
use crate::compiler::ir::flow::{Flow, Unknown};
use crate::compiler::ir::{Function, Parts};

pub trait Callee {
    const FUNCTION: &'static Function;
}

/// Implemented by the macros. For a helper that is not generic they implement [`Callee`] instead, with a static.
pub trait Definition {
    const PARTS: Parts;
    const FLOW: &'static Flow = Unknown::FLOW;
}

impl<D: Definition> Callee for D {
    const FUNCTION: &'static Function = &Function::new(D::PARTS).with_flow(D::FLOW); // A cycle here is recursion: use a loop.
}

/// What a twin returns where its function returns `R`. `Origin` tells the checks in `identity` whose twin it is.
pub struct Call<R, C, Origin = ()>(PhantomData<(R, C, Origin)>);

impl<R, C, Origin> Call<R, C, Origin> {
    pub(crate) const NAMED: Self = Self(PhantomData);

    pub(crate) fn without_origin(self) -> Call<R, C> {
        Call::NAMED
    }

    /// A method, so that the type expected of the result is not forced on `R`, which may still be coerced to it.
    pub fn record(self, _: TypeVar<C>) -> R {
        diverge()
    }
}

pub fn call<R, C, Origin>(_: C) -> Call<R, C, Origin> {
    Call::NAMED
}

/// What the twin of a function returns whose result is an `impl Trait`.
pub fn call_giving<R, C, Origin>(_: C, _: R) -> Call<R, C, Origin> {
    Call::NAMED
}

#[diagnostic::on_unimplemented(
    message = "only a `#[cl_fn]` function can be passed like a closure in a kernel",
    label = "not marked"
)]
pub trait Twin<Arguments> {
    type Callee: Callee;
    type Origin;
    /// The function where a closure is expected.
    type Value: ?Sized;
}

pub const fn function_of<Arguments, F: Twin<Arguments>>(_: &F) -> &'static Function {
    F::Callee::FUNCTION
}

/// Is found in place of the enum that a marked function has.
pub struct Unmarked<Arguments>(PhantomData<Arguments>);

#[diagnostic::on_unimplemented(
    message = "a kernel can call only functions that are marked `#[cl_fn]`",
    label = "not marked",
    note = "if the function is your own, put `#[cl_fn]` on it or on its module",
    note = "a function of another crate has no code for a device: copy it into a marked module, or call it on the host",
    note = "write the standard library's with their module, as in `array::from_fn`"
)]
pub trait Marked {}

#[diagnostic::on_unimplemented(
    message = "Rust calls a function of an unmarked `impl` here, which a device cannot run",
    label = "not marked",
    note = "put `#[cl_fn]` on that `impl`; or, if a trait's function of this name is meant, name the trait"
)]
pub trait MarkedImpl {}

impl Definition for () {
    const PARTS: Parts = Parts::REFUSED;
}

macro_rules! unmarked {
    () => {
        unmarked!(@one);
    };
    ($first:ident $($rest:ident)*) => {
        unmarked!(@one $first $($rest)*);
        unmarked!($($rest)*);
    };
    (@one $($argument:ident)*) => {
        impl<$($argument),*> Unmarked<($($argument,)*)> {
            #[allow(clippy::too_many_arguments)]
            pub fn in_kernels<Result, Called>($(_: $argument),*) -> Call<Result, (), (Called, ())>
            where
                (Result,): Marked,
            {
                Call::NAMED
            }
        }
    };
}
unmarked!(A B C D E F G H I J K L);
