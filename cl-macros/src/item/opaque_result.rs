//! A helper that returns `impl Trait`.
//!
//! The type behind that is known only inside the witness, which is in a constant. So the twin gets a second witness, in
//! an inner function that returns the same `impl Trait`. The two types have the same description.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Generics, Pat, PathArguments, ReturnType, Stmt, Type, TypeParamBound, parse_quote};

use super::bounds::{device_generics, device_type, generic_names};
use crate::runtime;
use crate::syntax::{bare_type, has_impl_trait};

pub struct OpaqueResult {
    /// The function's, and one lifetime for all that the result leaves out.
    generics: Generics,
    ty: Type,
}

impl OpaqueResult {
    pub fn of(output: &ReturnType, generics: &Generics) -> Option<Self> {
        let ReturnType::Type(_, ty) = output else { return None };
        let (mut ty, mut generics) = (Some((**ty).clone()).filter(has_impl_trait)?, generics.clone());
        ElidedLifetimes.visit_type_mut(&mut ty);
        generics.type_params_mut().for_each(|generic| generic.bounds.push(parse_quote!('cl_result)));
        generics.params.insert(0, parse_quote!('cl_result));
        Some(Self { generics, ty })
    }

    /// A function that takes a type variable, and holds it to the result's bounds.
    pub fn bounds(&self) -> TokenStream {
        let (rt, mut generics, mut ty) = (runtime(Span::call_site()), self.generics.clone(), self.ty.clone());
        let (mut own, known) = (Generics::default(), generic_names(&self.generics));
        Namer(&mut own).visit_type_mut(&mut ty);
        let (own, inferred) = (device_generics(&own), own.params.iter().map(|_| quote!(_)));
        generics.params.extend(own.params);
        generics
            .make_where_clause()
            .predicates
            .extend(own.where_clause.into_iter().flat_map(|clause| clause.predicates));
        let (parameters, _, bounds) = generics.split_for_impl();
        quote!(({ fn bounded #parameters(_: #rt::TypeVar<#ty>) #bounds {} bounded::<#(#known,)* #(#inferred),*> }))
    }

    /// The function `cl_result`, which takes its generic arguments from a `marker`. `body` ends in the result.
    pub fn function(&self, marker: &TokenStream, body: &TokenStream) -> TokenStream {
        let mut generics = self.generics.clone();
        let ty = for_twin(&self.ty, &mut generics);
        let (parameters, _, bounds) = generics.split_for_impl();
        quote!(fn cl_result #parameters(_: &#marker) -> #ty #bounds { loop {} #body })
    }
}

/// The result's type with a device's bounds. `generics` get the predicates that this needs.
pub fn for_twin(ty: &Type, generics: &mut Generics) -> Type {
    let mut ty = ty.clone();
    WithoutCaptures.visit_type_mut(&mut ty);
    device_type(&ty, generics)
}

/// A closure's body is checked before it meets the result's `Fn` bound, so its parameters get their types written out.
pub fn annotate_returned_closure(output: &ReturnType, block: &mut Block) {
    let (ReturnType::Type(_, ty), Some(Stmt::Expr(Expr::Closure(closure), None))) = (output, block.stmts.last_mut())
    else {
        return;
    };
    let Type::ImplTrait(opaque) = bare_type(ty) else { return };
    let signature = opaque.bounds.iter().find_map(|bound| match bound {
        TypeParamBound::Trait(bound)
            if let PathArguments::Parenthesized(signature) = &bound.path.segments.last()?.arguments =>
        {
            Some(signature)
        }
        _ => None,
    });
    for (input, ty) in closure.inputs.iter_mut().zip(signature.into_iter().flat_map(|signature| &signature.inputs)) {
        if !matches!(input, Pat::Type(_)) {
            let (pat, ty) = (Box::new(input.clone()), parse_quote!(#ty));
            *input = Pat::Type(syn::PatType { attrs: Vec::new(), pat, colon_token: Default::default(), ty });
        }
    }
}

struct ElidedLifetimes;

impl VisitMut for ElidedLifetimes {
    fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
        reference.lifetime.get_or_insert_with(|| parse_quote!('_));
        visit_mut::visit_type_reference_mut(self, reference);
    }

    fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
        if lifetime.ident == "_" {
            *lifetime = parse_quote!('cl_result);
        }
    }
}

/// Removes `use<..>` and lifetime bounds. A twin has generic parameters of its own, and is not borrow-checked.
struct WithoutCaptures;

impl VisitMut for WithoutCaptures {
    fn visit_type_impl_trait_mut(&mut self, opaque: &mut syn::TypeImplTrait) {
        let is_kept = |bound: &TypeParamBound| matches!(bound, TypeParamBound::Trait(_));
        opaque.bounds = std::mem::take(&mut opaque.bounds).into_iter().filter(is_kept).collect();
        visit_mut::visit_type_impl_trait_mut(self, opaque);
    }
}

/// Turns each `impl Trait` into a generic parameter.
struct Namer<'a>(&'a mut Generics);

impl VisitMut for Namer<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        WithoutCaptures.visit_type_mut(ty);
        visit_mut::visit_type_mut(self, ty);
        if let Type::ImplTrait(opaque) = ty {
            let (name, bounds) = (format_ident!("ClResult{}", self.0.params.len()), opaque.bounds.to_token_stream());
            self.0.params.push(parse_quote!(#name: #bounds));
            *ty = parse_quote!(#name);
        }
    }
}
