//! `Self::Name` in the `impl` of a marked trait, where a supertrait declares `Name`.
//!
//! Outside the `impl`, that needs the supertrait's name, which the macro cannot know. But an alias whose parameter is
//! bounded by the trait finds it: `type Alias<T: Trait> = T::Name`.

use std::collections::BTreeSet;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, ExprPath, Ident, Path, Signature, TypePath, parse_quote};

use super::bounds::counterpart;
use super::signature::Owner;

struct Replacer<'a> {
    /// The associated types that the `impl` gives.
    own: &'a [Ident],
    inherited: BTreeSet<Ident>,
}

fn alias(name: &Ident) -> Ident {
    format_ident!("ClInherited{name}", span = name.span())
}

/// Has the function use aliases, and returns their declarations.
pub fn replace(owner: Option<&Owner>, signature: &mut Signature, block: &mut Block) -> TokenStream {
    let Some((implemented, own)) = owner.and_then(|owner| owner.implements.as_ref()) else { return TokenStream::new() };
    // A trait's arguments may be the `impl`'s parameters, which an alias cannot name.
    if counterpart(implemented).is_some() || implemented.segments.iter().any(|segment| !segment.arguments.is_none()) {
        return TokenStream::new();
    }
    let mut replacer = Replacer { own, inherited: BTreeSet::new() };
    replacer.visit_signature_mut(signature);
    replacer.visit_block_mut(block);
    let (names, aliases) = (&replacer.inherited, replacer.inherited.iter().map(alias));
    quote!(#(type #aliases<T: #implemented> = T::#names;)*)
}

impl Replacer<'_> {
    /// `path` has a type in its second segment.
    fn replaced(&mut self, path: &Path) -> Option<TokenStream> {
        let mut segments = path.segments.iter();
        let (first, second) = (segments.next()?, segments.next()?);
        if first.ident != "Self" || self.own.contains(&second.ident) || !second.arguments.is_none() {
            return None;
        }
        self.inherited.insert(second.ident.clone());
        let alias = alias(&second.ident);
        Some(quote!(#alias::<#first> #(::#segments)*))
    }
}

impl VisitMut for Replacer<'_> {
    fn visit_type_path_mut(&mut self, ty: &mut TypePath) {
        visit_mut::visit_type_path_mut(self, ty);
        if ty.qself.is_none()
            && let Some(replaced) = self.replaced(&ty.path)
        {
            *ty = parse_quote!(#replaced);
        }
    }

    fn visit_expr_path_mut(&mut self, expr: &mut ExprPath) {
        visit_mut::visit_expr_path_mut(self, expr);
        if expr.qself.is_none()
            && expr.path.segments.len() > 2
            && let Some(replaced) = self.replaced(&expr.path)
        {
            *expr = parse_quote!(#replaced);
        }
    }
}
