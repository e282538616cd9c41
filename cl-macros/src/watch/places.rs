//! Loads, stores and operators.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{BinOp, Expr, UnOp, parse_quote, parse_quote_spanned};

use super::Watcher;
use crate::hidden;
use crate::syntax::{Operator, bare, classify};

/// What a place is reached from.
pub(super) enum Root {
    /// It cannot lead to shared memory.
    Owned,
    Variable,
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

/// Whether it may be a field of a packed struct, which cannot be borrowed.
pub(super) fn may_be_unaligned(place: &Expr) -> bool {
    match bare(place) {
        Expr::Index(index) => !matches!(bare(&index.index), Expr::Range(_)) && may_be_unaligned(&index.expr),
        place => matches!(place, Expr::Field(_)),
    }
}

/// The indices and the ends of ranges in a place, in the order of their evaluation, but for literals.
fn numbers(place: &mut Expr) -> Vec<&mut Expr> {
    match bare_mut(place) {
        Expr::Index(index) => {
            let own = match bare_mut(&mut index.index) {
                Expr::Range(range) => Vec::from_iter(range.start.iter_mut().chain(&mut range.end).map(Box::as_mut)),
                number => vec![number],
            };
            let own = own.into_iter().filter(|number| !matches!(number, Expr::Lit(_)));
            numbers(&mut index.expr).into_iter().chain(own).collect()
        }
        Expr::Field(syn::ExprField { base: outer, .. }) | Expr::Unary(syn::ExprUnary { expr: outer, .. }) => {
            numbers(outer)
        }
        _ => Vec::new(),
    }
}

/// What a chain of fields starts from.
fn innermost(place: &mut Expr) -> &mut Expr {
    match bare_mut(place) {
        Expr::Field(field) => innermost(&mut field.base),
        value => value,
    }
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
                _ => Root::Variable,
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
        let mut statements = TokenStream::new();
        for number in numbers(place).into_iter().filter(|number| !matches!(number, Expr::Path(_))) {
            let spare = self.spare_variable();
            statements.extend(quote!(#spare = #number;));
            *number = parse_quote!(#spare);
        }
        statements
    }

    /// Statements that note a read of a place that is reached from a variable.
    pub(super) fn read_ahead(&mut self, place: &mut Expr) -> TokenStream {
        let (indices, read) = (self.settle(place), self.note("read", place));
        quote!(#indices #read)
    }

    /// Makes such a place keep its indices as it is evaluated, and gives a statement that notes the access afterwards.
    fn note_later(&mut self, hook: &str, place: &mut Expr) -> TokenStream {
        let mut again = place.clone();
        for (number, copy) in numbers(place).into_iter().zip(numbers(&mut again)) {
            let spare = self.spare_variable();
            (*number, *copy) = (parse_quote!({ #spare = #number; #spare }), parse_quote!(#spare));
        }
        self.note(hook, &again)
    }

    fn note(&mut self, hook: &str, place: &Expr) -> TokenStream {
        let call = match may_be_unaligned(place) {
            true => self.call(&format!("{hook}_at"), quote!(&raw const #place), place.span()),
            false => self.call(hook, quote!(&#place), place.span()),
        };
        quote!(#call;)
    }

    /// The place, reached through a hook that takes a reference and returns it.
    fn through(&mut self, hook: &str, borrow: TokenStream, place: &mut Expr) {
        let reference = self.call(hook, quote!(#borrow (#place)), place.span());
        *place = Expr::Verbatim(quote_spanned!(place.span()=> (*#reference)));
    }

    pub(super) fn load(&mut self, place: &mut Expr) {
        let (root, is_indirect) = (self.root(place), is_indirect(place));
        self.place(place);
        match root {
            Root::Variable => {
                let read = self.read_ahead(place);
                *place = parse_quote_spanned!(place.span()=> ({ #read #place }));
            }
            Root::Result if is_indirect => self.through("read", quote!(&), place),
            // A field of a result, which may be a reference or may hold a value that is moved out.
            Root::Result => {
                let (span, result) = (place.span(), hidden("result"));
                let value = std::mem::replace(innermost(place), parse_quote!(#result));
                let read = self.note("read", place);
                *place = parse_quote_spanned!(span=> (match (#value) { #result => { #read #place } }));
            }
            Root::Owned => {}
        }
    }

    pub(super) fn assignment(&mut self, expr: &mut Expr) {
        let Expr::Assign(syn::ExprAssign { left, right, .. }) = expr else { unreachable!() };
        self.visit_expr_mut(right);
        let wrote = self.store(left);
        if !wrote.is_empty() {
            *expr = parse_quote!({ #expr; #wrote });
        }
    }

    /// Gives the statements to run after the store.
    fn store(&mut self, left: &mut Expr) -> TokenStream {
        if let Expr::Tuple(syn::ExprTuple { elems, .. }) | Expr::Array(syn::ExprArray { elems, .. }) = bare_mut(left) {
            return elems.iter_mut().map(|part| self.store(part)).collect();
        }
        if is_projection(left) {
            let root = self.root(left);
            self.place(left);
            match root {
                Root::Variable => return self.note_later("wrote", left),
                Root::Result => self.through("write", quote!(&mut), left),
                Root::Owned => {}
            }
        }
        TokenStream::new()
    }

    pub(super) fn binary(&mut self, expr: &mut Expr) {
        let Expr::Binary(syn::ExprBinary { left, op, right, .. }) = expr else { unreachable!() };
        match (classify(*op), *op) {
            (Operator::Logic(_), _) => [left, right].into_iter().for_each(|side| self.visit_expr_mut(side)),
            (_, BinOp::Eq(_) | BinOp::Ne(_) | BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_)) => {
                let mut reads = TokenStream::new();
                for side in [left, right] {
                    if may_be_unaligned(side) && matches!(self.root(side), Root::Variable) {
                        self.place(side);
                        reads.extend(self.note_later("read", side));
                    } else {
                        self.compared(side);
                    }
                }
                if !reads.is_empty() {
                    *expr = parse_quote_spanned!(expr.span()=> (#expr, { #reads }).0);
                }
            }
            (Operator::Value(_), _) => [left, right].into_iter().for_each(|side| self.operand(side)),
            (Operator::Update(_), _) => {
                self.operand(right);
                let wrote = self.store(left);
                if !wrote.is_empty() {
                    *expr = parse_quote!({ #expr; #wrote });
                }
            }
        }
    }

    /// Operators on numbers also take references to them.
    pub(super) fn operand(&mut self, operand: &mut Expr) {
        let may_refer = match (bare(operand), self.root(operand)) {
            (Expr::Path(_), Root::Variable) | (Expr::Reference(_) | Expr::Try(_), _) => true,
            (Expr::MethodCall(call), _) => {
                call.method.to_string().starts_with("unwrap") || call.method == "get_unchecked"
            }
            _ => false,
        };
        let span = operand.span();
        self.visit_expr_mut(operand);
        if may_refer {
            *operand = Expr::Verbatim(self.call("operand", quote!(#operand), span));
        }
    }

    /// A comparison borrows its operands.
    pub(super) fn compared(&mut self, operand: &mut Expr) {
        let is_watched = match self.root(operand) {
            Root::Variable => true,
            Root::Result => is_indirect(operand),
            Root::Owned => false,
        };
        self.place(operand);
        if is_watched {
            self.through("compared", quote!(&), operand);
        }
    }
}
