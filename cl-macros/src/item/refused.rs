//! Twins for the standard methods that kernels lack. Each has a bound that nothing meets, whose message names the method.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Ident, LitStr, Receiver, Token, Type, braced, bracketed, parenthesized};

use crate::{runtime, twin};

/// Reads `Trait [generics] for Type { method(self, argument) other(&self) => "advice"; }`, any number of times.
pub struct RefusedMethods(pub TokenStream);

impl Parse for RefusedMethods {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let mut all = TokenStream::new();
        while !input.is_empty() {
            let name: Ident = input.parse()?;
            let generics;
            bracketed!(generics in input);
            let generics: TokenStream = generics.parse()?;
            input.parse::<Token![for]>()?;
            let ty: Type = input.parse()?;
            let rows;
            braced!(rows in input);
            let (mut bounds, mut twins) = (Vec::new(), Vec::new());
            while !rows.is_empty() {
                for (bound, twin) in row(&rows, &name)? {
                    bounds.push(bound);
                    twins.push(twin);
                }
            }
            let sized = (!matches!(ty, Type::Slice(_))).then(|| quote!(: Sized));
            all.extend(quote!(#(#bounds)* pub trait #name #sized { #(#twins)* } impl<#generics> #name for #ty {}));
        }
        Ok(Self(all))
    }
}

/// The bound and the twin of each method that has this row's advice.
fn row(input: ParseStream, owner: &Ident) -> syn::Result<Vec<(TokenStream, TokenStream)>> {
    let mut methods = Vec::new();
    while !input.peek(Token![=>]) {
        let method: Ident = input.parse()?;
        let inputs;
        parenthesized!(inputs in input);
        let receiver: Receiver = inputs.parse()?;
        let arguments = inputs.parse::<TokenStream>()?.into_iter().count() / 2;
        methods.push((method, receiver, arguments));
    }
    input.parse::<Token![=>]>()?;
    let advice = input.parse::<LitStr>()?.value();
    input.parse::<Token![;]>()?;
    let each = methods.into_iter().map(|(method, receiver, arguments)| {
        let (rt, twin, bound) = (runtime(Span::call_site()), twin::name(&method), format_ident!("{owner}_{method}"));
        let (message, arguments) =
            (format!("a kernel cannot call `{method}`"), (0..arguments).map(|_| quote!(_: impl Sized)));
        let declaration = quote! {
            #[allow(non_camel_case_types)]
            #[diagnostic::on_unimplemented(message = #message, label = "no code for the device", note = #advice)]
            pub trait #bound {}
        };
        let twin =
            quote!(fn #twin<R>(#receiver, #(#arguments),*) -> #rt::Call<R, ()> where (R,): #bound { #rt::diverge() });
        (declaration, twin)
    });
    Ok(each.collect())
}
