//! Joins a function's template, witness and constants into the runtime's `Definition`.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Ident;

use crate::c_name::{self, Names};
use crate::errors::Errors;
use crate::flow::{Checked, Checks, GroupShape};
use crate::inline::Inline;
use crate::item::OpaqueResult;
use crate::lower::template::{self, Form, KernelParameter};
use crate::lower::{Entry, Lowered, Needs, lower};
use crate::standalone::{Standalone, mentions_generics};
use crate::syntax::tree::{Body, Constant};
use crate::syntax::{self, Source};
use crate::type_vars::{self, TypeVarNames};
use crate::witness::{named_variant, without_lifetimes, witness};
use crate::{c_body, runtime};

pub enum Role<'a> {
    Helper,
    /// A helper that some devices run other code for.
    Inline(&'a Inline),
    Builtin,
    Kernel(&'a [KernelParameter], GroupShape),
}

impl Role<'_> {
    fn checked(&self) -> Checked<'_> {
        match self {
            Self::Helper | Self::Inline(_) => Checked::Helper,
            Self::Builtin => Checked::Builtin,
            Self::Kernel(_, shape) => Checked::Kernel(shape),
        }
    }
}

impl Standalone {
    /// Makes `marker` a `Callee`. It is a type with this function's generics.
    pub fn define(&self, marker: &Ident, role: &Role, errors: &mut Errors) -> TokenStream {
        let rt = runtime(Span::call_site());
        let mut checks = Checks::default();
        let parts = match role {
            _ if errors.any() => None,
            Role::Builtin if let Some(mark) = self.attributes.iter().find(|mark| mark.path().is_ident("c")) => {
                errors.keep(c_body::parts(self, mark))
            }
            _ => self.translate(role, &mut checks, errors),
        };
        let parts = parts.unwrap_or_else(|| quote!(#rt::Parts::REFUSED));
        let (flow, checks) = checks.items(self, role.checked());
        let allowed = self.attributes.iter().filter(|attribute| attribute.path().is_ident("allow"));
        let attributes = quote! {
            #(#allowed)*
            #[allow(warnings, unused, overflowing_literals, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
        };
        let (parameters, arguments, bounds) = self.generics.split_for_impl();
        if !matches!(role, Role::Helper | Role::Inline(_)) || self.is_generic() {
            return quote! {
                #attributes
                impl #parameters #rt::Definition for #marker #arguments #bounds {
                    const PARTS: #rt::Parts = #parts;
                    const FLOW: &'static #rt::divergence::Flow = #flow;
                }
                #checks
            };
        }
        // rustc hashes a constant and generates its code by following each pointer in it, and visits shared data again
        // for each path to it. That is exponential in the depth of calls. It stops at a static, which cannot be generic.
        let lifetimes = self.generics.lifetimes().map(|_| quote!('static));
        let only_instance = quote!(<#marker<#(#lifetimes),*>>);
        quote! {
            #attributes
            impl #parameters #marker #arguments #bounds {
                const PARTS: #rt::Parts = #parts;
                const FLOW: &'static #rt::divergence::Flow = #flow;
            }
            impl #parameters #rt::Callee for #marker #arguments #bounds {
                const FUNCTION: &'static #rt::Function = {
                    static FUNCTION: #rt::Function = #rt::Function::new(#only_instance::PARTS).with_flow(#only_instance::FLOW);
                    &FUNCTION
                };
            }
            #checks
        }
    }

    /// The body, parsed and lowered.
    fn lowered(&self, role: &Role, errors: &mut Errors) -> Option<(Body, Lowered)> {
        let mut names = Names::default();
        let own_name = self.owner.is_none().then_some(&self.name);
        let source = Source { own_name, parameters: &self.parameters, output: &self.output, block: &self.block };
        let body = syntax::parse(&source, &mut names, errors);
        if errors.any() {
            return None;
        }
        let (name, span, returns_value) = (&c_name::stem(&self.name), self.name.span(), self.returns_value());
        let entry = match role {
            Role::Kernel(parameters, _) => Entry::Kernel { name, span, parameters },
            _ => {
                let is_library = matches!(role, Role::Builtin);
                let tracks_caller = self.attributes.iter().any(|attribute| attribute.path().is_ident("track_caller"));
                let form = if is_library || tracks_caller && matches!(role, Role::Helper) {
                    Form::WithSite
                } else {
                    Form::Helper
                };
                Entry::Helper { name, span, form, is_library, returns_value }
            }
        };
        let shares_callees = self.is_generic() && matches!(role, Role::Helper | Role::Inline(_));
        let mut lowered = lower(&body, &mut names, &entry, shares_callees);
        lowered.needs.result_bounds = OpaqueResult::of(&self.output, &self.generics).map(|result| result.bounds());
        Some((body, lowered))
    }

    /// If the function returns `impl Trait`: an item `cl_result`, which returns that too.
    pub fn opaque_result(&self, marker: &Ident, role: &Role, errors: &mut Errors) -> Option<TokenStream> {
        let (opaque, rt) = (OpaqueResult::of(&self.output, &self.generics)?, runtime(Span::call_site()));
        let (body, Lowered { mut needs, .. }) = if errors.any() { None } else { self.lowered(role, errors) }?;
        let body = self.witness(&body, &mut needs, |constants, witness, names| {
            let result = names.name(body.function.result, Span::call_site());
            quote!(#(#constants;)* #witness #rt::value(#result))
        });
        let (_, arguments, _) = self.generics.split_for_impl();
        Some(opaque.function(&quote!(#marker #arguments), &body))
    }

    /// Statements that declare the type variables, and end in what `finish` makes of the constants and the witness. It
    /// must put the constants first, so that their types are known in the witness.
    fn witness(
        &self,
        body: &Body,
        needs: &mut Needs,
        finish: impl FnOnce(&[TokenStream], &TokenStream, &mut TypeVarNames) -> TokenStream,
    ) -> TokenStream {
        needs.type_vars.extend(body.variants.iter().map(|variant| variant.type_var));
        let [signature, witness] = witness(body, needs);
        let early = body.early_type_vars().map(|type_var| needs.names.tuple_of(type_var) + 1);
        let tuples = early.max().unwrap_or(0);
        let variants = Vec::from_iter(body.variants.iter().map(|variant| {
            named_variant(variant, &needs.names.name(variant.type_var, body.span_of(variant.type_var)))
        }));
        let (declarations, openings) = (needs.names.declarations(), (0..tuples).map(type_vars::open));
        let constants = body.constants.iter().map(|constant| self.constant(constant, body, &mut needs.names));
        let (constants, items) = (Vec::from_iter(constants), &body.shared_items);
        let rest = finish(&constants, &witness, &mut needs.names);
        quote!(#declarations #(#openings)* #signature { #(#items)* #(#variants)* #rest })
    }

    fn translate(&self, role: &Role, checks: &mut Checks, errors: &mut Errors) -> Option<TokenStream> {
        let (body, mut lowered) = self.lowered(role, errors)?;
        *checks = Checks::of(&body, self, role.checked(), &mut lowered);
        let Lowered { mut template, mut table, mut needs } = lowered;
        if let (Role::Inline(inline), template::Body::Statements(statements)) = (role, &template.body) {
            let opening = errors.keep(inline.opening(self, template.result, &mut table))?;
            template.body = template::Body::Inline(opening, statements.clone());
        }

        let (rt, table) = (runtime(Span::call_site()), table.node());
        let qualifier = self.qualifier();
        let parts = self.witness(&body, &mut needs, |constants, witness, _| {
            quote!(#rt::Parts { template: CL_TEMPLATE, qualifier: #qualifier, constants: &[#(#constants),*], slots: { #witness #table } })
        });
        Some(quote!({
            const CL_TEMPLATE: &#rt::Template = #template;
            #parts
        }))
    }

    fn constant(&self, constant: &Constant, body: &Body, names: &mut TypeVarNames) -> TokenStream {
        let span = body.type_vars[constant.type_var.0];
        let (rt, type_var, Constant { name, value, .. }) =
            (runtime(span), names.name(constant.type_var, span), constant);
        let value = without_lifetimes(value);
        let (function, value) = match mentions_generics(value.clone(), &self.generics) {
            true => (quote_spanned!(span=> copied_constant), value),
            false => (quote_spanned!(span=> borrowed_constant), quote_spanned!(span=> &(#value))),
        };
        let value = constant.items.iter().rfold(value, |value, items| quote_spanned!(span=> { #(#items)* #value }));
        quote_spanned!(span=> #rt::#function(#name, #type_var, #value))
    }
}
