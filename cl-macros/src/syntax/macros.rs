//! The standard macros that a kernel may use. The user's own have been expanded before.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Expr as Syn, Item, Lit, Macro, Pat, Token, parse_quote_spanned};

use super::tree::{Expr, Kind, MacroUse};
use super::{Parser, bare, last_name};

impl Parser<'_> {
    pub(super) fn macro_call(&mut self, call: &Macro) -> Kind {
        self.actions += 1;
        let outer = std::mem::replace(&mut self.in_macro, true);
        let kind = self.expand(call, &last_name(&call.path).to_string());
        self.in_macro = outer;
        if !matches!(kind, Ok(Kind::Constant(_))) {
            self.note_macro(&call.path);
        }
        self.errors.keep(kind).unwrap_or(Kind::Tuple(Vec::new()))
    }

    /// Has the witness check that this is the standard library's macro, unless the path says so.
    fn note_macro(&mut self, path: &syn::Path) {
        let imports = self.items.iter().map(|items| items.iter().filter(|item| matches!(item, Item::Use(_))));
        let imports = Vec::from_iter(imports.map(|uses| Vec::from_iter(uses.cloned())).filter(|uses| !uses.is_empty()));
        let text = path.to_token_stream().to_string();
        let is_repeat = |known: &MacroUse| {
            known.imports.is_empty() && imports.is_empty() && known.path.to_token_stream().to_string() == text
        };
        let is_standard = ["core", "std"].iter().any(|name| path.segments[0].ident == name);
        if !is_standard && !self.macros.iter().any(is_repeat) {
            self.macros.push(MacroUse { path: path.clone(), imports });
        }
    }

    fn expand(&mut self, call: &Macro, name: &str) -> syn::Result<Kind> {
        let span = last_name(&call.path).span();
        let arguments = || {
            Ok::<_, syn::Error>(Vec::from_iter(call.parse_body_with(Punctuated::<Syn, Token![,]>::parse_terminated)?))
        };
        let panic = |reason: &str, details: &[Syn]| match (reason, details.first().map(message)) {
            (_, None) => reason.to_owned(),
            ("explicit panic", Some(details)) => details,
            (_, Some(details)) => format!("{reason}: {details}"),
        };
        Ok(match name {
            "panic" => Kind::Panic(panic("explicit panic", &arguments()?)),
            "unreachable" => Kind::Panic(panic("internal error: entered unreachable code", &arguments()?)),
            "todo" => Kind::Panic(panic("not yet implemented", &arguments()?)),
            "unimplemented" => Kind::Panic(panic("not implemented", &arguments()?)),
            "assert" if let [condition, details @ ..] = &arguments()?[..] => {
                let quoted = format!("assertion failed: {}", condition.to_token_stream());
                self.assertion(
                    &parse_quote_spanned!(span=> !(#condition)),
                    details.first().map_or(quoted, message),
                    span,
                )
            }
            "assert_eq" if let [left, right, details @ ..] = &arguments()?[..] => {
                let failure = parse_quote_spanned!(span=> !((#left) == (#right)));
                self.assertion(&failure, panic("assertion `left == right` failed", details), span)
            }
            "assert_ne" if let [left, right, details @ ..] = &arguments()?[..] => {
                let failure = parse_quote_spanned!(span=> (#left) == (#right));
                self.assertion(&failure, panic("assertion `left != right` failed", details), span)
            }
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => {
                let (assert, arguments) = (syn::Ident::new(&name["debug_".len()..], span), &call.tokens);
                self.kind(
                    &parse_quote_spanned!(span=> if ::core::cfg!(debug_assertions) { ::core::#assert!(#arguments) }),
                )
            }
            "matches" => {
                let (value, arm) = call.parse_body_with(matches_arguments)?;
                self.kind(&parse_quote_spanned!(span=> match #value { #arm => true, _ => false }))
            }
            "cfg" | "line" | "column" | "include_bytes" => self.constant(name, call, span),
            "print" | "println" => self.print(&arguments()?, name == "println")?,
            "vec" => self.refuse(call, super::call::NO_HEAP),
            "concat" | "dbg" | "env" | "eprint" | "eprintln" | "file" | "format" | "stringify" | "write"
            | "writeln" => self.refuse(call, "a kernel has no strings: for debugging, use `println!`"),
            "assert" | "assert_eq" | "assert_ne" => self.refuse(call, "this assertion lacks an argument"),
            _ => self.refuse(
                &call.path,
                format!(
                    "`{name}!` cannot be used here: write it out, or call a marked function that uses a marked macro"
                ),
            ),
        })
    }

    fn assertion(&mut self, failure: &Syn, message: String, span: proc_macro2::Span) -> Kind {
        let then: Expr = self.node(span, |_| Kind::Panic(message));
        Kind::If { condition: self.boxed(failure), then: Box::new(then), otherwise: None }
    }

    /// `option.expect("text")` or `result.expect("text")`, whose text is no value that a device could hold.
    pub(super) fn expect(&mut self, call: &syn::ExprMethodCall) -> Option<Kind> {
        let [text] = &Vec::from_iter(&call.args)[..] else { return None };
        let text = string(text).filter(|_| call.method == "expect")?.value().replace('{', "{{").replace('}', "}}");
        let (option, value) = (&call.receiver, crate::hidden("value"));
        Some(self.kind(&parse_quote_spanned!(call.method.span()=> match #option.by_value() {
            ::core::option::Option::Some(#value) => #value,
            ::core::option::Option::None => ::core::panic!(#text),
        })))
    }
}

pub(super) fn string(expr: &Syn) -> Option<&syn::LitStr> {
    match bare(expr) {
        Syn::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => Some(text),
        _ => None,
    }
}

/// A device reports the format string with its placeholders left in.
fn message(format: &Syn) -> String {
    match string(format) {
        Some(text) => text.value().replace("{{", "{").replace("}}", "}"),
        None => format.to_token_stream().to_string(),
    }
}

fn matches_arguments(input: ParseStream) -> syn::Result<(Syn, TokenStream)> {
    let value = input.parse()?;
    input.parse::<Token![,]>()?;
    let mut arm = Pat::parse_multi_with_leading_vert(input)?.into_token_stream();
    if let Some(keyword) = input.parse::<Option<Token![if]>>()? {
        keyword.to_tokens(&mut arm);
        input.parse::<Syn>()?.to_tokens(&mut arm);
    }
    input.parse::<Option<Token![,]>>()?;
    Ok((value, arm))
}
