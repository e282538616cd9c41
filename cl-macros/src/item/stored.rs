//! The part of `#[derive(ClType)]` that lets a buffer hold the type: code that encodes and decodes it field by field.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Data, DeriveInput, Fields, Generics, parse_quote};

use super::signature::twin_attributes;
use crate::{hidden, runtime};

/// `generics` are those of the type's `ClType` impl. The impl holds only if a buffer can hold each field.
pub fn implement(input: &DeriveInput, generics: &Generics) -> Option<TokenStream> {
    let variants = match &input.data {
        _ if generics.lifetimes().next().is_some() => return None,
        Data::Struct(data) => vec![(quote!(Self), &data.fields)],
        Data::Enum(data) if !data.variants.is_empty() => {
            data.variants.iter().map(|syn::Variant { ident, fields, .. }| (quote!(Self::#ident), fields)).collect()
        }
        _ => return None,
    };
    let (rt, bytes, is_enum) = (runtime(Span::call_site()), hidden("bytes"), matches!(input.data, Data::Enum(_)));
    let types = Vec::from_iter(variants.iter().flat_map(|(_, fields)| fields.iter().map(|field| &field.ty)));
    let mut generics = generics.clone();
    // rustc refuses a bound that is false outright, unless it has a `for`.
    let predicates = types
        .iter()
        .map(|ty| -> syn::WherePredicate { parse_quote!(for<'cl> #ty: #rt::Stored + ::core::marker::Copy) });
    generics.make_where_clause().predicates.extend(predicates);

    let (mut positions, mut encodings, mut decodings) = (0usize.., Vec::new(), Vec::new());
    for (number, (path, fields)) in variants.iter().enumerate() {
        let (members, names) = (Vec::from_iter(fields.members()), names(fields));
        let positions = Vec::from_iter(positions.by_ref().take(fields.len()));
        let tag = is_enum.then(|| quote!(#rt::encode_variant::<Self>(#bytes, #number);));
        // By value, since the field of a packed struct cannot be borrowed.
        encodings.push(quote!(#path { #(#members: #names),* } => {
            #tag
            #(#rt::Stored::encode(&#names, #rt::field_of_mut::<Self>(#bytes, #positions));)*
        }));
        let pattern = if number + 1 < variants.len() { quote!(#number) } else { quote!(_) };
        decodings.push(quote!(#pattern => #path { #(#members: #rt::Stored::decode(#rt::field_of::<Self>(#bytes, #positions))),* },));
    }
    let (is_plain, variant) = match is_enum {
        true => (quote!(false), quote!(#rt::decode_variant::<Self>(#bytes))),
        false => {
            (quote!(#(<#types as #rt::Stored>::IS_PLAIN &&)* #rt::is_filled(<Self as #rt::ClType>::TYPE)), quote!(0))
        }
    };
    let (attributes, ty, (parameters, arguments, bounds)) =
        (twin_attributes(&[]), &input.ident, generics.split_for_impl());
    Some(quote! {
        #attributes
        unsafe impl #parameters #rt::Stored for #ty #arguments #bounds {
            const IS_PLAIN: bool = #is_plain;

            #[inline]
            fn encode(&self, #bytes: &mut [u8]) {
                match *self { #(#encodings)* }
            }

            #[inline]
            fn decode(#bytes: &[u8]) -> Self {
                match #variant { #(#decodings)* }
            }
        }
    })
}

fn names(fields: &Fields) -> Vec<syn::Ident> {
    (0..fields.len()).map(|at| format_ident!("cl_field{at}", span = Span::mixed_site())).collect()
}
