//! A kernel's generic parameters that have an `Fn` bound. Its launcher takes a `Closure` for each, which stands for
//! one type on the host and another on a device.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::spanned::Spanned;
use syn::{
    FnArg, GenericParam, Generics, Ident, ParenthesizedGenericArguments, PathArguments, ReturnType, Signature, Type,
    TypeParamBound, WherePredicate, parse_quote, parse_quote_spanned,
};

use super::bounds::Bounds;
use crate::runtime;
use crate::standalone::Standalone;
use crate::syntax::bare_type;

pub struct ClosureParameters(Vec<(Ident, Bounds)>);

impl ClosureParameters {
    /// The bounds come from `written`, since those of `function` have been changed for the device.
    pub fn of(written: &Signature, function: &Standalone) -> Self {
        let named = written
            .generics
            .type_params()
            .map(|generic| (generic.ident.clone(), all_bounds(&written.generics, &generic.ident)));
        let anonymous = written.inputs.iter().zip(&function.parameters).filter_map(|(input, (_, ty))| {
            let FnArg::Typed(typed) = input else { return None };
            let Type::ImplTrait(anonymous) = bare_type(&typed.ty) else { return None };
            Some((type_name(ty)?.clone(), anonymous.bounds.clone()))
        });
        Self(named.chain(anonymous).filter(|(_, bounds)| call_signature(bounds).is_some()).collect())
    }

    fn bounds(&self, name: &Ident) -> Option<&Bounds> {
        self.0.iter().find(|(known, _)| known == name).map(|(_, bounds)| bounds)
    }

    pub fn includes(&self, ty: &Type) -> bool {
        type_name(ty).is_some_and(|name| self.bounds(name).is_some())
    }

    /// With each closure's bounds moved to the `Target` of a `Closure`.
    pub fn launcher_generics(&self, generics: &Generics) -> Generics {
        let mut generics = generics.clone();
        for generic in generics.type_params_mut() {
            let Some(mut bounds) = self.bounds(&generic.ident).cloned() else { continue };
            for bound in &mut bounds {
                // From `FnMut`, rustc would deduce a closure that is no `Fn`.
                if let Some(signature) = signature_in(bound) {
                    *bound = parse_quote_spanned!(bound.span()=> ::core::ops::Fn #signature);
                }
            }
            let rt = runtime(generic.ident.span());
            generic.bounds = parse_quote!(#rt::Closure<Target: #bounds>);
        }
        if let Some(clause) = &mut generics.where_clause {
            let others = std::mem::take(&mut clause.predicates).into_iter();
            clause.predicates = others
                .filter(|predicate| !matches!(predicate, WherePredicate::Type(on) if self.includes(&on.bounded_ty)))
                .collect();
        }
        generics
    }

    /// The arguments of the kernel's definition, in the launcher.
    pub fn on_device(&self, generics: &Generics) -> Vec<TokenStream> {
        let argument = |generic: &GenericParam| match generic {
            GenericParam::Lifetime(generic) => generic.lifetime.to_token_stream(),
            GenericParam::Const(generic) => generic.ident.to_token_stream(),
            GenericParam::Type(syn::TypeParam { ident, .. }) if self.bounds(ident).is_some() => {
                let bounds = all_bounds(generics, ident);
                let ParenthesizedGenericArguments { inputs, output, .. } =
                    call_signature(&bounds).expect("a closure has an `Fn` bound");
                let result = if let ReturnType::Type(_, ty) = output { quote!(#ty) } else { quote!(()) };
                let (rt, closure) = (runtime(ident.span()), format_ident!("Closure{}", inputs.len()));
                let inputs = inputs.iter();
                quote!(&dyn #rt::#closure<<#ident as #rt::Closure>::Code, #(#inputs,)* #result>)
            }
            GenericParam::Type(generic) => generic.ident.to_token_stream(),
        };
        generics.params.iter().map(argument).collect()
    }

    /// The argument for a generic parameter of the host's body, in the launcher.
    pub fn on_host(&self, name: &Ident) -> TokenStream {
        if self.bounds(name).is_some() { quote!(<#name as ::core::ops::Deref>::Target) } else { quote!(#name) }
    }
}

fn type_name(ty: &Type) -> Option<&Ident> {
    if let Type::Path(path) = bare_type(ty) { path.path.get_ident() } else { None }
}

fn all_bounds(generics: &Generics, name: &Ident) -> Bounds {
    let inline = generics.type_params().filter(|generic| generic.ident == *name).flat_map(|generic| &generic.bounds);
    let predicates = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let later = predicates.filter_map(|predicate| match predicate {
        WherePredicate::Type(on) if type_name(&on.bounded_ty) == Some(name) => Some(&on.bounds),
        _ => None,
    });
    inline.chain(later.flatten()).cloned().collect()
}

fn call_signature(bounds: &Bounds) -> Option<&ParenthesizedGenericArguments> {
    bounds.iter().find_map(signature_in)
}

fn signature_in(bound: &TypeParamBound) -> Option<&ParenthesizedGenericArguments> {
    let TypeParamBound::Trait(bound) = bound else { return None };
    if let PathArguments::Parenthesized(signature) = &bound.path.segments.last()?.arguments {
        Some(signature)
    } else {
        None
    }
}
