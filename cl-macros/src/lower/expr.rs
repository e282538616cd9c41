//! Expressions that have a value of their own.

use proc_macro2::Span;
use quote::quote;
use syn::BinOp;
use syn::spanned::Spanned;

use super::template::{Piece, Term, line, pieces};
use super::{Destination, Lowerer, Statement};
use crate::syntax::tree::{Call, Callee, Construct, Expr, Kind, Literal, Number, Slot};
use crate::syntax::{Operator, classify, last_name};
use crate::{c_name, runtime};

/// The linker recurses into an expression, and constant evaluation has only 128 frames.
const MOST_NESTING: usize = 7;

impl Lowerer<'_> {
    /// The term must be used once, before anything else is emitted.
    pub(super) fn value(&mut self, expr: &Expr) -> Term {
        let is_operation = matches!(expr.kind, Kind::Binary(..) | Kind::Unary { .. } | Kind::Cast(..) | Kind::Call(_));
        let (outer, apart) = (self.depth, is_operation && self.depth >= MOST_NESTING);
        self.depth = if apart { 0 } else { outer + 1 };
        let held = self.check_indices_first(expr);
        let term = self.operation(expr);
        self.held.truncate(held);
        self.depth = outer;
        if !apart {
            return term;
        }
        let ty = self.ty(expr.slot);
        self.temporary(ty, Some(term))
    }

    fn operation(&mut self, expr: &Expr) -> Term {
        match &expr.kind {
            Kind::Literal(literal) => match literal.value {
                Number::Bool(_) => Self::literal(literal, 0),
                _ => Self::literal(literal, self.ty(expr.slot)),
            },
            Kind::Variable(_) | Kind::Constant(_) => self.place(expr, false),
            Kind::Deref(_) | Kind::Field(..) | Kind::Index(..) | Kind::Subslice(..) => self.place(expr, false),
            Kind::Borrow { mutable, place } => self.borrow(place, *mutable).as_type(self.ty(expr.slot)),
            Kind::Unary { negate, operand } => {
                let operator =
                    self.operator(if *negate { "Neg" } else { "Not" }, operand.slot, operand.slot, expr.first);
                Term::call(operator, &[self.value(operand)], expr.first)
            }
            Kind::Binary(left, op, right) => self.binary(expr, left, *op, right),
            Kind::Cast(operand, ty) => {
                let cast = self.entry(quote!(CastEntry), &[operand.slot, expr.slot], ty.span());
                Term::call(cast, &[self.value(operand)], expr.first)
            }
            Kind::Call(call) => self.call(call, expr.slot),
            Kind::FunctionValue(_) => Term::zero(self.ty(expr.slot)),
            Kind::Closure(closure) => self.closure(closure, expr),
            Kind::Construct(construct) => self.construct(construct, expr.slot),
            Kind::Tuple(parts) => {
                let fields =
                    self.operands(parts).into_iter().enumerate().map(|(at, part)| (c_name::position(at), part));
                Term::construct(self.ty(expr.slot), "", fields)
            }
            Kind::Array(elements) => {
                let (elements, ty) = (self.operands(elements), self.ty(expr.slot));
                Term::new(quote!(Array(#ty, &[#(#elements),*])))
            }
            Kind::Repeat(element, _) => self.repeat(element, expr.slot),
            Kind::Let(pattern, scrutinee) => {
                let place = self.scrutinee(scrutinee);
                self.matches(pattern, &place, None, expr.first)
            }
            Kind::Local(allocated) => self.local_memory(*allocated, expr.slot),
            Kind::Assign(..) | Kind::Print(_) | Kind::Barrier => self.without_value(expr, quote!(())),
            Kind::Break(..) | Kind::Continue(..) | Kind::Return(_) | Kind::Panic(_) => {
                let rt = runtime(Span::call_site());
                self.without_value(expr, quote!(#rt::Never))
            }
            Kind::Block(..) | Kind::If { .. } | Kind::Match(..) | Kind::Loop(_) => {
                let ty = self.ty(expr.slot);
                let result = self.temporary(ty, None);
                self.depth = 0;
                self.lower_into(expr, &Destination::Assign(result.clone()));
                result
            }
        }
    }

    fn without_value(&mut self, expr: &Expr, ty: proc_macro2::TokenStream) -> Term {
        self.lower_into(expr, &Destination::Discard);
        Term::zero(self.known_type(ty))
    }

    pub(super) fn literal(literal: &Literal, ty: u16) -> Term {
        match &literal.value {
            Number::Integer(bits) => Term::new(quote!(Integer(#bits, #ty))),
            Number::Float(digits) => Term::new(quote!(Float(#digits, #ty))),
            Number::Bool(value) => Term::bool(*value),
        }
    }

    /// Whether it has the same value whenever it is evaluated, and does nothing.
    pub(super) fn is_stable(&self, expr: &Expr) -> bool {
        match &expr.kind {
            Kind::Variable(variable) => !self.body.variables[variable.0].changes,
            Kind::Literal(_) | Kind::Constant(_) | Kind::FunctionValue(_) => true,
            _ => false,
        }
    }

    /// A term that can be used at any time, and more than once.
    pub(super) fn settled(&mut self, expr: &Expr) -> Term {
        let value = self.value(expr);
        if self.is_stable(expr)
            || matches!(expr.kind, Kind::Block(..) | Kind::If { .. } | Kind::Match(..) | Kind::Loop(_))
        {
            return value;
        }
        let ty = self.ty(expr.slot);
        self.temporary(ty, Some(value))
    }

    /// C evaluates operands in any order, so those whose order could show get a statement each.
    pub(super) fn must_precede(&self, expr: &Expr, later: &[&Expr]) -> bool {
        later.iter().any(|later| later.acts || expr.acts && !self.is_stable(later))
    }

    pub(super) fn operands<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<Term> {
        let exprs = Vec::from_iter(exprs);
        let lower =
            |(at, expr)| if self.must_precede(expr, &exprs[at + 1..]) { self.settled(expr) } else { self.value(expr) };
        exprs.iter().copied().enumerate().map(lower).collect()
    }

    fn binary(&mut self, expr: &Expr, left: &Expr, op: BinOp, right: &Expr) -> Term {
        let name = match classify(op) {
            Operator::Value(name) => name,
            Operator::Update(_) => return self.without_value(expr, quote!(())),
            Operator::Logic(symbol) => return self.logic(left, symbol, right),
        };
        let operator = self.operator(name, left.slot, right.slot, op.span());
        Term::call(operator, &self.operands([left, right]), expr.first)
    }

    fn logic(&mut self, left: &Expr, symbol: &str, right: &Expr) -> Term {
        let first = self.value(left);
        let (statements, second) = self.nested(|lowerer| lowerer.value(right));
        if statements.is_empty() {
            return first.logic(symbol, &second);
        }
        let ty = self.known_type(quote!(bool));
        let result = self.temporary(ty, Some(first));
        let undecided = if symbol == "&&" { result.clone() } else { result.negated() };
        let decide = |lowerer: &mut Self| {
            lowerer.frame.statements = statements;
            lowerer.assign(&result, &second);
        };
        self.branch(undecided, left.first, decide, |_| {});
        result
    }

    fn call(&mut self, call: &Call, result: Slot) -> Term {
        let term = self.call_term(call);
        if !call.collective {
            return term;
        }
        let (name, ty) = (self.names.temporary(), self.ty(result));
        self.emit(Statement::Collective(Self::declaration(&name, ty, Some(term))));
        Term::variable(&name, ty)
    }

    pub(super) fn call_term(&mut self, call: &Call) -> Term {
        let callee = |lowerer: &mut Self| lowerer.entry(quote!(CalleeEntry), &[call.slot], call.site);
        let (receiver, rest) = match (&call.callee, &call.arguments[..]) {
            (Callee::Method(..) | Callee::Value, [receiver, rest @ ..]) => (receiver, Vec::from_iter(rest)),
            _ => return Term::call(callee(self), &self.operands(&call.arguments), call.site),
        };
        let early = self.must_precede(receiver, &rest);
        if let Callee::Value = call.callee {
            let (closure, line) = (self.place(receiver, early), line(call.site));
            let arguments = self.operands(rest);
            return Term::new(quote!(CallValue(&#closure, &[#(#arguments),*], #line)));
        }
        // Only the callee knows whether its receiver is borrowed or copied.
        let is_aggregate =
            matches!(receiver.kind, Kind::Array(_) | Kind::Repeat(..) | Kind::Tuple(_) | Kind::Construct(_));
        let mut first = if is_aggregate && self.may_be_promoted(receiver) {
            self.borrow(receiver, false)
        } else {
            self.value(receiver)
        };
        let callee = callee(self);
        if early && !self.is_stable(receiver) {
            let name = self.names.temporary();
            first = self.declare(&name, callee, Some(first));
        } else if may_write_through(receiver, &rest) {
            let copy = Term::variable(&self.names.fresh("receiver"), callee);
            self.line(pieces![quote!(P::EarlyCopy(&#copy, &#first))]);
            first = Term::new(quote!(Early(&#copy, &#first)));
        }
        let arguments = Vec::from_iter([first].into_iter().chain(self.operands(rest)));
        Term::call(callee, &arguments, call.site)
    }

    fn construct(&mut self, construct: &Construct, slot: Slot) -> Term {
        let ty = self.ty(slot);
        let names = construct.fields.iter().map(|(member, _)| c_name::field(member));
        let values = construct.fields.iter().map(|(_, value)| value);
        let Some(rest) = &construct.rest else {
            return Term::construct(ty, &c_name::stem(last_name(&construct.path)), names.zip(self.operands(values)));
        };
        let values = Vec::from_iter(values.map(|value| self.settled(value)));
        let rest = self.value(rest);
        let result = self.temporary(ty, Some(rest));
        for (name, value) in names.zip(values) {
            self.assign(&result.field("", &name), &value);
        }
        result
    }

    fn repeat(&mut self, element: &Expr, slot: Slot) -> Term {
        let ty = self.ty(slot);
        if let Kind::Literal(Literal { value, .. }) = &element.kind
            && (matches!(value, Number::Integer(0) | Number::Bool(false))
                || matches!(value, Number::Float(digits) if digits == "0.0"))
        {
            return Term::zero(ty);
        }
        let (element, name) = (self.settled(element), self.names.temporary());
        let array = self.declare(&name, ty, None);
        let first = array.index(&Term::usize(0), Span::call_site());
        let element = Term::new(quote!(Like(&#element, &#first)));
        let (len, store) = (Piece::fixed_len(ty), format!("; cl_at++) {name}.at[cl_at] = "));
        self.line(pieces!["for (ulong cl_at = 0; cl_at < ", len, store, element, ";"]);
        array
    }

    fn local_memory(&mut self, allocated: Slot, reference: Slot) -> Term {
        let (name, reference, allocated) = (self.names.temporary(), self.ty(reference), self.ty(allocated));
        // Others may still be using what this site gave out the last time round.
        if !self.is_kernel || !self.frame.targets.is_empty() {
            self.emit(Statement::Collective(pieces![Piece::support("BARRIER"), "();"]));
        }
        self.emit(Statement::Collective(pieces![
            Piece::type_name(reference),
            format!(" {name} = "),
            Piece::support("LOCAL"),
            "(cl, ",
            quote!(P::LocalOffset(#allocated)),
            ", sizeof(",
            Piece::type_name(allocated),
            "), ",
            Piece::fixed_len(allocated),
            ");",
        ]));
        Term::variable(&name, reference)
    }
}

/// Whether the arguments may change what the receiver points at, should it be a `&mut`, as in `x.min(bump(x))`.
fn may_write_through(receiver: &Expr, arguments: &[&Expr]) -> bool {
    let Kind::Variable(variable) = receiver.kind else { return false };
    let is_named = |part: &Expr| matches!(part.kind, Kind::Variable(named) if named == variable);
    arguments.iter().any(|argument| argument.acts && (argument.any(&is_named) || argument.holds_barrier()))
}
