//! Goes through the bodies of an item's functions, and replaces each call of a macro and each `#[cfg]`.

use std::ops::Range;

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Block, Expr, ImplItem, Item, ItemImpl, Pat, Stmt, Type};

use super::hygiene::{Resolver, untagged};
use super::matcher::matched;
use super::rules::{is_mark, regrouped};
use super::transcribe::Transcriber;
use super::{Known, Macro, Obstacle};
use crate::fragments::parenthesised;
use crate::library_names::is_standard_macro;
use crate::syntax::last_name;

/// Twice rustc's usual limit.
pub const MAX_DEPTH: usize = 256;
/// In one function, which ends a macro that doubles at each level.
const MAX_EXPANSIONS: usize = 100_000;

pub struct Expander<'a> {
    known: &'a Known,
    /// The macros that the body has defined, each with the number of variables before it.
    local: Vec<(Macro, usize)>,
    /// The function's variables so far, and by expansion those that lie between its macro and its call.
    variables: Vec<String>,
    between: Vec<Range<usize>>,
    depth: usize,
    is_in_body: bool,
    has_expanded: bool,
    obstacle: Option<Obstacle>,
}

impl<'a> Expander<'a> {
    pub fn new(known: &'a Known) -> Self {
        let (local, variables, between) = Default::default();
        Self { known, local, variables, between, depth: 0, is_in_body: false, has_expanded: false, obstacle: None }
    }

