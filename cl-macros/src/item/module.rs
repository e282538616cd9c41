//! `#[cl_fn]` on a module: marks each item in it that a device can run, and leaves the rest to the host.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Attribute, DeriveInput, ImplItem, Item, ItemImpl, ItemMod};

use super::deref;
use super::derive::derive_beside;
use super::helper::{self, Origin};
use super::host_only::{HostOnly, TraitKind};
use super::surroundings::Surroundings;
use crate::expand::{Known, Macro, Request, marked_macro};
use crate::scope;
use crate::syntax::last_name;

/// How deep the calls of macros among a module's items are followed.
const MAX_DEPTH: usize = 64;

pub fn module(mut module: ItemMod) -> TokenStream {
    let Some((_, items)) = &mut module.content else {
        let message = "for a module in a file of its own, put `cl_items! { .. }` around the items in that file";
        return syn::Error::new_spanned(&module, message).into_compile_error();
    };
    *items = vec![Item::Verbatim(items_of_module(std::mem::take(items)))];
    module.into_token_stream()
}

pub fn items_of_module(items: Vec<Item>) -> TokenStream {
    let mut known = Known::default();
    let items = with_macros_expanded(items, &mut known, 0);
    marked(&items, &HostOnly::among(&items, &known), &mut Known::default())
}

