//! The types and callees that a template refers to by number, each as an expression for the witness.

use std::collections::HashMap;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

use super::{Lowerer, Needs};
use crate::runtime;
use crate::slot_names::blamed;
use crate::syntax::last_name;
use crate::syntax::tree::{Call, Callee, Slot};

/// The linker reads the table as a tree with this many branches to a node.
const BRANCHES: usize = 16;

#[derive(Default)]
pub struct Table {
    entries: Vec<TokenStream>,
    numbers: HashMap<String, u16>,
    /// The first call of each name, with its number.
    first_calls: HashMap<String, (Slot, u16)>,
}

impl Table {
    pub fn add(&mut self, entry: TokenStream) -> u16 {
        *self.numbers.entry(entry.to_string()).or_insert_with(|| {
            self.entries.push(entry);
            u16::try_from(self.entries.len() - 1).expect("rustc gives up long before 65536 entries")
        })
    }

    pub fn add_callee(&mut self, call: &Call, needs: &mut Needs) -> u16 {
        let span = blamed(call.site);
        let rt = runtime(span);
        needs.slots.insert(call.slot);
        let callee = needs.names.name(call.slot, span);
        let name = match &call.callee {
            Callee::Path(path) => last_name(&path.path).to_string(),
            Callee::Method(name, _) => name.to_string(),
            Callee::Value => unreachable!("a closure is found through its type"),
        };
        match self.first_calls.get(&name) {
            Some(&(first, number)) if needs.shares_callees && first != call.slot => {
                let first = needs.names.name(first, span);
                self.add(quote_spanned!(span=> #rt::RepeatedEntry::<_, _, #number>(#callee, #first)))
            }
            _ => {
                let number = self.add(quote_spanned!(span=> #rt::CalleeEntry(#callee)));
                self.first_calls.entry(name).or_insert((call.slot, number));
                number
            }
        }
    }

    /// An expression for the linker's `Node`.
    pub fn node(&self) -> TokenStream {
        let rt = runtime(Span::mixed_site());
        quote_spanned!(Span::mixed_site()=> #rt::table(#self))
    }
}

impl ToTokens for Table {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let (span, mut level) = (Span::mixed_site(), self.entries.clone());
        while level.len() > BRANCHES {
            level = level.chunks(BRANCHES).map(|nodes| quote_spanned!(span=> (#(#nodes,)*))).collect();
        }
        tokens.extend(quote_spanned!(span=> (#(#level,)*)));
    }
}

impl Lowerer<'_> {
    pub(super) fn slot(&mut self, slot: Slot, span: Span) -> TokenStream {
        self.needs.slots.insert(slot);
        self.needs.names.name(slot, span)
    }

    /// `function(slots)`, where `function` is the runtime's and says what the slots' types must be able to do.
    fn apply(&mut self, function: TokenStream, slots: &[Slot], span: Span) -> TokenStream {
        let span = blamed(span);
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
        self.entry(quote!(TypeEntry), &[slot], self.body.span_of(slot))
    }

    pub(super) fn known_type(&mut self, ty: TokenStream) -> u16 {
        let rt = runtime(Span::call_site());
        self.frame.table.add(quote!(#rt::TypeEntry::<#ty>(#rt::Slot::NEW)))
    }

    /// `name` is one of the markers in the runtime's `op`.
    pub(super) fn operator(&mut self, name: &str, left: Slot, right: Slot, span: Span) -> u16 {
        let span = blamed(span);
        let (rt, marker) = (runtime(span), Ident::new(name, span));
        let (left, right) = (self.slot(left, span), self.slot(right, span));
        self.frame.table.add(quote_spanned!(span=> #rt::OperatorEntry(#rt::op::#marker, #left, #right)))
    }
}
