//! How a call finds the twin of its function: one with the same signature, whose result also names its device code.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote_spanned};
use syn::ext::IdentExt;
use syn::{ExprPath, PathArguments};

use crate::runtime;
use crate::syntax::last_name;

pub const PRIMITIVES: &str = "bool f16 bf16 f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize";

/// Free functions of the standard library that kernels can call, by their module.
const STANDARD: [(&str, &str); 6] =
    [("mem", "swap"), ("mem", "replace"), ("mem", "take"), ("array", "from_fn"), ("cmp", "min"), ("cmp", "max")];

/// The twin of a method or associated function. rustc shows this name when there is none.
pub fn name(function: &Ident) -> Ident {
    format_ident!("{}_marked_with_cl_fn", function.unraw(), span = function.span())
}

/// An expression for the twin of the function at `path`, which is called with `arity` arguments.
pub fn path(path: &ExprPath, arity: usize) -> TokenStream {
    let (owner, function, span) = (owner(path), last_name(&path.path), last_name(&path.path).span());
    let rt = runtime(span);
    if ["Default", "From", "Into"].contains(&owner.as_str()) && path.qself.is_none() {
        let (mirror, twin) = (Ident::new(&owner, span), name(function));
        return quote_spanned!(span=> #rt::mirror::#mirror::#twin);
    }
    if !is_free_function(path) {
        let mut twin = path.clone();
        twin.path.segments.last_mut().expect("a path has a segment").ident = name(function);
        return twin.into_token_stream();
    }
    let fallback = match STANDARD.iter().any(|(module, name)| *module == owner && function == name) {
        true => quote_spanned!(span=> = #rt::standard::#function),
        false => {
            let arguments = Vec::from_iter((0..arity).map(|at| format_ident!("A{at}")));
            quote_spanned!(span=> <#(#arguments),*> = #rt::Unmarked<(#(#arguments,)*)>)
        }
    };
    let (import, callee) = companion(path, "in_kernels");
    let alias = alias(span);
    quote_spanned!(span=> ({ type #alias #fallback; { #import #callee } }))
}

/// The type or module before the function's name, if any.
pub fn owner(path: &ExprPath) -> String {
    path.path.segments.iter().nth_back(1).map(|segment| segment.ident.to_string()).unwrap_or_default()
}

pub fn is_free_function(path: &ExprPath) -> bool {
    let owner = owner(path);
    path.qself.is_none() && !owner.starts_with(char::is_uppercase) && PRIMITIVES.split(' ').all(|name| name != owner)
}

/// A marked free function has a struct of the same name, which any import of it brings along. Returns that import,
/// and the path of the struct's `member`.
pub fn companion(path: &ExprPath, member: &str) -> (TokenStream, TokenStream) {
    let (mut plain, span) = (path.path.clone(), last_name(&path.path).span());
    let last = plain.segments.last_mut().expect("a path has a segment");
    let generics = std::mem::replace(&mut last.arguments, PathArguments::None);
    let (alias, member) = (alias(span), Ident::new(member, span));
    (quote_spanned!(span=> use #plain as #alias;), quote_spanned!(span=> #alias::#member #generics))
}

fn alias(span: Span) -> Ident {
    Ident::new("CalledFunction", span)
}
