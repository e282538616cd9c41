//! `#[derive(ClType)]`: describes a struct's or an enum's layout to the linker.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DataEnum, DeriveInput, Fields, Ident, parse_quote};

use super::bounds::drop_maybe_sized;
use super::surroundings::Surroundings;
use super::{derived_traits, stored, unmarked};
use crate::errors::Errors;
use crate::{c_name, runtime};

pub fn derive(input: &DeriveInput) -> TokenStream {
    derive_beside(input, &Surroundings::read(input))
}

pub(super) fn derive_beside(input: &DeriveInput, surroundings: &Surroundings) -> TokenStream {
    let (rt, ty, name, mut errors) =
        (runtime(Span::call_site()), &input.ident, c_name::stem(&input.ident), Errors::default());
    let mut generics = input.generics.clone();
    for generic in generics.type_params_mut() {
        drop_maybe_sized(&mut generic.bounds);
        generic.bounds.push(parse_quote!(#rt::ClType));
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let (mut castable, mut constants, size) = (None, None, quote!(#rt::size_without_drop::<Self>()));
    let description = match &input.data {
        Data::Struct(data) => {
            let fields = fields(&data.fields, |member| quote!(::core::mem::offset_of!(Self, #member)));
            let probe = quote!(<#rt::DerefProbe<Self>>);
            constants =
                Some(quote!(const WITHOUT_DEREF: &'static #rt::Type = &#rt::Type::structure(#name, #size, #fields);));
            quote!({
                #[allow(unused_imports)]
                use #rt::NoDeref as _;
                let deref = #rt::agreed_deref(#probe::SHARED, #probe::MUTABLE, #probe::HAS_DEREF_MUT);
                <Self as #rt::ClType>::WITHOUT_DEREF.with_deref(deref)
            })
        }
        Data::Enum(data) => {
            let variants = data.variants.iter().zip(discriminants(input, data)).map(|(variant, discriminant)| {
                let (name, fields) =
                    (c_name::stem(&variant.ident), fields(&variant.fields, |member| offset_in(variant, member)));
                quote!(#rt::Variant { name: #name, discriminant: #discriminant, fields: #fields })
            });
            let samples = data.variants.iter().map(sample);
            constants = Some(quote!(const SAMPLES: &'static [#rt::VariantSample] = &[#(#samples),*];));
            let source = if representation(input) == "u64" { quote!(u64) } else { quote!(i64) };
            castable =
                Some(quote!(impl #parameters #rt::Castable for #ty #arguments #bounds { type Source = #source; }));
            quote!(#rt::Type::enumeration(#name, #size, const { &[#(#variants),*] }).with_host_tag::<Self>())
        }
        Data::Union(data) => {
            errors.at(data.union_token, "a kernel has no unions: use an enum, or `to_bits` and `from_bits`");
            quote!(*#rt::Type::UNIT)
        }
    };
    let concrete = (!crate::is_in_the_runtime()).then(|| {
        let mut generics = generics.clone();
        generics.type_params_mut().for_each(|generic| generic.bounds.push(parse_quote!(#rt::AsOnHost)));
        let (parameters, arguments, bounds) = generics.split_for_impl();
        quote!(impl #parameters #rt::AsOnHost for #ty #arguments #bounds {})
    });
    let comparisons = derived_traits::implement(input, surroundings, &mut errors);
    let stored = stored::implement(input, &generics);
    let clone_check = derived_traits::clone_check(input, surroundings);
    let derives_check = derived_traits::standard_derives_check(input, surroundings);
    let refusals =
        surroundings.impls.as_deref().filter(|_| !surroundings.is_in_marked_module).map(unmarked::refusing_twins);
    // `#![forbid(unsafe_code)]` does not look at the tokens of another crate's macro.
    errors.with(quote! {
        #[automatically_derived]
        #[allow(deprecated, unreachable_code, trivial_numeric_casts, clippy::all, clippy::pedantic)]
        unsafe impl #parameters #rt::ClType for #ty #arguments #bounds {
            const TYPE: &'static #rt::Type = &#description;
            const CLONE_IS_A_COPY: () = #clone_check;
            #constants
        }
        impl #parameters #rt::UserType for #ty #arguments #bounds {}
        #concrete
        #castable
        #stored
        #refusals
        #derives_check
        #comparisons
    })
}

fn fields(fields: &Fields, offset: impl Fn(&syn::Member) -> TokenStream) -> TokenStream {
    let fields = fields.iter().zip(fields.members()).map(|(syn::Field { ty, .. }, member)| {
        let (rt, name, offset) = (runtime(ty.span()), c_name::field(&member), offset(&member));
        quote_spanned!(ty.span()=> #rt::Field { name: #name, ty: <#ty as #rt::ClType>::TYPE, offset: #offset })
    });
    quote!(&[#(#fields),*])
}

/// A constant expression for the runtime's `VariantSample`.
fn sample(syn::Variant { ident, fields, .. }: &syn::Variant) -> TokenStream {
    let (rt, types, members) = (runtime(Span::call_site()), fields.iter().map(|field| &field.ty), fields.members());
    quote!(if #(<#types as #rt::ClType>::TYPE.can_be_zeros() &&)* true {
        #rt::VariantSample::of(Self::#ident { #(#members: #rt::zeros()),* })
    } else {
        #rt::VariantSample::NONE
    })
}

/// Stable Rust has no `offset_of!` for enums, so a variant is made of zeros and measured.
fn offset_in(syn::Variant { ident, fields, .. }: &syn::Variant, member: &syn::Member) -> TokenStream {
    let (rt, types, members) = (runtime(Span::call_site()), fields.iter().map(|field| &field.ty), fields.members());
    let (variant, field) = (crate::hidden("cl_variant"), crate::hidden("cl_field"));
    quote!(if #(<#types as #rt::ClType>::TYPE.can_be_zeros())&&* {
        let #variant = Self::#ident { #(#members: #rt::zeros()),* };
        #[allow(unreachable_patterns, unreachable_code)]
        let #field = match &#variant { Self::#ident { #member: #field, .. } => #rt::offset_in(&#variant, #field), _ => 0 };
        ::core::mem::forget(#variant);
        #field
    } else {
        #rt::Field::UNKNOWN_OFFSET
    })
}

/// Constant expressions of type `i64`, one for each variant.
pub(super) fn discriminants(input: &DeriveInput, data: &DataEnum) -> Vec<TokenStream> {
    let (integer, mut last, mut since) = (representation(input), quote!(0), 0i64);
    let each = data.variants.iter().map(|variant| {
        if let Some((_, value)) = &variant.discriminant {
            (last, since) = (quote!(#value), 0);
        }
        since += 1;
        quote!((::core::convert::identity::<#integer>(#last) as i64).wrapping_add(#since - 1))
    });
    each.collect()
}

fn representation(input: &DeriveInput) -> Ident {
    let lists = input
        .attrs
        .iter()
        .filter(|attribute| attribute.path().is_ident("repr"))
        .filter_map(|repr| repr.meta.require_list().ok());
    let integer = lists.flat_map(|list| list.tokens.clone()).find_map(|token| match token {
        proc_macro2::TokenTree::Ident(name) if name.to_string().starts_with(['i', 'u']) => Some(name),
        _ => None,
    });
    integer.unwrap_or_else(|| parse_quote!(isize))
}
