//! Finds the variables that cannot lead to shared memory, so that their uses need no hook.

use std::collections::{HashMap, HashSet};

use syn::visit::{self, Visit};
use syn::{Block, Expr, FnArg, Pat, Signature, Type, UnOp};

use crate::syntax::{bare, bare_type, is_group, last_name};
use crate::twin::PRIMITIVES;

/// Functions of the library that return numbers.
const NUMBERS: &str = "global_id global_size local_id id size len lane rank subgroup_id splat div_ceil mul_add cast";

/// For each name, whether all its variables so far hold their data themselves.
#[derive(Default)]
struct Finder(HashMap<String, bool>);

/// `None` if the function can reach no shared memory at all.
pub fn names(signature: &Signature, block: &Block) -> Option<HashSet<String>> {
    let (mut finder, mut may_share) = (Finder::default(), false);
    for input in &signature.inputs {
        match input {
            FnArg::Typed(typed) => {
                let is_plain = is_plain(&typed.ty, signature);
                finder.bind(&typed.pat, is_plain || is_group(&typed.ty));
                may_share |= !is_plain;
            }
            FnArg::Receiver(_) => may_share = true,
        }
    }
    finder.visit_block(block);
    may_share.then(|| finder.0.into_iter().filter_map(|(name, is_owned)| is_owned.then_some(name)).collect())
}

fn is_plain(ty: &Type, signature: &Signature) -> bool {
    match bare_type(ty) {
        Type::Array(array) => is_plain(&array.elem, signature),
        Type::Tuple(tuple) => tuple.elems.iter().all(|part| is_plain(part, signature)),
        Type::Path(path) => {
            let name = last_name(&path.path);
            let is_number = |bound: &syn::TypeParamBound| {
                matches!(bound, syn::TypeParamBound::Trait(bound)
                    if ["Num", "Float", "Atomic", "Element"].iter().any(|known| last_name(&bound.path) == known))
            };
            name == "Vector"
                || PRIMITIVES.split(' ').any(|known| name == known)
                || signature.generics.type_params().any(|own| own.ident == *name && own.bounds.iter().any(is_number))
        }
        _ => false,
    }
}

impl Finder {
    fn bind(&mut self, pattern: &Pat, is_owned: bool) {
        match pattern {
            Pat::Ident(name) if name.subpat.is_none() && name.by_ref.is_none() => {
                *self.0.entry(name.ident.to_string()).or_insert(true) &= is_owned;
            }
            Pat::Type(typed) => self.bind(&typed.pat, is_owned),
            Pat::Tuple(tuple) => tuple.elems.iter().for_each(|part| self.bind(part, is_owned)),
            _ => self.visit_pat(pattern),
        }
    }

    fn are_owned<'e>(&self, values: impl IntoIterator<Item = &'e Expr>) -> bool {
        values.into_iter().all(|value| self.is_owned(value))
    }

    fn is_owned(&self, value: &Expr) -> bool {
        let is_number = |name: &syn::Ident| NUMBERS.split(' ').any(|known| name == known);
        match bare(value) {
            Expr::Lit(_) | Expr::Binary(_) | Expr::Cast(_) | Expr::Range(_) => true,
            Expr::Unary(unary) => !matches!(unary.op, UnOp::Deref(_)),
            Expr::Repeat(repeat) => self.is_owned(&repeat.expr),
            Expr::Tuple(syn::ExprTuple { elems, .. }) | Expr::Array(syn::ExprArray { elems, .. }) => {
                self.are_owned(elems)
            }
            Expr::Path(path) => {
                let name = last_name(&path.path).to_string();
                !name.contains(char::is_lowercase) || self.0.get(&name) == Some(&true)
            }
            // The name may be that of a user's function, which can return a reference into what it is given.
            Expr::MethodCall(call) => {
                is_number(&call.method) && self.is_owned(&call.receiver) && self.are_owned(&call.args)
            }
            Expr::Call(call) => {
                matches!(bare(&call.func), Expr::Path(path) if is_number(last_name(&path.path)))
                    && self.are_owned(&call.args)
            }
            _ => false,
        }
    }
}

impl Visit<'_> for Finder {
    fn visit_local(&mut self, local: &syn::Local) {
        local.init.iter().for_each(|init| self.visit_local_init(init));
        self.bind(&local.pat, local.init.as_ref().is_some_and(|init| self.is_owned(&init.expr)));
    }

    fn visit_expr_for_loop(&mut self, repeat: &syn::ExprForLoop) {
        self.visit_expr(&repeat.expr);
        self.bind(&repeat.pat, matches!(bare(&repeat.expr), Expr::Range(_)));
        self.visit_block(&repeat.body);
    }

    fn visit_pat_ident(&mut self, name: &syn::PatIdent) {
        self.0.insert(name.ident.to_string(), false);
        visit::visit_pat_ident(self, name);
    }
}
