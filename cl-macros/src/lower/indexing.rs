//! Finds what `a[i]` calls: nothing for an element of a slice, and else a marked `index` or `index_mut`.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Type;

use super::Lowerer;
use crate::runtime;
use crate::syntax::bare_type;
use crate::syntax::tree::{Expr, TypeVar};
use crate::type_vars::blamed;

/// How a place is used.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    Read,
    Write,
    /// As the receiver of a method, which alone knows whether it writes. It has the method's type variable, and none
    /// if the place is a closure that is called.
    Receiver(Option<TypeVar>),
}

impl Mode {
    pub(super) fn of_borrow(mutable: bool) -> Self {
        if mutable { Self::Write } else { Self::Read }
    }
}

fn is_sequence(ty: &Type) -> bool {
    match bare_type(ty) {
        Type::Reference(reference) => is_sequence(&reference.elem),
        ty => matches!(ty, Type::Slice(_) | Type::Array(_)),
    }
}

impl Lowerer<'_> {
    /// Whether its type is written out as a slice or an array, which spares rustc a method lookup.
    fn is_known_sequence(&self, base: &Expr) -> bool {
        self.is_library || self.body.annotated.iter().any(|(known, ty)| *known == base.type_var && is_sequence(ty))
    }

    /// The type that Rust indexes, which may lie behind references and `Deref` impls. `index` is a type variable.
    fn indexed_type(&mut self, base: &Expr, index: &TokenStream) -> TypeVar {
        let (span, found) = (blamed(base.first), self.closing_type_var());
        let (rt, base, owner) = (runtime(span), self.type_var(base.type_var, span), self.type_var(found, span));
        self.needs.closing.push(quote_spanned!(span=> #rt::borrowed(#base).find_indexed_type(#index, #owner);));
        found
    }

    /// The slots for reading and for writing. The library indexes only slices, arrays and vectors, and by numbers.
    pub(super) fn indexers(&mut self, base: &Expr, index: &Expr, mode: Mode) -> Option<[u16; 2]> {
        if self.is_library {
            return None;
        }
        let (span, is_known) = (blamed(base.first), self.is_known_sequence(base));
        let (rt, index) = (runtime(span), self.type_var(index.type_var, span));
        let owner = if is_known { base.type_var } else { self.indexed_type(base, &index) };
        let owner = self.type_var(owner, span);
        let named = |mode: &str| {
            let mode = syn::Ident::new(mode, span);
            quote_spanned!(span=> #rt::TypeVar::<#rt::mode::#mode>::NEW)
        };
        let modes = match mode {
            Mode::Write => [named("IndexMut"), named("IndexMut")],
            Mode::Receiver(_) if !is_known => {
                let strongest = self.type_var(self.closing_type_var(), span);
                self.needs.closing.push(quote!((&#rt::IndexedReceiver(#owner, #index)).strongest_mode(#strongest);));
                [named("Index"), strongest]
            }
            _ => [named("Index"), named("Index")],
        };
        Some(modes.map(|mode| self.frame.table.add(quote_spanned!(span=> #rt::IndexEntry(#mode, #owner, #index)))))
    }

    /// `base[a..b]` is always the range of a slice or an array.
    pub(super) fn check_sliced(&mut self, base: &Expr) {
        let rt = runtime(Span::call_site());
        let owner = match self.is_known_sequence(base) {
            true => base.type_var,
            false => self.indexed_type(base, &quote!(#rt::TypeVar::<::core::ops::RangeFull>::NEW)),
        };
        self.check(quote!(indexed), owner, base.first);
    }
}
