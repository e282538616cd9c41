//! Keeps a macro's own variables and labels apart from its caller's, as rustc does.
//!
//! A procedural macro cannot make a new scope for a name. So each name that comes from a template gets a *tag* with the
//! number of its expansion. Once all is expanded, the tag goes again, unless the name is a variable that needs it.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use proc_macro2::{Ident, TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, ExprPath, FieldPat, FieldValue, Lifetime, Macro, Member, PatIdent};

use super::rules::{is_mark, regrouped};

const TAG: &str = "_in_macro_";

/// Keywords, and names that cannot be a variable's, stay as they are.
pub fn tagged(name: &Ident, tag: usize) -> Ident {
    let text = name.to_string();
    let is_lowercase = text.trim_start_matches('_').starts_with(char::is_lowercase);
    let is_plain = syn::parse2::<Ident>(TokenTree::from(name.clone()).into()).is_ok() && !text.starts_with("r#");
    let is_weak_keyword = ["macro_rules", "raw", "union"].contains(&text.as_str());
    if is_lowercase && is_plain && !is_weak_keyword && split(name).is_none() {
        Ident::new(&format!("{text}{TAG}{tag}"), name.span())
    } else {
        name.clone()
    }
}

fn split(name: &Ident) -> Option<(String, usize)> {
    let text = name.to_string();
    let (plain, tag) = text.rsplit_once(TAG)?;
    Some((plain.to_owned(), tag.parse().ok()?))
}

pub fn untagged(name: &Ident) -> String {
    split(name).map_or_else(|| name.to_string(), |(plain, _)| plain)
}

/// The variables and labels that some code declares, with their tags.
#[derive(Default)]
struct Declared(HashSet<String>);

impl Visit<'_> for Declared {
    fn visit_pat_ident(&mut self, name: &PatIdent) {
        self.0.insert(name.ident.to_string());
        visit::visit_pat_ident(self, name);
    }

    fn visit_label(&mut self, label: &syn::Label) {
        self.0.insert(label.name.ident.to_string());
    }
}

/// Takes off the tags that are not needed.
#[derive(Default)]
pub struct Resolver<'a> {
    /// The tagged variables that another variable, or a name from outside, is spelled like.
    kept: HashSet<String>,
    declared: HashSet<String>,
    /// The function's own variables, in order, and by tag those that it declares between a macro and its call.
    variables: &'a [String],
    between: &'a [Range<usize>],
    pub error: Option<syn::Error>,
}

impl<'a> Resolver<'a> {
    pub fn new(body: &Block, variables: &'a [String], between: &'a [Range<usize>]) -> Self {
        let mut declared = Declared::default();
        declared.visit_block(body);
        let mut spellings = HashMap::<String, HashSet<String>>::new();
        variables.iter().for_each(|name| _ = spellings.entry(name.clone()).or_default().insert(name.clone()));
        note_spellings(quote::quote!(#body), &mut spellings);
        let shared = spellings.into_values().filter(|spellings| spellings.len() > 1).flatten();
        let kept = shared.filter(|name| declared.0.contains(name)).collect();
        Self { kept, declared: declared.0, variables, between, error: None }
    }

    fn variable(&mut self, name: &mut Ident) {
        if !self.kept.contains(&name.to_string()) {
            self.visit_ident_mut(name);
        }
    }

    /// For the arguments of a standard macro, which have not been parsed.
    fn tokens(&mut self, tokens: TokenStream) -> TokenStream {
        let tokens = Vec::from_iter(tokens);
        let each = tokens.iter().enumerate().map(|(at, token)| match token.clone() {
            TokenTree::Group(group) => regrouped(&group, self.tokens(group.stream())),
            TokenTree::Ident(mut name) => {
                let is_dot = |back| at.checked_sub(back).is_some_and(|at| is_mark(&tokens[at], "."));
                if is_dot(1) && !is_dot(2) {
                    self.visit_ident_mut(&mut name)
                } else {
                    self.variable(&mut name)
                }
                name.into()
            }
            other => other,
        });
        each.collect()
    }
}

fn note_spellings(tokens: TokenStream, spellings: &mut HashMap<String, HashSet<String>>) {
    for token in tokens {
        match token {
            TokenTree::Group(group) => note_spellings(group.stream(), spellings),
            TokenTree::Ident(name) => drop(spellings.entry(untagged(&name)).or_default().insert(name.to_string())),
            _ => {}
        }
    }
}

impl VisitMut for Resolver<'_> {
    fn visit_ident_mut(&mut self, name: &mut Ident) {
        if let Some((plain, _)) = split(name) {
            *name = Ident::new(&plain, name.span());
        }
    }

    fn visit_pat_ident_mut(&mut self, name: &mut PatIdent) {
        self.variable(&mut name.ident);
        name.subpat.iter_mut().for_each(|(_, inner)| self.visit_pat_mut(inner));
    }

    fn visit_lifetime_mut(&mut self, label: &mut Lifetime) {
        self.variable(&mut label.ident);
    }

    fn visit_expr_path_mut(&mut self, path: &mut ExprPath) {
        let Some(name) = path.path.get_ident().filter(|_| path.qself.is_none()).cloned() else {
            return visit_mut::visit_expr_path_mut(self, path);
        };
        // Without its tag, it would name the caller's variable.
        if let Some((plain, tag)) = split(&name).filter(|_| !self.declared.contains(&name.to_string()))
            && self.between.get(tag).is_some_and(|between| self.variables[between.clone()].contains(&plain))
        {
            let message = format!("this macro uses a `{plain}` that a later variable hides: rename that variable");
            self.error.get_or_insert(syn::Error::new(name.span(), message));
        }
        self.variable(&mut path.path.segments[0].ident);
    }

    fn visit_field_value_mut(&mut self, field: &mut FieldValue) {
        field.colon_token = field.colon_token.or(self.is_renamed(&field.member).then(Default::default));
        visit_mut::visit_field_value_mut(self, field);
    }

    fn visit_field_pat_mut(&mut self, field: &mut FieldPat) {
        field.colon_token = field.colon_token.or(self.is_renamed(&field.member).then(Default::default));
        visit_mut::visit_field_pat_mut(self, field);
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        self.visit_path_mut(&mut call.path);
        call.tokens = self.tokens(std::mem::take(&mut call.tokens));
    }

    fn visit_meta_list_mut(&mut self, list: &mut syn::MetaList) {
        self.visit_path_mut(&mut list.path);
        list.tokens = Self::default().tokens(std::mem::take(&mut list.tokens));
    }
}

impl Resolver<'_> {
    /// Whether a field's shorthand must be written out.
    fn is_renamed(&self, member: &Member) -> bool {
        matches!(member, Member::Named(name) if self.kept.contains(&name.to_string()))
    }
}
