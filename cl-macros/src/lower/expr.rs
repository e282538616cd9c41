//! Expressions that have a value of their own.

use proc_macro2::Span;
use quote::quote;
use syn::BinOp;
use syn::spanned::Spanned;

use super::indexing::Mode;
use super::operands::{Operand, like, usage};
use super::template::{Term, line};
use super::{Destination, Frame, Lowerer, Statement};
use crate::syntax::tree::{Call, Callee, Construct, Expr, Kind, Literal, Number, TypeVar};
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
        let term = self.operation(expr);
        self.depth = outer;
        if !apart {
            return term;
        }
        // The witness gives no type to a part of a condition, since a `let` in it cannot be wrapped.
        let is_logic = matches!(expr.kind, Kind::Binary(_, op, _) if matches!(classify(op), Operator::Logic(_)));
        let ty = if is_logic { self.known_type(quote!(bool)) } else { self.ty(expr.type_var) };
        self.temporary(ty, term)
    }

    fn operation(&mut self, expr: &Expr) -> Term {
        match &expr.kind {
            Kind::Literal(literal) => match literal.value {
                Number::Bool(_) => Self::literal(literal, 0),
                _ => Self::literal(literal, self.ty(expr.type_var)),
            },
            Kind::Variable(_) | Kind::Constant(_) => self.place(expr, false),
            Kind::Deref(_) | Kind::Field(..) | Kind::Index(..) | Kind::Subslice(..) => self.place(expr, false),
            Kind::Borrow { mutable, place } => self.borrow(place, *mutable).as_type(self.ty(expr.type_var)),
            Kind::Unary { negate, operand } => {
                let name = if *negate { "Neg" } else { "Not" };
                let operator = self.operator(name, operand.type_var, operand.type_var, expr.first);
                Term::call(operator, &[self.value(operand)], expr.first)
            }
            Kind::Binary(left, op, right) => self.binary(expr, left, *op, right),
            Kind::Cast(operand, ty) => {
                let cast = self.entry(quote!(CastEntry), &[operand.type_var, expr.type_var], ty.span());
                Term::call(cast, &[self.value(operand)], expr.first)
            }
            Kind::Call(call) => self.call(call, expr.type_var),
            Kind::FunctionValue(_) => Term::zero(self.ty(expr.type_var)),
            Kind::Closure(closure) => self.closure(closure, expr),
            Kind::Construct(construct) => self.construct(construct, expr.type_var),
            Kind::Tuple(parts) => {
                let (parts, ty) = (self.operands(parts), self.ty(expr.type_var));
                let usage = |at| like(&Term::zero(ty).field("", &c_name::position(at)));
                self.in_order(parts, usage, |parts| Term::construct(ty, "", (0..).map(c_name::position).zip(parts)))
            }
            Kind::Array(elements) => {
                let (elements, ty) = (self.operands(elements), self.ty(expr.type_var));
                let usage = |_| like(&Term::zero(ty).index(&Term::usize(0), expr.first));
                self.in_order(elements, usage, |elements| Term::new(quote!(Array(#ty, &[#(#elements),*]))))
            }
            Kind::Repeat(element, _) => self.repeat(element, expr.type_var),
            Kind::Let(pattern, scrutinee) => {
                let place = self.scrutinee(scrutinee, pattern.borrows_mutably);
                self.matches(pattern, &place, None, expr.first)
            }
            Kind::Local(_, slice) => self.local_memory(expr.type_var, *slice),
            Kind::Assign(..) | Kind::Print(_) | Kind::Barrier => self.without_value(expr, quote!(())),
            Kind::Break(..) | Kind::Continue(..) | Kind::Return(_) | Kind::Panic(_) => {
                let rt = runtime(Span::call_site());
                self.without_value(expr, quote!(#rt::Never))
            }
            Kind::Block(..) | Kind::If { .. } | Kind::Match(..) | Kind::Loop(_) => {
                let ty = self.ty(expr.type_var);
                let result = self.changing_temporary(ty, None);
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

    fn binary(&mut self, expr: &Expr, left: &Expr, op: BinOp, right: &Expr) -> Term {
        let name = match classify(op) {
            Operator::Value(name) => name,
            Operator::Update(_) => return self.without_value(expr, quote!(())),
            Operator::Logic(symbol) => return self.logic(left, symbol, right),
        };
        let operator = self.operator(name, left.type_var, right.type_var, op.span());
        // An operator coerces nothing, and keeps a reference borrowed until it runs.
        let operands = Vec::from_iter(self.operands([left, right]).into_iter().map(|operand| operand.term));
        Term::call(operator, &operands, expr.first)
    }

    fn logic(&mut self, left: &Expr, symbol: &str, right: &Expr) -> Term {
        let first = self.value(left);
        let (statements, second) = self.nested(|lowerer| lowerer.value(right));
        if statements.is_empty() {
            return first.logic(symbol, &second);
        }
        let ty = self.known_type(quote!(bool));
        let result = self.changing_temporary(ty, Some(first));
        let undecided = if symbol == "&&" { result.clone() } else { result.negated() };
        let decide = |lowerer: &mut Self| {
            lowerer.frame.statements = statements;
            lowerer.assign(&result, &second);
        };
        self.branch(undecided, left.first, decide, |_| {});
        result
    }

    fn call(&mut self, call: &Call, result: TypeVar) -> Term {
        let term = self.call_term(call);
        if !call.collective {
            return term;
        }
        let (name, ty) = (self.names.temporary(), self.ty(result));
        self.emit(Statement::Collective(Self::declaration(&name, ty, Some(term), false)));
        Term::variable(&name, ty)
    }

    pub(super) fn call_term(&mut self, call: &Call) -> Term {
        let (callee, arguments) = match (&call.callee, &call.arguments[..]) {
            (Callee::Value, [closure, rest @ ..]) => return self.call_closure(closure, rest, call.site),
            (Callee::Method(..), [receiver, rest @ ..]) => {
                let (callee, receiver) = self.receiver(call, receiver, &Vec::from_iter(rest));
                (callee, Vec::from_iter([receiver].into_iter().chain(self.operands(rest))))
            }
            (_, arguments) => (self.callee(call), self.operands(arguments)),
        };
        let usage = |at| usage(quote!(Argument(#callee, #at)));
        self.in_order(arguments, usage, |arguments| Term::call(callee, &arguments, call.site))
    }

    fn callee(&mut self, call: &Call) -> u16 {
        self.frame.table.add_callee(call, &mut self.needs)
    }

    /// Also returns the callee, which alone knows whether its receiver is borrowed or copied.
    fn receiver(&mut self, call: &Call, receiver: &Expr, rest: &[&Expr]) -> (u16, Operand) {
        let is_aggregate =
            matches!(receiver.kind, Kind::Array(_) | Kind::Repeat(..) | Kind::Tuple(_) | Kind::Construct(_));
        let term = if is_aggregate && self.may_be_promoted(receiver) {
            self.borrow(receiver, false)
        } else if matches!(receiver.kind, Kind::Deref(_) | Kind::Field(..) | Kind::Index(..) | Kind::Subslice(..)) {
            self.place_in(Mode::Receiver(Some(call.type_var)), receiver, false)
        } else {
            self.value(receiver)
        };
        let callee = self.callee(call);
        if self.is_stable(receiver) || !self.must_precede(receiver, rest) {
            return (callee, self.operand(receiver, term, rest));
        }
        let name = self.names.temporary();
        let passed = self.declare(&name, callee, Some(term), false);
        (callee, self.operand(receiver, passed, &[]))
    }

    fn call_closure(&mut self, closure: &Expr, arguments: &[Expr], site: Span) -> Term {
        let (later, referent, line) = (Vec::from_iter(arguments), self.referent(closure), line(site));
        let called = self.place_in(Mode::Receiver(None), closure, self.must_precede(closure, &later));
        let mut operands = vec![self.operand(closure, called.clone(), &later)];
        operands.extend(self.operands(arguments));
        let usage = |at: usize| match at.checked_sub(1) {
            Some(at) => usage(quote!(ClosureArgument(#called, #at))),
            None => referent.clone(),
        };
        self.in_order(operands, usage, |terms| {
            let (closure, arguments) = (&terms[0], &terms[1..]);
            Term::new(quote!(CallValue(&#closure, &[#(#arguments),*], #line)))
        })
    }

    fn construct(&mut self, construct: &Construct, type_var: TypeVar) -> Term {
        let (ty, variant) = (self.ty(type_var), c_name::stem(last_name(&construct.path)));
        let names = Vec::from_iter(construct.fields.iter().map(|(member, _)| c_name::field(member)));
        let values = Vec::from_iter(construct.fields.iter().map(|(_, value)| value));
        let usage = |at: usize| like(&Term::zero(ty).field(&variant, &names[at]));
        let Some(rest) = &construct.rest else {
            let values = self.operands(values);
            return self
                .in_order(values, usage, |values| Term::construct(ty, &variant, names.iter().cloned().zip(values)));
        };
        let values = Vec::from_iter(values.iter().enumerate().map(|(at, value)| {
            let term = self.settled(value);
            self.operand(value, term, &[&values[at + 1..], &[rest]].concat())
        }));
        let rest = self.value(rest);
        let result = self.changing_temporary(ty, Some(rest));
        for (name, value) in names.iter().zip(self.copied(values, usage)) {
            self.assign(&result.field("", name), &value);
        }
        result
    }

    fn repeat(&mut self, element: &Expr, type_var: TypeVar) -> Term {
        let ty = self.ty(type_var);
        if let Kind::Literal(Literal { value, .. }) = &element.kind
            && (matches!(value, Number::Integer(0) | Number::Bool(false))
                || matches!(value, Number::Float(digits) if digits == "0.0"))
        {
            return Term::zero(ty);
        }
        let (element, name) = (self.settled(element), self.names.temporary());
        let array = self.declare(&name, ty, None, true);
        self.simple(quote!(Fill(#name, #ty, #element)));
        array
    }

    fn local_memory(&mut self, reference: TypeVar, slice: Option<usize>) -> Term {
        let (name, reference) = (self.names.temporary(), self.ty(reference));
        let Frame { targets, live_locals: live, has_freed_locals, .. } = &self.frame;
        let repeats = !self.is_kernel || !targets.is_empty() || *has_freed_locals;
        let number = slice.map_or_else(|| quote!(None), |number| quote!(Some(#number)));
        let fields = quote!(name: #name, reference: #reference, live: &[#(#live),*], slice: #number, repeats: #repeats);
        self.emit(Statement::Collective(quote!(Local { #fields })));
        self.frame.live_locals.extend(slice.is_none().then_some(reference));
        Term::variable(&name, reference)
    }
}
