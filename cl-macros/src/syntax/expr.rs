//! Expressions other than calls and control flow.

use proc_macro2::Span;
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{Expr as Syn, RangeLimits, UnOp, parse_quote_spanned};

use super::constant::{hinted_tail, is_plain_literal};
use super::tree::{Construct, Expr, Kind, Range, Style};
use super::{Operator, Parser, bare, classify, start};
use crate::{hidden, runtime};

impl Parser<'_> {
    pub(super) fn expr(&mut self, expr: &Syn) -> Expr {
        self.node(start(expr), |parser| parser.kind(expr))
    }

    pub(super) fn boxed(&mut self, expr: &Syn) -> Box<Expr> {
        Box::new(self.expr(expr))
    }

    pub(super) fn list<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Syn>) -> Vec<Expr> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    /// An expression that is, or may be, borrowed.
    pub(super) fn borrowed(&mut self, expr: &Syn) -> Expr {
        if matches!(bare(expr), Syn::Path(_)) || !self.is_table(expr) {
            return self.expr(expr);
        }
        self.node(start(expr), |parser| parser.constant("table", expr, expr.span()))
    }

    pub(super) fn kind(&mut self, expr: &Syn) -> Kind {
        if !matches!(expr, Syn::ForLoop(_) | Syn::While(_) | Syn::Loop(_)) {
            self.only_lint_attributes(attributes(expr));
        }
        if let Some(variable) = self.outer_place(expr) {
            return Kind::Variable(variable);
        }
        match expr {
            Syn::Group(group) => self.kind(&group.expr),
            Syn::Paren(paren) => self.kind(&paren.expr),
            Syn::Lit(literal) => self.literal(&literal.lit, false, literal),
            Syn::Const(block) => self.constant("constant", block, block.span()),
            Syn::Path(path) => self.path(path),
            Syn::Reference(reference) => {
                let mutable = reference.mutability.is_some();
                let place = if mutable { self.expr(&reference.expr) } else { self.borrowed(&reference.expr) };
                // A borrowed value is first stored in a variable.
                self.actions += usize::from(!place.is_place());
                Kind::Borrow { mutable, place: Box::new(place) }
            }
            Syn::Unary(unary) => match (unary.op, &*unary.expr) {
                (UnOp::Deref(_), operand) => Kind::Deref(self.boxed(operand)),
                // One literal, because the least integer has no positive counterpart.
                (UnOp::Neg(_), operand) if let Syn::Lit(literal) = bare(operand) => {
                    self.literal(&literal.lit, true, unary)
                }
                (op, operand) => Kind::Unary { negate: matches!(op, UnOp::Neg(_)), operand: self.boxed(operand) },
            },
            Syn::Binary(binary) => {
                self.actions += usize::from(matches!(classify(binary.op), Operator::Update(_)));
                Kind::Binary(self.boxed(&binary.left), binary.op, self.boxed(&binary.right))
            }
            Syn::Assign(assign) => self.assignment(assign),
            Syn::Cast(cast) if is_plain_literal(&cast.expr) => self.constant("constant", cast, cast.span()),
            Syn::Cast(cast) => match hinted_tail(&cast.expr) {
                Some(literal) => self.refuse(
                    literal,
                    "give this number a type suffix: in a kernel, a cast cannot lend it one through a block",
                ),
                None => Kind::Cast(self.boxed(&cast.expr), cast.ty.clone()),
            },
            Syn::Field(field) => Kind::Field(self.boxed(&field.base), field.member.clone()),
            Syn::Index(index) => {
                self.indexings += 1;
                let base = Box::new(self.borrowed(&index.expr));
                match bare(&index.index) {
                    Syn::Range(range) => Kind::Subslice(base, self.range(range)),
                    _ => Kind::Index(base, self.boxed(&index.index)),
                }
            }
            Syn::Range(range) => self.kind(&range_as_struct(range)),
            Syn::Tuple(tuple) => Kind::Tuple(self.list(&tuple.elems)),
            Syn::Array(array) => Kind::Array(self.list(&array.elems)),
            Syn::Repeat(repeat) => {
                self.actions += 1;
                Kind::Repeat(self.boxed(&repeat.expr), repeat.len.clone())
            }
            Syn::Struct(literal) => self.struct_literal(literal),
            Syn::Call(call) => self.call(call),
            Syn::MethodCall(call) => self.method_call(call),
            Syn::Closure(closure) => self.closure(closure),
            Syn::Macro(call) => self.macro_call(&call.mac),
            Syn::Async(_) | Syn::Await(_) => self.refuse(expr, "a kernel cannot be asynchronous"),
            Syn::RawAddr(_) => self.refuse(expr, "a kernel has no raw pointers: use a reference"),
            _ => self.control(expr),
        }
    }

    pub(super) fn range(&mut self, range: &syn::ExprRange) -> Range {
        Range {
            start: range.start.as_ref().map(|start| self.boxed(start)),
            end: range.end.as_ref().map(|end| self.boxed(end)),
            inclusive: matches!(range.limits, RangeLimits::Closed(_)),
        }
    }

    fn struct_literal(&mut self, literal: &syn::ExprStruct) -> Kind {
        self.only_lint_attributes(literal.fields.iter().flat_map(|field| &field.attrs));
        let fields = literal.fields.iter().map(|field| (field.member.clone(), self.expr(&field.expr))).collect();
        let rest = literal.rest.as_ref().map(|rest| self.expr(rest));
        self.actions += usize::from(rest.is_some());
        Kind::Construct(Box::new(Construct { path: literal.path.clone(), style: Style::Braces, fields, rest }))
    }

    fn assignment(&mut self, assign: &syn::ExprAssign) -> Kind {
        self.actions += 1;
        let mut stores = Vec::new();
        let pattern = destructure(&assign.left, &mut stores);
        if let [(_, place)] = stores[..]
            && std::ptr::eq(place, bare(&assign.left))
        {
            return Kind::Assign(self.boxed(&assign.left), self.boxed(&assign.right));
        }
        let (value, (parts, places)): (_, (Vec<_>, Vec<_>)) = (&assign.right, stores.into_iter().unzip());
        self.kind(&parse_quote_spanned!(assign.eq_token.span=> { let #pattern = #value; #(#places = #parts;)* }))
    }
}

/// The left of an assignment as a pattern, with a new variable for each place in it.
fn destructure<'e>(left: &'e Syn, stores: &mut Vec<(syn::Ident, &'e Syn)>) -> proc_macro2::TokenStream {
    let mut each =
        |parts: &mut dyn Iterator<Item = &'e Syn>| parts.map(|part| destructure(part, stores)).collect::<Vec<_>>();
    match bare(left) {
        Syn::Tuple(tuple) => {
            let parts = each(&mut tuple.elems.iter());
            quote::quote!((#(#parts,)*))
        }
        Syn::Array(array) => {
            let parts = each(&mut array.elems.iter());
            quote::quote!([#(#parts),*])
        }
        Syn::Call(call) => {
            let (path, parts) = (&call.func, each(&mut call.args.iter()));
            quote::quote!(#path(#(#parts),*))
        }
        Syn::Struct(syn::ExprStruct { path, fields, dot2_token, .. }) => {
            let (members, parts) =
                (fields.iter().map(|field| &field.member), each(&mut fields.iter().map(|field| &field.expr)));
            quote::quote!(#path { #(#members: #parts,)* #dot2_token })
        }
        ignored @ (Syn::Infer(_) | Syn::Range(_)) => ignored.to_token_stream(),
        place => {
            let part = hidden(&format!("part{}", stores.len()));
            stores.push((part.clone(), place));
            part.into_token_stream()
        }
    }
}

fn range_as_struct(range: &syn::ExprRange) -> Syn {
    let span: Span = range.limits.span();
    let rt = runtime(span);
    match (&range.start, &range.end, range.limits) {
        (Some(start), Some(end), RangeLimits::HalfOpen(_)) => {
            parse_quote_spanned!(span=> ::core::ops::Range { start: #start, end: #end })
        }
        (Some(start), Some(end), _) => {
            parse_quote_spanned!(span=> #rt::RangeInclusive { start: #start, end: #end, exhausted: false })
        }
        (Some(start), None, _) => parse_quote_spanned!(span=> ::core::ops::RangeFrom { start: #start }),
        (None, Some(end), RangeLimits::HalfOpen(_)) => parse_quote_spanned!(span=> ::core::ops::RangeTo { end: #end }),
        (None, Some(end), _) => parse_quote_spanned!(span=> ::core::ops::RangeToInclusive { end: #end }),
        (None, None, _) => parse_quote_spanned!(span=> ::core::ops::RangeFull {}),
    }
}

fn attributes(expr: &Syn) -> &[syn::Attribute] {
    macro_rules! attributes_of {
        ($($variant:ident)*) => {
            match expr {
                $(Syn::$variant(expr) => &expr.attrs,)*
                _ => &[],
            }
        };
    }
    attributes_of!(Array Assign Binary Block Break Call Cast Closure Const Continue Field Group If Index Let Lit Macro Match
        MethodCall Paren Path Range Reference Repeat Return Struct Try Tuple Unary Unsafe)
}
