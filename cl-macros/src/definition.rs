//! Joins a function's template, witness and constants into the runtime's `Definition`.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Attribute, Block, Generics, Ident, Pat, ReturnType, Type};

use crate::c_name::{self, Names};
use crate::errors::Errors;
use crate::flow::{Checks, GroupShape};
use crate::inline::Inline;
use crate::lower::template::Form;
use crate::lower::{Entry, KernelParameter, Lowered, lower};
use crate::slot_names::{self, SlotNames};
use crate::syntax::tree::{Body, Constant};
use crate::syntax::{self, Source, bare_type};
use crate::witness::{without_lifetimes, witness};
use crate::{c_body, runtime};

/// A function with no `Self`, `self` or `impl Trait` left in its signature.
pub struct Standalone {
    pub name: Ident,
    pub attributes: Vec<Attribute>,
    /// With the bounds that device code needs.
    pub generics: Generics,
    pub parameters: Vec<(Pat, Type)>,
    pub output: ReturnType,
    pub block: Block,
    /// The type whose `impl` it is in.
    pub owner: Option<Type>,
}

pub enum Role<'a> {
    Helper,
    /// A helper that some devices run other code for.
    Inline(&'a Inline),
    Builtin,
    /// Says what each parameter is, and may add slots for that.
    Kernel(&'a dyn Fn(&mut Body) -> Vec<KernelParameter>, GroupShape),
}

impl Standalone {
    pub fn returns_value(&self) -> bool {
        matches!(&self.output, ReturnType::Type(_, ty) if !matches!(bare_type(ty), Type::Tuple(unit) if unit.elems.is_empty()))
    }

    /// `impl Definition for marker`, where `marker` is a type with this function's generics.
    pub fn define(&self, marker: &Ident, role: &Role, errors: &mut Errors) -> TokenStream {
        let rt = runtime(Span::call_site());
        let mut checks = Checks::default();
        let parts = match role {
            _ if errors.any() => None,
            Role::Builtin if self.attributes.iter().any(|attribute| attribute.path().is_ident("c")) => {
                errors.keep(c_body::parts(self))
            }
            _ => self.translate(role, &mut checks, errors),
        };
        let parts = parts.unwrap_or_else(|| quote!(#rt::Parts::REFUSED));
        let (flow, checks) = checks.items(self, role);
        let allowed = self.attributes.iter().filter(|attribute| attribute.path().is_ident("allow"));
        let (parameters, arguments, bounds) = self.generics.split_for_impl();
        quote! {
            #(#allowed)*
            #[allow(warnings, unused, overflowing_literals, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
            impl #parameters #rt::Definition for #marker #arguments #bounds {
                const PARTS: #rt::Parts = #parts;
                #flow
            }
            #checks
        }
    }

    fn translate(&self, role: &Role, checks: &mut Checks, errors: &mut Errors) -> Option<TokenStream> {
        let mut names = Names::default();
        let own_name = self.owner.is_none().then_some(&self.name);
        let source = Source { own_name, parameters: &self.parameters, output: &self.output, block: &self.block };
        let mut body = syntax::parse(&source, &mut names, errors);
        if errors.any() {
            return None;
        }
        let (name, span, returns_value) = (&c_name::stem(&self.name), self.name.span(), self.returns_value());
        let entry = match role {
            Role::Helper | Role::Inline(_) => Entry::Helper { name, span, form: Form::WithState, returns_value },
            Role::Builtin => Entry::Helper { name, span, form: Form::WithSite, returns_value },
            Role::Kernel(classify, _) => Entry::Kernel { name, span, parameters: &classify(&mut body) },
        };
        let mut lowered = lower(&body, &mut names, &entry);
        *checks = Checks::of(&body, self, role, &mut lowered);
        let Lowered { mut template, header_len, mut table, mut needs } = lowered;
        if let Role::Inline(inline) = role {
            let opening = errors.keep(inline.opening(self, template.result, &mut table))?;
            template.text.splice(header_len..header_len, opening);
            template.is_uniform = false;
        }

        let (rt, table) = (runtime(Span::call_site()), table.node());
        let (witness, qualifier) = (witness(&body, &mut needs), self.qualifier());
        let tuples = body.constants.last().map_or(0, |last| needs.names.tuple_of(last.slot) + 1);
        let (declarations, openings) = (needs.names.declarations(), (0..tuples).map(slot_names::open));
        let constants = body.constants.iter().map(|constant| self.constant(constant, &body, &mut needs.names));
        // The constants come first, so that their types are known in the witness.
        Some(quote!({
            const CL_TEMPLATE: &#rt::Template = #template;
            #declarations
            #(#openings)*
            #rt::Parts { template: CL_TEMPLATE, qualifier: #qualifier, constants: &[#(#constants),*], slots: { #witness #table } }
        }))
    }

    fn constant(&self, constant: &Constant, body: &Body, names: &mut SlotNames) -> TokenStream {
        let span = body.slots[constant.slot.0];
        let (rt, slot, Constant { name, value, .. }) = (runtime(span), names.name(constant.slot, span), constant);
        let value = without_lifetimes(value);
        let (function, value) = match mentions_generics(value.clone(), &self.generics) {
            true => (quote_spanned!(span=> copied_constant), value),
            false => (quote_spanned!(span=> borrowed_constant), quote_spanned!(span=> &(#value))),
        };
        let value = constant.items.iter().rfold(value, |value, items| quote_spanned!(span=> { #(#items)* #value }));
        quote_spanned!(span=> #rt::#function(#name, #slot, #value))
    }

    /// The type name that follows the function's in C.
    pub fn qualifier(&self) -> TokenStream {
        let rt = runtime(Span::call_site());
        match (self.owner.as_ref().map(bare_type), self.generics.type_params().next()) {
            (Some(Type::Path(owner)), _)
                if !self.generics.type_params().any(|generic| owner.path.is_ident(&generic.ident)) =>
            {
                c_name::stem(syntax::last_name(&owner.path)).into_token_stream()
            }
            (_, Some(syn::TypeParam { ident, .. })) => quote!(<#ident as #rt::ClType>::TYPE.name),
            (_, None) => quote!(""),
        }
    }
}

pub fn mentions_generics(tokens: TokenStream, generics: &Generics) -> bool {
    let types = generics.type_params().map(|generic| &generic.ident);
    mentions(tokens, &Vec::from_iter(types.chain(generics.const_params().map(|generic| &generic.ident))))
}

pub fn mentions(tokens: TokenStream, names: &[&Ident]) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => names.contains(&&ident),
        TokenTree::Group(group) => mentions(group.stream(), names),
        _ => false,
    })
}