    pub fn item(mut self, item: &Item) -> Result<Item, Obstacle> {
        let mut item = item.clone();
        if let Item::Impl(block) = &mut item {
            self.known.expand_members(block)?;
        }
        self.visit_item_mut(&mut item);
        // rustc spares what comes from a macro most of these lints.
        if let (
            Item::Fn(syn::ItemFn { attrs, .. })
            | Item::Impl(syn::ItemImpl { attrs, .. })
            | Item::Trait(syn::ItemTrait { attrs, .. }),
            true,
        ) = (&mut item, self.has_expanded)
        {
            attrs.push(syn::parse_quote!(#[allow(unused_parens, unused_braces, clippy::all, clippy::pedantic)]));
        }
        self.obstacle.map_or(Ok(item), Err)
    }

    /// Items have no hygiene, and the variables of two functions cannot meet.
    pub fn items(mut self, call: &syn::Macro) -> Option<Vec<Item>> {
        let mut file: syn::File = syn::parse2(self.expansion(call)?).ok()?;
        Resolver::default().visit_file_mut(&mut file);
        Some(file.items)
    }

    /// The same among the items of an `impl`.
    pub fn members(mut self, call: &syn::ImplItemMacro) -> Result<Vec<ImplItem>, Obstacle> {
        let tokens = self.expansion(&call.mac);
        let block = tokens.and_then(|tokens| self.fail(syn::parse2::<ItemImpl>(quote!(impl Owner { #tokens }))));
        let Some(mut block) = block else {
            let refusal =
                || Obstacle::Error(syn::Error::new_spanned(call, "this macro cannot be used in a marked `impl`"));
            return Err(self.obstacle.unwrap_or_else(refusal));
        };
        Resolver::default().visit_item_impl_mut(&mut block);
        let attributes = TokenStream::from_iter(call.attrs.iter().map(ToTokens::to_token_stream));
        let members = block.items;
        let block = syn::parse2::<ItemImpl>(parenthesised(quote!(impl Owner { #(#attributes #members)* })));
        block.map(|block| block.items).map_err(Obstacle::Error)
    }

    fn fail<T>(&mut self, outcome: syn::Result<T>) -> Option<T> {
        outcome.map_err(|error| self.obstacle.get_or_insert(Obstacle::Error(error))).ok()
    }

    /// One step of expansion. `None` for a standard macro, or after an obstacle.
    fn expansion(&mut self, call: &syn::Macro) -> Option<TokenStream> {
        let (name, span) = (untagged(last_name(&call.path)), last_name(&call.path).span());
        let is_standard = ["core", "std"].contains(&untagged(&call.path.segments[0].ident).as_str());
        let mut all =
            self.known.macros.iter().map(|outer| (outer, 0)).chain(self.local.iter().map(|(own, at)| (own, *at)));
        let Some((found, defined)) = all.rfind(|(other, _)| !is_standard && untagged(&other.name) == name) else {
            if !is_standard && !is_standard_macro(&name) {
                let mut path = call.path.clone();
                Resolver::default().visit_path_mut(&mut path);
                self.obstacle.get_or_insert(Obstacle::Macro(path));
            }
            return None;
        };
        let rule = found.rules.iter().find_map(|rule| Some((rule, matched(&rule.pattern, call.tokens.clone())?)));
        let tokens = match rule {
            _ if self.obstacle.is_some() => return None,
            _ if self.depth == MAX_DEPTH || self.between.len() == MAX_EXPANSIONS => Err(syn::Error::new(
                span,
                format!("`{name}!` expands more than {MAX_DEPTH} deep or {MAX_EXPANSIONS} times"),
            )),
            None => Err(syn::Error::new(span, format!("no rule of `{name}!` takes these arguments"))),
            Some((rule, bindings)) => {
                Transcriber { bindings: &bindings, tag: self.between.len(), call: span }.fill(&rule.template, &[])
            }
        };
        self.between.push(defined..self.variables.len());
        self.fail(tokens)
    }

    /// The call's expansion as a `T`, with the macros in it expanded by `visit`.
    fn expanded<T>(
        &mut self,
        call: &syn::Macro,
        parse: impl Parser<Output = T>,
        visit: impl FnOnce(&mut Self, &mut T),
    ) -> Option<T> {
        let tokens = self.expansion(call)?;
        let mut expanded = self.fail(parse.parse2(tokens))?;
        self.depth += 1;
        visit(self, &mut expanded);
        self.depth -= 1;
        Some(expanded)
    }

    fn statements(&mut self, statements: &mut Vec<Stmt>) {
        for mut statement in std::mem::take(statements) {
            if !self.is_enabled(&statement) {
                continue;
            }
            match &mut statement {
                Stmt::Item(Item::Macro(item)) if let Some(name) = &item.ident => {
                    self.local.push((Macro::new(name.clone(), item.mac.tokens.clone()), self.variables.len()));
                    continue;
                }
                Stmt::Macro(syn::StmtMacro { mac, semi_token: end, .. })
                | Stmt::Expr(Expr::Macro(syn::ExprMacro { mac, .. }), end)
                    if let Some(mut inner) = self.expanded(mac, Block::parse_within, Self::statements) =>
                {
                    if let Some(Stmt::Expr(_, last_end) | Stmt::Macro(syn::StmtMacro { semi_token: last_end, .. })) =
                        inner.last_mut()
                    {
                        *last_end = last_end.or(*end);
                    }
                    statements.extend(inner);
                    continue;
                }
                _ => self.visit_stmt_mut(&mut statement),
            }
            statements.push(statement);
        }
    }

    fn condition(&self, attribute: &Attribute) -> Option<(TokenStream, Option<bool>)> {
        let mut attribute = attribute.clone();
        Resolver::default().visit_attribute_mut(&mut attribute);
        let condition = attribute.meta.require_list().ok().filter(|list| list.path.is_ident("cfg"))?.tokens.clone();
        let known = self.known.conditions.iter().find(|(other, _)| other.to_string() == condition.to_string());
        Some((condition, known.map(|(_, holds)| *holds)))
    }

    /// Whether the `#[cfg]`s at the start of a statement, an arm or a field hold.
    fn is_enabled(&mut self, node: &impl ToTokens) -> bool {
        let tokens = node.to_token_stream();
        if !tokens.clone().into_iter().next().is_some_and(|first| is_mark(&first, "#")) {
            return true;
        }
        let leading = |input: ParseStream| {
            Attribute::parse_outer(input).and_then(|all| input.parse::<TokenStream>().map(|_| all))
        };
        leading.parse2(tokens).unwrap_or_default().iter().all(|attribute| match self.condition(attribute) {
            Some((condition, None)) => {
                self.obstacle.get_or_insert(Obstacle::Condition(condition));
                false
            }
            other => other.is_none_or(|(_, holds)| holds == Some(true)),
        })
    }

    /// Expands the user's macros among the arguments of a standard one.
    fn arguments(&mut self, tokens: TokenStream) -> TokenStream {
        let mut done = Vec::<TokenTree>::new();
        for token in tokens {
            let TokenTree::Group(group) = token else {
                done.push(token);
                continue;
            };
            if let [.., TokenTree::Ident(name), mark] = &done[..]
                && is_mark(mark, "!")
                && let Ok(mut call) = syn::parse2::<syn::ExprMacro>(quote!(#name #mark #group)).map(Expr::Macro)
            {
                self.visit_expr_mut(&mut call);
                done.truncate(done.len() - 2);
                done.extend(call.into_token_stream());
            } else {
                done.push(regrouped(&group, self.arguments(group.stream())));
            }
        }
        done.into_iter().collect()
    }
}

impl VisitMut for Expander<'_> {
    fn visit_signature_mut(&mut self, signature: &mut syn::Signature) {
        if !self.is_in_body {
            self.variables.clear();
        }
        visit_mut::visit_signature_mut(self, signature);
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        let (macros, is_inner) = (self.local.len(), std::mem::replace(&mut self.is_in_body, true));
        self.statements(&mut block.stmts);
        self.local.truncate(macros);
        self.is_in_body = is_inner;
        if !is_inner && !self.between.is_empty() && self.obstacle.is_none() {
            let mut resolver = Resolver::new(block, &self.variables, &self.between);
            resolver.visit_block_mut(block);
            let resolved = resolver.error.map_or_else(|| syn::parse2(parenthesised(block.to_token_stream())), Err);
            if let Some(resolved) = self.fail(resolved) {
                *block = resolved;
            }
            self.between.clear();
            self.has_expanded = true;
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        // A trailing semicolon is tolerated in an expression's place.
        let parse = |input: ParseStream| {
            input.parse::<Expr>().and_then(|expr| input.parse::<Option<syn::Token![;]>>().map(|_| expr))
        };
        match expr {
            Expr::Macro(call)
                if self.is_in_body
                    && let Some(inner) = self.expanded(&call.mac, parse, Self::visit_expr_mut) =>
            {
                *expr = syn::parse_quote_spanned!(call.mac.path.span()=> (#inner));
                return;
            }
            Expr::Match(choice) => choice.arms.retain(|arm| self.is_enabled(arm)),
            Expr::Struct(literal) if literal.fields.iter().any(|field| !field.attrs.is_empty()) => {
                literal.fields =
                    std::mem::take(&mut literal.fields).into_pairs().filter(|field| self.is_enabled(field)).collect()
            }
            _ => {}
        }
        visit_mut::visit_expr_mut(self, expr);
    }

    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        match pattern {
            Pat::Macro(call)
                if self.is_in_body
                    && let Some(inner) = self.expanded(&call.mac, Pat::parse_multi, Self::visit_pat_mut) =>
            {
                *pattern = inner
            }
            _ => {
                self.variables.extend(if let Pat::Ident(name) = pattern { Some(name.ident.to_string()) } else { None });
                visit_mut::visit_pat_mut(self, pattern);
            }
        }
    }

    /// rustc expands a macro in a type's place, and nothing here needs to look into that.
    fn visit_type_mut(&mut self, ty: &mut Type) {
        let is_local = |call: &syn::TypeMacro| self.local.iter().any(|(own, _)| call.mac.path.is_ident(&own.name));
        if let Type::Macro(call) = ty
            && is_local(call)
            && let Some(inner) = self.expanded(&call.mac, <Type as syn::parse::Parse>::parse, Self::visit_type_mut)
        {
            *ty = inner;
        }
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        if self.is_in_body && self.obstacle.is_none() {
            call.tokens = self.arguments(std::mem::take(&mut call.tokens));
        }
    }

    fn visit_attributes_mut(&mut self, attributes: &mut Vec<Attribute>) {
        attributes.retain(|attribute| !self.is_in_body || !matches!(self.condition(attribute), Some((_, Some(true)))));
    }
}
