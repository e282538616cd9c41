//! Finds values that are the same in a whole group, even after a fault. A branch on one needs no vote.
//!
//! They come from constants, the kernel's arguments and the group's place, and never from memory. This proves that a
//! value is uniform and `flow` that one varies, so neither can stand in for the other: what lies between gets a vote.

use std::collections::{BTreeSet, HashSet};

use syn::BinOp;
use syn::spanned::Spanned;

use super::{KernelParameter, Lowerer};
use crate::syntax::tree::{Body, Callee, Expr, Header, Kind, Literal, Loop, Number, Statement, Unroll, VariableId};
use crate::syntax::{Operator, classify};

#[derive(Default)]
pub struct Uniform<'a> {
    variables: HashSet<VariableId>,
    /// Every value that those are given.
    values: Vec<(VariableId, &'a Expr)>,
    group: Option<VariableId>,
    /// The parameters that stay whole buffers, whose lengths are uniform.
    slices: HashSet<VariableId>,
}

/// A value is uniform if these entries of the table are. An operator may be the user's, which only the linker knows.
pub struct Proviso {
    pub callees: BTreeSet<u16>,
}

/// Every value that each variable is given, if it can be given none unseen.
#[derive(Default)]
struct Flows<'a> {
    values: Vec<(VariableId, &'a Expr)>,
    declared: HashSet<VariableId>,
    escaped: HashSet<VariableId>,
}

impl<'a> Uniform<'a> {
    /// `kinds` is empty for a helper, which may get any arguments.
    pub fn of(body: &'a Body, kinds: &[KernelParameter]) -> Self {
        let (mut uniform, mut flows) = (Self::default(), Flows::default());
        if !body.function.body.holds_barrier() {
            return uniform;
        }
        for ((pattern, _), kind) in body.function.parameters.iter().zip(kinds) {
            match kind {
                KernelParameter::Value => flows.declared.extend(&pattern.bindings),
                KernelParameter::Group => uniform.group = pattern.name(),
                KernelParameter::Buffer { .. } => {
                    uniform.slices.extend(pattern.name().filter(|slice| !body.variables[slice.0].changes));
                }
            }
        }
        flows.follow(&body.function.body, true);
        flows.escaped.retain(|variable| body.variables[variable.0].changes);
        uniform.variables = &flows.declared - &flows.escaped;
        while let Some((variable, _)) =
            flows.values.iter().find(|(variable, value)| uniform.variables.contains(variable) && !uniform.holds(value))
        {
            uniform.variables.remove(variable);
        }
        Self { values: flows.values, ..uniform }
    }

    pub fn holds(&self, expr: &Expr) -> bool {
        match &expr.kind {
            Kind::Literal(_) | Kind::Constant(_) => true,
            Kind::Variable(variable) => self.variables.contains(variable),
            Kind::Unary { operand, .. } | Kind::Cast(operand, _) => self.holds(operand),
            // A division by zero goes on with 0, which could keep a loop from ending.
            Kind::Binary(_, BinOp::Div(_) | BinOp::DivAssign(_) | BinOp::Rem(_) | BinOp::RemAssign(_), divisor)
                if !divisor.is_constant() =>
            {
                false
            }
            Kind::Binary(left, _, right) => self.holds(left) && self.holds(right),
            Kind::Call(call)
                if let (Callee::Method(name, _), [receiver, rest @ ..]) = (&call.callee, &call.arguments[..]) =>
            {
                let known: &[&str] = match receiver.kind {
                    Kind::Variable(variable) if self.group == Some(variable) => &["id", "size", "count"],
                    Kind::Variable(variable) if self.slices.contains(&variable) => &["len"],
                    _ => &[],
                };
                known.iter().any(|known| name == known) && rest.iter().all(|argument| self.holds(argument))
            }
            _ => false,
        }
    }
}

impl<'a> Lowerer<'a> {
    /// All the operators and methods that uniform values are computed with.
    pub(super) fn proviso<'e>(&mut self, values: impl IntoIterator<Item = &'e Expr>) -> Proviso
    where
        'a: 'e,
    {
        let (mut callees, mut seen, mut parts) = (BTreeSet::new(), HashSet::new(), Vec::from_iter(values));
        // A closure holds no barrier, and has a table of its own.
        while let (Some(part), None) = (parts.pop(), &self.frame.environment) {
            parts.extend(part.children());
            match &part.kind {
                Kind::Variable(variable) if seen.insert(*variable) => {
                    parts.extend(self.uniform.values.iter().filter(|given| given.0 == *variable).map(|given| given.1));
                }
                Kind::Unary { negate, operand } => callees.extend([self.unary_operator(*negate, operand, part.first)]),
                Kind::Binary(left, op, right) if let Operator::Value(name) | Operator::Update(name) = classify(*op) => {
                    callees.extend([self.operator(name, left.slot, right.slot, op.span())]);
                }
                Kind::Call(call) => callees.extend([self.callee(call)]),
                _ => {}
            }
        }
        Proviso { callees }
    }
}

