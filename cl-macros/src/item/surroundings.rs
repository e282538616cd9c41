//! What stands around a `#[derive(ClType)]` in its source file.
//!
//! rustc shows a derive neither its own list, nor the lists above it, nor the type's impls. So the file is split into
//! tokens, with a marker at the very place that rustc gives for this derive. If that fails, as in a doc test, nothing is
//! known and nothing is assumed.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{DeriveInput, Ident, ItemImpl, Type};

use crate::expand::is_mark;
use crate::standalone::mentions;
use crate::syntax::bare_type;

/// Tokens that are parsed from text have no positions, so this word is put before `ClType`.
const MARKER: &str = "cl_derived_here";

pub struct Surroundings {
    /// What is between the brackets of each of the type's attributes.
    attributes: Vec<TokenStream>,
    /// The type's impls in the same module or block. `None` if unread, or inside a macro, which may change anything.
    pub impls: Option<Vec<ItemImpl>>,
    /// What is between the braces of each `impl Clone` that may be the type's.
    pub clones_by_hand: Vec<TokenStream>,
    /// Whether those impls are about to be marked.
    pub is_in_marked_module: bool,
}

/// The tokens of the module, block or macro that holds the marked attribute.
struct Scope {
    tokens: Vec<TokenTree>,
    /// Of the marked attribute's brackets.
    position: usize,
    in_macro: bool,
}

