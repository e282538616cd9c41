//! Refuses a kernel's call of a function in an unmarked inherent `impl`. Without a twin there, the witness would
//! find that of a trait's function of the same name, and a device would run other code than Rust does.
//!
//! So each such function gets a twin that cannot be called. rustc finds it exactly where it finds the function, and host
//! code never does. No macro is shown an unmarked `impl`, so the derive reads those beside its type from the source file.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use quote::quote;
use syn::{Attribute, FnArg, Ident, ImplItemFn, ItemImpl, Type};

use super::helper::methods;
use super::signature::twin_attributes;
use crate::syntax::bare_type;
use crate::witness::without_lifetimes;
use crate::{runtime, twin};

/// Stands for the type's name where it is declared, since tokens that are read from text have no lines.
const MARKER: &str = "cl_declared_here";

/// Any other attribute may be `cl_fn` by another name.
const INERT: [&str; 7] = ["allow", "cfg", "deny", "doc", "expect", "forbid", "warn"];

pub fn refusing_twins(ty: &Ident) -> TokenStream {
    let scope = marked_source(ty).and_then(scope_of_marker).unwrap_or_default();
    let blocks = scope.split_inclusive(ends_item).filter_map(|item| unmarked_impl(item, ty));
    let each = blocks.map(|block| {
        // A `for` is lowered to a call of `into_iter`, but always means the trait's.
        let twins = methods(&block).filter(|method| method.sig.ident != "into_iter").map(refusing_twin);
        let attributes = twin_attributes(&block.attrs);
        let (generics, ty, bounds) = (&block.generics, &block.self_ty, &block.generics.where_clause);
        quote!(#attributes impl #generics #ty #bounds { #(#twins)* })
    });
    each.collect()
}

/// The file that declares the type, with [`MARKER`] for its name there.
fn marked_source(ty: &Ident) -> Option<TokenStream> {
    let (span, name) = (ty.span().unwrap(), ty.to_string());
    let file = span.local_file().filter(|file| file.extension().is_some_and(|extension| extension == "rs"))?;
    let source = std::fs::read_to_string(file).ok()?;
    let line: usize = source.split_inclusive('\n').take(span.line().checked_sub(1)?).map(str::len).sum();
    let (column, _) = source[line..].char_indices().nth(span.column().checked_sub(1)?)?;
    let (before, rest) = source.split_at(line + column);
    let after = rest.strip_prefix(&name)?;
    // The text is parsed only if it can matter.
    let mut heads = source.match_indices("impl").filter_map(|(at, _)| source[at..].split('{').next());
    let has_impl = heads.any(|head| head.contains(&name));
    has_impl.then(|| format!("{before}{MARKER}{after}").parse::<proc_macro::TokenStream>().ok())?.map(Into::into)
}

/// The tokens of the module or block that holds the marker. None in a macro, which may yet mark an `impl`.
fn scope_of_marker(tokens: TokenStream) -> Option<Vec<TokenTree>> {
    let tokens = Vec::from_iter(tokens);
    if tokens.iter().any(|token| is_word(token, MARKER)) {
        return Some(tokens);
    }
    tokens.iter().enumerate().find_map(|(at, token)| match (&tokens[..at], token) {
        ([.., mark], _) if is_mark(mark, '!') => None,
        ([.., mark, TokenTree::Ident(_)], _) if is_mark(mark, '!') => None,
        (_, TokenTree::Group(group)) => scope_of_marker(group.stream()),
        _ => None,
    })
}

fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident == word)
}

fn is_mark(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark)
}

fn ends_item(token: &TokenTree) -> bool {
    is_mark(token, ';') || matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
}

fn unmarked_impl(mut item: &[TokenTree], ty: &Ident) -> Option<ItemImpl> {
    // The scope's own attributes precede its first item.
    while let [hash, mark, _, rest @ ..] = item
        && is_mark(hash, '#')
        && is_mark(mark, '!')
    {
        item = rest;
    }
    let is_candidate = ["impl", &ty.to_string()].iter().all(|word| item.iter().any(|token| is_word(token, word)));
    let block: ItemImpl = is_candidate.then(|| syn::parse2(item.iter().cloned().collect()).ok())??;
    let is_inert = |attribute: &Attribute| INERT.iter().any(|name| attribute.path().is_ident(name));
    let is_own = matches!(bare_type(&block.self_ty), Type::Path(own) if own.path.segments.iter().map(|part| &part.ident).eq([ty]));
    (is_own && block.trait_.is_none() && block.attrs.iter().all(is_inert)).then_some(block)
}

/// It takes any arguments and gives any result, so that a call of it is one error.
fn refusing_twin(ImplItemFn { attrs, vis, sig, .. }: &ImplItemFn) -> TokenStream {
    let (rt, attributes, name) = (runtime(Span::call_site()), twin_attributes(attrs), twin::name(&sig.ident));
    let inputs = sig.inputs.iter().map(|input| match input {
        FnArg::Receiver(receiver) => without_lifetimes(&syn::Receiver { attrs: Vec::new(), ..receiver.clone() }),
        FnArg::Typed(_) => quote!(_: impl ::core::marker::Sized),
    });
    quote! {
        #attributes #vis fn #name<ClResult>(#(#inputs),*) -> #rt::Call<ClResult, ()>
        where
            (ClResult,): #rt::MarkedImpl,
        {
            #rt::diverge()
        }
    }
}
