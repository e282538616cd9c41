//! Takes a function out of its `impl` or `trait`, and writes its twin.

use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::visit::Visit;
use syn::visit_mut::VisitMut;
use syn::{
    Attribute, Block, FnArg, GenericParam, Generics, Ident, Pat, Path, PathArguments, ReceiverKind, ReturnType,
    Signature, Type, parse_quote,
};

use super::bounds::{device_generics, device_type, generic_names, marker_struct};
use super::{inherited_types, named_iterators, opaque_result};
use crate::definition::Role;
use crate::errors::Errors;
use crate::standalone::Standalone;
use crate::syntax::{bare_type, has_impl_trait, last_name};
use crate::{hidden, runtime};

/// Stands for `Self` outside a trait.
pub const TRAIT_SELF: &str = "ClSelf";
const ANONYMOUS: &str = "ClImpl";

pub struct Owner {
    pub generics: Generics,
    pub ty: Type,
    /// In a trait's impl: the trait, and the associated types that the impl gives.
    pub implements: Option<(Path, Vec<Ident>)>,
}

pub struct Function<'a> {
    pub attributes: &'a [Attribute],
    pub signature: &'a Signature,
    pub block: &'a Block,
    pub owner: Option<&'a Owner>,
}

impl Owner {
    /// Inner items cannot say `Self`.
    pub fn spell_out(&self, tokens: TokenStream) -> TokenStream {
        let tokens = Vec::from_iter(tokens);
        let spelled = tokens.iter().enumerate().map(|(at, token)| match token {
            TokenTree::Group(group) => {
                let mut copy = Group::new(group.delimiter(), self.spell_out(group.stream()));
                copy.set_span(group.span());
                copy.into_token_stream()
            }
            TokenTree::Ident(ident) if ident == "Self" => match &tokens[at + 1..] {
                [TokenTree::Punct(a), TokenTree::Punct(b), TokenTree::Ident(member), ..]
                    if [a, b].map(|p| p.as_char()) == [':', ':'] =>
                {
                    self.name(Some(member))
                }
                _ => self.name(None),
            },
            other => other.to_token_stream(),
        });
        spelled.collect()
    }

