//! The types and callees that a template refers to by number, each as an expression for the witness.

use std::collections::HashMap;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

use super::Lowerer;
use crate::runtime;
use crate::syntax::tree::Slot;

/// The linker reads the table as a tree with this many branches to a node.
const BRANCHES: usize = 16;

#[derive(Default)]
pub struct Table {
    entries: Vec<TokenStream>,
    numbers: HashMap<String, u16>,
}

/// The witness's variable for a slot. An error about it points at `span`.
pub fn slot_name(slot: Slot, span: Span) -> Ident {
    Ident::new(&format!("slot{}", slot.0), Span::mixed_site().located_at(span))
}

impl Table {
    pub fn add(&mut self, entry: TokenStream) -> u16 {
        *self.numbers.entry(entry.to_string()).or_insert_with(|| {
            self.entries.push(entry);
            u16::try_from(self.entries.len() - 1).expect("rustc gives up long before 65536 entries")
        })
    }
}

impl ToTokens for Table {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let mut level = self.entries.clone();
        while level.len() > BRANCHES {
            level = level.chunks(BRANCHES).map(|nodes| quote!((#(#nodes,)*))).collect();
        }
        tokens.extend(quote!((#(#level,)*)));
    }
}

impl Lowerer<'_> {
    pub(super) fn slot(&mut self, slot: Slot, span: Span) -> Ident {
        self.needs.slots.insert(slot);
        slot_name(slot, span)
    }

    /// `function(slots)`, where `function` is the runtime's and says what the slots' types must be able to do.
    fn apply(&mut self, function: TokenStream, slots: &[Slot], span: Span) -> TokenStream {
        let (rt, slots) = (runtime(span), slots.iter().map(|&slot| self.slot(slot, span)));
        let function = crate::respan(function, span);
        quote_spanned!(span=> #rt::#function(#(#slots),*))
    }

    pub(super) fn entry(&mut self, function: TokenStream, slots: &[Slot], span: Span) -> u16 {
        let entry = self.apply(function, slots, span);
        self.frame.table.add(entry)
    }

    pub(super) fn check(&mut self, function: TokenStream, slot: Slot, span: Span) {
        let check = self.apply(function, &[slot], span);
        self.needs.closing.push(quote!(#check;));
    }

    pub(super) fn ty(&mut self, slot: Slot) -> u16 {
        self.entry(quote!(device_type), &[slot], self.body.slots[slot.0])
    }

    pub(super) fn known_type(&mut self, ty: TokenStream) -> u16 {
        self.entry(quote!(known_type::<#ty>), &[], Span::call_site())
    }

    /// `name` is one of the markers in the runtime's `op`.
    pub(super) fn operator(&mut self, name: &str, left: Slot, right: Slot, span: Span) -> u16 {
        let (rt, marker) = (runtime(span), Ident::new(name, span));
        self.entry(quote!(operator::<#rt::op::#marker, _, _>), &[left, right], span)
    }
}
