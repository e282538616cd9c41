//! Which function each operator is, for each pair of types.

use std::marker::PhantomData;

use super::arithmetic::{self as integer, WrappingMethods};
use super::float::float_remainder;
use super::number::Integer;
use super::{Equality, Float, Order};
use crate::compiler::ir::{Function, Parts};
use crate::compiler::witness::Callee;

#[diagnostic::on_unimplemented(
    message = "a kernel cannot use this operator on `{Self}` and `{R}`",
    label = "no code for the device",
    note = "put `#[cl_fn]` on the operator's `impl`, or `#[derive(ClType)]` beside the derive that gives it"
)]
pub trait Operator<O, R: ?Sized = Self> {
    const FUNCTION: &'static Function;
}

pub struct Applied<O, L: ?Sized, R: ?Sized>(PhantomData<(O, *const L, *const R)>);

impl<O, L: Operator<O, R> + ?Sized, R: ?Sized> Callee for Applied<O, L, R> {
    const FUNCTION: &'static Function = L::FUNCTION;
}

/// A scalar, a reference to one, or a vector. rustc has checked that the operator exists for the pair.
pub trait Primitive {
    type Operators: Operators;
}

/// What rustc lets no program reach.
const MISSING: &Function = &Function::new(Parts::REFUSED);

macro_rules! operators {
    (primitive { $($constant:ident: $($marker:ident)*;)* } $($compared:ident { $($test:ident: $test_marker:ident;)* })*) => {
        /// A marker for each operator, named after its trait or its method.
        pub mod op {
            $($(pub struct $marker;)*)*
            $($(pub struct $test_marker;)*)*
        }

        /// `a += b` has the function of `a + b`, and the linker stores its result.
        pub trait Operators {
            $(const $constant: &'static Function = MISSING;)*
        }

        $($(#[diagnostic::do_not_recommend]
        impl<L: Primitive, R: Primitive> Operator<op::$marker, R> for L {
            const FUNCTION: &'static Function = L::Operators::$constant;
        })*)*

        $($(#[diagnostic::do_not_recommend]
        impl<L: $compared<R> + ?Sized, R: crate::ClType + ?Sized> Operator<op::$test_marker, R> for L {
            const FUNCTION: &'static Function = L::$test;
        })*)*
    };
}

operators! {
    primitive {
        ADD: Add AddAssign; SUB: Sub SubAssign; MUL: Mul MulAssign; DIV: Div DivAssign; REM: Rem RemAssign;
        AND: BitAnd BitAndAssign; OR: BitOr BitOrAssign; XOR: BitXor BitXorAssign;
        SHL: Shl ShlAssign; SHR: Shr ShrAssign; NEG: Neg; NOT: Not;
    }
    Equality { EQ: Eq; NE: Ne; }
    Order { LT: Lt; LE: Le; GT: Gt; GE: Ge; PARTIAL_CMP: PartialCmp; }
}

/// One of C's own operators, by its name, its result and its operands.
macro_rules! c_operator {
    ($operator:ident, $($ty:ty),*) => {
        const {
            &$crate::compiler::ir::Function::operator(
                const { &$crate::compiler::ir::Template::operator($crate::compiler::ir::Operator::$operator) },
                <($($crate::compiler::witness::TypeEntry<$ty>,)*) as $crate::compiler::witness::Tree>::NODE,
            )
        }
    };
}
pub(super) use c_operator;

/// The code of a free function of the library.
macro_rules! builtin_function {
    ($($path:ident)::+ $(<$($generic:tt),*>)?) => {
        $crate::compiler::witness::function_of(&<$($path)::+>::in_kernels $(::<$($generic),*>)?)
    };
}
pub(super) use builtin_function;

pub struct Integers<T>(PhantomData<T>);

pub struct Floats<T>(PhantomData<T>);

pub struct Bools;

/// C's operator wraps only on unsigned types that it does not promote.
macro_rules! wrapping {
    ($checked:ident, $operator:ident, $twin:ident) => {
        &builtin_function!(integer::$checked<T>).or_unchecked(match T::IS_SIGNED || T::IS_WIDE || T::BITS < 32 {
            true => crate::compiler::witness::function_of(&<T as WrappingMethods<T>>::$twin),
            false => c_operator!($operator, T, T, T),
        })
    };
}

macro_rules! bitwise {
    ($wide:ident, $operator:ident) => {
        if T::IS_WIDE { builtin_function!(integer::$wide<T>) } else { c_operator!($operator, T, T, T) }
    };
}

impl<T: Integer> Operators for Integers<T> {
    const ADD: &'static Function = wrapping!(add, Add, wrapping_add_marked_with_cl_fn);
    const SUB: &'static Function = wrapping!(sub, Sub, wrapping_sub_marked_with_cl_fn);
    const MUL: &'static Function = wrapping!(mul, Mul, wrapping_mul_marked_with_cl_fn);
    const DIV: &'static Function = builtin_function!(integer::div<T>);
    const REM: &'static Function = builtin_function!(integer::rem<T>);
    const AND: &'static Function = bitwise!(and, And);
    const OR: &'static Function = bitwise!(or, Or);
    const XOR: &'static Function = bitwise!(xor, Xor);
    const SHL: &'static Function =
        &builtin_function!(integer::shl<T>).or_unchecked(builtin_function!(integer::shift_left<T>));
    const SHR: &'static Function =
        &builtin_function!(integer::shr<T>).or_unchecked(builtin_function!(integer::shift_right<T>));
    const NEG: &'static Function = &builtin_function!(integer::neg<T>).or_unchecked(
        crate::compiler::witness::function_of(&<T as WrappingMethods<T>>::wrapping_neg_marked_with_cl_fn),
    );
    const NOT: &'static Function = if T::IS_WIDE { builtin_function!(integer::not<T>) } else { c_operator!(Not, T, T) };
}

impl<T: Float> Operators for Floats<T> {
    const ADD: &'static Function = c_operator!(Add, T, T, T);
    const SUB: &'static Function = c_operator!(Sub, T, T, T);
    const MUL: &'static Function = c_operator!(Mul, T, T, T);
    const DIV: &'static Function = c_operator!(Div, T, T, T);
    const REM: &'static Function = builtin_function!(float_remainder<T>);
    const NEG: &'static Function = c_operator!(Neg, T, T);
}

impl Operators for Bools {
    const AND: &'static Function = c_operator!(And, bool, bool, bool);
    const OR: &'static Function = c_operator!(Or, bool, bool, bool);
    const XOR: &'static Function = c_operator!(Xor, bool, bool, bool);
    const NOT: &'static Function = c_operator!(Not, bool, bool);
}
