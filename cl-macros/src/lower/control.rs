//! Statements, branches and loops.

use proc_macro2::Span;
use quote::quote;

use super::template::{Term, line};
use super::{Destination, Header, Loop, Lowerer, Statement};
use crate::syntax::tree::{self, Arm, Block, Expr, Kind, Pattern, Range, Target};
use crate::syntax::{Operator, classify};

impl Lowerer<'_> {
    pub(super) fn lower_into(&mut self, expr: &Expr, destination: &Destination) {
        match &expr.kind {
            Kind::Block(None, block) => self.block(block, destination),
            Kind::Block(Some((target, _)), block) => {
                let body = self.with_target(*target, destination, |lowerer| lowerer.block(block, destination));
                self.emit(Statement::Labelled(*target, body));
            }
            Kind::If { condition, then, otherwise } => {
                let otherwise =
                    |lowerer: &mut Self| otherwise.iter().for_each(|other| lowerer.lower_into(other, destination));
                self.choose(condition, |lowerer| lowerer.lower_into(then, destination), otherwise);
            }
            Kind::Match(scrutinee, arms) => {
                let place = self.scrutinee(scrutinee, arms.iter().any(|arm| arm.pattern.borrows_mutably));
                self.arms(arms, &place, destination, scrutinee.first);
            }
            Kind::Loop(repeat) => self.repeat_loop(repeat, destination, expr.first),
            Kind::Break(target, _, value) => {
                let (_, destination) =
                    self.frame.targets.iter().rfind(|(known, _)| known == target).expect("the parser found it");
                if let Some(value) = value {
                    self.lower_into(value, &destination.clone());
                }
                self.emit(Statement::Break(*target));
            }
            Kind::Continue(target, _) => self.emit(Statement::Continue(*target)),
            Kind::Return(value) => self.leave(value.as_deref()),
            Kind::Panic(message) => {
                let line = line(expr.first);
                self.simple(quote!(Panic(&[#message], #line)));
            }
            Kind::Print(parts) => self.print(parts),
            Kind::Barrier => self.emit(Statement::Collective(quote!(Barrier))),
            Kind::Assign(place, value) => self.assignment(place, value),
            Kind::Binary(left, op, right) if let Operator::Update(name) = classify(*op) => {
                self.update(left, *op, name, right)
            }
            Kind::Call(call) if matches!(destination, Destination::Discard) => {
                let term = self.call_term(call);
                let effect = quote!(Effect(#term));
                self.emit(if call.collective { Statement::Collective(effect) } else { Statement::Simple(effect) });
            }
            Kind::Tuple(parts) if parts.is_empty() => {}
            _ => {
                let value = self.value(expr);
                match destination {
                    Destination::Discard => self.simple(quote!(Effect(#value))),
                    Destination::Assign(place) => self.assign(place, &value),
                    Destination::Return => self.emit(Statement::Return(Some(value))),
                }
            }
        }
    }

    /// `return`, which also ends a branch whose value is `()` or never comes.
    pub(super) fn leave(&mut self, value: Option<&Expr>) {
        let result = self.frame.result;
        if let Some(value) = value {
            self.lower_into(value, &if result.is_some() { Destination::Return } else { Destination::Discard });
        }
        if !self.frame.statements.last().is_some_and(Statement::returns) {
            let zero = result.map(|result| Term::zero(self.ty(result)));
            self.emit(Statement::Return(zero));
        }
    }

    fn block(&mut self, block: &Block, destination: &Destination) {
        let outer_locals = self.frame.live_locals.len();
        for statement in &block.statements {
            match statement {
                tree::Statement::Expr(expr) => {
                    self.mark_line(expr);
                    self.lower_into(expr, &Destination::Discard);
                }
                tree::Statement::Let { pattern, value, otherwise, .. } => {
                    value.iter().for_each(|value| self.mark_line(value));
                    self.local(pattern, value.as_ref(), otherwise.as_deref());
                }
            }
        }
        if let Some(tail) = &block.tail {
            self.mark_line(tail);
            self.lower_into(tail, destination);
        }
        self.frame.has_freed_locals |= self.frame.live_locals.drain(outer_locals..).count() > 0;
    }

    fn mark_line(&mut self, expr: &Expr) {
        if !self.reports_caller {
            let line = line(expr.first);
            self.simple(quote!(Line(#line)));
        }
    }

    fn local(&mut self, pattern: &Pattern, value: Option<&Expr>, otherwise: Option<&Expr>) {
        let Some(value) = value else {
            return pattern.bindings.iter().for_each(|&variable| drop(self.declare_variable(variable, None)));
        };
        match (pattern.name(), &value.kind) {
            (Some(variable), Kind::Block(..) | Kind::If { .. } | Kind::Match(..) | Kind::Loop(_)) => {
                let variable = self.declare_variable(variable, None);
                self.lower_into(value, &Destination::Assign(variable));
            }
            (Some(variable), _) => {
                let value = self.value(value);
                self.declare_variable(variable, Some(value));
            }
            (None, _) => {
                let place = self.scrutinee(value, pattern.borrows_mutably);
                match otherwise {
                    Some(otherwise) => self.unless(pattern, &place, value.first, |lowerer| {
                        lowerer.lower_into(otherwise, &Destination::Discard)
                    }),
                    None => self.bind(pattern, &place, value.first),
                }
            }
        }
    }

    fn choose(&mut self, condition: &Expr, then: impl FnOnce(&mut Self), otherwise: impl FnOnce(&mut Self)) {
        if let Kind::Let(pattern, scrutinee) = &condition.kind {
            let place = self.scrutinee(scrutinee, pattern.borrows_mutably);
            return self.if_matches(pattern, &place, None, condition.first, then, otherwise);
        }
        let term = self.value(condition);
        self.branch(term, condition.first, then, otherwise);
    }

    fn arms(&mut self, arms: &[Arm], place: &Term, destination: &Destination, site: Span) {
        match arms {
            [] => {}
            // rustc has checked that nothing else is left.
            [Arm { pattern, guard: None, body }] => {
                self.bind(pattern, place, site);
                self.lower_into(body, destination);
            }
            [arm, rest @ ..] => {
                let then = |lowerer: &mut Self| lowerer.lower_into(&arm.body, destination);
                self.if_matches(&arm.pattern, place, arm.guard.as_ref(), site, then, |lowerer| {
                    lowerer.arms(rest, place, destination, site)
                });
            }
        }
    }

    fn with_target(
        &mut self,
        target: Target,
        destination: &Destination,
        body: impl FnOnce(&mut Self),
    ) -> Vec<Statement> {
        self.frame.targets.push((target, destination.clone()));
        let (statements, ()) = self.nested(body);
        self.frame.targets.pop();
        statements
    }

    fn repeat_loop(&mut self, repeat: &tree::Loop, destination: &Destination, site: Span) {
        let target = repeat.target;
        let mut header = match &repeat.header {
            tree::Header::Count(pattern, range) => self.count(pattern, range),
            _ => Header::While(Term::bool(true)),
        };
        let body = self.with_target(target, destination, |lowerer| {
            let stop = |lowerer: &mut Self| lowerer.emit(Statement::Break(target));
            match (&repeat.header, &header) {
                (tree::Header::Count(pattern, _), Header::Count { counter, ty, .. })
                    if lowerer.counter(pattern).is_none() =>
                {
                    let copy = lowerer.changing_temporary(*ty, Some(Term::variable(counter, *ty)));
                    lowerer.bind(pattern, &copy, site);
                }
                (tree::Header::While(Expr { kind: Kind::Let(pattern, scrutinee), .. }), _) => {
                    let place = lowerer.scrutinee(scrutinee, pattern.borrows_mutably);
                    lowerer.unless(pattern, &place, site, stop);
                }
                (tree::Header::While(condition), _) => match lowerer.value(condition) {
                    term if lowerer.frame.statements.is_empty() => header = Header::While(term),
                    term => lowerer.branch(term, site, |_| {}, stop),
                },
                _ => {}
            }
            lowerer.lower_into(&repeat.body, &Destination::Discard);
        });
        self.emit(Statement::Loop(Loop { target, header, body, unroll: repeat.unroll, site, collective: false }));
    }

    /// The loop's variable, if it can do the counting itself.
    fn counter(&self, pattern: &Pattern) -> Option<String> {
        let variable = &self.body.variables[pattern.name()?.0];
        (!variable.changes).then(|| variable.c_name.clone())
    }

    fn count(&mut self, pattern: &Pattern, range: &Range) -> Header {
        let (Some(start), Some(end)) = (&range.start, &range.end) else {
            unreachable!("the parser counts only such ranges")
        };
        self.check(quote!(counted), start.type_var, start.first);
        Header::Count {
            ty: self.ty(start.type_var),
            counter: self.counter(pattern).unwrap_or_else(|| self.names.temporary()),
            start: self.settled(start),
            end: self.settled(end),
            inclusive: range.inclusive,
        }
    }
}
