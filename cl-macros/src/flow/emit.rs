//! The trace as the runtime's `Flow`, without all that cannot vary or does not matter, and the code that reports.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Literal, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Item;

use super::Tracer;
use super::call::Called;
use super::graph::{Id, Node, Part};
use crate::lower::Lowered;
use crate::twin::is_free_function;
use crate::{runtime, twin};

pub struct Emitted {
    /// An expression of type `Flow`.
    pub flow: TokenStream,
    /// The tokens that an error may point at.
    sites: Vec<Span>,
}

struct Emitter<'t, 'a> {
    tracer: &'t Tracer<'a>,
    may_vary: Vec<bool>,
    nodes: Numbers,
    calls: Numbers,
    sites: Vec<Span>,
}

/// Numbers things in the order in which they are asked for.
#[derive(Default)]
struct Numbers {
    order: Vec<usize>,
    known: BTreeMap<usize, usize>,
}

impl Numbers {
    fn of(&mut self, thing: usize) -> Literal {
        Literal::usize_unsuffixed(*self.known.entry(thing).or_insert_with(|| {
            self.order.push(thing);
            self.order.len() - 1
        }))
    }
}

impl Tracer<'_> {
    pub fn emit(&self, lowered: &mut Lowered) -> Emitted {
        let mut emitter = Emitter {
            tracer: self,
            may_vary: self.may_vary(),
            nodes: Numbers::default(),
            calls: Numbers::default(),
            sites: Vec::new(),
        };
        emitter.nodes.of(super::SAME);
        let dependences = emitter.dependences();
        let (result, written) =
            (emitter.id(self.result), Vec::from_iter(self.written.iter().map(|&id| emitter.id(id))));
        for (call, _) in self.calls.iter().enumerate().filter(|(_, call)| call.collective) {
            emitter.calls.of(call);
        }
        let (mut nodes, mut calls) = (Vec::new(), Vec::new());
        loop {
            if let Some(&id) = emitter.nodes.order.get(nodes.len()) {
                nodes.push(emitter.node(id));
            } else if let Some(&call) = emitter.calls.order.get(calls.len()) {
                calls.push(emitter.call(&self.calls[call], lowered));
            } else {
                break;
            }
        }
        let (rt, sites) = (runtime(Span::call_site()), emitter.sites);
        let lines = sites.iter().map(|site| site.unwrap().line() as u32);
        let file = sites.first().map(|site| site.unwrap().file()).unwrap_or_default();
        let flow = quote!({
            use #rt::divergence::{Call as ClCall, Flow as ClFlow, Node as N, Part as P, ControlDependence as ClDependence};
            ClFlow {
                nodes: &[#(#nodes),*],
                calls: &[#(#calls),*],
                dependences: &[#(#dependences),*],
                result: #result,
                written: &[#(#written),*],
                file: #file,
                lines: &[#(#lines),*],
            }
        });
        Emitted { flow, sites }
    }

    fn may_vary(&self) -> Vec<bool> {
        let is_source = |node: &Node| {
            node.inputs().is_empty()
                && !matches!(node, Node::Same | Node::Number(_) | Node::Symbol(_) | Node::Argument(_))
        };
        let (mut varies, mut users) = (vec![false; self.graph.nodes.len()], vec![Vec::new(); self.graph.nodes.len()]);
        let mut found = Vec::new();
        for (id, node) in self.graph.nodes.iter().enumerate() {
            node.inputs().into_iter().for_each(|input| users[input].push(id));
            found.extend(is_source(node).then_some(id));
        }
        while let Some(id) = found.pop() {
            varies[id] = true;
            found.append(&mut users[id]);
        }
        varies
    }
}

impl Emitter<'_, '_> {
    /// Each condition that may vary, with the first barrier that it decides.
    fn dependences(&mut self) -> Vec<TokenStream> {
        let (mut seen, mut dependences) = (BTreeSet::new(), Vec::new());
        for (barrier, splits) in &self.tracer.barriers {
            let mut splits = Vec::from_iter(splits.iter().rev().copied());
            while let Some(split) = splits.pop() {
                let condition = &self.tracer.conditions[split];
                match &condition.causes {
                    _ if !seen.insert(split) || !self.may_vary[condition.value] => {}
                    Some(causes) => splits.extend(causes.iter().rev()),
                    None => {
                        let (value, condition, barrier) =
                            (self.id(condition.value), self.site(condition.span), self.site(*barrier));
                        dependences
                            .push(quote!(ClDependence { value: #value, condition: #condition, barrier: #barrier }));
                    }
                }
            }
        }
        dependences
    }

    fn site(&mut self, span: Span) -> Literal {
        self.sites.push(span);
        Literal::usize_unsuffixed(self.sites.len() - 1)
    }

    fn id(&mut self, mut id: Id) -> Literal {
        while let Node::Chosen(value, by) = self.tracer.graph.nodes[id] {
            match (self.may_vary[value], self.may_vary[by], &self.tracer.graph.nodes[by]) {
                (true, false, _) => id = value,
                (false, true, &Node::Chosen(inner, _)) if !self.may_vary[inner] => id = by,
                _ => break,
            }
        }
        self.nodes.of(if self.may_vary[id] { id } else { super::SAME })
    }

    fn node(&mut self, id: Id) -> TokenStream {
        let node = &self.tracer.graph.nodes[id];
        let inputs = Vec::from_iter(node.inputs().into_iter().map(|input| self.id(input)));
        let part = |part| match part {
            Part::Len => quote!(P::LEN),
            Part::Variant => quote!(P::VARIANT),
            Part::Element => quote!(P::ELEMENT),
            Part::Position(at) => quote!(P::at(#at)),
            Part::Named(hash) => quote!(P::named(#hash)),
        };
        let (variant, last) = match *node {
            Node::Same | Node::Number(_) | Node::Symbol(_) | Node::Argument(_) => return quote!(N::Same),
            Node::Own => return quote!(N::Own),
            Node::PerSubgroup => return quote!(N::PerSubgroup),
            Node::LocalId(dimension) => (quote!(LocalId), quote!(#dimension)),
            Node::GlobalId(dimension) => (quote!(GlobalId), quote!(#dimension)),
            Node::Parameter(at) => (quote!(Parameter), quote!(#at)),
            Node::Either(..) => (quote!(Either), quote!()),
            Node::Chosen(..) => (quote!(Chosen), quote!()),
            Node::Part(_, which) => (quote!(Part), part(which)),
            Node::With(_, which, _) => (quote!(With), part(which)),
            Node::Quotient(_, divisor) => (quote!(Quotient), quote!(#divisor)),
            Node::Returned(call) | Node::Written(call, _) => {
                let call = self.calls.of(call);
                match *node {
                    Node::Written(_, at) => (quote!(Written), quote!(#call, #at)),
                    _ => (quote!(Returned), quote!(#call)),
                }
            }
        };
        quote!(N::#variant(#(#inputs,)* #last))
    }

    fn call(&mut self, call: &Called, lowered: &mut Lowered) -> TokenStream {
        let rt = runtime(Span::call_site());
        let arguments = Vec::from_iter(call.arguments.iter().map(|&id| self.id(id)));
        let by_name = match call.path.filter(|path| is_free_function(path)) {
            Some(path) => {
                let mut path = path.clone();
                path.path.segments.iter_mut().for_each(|segment| segment.arguments = syn::PathArguments::None);
                let (import, flow) = twin::companion(&path, "FLOW");
                let found = quote!({ type CalledFunction = #rt::divergence::Unknown; { #import #flow } });
                call.items.iter().rfold(found, |inner, items| {
                    let imports = Vec::from_iter(items.iter().filter(|item| matches!(item, Item::Use(_))));
                    if imports.is_empty() { inner } else { quote!({ #(#imports)* #inner }) }
                })
            }
            None => quote!(#rt::divergence::Unknown::FLOW),
        };
        let slot = call.written.map_or(u16::MAX, |written| lowered.table.add_callee(written, &mut lowered.needs));
        let site = if call.collective { self.site(call.span) } else { Literal::u16_suffixed(u16::MAX) };
        quote!(ClCall { by_name: #by_name, slot: #slot, arguments: &[#(#arguments),*], site: #site })
    }
}

impl Emitted {
    /// A constant expression that fails if `search` refuses, or `None` if there is nothing to refuse.
    /// rustc shows each call on the way to the failure, so one stands at the condition and one at the barrier.
    pub fn check(&self, search: TokenStream) -> Option<TokenStream> {
        let rt = runtime(Span::call_site());
        let arms = |function: &str| {
            Vec::from_iter(self.sites.iter().enumerate().map(|(at, &span)| {
                let (at, function, refusal) =
                    (at as u16, syn::Ident::new(function, span), syn::Ident::new("cl_refusal", span));
                quote_spanned!(span=> (#at, #refusal) => #function(#refusal),)
            }))
        };
        let (conditions, barriers) = (arms("this_barrier"), arms("cl_refuse"));
        (!self.sites.is_empty()).then(|| {
            quote!({
                use #rt::divergence::refuse as cl_refuse;
                const fn this_barrier(refusal: &#rt::divergence::Refusal) {
                    match (refusal.barrier, refusal) { #(#barriers)* _ => {} }
                }
                if let ::core::option::Option::Some(refusal) = &#search {
                    match (refusal.condition, refusal) { #(#conditions)* _ => {} }
                }
            })
        })
    }
}
