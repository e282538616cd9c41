//! Refuses a kernel's call of a function in an unmarked inherent `impl`. Without a twin there, the witness would
//! find that of a trait's function of the same name, and a device would run other code than Rust does.
//!
//! So each such function gets a twin that cannot be called. rustc finds it exactly where it finds the function, and host
//! code never does. This reaches only the impls that a derive finds beside its type.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Attribute, FnArg, ImplItemFn, ItemImpl};

use super::helper::methods;
use super::signature::twin_attributes;
use crate::witness::without_lifetimes;
use crate::{runtime, twin};

/// Any other attribute may be `cl_fn` by another name.
const INERT: [&str; 7] = ["allow", "cfg", "deny", "doc", "expect", "forbid", "warn"];

pub fn refusing_twins(impls: &[ItemImpl]) -> TokenStream {
    let is_inert = |attribute: &Attribute| INERT.iter().any(|name| attribute.path().is_ident(name));
    let unmarked = impls.iter().filter(|block| block.trait_.is_none() && block.attrs.iter().all(is_inert));
    let each = unmarked.map(|block| {
        let twins = methods(block).map(refusing_twin);
        let attributes = twin_attributes(&block.attrs);
        let (generics, ty, bounds) = (&block.generics, &block.self_ty, &block.generics.where_clause);
        quote!(#attributes impl #generics #ty #bounds { #(#twins)* })
    });
    each.collect()
}

/// It takes any arguments and gives any result, so that a call of it is one error.
fn refusing_twin(ImplItemFn { attrs, vis, sig, .. }: &ImplItemFn) -> TokenStream {
    let (rt, attributes, name) = (runtime(Span::call_site()), twin_attributes(attrs), twin::name(&sig.ident));
    let inputs = sig.inputs.iter().map(|input| match input {
        FnArg::Receiver(receiver) => without_lifetimes(&syn::Receiver { attrs: Vec::new(), ..receiver.clone() }),
        FnArg::Typed(_) => quote!(_: impl ::core::marker::Sized),
    });
    quote! {
        #attributes #vis fn #name<ClResult>(#(#inputs),*) -> #rt::Call<ClResult, ()>
        where
            (ClResult,): #rt::MarkedImpl,
        {
            #rt::diverge()
        }
    }
}
