//! Loads, stores and operators.

use proc_macro2::TokenStream;
use quote::quote;
use syn::visit_mut::VisitMut;
use syn::{BinOp, Expr, UnOp, parse_quote};

use super::{Watcher, span_of};
use crate::definition::mentions;
use crate::syntax::{Operator, bare, classify};

/// What a place is reached from.
pub(super) enum Root {
    /// It cannot lead to shared memory.
    Owned,
    Variable(syn::Ident),
    /// The result of a call, which cannot be named twice.
    Result,
}

/// The place that this one is a part of, or that holds the reference to it.
fn outer(place: &Expr) -> Option<&Expr> {
    match bare(place) {
        Expr::Index(syn::ExprIndex { expr: outer, .. }) | Expr::Field(syn::ExprField { base: outer, .. }) => {
            Some(outer)
        }
        Expr::Unary(syn::ExprUnary { op: UnOp::Deref(_), expr: outer, .. }) => Some(outer),
        _ => None,
    }
}

pub(super) fn is_projection(expr: &Expr) -> bool {
    outer(expr).is_some()
}

/// Then nothing can have been moved out of it, and what is read from it is a copy.
fn is_indirect(place: &Expr) -> bool {
    outer(place).is_some_and(|outer| !matches!(bare(place), Expr::Field(_)) || is_indirect(outer))
}

pub(super) fn bare_mut(expr: &mut Expr) -> &mut Expr {
    match expr {
        Expr::Group(syn::ExprGroup { expr, .. }) | Expr::Paren(syn::ExprParen { expr, .. }) => bare_mut(expr),
        _ => expr,
    }
}

impl Watcher {
    pub(super) fn root(&self, place: &Expr) -> Root {
        match bare(place) {
            _ if let Some(outer) = outer(place) => self.root(outer),
            Expr::Path(path) if let Some(name) = path.path.get_ident() => match name.to_string() {
                text if self.owned.contains(&text) || text.starts_with(char::is_uppercase) => Root::Owned,
                _ => Root::Variable(name.clone()),
            },
            Expr::Call(_) | Expr::MethodCall(_) | Expr::Try(_) | Expr::If(_) | Expr::Match(_) => Root::Result,
            _ => Root::Owned,
        }
    }

    /// Visits an expression that is not read where it stands.
    pub(super) fn place(&mut self, place: &mut Expr) {
        match bare_mut(place) {
            Expr::Index(index) => {
                self.place(&mut index.expr);
                self.visit_expr_mut(&mut index.index);
            }
            Expr::Field(field) => self.place(&mut field.base),
            Expr::Unary(syn::ExprUnary { op: UnOp::Deref(_), expr, .. }) => self.place(expr),
            value => self.visit_expr_mut(value),
        }
    }

