//! Makes rustc prove that a method call means the method whose twin the witness has found. The runtime's `methods` has
//! the other half, and explains the two ways in which a method can be hidden.

use std::collections::BTreeSet;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;

use super::Witness;
use crate::library_names::{is_numeric_method, standard_trait};
use crate::syntax::tree::{Call, Callee, Kind};
use crate::{hidden, runtime, scope, twin};

/// Methods that every type or iterator has, and those that only the parser's own rewriting calls.
const UNCHECKED: &str = "into into_iter try_into";
const OF_REWRITING: &str = "by_value goes_on into_iter_in_for_loop split_for_question_mark step walk_in_for_loop";

/// The names that a function's probes call, which [`Probes::declarations`] gives traits for.
#[derive(Default)]
pub(super) struct Probes {
    earlier: BTreeSet<Ident>,
    /// The methods and associated functions that are called, which may turn out to have no twin.
    called: BTreeSet<Ident>,
    /// With the number of arguments after the receiver.
    inherent: BTreeSet<(Ident, usize)>,
}

/// Repeats one call under the method's real name.
pub(super) struct Probe {
    method: Ident,
    /// The type variables of the receiver and of the other arguments.
    receiver: TokenStream,
    arguments: Vec<TokenStream>,
    arity: usize,
    looks_for_inherent: bool,
}

fn trait_name(method: &Ident) -> Ident {
    format_ident!("the_{}_that_a_device_would_run", method.unraw(), span = method.span())
}

fn is_among(names: &str, method: &Ident) -> bool {
    names.split(' ').any(|name| method == name)
}

impl Witness<'_> {
    /// Has a missing twin of this function reported under the function's own name.
    pub(super) fn expect_twin(&mut self, function: &Ident) {
        if self.needs.checks_names && !crate::is_in_the_runtime() {
            self.probes.called.insert(function.clone());
        }
    }

    /// What the twin of `method` is called on. The runtime's `InherentFirst` tells why that is a wrapper.
    pub(super) fn receiver(&mut self, call: &Call, method: &Ident, receiver: &TokenStream) -> TokenStream {
        let is_ours = crate::is_in_the_runtime() && !is_numeric_method(&method.to_string());
        if !self.needs.checks_names || is_ours || is_among(OF_REWRITING, method) {
            return receiver.clone();
        }
        let (span, rt) = (method.span(), runtime(method.span()));
        if self.numbers.is_own_method(call) {
            return quote_spanned!(span=> #rt::wrapped_number(&#receiver));
        }
        self.expect_twin(method);
        quote_spanned!(span=> #rt::receiver(&#receiver).wrapped())
    }

    /// This must precede the tokens of the receiver and the arguments, which then tie their types.
    pub(super) fn probe(&mut self, call: &Call) -> Option<Probe> {
        let (Callee::Method(method, generics), [receiver, rest @ ..]) = (&call.callee, &call.arguments[..]) else {
            return None;
        };
        let name = method.to_string();
        // A literal is a number, and nothing can come before a number's own method.
        let is_exempt = matches!(receiver.kind, Kind::Literal(_) | Kind::Closure(_))
            || self.numbers.is_own_method(call)
            || is_among(UNCHECKED, method)
            || is_among(OF_REWRITING, method);
        if !self.needs.checks_names || is_exempt || crate::is_in_the_runtime() {
            return None;
        }
        let is_derivable = standard_trait(&name, rest.len()).is_some();
        // Traits that the body itself imports or declares would be out of the probe's sight.
        let looks_for_inherent =
            !is_derivable && generics.is_none() && !self.body.has_traits && scope::marker().is_some();
        self.probes.earlier.insert(method.clone());
        self.probes.inherent.extend(looks_for_inherent.then(|| (method.clone(), rest.len())));
        let tied = &call.arguments[..if looks_for_inherent { call.arguments.len() } else { 1 }];
        self.needs.type_vars.extend(tied.iter().map(|argument| argument.type_var));
        let mut arguments = Vec::from_iter(tied.iter().map(|argument| self.type_var(argument.type_var)));
        let receiver = arguments.remove(0);
        Some(Probe { method: method.clone(), receiver, arguments, arity: rest.len(), looks_for_inherent })
    }
}

/// A twin that no type has. Where rustc finds no other, it reports the unmet bound of this one, in our words.
fn missing_twin(function: &Ident) -> TokenStream {
    let (twin, name) = (twin::name(function), function.unraw());
    let (bound, owner) = (format_ident!("device_code_for_{name}"), format_ident!("kernels_call_{name}"));
    let message = format!("a kernel cannot call this `{name}`");
    quote! {
        #[diagnostic::on_unimplemented(
            message = #message,
            label = "no code for the device",
            note = "if it is your own, put `#[cl_fn]` on its `impl`, and on its trait if it has one",
            note = "if it is another crate's, write it out in a `#[cl_fn]` function, or call it on the host"
        )]
        pub trait #bound {}
        pub trait #owner { fn #twin(&self) {} }
        impl<T: #bound> #owner for T {}
    }
}

