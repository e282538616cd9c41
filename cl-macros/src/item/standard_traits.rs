//! Marked impls of the standard library's traits. Those can hold no twins, so the device code goes in a counterpart.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::ItemImpl;

use super::bounds::{Counterpart, counterpart, device_generics, marker_struct};
use super::helper::{Home, Origin, associated_types, method_twin, methods, owner_of};
use super::signature::{Function, twin_attributes};
use super::{deref, named_iterators};
use crate::errors::Errors;
use crate::runtime;
use crate::syntax::last_name;

const HOST_ONLY: &str = "Clone Debug Display Drop Eq Hash Into TryInto";

pub fn is_for_the_host(name: &str) -> bool {
    HOST_ONLY.split(' ').any(|known| name == known)
}

/// The methods that a marked iterator gives device code for. Its others are hints such as `size_hint`, methods
/// that kernels lack, adaptors that only the standard library can construct, and `sum` and `product`, which need `Sum`.
const MIRRORED: &str = "next next_back len nth count last fold for_each reduce any all find find_map \
    position min max min_by max_by min_by_key max_by_key";

/// `None` if the trait is not the standard library's.
pub fn implement(block: &ItemImpl, origin: Origin, errors: &mut Errors) -> Option<TokenStream> {
    let (standard, _) = block.trait_.as_ref()?;
    let name = last_name(standard);
    if standard.segments.iter().any(|segment| segment.ident == "mirror") {
        return None;
    }
    if is_for_the_host(&name.to_string()) {
        errors.at(
            standard,
            format!("a kernel cannot use an impl of `{name}`: leave it unmarked, and give kernels a plain method"),
        );
        return Some(TokenStream::new());
    }
    if deref::is_deref(standard) {
        return Some(deref::implement(block, errors).unwrap_or_default());
    }
    let (owner, generics, ty) = (owner_of(block), device_generics(&block.generics), &block.self_ty);
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let (rt, mut definitions, mut items) = (runtime(Span::call_site()), Vec::new(), Vec::new());
    let counterpart = match counterpart(standard)? {
        Counterpart::Constants(path) => {
            for method in methods(block) {
                let function = Function {
                    attributes: &method.attrs,
                    signature: &method.sig,
                    block: &method.block,
                    owner: Some(&owner),
                };
                let (mut function, marker) =
                    (function.standalone(errors), format_ident!("ClDefinition_{}", method.sig.ident));
                function.generics.params = generics.params.clone();
                definitions
                    .extend([marker_struct(&marker, &generics), function.define(&marker, &origin.role(), errors)]);
                let is_comparison = name == "Ord" || name.to_string().starts_with("Partial");
                let constant =
                    if is_comparison { method.sig.ident.to_string().to_uppercase() } else { "FUNCTION".into() };
                let constant = format_ident!("{constant}");
                items.push(
                    quote!(const #constant: &'static #rt::Function = <#marker #arguments as #rt::Callee>::FUNCTION;),
                );
            }
            path
        }
        Counterpart::Twins(path) => {
            let is_iterator = name.to_string().ends_with("Iterator") && name != "IntoIterator";
            let methods = methods(block)
                .filter(|method| !is_iterator || MIRRORED.split(' ').any(|name| method.sig.ident == name));
            items.extend(methods.map(|method| method_twin(method, &owner, origin, Home::LibraryTrait, errors)));
            // The counterpart of `TryFrom` takes its error type from the standard trait.
            for mut associated in associated_types(block).filter(|_| name != "TryFrom").cloned() {
                named_iterators::replace_in_type(&mut associated.ty);
                items.push(quote!(#associated));
            }
            path
        }
    };
    let attributes = twin_attributes(&block.attrs);
    Some(quote!(#attributes const _: () = {
        #(#definitions)*
        impl #parameters #counterpart for #ty #bounds { #(#items)* }
    };))
}
