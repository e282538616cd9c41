//! Device code for the `PartialEq`, `PartialOrd`, `Ord` and `Default` that a type derives.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Fields, Ident, ItemImpl, parse_quote};

use super::derive::discriminants;
use super::helper::Origin;
use super::standard_traits;
use crate::errors::Errors;

/// A struct, or one variant of an enum.
struct Shape<'a> {
    path: TokenStream,
    fields: &'a Fields,
    is_default: bool,
}

pub fn implement(input: &DeriveInput, errors: &mut Errors) -> TokenStream {
    let shapes = match &input.data {
        Data::Struct(data) => vec![Shape { path: quote!(Self), fields: &data.fields, is_default: true }],
        Data::Enum(data) if !data.variants.is_empty() => Vec::from_iter(data.variants.iter().map(|variant| {
            let (name, is_default) =
                (&variant.ident, variant.attrs.iter().any(|attribute| attribute.path().is_ident("default")));
            Shape { path: quote!(Self::#name), fields: &variant.fields, is_default }
        })),
        _ => return TokenStream::new(),
    };
    let derives = derives(input);
    let wanted = ["PartialEq", "PartialOrd", "Ord", "Default"]
        .into_iter()
        .filter(|name| derives.iter().any(|derived| derived == name));
    let impls = wanted.filter_map(|name| {
        let method = match name {
            "PartialEq" => equality(&shapes),
            "PartialOrd" => order(input, &shapes),
            "Ord" => derives.iter().any(|derived| derived == "PartialOrd").then(TokenStream::new)?,
            _ => default(shapes.iter().find(|shape| shape.is_default)?),
        };
        let (name, ty, mut generics) = (format_ident!("{name}"), &input.ident, input.generics.clone());
        generics.type_params_mut().for_each(|generic| generic.bounds.push(parse_quote!(#name)));
        let (parameters, arguments, bounds) = generics.split_for_impl();
        let block: ItemImpl = parse_quote!(impl #parameters #name for #ty #arguments #bounds { #method });
        standard_traits::implement(&block, Origin::User, errors)
    });
    impls.collect()
}

/// The names in the type's `#[derive]`s. A derive is not shown its own list or those above it, so they are read from
/// the source file. One that is missed gives a compile error where a kernel needs it.
fn derives(input: &DeriveInput) -> Vec<String> {
    let (own, name) = (Span::call_site().unwrap(), input.ident.span().unwrap());
    let source = own.local_file().and_then(|file| std::fs::read_to_string(file).ok()).unwrap_or_default();
    // In `macro_rules!` the name may come from elsewhere; then the rest of the list's own line has to do.
    let last_line = if name.local_file() == own.local_file() && (own.line()..own.line() + 50).contains(&name.line()) {
        name
    } else {
        own
    };
    let code = source.lines().take(last_line.line()).map(|line| line.split("//").next().unwrap_or_default());
    let code = Vec::from_iter(code);
    let (before, after) = code.split_at((own.line() - 1).min(code.len()));
    let [before, after] = [before, after].map(|lines| lines.concat().replace("/*", ";").replace("*/", ";"));
    let attributes = [before.rsplit([';', '{', '}']).next(), after.split([';', '{']).next()];
    let mut text: String = attributes.into_iter().flatten().collect();
    text.extend(
        input
            .attrs
            .iter()
            .filter(|attribute| attribute.path().is_ident("derive"))
            .map(|derive| quote!(#derive).to_string()),
    );
    text.retain(|letter| !letter.is_whitespace());
    let lists = text.split("#[derive(").skip(1).filter_map(|list| list.split(')').next());
    lists.flat_map(|list| list.split(',')).filter_map(|path| path.rsplit(':').next()).map(str::to_owned).collect()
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

fn order(input: &DeriveInput, shapes: &[Shape]) -> TokenStream {
    let equal = quote!(::core::option::Option::Some(::core::cmp::Ordering::Equal));
    let arms = shapes.iter().map(|shape| {
        let (pattern, pairs) = shape.pairs();
        let steps = pairs.iter().map(|(left, right)| {
            // By the trait's name, since the field's type may have a `partial_cmp` of its own.
            let rt = crate::runtime(left.span());
            quote_spanned!(left.span()=> match #rt::OrderMethods::partial_cmp(#left, #right) { #equal => {} decided => return decided })
        });
        quote!(#pattern => { #(#steps)* #equal })
    });
    let different = if let Data::Enum(data) = &input.data {
        let (paths, discriminants) = (shapes.iter().map(|shape| &shape.path), discriminants(input, data));
        let ranks = quote!(#(#paths { .. } => const { #discriminants },)*);
        Some(quote!(_ => (match self { #ranks }).partial_cmp(&match other { #ranks })))
    } else {
        None
    };
    quote!(fn partial_cmp(&self, other: &Self) -> ::core::option::Option<::core::cmp::Ordering> { match (self, other) { #(#arms)* #different } })
}

fn default(shape: &Shape) -> TokenStream {
    let (path, members) = (&shape.path, shape.fields.members());
    let values = shape.fields.iter().map(|field| quote_spanned!(field.ty.span()=> Default::default()));
    quote!(fn default() -> Self { #path { #(#members: #values),* } })
}
