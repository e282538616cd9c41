//! A function that has been taken out of its `impl` or `trait`.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Attribute, Block, Generics, Ident, Pat, ReturnType, Type};

use crate::syntax::{self, bare_type};
use crate::{c_name, runtime};

/// A function with no `Self`, `self` or `impl Trait` left in its signature.
pub struct Standalone {
    pub name: Ident,
    pub attributes: Vec<Attribute>,
    /// With the bounds that device code needs.
    pub generics: Generics,
    pub parameters: Vec<(Pat, Type)>,
    pub output: ReturnType,
    pub block: Block,
    /// The type whose `impl` it is in.
    pub owner: Option<Type>,
}

impl Standalone {
    pub fn returns_value(&self) -> bool {
        matches!(&self.output, ReturnType::Type(_, ty) if !matches!(bare_type(ty), Type::Tuple(unit) if unit.elems.is_empty()))
    }

    /// Whether it can have several instances, or under a `where` clause none. Lifetimes make no difference.
    pub fn is_generic(&self) -> bool {
        self.generics.params.len() > self.generics.lifetimes().count()
            || self.generics.where_clause.as_ref().is_some_and(|clause| !clause.predicates.is_empty())
    }

    /// The type name that follows the function's in C.
    pub fn qualifier(&self) -> TokenStream {
        let rt = runtime(Span::call_site());
        match (self.owner.as_ref().map(bare_type), self.generics.type_params().next()) {
            (Some(Type::Path(owner)), _)
                if !self.generics.type_params().any(|generic| owner.path.is_ident(&generic.ident)) =>
            {
                c_name::stem(syntax::last_name(&owner.path)).into_token_stream()
            }
            (_, Some(syn::TypeParam { ident, .. })) => quote!(<#ident as #rt::ClType>::TYPE.name),
            (_, None) => quote!(""),
        }
    }
}

pub fn mentions_generics(tokens: TokenStream, generics: &Generics) -> bool {
    let types = generics.type_params().map(|generic| &generic.ident);
    mentions(tokens, &Vec::from_iter(types.chain(generics.const_params().map(|generic| &generic.ident))))
}

pub fn mentions(tokens: TokenStream, names: &[&Ident]) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => names.contains(&&ident),
        TokenTree::Group(group) => mentions(group.stream(), names),
        _ => false,
    })
}
