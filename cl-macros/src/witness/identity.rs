//! Makes rustc prove that a name means the function or macro that the template takes it for. The runtime's `identity`
//! has the other half of each check.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ExprPath;

use super::Witness;
use crate::library_names::{is_slice_method, standard_trait};
use crate::syntax::last_name;
use crate::syntax::tree::{Call, Callee, Kind, MacroUse};
use crate::type_vars::blamed;
use crate::{hidden, runtime, twin};

/// Repeats a call of one of the standard library's methods under its real name, to see that nothing hides it.
pub(super) struct Probe {
    method: Ident,
    arguments: usize,
    receiver: TokenStream,
    /// The trait's name and path, or `None` for a method of slices.
    of_trait: Option<(&'static str, TokenStream)>,
}

impl Witness<'_> {
    fn checks(&self, path: &ExprPath) -> bool {
        self.needs.checks_names && twin::is_free_function(path)
    }

    pub(super) fn twin_call(&self, path: &ExprPath, arguments: &[TokenStream], span: Span) -> TokenStream {
        let twin = twin::path(path, arguments.len(), self.checks(path));
        let check = self.checks(path).then(|| twin::called(path)).map(|called| {
            let span = last_name(&path.path).span();
            quote_spanned!(span=> .calling(#called).proved())
        });
        quote_spanned!(span=> #twin(#(#arguments),*) #check)
    }

    pub(super) fn passed_twin(&self, path: &ExprPath) -> TokenStream {
        let twin = twin::path(path, 0, self.checks(path));
        if !self.checks(path) {
            return twin;
        }
        let span = last_name(&path.path).span();
        let (rt, called) = (runtime(span), twin::called(path));
        quote_spanned!(span=> #rt::passing(#twin, #called).proved())
    }

    /// This must precede the receiver's own tokens, which then tie its type.
    pub(super) fn probe(&mut self, call: &Call) -> Option<Probe> {
        let (Callee::Method(method, _), [receiver, rest @ ..]) = (&call.callee, &call.arguments[..]) else {
            return None;
        };
        let name = method.to_string();
        let of_trait = standard_trait(&name, rest.len());
        // A literal is a number, and a subslice is no array.
        let is_exempt = matches!(receiver.kind, Kind::Literal(_) | Kind::Subslice(..) | Kind::Closure(_));
        if !self.needs.checks_names || is_exempt || of_trait.is_none() && !is_slice_method(&name) {
            return None;
        }
        self.needs.type_vars.insert(receiver.type_var);
        let receiver = self.type_var(receiver.type_var);
        Some(Probe { method: method.clone(), arguments: rest.len(), receiver, of_trait })
    }
}

impl Probe {
    /// An expression with the value of `twin_call`.
    pub(super) fn around(&self, twin_call: &TokenStream) -> TokenStream {
        let Self { method, receiver, .. } = self;
        let (span, result) = (method.span(), hidden("twin_call"));
        let rt = runtime(span);
        let call = quote_spanned!(span=> #result.on(#receiver));
        let check = match &self.of_trait {
            // Only a lint can tell whether rustc chose a trait's method or an inherent one of the same signature.
            Some((name, path)) => {
                let path = crate::respan(path.clone(), span);
                let argument = match name.starts_with("Partial") {
                    true => quote_spanned!(span=> #call.right_side()),
                    false => quote_spanned!(span=> #rt::diverge()),
                };
                let reason = format!(
                    "Rust calls an unmarked `{method}` here and not `{name}::{method}`, so a device cannot run it: \
                     put `#[cl_fn]` on its `impl`, or name the trait"
                );
                let arguments = (0..self.arguments).map(|_| &argument);
                quote_spanned! {span=>
                    #[deny(unused_imports, reason = #reason)]
                    use #path as _;
                    #call.user_receiver().#method(#(#arguments),*);
                }
            }
            // This method is the last that rustc tries on the array, before it goes on to the slice.
            None => quote_spanned! {span=>
                trait SliceMethodThatADeviceWouldRun {
                    fn #method(&mut self) -> #rt::NoOtherMethodOfThisName { loop {} }
                }
                impl<T> SliceMethodThatADeviceWouldRun for T {}
                let #rt::NoOtherMethodOfThisName = #call.array_receiver().#method();
            },
        };
        quote_spanned!(span=> ({ let #result = #twin_call; { #check } #result }))
    }
}

/// A statement that does not compile unless the macro is the standard library's of that name.
pub(super) fn standard_macro(MacroUse { path, imports }: &MacroUse) -> TokenStream {
    let name = last_name(path);
    let rt = runtime(name.span());
    let check = if name == "panic" {
        // `core` and `std` have one each, and any other that diverges gives a fault too.
        quote_spanned!(name.span()=> { let _: #rt::Never = #path!(""); })
    } else {
        let import = path.get_ident().is_none().then(|| quote!(use #path;));
        // The macro's own hygiene hides local variables, which rustc forbids an import to name.
        let name = Ident::new(&name.to_string(), blamed(name.span()));
        quote_spanned!(name.span()=> { #import { use #rt::standard_macros::*; use #name as _; } })
    };
    imports.iter().rfold(check, |inner, imports| quote!({ #(#imports)* #inner }))
}
