//! `#[derive(ClBuffers)]`: lets a struct of slices and values be one argument of a kernel.
//!
//! The kernel gets a parameter for each field. Its macro sees only the struct's name, so it asks a macro of that name,
//! which is made here, for the fields.

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{Data, DeriveInput, Fields, Type, Visibility, parse_quote};

use super::helper::{Origin, helper};
use crate::runtime;
use crate::syntax::bare_type;

/// The element, and whether it is mutable, if the type is a reference to a slice.
fn slice(ty: &Type) -> Option<(&Type, bool)> {
    let Type::Reference(reference) = bare_type(ty) else { return None };
    let Type::Slice(slice) = bare_type(&reference.elem) else { return None };
    Some((&slice.elem, reference.mutability.is_some()))
}

pub fn buffers(input: &DeriveInput) -> TokenStream {
    let DeriveInput { ident, vis, generics, .. } = input;
    let fields = match &input.data {
        Data::Struct(syn::DataStruct { fields: Fields::Named(fields), .. }) if generics.lifetimes().count() > 0 => {
            &fields.named
        }
        _ => {
            let message = "`ClBuffers` is for a struct with named fields, of which some are `&'a [T]` or `&'a mut [T]`";
            return syn::Error::new_spanned(ident, message).into_compile_error();
        }
    };
    let (rt, on_host) = (runtime(Span::call_site()), format_ident!("{ident}Buffers"));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let (names, types): (Vec<_>, Vec<_>) = fields.iter().map(|field| (&field.ident, &field.ty)).unzip();
    let host_types = Vec::from_iter(types.iter().map(|ty| match (bare_type(ty), slice(ty)) {
        (Type::Reference(syn::TypeReference { lifetime, mutability, .. }), Some((element, _))) => {
            quote!(&#lifetime #mutability #rt::Buffer<#element>)
        }
        _ => ty.to_token_stream(),
    }));
    let host_fields = fields.iter().zip(&host_types).map(|(field, ty)| {
        let (docs, vis, name) =
            (field.attrs.iter().filter(|attribute| attribute.path().is_ident("doc")), &field.vis, &field.ident);
        quote!(#(#docs)* #vis #name: #ty)
    });
    let parts = types.iter().enumerate().map(|(at, ty)| {
        let part = slice(ty).map_or(*ty, |(element, _)| element);
        quote!(impl #parameters #rt::FieldType<#at> for #ident #arguments #bounds { type Type = #part; })
    });
    let assembly = parse_quote! {
        impl #parameters #ident #arguments #bounds {
            #[doc(hidden)]
            #[allow(clippy::too_many_arguments, dead_code)]
            #vis fn cl_assemble(#(#names: #types),*) -> Self { Self { #(#names),* } }
        }
    };
    let (assembly, answer) = (helper(TokenStream::new(), assembly, Origin::User), answer(input, fields));
    let across_barrier = across_barrier(input, fields);
    let summary = format!("What `launch` takes for a kernel's [`{ident}`]: it has a buffer for each slice.");
    quote! {
        #[doc = #summary]
        #[allow(dead_code)]
        #vis struct #on_host #generics #bounds { #(#host_fields),* }
        impl #parameters #on_host #arguments #bounds {
            #[doc(hidden)]
            #[allow(clippy::type_complexity, dead_code)]
            #vis fn cl_into_fields(self) -> (#(#host_types,)*) { (#(self.#names,)*) }
        }
        #(#parts)*
        #assembly
        #across_barrier
        #answer
    }
}

/// Lets the host keep a `mut` variable of the struct across a barrier.
fn across_barrier(
    input: &DeriveInput,
    fields: &syn::punctuated::Punctuated<syn::Field, syn::Token![,]>,
) -> TokenStream {
    let (rt, ident, mut generics) = (runtime(Span::call_site()), &input.ident, input.generics.clone());
    let (mut types, mut keeping, mut restoring) = (Vec::new(), Vec::new(), Vec::new());
    for (at, syn::Field { ident: name, ty, .. }) in fields.iter().enumerate() {
        let at = syn::Index::from(at);
        if slice(ty).is_some() {
            types.push(quote!((usize, usize)));
            keeping.push(quote!(#rt::AcrossBarrier::kept(&self.#name)));
            restoring.push(quote!(#name: #rt::AcrossBarrier::restored(self.#name, kept.#at)));
        } else {
            generics.make_where_clause().predicates.push(parse_quote!(for<'cl> #ty: ::core::marker::Copy));
            types.push(quote!(#ty));
            keeping.push(quote!(self.#name));
            restoring.push(quote!(#name: kept.#at));
        }
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();
    quote! {
        impl #parameters #rt::AcrossBarrier for #ident #arguments #bounds {
            type Kept = (#(#types,)*);

            fn kept(&self) -> Self::Kept { (#(#keeping,)*) }
            fn restored(self, kept: Self::Kept) -> Self { Self { #(#restoring),* } }
        }
    }
}

/// The macro that puts `#[cl_kernel]` on a kernel again, with the list of fields before its options.
fn answer(input: &DeriveInput, fields: &syn::punctuated::Punctuated<syn::Field, syn::Token![,]>) -> TokenStream {
    let listed = fields.iter().map(|syn::Field { ident, ty, .. }| match slice(ty) {
        Some((_, true)) => quote!(#ident mutable),
        Some((_, false)) => quote!(#ident shared),
        None => quote!(#ident value),
    });
    // An exported macro lies in the crate's root, so its name must be the only one there.
    let mut hasher = DefaultHasher::new();
    format!("{:?}", input.ident.span()).hash(&mut hasher);
    let (ident, vis, name) = (&input.ident, &input.vis, format_ident!("cl_fields_{:x}", hasher.finish()));
    let export = matches!(vis, Visibility::Public(_)).then(|| quote!(#[macro_export]));
    quote! {
        #[doc(hidden)]
        #[allow(unused_macros, non_local_definitions)]
        #export
        macro_rules! #name {
            ([$($attribute:tt)*] [$($known:tt)*] [$($options:tt)*] $($kernel:tt)*) => {
                #[$($attribute)*($($known)* { #(#listed)* } $($options)*)] $($kernel)*
            };
        }
        #[doc(hidden)]
        #[allow(unused_imports)]
        #vis use #name as #ident;
    }
}
