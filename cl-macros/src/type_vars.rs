//! Where the witness keeps its type variables.
//!
//! rustc looks again at every type that is still unknown whenever it learns one, so a `let` for each type variable
//! takes quadratic time. Instead they are fields of tuples, and a tuple's type stays one unknown until it is opened.

use std::collections::HashMap;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Index;

use crate::runtime;
use crate::syntax::tree::TypeVar;

const PER_TUPLE: usize = 16;

#[derive(Default)]
pub struct TypeVarNames(HashMap<TypeVar, usize>);

/// rustc points at a part of a call only if both come from one expansion.
pub fn blamed(span: Span) -> Span {
    Span::mixed_site().located_at(span)
}

fn tuple_name(tuple: usize, span: Span) -> Ident {
    Ident::new(&format!("type_vars{tuple}"), blamed(span))
}

/// A statement that must precede the use of the tuple's type variables.
pub fn open(tuple: usize) -> TokenStream {
    let (rt, name) = (runtime(Span::call_site()), tuple_name(tuple, Span::call_site()));
    quote!(#rt::open(#name);)
}

fn field(position: usize, span: Span) -> TokenStream {
    let (tuple, field) =
        (tuple_name(position / PER_TUPLE, span), Index { index: (position % PER_TUPLE) as u32, span: blamed(span) });
    quote_spanned!(blamed(span)=> #tuple.#field)
}

impl TypeVarNames {
    /// An error about the type variable's type points at `span`.
    pub fn name(&mut self, type_var: TypeVar, span: Span) -> TokenStream {
        field(self.position(type_var), span)
    }

    pub fn tuple_of(&mut self, type_var: TypeVar) -> usize {
        self.position(type_var) / PER_TUPLE
    }

    fn position(&mut self, type_var: TypeVar) -> usize {
        let next = self.0.len();
        *self.0.entry(type_var).or_insert(next)
    }

    pub fn tuples(&self) -> std::ops::Range<usize> {
        0..self.0.len().div_ceil(PER_TUPLE)
    }

    pub fn declarations(&self) -> TokenStream {
        let (rt, names) = (runtime(Span::call_site()), self.tuples().map(|tuple| tuple_name(tuple, Span::call_site())));
        quote!(#(let #names = #rt::TypeVars::NEW;)*)
    }

    /// Gives a type to the fields that no type variable has taken.
    pub fn padding(&self) -> TokenStream {
        let spare = (self.0.len()..self.tuples().end * PER_TUPLE).map(|position| field(position, Span::call_site()));
        let rt = runtime(Span::call_site());
        quote!(#(#rt::annotate::<()>(#spare);)*)
    }
}
