//! Blocks, conditions and loops in the witness.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::BinOp;

use super::{Witness, without_lifetimes};
use crate::syntax::tree::{Block, Expr, Header, Kind, Loop, Statement};

impl Witness<'_> {
    pub(super) fn block(&mut self, block: &Block, span: Span) -> TokenStream {
        // rustc may check blocks in another order than they are written in, so what this one opens is forgotten.
        let open = self.open.clone();
        let statements =
            block.statements.iter().map(|statement| self.statement(|witness| witness.plain_statement(statement)));
        let (statements, items) = (Vec::from_iter(statements), &block.items);
        let tail = block.tail.as_ref().map(|tail| self.statement(|witness| witness.expr(tail)));
        self.open = open;
        quote_spanned!(span=> { #(#items)* #(#statements)* #tail })
    }

    fn plain_statement(&mut self, statement: &Statement) -> TokenStream {
        match statement {
            Statement::Expr(expr) => {
                let expr = self.expr(expr);
                quote!(#expr;)
            }
            Statement::Let { pattern, ty, value, otherwise } => {
                let ty = ty.as_deref().map(without_lifetimes).map(|ty| quote!(: #ty));
                let value = self.optional(value.as_ref()).map(|value| quote!(= #value));
                let otherwise = self.optional(otherwise.as_deref()).map(|otherwise| quote!(else { #otherwise }));
                let (tokens, ties) = (&pattern.tokens, self.ties(pattern));
                quote!(let #tokens #ty #value #otherwise; #(#ties;)*)
            }
        }
    }

    /// A condition and the block that it guards. Before edition 2024 nothing may be chained to a `let`.
    pub(super) fn guarded(&mut self, condition: &Expr, body: &Expr) -> (TokenStream, TokenStream) {
        let (condition, ties) = match &condition.kind {
            Kind::Let(pattern, value) => {
                let (tokens, value) = (&pattern.tokens, self.expr(value));
                (quote!(let #tokens = #value), self.ties(pattern))
            }
            _ => (self.condition(condition), Vec::new()),
        };
        let block = self.expr(body);
        (condition, quote_spanned!(body.first=> { #(#ties;)* #block }))
    }

    pub(super) fn condition(&mut self, expr: &Expr) -> TokenStream {
        match &expr.kind {
            Kind::Let(pattern, value) => {
                let (tokens, value, ties) = (&pattern.tokens, self.expr(value), self.ties(pattern));
                quote!(let #tokens = #value #(&& #ties)*)
            }
            Kind::Binary(left, BinOp::And(and), right) => {
                let (left, right) = (self.condition(left), self.condition(right));
                quote!(#left #and #right)
            }
            _ => self.expr(expr),
        }
    }

    pub(super) fn repeat(&mut self, repeat: &Loop, span: Span) -> TokenStream {
        let label = repeat.label.as_ref().map(|label| quote!(#label:));
        match &repeat.header {
            Header::Forever => {
                let body = self.expr(&repeat.body);
                quote_spanned!(span=> #label loop { #body })
            }
            Header::While(condition) => {
                let (condition, body) = self.guarded(condition, &repeat.body);
                quote_spanned!(span=> #label while #condition #body)
            }
            Header::Count(pattern, range) => {
                let (range, tokens, ties, body) =
                    (self.range(range, span), &pattern.tokens, self.ties(pattern), self.expr(&repeat.body));
                quote_spanned!(span=> #label for #tokens in #range { #(#ties;)* #body })
            }
        }
    }
}
