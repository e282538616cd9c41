//! Marked impls of `Deref` and `DerefMut`.
//!
//! rustc calls these where no token says so, and only types tell the linker where. So a type's description holds its
//! `deref`. That function cannot need the description in turn, and so may use only the fields of `self`.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{Expr, ImplItemFn, ItemImpl, Member, Path, Stmt, UnOp, parse_quote_spanned};

use super::bounds::{device_generics, marker_struct};
use super::helper::{methods, owner_of};
use super::signature::{Function, twin_attributes};
use crate::definition::Role;
use crate::errors::Errors;
use crate::expand::is_mark;
use crate::runtime;
use crate::syntax::{bare, last_name};

pub fn is_deref(path: &Path) -> bool {
    ["Deref", "DerefMut"].iter().any(|name| last_name(path) == name)
}

/// A `self` in the impl's method that is followed by no field.
pub fn whole_self(block: &ItemImpl) -> Option<TokenTree> {
    fn find(tokens: TokenStream) -> Option<TokenTree> {
        let tokens = Vec::from_iter(tokens);
        tokens.iter().enumerate().find_map(|(at, token)| match (token, &tokens[at + 1..]) {
            (TokenTree::Group(group), _) => find(group.stream()),
            (TokenTree::Ident(name), rest) if name == "self" => {
                let is_call = |next: &TokenTree| {
                    is_mark(next, ":")
                        || matches!(next, TokenTree::Group(group) if group.delimiter() == Delimiter::Parenthesis)
                };
                let is_part = rest
                    .first()
                    .is_some_and(|next| is_mark(next, ":") || is_mark(next, ".") && !rest.get(2).is_some_and(is_call));
                (!is_part).then(|| token.clone())
            }
            _ => None,
        })
    }
    find(methods(block).next()?.block.to_token_stream())
}

/// A text that a `deref` and a `deref_mut` share only if they return the same place.
fn returned_place(method: &ImplItemFn) -> String {
    fn words(tokens: TokenStream) -> String {
        let each = tokens.into_iter().map(|token| match &token {
            TokenTree::Group(group) => format!("{:?}({})", group.delimiter(), words(group.stream())),
            TokenTree::Ident(word) if word == "mut" => String::new(),
            TokenTree::Ident(word) if word == "as_mut_slice" => "as_slice ".to_owned(),
            _ => format!("{token} "),
        });
        each.collect()
    }
    match &method.block.stmts[..] {
        [Stmt::Expr(result, None)] if let Some(field) = field_in(result) => field.to_token_stream().to_string(),
        _ => words(method.block.to_token_stream()),
    }
}

/// The field of `self`, if the expression is a reference to all of it.
fn field_in(expr: &Expr) -> Option<&Member> {
    match bare(expr) {
        Expr::Reference(reference) => field_in(&reference.expr),
        Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => field_in(&unary.expr),
        Expr::Index(index) if matches!(bare(&index.index), Expr::Range(all) if all.start.is_none() && all.end.is_none()) => {
            field_in(&index.expr)
        }
        Expr::Field(field) if matches!(bare(&field.base), Expr::Path(base) if base.path.is_ident("self")) => {
            Some(&field.member)
        }
        _ => None,
    }
}

pub fn implement(block: &ItemImpl, errors: &mut Errors) -> Option<TokenStream> {
    let ((path, _), method) = (block.trait_.as_ref()?, methods(block).next()?);
    if let Some(token) = whole_self(block) {
        let message = "a `Deref` for kernels can use only the fields of `self`, as `&self.items[..self.len]` does: write \
            the method out here, or leave the impl unmarked and let kernels call the method";
        errors.at(token, message);
        return None;
    }
    let (rt, attributes, ty) = (runtime(Span::call_site()), twin_attributes(&block.attrs), &block.self_ty);
    let (generics, place) = (device_generics(&block.generics), returned_place(method));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    if last_name(path) == "DerefMut" {
        return Some(
            quote!(#attributes impl #parameters #rt::DerefMutCode for #ty #bounds { const PLACE: &'static str = #place; }),
        );
    }
    let (mut signature, marker) = (method.sig.clone(), format_ident!("ClDefinition"));
    let own = signature.receiver()?.self_token;
    signature.inputs = parse_quote_spanned!(own.span=> #own: &#rt::WithoutDeref<#ty>);
    let function =
        Function { attributes: &[], signature: &signature, block: &method.block, owner: Some(&owner_of(block)) }
            .standalone(errors);
    let (declaration, definition) =
        (marker_struct(&marker, &generics), function.define(&marker, &Role::Helper, errors));
    Some(quote!(#attributes const _: () = {
        #declaration
        #definition
        impl #parameters #rt::Reference for #ty #bounds {}
        impl #parameters #rt::DerefCode for #ty #bounds {
            const CODE: (&'static #rt::Function, &'static str) = (<#marker #arguments as #rt::Callee>::FUNCTION, #place);
        }
    };))
}
