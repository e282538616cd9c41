//! The entries of a witness's table that stand for operators and casts.

use super::{Cast, Castable, Concrete, Operator, Scalar};
use crate::compiler::ir::Node;
use crate::compiler::witness::{Callee, Tree, TypeVar};

pub struct OperatorEntry<O, L: ?Sized, R: ?Sized>(pub O, pub TypeVar<L>, pub TypeVar<R>);

pub struct CastEntry<F, T>(pub TypeVar<F>, pub TypeVar<T>);

impl<O, L: Operator<O, R> + ?Sized, R: ?Sized> Tree for OperatorEntry<O, L, R> {
    const NODE: &'static Node = &Node::of_function(L::FUNCTION);
}

impl<F: Castable, T: Scalar> Tree for CastEntry<F, T> {
    const NODE: &'static Node = &Node::of_function(Cast::<F::Source, T>::FUNCTION);
}

/// The two sides of `a += b`. Method lookup prefers the first of the two traits below, where it applies.
pub struct Operands<L: ?Sized, R: ?Sized>(pub TypeVar<L>, pub TypeVar<R>);

pub trait RightSideFirst {
    fn order_of_update(&self) {}
}

pub trait LeftSideFirst {
    fn order_of_update(&self) -> bool {
        true
    }
}

impl<L: Concrete, R: Concrete> RightSideFirst for Operands<L, R> {}

impl<L: ?Sized, R: ?Sized> LeftSideFirst for &Operands<L, R> {}
