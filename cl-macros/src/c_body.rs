//! The functions at the bottom of the language's library, whose bodies are lines of C. The mark `#[c(..)]`
//! names the runtime's `Intrinsic` that says what such a function does.
//!
//! A line is a string literal, and `if` picks lines by a Rust constant. In a line:
//!
//! - `$T` and `$(some::Type)` name a type;
//! - `${expression}` is a constant integer;
//! - `$[MESSAGE]` is the number of a fault's message;
//! - `@NAME` or `@{NAME}` names a snippet of the runtime's `support`, and `@(function::<T>)` another such function.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::{
    Attribute, Block, Error, Expr, GenericParam, Lit, LitStr, Macro, Pat, Result, ReturnType, Stmt, Token, Type,
    parse_quote,
};

use crate::lower::Table;
use crate::lower::template::{Body, Form, Parameter, Piece, Template, list, pieces};
use crate::standalone::Standalone;
use crate::witness::without_lifetimes;
use crate::{c_name, runtime, twin};

#[derive(Default)]
struct Reader {
    table: Table,
}

pub fn parts(function: &Standalone, mark: &Attribute) -> Result<TokenStream> {
    let mut reader = Reader::default();
    let parameters = Vec::from_iter(function.parameters.iter().enumerate().map(|(at, (pattern, ty))| {
        let name = if let Pat::Ident(name) = pattern { c_name::standalone(&name.ident) } else { c_name::position(at) };
        Parameter { name, ty: reader.ty(ty), changes: false }
    }));
    // Instances are told apart by their tables, so each generic parameter must show in it.
    for generic in &function.generics.params {
        match generic {
            GenericParam::Type(syn::TypeParam { ident, .. }) => reader.ty(&parse_quote!(#ident)),
            GenericParam::Const(syn::ConstParam { ident, .. }) => reader.ty(&parse_quote!([(); #ident])),
            GenericParam::Lifetime(_) => continue,
        };
    }
    let result = if let ReturnType::Type(_, ty) = &function.output { Some(reader.ty(ty)) } else { None };
    let (rt, intrinsic) = (runtime(Span::call_site()), &mark.meta.require_list()?.tokens);
    let body = Body::Intrinsic(quote!((#rt::Intrinsic::#intrinsic)), reader.block(&function.block)?);
    let (name, span) = (c_name::stem(&function.name), function.name.span());
    let template = Template { name, span, form: Form::WithSite, parameters, result, body };
    let (table, qualifier) = (reader.table.node(), function.qualifier());
    Ok(quote!(#rt::Parts { template: #template, qualifier: #qualifier, constants: &[], slots: #table }))
}

impl Reader {
    fn ty(&mut self, ty: &Type) -> u16 {
        let (rt, ty) = (runtime(Span::call_site()), without_lifetimes(ty));
        self.table.add(quote!(#rt::TypeEntry::<#ty>(#rt::TypeVar::NEW)))
    }

    fn block(&mut self, block: &Block) -> Result<Vec<Piece>> {
        let lines = block.stmts.iter().map(|statement| match statement {
            Stmt::Expr(expr, _) => self.expr(expr),
            Stmt::Macro(call) => self.joined(&call.mac),
            _ => Err(Error::new_spanned(statement, "expected a line of C")),
        });
        Ok(lines.collect::<Result<Vec<_>>>()?.concat())
    }

    fn expr(&mut self, expr: &Expr) -> Result<Vec<Piece>> {
        match crate::syntax::bare(expr) {
            Expr::Lit(syn::ExprLit { lit: Lit::Str(line), .. }) => self.line(line),
            Expr::Macro(call) => self.joined(&call.mac),
            Expr::Block(block) => self.block(&block.block),
            Expr::If(syn::ExprIf { cond, then_branch, else_branch, .. }) => {
                let then = list(&self.block(then_branch)?);
                let otherwise =
                    list(&else_branch.as_ref().map_or(Ok(Vec::new()), |(_, otherwise)| self.expr(otherwise))?);
                Ok(pieces![quote!(P::Either(#cond, #then, #otherwise))])
            }
            _ => Err(Error::new_spanned(expr, "expected a line of C")),
        }
    }

    /// `concat!` of string literals.
    fn joined(&mut self, call: &Macro) -> Result<Vec<Piece>> {
        let parts = call.parse_body_with(Punctuated::<LitStr, Token![,]>::parse_terminated)?;
        self.line(&LitStr::new(&parts.iter().map(LitStr::value).collect::<String>(), Span::call_site()))
    }

    fn line(&mut self, line: &LitStr) -> Result<Vec<Piece>> {
        let (text, mut pieces) = (line.value(), pieces!["    "]);
        let mut rest = text.as_str();
        while let Some(at) = rest.find(['$', '@']) {
            pieces.push(rest[..at].into());
            let (sigil, after) = rest[at..].split_at(1);
            let (bracket, inside, len) =
                match [('(', ')'), ('{', '}'), ('[', ']')].iter().find(|(open, _)| after.starts_with(*open)) {
                    Some(&(open, close)) => {
                        let len = bracketed_len(after, open, close)
                            .ok_or_else(|| Error::new_spanned(line, "unclosed bracket"))?;
                        (Some(open), &after[1..len - 1], len)
                    }
                    None => {
                        let len = after
                            .find(|letter: char| !letter.is_alphanumeric() && letter != '_')
                            .unwrap_or(after.len());
                        (None, &after[..len], len)
                    }
                };
            let code: TokenStream = inside.parse()?;
            pieces.push(match (sigil, bracket) {
                ("@", None | Some('{')) => Piece::support(inside),
                ("@", _) => {
                    let (rt, twin) = (runtime(Span::call_site()), twin::path(&syn::parse2(code)?, 0, false));
                    quote!(P::Function({ use #rt::methods::*; #rt::function_of(&#twin) })).into()
                }
                (_, Some('{')) => quote!(P::Number((#code) as i128)).into(),
                (_, Some('[')) => quote!(P::Message(#code)).into(),
                _ => Piece::type_name(self.ty(&syn::parse2(code.into_token_stream())?)),
            });
            rest = &after[len..];
        }
        pieces.extend(pieces![rest, "\n"]);
        Ok(pieces)
    }
}

/// The length of the bracketed text that `text` starts with.
fn bracketed_len(text: &str, open: char, close: char) -> Option<usize> {
    let mut depth = 0;
    let mut ends = text.char_indices().filter(|&(_, letter)| {
        depth += i32::from(letter == open) - i32::from(letter == close);
        depth == 0
    });
    ends.next().map(|(at, _)| at + 1)
}
