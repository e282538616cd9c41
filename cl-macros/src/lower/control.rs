//! Statements, branches and loops.

use proc_macro2::Span;
use quote::quote;

use super::bounds::Proof;
use super::template::{Piece, Term, pieces};
use super::{Count, Destination, Header, Loop, Lowerer, Statement};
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
                let (fault, message) = (Piece::support("FAULT"), quote!(P::Message(&[#message])));
                self.line(pieces![fault, "(cl, ", Piece::site(expr.first), ", ", message, ", 0, 0);"]);
            }
            Kind::Print(parts) => self.print(parts),
            Kind::Barrier => {
                self.emit(Statement::Collective(pieces![Piece::support("LAGGING_BARRIER"), "(cl, 0, 0);"]))
            }
            Kind::Assign(place, value) => self.assignment(place, value),
            Kind::Binary(left, op, right) if let Operator::Update(name) = classify(*op) => {
                self.update(left, *op, name, right)
            }
            Kind::Call(call) if matches!(destination, Destination::Discard) => {
                let term = self.call_term(call);
                let line = pieces![quote!(P::Effect(#term)), ";"];
                self.emit(if call.collective { Statement::Collective(line) } else { Statement::Line(line) });
            }
            Kind::Tuple(parts) if parts.is_empty() => {}
            _ => {
                let value = self.value(expr);
                match destination {
                    Destination::Discard => self.line(pieces![quote!(P::Effect(#value)), ";"]),
                    Destination::Assign(place) => self.assign(place, &value),
                    Destination::Return(result) => {
                        let value = value.as_type(self.ty(*result));
                        self.emit(Statement::Return(Some(value)));
                    }
                }
            }
        }
    }

    /// `return`, which also ends a branch whose value is `()` or never comes.
    pub(super) fn leave(&mut self, value: Option<&Expr>) {
        let result = self.frame.result;
        if let Some(value) = value {
            self.lower_into(value, &result.map_or(Destination::Discard, Destination::Return));
        }
        if !self.frame.statements.last().is_some_and(Statement::returns) {
            let zero = result.map(|result| Term::zero(self.ty(result)));
            self.emit(Statement::Return(zero));
        }
    }

    fn block(&mut self, block: &Block, destination: &Destination) {
        for statement in &block.statements {
            match statement {
                tree::Statement::Expr(expr) => self.lower_into(expr, &Destination::Discard),
                tree::Statement::Let { pattern, value, otherwise, .. } => {
                    self.local(pattern, value.as_ref(), otherwise.as_deref())
                }
            }
        }
        if let Some(tail) = &block.tail {
            self.lower_into(tail, destination);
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
        let proviso = self.uniform.holds(condition).then(|| self.proviso([condition]));
        if let Some(Statement::If { uniform, .. }) = self.frame.statements.last_mut() {
            *uniform = proviso;
        }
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
        let tree::Header::Count(pattern, range) = &repeat.header else {
            return self.plain_loop(repeat, Header::While(None), destination, site);
        };
        let count = self.count(pattern, range);
        let counter = pattern.name().filter(|_| self.counter(pattern).is_some());
        let Some(Proof { test, indexings }) = counter.and_then(|counter| self.prove_bounds(repeat, counter, &count))
        else {
            return self.plain_loop(repeat, Header::Count(count), destination, site);
        };
        let [unchecked, checked] = [indexings, Vec::new()].map(|in_bounds| {
            self.in_bounds = in_bounds;
            self.nested(|lowerer| lowerer.plain_loop(repeat, Header::Count(count.clone()), destination, site)).0
        });
        self.emit(Statement::Either { test, unchecked, checked });
    }

    fn plain_loop(&mut self, repeat: &tree::Loop, mut header: Header, destination: &Destination, site: Span) {
        let target = repeat.target;
        let body = self.with_target(target, destination, |lowerer| {
            let stop = |lowerer: &mut Self| lowerer.emit(Statement::Break(target));
            match (&repeat.header, &header) {
                (tree::Header::Count(pattern, _), Header::Count(count)) if lowerer.counter(pattern).is_none() => {
                    let copy = lowerer.temporary(count.ty, Some(Term::variable(&count.counter, count.ty)));
                    lowerer.bind(pattern, &copy, site);
                }
                (tree::Header::While(Expr { kind: Kind::Let(pattern, scrutinee), .. }), _) => {
                    let place = lowerer.scrutinee(scrutinee, pattern.borrows_mutably);
                    lowerer.unless(pattern, &place, site, stop);
                }
                (tree::Header::While(condition), _) => match lowerer.value(condition) {
                    term if lowerer.frame.statements.is_empty() => header = Header::While(Some(term)),
                    term => lowerer.branch(term, site, |_| {}, stop),
                },
                _ => {}
            }
            lowerer.lower_into(&repeat.body, &Destination::Discard);
        });
        let uniform = match (&repeat.header, &header) {
            (tree::Header::While(condition), Header::While(Some(_))) => {
                self.uniform.holds(condition).then(|| self.proviso([condition]))
            }
            (tree::Header::Count(_, range), _) => {
                let is_uniform = range.ends().all(|end| end.is_constant() || self.uniform.holds(end));
                is_uniform.then(|| self.proviso(range.ends()))
            }
            _ => None,
        };
        self.emit(Statement::Loop(Loop {
            target,
            header,
            body,
            unroll: repeat.unroll,
            site,
            uniform,
            collective: false,
            short: super::uniform::is_short(repeat),
        }));
    }

    /// The loop's variable, if it can do the counting itself.
    fn counter(&self, pattern: &Pattern) -> Option<String> {
        let variable = &self.body.variables[pattern.name()?.0];
        (!variable.changes).then(|| variable.c_name.clone())
    }

    fn count(&mut self, pattern: &Pattern, range: &Range) -> Count {
        let (Some(start), Some(end)) = (&range.start, &range.end) else {
            unreachable!("the parser counts only such ranges")
        };
        self.check(quote!(counted), start.slot, start.first);
        Count {
            ty: self.ty(start.slot),
            counter: self.counter(pattern).unwrap_or_else(|| self.names.temporary()),
            constant: start.is_constant() && end.is_constant(),
            start: self.settled(start),
            end: self.settled(end),
            more: range.inclusive.then(|| self.names.fresh("more")),
        }
    }
}

impl Statement {
    fn returns(&self) -> bool {
        match self {
            Self::Return(_) => true,
            Self::If { then, otherwise, .. } => {
                [then, otherwise].iter().all(|branch| branch.last().is_some_and(Self::returns))
            }
            _ => false,
        }
    }
}
