//! `cl_closure!`: the closure as it was written, copies of what it captures, and a type that leads to its device code.
//!
//! The witness stands in the user's function, so it sees that function's variables and generics.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Expr, ExprClosure, Lifetime};

use crate::c_name::Names;
use crate::errors::Errors;
use crate::lower::{Lowered, MOST_CAPTURES, lower_call_site};
use crate::syntax::tree::{Body, Constant, TypeVar};
use crate::syntax::{OuterPlace, bare, parse_closure};
use crate::type_vars::{self, blamed};
use crate::witness::{named_variant, witness};
use crate::{hidden, host, runtime};

pub fn call_site(closure: &Expr) -> TokenStream {
    let mut errors = Errors::default();
    let expansion = match bare(closure) {
        Expr::Closure(closure) => expand(closure, &mut errors),
        other => {
            errors.at(other, "`cl_closure!` takes a closure that is written in place, such as `|x| helper(x)`");
            None
        }
    };
    expansion.unwrap_or_else(|| {
        let errors = errors.with(TokenStream::new());
        quote!({ #errors })
    })
}

fn expand(closure: &ExprClosure, errors: &mut Errors) -> Option<TokenStream> {
    let (mut names, span) = (Names::default(), closure.inputs_begin.span);
    let (mut body, places) = parse_closure(closure, &mut names, errors)?;
    let launched = body.possibly_generic_constants();
    if places.len() + launched.len() > MOST_CAPTURES {
        let message = format!("can use at most {MOST_CAPTURES} outer variables and constants: put some in a tuple");
        errors.at(closure, format!("a `cl_closure!` {message}"));
    }
    if errors.any() {
        return None;
    }
    body.type_vars.push(span);
    let (environment, variables) =
        (TypeVar(body.type_vars.len() - 1), Vec::from_iter(places.iter().map(|p| p.variable)));
    let Lowered { template, table, mut needs, .. } =
        lower_call_site(&body, &mut names, span, environment, &variables, &launched);

    let (rt, draft, on_host, text) =
        (runtime(Span::call_site()), hidden("draft"), hidden("on_host"), format_ident!("ClClosureText"));
    let mut type_var = |type_var: TypeVar| needs.names.name(type_var, body.span_of(type_var));
    let (mut statements, mut captures, mut constants) = (Vec::new(), Vec::new(), Vec::new());
    for OuterPlace { place, variable, .. } in &places {
        let variable = &body.variables[variable.0];
        let (name, copy) = (&variable.ident, capture(type_var(variable.type_var), quote!(#place)));
        statements.push(quote!(let #name = #copy;));
        captures.push(quote!(#name));
    }
    let mut ties = Vec::new();
    for (id, constant @ Constant { name, value, .. }) in body.constants.iter().enumerate() {
        let type_var = type_var(constant.type_var);
        if launched.iter().any(|launched| launched.0 == id) {
            let (name, copy) =
                (hidden(&format!("constant{id}")), with_items(constant, capture(type_var, value.clone())));
            statements.push(quote!(let #name = #copy;));
            captures.push(quote!(#name));
        } else {
            ties.push(with_items(constant, quote!(#rt::tie(#type_var, &(#value)))));
            constants.push(with_items(constant, quote!(#rt::borrowed_constant(#name, #rt::TypeVar::NEW, &(#value)))));
        }
    }
    for variant in &body.variants {
        // The type variable is no constant, so the check has one of its own.
        let (own, outer) = (hidden("checked"), type_var(variant.type_var));
        let check = named_variant(variant, &quote!(#own));
        ties.push(quote!(_ = [#outer, const { let #own = #rt::TypeVar::NEW; #check #own }]));
    }
    // A kernel's argument cannot be empty.
    captures.extend(captures.is_empty().then(|| quote!(0u8)));
    let (signature, environment) = (signature(&body, span, &mut type_var), type_var(environment));
    let early_tuples = needs.names.tuples();

    let translation = quote_spanned!(Span::mixed_site()=> #rt::translation(#text, #environment, #table));
    needs.closing.push(quote! {
        struct #text;
        impl #rt::ClosureText for #text {
            const TEMPLATE: &'static #rt::Template = #template;
            const CONSTANTS: &'static [#rt::Constant] = &[#(#constants),*];
        }
        #draft.describe(#environment, #translation);
    });
    needs.type_vars.extend(body.variants.iter().map(|variant| variant.type_var));
    let witness = TokenStream::from_iter(witness(&body, &mut needs));
    let (declarations, openings) = (needs.names.declarations(), early_tuples.map(type_vars::open));
    let mut closure = closure.clone();
    host::HintStripper.visit_expr_closure_mut(&mut closure);
    let (label, copies) = (Lifetime::new("'cl_closure", Span::mixed_site()), hidden("copies"));
    // The `break` tells rustc the value's type early, so that the bound on it reaches the closure's parameters.
    Some(quote!(#label: {
        let #draft = #rt::Draft::NEW;
        if false {
            break #label #draft.placeholder();
        }
        let #on_host = #draft.host(#closure);
        #[allow(warnings, unused, unreachable_code, overflowing_literals, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
        let #copies = {
            #declarations
            #(#openings)*
            #(#statements)*
            if false {
                #signature;
                #(#ties;)*
            }
            #witness
            (#(#captures,)*)
        };
        #draft.finish(#on_host, #copies)
    }))
}

fn capture(type_var: TokenStream, value: TokenStream) -> TokenStream {
    let span = blamed(value.span());
    let rt = runtime(span);
    quote_spanned!(span=> #rt::capture(#type_var, &(#value)))
}

/// Gives the witness's parameters and result the types that they have on the host.
fn signature(body: &Body, span: Span, type_var: &mut impl FnMut(TypeVar) -> TokenStream) -> TokenStream {
    let (parameters, span) = (&body.function.parameters, blamed(span));
    let type_vars = parameters.iter().map(|&(_, parameter)| parameter).chain([body.function.result]).map(type_var);
    let (rt, name) = (runtime(span), format_ident!("signature{}", parameters.len(), span = span));
    let on_host = syn::Ident::new("on_host", span);
    quote_spanned!(span=> #rt::#name(&#on_host, #(#type_vars),*))
}

fn with_items(constant: &Constant, value: TokenStream) -> TokenStream {
    constant.items.iter().rfold(value, |value, items| quote!({ #(#items)* #value }))
}
