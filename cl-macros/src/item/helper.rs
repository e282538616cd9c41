//! `#[cl_fn]`: the item stays as it is for the host, and each function in it gets a twin.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{
    FnArg, ImplItem, ImplItemFn, Item, ItemImpl, ItemTrait, ReceiverKind, Signature, TraitItem, Type, parse_quote,
};

use super::bounds::{add_counterparts, device_generics};
use super::companion::companion;
use super::signature::{Function, Owner, TRAIT_SELF, twin_attributes, twin_signature};
use super::standard_traits;
use crate::definition::Role;
use crate::errors::Errors;
use crate::inline::Inline;
use crate::syntax::{bare_type, is_group};
use crate::{hints, host, runtime, twin, watch};

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    User,
    /// Of the language's library, which has no host code: there the standard library runs.
    Builtin,
}

impl Origin {
    pub(super) fn role(self) -> Role<'static> {
        if self == Self::User { Role::Helper } else { Role::Builtin }
    }
}

pub fn helper(options: TokenStream, item: Item, origin: Origin) -> TokenStream {
    let mut errors = Errors::default();
    let is_extension = origin == Origin::Builtin && options.to_string() == "extension";
    let on_host = match &item {
        Item::Fn(function) if origin == Origin::User => Some(function.sig.ident.to_token_stream()),
        _ => syn::parse2::<syn::MetaNameValue>(options.clone()).ok().map(|host| host.value.into_token_stream()),
    };
    let inline = match &item {
        _ if options.is_empty() || origin == Origin::Builtin => None,
        Item::Fn(_) => errors.keep(Inline::parse(options)),
        _ => errors.keep(Err(Inline::misplaced(options))),
    };
    let mut plain = item.clone();
    host::strip_hints(&mut plain);
    if origin == Origin::User {
        watch::add_switches(&mut plain);
    }
    let expansion = match (&item, plain) {
        (Item::Fn(function), plain) => {
            let companion =
                companion(function, on_host, &inline.as_ref().map_or(origin.role(), Role::Inline), &mut errors);
            let marker = inline.as_ref().map(Inline::lint_marker);
            if origin == Origin::User { quote!(#plain #marker #companion) } else { companion }
        }
        (Item::Impl(block), _) if is_extension => extension(block, &mut errors),
        (Item::Impl(block), Item::Impl(plain)) => implementation(block, plain, origin, &mut errors),
        (Item::Trait(declaration), Item::Trait(plain)) => marked_trait(declaration, plain, origin, &mut errors),
        (_, plain) => {
            errors.at(
                quote!(cl_fn),
                "`#[cl_fn]` goes on a function, an `impl`, a `trait`, a `macro_rules!` or a module; a type takes `#[derive(ClType)]`",
            );
            plain.into_token_stream()
        }
    };
    errors.with(expansion)
}

pub(super) fn takes_group(signature: &Signature) -> Option<&Type> {
    signature.inputs.iter().find_map(|input| match input {
        FnArg::Typed(typed) if is_group(&typed.ty) => Some(&*typed.ty),
        _ => None,
    })
}

pub(super) fn methods(block: &ItemImpl) -> impl Iterator<Item = &ImplItemFn> {
    block.items.iter().filter_map(|item| if let ImplItem::Fn(method) = item { Some(method) } else { None })
}

pub(super) fn associated_types(block: &ItemImpl) -> impl Iterator<Item = &syn::ImplItemType> {
    block.items.iter().filter_map(|item| if let ImplItem::Type(ty) = item { Some(ty) } else { None })
}

pub(super) fn owner_of(block: &ItemImpl) -> Owner {
    let mut owner = Owner { generics: block.generics.clone(), ty: (*block.self_ty).clone(), implements: None };
    // The trait's arguments may say `Self` too, as in `Add<Self>`.
    owner.implements = block.trait_.as_ref().map(|(path, _)| {
        let path = owner.spell_out(path.to_token_stream());
        (parse_quote!(#path), associated_types(block).map(|ty| ty.ident.clone()).collect())
    });
    owner
}

fn twin_body(function: &Function, origin: Origin, errors: &mut Errors) -> TokenStream {
    if let Some(group) = takes_group(function.signature) {
        errors.at(group, "only a free function can take the `Group`");
    }
    function.twin_body(&origin.role(), errors)
}

/// Where Rust finds a method. The runtime's `home` has a marker for each.
#[derive(Clone, Copy, Debug)]
pub(super) enum Home {
    /// Among the type's own.
    Type,
    /// The same, for a type of the standard library or of another crate.
    LibraryType,
    Trait,
    LibraryTrait,
}

impl Origin {
    fn home_of_traits(self) -> Home {
        if self == Self::User { Home::Trait } else { Home::LibraryTrait }
    }
}

/// The last type argument of a twin's result: how its function takes a receiver of type `ty`, and its home.
fn method_origin(signature: &Signature, ty: TokenStream, home: Home) -> TokenStream {
    let taken = match signature.receiver().map(|receiver| &receiver.kind) {
        Some(ReceiverKind::Reference(_, _, Some(_))) => quote!(ByMut),
        Some(ReceiverKind::Reference(..)) => quote!(ByRef),
        Some(ReceiverKind::Typed(_, ty)) if let Type::Reference(reference) = bare_type(ty) => {
            if reference.mutability.is_some() { quote!(ByMut) } else { quote!(ByRef) }
        }
        Some(_) => quote!(ByValue),
        None => return quote!(()),
    };
    let (rt, home) = (runtime(Span::call_site()), format_ident!("{home:?}"));
    quote!(#rt::Method<#rt::#taken, #ty, #rt::home::#home>)
}

pub(super) fn method_twin(
    method: &ImplItemFn,
    owner: &Owner,
    origin: Origin,
    home: Home,
    errors: &mut Errors,
) -> TokenStream {
    let ImplItemFn { attrs, vis, sig, block, .. } = method;
    // The twins of a library's type are in a trait, which a wrapper of that type has too.
    let ty = if let Home::LibraryType = home { owner.ty.to_token_stream() } else { quote!(Self) };
    let tag = method_origin(sig, ty, home);
    let (attributes, signature) = (twin_attributes(attrs), twin_signature(&twin::name(&sig.ident), sig, None, tag));
    let body = twin_body(&Function { attributes: attrs, signature: sig, block, owner: Some(owner) }, origin, errors);
    quote!(#attributes #vis #signature #body)
}

fn implementation(block: &ItemImpl, mut plain: ItemImpl, origin: Origin, errors: &mut Errors) -> TokenStream {
    if origin == Origin::Builtin {
        plain.items.retain(|item| !matches!(item, ImplItem::Fn(_)));
    }
    let host = (origin == Origin::User).then_some(&plain);
    if let Some(device) = standard_traits::implement(block, origin, errors) {
        return quote!(#host #device);
    }
    let owner = owner_of(block);
    let home = if block.trait_.is_some() { origin.home_of_traits() } else { Home::Type };
    let twins = Vec::from_iter(methods(block).map(|method| method_twin(method, &owner, origin, home, errors)));
    let generics = device_generics(&block.generics);
    if block.trait_.is_none() {
        let (attributes, ty, bounds) = (twin_attributes(&block.attrs), &block.self_ty, &generics.where_clause);
        return quote!(#host #attributes impl #generics #ty #bounds { #(#twins)* });
    }
    // A trait's method cannot ask for more than its impl does.
    plain.generics = generics;
    plain.items.extend(twins.into_iter().map(ImplItem::Verbatim));
    if origin == Origin::Builtin {
        return plain.into_token_stream();
    }
    plain.items.push(parse_quote!(
        fn this_impl_is_marked_with_cl_fn() {}
    ));
    plain.into_token_stream()
}

/// For the impl of a trait that cannot be marked: its methods' twins, as the type's own.
pub(super) fn inherent_twins(block: &ItemImpl) -> TokenStream {
    let (mut errors, owner, generics) = (Errors::default(), owner_of(block), device_generics(&block.generics));
    let twins = methods(block).map(|method| {
        let signature = owner.spell_out(method.sig.to_token_stream());
        let method = ImplItemFn { vis: parse_quote!(pub), sig: parse_quote!(#signature), ..method.clone() };
        method_twin(&method, &owner, Origin::User, Home::Type, &mut errors)
    });
    let (attributes, ty, bounds) = (twin_attributes(&block.attrs), &block.self_ty, &generics.where_clause);
    let twins = quote!(#attributes impl #generics #ty #bounds { #(#twins)* });
    errors.with(twins)
}

fn marked_trait(declaration: &ItemTrait, mut plain: ItemTrait, origin: Origin, errors: &mut Errors) -> TokenStream {
    let (rt, name, this) = (runtime(Span::call_site()), &declaration.ident, format_ident!("{TRAIT_SELF}"));
    let (mut generics, (_, arguments, _)) = (declaration.generics.clone(), declaration.generics.split_for_impl());
    // The bound keeps the trait usable as `dyn` on the host.
    let is_of_slices = origin == Origin::User && hints::is_trait_of_slices(name);
    let (sized, maybe_sized) =
        if is_of_slices { (None, Some(quote!(+ ?Sized))) } else { (Some(quote!(Self: Sized)), None) };
    generics.params.push(parse_quote!(#this: #name #arguments #maybe_sized));
    let owner = Owner { generics, ty: parse_quote!(#this), implements: None };

    plain.generics = device_generics(&plain.generics);
    add_counterparts(&mut plain.supertraits);
    for item in &mut plain.items {
        if let TraitItem::Type(associated) = item {
            associated.colon_token.get_or_insert_default();
            super::bounds::for_device(&mut associated.bounds, &associated.ident);
        }
    }
    match origin {
        Origin::Builtin => plain.items.retain(|item| !matches!(item, TraitItem::Fn(_))),
        // An unmarked impl could override a method whose default the device would then run.
        Origin::User => plain.items.push(parse_quote!(
            #[doc(hidden)]
            fn this_impl_is_marked_with_cl_fn()
            where
                #sized;
        )),
    }
    for item in &declaration.items {
        let TraitItem::Fn(syn::TraitItemFn { attrs, sig, default, .. }) = item else { continue };
        let bound = match &sized {
            _ if origin == Origin::Builtin => None,
            Some(sized) => Some(quote!(#sized + #rt::ClType)),
            None => Some(quote!(Self: #rt::ClType)),
        };
        let tag = method_origin(sig, quote!(Self), origin.home_of_traits());
        let (attributes, signature) =
            (twin_attributes(attrs), twin_signature(&twin::name(&sig.ident), sig, bound, tag));
        let body = default.as_ref().map_or_else(
            || quote!(;),
            |block| {
                twin_body(&Function { attributes: attrs, signature: sig, block, owner: Some(&owner) }, origin, errors)
            },
        );
        plain.items.push(TraitItem::Verbatim(quote!(#attributes #signature #body)));
    }
    plain.into_token_stream()
}

/// Gives twins to a type of the standard library, by declaring the trait that the impl names.
fn extension(block: &ItemImpl, errors: &mut Errors) -> TokenStream {
    let owner = Owner { implements: None, ..owner_of(block) };
    let (name, ty, generics) =
        (block.trait_.as_ref().map(|(path, _)| path), &block.self_ty, device_generics(&block.generics));
    let twins = Vec::from_iter(methods(block).map(|method| {
        let signature = method.sig.to_token_stream();
        let spelled = owner.spell_out(signature);
        let method = ImplItemFn { sig: parse_quote!(#spelled), ..method.clone() };
        method_twin(&method, &owner, Origin::Builtin, Home::LibraryType, errors)
    }));
    let unsized_self = matches!(**ty, Type::Slice(_));
    let (sized, (parameters, arguments, bounds)) =
        ((!unsized_self).then(|| quote!(: Sized)), generics.split_for_impl());
    let attributes = &block.attrs;
    quote! {
        #(#attributes)*
        pub trait #name #parameters #sized #bounds { #(#twins)* }
        impl #parameters #name #arguments for #ty #bounds {}
    }
}