impl Probes {
    pub(super) fn declarations(&self) -> TokenStream {
        let rt = runtime(Span::call_site());
        let earlier = self.earlier.iter().map(|method| {
            let name = trait_name(method);
            quote!(pub trait #name: Sized { fn #method(self) -> #rt::NoOtherMethodOfThisName { loop {} } } impl<T> #name for T {})
        });
        let earlier = (!self.earlier.is_empty()).then(|| quote!(mod cl_earlier { #(#earlier)* }));
        let missing = self.called.iter().map(missing_twin);
        let missing = (!self.called.is_empty()).then(|| quote!(mod cl_missing { #(#missing)* } use cl_missing::*;));
        let earlier = quote!(#earlier #missing);
        let Some(marker) = self.inherent.first().and_then(|_| scope::use_marker()) else { return earlier };
        let stand_ins = self.inherent.iter().map(|(method, arity)| {
            let (name, arguments) = (format_ident!("cl_{}_{arity}", method.unraw()), (0..*arity).map(|_| quote!(_: ())));
            quote!(pub trait #name: Sized { fn #method(self, #(#arguments),*) {} } impl #name for #rt::StandIn<#arity> {})
        });
        let level = hidden("cl_level");
        quote! {
            #earlier
            mod cl_traits { pub use super::*; pub use #rt::prelude_traits::*; #(#stand_ins)* }
            let #level = { use #rt::InFunction as #marker; { use self::*; #marker } };
        }
    }
}

impl Probe {
    /// An expression with the value of `twin_call`.
    pub(super) fn around(&self, twin_call: &TokenStream) -> TokenStream {
        let (span, result, receiver) = (self.method.span(), hidden("cl_twin_call"), &self.receiver);
        let call = quote_spanned!(span=> #result.on(#receiver));
        let inherent = match standard_trait(&self.method.to_string(), self.arity) {
            Some((name, path)) => Some(self.against_derivable_trait(&call, name, path)),
            None => self.looks_for_inherent.then(|| self.against_any_trait(&result)),
        };
        let earlier = self.earlier(&call);
        quote_spanned!(span=> ({ let #result = #twin_call; { #earlier } { #inherent } #result }))
    }

    /// Gives a method of this name to each receiver type that rustc tries before the twin's. Any other conflicts with it.
    fn earlier(&self, call: &TokenStream) -> TokenStream {
        let (method, span) = (&self.method, self.method.span());
        let (rt, name, receivers) = (runtime(span), trait_name(method), hidden("cl_receivers"));
        // A number's methods take it by value, so only a reference to it comes earlier.
        let count = if is_numeric_method(&method.to_string()) { 1 } else { 3 };
        let positions = (0..count).map(|index| syn::Index { index, span });
        quote_spanned! {span=>
            let #receivers = #call.earlier_receivers();
            use cl_earlier::#name as _;
            #(let #rt::NoOtherMethodOfThisName = #receivers.#positions.#method();)*
        }
    }

    /// Only a lint can tell whether rustc chose a trait's method or an inherent one of the same signature.
    fn denial(&self, meant: &str) -> TokenStream {
        let reason = format!(
            "Rust calls an unmarked `{}` here and not {meant}, so a device cannot run it: put `#[cl_fn]` on its `impl`, \
             or name the trait",
            self.method
        );
        quote_spanned!(self.method.span()=> #[deny(unused_imports, reason = #reason)])
    }

    fn against_derivable_trait(&self, call: &TokenStream, name: &str, path: TokenStream) -> TokenStream {
        let (method, span) = (&self.method, self.method.span());
        let (rt, path, denial) =
            (runtime(span), crate::respan(path, span), self.denial(&format!("`{name}::{method}`")));
        let argument = match name.starts_with("Partial") {
            true => quote_spanned!(span=> #call.right_side()),
            false => quote_spanned!(span=> #rt::diverge()),
        };
        let arguments = (0..self.arity).map(|_| &argument);
        quote_spanned!(span=> #denial use #path as _; #call.user_receiver().#method(#(#arguments),*);)
    }

    /// The trait's name is not known, so all that the module has in scope are imported again by one glob.
    fn against_any_trait(&self, twin_call: &Ident) -> TokenStream {
        let Self { method, receiver, arguments, arity, .. } = self;
        let (span, level, real) = (method.span(), hidden("cl_level"), hidden("cl_real_call"));
        let (rt, denial) = (runtime(span), self.denial("the trait's"));
        let listed = arguments.iter().rfold(quote!(()), |rest, argument| quote!((#argument, #rest)));
        let values = (0..*arity).map(|at| {
            let rests = (0..at).map(|_| quote!(.rest()));
            quote_spanned!(span=> #real.arguments #(#rests)* .first())
        });
        quote_spanned! {span=>
            let #real = #twin_call.at_level(&#level, #receiver, #listed).real_call::<#arity>();
            #denial
            use cl_traits::*;
            #rt::is(#real.result, #real.receiver.#method(#(#values),*));
        }
    }
}
