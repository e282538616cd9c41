//! A marked free function's companion: an enum of the same name, which holds its twin.
//!
//! Any import of the function brings the enum along. But an unmarked function of that name can hide the function and
//! not the enum, so the twin takes the type of what Rust really calls as `ClCalled`, and compares the two.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::ItemFn;

use super::bounds::generic_names;
use super::helper::takes_group;
use super::instance::instance;
use super::signature::{Function, argument, twin_attributes, twin_signature};
use crate::definition::Role;
use crate::errors::Errors;
use crate::{hidden, hints, host, runtime, twin};

/// `on_host` is the path of the function that Rust calls, if there is one.
pub fn companion(item: &ItemFn, on_host: Option<TokenStream>, role: &Role, errors: &mut Errors) -> TokenStream {
    let ItemFn { attrs, vis, sig, block, .. } = item;
    if let Some(receiver) = sig.receiver() {
        errors.at(receiver, "put `#[cl_fn]` on the whole `impl`, not on a method");
        return TokenStream::new();
    }
    let (rt, attributes) = (runtime(Span::call_site()), twin_attributes(attrs));
    let name = &twin::companion_name(&sig.ident, None);
    if takes_group(sig).is_some() {
        super::local_slices::refuse_in_helper(block, errors);
    }
    let body = Function { attributes: attrs, signature: sig, block, owner: None }.twin_body(role, errors);
    let signature = |origin| twin_signature(&format_ident!("in_kernels"), sig, None, origin);
    // `use name::name` beside `mod name` would define a type of that name twice. So there the enum stays private, and
    // the module stands in for it.
    let instance = on_host.and_then(|path| instance(&path, sig));
    let is_in_namesake = instance.is_some() && hints::is_imported_beside_its_module(name);
    let stand_in = is_in_namesake.then(|| stand_in(item));
    let enum_vis = (!is_in_namesake).then_some(vis);
    let twin = match instance.filter(|_| !errors.any()) {
        Some(instance) => {
            let signature = signature(quote!((ClCalled, impl ::core::marker::Sized)));
            let marked = hidden("marked");
            quote! {
                #attributes #enum_vis enum #name<ClCalled = ()> { Never(::core::marker::PhantomData<ClCalled>) }
                #attributes impl<ClCalled> #name<ClCalled> {
                    #vis #signature { let #marked = #instance; #rt::identified(#body, #marked) }
                }
            }
        }
        // The variant takes the function's place in the check; see `twin::called`.
        None => {
            let signature = signature(quote!((Self, ())));
            quote! {
                #attributes #vis enum #name { ClCalled }
                #attributes impl #name { #vis #signature { #rt::unidentified(#body) } }
            }
        }
    };
    let suspendable = takes_group(sig).is_some().then(|| {
        let function =
            host::suspendable(&format_ident!("on_host"), sig, block, host::Caller::Helper, errors.any(), errors);
        quote!(#attributes impl #name { #attributes #vis #function })
    });
    quote!(#twin #suspendable #stand_in)
}

/// The companion's members, as items of the function's module.
fn stand_in(ItemFn { attrs, vis, sig, .. }: &ItemFn) -> TokenStream {
    let (rt, name, attributes) = (runtime(Span::call_site()), &sig.ident, twin_attributes(attrs));
    let (mut own, generics) = (sig.clone(), generic_names(&sig.generics));
    own.generics.params.push(syn::parse_quote!(ClCalled));
    let signature =
        twin_signature(&format_ident!("in_kernels"), &own, None, quote!((ClCalled, impl ::core::marker::Sized)));
    let arguments = (0..sig.inputs.len()).map(argument);
    quote! {
        #attributes #vis #signature { <#name<ClCalled>>::in_kernels::<#(#generics),*>(#(#arguments),*) }
        #attributes #vis const FLOW: &#rt::divergence::Flow = <#name>::FLOW;
    }
}