impl<'a> Flows<'a> {
    /// `together` is whether the whole group gets here alike, as it does in whatever holds a barrier.
    fn follow(&mut self, expr: &'a Expr, together: bool) {
        let mut changed = |place: &Expr, value: &'a Expr| match place.kind {
            Kind::Variable(variable) if together => self.values.push((variable, value)),
            _ => self.escaped.extend(root(place)),
        };
        match &expr.kind {
            Kind::Assign(place, value) => changed(place, value),
            Kind::Binary(place, op, _) if matches!(classify(*op), Operator::Update(_)) => changed(place, expr),
            Kind::Block(_, block) => {
                for statement in &block.statements {
                    if let Statement::Let { pattern, value: Some(value), .. } = statement {
                        match pattern.name() {
                            Some(variable) => self.declare(variable, [value]),
                            None => self.escaped.extend(root(value)),
                        }
                    }
                }
            }
            Kind::Loop(repeat)
                if let (Header::Count(pattern, range), true) = (&repeat.header, expr.holds_barrier()) =>
            {
                pattern.name().into_iter().for_each(|counter| self.declare(counter, range.ends()));
            }
            // A method, a borrow or a pattern may change a variable out of sight.
            Kind::Call(call) if !matches!(call.callee, Callee::Path(_)) => {
                self.escaped.extend(root(&call.arguments[0]))
            }
            Kind::Borrow { place: inner, .. } | Kind::Let(_, inner) | Kind::Match(inner, _) => {
                self.escaped.extend(root(inner))
            }
            _ => {}
        }
        let branches = matches!(
            expr.kind,
            Kind::If { .. }
                | Kind::Match(..)
                | Kind::Loop(_)
                | Kind::Block(Some(_), _)
                | Kind::Closure(_)
                | Kind::Binary(_, BinOp::And(_) | BinOp::Or(_), _)
        );
        let together = together && (!branches || expr.holds_barrier());
        // No vote guards a jump that skips no barrier, so only some may run what follows it.
        let (children, mut has_jumped) = (expr.children(), false);
        let last_barrier = children.iter().rposition(|child| together && child.holds_barrier());
        for (at, child) in children.into_iter().enumerate() {
            self.follow(child, together && !has_jumped);
            has_jumped |= together && Some(at) >= last_barrier && jumps_out(child);
        }
    }

    fn declare(&mut self, variable: VariableId, values: impl IntoIterator<Item = &'a Expr>) {
        self.declared.insert(variable);
        self.values.extend(values.into_iter().map(|value| (variable, value)));
    }
}

/// Whether the loop is unrolled, counts to a small literal, or halves or doubles what its condition looks at.
pub fn is_short(repeat: &Loop) -> bool {
    let is_small = |end: &Expr| matches!(&end.kind, Kind::Literal(Literal { value: Number::Integer(..4096), .. }));
    match (&repeat.header, &repeat.body.kind) {
        _ if matches!(repeat.unroll, Some(Unroll::Fully)) => true,
        (Header::Count(_, range), _) => range.start.iter().chain(&range.end).all(|end| is_small(end)),
        (Header::While(condition), Kind::Block(..)) => repeat.body.children().iter().any(|statement| {
            use BinOp::{DivAssign, MulAssign, ShlAssign, ShrAssign};
            matches!(&statement.kind, Kind::Binary(place, DivAssign(_) | ShrAssign(_) | MulAssign(_) | ShlAssign(_), _)
                if condition.any(&|part| root(part).is_some() && root(part) == root(place)))
        }),
        _ => false,
    }
}

/// Whether it holds a `break` or `continue` that leaves it.
fn jumps_out(expr: &Expr) -> bool {
    let (mut own, mut leaves) = (Vec::new(), false);
    expr.walk(&mut |inner| match &inner.kind {
        Kind::Loop(repeat) => own.push(repeat.target),
        Kind::Block(Some((target, _)), _) => own.push(*target),
        Kind::Break(target, ..) | Kind::Continue(target, _) => leaves |= !own.contains(target),
        _ => {}
    });
    leaves
}

/// The variable that a place is, or is a part of.
fn root(place: &Expr) -> Option<VariableId> {
    match &place.kind {
        Kind::Variable(variable) => Some(*variable),
        Kind::Field(base, _) | Kind::Index(base, _) | Kind::Subslice(base, _) => root(base),
        _ => None,
    }
}
