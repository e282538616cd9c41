//! Where the witness keeps its slots.
//!
//! rustc looks again at every type that is still unknown whenever it learns one, so a variable for each slot takes
//! quadratic time. Instead slots are fields of tuples, and a tuple's type stays one unknown until it is opened.

use std::collections::HashMap;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Index;

use crate::runtime;
use crate::syntax::tree::Slot;

const PER_TUPLE: usize = 16;

#[derive(Default)]
pub struct SlotNames(HashMap<Slot, usize>);

/// rustc points at a part of a call only if both come from one expansion.
pub fn blamed(span: Span) -> Span {
    Span::mixed_site().located_at(span)
}

fn tuple_name(tuple: usize, span: Span) -> Ident {
    Ident::new(&format!("slots{tuple}"), blamed(span))
}

/// A statement that must precede the use of the tuple's slots.
pub fn open(tuple: usize) -> TokenStream {
    let (rt, name) = (runtime(Span::call_site()), tuple_name(tuple, Span::call_site()));
    quote!(#rt::open(#name);)
}

fn field(position: usize, span: Span) -> TokenStream {
    let (tuple, field) =
        (tuple_name(position / PER_TUPLE, span), Index { index: (position % PER_TUPLE) as u32, span: blamed(span) });
    quote_spanned!(blamed(span)=> #tuple.#field)
}

impl SlotNames {
    /// An error about the slot's type points at `span`.
    pub fn name(&mut self, slot: Slot, span: Span) -> TokenStream {
        field(self.position(slot), span)
    }

    pub fn tuple_of(&mut self, slot: Slot) -> usize {
        self.position(slot) / PER_TUPLE
    }

    fn position(&mut self, slot: Slot) -> usize {
        let next = self.0.len();
        *self.0.entry(slot).or_insert(next)
    }

    pub fn tuples(&self) -> std::ops::Range<usize> {
        0..self.0.len().div_ceil(PER_TUPLE)
    }

    pub fn declarations(&self) -> TokenStream {
        let (rt, names) = (runtime(Span::call_site()), self.tuples().map(|tuple| tuple_name(tuple, Span::call_site())));
        quote!(#(let #names = #rt::Slots::NEW;)*)
    }

    /// Gives a type to the fields that no slot has taken.
    pub fn padding(&self) -> TokenStream {
        let spare = (self.0.len()..self.tuples().end * PER_TUPLE).map(|position| field(position, Span::call_site()));
        let rt = runtime(Span::call_site());
        quote!(#(#rt::annotate::<()>(#spare);)*)
    }
}
