//! A kernel's calls of `local_slice`, whose lengths its launcher works out too.

use proc_macro2::TokenStream;
use quote::quote_spanned;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Block, ExprMethodCall, Ident};

use crate::errors::Errors;
use crate::runtime;
use crate::syntax::type_argument;

/// The runtime's `LOCAL_SLICES`.
const MOST: usize = 4;

#[derive(Default)]
struct Finder<'b> {
    calls: Vec<&'b ExprMethodCall>,
    /// Those that the body has declared so far.
    variables: Vec<&'b Ident>,
    is_in_length: bool,
    /// Where a length uses one of those.
    misuses: Vec<&'b Ident>,
}

impl<'b> Visit<'b> for Finder<'b> {
    fn visit_expr_method_call(&mut self, call: &'b ExprMethodCall) {
        let is_wanted = call.method == "local_slice" && call.args.len() == 1;
        self.calls.extend(is_wanted.then_some(call));
        let outer = self.is_in_length;
        self.visit_expr(&call.receiver);
        self.is_in_length |= is_wanted;
        call.args.iter().for_each(|argument| self.visit_expr(argument));
        self.is_in_length = outer;
    }

    fn visit_local(&mut self, local: &'b syn::Local) {
        local.init.iter().for_each(|init| self.visit_local_init(init));
        self.visit_pat(&local.pat);
    }

    fn visit_expr_path(&mut self, path: &'b syn::ExprPath) {
        self.misuses.extend(path.path.get_ident().filter(|name| self.is_in_length && self.variables.contains(name)));
    }

    fn visit_pat_ident(&mut self, name: &'b syn::PatIdent) {
        self.variables.push(&name.ident);
        visit::visit_pat_ident(self, name);
    }
}

/// For each call, in order, its element's description and its length.
pub fn lengths(body: &Block, errors: &mut Errors) -> Vec<TokenStream> {
    let mut finder = Finder::default();
    finder.visit_block(body);
    if let Some(call) = finder.calls.get(MOST) {
        errors.at(call, format!("a kernel can have at most {MOST} slices of local memory: split a longer one"));
    }
    for variable in &finder.misuses {
        errors
            .at(variable, "the launch works out this length, so it can use only constants and the kernel's arguments");
    }
    let each = finder.calls.iter().filter(|_| finder.misuses.is_empty()).filter_map(|call| {
        let (ty, len, rt) = (type_argument(call)?, &call.args[0], runtime(call.span()));
        Some(quote_spanned!(call.span()=> (<#ty as #rt::ClType>::TYPE, #len)))
    });
    each.collect()
}

pub fn refuse_in_helper(body: &Block, errors: &mut Errors) {
    let mut finder = Finder::default();
    finder.visit_block(body);
    for call in finder.calls {
        errors.at(call, "only a kernel can call `local_slice`, since its launch needs the length: pass the slice in");
    }
}
