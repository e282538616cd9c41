//! What patterns read: the place that they are matched against, and what a `&` in one points at.

use proc_macro2::TokenStream;
use quote::quote;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Pat, Stmt, parse_quote};

use super::Watcher;
use super::places::{Root, bare_mut, is_projection};
use crate::hidden;

/// Whether the pattern looks at all of a value, and borrows none of it.
fn copies_all(pattern: &Pat) -> bool {
    match pattern {
        Pat::Ident(name) => name.by_ref.is_none() && name.subpat.as_ref().is_none_or(|(_, inner)| copies_all(inner)),
        Pat::Lit(_) | Pat::Range(_) | Pat::Path(_) => true,
        Pat::Type(syn::PatType { pat, .. }) | Pat::Paren(syn::PatParen { pat, .. }) => copies_all(pat),
        Pat::Guard(guarded) => copies_all(&guarded.pat),
        Pat::Or(or) => or.cases.iter().all(copies_all),
        Pat::Tuple(syn::PatTuple { elems, .. }) | Pat::Slice(syn::PatSlice { elems, .. }) => {
            elems.iter().all(copies_all)
        }
        Pat::TupleStruct(tuple) => tuple.elems.iter().all(copies_all),
        Pat::Struct(named) => named.rest.is_none() && named.fields.iter().all(|field| copies_all(&field.pat)),
        _ => false,
    }
}

fn binds(condition: &Expr) -> bool {
    match condition {
        Expr::Binary(both) => binds(&both.left) || binds(&both.right),
        _ => matches!(condition, Expr::Let(_)),
    }
}

fn prepend(reads: TokenStream, block: &mut Block) {
    if !reads.is_empty() {
        block.stmts.insert(0, Stmt::Expr(Expr::Verbatim(reads), None));
    }
}

impl Watcher {
    /// Names what each `&` in the pattern points at, and gives the statements that note the reads.
    pub(super) fn copies_in(&mut self, pattern: &mut Pat) -> TokenStream {
        struct Namer<'a>(&'a mut Watcher, TokenStream);
        impl VisitMut for Namer<'_> {
            fn visit_pat_reference_mut(&mut self, reference: &mut syn::PatReference) {
                let inner = &*reference.pat;
                if !copies_all(inner) || reference.mutability.is_some() && !matches!(inner, Pat::Ident(_)) {
                    return visit_mut::visit_pat_reference_mut(self, reference);
                }
                let name = hidden(&format!("copied{}", self.0.hooks));
                let read = self.0.call("read", quote!(#name), reference.and_token.span());
                self.1.extend(quote!(#read;));
                *reference.pat = Pat::Verbatim(quote!((ref #name @ #inner)));
            }

            // Each alternative would have to bind the name.
            fn visit_pat_or_mut(&mut self, _: &mut syn::PatOr) {}

            fn visit_expr_mut(&mut self, _: &mut Expr) {}
        }
        let mut namer = Namer(self, TokenStream::new());
        namer.visit_pat_mut(pattern);
        namer.1
    }

    /// Statements to run before a visited `scrutinee` is matched.
    fn matched(&mut self, scrutinee: &mut Expr, is_copied: bool) -> TokenStream {
        let is_watched = is_copied && is_projection(scrutinee) && matches!(self.root(scrutinee), Root::Variable);
        if is_watched { self.read_ahead(scrutinee) } else { TokenStream::new() }
    }

    /// The statements to put before it, and after it.
    pub(super) fn local(&mut self, local: &mut syn::Local) -> (TokenStream, TokenStream) {
        let Some(init) = &mut local.init else { return Default::default() };
        init.diverge.iter_mut().for_each(|(_, otherwise)| self.visit_expr_mut(otherwise));
        let is_copied = copies_all(&local.pat);
        if is_copied && matches!(self.root(&init.expr), Root::Result) {
            self.visit_expr_mut(&mut init.expr);
        } else {
            self.place(&mut init.expr);
        }
        (self.matched(&mut init.expr, is_copied), self.copies_in(&mut local.pat))
    }

    /// The reads of the patterns in a visited condition.
    fn condition(&mut self, condition: &mut Expr) -> TokenStream {
        match bare_mut(condition) {
            Expr::Let(test) => self.copies_in(&mut test.pat),
            Expr::Binary(syn::ExprBinary { left, op: syn::BinOp::And(_), right, .. }) => {
                [left, right].into_iter().map(|side| self.condition(side)).collect()
            }
            _ => TokenStream::new(),
        }
    }

    pub(super) fn branching(&mut self, expr: &mut Expr) {
        let mut before = TokenStream::new();
        match expr {
            Expr::If(branch) => {
                visit_mut::visit_expr_if_mut(self, branch);
                if let Expr::Let(test) = &mut *branch.cond {
                    before = self.matched(&mut test.expr, copies_all(&test.pat));
                }
                prepend(self.condition(&mut branch.cond), &mut branch.then_branch);
            }
            Expr::While(repeat) => {
                visit_mut::visit_expr_while_mut(self, repeat);
                prepend(self.condition(&mut repeat.cond), &mut repeat.body);
            }
            Expr::ForLoop(repeat) => {
                self.visit_expr_mut(&mut repeat.expr);
                self.visit_block_mut(&mut repeat.body);
                prepend(self.copies_in(&mut repeat.pat), &mut repeat.body);
            }
            Expr::Match(choice) => {
                self.place(&mut choice.expr);
                let patterns =
                    Vec::from_iter(choice.arms.iter().map(|arm| &arm.pat).filter(|pat| !matches!(pat, Pat::Wild(_))));
                before = self.matched(&mut choice.expr, !patterns.is_empty() && patterns.into_iter().all(copies_all));
                choice.arms.iter_mut().for_each(|arm| self.arm(arm));
            }
            _ => unreachable!("the caller has looked"),
        }
        if !before.is_empty() {
            *expr = syn::parse_quote_spanned!(expr.span()=> { #before #expr });
        }
    }

    fn arm(&mut self, arm: &mut syn::Arm) {
        self.visit_expr_mut(&mut arm.body);
        let reads = self.copies_in(&mut arm.pat);
        let mut first = &mut *arm.body;
        if let Pat::Guard(guarded) = &mut arm.pat {
            self.visit_expr_mut(&mut guarded.guard);
            if !binds(&guarded.guard) {
                first = &mut guarded.guard;
            }
        }
        if !reads.is_empty() {
            *first = parse_quote!({ #reads #first });
        }
    }

    pub(super) fn assertion(&mut self, call: &mut syn::Macro) {
        let name = crate::syntax::last_name(&call.path).to_string();
        let Ok(arguments) = call.parse_body_with(syn::punctuated::Punctuated::<Expr, syn::Token![,]>::parse_terminated)
        else {
            return;
        };
        let mut arguments = Vec::from_iter(arguments);
        match (name.trim_start_matches("debug_"), &mut arguments[..]) {
            ("assert", [condition, details @ ..]) => {
                let (hooks, written) = (self.hooks, call.tokens.clone());
                self.visit_expr_mut(condition);
                if self.hooks == hooks {
                    return;
                }
                if details.is_empty() {
                    // The message must quote the condition as it was written.
                    call.tokens = quote!(#condition, "assertion failed: {}", ::core::stringify!(#written));
                    return;
                }
            }
            ("assert_eq" | "assert_ne", [left, right, ..]) => {
                [left, right].into_iter().for_each(|side| self.compared(side))
            }
            _ => return,
        }
        call.tokens = quote!(#(#arguments),*);
    }
}
