//! Where each kind of function keeps its flow, and the constants that make rustc check it.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Expr, Generics, Ident};

use super::emit::Emitted;
use crate::lower::Lowered;
use crate::runtime;
use crate::standalone::{Standalone, mentions, mentions_generics};
use crate::syntax::bare;
use crate::syntax::tree::Body;

/// What a kernel's `group` option says before any generic argument is known.
pub struct GroupShape {
    /// An array, with 0 for what is unknown.
    sides: TokenStream,
    /// Whether it mentions each parameter.
    parameters: Vec<bool>,
}

impl GroupShape {
    pub fn new(group: Option<&Expr>, parameters: &[&Ident], generics: &Generics) -> Self {
        let sides = match group.map(bare) {
            Some(Expr::Array(array)) => Vec::from_iter(array.elems.iter().map(ToTokens::to_token_stream)),
            Some(side) => vec![side.to_token_stream()],
            None => vec![quote!(0); 3],
        };
        let is_known =
            |side: &TokenStream| !mentions(side.clone(), parameters) && !mentions_generics(side.clone(), generics);
        let sides = (0..3).map(|dimension| match sides.get(dimension) {
            Some(side) if is_known(side) => quote!((#side) as usize),
            Some(_) => quote!(0),
            None => quote!(1),
        });
        let parameters = parameters.iter().map(|&name| mentions(group.to_token_stream(), &[name])).collect();
        Self { sides: quote!([#(#sides),*]), parameters }
    }
}

/// The kind of function.
#[derive(Clone, Copy)]
pub enum Checked<'a> {
    Helper,
    Builtin,
    Kernel(&'a GroupShape),
}

#[derive(Default)]
pub struct Checks(Option<Emitted>);

impl Checks {
    pub fn of(body: &Body, function: &Standalone, role: Checked, lowered: &mut Lowered) -> Self {
        let shapes_group = match role {
            Checked::Helper => None,
            Checked::Kernel(shape) if body.function.body.holds_barrier() => Some(&shape.parameters[..]),
            _ => return Self(None),
        };
        Self(Some(super::trace(body, &function.parameters, shapes_group).emit(lowered)))
    }

    /// The flow that the function's definition holds, and the items that go beside that.
    pub fn items(&self, function: &Standalone, role: Checked) -> (TokenStream, TokenStream) {
        let (rt, name) = (runtime(Span::call_site()), &function.name);
        let companion = crate::twin::companion_name(name, None);
        let unknown = quote!(#rt::divergence::Unknown::FLOW);
        let flow = self.0.as_ref().map(|own| &own.flow);
        let ty = quote!(&'static #rt::divergence::Flow);
        let check = |arguments| self.0.as_ref()?.check(quote!(#rt::divergence::search(#arguments)));
        let (some, none) = (quote!(::core::option::Option::Some), quote!(::core::option::Option::None));
        match role {
            Checked::Kernel(GroupShape { sides, .. }) => {
                let (parameters, arguments, bounds) = function.generics.split_for_impl();
                let instance = quote!(#some(<#name #arguments as #rt::Callee>::FUNCTION));
                // `cargo check` evaluates no generic constant, so such a kernel's methods are followed only in a build.
                let (early, late) = if function.generics.params.is_empty() {
                    (check(quote!(CL_FLOW, #instance, #sides)), None)
                } else {
                    let exact =
                        quote!(match <Self as #rt::Kernel>::FIXED_GROUP { #some(sides) => sides, #none => #sides });
                    (check(quote!(CL_FLOW, #none, #sides)), check(quote!(CL_FLOW, #instance, #exact)))
                };
                let early = early.map(|early| quote!(const CL_FLOW: #ty = &#flow; const _: () = #early;));
                let late = late.unwrap_or_else(|| quote!(()));
                (
                    unknown,
                    quote!(#early impl #parameters #name #arguments #bounds { const BARRIERS_ARE_CHECKED: () = #late; }),
                )
            }
            _ if function.owner.is_none() => {
                let own = check(quote!(#companion::FLOW, #none, [0, 1, 1])).map(|own| quote!(const _: () = #own;));
                // A static, for the reason that `Standalone::define` gives.
                let flow = flow.map_or(
                    unknown.clone(),
                    |flow| quote!({ static CL_FLOW: #rt::divergence::Flow = #flow; &CL_FLOW }),
                );
                (unknown, quote!(#[allow(non_local_definitions)] impl #companion { pub const FLOW: #ty = #flow; } #own))
            }
            _ => (flow.map_or(unknown, |flow| quote!(&#flow)), quote!()),
        }
    }
}
