//! Makes rustc prove that a name means the function, macro or variant that the template takes it for. The runtime's `identity`
//! has the other half of each check.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ExprPath;

use super::Witness;
use crate::library_names::is_integer_method;
use crate::syntax::last_name;
use crate::syntax::tree::{MacroUse, VariantUse};
use crate::type_vars::blamed;
use crate::{c_name, runtime, twin};

impl Witness<'_> {
    fn checks(&self, path: &ExprPath) -> bool {
        self.needs.checks_names && twin::is_free_function(path)
    }

    /// The type in a path such as `u32::wrapping_add`.
    fn integer_that_owns(&self, path: &ExprPath) -> Option<Ident> {
        let owner = twin::primitive_owner(path).filter(|owner| owner.to_string().starts_with(['i', 'u']));
        let name = last_name(&path.path).to_string();
        owner.filter(|owner| self.needs.checks_names && is_integer_method(&name, owner.to_string().starts_with('i')))
    }

    pub(super) fn twin_call(&mut self, path: &ExprPath, arguments: &[TokenStream], span: Span) -> TokenStream {
        // As a method, since the path would be ambiguous beside a trait's function of this name.
        if let (Some(integer), [first, rest @ ..]) = (self.integer_that_owns(path), arguments) {
            let (rt, twin) = (runtime(span), twin::name(last_name(&path.path)));
            return quote_spanned!(span=> #rt::wrapped_number::<#integer>(&#first).#twin(#(#rest),*));
        }
        if !twin::is_free_function(path) {
            self.expect_twin(last_name(&path.path));
        }
        let twin = twin::path(path, arguments.len(), self.checks(path));
        let check = self.checks(path).then(|| twin::called(path)).map(|called| {
            let span = last_name(&path.path).span();
            quote_spanned!(span=> .calling(#called).proved())
        });
        quote_spanned!(span=> #twin(#(#arguments),*) #check)
    }

    pub(super) fn passed_twin(&mut self, path: &ExprPath) -> TokenStream {
        if !twin::is_free_function(path) {
            self.expect_twin(last_name(&path.path));
        }
        let twin = twin::path(path, 0, self.checks(path));
        if !self.checks(path) {
            return twin;
        }
        let span = last_name(&path.path).span();
        let (rt, called) = (runtime(span), twin::called(path));
        quote_spanned!(span=> #rt::passing(#twin, #called).proved())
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

/// A statement for constant evaluation. It fails if the path is an import of one variant under the name of another.
pub fn named_variant(VariantUse { path, items, .. }: &VariantUse, type_var: &TokenStream) -> TokenStream {
    let (name, span) = (last_name(path), last_name(path).span());
    let (rt, stem, path) = (runtime(span), c_name::stem(name), super::without_lifetimes(path));
    let message =
        format!("`{name}` is another variant under a new name here: in a kernel, write that variant's own name");
    let [samples, sample, is_named] = ["cl_samples", "cl_sample", "cl_is_named"].map(crate::hidden);
    let check = quote_spanned! {span=> {
        let mut #samples = #rt::samples_for(#type_var, #stem);
        while let ::core::option::Option::Some((#sample, #is_named)) = #samples.next_sample() {
            match (#sample, #is_named) {
                (#path { .. }, false) => ::core::panic!(#message),
                (#path { .. }, true) | (_, false) => {}
                _ => ::core::panic!(#message),
            }
        }
    }};
    items.iter().rfold(check, |inner, items| quote!({ #(#items)* #inner }))
}