impl Surroundings {
    pub fn read(input: &DeriveInput) -> Self {
        let mut attributes = Vec::from_iter(input.attrs.iter().map(|attribute| attribute.meta.to_token_stream()));
        let source = marked_source().unwrap_or_default();
        let Some(scope) = Scope::find(source.clone(), false) else {
            return Self { attributes, impls: None, clones_by_hand: Vec::new(), is_in_marked_module: false };
        };
        attributes.extend(attributes_ending(&scope.tokens[..=scope.position]));
        let impls = scope.tokens.split_inclusive(ends_item).filter_map(|item| impl_of(&input.ident, item));
        let impls = (!scope.in_macro).then(|| Vec::from_iter(impls));
        // A macro may put the type anywhere in the file.
        let clones_by_hand = clones_by_hand(&input.ident, impls.as_ref().map_or(source, |impls| quote!(#(#impls)*)));
        Self { attributes, impls, clones_by_hand, is_in_marked_module: false }
    }

    /// A marked module shows all of it, so no file is read.
    pub fn in_module(input: &DeriveInput, impls: &[&ItemImpl]) -> Self {
        let attributes = input.attrs.iter().map(|attribute| attribute.meta.to_token_stream()).collect();
        let own = impls.iter().filter(|block| is_for(&input.ident, block)).map(|block| ItemImpl::clone(block));
        let own = Vec::from_iter(own);
        let clones_by_hand = clones_by_hand(&input.ident, quote!(#(#own)*));
        Self { attributes, impls: Some(own), clones_by_hand, is_in_marked_module: true }
    }

    /// The `cfg` predicate under which the type derives this trait of the standard library, if it ever does.
    pub fn derives(&self, name: &str) -> Option<TokenStream> {
        let conditions = Vec::from_iter(self.attributes.iter().flat_map(|attribute| conditions(attribute, name)));
        (!conditions.is_empty()).then(|| quote!(any(#(#conditions),*)))
    }

    /// Whether any attribute has this word, as another crate's derive of that trait would.
    pub fn mention(&self, word: &str) -> bool {
        self.attributes.iter().any(|attribute| has_word(attribute.clone(), word))
    }
}

fn marked_source() -> Option<TokenStream> {
    let span = Span::call_site().unwrap();
    let file = span.local_file().filter(|file| file.extension().is_some_and(|extension| extension == "rs"))?;
    let source = std::fs::read_to_string(file).ok()?;
    let source = source.trim_start_matches('\u{feff}');
    let line: usize = source.split_inclusive('\n').take(span.line().checked_sub(1)?).map(str::len).sum();
    let (column, _) = source[line..].char_indices().nth(span.column().checked_sub(1)?)?;
    let (before, after) = source.split_at(line + column);
    let is_there = after.starts_with(&span.source_text()?);
    is_there.then(|| format!("{before} {MARKER} {after}").parse::<proc_macro::TokenStream>().ok())?.map(Into::into)
}

impl Scope {
    fn find(tokens: TokenStream, in_macro: bool) -> Option<Self> {
        let tokens = Vec::from_iter(tokens);
        let is_marked = |pair: &[TokenTree]| attribute(pair).is_some_and(|content| has_word(content, MARKER));
        if let Some(hash) = tokens.windows(2).position(is_marked) {
            return Some(Self { tokens, position: hash + 1, in_macro });
        }
        tokens.iter().enumerate().find_map(|(at, token)| {
            let TokenTree::Group(group) = token else { return None };
            // `name!(..)`, or `macro_rules! name {..}`.
            let is_macro = tokens[..at].iter().rev().take(2).any(|token| is_mark(token, "!"));
            Self::find(group.stream(), in_macro || is_macro)
        })
    }
}

/// The content of `#[..]`.
fn attribute(pair: &[TokenTree]) -> Option<TokenStream> {
    match pair {
        [hash, TokenTree::Group(group)] if is_mark(hash, "#") && group.delimiter() == Delimiter::Bracket => {
            Some(group.stream())
        }
        _ => None,
    }
}

/// The attributes that the tokens end with. In `macro_rules!`, a `$(..)*` may stand between them.
fn attributes_ending(tokens: &[TokenTree]) -> Vec<TokenStream> {
    let ends_run = |token: &TokenTree| match token {
        TokenTree::Group(group) => group.delimiter() == Delimiter::Brace,
        _ => !is_mark(token, "#$*+?"),
    };
    tokens.rsplit(ends_run).next().unwrap_or_default().windows(2).filter_map(attribute).collect()
}

/// A `cfg` predicate for each time that the attribute derives the trait.
fn conditions(attribute: &TokenStream, name: &str) -> Vec<TokenStream> {
    let [kind, TokenTree::Group(list)] = &Vec::from_iter(attribute.clone())[..] else { return Vec::new() };
    let list = Vec::from_iter(list.stream().into_iter().filter(|token| !is_word(token, MARKER)));
    let mut entries = list.split(|token| is_mark(token, ",")).map(|entry| TokenStream::from_iter(entry.to_vec()));
    if is_word(kind, "derive") {
        return entries.filter(|entry| is_standard(entry, name)).map(|_| quote!(all())).collect();
    }
    match entries.next() {
        Some(outer) if is_word(kind, "cfg_attr") && !outer.to_string().contains('$') => {
            entries.flat_map(|entry| conditions(&entry, name)).map(|inner| quote!(all(#outer, #inner))).collect()
        }
        _ => Vec::new(),
    }
}

/// Whether the path is that of the standard library's derive of this name.
fn is_standard(path: &TokenStream, name: &str) -> bool {
    let Ok(path) = syn::parse2::<syn::Path>(path.clone()) else { return false };
    let has_standard_root = ["core", "std"].iter().any(|root| path.segments[0].ident == root);
    path.is_ident(name) || has_standard_root && crate::syntax::last_name(&path) == name
}

fn impl_of(ty: &Ident, mut item: &[TokenTree]) -> Option<ItemImpl> {
    // The scope's own attributes precede its first item.
    while let [hash, mark, _, rest @ ..] = item
        && is_mark(hash, "#")
        && is_mark(mark, "!")
    {
        item = rest;
    }
    let is_candidate = ["impl", &ty.to_string()].iter().all(|word| item.iter().any(|token| is_word(token, word)));
    let block: ItemImpl = is_candidate.then(|| syn::parse2(item.iter().cloned().collect()).ok())??;
    is_for(ty, &block).then_some(block)
}

/// The items of each `impl Clone` for a type of this name, or for one that a macro is given.
fn clones_by_hand(ty: &Ident, tokens: TokenStream) -> Vec<TokenStream> {
    let (tokens, mut found) = (Vec::from_iter(tokens), Vec::new());
    for (at, token) in tokens.iter().enumerate() {
        let TokenTree::Group(group) = token else { continue };
        let header = tokens[..at].rsplit(ends_item).next().filter(|_| ends_item(token)).unwrap_or_default();
        let is_own = |three: &[TokenTree]| {
            is_word(&three[0], "Clone")
                && is_word(&three[1], "for")
                && (is_word(&three[2], &ty.to_string()) || is_mark(&three[2], "$"))
        };
        match header.windows(3).any(is_own) {
            true => found.push(group.stream()),
            false => found.extend(clones_by_hand(ty, group.stream())),
        }
    }
    found
}

fn is_for(ty: &Ident, block: &ItemImpl) -> bool {
    matches!(bare_type(&block.self_ty), Type::Path(own) if own.path.segments.iter().map(|part| &part.ident).eq([ty]))
}

fn ends_item(token: &TokenTree) -> bool {
    is_mark(token, ";") || matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
}

fn has_word(tokens: TokenStream, word: &str) -> bool {
    mentions(tokens, &[&Ident::new(word, Span::call_site())])
}

fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident == word)
}
