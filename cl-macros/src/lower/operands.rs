//! Keeps operands in Rust's order, which C leaves open.
//!
//! That includes what rustc reads through an operand without a `*`, as where a `&&T` is passed for a `&T`. Only the
//! linker knows where that happens, so each operand that may need it gets a copy that the linker can leave out.

use proc_macro2::{Span, TokenStream};
use quote::quote;

use super::template::Term;
use super::{Lowerer, Statement};
use crate::runtime;
use crate::syntax::tree::{Expr, Kind};

pub(super) struct Operand {
    pub term: Term,
    /// If it may need a copy, the number of statements before that is taken.
    read_at: Option<usize>,
}

/// The runtime's `Usage`, with `variant` being the part after `Usage::`.
pub(super) fn usage(variant: TokenStream) -> TokenStream {
    let rt = runtime(Span::call_site());
    quote!(#rt::Usage::#variant)
}

pub(super) fn like(model: &Term) -> TokenStream {
    usage(quote!(Like(#model)))
}

impl Lowerer<'_> {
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
        let ty = self.ty(expr.type_var);
        self.temporary(ty, value)
    }

    /// Operands whose order could show get a statement each.
    pub(super) fn must_precede(&self, expr: &Expr, later: &[&Expr]) -> bool {
        later.iter().any(|later| later.acts || expr.acts && !self.is_stable(later))
    }

    pub(super) fn operands<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<Operand> {
        let exprs = Vec::from_iter(exprs);
        let lower = |(at, expr)| {
            let later = &exprs[at + 1..];
            let term = if self.must_precede(expr, later) { self.settled(expr) } else { self.value(expr) };
            self.operand(expr, term, later)
        };
        exprs.iter().copied().enumerate().map(lower).collect()
    }

    /// `term` is `expr`, which was lowered just now.
    pub(super) fn operand(&self, expr: &Expr, term: Term, later: &[&Expr]) -> Operand {
        // Any other kind has the type that is expected of it.
        let is_coerced =
            matches!(expr.kind, Kind::Variable(_) | Kind::Deref(_) | Kind::Field(..) | Kind::Index(..) | Kind::Call(_));
        let may_change = is_coerced && later.iter().any(|later| later.acts);
        Operand { term, read_at: may_change.then_some(self.frame.statements.len()) }
    }

    /// The usage of what is sliced or called.
    pub(super) fn referent(&self, expr: &Expr) -> TokenStream {
        let is_stable = self.is_stable(expr) || matches!(expr.kind, Kind::Call(_));
        usage(quote!(Referent { is_stable: #is_stable }))
    }

    /// What `build` makes of the operands. `usage` tells that of the one at a position.
    pub(super) fn in_order(
        &mut self,
        operands: Vec<Operand>,
        usage: impl Fn(usize) -> TokenStream,
        build: impl FnOnce(Vec<Term>) -> Term,
    ) -> Term {
        // A statement where there was none would change the shape of an `&&` or a `while` around it.
        let end = self.frame.statements.len();
        let (terms, inline) = self.take_copies(operands, usage, end);
        inline.iter().fold(build(terms), |term, early| Term::new(quote!(After(#early, &#term))))
    }

    /// The terms, for use in statements that follow.
    pub(super) fn copied(&mut self, operands: Vec<Operand>, usage: impl Fn(usize) -> TokenStream) -> Vec<Term> {
        self.take_copies(operands, usage, usize::MAX).0
    }

    /// Copies that are due before statement `end` get a statement. The others are returned beside the terms.
    fn take_copies(
        &mut self,
        mut operands: Vec<Operand>,
        usage: impl Fn(usize) -> TokenStream,
        end: usize,
    ) -> (Vec<Term>, Vec<TokenStream>) {
        let (rt, mut inline) = (runtime(Span::call_site()), Vec::new());
        for (position, Operand { term, read_at }) in operands.iter_mut().enumerate().rev() {
            let Some(read_at) = *read_at else { continue };
            self.copies += 1;
            let (name, usage) = (format!("_early{}", self.copies), usage(position));
            let early = quote!(&#rt::Early { name: #name, operand: #term, usage: #usage });
            *term = Term::new(quote!(Early(#early)));
            self.frame.hoisted.push(Statement::Simple(quote!(DeclareCopy(#early))));
            if read_at < end {
                self.frame.statements.insert(read_at, Statement::Simple(quote!(TakeCopy(#early))));
            } else {
                inline.push(early);
            }
        }
        (operands.into_iter().map(|operand| operand.term).collect(), inline)
    }
}
