//! Device code for the `PartialEq`, `PartialOrd`, `Ord` and `Default` that a type derives, and the check of its `Clone`.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{Attribute, Data, DeriveInput, Fields, Ident, ItemImpl, Type, parse_quote};

use super::derive::discriminants;
use super::helper::Origin;
use super::standard_traits;
use super::surroundings::Surroundings;
use crate::errors::Errors;
use crate::runtime;
use crate::syntax::is_lint;

/// A struct, or one variant of an enum.
struct Shape<'a> {
    path: TokenStream,
    fields: &'a Fields,
    is_default: bool,
}

pub fn implement(input: &DeriveInput, surroundings: &Surroundings, errors: &mut Errors) -> TokenStream {
    let shapes = match &input.data {
        Data::Struct(data) => vec![Shape { path: quote!(Self), fields: &data.fields, is_default: true }],
        Data::Enum(data) if !data.variants.is_empty() => Vec::from_iter(data.variants.iter().map(|variant| {
            let (name, is_default) =
                (&variant.ident, variant.attrs.iter().any(|attribute| attribute.path().is_ident("default")));
            Shape { path: quote!(Self::#name), fields: &variant.fields, is_default }
        })),
        _ => return TokenStream::new(),
    };
    let impls = ["PartialEq", "PartialOrd", "Ord", "Default"].into_iter().filter_map(|name| {
        let (mut conditions, mut generics) = (vec![surroundings.derives(name)?], input.generics.clone());
        let method = match name {
            "PartialEq" => equality(&shapes),
            "PartialOrd" => order(input, &shapes, false),
            "Ord" => {
                conditions.push(surroundings.derives("PartialOrd")?);
                // A field's `Ord` may be for the host only. With `for`, a bound that does not hold is no error.
                let rt = runtime(Span::call_site());
                let bounds = field_types(input)
                    .into_iter()
                    .map(|ty| -> syn::WherePredicate { parse_quote!(for<'cl> #ty: #rt::TotalOrder) });
                generics.make_where_clause().predicates.extend(bounds);
                order(input, &shapes, true)
            }
            _ => default(shapes.iter().find(|shape| shape.is_default)?),
        };
        let (name, ty) = (format_ident!("{name}"), &input.ident);
        generics.type_params_mut().for_each(|generic| generic.bounds.push(parse_quote!(#name)));
        let (parameters, arguments, bounds) = generics.split_for_impl();
        let block: ItemImpl =
            parse_quote!(#[cfg(all(#(#conditions),*))] impl #parameters #name for #ty #arguments #bounds { #method });
        standard_traits::implement(&block, Origin::User, errors)
    });
    impls.collect()
}

/// A constant expression that fails unless the type's `clone` copies, which is what a device does for it.
pub fn clone_check(input: &DeriveInput, surroundings: &Surroundings) -> TokenStream {
    let (rt, fields, name) = (runtime(Span::call_site()), field_types(input), &input.ident);
    // The derived `clone` of such a type copies it whole. Any other clones each field.
    let is_whole = surroundings.derives("Copy").is_some() && input.generics.type_params().next().is_none();
    let derived =
        if is_whole { quote!({}) } else { quote!({ #(let () = <#fields as #rt::ClType>::CLONE_IS_A_COPY;)* }) };
    let refusal = |message: String| quote_spanned!(name.span()=> ::core::panic!(#message));
    let derives = surroundings.derives("Clone");
    let has_other_derive = derives.is_none() && surroundings.mention("Clone");
    let otherwise = match (&surroundings.impls, &surroundings.clones_by_hand[..]) {
        (Some(_), all @ [_, ..]) if all.iter().all(is_star_self) => quote!(),
        // Its derives are not known. Rust asks the `clone` of a `Copy` type to copy.
        (impls, all) if all.iter().all(is_star_self) && (impls.is_none() || has_other_derive) => {
            let refusal = refusal(format!(
                "a kernel cannot tell whether `{name}` derives `Clone`: put a `#[derive(Clone)]` after the one of `ClType`"
            ));
            let is_copy = surroundings.derives("Copy").map(|condition| quote!(::core::cfg!(#condition) ||));
            quote! {
                #[allow(unused_imports)]
                use #rt::NotCopy as _;
                if !(#is_copy <#rt::CopyProbe<Self>>::IS_COPY) { #refusal }
                #derived
            }
        }
        _ => refusal(format!(
            "a kernel cannot run the hand-written `clone` of `{name}`: derive `Clone`, or copy the value with `*`"
        )),
    };
    let condition = derives.unwrap_or_else(|| quote!(any()));
    quote!({
        #[cfg(#condition)]
        #derived
        #[cfg(not(#condition))]
        { #otherwise }
    })
}

/// `items` are those of an `impl Clone`.
fn is_star_self(items: &TokenStream) -> bool {
    let body =
        items.clone().into_iter().skip_while(|token| token.to_string() != "clone").find_map(|token| match token {
            TokenTree::Group(body) if body.delimiter() == Delimiter::Brace => Some(body.stream().to_string()),
            _ => None,
        });
    body.is_some_and(|body| body.replace(' ', "") == "*self")
}

/// An item that does not compile if a derive is another crate's under the standard name, and may have been given
/// options. A device would ignore those.
pub fn standard_derives_check(input: &DeriveInput, surroundings: &Surroundings) -> Option<TokenStream> {
    #[derive(Default)]
    struct Finder(bool);
    impl Visit<'_> for Finder {
        fn visit_attribute(&mut self, attribute: &Attribute) {
            let is_known = ["derive", "doc", "repr"].iter().any(|name| attribute.path().is_ident(name));
            self.0 |= !is_known && !is_lint(attribute) && !matches!(attribute.meta, syn::Meta::Path(_));
        }
    }
    let (rt, mut has_options) = (runtime(Span::call_site()), Finder::default());
    has_options.visit_derive_input(input);
    let names = ["Clone", "Default", "Ord", "PartialEq", "PartialOrd"]
        .into_iter()
        .filter(|name| surroundings.derives(name).is_some());
    let names = names.map(|name| Ident::new(name, input.ident.span()));
    has_options
        .0
        .then(|| quote!(#[allow(unused_imports)] const _: () = { use #rt::standard_derives::*; #(use #names as _;)* };))
}

fn field_types(input: &DeriveInput) -> Vec<&Type> {
    let fields = match &input.data {
        Data::Struct(data) => Vec::from_iter(&data.fields),
        Data::Enum(data) => data.variants.iter().flat_map(|variant| &variant.fields).collect(),
        Data::Union(_) => Vec::new(),
    };
    fields.into_iter().map(|field| &field.ty).collect()
}

impl Shape<'_> {
    /// A pattern for two values of this shape, and their fields in pairs.
    fn pairs(&self) -> (TokenStream, Vec<(Ident, Ident)>) {
        let name = |side, at, field: &syn::Field| {
            format_ident!("{side}{at}", span = Span::mixed_site().located_at(field.ty.span()))
        };
        let pairs = Vec::from_iter(
            self.fields.iter().enumerate().map(|(at, field)| (name("left", at, field), name("right", at, field))),
        );
        let (path, members, (left, right)): (_, _, (Vec<_>, Vec<_>)) =
            (&self.path, Vec::from_iter(self.fields.members()), pairs.iter().cloned().unzip());
        (quote!((#path { #(#members: #left),* }, #path { #(#members: #right),* })), pairs)
    }
}

fn equality(shapes: &[Shape]) -> TokenStream {
    let arms = shapes.iter().map(|shape| {
        let (pattern, pairs) = shape.pairs();
        let tests = pairs.iter().map(|(left, right)| quote_spanned!(left.span()=> *#left == *#right));
        quote!(#pattern => #(#tests &&)* true,)
    });
    let different = (shapes.len() > 1).then(|| quote!(_ => false));
    quote!(fn eq(&self, other: &Self) -> bool { match (self, other) { #(#arms)* #different } })
}

/// `cmp` if the order `is_total`, else `partial_cmp`.
fn order(input: &DeriveInput, shapes: &[Shape], is_total: bool) -> TokenStream {
    let (ordering, equal) = (quote!(::core::cmp::Ordering), quote!(::core::cmp::Ordering::Equal));
    let (owner, name, result, equal) = match is_total {
        true => ("CmpMethod", "cmp", ordering, equal),
        false => {
            let option = quote!(::core::option::Option);
            ("OrderMethods", "partial_cmp", quote!(#option<#ordering>), quote!(#option::Some(#equal)))
        }
    };
    let arms = shapes.iter().map(|shape| {
        let (pattern, pairs) = shape.pairs();
        let steps = pairs.iter().map(|(left, right)| {
            // By the trait's name, since the field's type may have a method of this name.
            let (rt, [owner, name]) = (runtime(left.span()), [owner, name].map(|word| Ident::new(word, left.span())));
            quote_spanned!(left.span()=> match #rt::#owner::#name(#left, #right) { #equal => {} decided => return decided })
        });
        quote!(#pattern => { #(#steps)* #equal })
    });
    let arms = Vec::from_iter(arms);
    let name = format_ident!("{name}");
    let different = if let Data::Enum(data) = &input.data {
        let (paths, discriminants) = (shapes.iter().map(|shape| &shape.path), discriminants(input, data));
        let ranks = quote!(#(#paths { .. } => const { #discriminants },)*);
        Some(quote!(_ => (match self { #ranks }).#name(&match other { #ranks })))
    } else {
        None
    };
    quote!(fn #name(&self, other: &Self) -> #result { match (self, other) { #(#arms)* #different } })
}

fn default(shape: &Shape) -> TokenStream {
    let (path, members) = (&shape.path, shape.fields.members());
    let values = shape.fields.iter().map(|field| quote_spanned!(field.ty.span()=> Default::default()));
    quote!(fn default() -> Self { #path { #(#members: #values),* } })
}
