//! The operators by their methods' names, as in `a.mul(b)`.
//!
//! Each twin takes `&mut self`, which method lookup tries last. So a user's own trait with a method of that name is found
//! first, as in Rust without the operator's trait in scope. The linker passes the receiver as the operator takes it.

use super::{Applied, Operator, op};
use crate::compiler::witness::Call;

macro_rules! named {
    (binary { $($name:ident $operator:ident $twin:ident;)* } unary { $($unary_name:ident $unary:ident $unary_twin:ident;)* }) => {
        $(
            pub trait $name<R>: std::ops::$operator<R> + Operator<op::$operator, R> + Sized {
                fn $twin(&mut self, _: R) -> Call<Self::Output, Applied<op::$operator, Self, R>> {
                    Call::NAMED
                }
            }

            impl<L: std::ops::$operator<R> + Operator<op::$operator, R>, R> $name<R> for L {}
        )*
        $(
            pub trait $unary_name: std::ops::$unary + Operator<op::$unary> + Sized {
                fn $unary_twin(&mut self) -> Call<Self::Output, Applied<op::$unary, Self, Self>> {
                    Call::NAMED
                }
            }

            impl<T: std::ops::$unary + Operator<op::$unary>> $unary_name for T {}
        )*

        /// For a path such as `Add::add`.
        pub mod operator_functions {
            use super::*;

            $(pub fn $twin<L: $name<R>, R>(_: L, _: R) -> Call<L::Output, Applied<op::$operator, L, R>> {
                Call::NAMED
            })*
            $(pub fn $unary_twin<T: $unary_name>(_: T) -> Call<T::Output, Applied<op::$unary, T, T>> {
                Call::NAMED
            })*
        }
    };
}

named! {
    binary {
        ClAddByName Add add_marked_with_cl_fn;
        ClSubByName Sub sub_marked_with_cl_fn;
        ClMulByName Mul mul_marked_with_cl_fn;
        ClDivByName Div div_marked_with_cl_fn;
        ClRemByName Rem rem_marked_with_cl_fn;
        ClBitAndByName BitAnd bitand_marked_with_cl_fn;
        ClBitOrByName BitOr bitor_marked_with_cl_fn;
        ClBitXorByName BitXor bitxor_marked_with_cl_fn;
        ClShlByName Shl shl_marked_with_cl_fn;
        ClShrByName Shr shr_marked_with_cl_fn;
    }
    unary {
        ClNegByName Neg neg_marked_with_cl_fn;
        ClNotByName Not not_marked_with_cl_fn;
    }
}
