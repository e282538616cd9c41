//! The types and callees that a template refers to by number, each as an expression for the witness.

use std::collections::HashMap;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

use super::{Lowerer, Needs};
use crate::runtime;
use crate::syntax::last_name;
use crate::syntax::tree::{Call, Callee, TypeVar};
use crate::type_vars::blamed;

/// The linker reads the table as a tree with this many branches to a node.
const BRANCHES: usize = 16;

#[derive(Default)]
pub struct Table {
    entries: Vec<TokenStream>,
    numbers: HashMap<String, u16>,
    /// The first call of each name, with its number.
    first_calls: HashMap<String, (TypeVar, u16)>,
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
        needs.type_vars.insert(call.type_var);
        let callee = needs.names.name(call.type_var, span);
        let name = match &call.callee {
            Callee::Path(path) => last_name(&path.path).to_string(),
            Callee::Method(name, _) => name.to_string(),
            Callee::Value => unreachable!("a closure is found through its type"),
        };
        match self.first_calls.get(&name) {
            Some(&(first, number)) if needs.shares_callees && first != call.type_var => {
                let first = needs.names.name(first, span);
                self.add(quote_spanned!(span=> #rt::RepeatedEntry::<_, _, #number>(#callee, #first)))
            }
            _ => {
                let number = self.add(quote_spanned!(span=> #rt::CalleeEntry(#callee)));
                self.first_calls.entry(name).or_insert((call.type_var, number));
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
    pub(super) fn type_var(&mut self, type_var: TypeVar, span: Span) -> TokenStream {
        self.needs.type_vars.insert(type_var);
        self.needs.names.name(type_var, span)
    }

    /// A new type variable, for the next of the witness's closing statements to fill in.
    pub(super) fn closing_type_var(&self) -> TypeVar {
        TypeVar(self.body.type_vars.len() + self.needs.closing.len())
    }

    /// `function(type_vars)`, where `function` is the runtime's and says what the type variables' types must be able to do.
    fn apply(&mut self, function: TokenStream, type_vars: &[TypeVar], span: Span) -> TokenStream {
        let span = blamed(span);
        let (rt, type_vars) = (runtime(span), type_vars.iter().map(|&type_var| self.type_var(type_var, span)));
        let function = crate::respan(function, span);
        quote_spanned!(span=> #rt::#function(#(#type_vars),*))
    }

    pub(super) fn entry(&mut self, function: TokenStream, type_vars: &[TypeVar], span: Span) -> u16 {
        let entry = self.apply(function, type_vars, span);
        self.frame.table.add(entry)
    }

    pub(super) fn check(&mut self, function: TokenStream, type_var: TypeVar, span: Span) {
        let check = self.apply(function, &[type_var], span);
        self.needs.closing.push(quote!(#check;));
    }

    pub(super) fn ty(&mut self, type_var: TypeVar) -> u16 {
        self.entry(quote!(TypeEntry), &[type_var], self.body.span_of(type_var))
    }

    pub(super) fn known_type(&mut self, ty: TokenStream) -> u16 {
        let rt = runtime(Span::call_site());
        self.frame.table.add(quote!(#rt::TypeEntry::<#ty>(#rt::TypeVar::NEW)))
    }

    /// `name` is one of the markers in the runtime's `op`.
    pub(super) fn operator(&mut self, name: &str, left: TypeVar, right: TypeVar, span: Span) -> u16 {
        let span = blamed(span);
        let (rt, marker) = (runtime(span), Ident::new(name, span));
        let (left, right) = (self.type_var(left, span), self.type_var(right, span));
        self.frame.table.add(quote_spanned!(span=> #rt::OperatorEntry(#rt::op::#marker, #left, #right)))
    }
}
