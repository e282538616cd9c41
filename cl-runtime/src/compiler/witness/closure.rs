//! Closures in a witness. A real one would be borrow-checked, and its type could not lead to its code, so each is a
//! `&dyn` of a trait that extends `Fn` and has the code as a type parameter.

use std::marker::PhantomData;

use super::{Call, Callee, Definition, Tree, Twin, TypeVar, diverge};
use crate::compiler::ir::ClType;
use crate::compiler::ir::{Constant, Parts, Template, Type};

/// Implemented by the macros, once for each closure.
pub trait ClosureText {
    const TEMPLATE: &'static Template;
    const CONSTANTS: &'static [Constant] = &[];
}

pub trait Code {
    const CLOSURE: &'static Type;
    /// As a type's. A closure clones each value that it holds.
    const CLONE_IS_A_COPY: () = ();
}

pub struct Written<Text, Captures, Table>(pub(super) PhantomData<(Text, Captures, Table)>);

/// A function in the place of a closure.
pub struct Named<C>(PhantomData<C>);

impl<Text: ClosureText, Captures: ClType, Table: Tree> Definition for Written<Text, Captures, Table> {
    const PARTS: Parts =
        Parts { template: Text::TEMPLATE, slots: Table::NODE, constants: Text::CONSTANTS, qualifier: "" };
}

impl<Text: ClosureText, Captures: ClType, Table: Tree> Code for Written<Text, Captures, Table> {
    const CLOSURE: &'static Type = &Type::closure(Captures::TYPE, Self::FUNCTION, true);
    const CLONE_IS_A_COPY: () = Captures::CLONE_IS_A_COPY;
}

impl<C: Callee> Code for Named<C> {
    const CLOSURE: &'static Type = &Type::closure(Type::UNIT, C::FUNCTION, false);
}

pub fn describe<Text, Captures, Table>(
    _: TypeVar<Written<Text, Captures, Table>>,
    _: Text,
    _: TypeVar<Captures>,
    _: Captures,
    _: Table,
) {
}

pub fn function_value<'a, Arguments, F: Twin<Arguments>>(_: F) -> &'a F::Value {
    diverge()
}

macro_rules! closures {
    ($($make:ident $closure:ident($($parameter:ident)*))*) => {$(
        pub trait $closure<X, $($parameter,)* R>: Fn($($parameter),*) -> R {}

        // SAFETY: it exists only on a device, so no host memory is read by it.
        unsafe impl<X: Code, $($parameter,)* R> ClType for dyn $closure<X, $($parameter,)* R> {
            const TYPE: &'static Type = X::CLOSURE;
            const REFERENCE: &'static Type = X::CLOSURE;
            const CLONE_OF_REFERENCE_IS_A_COPY: () = X::CLONE_IS_A_COPY;
        }

        #[allow(clippy::too_many_arguments)]
        pub fn $make<'a, X, $($parameter,)* R>(
            _: TypeVar<X>,
            $(_: TypeVar<$parameter>,)*
            _: TypeVar<R>,
        ) -> &'a (dyn $closure<X, $($parameter,)* R> + 'static) {
            diverge()
        }

        impl<T, X, Origin, $($parameter,)* R> Twin<($($parameter,)*)> for T
        where
            T: FnOnce($($parameter),*) -> Call<R, X, Origin>,
            X: Callee,
        {
            type Callee = X;
            type Origin = Origin;
            type Value = dyn $closure<Named<X>, $($parameter,)* R>;
        }
    )*};
}

closures! {
    closure0 Closure0()
    closure1 Closure1(A)
    closure2 Closure2(A B)
    closure3 Closure3(A B C)
    closure4 Closure4(A B C D)
    closure5 Closure5(A B C D E)
    closure6 Closure6(A B C D E F)
}
