//! Definite assignment: whether a kernel gives an element parameter a new value without looking at the old one.
//!
//! The runtime needs that to know that a launch overwrites the parameter's buffer, and so ends its poison. The analysis
//! follows blocks, `if` and `match` up to the first `*parameter = ..` on each path. It gives up at any other use of
//! the parameter before that, such as a write to one field or a call that borrows it.

use super::template::KernelParameter;
use crate::syntax::tree::{Expr, Function, Kind, Statement, VariableId};

/// Sets `assigned` on each of the kernel's parameters that it holds for.
pub(super) fn mark_assigned(kernel: &Function, parameters: &mut [KernelParameter]) {
    for (parameter, (pattern, _)) in parameters.iter_mut().zip(&kernel.parameters) {
        if let KernelParameter::Buffer { mutable: true, one_each: true, assigned } = parameter {
            *assigned = pattern.name().is_some_and(|name| Analysis(name).expr(&kernel.body) == State::Assigned);
        }
    }
}

/// What holds after an expression. The greatest state among several paths holds for all of them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    /// The element has a new value, or the work-item has faulted, which poisons the buffer anyway.
    Assigned,
    /// The element may still have its old value, which nothing has read.
    Pending,
    /// The old value may have been read, or kept by a `return`.
    Exposed,
}

struct Analysis(VariableId);

impl State {
    /// The state after two steps in a row.
    fn then(self, next: Self) -> Self {
        if self == Self::Pending { next } else { self }
    }
}

impl Analysis {
    fn expr(&self, expr: &Expr) -> State {
        match &expr.kind {
            Kind::Assign(place, value) if matches!(&place.kind, Kind::Deref(inner) if self.is_parameter(inner)) => {
                self.opaque(value).then(State::Assigned)
            }
            Kind::Panic(_) => State::Assigned,
            // A `break` could skip an assignment in a labelled block or a loop, so those are opaque.
            Kind::Block(None, block) => {
                let statements = block.statements.iter().map(|statement| self.statement(statement));
                statements.chain(block.tail.iter().map(|tail| self.expr(tail))).fold(State::Pending, State::then)
            }
            Kind::If { condition, then, otherwise } => {
                let otherwise = otherwise.as_ref().map_or(State::Pending, |otherwise| self.expr(otherwise));
                self.opaque(condition).then(self.expr(then).max(otherwise))
            }
            Kind::Match(scrutinee, arms) => {
                let arms = arms.iter().map(|arm| {
                    arm.guard.as_ref().map_or(State::Pending, |guard| self.opaque(guard)).then(self.expr(&arm.body))
                });
                self.opaque(scrutinee).then(arms.max().unwrap_or(State::Pending))
            }
            _ => self.opaque(expr),
        }
    }

    fn statement(&self, statement: &Statement) -> State {
        match statement {
            Statement::Expr(expr) => self.expr(expr),
            Statement::Let { value, otherwise, .. } => {
                let value = value.as_ref().map_or(State::Pending, |value| self.opaque(value));
                value.then(otherwise.iter().map(|otherwise| self.expr(otherwise)).fold(State::Pending, State::max))
            }
        }
    }

    /// For an expression whose paths are not followed.
    fn opaque(&self, expr: &Expr) -> State {
        let exposes = |expr: &Expr| self.is_parameter(expr) || matches!(expr.kind, Kind::Return(_));
        if expr.any(&exposes) { State::Exposed } else { State::Pending }
    }

    fn is_parameter(&self, expr: &Expr) -> bool {
        matches!(expr.kind, Kind::Variable(variable) if variable == self.0)
    }
}
