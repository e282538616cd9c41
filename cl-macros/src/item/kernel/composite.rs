//! Parameters that hold a buffer and something more: a shaped view, or an `Option` of a slice.
//!
//! Each becomes two ordinary parameters. The launcher takes the argument apart, and the body starts by putting it together.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{FnArg, GenericArgument, Ident, ItemFn, Pat, PathArguments, Stmt, Type, parse_quote, parse_quote_spanned};

use crate::syntax::bare_type;
use crate::{hidden, runtime};

pub struct Composite {
    /// The slice keeps the parameter's name, for messages.
    pub name: Ident,
    pub detail: Ident,
    /// The launcher's parameter, and its statements that bind the two.
    pub declaration: TokenStream,
    pub split: TokenStream,
}

/// Replaces each such parameter in the kernel.
pub fn flatten(kernel: &mut ItemFn) -> Vec<Composite> {
    let (mut composites, mut openings) = (Vec::new(), Vec::new());
    for input in std::mem::take(&mut kernel.sig.inputs) {
        match parts(&input) {
            Some((composite, inputs, opening)) => {
                kernel.sig.inputs.extend(inputs);
                composites.push(composite);
                openings.push(opening);
            }
            None => kernel.sig.inputs.push(input),
        }
    }
    kernel.block.stmts.splice(..0, openings);
    composites
}

fn parts(input: &FnArg) -> Option<(Composite, [FnArg; 2], Stmt)> {
    let FnArg::Typed(syn::PatType { pat, ty, .. }) = input else { return None };
    let (Pat::Ident(pattern), Type::Path(path)) = (&**pat, bare_type(ty)) else { return None };
    let last = path.path.segments.last()?;
    let PathArguments::AngleBracketed(arguments) = &last.arguments else { return None };
    let arguments =
        Vec::from_iter(arguments.args.iter().filter(|argument| !matches!(argument, GenericArgument::Lifetime(_))));
    let (name, span) = (pattern.ident.clone(), ty.span());
    let (rt, detail) = (runtime(span), format_ident!("{name}_detail", span = hidden("detail").span()));
    let (slice, detail_type, declared, split, whole) = match (last.ident.to_string().as_str(), &arguments[..]) {
        (kind @ ("ArrayView" | "ArrayViewMut"), [element, axes]) => {
            let (mutability, on_host) =
                if kind == "ArrayView" { (None, quote!(Shaped)) } else { (Some(quote!(mut)), quote!(ShapedMut)) };
            (
                quote!(&#mutability [#element]),
                quote!(#rt::Strided<#axes>),
                quote_spanned!(span=> #rt::#on_host<'_, #element, #axes>),
                quote!(let (#name, #detail) = #name.into_parts();),
                quote_spanned!(span=> <#ty>::cl_from_parts(#name, #detail)),
            )
        }
        ("Option", [GenericArgument::Type(inner)]) => {
            let Type::Reference(reference @ syn::TypeReference { mutability, elem, .. }) = bare_type(inner) else {
                return None;
            };
            let Type::Slice(syn::TypeSlice { elem: element, .. }) = bare_type(elem) else { return None };
            let (queue, empty) = (hidden("queue"), format_ident!("{name}_empty", span = detail.span()));
            let split = quote! {
                let (#detail, #mutability #empty);
                #detail = #name.is_some();
                #empty = #queue.upload::<#element>(&[])?;
                let #name = #name.unwrap_or(&#mutability #empty);
            };
            let whole =
                quote!(if #detail { ::core::option::Option::Some(#name) } else { ::core::option::Option::None });
            (
                quote!(#reference),
                quote!(bool),
                quote!(::core::option::Option<&#mutability #rt::Buffer<#element>>),
                split,
                whole,
            )
        }
        _ => return None,
    };
    let inputs = [parse_quote_spanned!(span=> #name: #slice), parse_quote_spanned!(span=> #detail: #detail_type)];
    let composite = Composite { declaration: quote!(#name: #declared), name, detail, split };
    Some((composite, inputs, parse_quote!(let #pattern = #whole;)))
}
