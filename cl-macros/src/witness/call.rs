//! Calls, closures and constructors in the witness.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote_spanned};

use super::{Witness, without_lifetimes};
use crate::syntax::tree::{Call, Callee, Closure, Construct, Kind, Style, TypeVar};
use crate::{hidden, runtime, twin};

impl Witness<'_> {
    /// A closure's body follows the call that it is passed to, which gives its parameters their types.
    pub(super) fn call(&mut self, call: &Call) -> TokenStream {
        let (span, rt) = (call.site, runtime(call.site));
        let (mut arguments, mut bodies) = (Vec::new(), Vec::new());
        let probe = self.probe(call);
        for argument in &call.arguments {
            arguments.push(match &argument.kind {
                Kind::Closure(closure) => {
                    let (type_var, value) =
                        (self.type_var(argument.type_var), self.closure_value(closure, argument.first));
                    bodies.push(self.function(&closure.function));
                    quote_spanned!(argument.first=> #rt::is(#type_var, #value))
                }
                _ => self.expr(argument),
            });
        }
        let result = match (&call.callee, &arguments[..]) {
            (Callee::Path(path), _) => {
                let twin_call = self.twin_call(path, &arguments, span);
                let callee = self.type_var(call.type_var);
                quote_spanned!(span=> #twin_call.record(#callee))
            }
            (Callee::Method(name, generics), [receiver, rest @ ..]) => {
                let receiver = self.receiver(call, name, receiver);
                let name = twin::name(name);
                let mut twin_call = quote_spanned!(span=> #receiver.#name #generics(#(#rest),*));
                if let Some(probe) = probe {
                    twin_call = probe.around(&twin_call);
                }
                let callee = self.type_var(call.type_var);
                quote_spanned!(span=> #twin_call.record(#callee))
            }
            (Callee::Value, [closure, rest @ ..]) => quote_spanned!(span=> #closure(#(#rest),*)),
            _ => unreachable!("the parser lists the receiver"),
        };
        let returned = hidden("returned");
        if bodies.is_empty() {
            result
        } else {
            quote_spanned!(span=> { let #returned = #result; #(#bodies)* #returned })
        }
    }

    pub(super) fn closure_value(&mut self, closure: &Closure, span: Span) -> TokenStream {
        let (rt, signature) = (runtime(span), self.signature(&closure.function));
        let parameters =
            Vec::from_iter(closure.function.parameters.iter().map(|(_, type_var)| self.type_var(*type_var)));
        let (code, result) = (self.type_var(closure.code), self.type_var(closure.function.result));
        let make = format_ident!("closure{}", parameters.len(), span = span);
        quote_spanned!(span=> { #signature #rt::#make(#code, #(#parameters,)* #result) })
    }

    pub(super) fn construct(&mut self, construct: &Construct, type_var: TypeVar, span: Span) -> TokenStream {
        let (path, values) =
            (without_lifetimes(&construct.path), self.list(construct.fields.iter().map(|(_, value)| value)));
        let value = match construct.style {
            Style::Unit => path.clone(),
            Style::Tuple => quote_spanned!(span=> #path(#(#values),*)),
            Style::Braces => {
                let members = construct.fields.iter().map(|(member, _)| member);
                let rest = self.optional(construct.rest.as_ref()).map(|rest| quote_spanned!(span=> ..#rest));
                return quote_spanned!(span=> #path { #(#members: #values,)* #rest });
            }
        };
        // Only a constructor is also a pattern, so a function or constant with a capital name is caught here.
        let (rt, type_var) = (runtime(span), self.type_var(type_var));
        quote_spanned!(span=> { if let #path { .. } = #rt::value(#type_var) {} #value })
    }
}
