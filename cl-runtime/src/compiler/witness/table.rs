//! The table that a witness fills in: tuples of entries, whose types alone say what the linker needs.
//!
//! The whole table is checked at once, so that a missing impl is one error, at the first token that needs it.

use super::{Callee, Never, TypeVar};
use crate::compiler::ir::ClType;
use crate::compiler::ir::{Node, Type};

pub trait Tree {
    const NODE: &'static Node;
}

pub struct TypeEntry<T: ?Sized>(pub TypeVar<T>);

pub struct CalleeEntry<C>(pub TypeVar<C>);

/// A callee that has the name of an earlier one, `First`, which is entry number `AT`.
pub struct RepeatedEntry<C, First, const AT: u16>(pub TypeVar<C>, pub TypeVar<First>);

impl<T: ClType + ?Sized> Tree for TypeEntry<T> {
    const NODE: &'static Node = &Node::of_type(T::TYPE);
}

/// An impl of `ClType` for `!` would clash with every derived one.
impl Tree for TypeEntry<Never> {
    const NODE: &'static Node = &Node::of_type(Type::NEVER);
}

impl<C: Callee> Tree for CalleeEntry<C> {
    const NODE: &'static Node = &Node::of_function(C::FUNCTION); // A cycle here is recursion, which a kernel cannot do.
}

impl<C: Callee, First: Callee, const AT: u16> Tree for RepeatedEntry<C, First, AT> {
    const NODE: &'static Node = &match C::FUNCTION.id == First::FUNCTION.id {
        true => Node::repeating(C::FUNCTION, AT),
        false => Node::of_function(C::FUNCTION),
    };
}

macro_rules! branches {
    () => {
        branches!(@one);
    };
    ($first:ident $($rest:ident)*) => {
        branches!(@one $first $($rest)*);
        branches!($($rest)*);
    };
    (@one $($child:ident)*) => {
        impl<$($child: Tree),*> Tree for ($($child,)*) {
            const NODE: &'static Node = &Node::branch(&[$($child::NODE),*]);
        }
    };
}
branches!(A B C D E F G H I J K L M N O P);

pub const fn table<T: Tree>(entries: T) -> &'static Node {
    std::mem::forget(entries);
    T::NODE
}
