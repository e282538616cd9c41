//! The part of a launcher that runs the kernel as plain Rust.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Block, FnArg, Ident, Item, ItemFn, parse_quote};

use super::{KernelItem, Kind, Parameter};
use crate::errors::Errors;
use crate::item::bounds::generic_names;
use crate::item::kernel_options::Options;
use crate::item::signature::twin_attributes;
use crate::standalone::mentions;
use crate::{hidden, host, runtime, watch};

#[derive(Clone, Copy, PartialEq)]
enum Schedule {
    /// A work-item can write only its own elements, so any number can run at once.
    Threads,
    InTurn,
    Groups,
}

impl Parameter<'_> {
    /// Whether work-items could race on it.
    fn is_shared(&self) -> bool {
        matches!(self.kind, Kind::Buffer { mutable: true, one_each: false, .. })
    }
}

impl KernelItem<'_> {
    /// The functions that hold the body, and the expression that runs it over the grid.
    pub(super) fn on_host(&self, launch: &Ident, errors: &mut Errors) -> (TokenStream, TokenStream) {
        let ItemFn { sig, block, .. } = self.item;
        let (plain_name, other_name) = (format_ident!("cl_body"), format_ident!("cl_watched_body"));
        let (plain, attributes) = (self.body_function(&plain_name, block), twin_attributes(&[]));
        if errors.any() {
            return (quote!(#[allow(dead_code)] #plain), quote!(::core::result::Result::Ok(())));
        }
        let schedule = match self.parameters.iter() {
            _ if self.group().is_some() => Schedule::Groups,
            all if all.clone().any(Parameter::is_element) && !all.clone().any(Parameter::is_shared) => {
                Schedule::Threads
            }
            _ => Schedule::InTurn,
        };
        let (preparations, arguments): (Vec<_>, Vec<_>) =
            self.parameters.iter().map(|parameter| self.argument(parameter, schedule, launch)).unzip();
        let generics = Vec::from_iter(generic_names(&sig.generics).into_iter().map(|name| self.closures.on_host(name)));
        let (call, index) = (|name: &Ident| quote!(#name::<#(#generics),*>(#(#arguments),*)), hidden("index"));
        let (plain_call, other_call) = (call(&plain_name), call(&other_name));
        let (functions, run) = match schedule {
            Schedule::Threads => {
                let written =
                    self.parameters.iter().filter(|own| matches!(own.kind, Kind::Buffer { mutable: true, .. }));
                let elements = written.rfold(quote!(()), |rest, Parameter { name, .. }| quote!((#name, #rest)));
                let place = hidden("place");
                (
                    quote!(#[inline] #plain),
                    quote!(#launch.each_element(#elements, |#elements, #place, #index| #plain_call)),
                )
            }
            Schedule::InTurn
                if self.parameters.iter().any(Parameter::is_shared)
                    && let Some(watched) = watch::watched(sig, block) =>
            {
                let watched = self.body_function(&other_name, &watched);
                let run = quote!(if #launch.is_checked() { #launch.each(|#index| #other_call) } else { #launch.each(|#index| #plain_call) });
                (quote!(#[inline] #plain #attributes #watched), run)
            }
            Schedule::InTurn => (quote!(#[inline] #plain), quote!(#launch.each(|#index| #plain_call))),
            // rustc checks the plain copy, where its messages make sense, and the other one runs.
            Schedule::Groups => {
                let suspendable = host::suspendable(&other_name, sig, block, host::Caller::Launch, false, errors);
                (
                    quote!(#[allow(dead_code)] #plain #attributes #suspendable),
                    quote!(#launch.in_groups(|#index| #other_call)),
                )
            }
        };
        (functions, quote!(#(#preparations)* #run))
    }

    fn body_function(&self, name: &Ident, block: &Block) -> Item {
        let mut function = ItemFn { attrs: Vec::new(), vis: syn::Visibility::Inherited, ..self.item.clone() };
        (function.sig.ident, *function.block) = (name.clone(), block.clone());
        // The options are evaluated outside this function, where rustc does not count them as uses of its parameters.
        let Options { grid, group, requires, .. } = &self.options;
        let options = quote!(#grid #group #(#requires)*);
        for (input, parameter) in function.sig.inputs.iter_mut().zip(&self.parameters) {
            if let FnArg::Typed(typed) = input
                && mentions(options.clone(), &[&parameter.name])
            {
                typed.attrs.push(parse_quote!(#[allow(unused_variables)]));
            }
        }
        let mut function = Item::Fn(function);
        host::strip_hints(&mut function);
        function
    }

    /// Statements to run once, and what each work-item then gets.
    fn argument(&self, parameter: &Parameter, schedule: Schedule, launch: &Ident) -> (TokenStream, TokenStream) {
        let (Parameter { name, kind, ty }, rt, index) = (parameter, runtime(Span::call_site()), hidden("index"));
        let (written, text) = (quote!(let #name = #rt::on_host_mut(#name);), name.unraw().to_string());
        let watched = quote!(#written let #launch = #launch.watching(#text, #name););
        match *kind {
            Kind::Group => (quote!(), quote!(#index)),
            Kind::Value if self.closures.includes(ty) => (quote!(let #name = *#name;), quote!(#name)),
            Kind::Value if schedule == Schedule::Threads => {
                (quote!(let #name = #rt::PlainData::new(#name);), quote!(#name.get()))
            }
            Kind::Value => (quote!(), quote!(#name)),
            Kind::Buffer { mutable: false, one_each, .. } => (
                quote!(let #name = #rt::on_host(#name);),
                if one_each { quote!(&#name[#index]) } else { quote!(#name) },
            ),
            Kind::Buffer { one_each: true, .. } => {
                let place = if schedule == Schedule::Threads { hidden("place") } else { index };
                (written, quote!(&mut #name[#place]))
            }
            Kind::Buffer { .. } if schedule == Schedule::Groups => {
                (quote!(#watched let #name = #rt::Loan::new(#name);), quote!(#name.another()))
            }
            Kind::Buffer { .. } => (watched, quote!(#name)),
        }
    }
}