/// `known` gets every macro that the items define.
fn with_macros_expanded(items: Vec<Item>, known: &mut Known, depth: usize) -> Vec<Item> {
    let each = items.into_iter().flat_map(|mut item| {
        match &mut item {
            Item::Macro(definition) if let Some(name) = &definition.ident => {
                known.macros.push(Macro::new(name.clone(), definition.mac.tokens.clone()))
            }
            Item::Macro(call)
                if call.attrs.is_empty()
                    && depth < MAX_DEPTH
                    && let Some(items) = known.expand_items(&call.mac) =>
            {
                let tokens = crate::fragments::parenthesised(quote!(#(#items)*));
                let items = syn::parse2::<syn::File>(tokens).map_or(items, |file| file.items);
                return with_macros_expanded(items, known, depth + 1);
            }
            // With a macro that is not the module's own, the `impl` stays as it is, for the host.
            Item::Impl(block) => _ = known.expand_members(block),
            Item::Mod(ItemMod { content: Some((_, inner)), .. }) => {
                *inner = with_macros_expanded(std::mem::take(inner), known, depth)
            }
            _ => {}
        }
        vec![item]
    });
    each.collect()
}

fn marked(items: &[Item], host_only: &HostOnly, known: &mut Known) -> TokenStream {
    let impls =
        Vec::from_iter(items.iter().filter_map(|item| if let Item::Impl(block) = item { Some(block) } else { None }));
    let each = items.iter().map(|item| {
        let mut item = item.clone();
        let is_skipped =
            attributes_mut(&mut item).is_some_and(|attributes| take_skip(attributes) || is_left_alone(attributes));
        match item {
            _ if is_skipped => item.into_token_stream(),
            Item::Mod(mut inner) => {
                if let Some((_, items)) = &mut inner.content {
                    *items = vec![Item::Verbatim(marked(items, host_only, known))];
                }
                inner.into_token_stream()
            }
            Item::Macro(definition) if let Some(name) = definition.ident.clone() => {
                known.macros.push(Macro::new(name, definition.mac.tokens.clone()));
                marked_macro(definition)
            }
            Item::Fn(ref function) if host_only.fits_function(function) => request(item, known),
            Item::Trait(ref declaration) if host_only.fits_name(&declaration.ident) => request(item, known),
            Item::Struct(data) if host_only.fits_name(&data.ident) => with_derive(data.into(), &impls),
            Item::Enum(data) if host_only.fits_name(&data.ident) => with_derive(data.into(), &impls),
            Item::Impl(block) => implementation(block, host_only, known),
            _ => item.into_token_stream(),
        }
    });
    each.collect()
}

fn request(item: Item, known: &Known) -> TokenStream {
    let request = Request { is_kernel: false, options: TokenStream::new(), known: known.clone(), item };
    request.run(|options, item| scope::with_marker(item, |item| helper::helper(options, item, Origin::User)))
}

fn with_derive(input: DeriveInput, impls: &[&ItemImpl]) -> TokenStream {
    let has_derive = input.attrs.iter().any(|attribute| {
        attribute.path().is_ident("derive")
            && crate::standalone::mentions(
                attribute.to_token_stream(),
                &[&syn::Ident::new("ClType", Span::call_site())],
            )
    });
    if has_derive {
        return input.into_token_stream();
    }
    let (derived, conditions) =
        (derive_beside(&input, &Surroundings::in_module(&input, impls)), conditions(&input.attrs));
    quote!(#input #conditions const _: () = { #derived };)
}

fn conditions(attributes: &[Attribute]) -> TokenStream {
    attributes.iter().filter(|attribute| attribute.path().is_ident("cfg")).map(ToTokens::to_token_stream).collect()
}

fn implementation(mut block: ItemImpl, host_only: &HostOnly, known: &Known) -> TokenStream {
    let fits = |item: &ImplItem| matches!(item, ImplItem::Fn(method) if host_only.fits_method(&block, method));
    let (on_device, on_host): (Vec<_>, Vec<_>) = block.items.iter().cloned().partition(fits);
    let is_whole = !on_host.iter().any(|item| matches!(item, ImplItem::Fn(_) | ImplItem::Macro(_)));
    let trait_kind = block.trait_.as_ref().map(|(path, _)| host_only.trait_kind(path));
    let mut on_host = ItemImpl { items: on_host, ..block.clone() };
    for item in block.items.iter_mut().chain(&mut on_host.items) {
        if let ImplItem::Fn(method) = item {
            take_skip(&mut method.attrs);
        }
    }
    let is_deref = block.trait_.as_ref().is_some_and(|(path, _)| deref::is_deref(path));
    match trait_kind {
        _ if is_deref && deref::whole_self(&block).is_some() => block.into_token_stream(),
        None if !on_device.is_empty() => {
            let on_device = request(Item::Impl(ItemImpl { items: on_device, ..block }), known);
            quote!(#on_device #on_host)
        }
        Some(TraitKind::Marked) if is_whole && host_only.fits_header(&block) => request(Item::Impl(block), known),
        // Such a trait can hold no twins, so the type gets them.
        Some(TraitKind::OfAnotherCrate) if host_only.owns(&block) => {
            let types = on_host.items.into_iter().filter(|item| matches!(item, ImplItem::Type(_)));
            let expanded =
                known.expand(&Item::Impl(ItemImpl { items: types.chain(on_device).collect(), ..block.clone() }));
            let twins = if let Ok(Item::Impl(expanded)) = expanded {
                helper::inherent_twins(&expanded)
            } else {
                TokenStream::new()
            };
            quote!(#block #twins)
        }
        _ => block.into_token_stream(),
    }
}

fn attributes_mut(item: &mut Item) -> Option<&mut Vec<Attribute>> {
    match item {
        Item::Fn(item) => Some(&mut item.attrs),
        Item::Impl(item) => Some(&mut item.attrs),
        Item::Trait(item) => Some(&mut item.attrs),
        Item::Struct(item) => Some(&mut item.attrs),
        Item::Enum(item) => Some(&mut item.attrs),
        Item::Mod(item) => Some(&mut item.attrs),
        Item::Macro(item) => Some(&mut item.attrs),
        _ => None,
    }
}

/// Whether it is `#[cl_fn(skip)]`.
pub fn is_skip(attribute: &Attribute) -> bool {
    last_name(attribute.path()) == "cl_fn" && attribute.parse_args::<syn::Ident>().is_ok_and(|word| word == "skip")
}

fn take_skip(attributes: &mut Vec<Attribute>) -> bool {
    attributes.extract_if(.., |attribute| is_skip(attribute)).count() > 0
}

/// Whether the item is a test, or has an attribute of ours already.
pub fn is_left_alone(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| {
        let is_for_tests =
            attribute.path().is_ident("cfg") && attribute.parse_args::<syn::Ident>().is_ok_and(|word| word == "test");
        is_for_tests || ["cl_fn", "cl_kernel", "test"].iter().any(|name| last_name(attribute.path()) == name)
    })
}
