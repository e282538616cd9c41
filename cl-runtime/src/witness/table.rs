//! The table that a witness returns: tuples of entries, whose types alone say what the linker needs.
//!
//! Each entry is opaque, so that a missing impl is one error, at the user's token.

use std::marker::PhantomData;

use super::{Callee, Never, Slot};
use crate::ClType;
use crate::lang::{Applied, Cast, Castable, Concrete, Operator, Scalar};
use crate::link::{Node, Type};

pub trait Tree {
    const NODE: &'static Node;
}

pub struct TypeEntry<T: ?Sized>(PhantomData<T>);

struct CalleeEntry<C>(PhantomData<C>);

/// A [`ClType`] or `!`. An impl of `ClType` for the latter would clash with every derived one.
pub trait ExpressionType {
    const ENTRY: &'static Node;
}

impl<T: ClType + ?Sized> ExpressionType for T {
    const ENTRY: &'static Node = &Node::of_type(T::TYPE);
}

impl ExpressionType for Never {
    const ENTRY: &'static Node = &Node::of_type(Type::NEVER);
}

impl<T: ExpressionType + ?Sized> Tree for TypeEntry<T> {
    const NODE: &'static Node = T::ENTRY;
}

impl<C: Callee> Tree for CalleeEntry<C> {
    const NODE: &'static Node = &Node::of_function(C::FUNCTION);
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
            const NODE: &'static Node = &Node::branch(const { &[$($child::NODE),*] });
        }
    };
}
branches!(A B C D E F G H I J K L M N O P);

pub const fn table<T: Tree>(_: &impl FnOnce() -> T) -> &'static Node {
    T::NODE
}

pub fn device_type<T: ExpressionType + ?Sized>(_: Slot<T>) -> impl Tree {
    TypeEntry::<T>(PhantomData)
}

pub fn known_type<T: ExpressionType + ?Sized>() -> impl Tree {
    TypeEntry::<T>(PhantomData)
}

pub fn callee<C: Callee>(_: Slot<C>) -> impl Tree {
    CalleeEntry::<C>(PhantomData)
}

pub fn operator<O, L: Operator<O, R> + ?Sized, R: ?Sized>(_: Slot<L>, _: Slot<R>) -> impl Tree {
    CalleeEntry::<Applied<O, L, R>>(PhantomData)
}

pub fn cast<F: Castable, T: Scalar>(_: Slot<F>, _: Slot<T>) -> impl Tree {
    CalleeEntry::<Cast<F::Source, T>>(PhantomData)
}

/// The two sides of `a += b`. Method lookup prefers the first of the two traits below, where it applies.
pub struct Operands<L: ?Sized, R: ?Sized>(pub Slot<L>, pub Slot<R>);

pub trait RightSideFirst {
    fn order_of_update(&self) -> TypeEntry<()> {
        TypeEntry(PhantomData)
    }
}

pub trait LeftSideFirst {
    fn order_of_update(&self) -> TypeEntry<bool> {
        TypeEntry(PhantomData)
    }
}

impl<L: Concrete, R: Concrete> RightSideFirst for Operands<L, R> {}

impl<L: ?Sized, R: ?Sized> LeftSideFirst for &Operands<L, R> {}
