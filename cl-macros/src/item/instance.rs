//! Names one instance of a marked function inside its twin, so that rustc can compare it with what a call means.
//!
//! Any instance will do, but its types must meet the function's own bounds. The iterators of a witness are not the
//! standard library's, and its closures take references of one lifetime only. So those parameters get stand-ins.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{
    FnArg, GenericArgument, GenericParam, Ident, PathArguments, Signature, TraitBound, Type, TypeParamBound,
    WherePredicate, parse_quote,
};

use super::bounds::is_iterator;
use super::signature::argument;
use crate::standalone::mentions;
use crate::syntax::{bare_type, has_impl_trait, last_name};
use crate::{hidden, runtime};

/// The traits that each stand-in has.
const MARKERS: [&str; 6] = ["Clone", "Copy", "Send", "Sized", "Sync", "Unpin"];

/// An expression for the function at `path`. `None` if a parameter needs a stand-in, and none meets its bounds.
pub fn instance(path: &TokenStream, signature: &Signature) -> Option<TokenStream> {
    let (generics, replaced) = generic_arguments(signature)?;
    let named = quote!(#path::<#(#generics),*>);
    let types = Vec::from_iter(signature.inputs.iter().filter_map(|input| match input {
        FnArg::Typed(typed) => Some(&*typed.ty),
        FnArg::Receiver(_) => None,
    }));
    if !types.iter().any(|ty| has_impl_trait(ty)) {
        return Some(named);
    }
    // Only a call can give the type of an `impl Trait`.
    let arguments = types.iter().enumerate().map(|(at, ty)| value_of(ty, at, &replaced));
    let (function, safety, arguments) = (hidden("function"), &signature.safety, arguments.collect::<Option<Vec<_>>>()?);
    Some(quote!({
        let #function = #named;
        if false {
            #safety { #function(#(#arguments),*) };
            loop {}
        }
        #function
    }))
}

/// Also returns the parameters that have stand-ins.
fn generic_arguments(signature: &Signature) -> Option<(Vec<TokenStream>, Vec<&Ident>)> {
    let generics = &signature.generics;
    let mut bounds = Vec::from_iter(generics.type_params().map(|generic| Vec::from_iter(&generic.bounds)));
    let mut other_predicates = TokenStream::new();
    for predicate in generics.where_clause.iter().flat_map(|clause| &clause.predicates) {
        let WherePredicate::Type(predicate) = predicate else { continue };
        let is_bounded = |generic: &syn::TypeParam| matches!(bare_type(&predicate.bounded_ty), Type::Path(ty) if ty.path.is_ident(&generic.ident));
        match generics.type_params().position(is_bounded).filter(|_| predicate.lifetimes.is_none()) {
            Some(at) => bounds[at].extend(&predicate.bounds),
            None if predicate.bounds.iter().any(needs_stand_in) => return None,
            None => predicate.to_tokens(&mut other_predicates),
        }
    }
    let (mut arguments, mut replaced, mut own_bounds) = (Vec::new(), Vec::new(), bounds.iter());
    for generic in &generics.params {
        match generic {
            GenericParam::Lifetime(_) => {}
            GenericParam::Const(generic) => arguments.push(generic.ident.to_token_stream()),
            GenericParam::Type(syn::TypeParam { ident, .. }) => {
                let bounds = own_bounds.next()?;
                if bounds.iter().copied().any(needs_stand_in) {
                    arguments.push(stand_in(bounds, Some(ident))?.into_token_stream());
                    replaced.push(ident);
                } else {
                    arguments.push(ident.to_token_stream());
                }
            }
        }
    }
    let bounds = bounds.iter().flatten();
    (!depends_on(quote!(#(#bounds)* #other_predicates), &replaced)).then_some((arguments, replaced))
}

/// The argument at this position, for the call that gives each `impl Trait` a type.
fn value_of(ty: &Type, position: usize, replaced: &[&Ident]) -> Option<TokenStream> {
    struct Replacer(bool);
    impl VisitMut for Replacer {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            let Type::ImplTrait(anonymous) = ty else { return visit_mut::visit_type_mut(self, ty) };
            if anonymous.bounds.iter().any(needs_stand_in) {
                self.0 = true;
                if let Some(stand_in) = stand_in(&Vec::from_iter(&anonymous.bounds), None) {
                    *ty = stand_in;
                }
            }
        }
    }
    let rt = runtime(Span::call_site());
    if !has_impl_trait(ty) {
        return Some(quote!(#rt::diverge()));
    }
    if depends_on(ty.to_token_stream(), replaced) {
        return None;
    }
    let (mut ty, mut replacer) = (ty.clone(), Replacer(false));
    replacer.visit_type_mut(&mut ty);
    match replacer.0 {
        true => (!has_impl_trait(&ty)).then(|| quote!(#rt::value::<#ty>(#rt::TypeVar::NEW))),
        false => Some(argument(position).into_token_stream()),
    }
}

/// Whether the tokens name one of the parameters other than in `I::Item`, which a stand-in has too.
fn depends_on(tokens: TokenStream, parameters: &[&Ident]) -> bool {
    let tokens = Vec::from_iter(tokens);
    tokens.iter().enumerate().any(|(at, token)| match token {
        TokenTree::Group(group) => depends_on(group.stream(), parameters),
        _ => {
            let is_item = matches!(tokens.get(at + 3), Some(TokenTree::Ident(member)) if member == "Item");
            !is_item && mentions(token.to_token_stream(), parameters)
        }
    })
}

/// A type with these bounds. `parameter` is `None` for an `impl Trait`.
fn stand_in(bounds: &[&TypeParamBound], parameter: Option<&Ident>) -> Option<Type> {
    let traits =
        bounds.iter().filter_map(|bound| if let TypeParamBound::Trait(bound) = bound { Some(bound) } else { None });
    let traits = Vec::from_iter(traits.filter(|bound| MARKERS.iter().all(|name| last_name(&bound.path) != name)));
    if let [TraitBound { lifetimes, path, .. }] = traits[..]
        && let PathArguments::Parenthesized(signature) = &path.segments.last()?.arguments
    {
        return Some(parse_quote!(#lifetimes fn #signature));
    }
    let mut item = parameter.map(|parameter| quote!(#parameter::Item));
    for TraitBound { path, .. } in traits {
        if !is_iterator(path) {
            return None;
        }
        let PathArguments::AngleBracketed(arguments) = &path.segments.last()?.arguments else { continue };
        for argument in &arguments.args {
            match argument {
                GenericArgument::AssocType(given) if given.ident == "Item" => {
                    item.get_or_insert_with(|| given.ty.to_token_stream());
                }
                _ => return None,
            }
        }
    }
    let (rt, item) = (runtime(Span::call_site()), item.unwrap_or_else(|| quote!(())));
    Some(parse_quote!(#rt::AnyIterator<#item>))
}

/// Whether a twin has a weaker bound in its place: one of an iterator, or of a closure that takes or returns a reference.
fn needs_stand_in(bound: &TypeParamBound) -> bool {
    #[derive(Default)]
    struct Finder {
        in_closure: bool,
        found: bool,
    }
    impl Visit<'_> for Finder {
        fn visit_trait_bound(&mut self, bound: &TraitBound) {
            self.found |= is_iterator(&bound.path);
            visit::visit_trait_bound(self, bound);
        }

        fn visit_parenthesized_generic_arguments(&mut self, signature: &syn::ParenthesizedGenericArguments) {
            let outer = std::mem::replace(&mut self.in_closure, true);
            visit::visit_parenthesized_generic_arguments(self, signature);
            self.in_closure = outer;
        }

        fn visit_type_reference(&mut self, reference: &syn::TypeReference) {
            self.found |= self.in_closure;
            visit::visit_type_reference(self, reference);
        }

        fn visit_lifetime(&mut self, lifetime: &syn::Lifetime) {
            self.found |= self.in_closure && lifetime.ident != "static";
        }
    }
    let mut finder = Finder::default();
    finder.visit_type_param_bound(bound);
    finder.found
}
