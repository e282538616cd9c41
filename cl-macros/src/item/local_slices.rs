//! A kernel's calls of `local_slice`, whose lengths its launcher works out too.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote_spanned};
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Block, ExprMethodCall, Ident};

use crate::errors::Errors;
use crate::runtime;
use crate::standalone::mentions;
use crate::syntax::type_argument;

/// The runtime's `LOCAL_SLICES`.
const MOST: usize = 4;

#[derive(Default)]
struct Finder<'b> {
    calls: Vec<&'b ExprMethodCall>,
    variables: Vec<&'b Ident>,
}

impl<'b> Visit<'b> for Finder<'b> {
    fn visit_expr_method_call(&mut self, call: &'b ExprMethodCall) {
        self.calls.extend((call.method == "local_slice" && call.args.len() == 1).then_some(call));
        visit::visit_expr_method_call(self, call);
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
    let each = finder.calls.iter().filter_map(|call| {
        let (ty, len, rt) = (type_argument(call)?, &call.args[0], runtime(call.span()));
        if mentions(len.to_token_stream(), &finder.variables) {
            errors.at(len, "the launch works out this length, so it can use only constants and the kernel's arguments");
            return None;
        }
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
