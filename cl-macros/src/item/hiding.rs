//! Refuses an unmarked inherent function that has the name of a trait's. Rust would call it, and a device the trait's.
//!
//! A call cannot show this, so each marked impl of a trait looks its names up on its type. That is done in a module that
//! sees no trait but one with a stand-in for each name. Generic parameters cannot be carried there with their bounds.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{GenericArgument, Generics, Ident, ImplItemFn, ItemImpl, ItemTrait, PathArguments, Type, parse_quote};

use super::signature::twin_attributes;
use crate::definition::{mentions, mentions_generics};
use crate::runtime;
use crate::syntax::{bare_type, last_name};

/// The functions that each standard trait gives a type in kernels.
const STANDARD: [(&str, &str); 8] = [
    ("PartialEq", "eq ne"),
    ("PartialOrd", "partial_cmp lt le gt ge"),
    ("Ord", "cmp min max clamp"),
    ("Default", "default"),
    ("From", "from"),
    ("DoubleEndedIterator", "next_back"),
    ("ExactSizeIterator", "len"),
    (
        "Iterator",
        "all any by_ref chain cloned copied count enumerate filter filter_map find find_map flat_map fold for_each \
         into_iter last map max max_by max_by_key min min_by min_by_key next nth position product reduce rev skip \
         skip_while step_by sum take take_while zip",
    ),
];

fn exemption(function: &Ident) -> Ident {
    format_ident!("cl_translates_{}", function.unraw())
}

/// An item for a marked inherent impl. The twin cannot serve, since naming a generic function takes its arguments.
pub fn exempt(ImplItemFn { attrs, vis, sig, .. }: &ImplItemFn) -> TokenStream {
    let (attributes, name) = (twin_attributes(attrs), exemption(&sig.ident));
    quote!(#attributes #[allow(non_upper_case_globals)] #vis const #name: bool = true;)
}

/// Only a derived type is checked: the functions of a library's type are unmarked, and its user cannot change that.
pub fn enrol(ty: &Ident, generics: &Generics) -> TokenStream {
    let (attributes, (parameters, arguments, bounds)) = (twin_attributes(&[]), generics.split_for_impl());
    quote!(#attributes impl #parameters #ty #arguments #bounds { pub const DERIVES_CL_TYPE: bool = true; })
}

/// A macro of the trait's name, which imports carry along. An impl does not know the default methods that it gets.
pub fn declare_check(ItemTrait { attrs, vis, ident, items, .. }: &ItemTrait) -> TokenStream {
    let functions = items.iter().filter_map(|item| match item {
        syn::TraitItem::Fn(function) => Some(function.sig.ident.clone()),
        _ => None,
    });
    let check = check(&quote!($($rt)*), &quote!($ty), &Vec::from_iter(functions));
    // An exported macro's name must be unique in its crate.
    let expansion = BuildHasherDefault::<DefaultHasher>::new().hash_one(format!("{:?}", Span::call_site()));
    let (attributes, name) = (twin_attributes(attrs), format_ident!("cl_check_{}_{expansion:x}", ident.unraw()));
    let export = matches!(vis, syn::Visibility::Public(_)).then(|| quote!(#[macro_export]));
    // Lints about the visibility then speak of the trait alone.
    let vis = crate::respan(quote!(#vis), Span::call_site());
    quote! {
        #attributes #[allow(non_local_definitions)] #export
        macro_rules! #name { ($ty:ty, $($rt:tt)*) => { #check }; }
        #attributes #vis use #name as #ident;
    }
}

/// For an impl of a marked trait.
pub fn check_marked(block: &ItemImpl) -> Option<TokenStream> {
    let (ty, mut path) = (checkable(&block.self_ty, &block.generics)?, block.trait_.as_ref()?.0.clone());
    path.segments.last_mut()?.arguments = PathArguments::None;
    let (attributes, rt) = (twin_attributes(&block.attrs), runtime(Span::call_site()));
    Some(quote!(#attributes const _: () = { #path!(#ty, #rt); };))
}

/// For an impl of a standard trait, marked or derived.
pub fn check_standard(block: &ItemImpl) -> Option<TokenStream> {
    let (standard, rt) = (&block.trait_.as_ref()?.0, runtime(Span::call_site()));
    let (name, functions) = STANDARD.iter().find(|(name, _)| last_name(standard) == name)?;
    let mut subjects = vec![(&*block.self_ty, *functions)];
    if let ("From", PathArguments::AngleBracketed(source)) = (*name, &standard.segments.last()?.arguments)
        && let Some(GenericArgument::Type(source)) = source.args.first()
    {
        subjects.push((source, "into"));
    }
    let checks = subjects.into_iter().filter_map(|(ty, functions)| {
        let ty = checkable(ty, &block.generics)?;
        let span = Span::call_site().located_at(ty.span());
        let functions = Vec::from_iter(functions.split(' ').map(|function| Ident::new(function, span)));
        Some(check(&rt, &quote!(#ty), &functions))
    });
    Some(checks.collect())
}

/// The type behind any references, as it is spelled outside its impl.
fn checkable(ty: &Type, generics: &Generics) -> Option<Type> {
    struct Lasting;
    impl VisitMut for Lasting {
        fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
            *lifetime = parse_quote!('static);
        }

        fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
            reference.lifetime = Some(parse_quote!('static));
            visit_mut::visit_type_reference_mut(self, reference);
        }
    }
    let mentions_self = mentions(quote!(#ty), &[&format_ident!("Self")]);
    match bare_type(ty) {
        Type::Reference(reference) => checkable(&reference.elem, generics),
        Type::Path(_) if !mentions_self && !mentions_generics(quote!(#ty), generics) => {
            let mut ty = ty.clone();
            Lasting.visit_type_mut(&mut ty);
            Some(ty)
        }
        _ => None,
    }
}

/// An item. A module cannot name what is declared in a function, so the type gets there as an associated one.
fn check(rt: &TokenStream, ty: &TokenStream, functions: &[Ident]) -> TokenStream {
    let exemptions = Vec::from_iter(functions.iter().map(exemption));
    let lookups = functions.iter().zip(&exemptions).map(|(function, exemption)| {
        let span = Span::call_site().located_at(function.span());
        let found = quote_spanned!(span=> <ClPick<{ ClOwner::DERIVES_CL_TYPE && !ClOwner::#exemption }>>::#function);
        quote!(#rt::hides_nothing(#found);)
    });
    quote! {
        #[allow(non_upper_case_globals, non_local_definitions)]
        const _: () = {
            impl #rt::Subject for cl_hiding::Exempt {
                type Type = #ty;
            }
            #[no_implicit_prelude]
            mod cl_hiding {
                pub(super) struct Exempt;
                type ClOwner = <Exempt as #rt::Subject>::Type;
                type ClPick<const CHECKED: bool> = <#rt::When<CHECKED> as #rt::Pick<ClOwner, Exempt>>::Type;
                trait ClStandIns {
                    const DERIVES_CL_TYPE: bool = false;
                    #(const #exemptions: bool = false; const #functions: #rt::StandIn = #rt::StandIn;)*
                }
                impl ClStandIns for ClOwner {}
                impl ClStandIns for Exempt {}
                fn look_up() {
                    #(#lookups)*
                }
            }
        };
    }
}