    /// Valid in a type, an expression and a pattern alike.
    fn name(&self, member: Option<&Ident>) -> TokenStream {
        match (bare_type(&self.ty), &self.implements, member) {
            (ty, Some((path, _)), Some(member)) if member == "IntoIter" && last_name(path) == "IntoIterator" => {
                let rt = runtime(Span::call_site());
                quote!(<#ty as #rt::mirror::IntoIterator>)
            }
            (ty, Some((path, types)), Some(member)) if types.contains(member) => quote!(<#ty as #path>),
            (ty, Some((path, _)), Some(member)) if let Some(path) = supertrait_with(path, member) => {
                quote!(<#ty as #path>)
            }
            (Type::Path(ty), ..) if ty.qself.is_none() => {
                let mut path = ty.path.clone();
                for segment in &mut path.segments {
                    if let PathArguments::AngleBracketed(arguments) = &mut segment.arguments {
                        arguments.colon2_token.get_or_insert_default();
                    }
                }
                path.into_token_stream()
            }
            (ty, _, Some(_)) => quote!(<#ty>),
            (ty, _, None) => ty.to_token_stream(),
        }
    }
}

/// The standard supertrait that declares this associated type.
fn supertrait_with(implemented: &Path, member: &Ident) -> Option<TokenStream> {
    let last = implemented.segments.last()?;
    let arguments = &last.arguments;
    match (last.ident.to_string().as_str(), member.to_string().as_str()) {
        ("DerefMut", "Target") => Some(quote!(::core::ops::Deref)),
        ("IndexMut", "Output") => Some(quote!(::core::ops::Index #arguments)),
        ("DoubleEndedIterator" | "ExactSizeIterator", "Item") => {
            let rt = runtime(Span::call_site());
            Some(quote!(#rt::mirror::Iterator))
        }
        _ => None,
    }
}

impl Function<'_> {
    pub fn standalone(&self, errors: &mut Errors) -> Standalone {
        refuse_unsupported(self.signature, self.block, errors);
        let Signature { ident, generics, inputs, output, .. } = self.signature;
        let mut generics = generics.clone();
        if let Some(Owner { generics: outer, .. }) = self.owner {
            generics.params = outer.params.iter().cloned().chain(generics.params).collect();
            generics
                .make_where_clause()
                .predicates
                .extend(outer.where_clause.iter().flat_map(|clause| clause.predicates.clone()));
        }
        let (parameters, bounds, block) = (&generics.params, &generics.where_clause, self.block);
        let tokens = quote!(fn function<#parameters>(#inputs) #output #bounds #block);
        let tokens = self.owner.map_or(tokens.clone(), |owner| owner.spell_out(tokens));
        let syn::ItemFn { sig: Signature { mut generics, inputs, output, .. }, mut block, .. } = parse_quote!(#tokens);
        opaque_result::annotate_returned_closure(&output, &mut block);

        let mut namer = AnonymousNamer(&mut generics);
        let parameters = Vec::from_iter(inputs.into_iter().map(|input| match input {
            FnArg::Typed(mut typed) => {
                namer.visit_type_mut(&mut typed.ty);
                (*typed.pat, *typed.ty)
            }
            FnArg::Receiver(receiver) => self.receiver(receiver),
        }));
        for generic in &mut generics.params {
            match generic {
                GenericParam::Type(generic) => generic.default = None,
                GenericParam::Const(generic) => generic.default = None,
                GenericParam::Lifetime(_) => {}
            }
        }
        let (name, attributes, owner) =
            (ident.clone(), self.attributes.to_vec(), self.owner.map(|owner| owner.ty.clone()));
        Standalone { name, attributes, generics: device_generics(&generics), parameters, output, block: *block, owner }
    }

    fn receiver(&self, receiver: syn::Receiver) -> (Pat, Type) {
        let owner = self.owner.map(|owner| &owner.ty);
        let ty = match receiver.kind {
            ReceiverKind::Reference(_, _, mutability) => parse_quote!(&#mutability #owner),
            ReceiverKind::Typed(_, ty) => *ty,
            _ => parse_quote!(#owner),
        };
        let ident = Ident::new("self", receiver.self_token.span);
        (
            Pat::Ident(syn::PatIdent {
                attrs: Vec::new(),
                by_ref: None,
                mutability: receiver.mutability,
                ident,
                subpat: None,
            }),
            ty,
        )
    }

    /// The twin's body, which holds the function's definition.
    pub fn twin_body(&self, role: &Role, errors: &mut Errors) -> TokenStream {
        let (mut signature, mut block) = (named_iterators::replaced_in(self.signature), self.block.clone());
        let aliases = inherited_types::replace(self.owner, &mut signature, &mut block);
        let function = Function { signature: &signature, block: &block, ..*self }.standalone(errors);
        let (marker, rt) = (format_ident!("ClDefinition"), runtime(Span::call_site()));
        let (declaration, definition) =
            (marker_struct(&marker, &function.generics), function.define(&marker, role, errors));
        let is_anonymous = |name: &Ident| name.to_string().starts_with(ANONYMOUS);
        let names = generic_names(&function.generics);
        let anonymous = Vec::from_iter(names.iter().copied().filter(|name| is_anonymous(name)));
        let arguments = names.iter().map(|name| match name {
            _ if is_anonymous(name) => quote!(_),
            _ if *name == TRAIT_SELF => quote!(Self),
            _ => name.to_token_stream(),
        });
        let value = if anonymous.is_empty() {
            let lifetimes = function.generics.lifetimes().map(|generic| &generic.lifetime);
            quote!(#marker::<#(#lifetimes,)* #(#arguments),*> { generics: ::core::marker::PhantomData })
        } else {
            // Only inference can name the type of an `impl Trait`.
            let parameters = function.parameters.iter().enumerate();
            let parameters =
                parameters.filter(|(_, (_, ty))| crate::standalone::mentions(ty.to_token_stream(), &anonymous));
            let (values, types): (Vec<_>, Vec<_>) = parameters.map(|(at, (_, ty))| (argument(at), ty)).unzip();
            let (parameters, own, bounds) = function.generics.split_for_impl();
            quote!({
                fn infer #parameters(#(_: #types),*) -> #marker #own #bounds {
                    #marker { generics: ::core::marker::PhantomData }
                }
                infer::<#(#arguments),*>(#(#values),*)
            })
        };
        let Some(result) = function.opaque_result(&marker, role, errors) else {
            return quote!({ #aliases #declaration #definition #rt::call(#value) });
        };
        // The marker gives the generic arguments. Dead code is not borrow-checked.
        quote!({ #aliases #declaration #definition #result loop {} let marker = #value; let result = cl_result(&marker); #rt::call_giving(marker, result) })
    }
}

pub fn argument(position: usize) -> Ident {
    hidden(&format!("argument{position}"))
}

/// `extra_bound` joins the `where` clause. `origin` is the last type argument of the runtime's `Call`.
pub fn twin_signature(
    name: &Ident,
    signature: &Signature,
    extra_bound: Option<TokenStream>,
    origin: TokenStream,
) -> TokenStream {
    let signature = &named_iterators::replaced_in(signature);
    let (rt, mut generics) = (runtime(Span::call_site()), device_generics(&signature.generics));
    generics
        .make_where_clause()
        .predicates
        .extend(extra_bound.map(|bound| -> syn::WherePredicate { parse_quote!(#bound) }));
    let inputs = signature.inputs.iter().enumerate().map(|(at, input)| match input {
        FnArg::Receiver(receiver) => syn::Receiver { mutability: None, ..receiver.clone() }.into_token_stream(),
        FnArg::Typed(typed) => {
            let (name, ty) = (argument(at), device_type(&typed.ty, &mut generics));
            quote!(#name: #ty)
        }
    });
    let inputs = Vec::from_iter(inputs);
    let result = match &signature.output {
        ReturnType::Type(_, ty) if matches!(**ty, Type::Never(_)) => quote!(#rt::Never),
        ReturnType::Type(_, ty) if !has_impl_trait(ty) => ty.to_token_stream(),
        ReturnType::Type(_, ty) => opaque_result::for_twin(ty, &mut generics).into_token_stream(),
        ReturnType::Default => quote!(()),
    };
    let bounds = &generics.where_clause;
    quote!(fn #name #generics(#(#inputs),*) -> #rt::Call<#result, impl #rt::Callee, #origin> #bounds)
}

/// What a twin has before its visibility.
pub fn twin_attributes(attributes: &[Attribute]) -> TokenStream {
    let conditions = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
    let allowance = allow_all_lints();
    quote!(#(#conditions)* #[doc(hidden)] #allowance)
}

pub fn allow_all_lints() -> TokenStream {
    quote!(#[allow(warnings, unused, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)])
}

fn refuse_unsupported(signature: &Signature, block: &Block, errors: &mut Errors) {
    struct Dynamic<'a>(&'a mut Errors);
    impl Visit<'_> for Dynamic<'_> {
        fn visit_type_trait_object(&mut self, object: &syn::TypeTraitObject) {
            self.0.at(object, "a kernel has no `dyn`: use a generic parameter, or an enum and `match`");
        }
    }
    Dynamic(errors).visit_signature(signature);
    Dynamic(errors).visit_block(block);
    if let Some(keyword) = signature.asyncness {
        errors.at(keyword, "a kernel cannot be asynchronous");
    }
}

/// Turns each `impl Trait` into a generic parameter.
struct AnonymousNamer<'a>(&'a mut Generics);

impl VisitMut for AnonymousNamer<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        syn::visit_mut::visit_type_mut(self, ty);
        if let Type::ImplTrait(syn::TypeImplTrait { bounds, impl_token, .. }) = ty {
            let name = format_ident!("{ANONYMOUS}{}", self.0.params.len(), span = impl_token.span);
            self.0.params.push(parse_quote!(#name: #bounds));
            *ty = parse_quote!(#name);
        }
    }
}