    /// Statements that work out the place's indices, after which it can be named any number of times.
    pub(super) fn settle(&mut self, place: &mut Expr) -> TokenStream {
        match bare_mut(place) {
            Expr::Index(index) => {
                let mut statements = self.settle(&mut index.expr);
                let numbers = match bare_mut(&mut index.index) {
                    Expr::Range(range) => Vec::from_iter(range.start.iter_mut().chain(&mut range.end).map(Box::as_mut)),
                    number => vec![number],
                };
                for number in numbers.into_iter().filter(|number| !matches!(number, Expr::Lit(_) | Expr::Path(_))) {
                    let spare = self.spare_variable();
                    statements.extend(quote!(#spare = ::core::convert::identity::<usize>(#number);));
                    *number = parse_quote!(#spare);
                }
                statements
            }
            Expr::Field(field) => self.settle(&mut field.base),
            Expr::Unary(unary) => self.settle(&mut unary.expr),
            _ => TokenStream::new(),
        }
    }

    /// Statements that note a read of a place that is reached from a variable.
    pub(super) fn read_ahead(&mut self, place: &mut Expr) -> TokenStream {
        let indices = self.settle(place);
        let read = self.call("read", quote!(&#place), span_of(place));
        quote!(#indices #read;)
    }

    /// The place, reached through a hook that takes a reference and returns it.
    fn through(&mut self, hook: &str, borrow: TokenStream, place: &mut Expr) {
        let reference = self.call(hook, quote!(#borrow (#place)), span_of(place));
        *place = Expr::Verbatim(quote!((*#reference)));
    }

    pub(super) fn load(&mut self, place: &mut Expr) {
        let (root, is_indirect) = (self.root(place), is_indirect(place));
        self.place(place);
        match root {
            Root::Variable(_) => {
                let read = self.read_ahead(place);
                *place = parse_quote!(({ #read #place }));
            }
            Root::Result if is_indirect => self.through("read", quote!(&), place),
            _ => {}
        }
    }

    pub(super) fn assignment(&mut self, expr: &mut Expr) {
        let Expr::Assign(syn::ExprAssign { left, right, .. }) = expr else { unreachable!() };
        self.visit_expr_mut(right);
        if is_projection(left) && !is_indirect(left) && matches!(self.root(left), Root::Variable(_)) {
            let wrote = self.call("wrote", quote!(&#left), span_of(left));
            *expr = parse_quote!({ #expr; #wrote; });
        } else {
            self.assignee(left);
        }
    }

    fn assignee(&mut self, left: &mut Expr) {
        match bare_mut(left) {
            Expr::Tuple(syn::ExprTuple { elems, .. }) | Expr::Array(syn::ExprArray { elems, .. }) => {
                elems.iter_mut().for_each(|part| self.assignee(part));
            }
            place if is_indirect(place) => self.store(place),
            _ => {}
        }
    }

    fn store(&mut self, place: &mut Expr) {
        let is_watched = is_projection(place) && !matches!(self.root(place), Root::Owned);
        self.place(place);
        if is_watched {
            self.through("write", quote!(&mut), place);
        }
    }

    pub(super) fn binary(&mut self, expr: &mut Expr) {
        let Expr::Binary(syn::ExprBinary { left, op, right, .. }) = expr else { unreachable!() };
        match (classify(*op), *op) {
            (Operator::Logic(_), _) => [left, right].into_iter().for_each(|side| self.visit_expr_mut(side)),
            (_, BinOp::Eq(_) | BinOp::Ne(_) | BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_)) => {
                [left, right].into_iter().for_each(|side| self.compared(side));
            }
            (Operator::Value(_), _) => [left, right].into_iter().for_each(|side| self.operand(side)),
            (Operator::Update(_), _) => {
                // For a generic type the left side is borrowed first, and the hook would end its two phases.
                let reads_left = matches!(self.root(left), Root::Variable(root)
                    if is_projection(left) && mentions(quote!(#right), &[&root]));
                self.operand(right);
                self.store(left);
                if reads_left {
                    let value = crate::hidden("value");
                    *expr = parse_quote!(match #right { #value => #left #op #value });
                }
            }
        }
    }

    /// Operators on numbers also take references to them.
    pub(super) fn operand(&mut self, operand: &mut Expr) {
        let may_refer = match (bare(operand), self.root(operand)) {
            (Expr::Path(_), Root::Variable(_)) | (Expr::Reference(_) | Expr::Try(_), _) => true,
            (Expr::MethodCall(call), _) => {
                call.method.to_string().starts_with("unwrap") || call.method == "get_unchecked"
            }
            _ => false,
        };
        let span = span_of(operand);
        self.visit_expr_mut(operand);
        if may_refer {
            *operand = Expr::Verbatim(self.call("operand", quote!(#operand), span));
        }
    }

    /// A comparison borrows its operands.
    pub(super) fn compared(&mut self, operand: &mut Expr) {
        let is_watched = match self.root(operand) {
            Root::Variable(_) => true,
            Root::Result => is_indirect(operand),
            Root::Owned => false,
        };
        self.place(operand);
        if is_watched {
            self.through("compared", quote!(&), operand);
        }
    }
}
