//! Takes bounds checks out of inner loops. A check in a loop keeps a driver from unrolling it and from overlapping its
//! loads.
//!
//! Before the loop, interval arithmetic bounds each index over all passes. If all are in range, a copy of the loop
//! runs that does not check them; otherwise the original runs, and faults where Rust would.

use std::collections::HashMap;

use quote::quote;
use syn::BinOp;

use super::Lowerer;
use super::template::{Piece, Term, pieces};
use crate::syntax::tree::{Expr, Kind, Loop, Slot, Statement, Unroll, VariableId};

/// Variables used several times in the definitions of others could make the test grow exponentially.
const MOST_PIECES: usize = 200;

/// What is known of the variables that a loop's body declares.
struct Inside<'e> {
    counter: VariableId,
    passes: Vec<Piece>,
    definitions: HashMap<VariableId, &'e Expr>,
}

pub(super) struct Proof {
    pub test: Vec<Piece>,
    /// The slots of the index expressions that are in bounds if the test holds.
    pub indexings: Vec<Slot>,
}

fn call(function: &str, arguments: Vec<Vec<Piece>>) -> Vec<Piece> {
    [pieces![Piece::support("SPAN"), format!("_{function}(")], arguments.join(&Piece::from(", ")), pieces![")"]]
        .concat()
}

fn exactly(value: &Term) -> Vec<Piece> {
    pieces![quote!(P::Span(#value))]
}

impl Lowerer<'_> {
    pub(super) fn prove_bounds(&mut self, repeat: &Loop, counter: VariableId, count: &super::Count) -> Option<Proof> {
        // Work-items may run different copies, so neither can hold a barrier, or the vote that a jump past one needs.
        let is_unfit = repeat.body.holds_barrier()
            || repeat.body.any(&|expr| match expr.kind {
                Kind::Loop(_) | Kind::Closure(_) => true,
                Kind::Break(target, ..) | Kind::Continue(target, _) if target == repeat.target => false,
                Kind::Break(..) | Kind::Continue(..) | Kind::Return(_) => self.body.function.body.holds_barrier(),
                _ => false,
            });
        if is_unfit || matches!(repeat.unroll, Some(Unroll::Fully)) {
            return None;
        }
        let inclusive = pieces![if count.more.is_some() { "true" } else { "false" }];
        let passes = call("between", vec![exactly(&count.start), exactly(&count.end), inclusive]);
        let (mut inside, mut candidates) = (Inside { counter, passes, definitions: HashMap::new() }, Vec::new());
        repeat.body.walk(&mut |expr| match &expr.kind {
            Kind::Index(base, index) => candidates.push((expr.slot, base, index)),
            Kind::Block(_, block) => {
                inside.definitions.extend(block.statements.iter().filter_map(|statement| match statement {
                    Statement::Let { pattern, value: Some(value), .. } => Some((pattern.name()?, value)),
                    _ => None,
                }))
            }
            _ => {}
        });

        let (mut tests, mut indexings) = (Vec::new(), Vec::new());
        for (slot, base, index) in candidates {
            if let Some(base) = self.outer_value(base, counter)
                && let Some(span) = self.span(index, &inside)
            {
                tests.push([span, pieces![".hi < ", quote!(P::SteadyLen(#base))]].concat());
                indexings.push(slot);
            }
        }
        (!tests.is_empty()).then(|| Proof { test: tests.join(&Piece::from(" && ")), indexings })
    }

    /// A value that is the same before the loop as in it. Variables are numbered as they are declared.
    fn outer_value(&mut self, expr: &Expr, counter: VariableId) -> Option<Term> {
        let is_inner = matches!(expr.kind, Kind::Variable(variable) if variable.0 >= counter.0);
        (self.is_stable(expr) && !is_inner).then(|| self.value(expr))
    }

    /// C for the least and greatest value of `expr`. What is no integer, or may overflow, has no bounds.
    fn span(&mut self, expr: &Expr, inside: &Inside) -> Option<Vec<Piece>> {
        let span = match &expr.kind {
            Kind::Variable(variable) if *variable == inside.counter => return Some(inside.passes.clone()),
            Kind::Variable(variable) if variable.0 > inside.counter.0 && self.is_stable(expr) => {
                return self.span(inside.definitions.get(variable)?, inside);
            }
            Kind::Cast(operand, _) => self.span(operand, inside)?,
            Kind::Binary(left, op, right) => {
                let function = match op {
                    BinOp::Add(_) => "add",
                    BinOp::Sub(_) => "sub",
                    BinOp::Mul(_) => "mul",
                    _ => return None,
                };
                call(function, vec![self.span(left, inside)?, self.span(right, inside)?])
            }
            _ => return self.outer_value(expr, inside.counter).map(|value| exactly(&value)),
        };
        let ty = self.ty(expr.slot);
        (span.len() < MOST_PIECES).then(|| call("within", vec![span, pieces![quote!(P::Greatest(#ty))]]))
    }
}
