//! What the standard library's functions read and write, and the receivers that a method call copies.

use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Expr, ExprMethodCall, Ident, parse_quote, parse_quote_spanned};

use super::Watcher;
use super::places::{Root, bare_mut, is_projection, may_be_unaligned};
use crate::library_names::is_atomic;
use crate::syntax::{bare, last_name};
use crate::{hidden, twin};

/// Methods of the standard library that do not read their receiver, and may borrow from it if it is a temporary.
const QUIET: &str = "len is_empty iter iter_mut get get_mut get_unchecked get_unchecked_mut first last chunks chunks_exact \
    chunks_mut chunks_exact_mut windows split_at split_at_mut unwrap is_some is_none first_chunk first_chunk_mut \
    last_chunk last_chunk_mut as_chunks as_chunks_mut as_flattened as_flattened_mut split_at_checked \
    split_at_mut_checked split_first_chunk split_first_chunk_mut split_last_chunk split_last_chunk_mut as_array as_mut_array";
const SLICE_WRITERS: &str =
    "fill fill_with reverse copy_from_slice swap sort_unstable sort_unstable_by sort_unstable_by_key";
/// The methods of arrays, vectors and `Copy` types that read all of their receiver.
const COPYING: &str = "clone map sum mul_add to_array store store_unchecked";
/// What these give may yield references.
const ADAPTORS: &str = "iter into_iter skip take rev step_by filter chain flat_map map by_ref take_while skip_while";

fn among(name: &Ident, names: &str) -> bool {
    names.split(' ').any(|known| name == known)
}

impl Watcher {
    pub(super) fn function_call(&mut self, call: &mut syn::ExprCall) {
        self.place(&mut call.func);
        call.args.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
        let Expr::Path(path) = bare(&call.func) else { return };
        // The argument tells the standard `fence` from a user's.
        if let (true, Some(Expr::Path(order)), 1) =
            (last_name(&path.path) == "fence", call.args.first(), call.args.len())
        {
            let name = last_name(&order.path);
            let is_named = among(name, "Acquire AcqRel Release SeqCst");
            if is_named || twin::owner(path) == "atomic" {
                let known = if is_named { quote!(::core::sync::atomic::Ordering::#name) } else { quote!(#order) };
                let noted = self.call("fence", known, name.span());
                call.args[0] = parse_quote!({ #noted; #order });
            }
            return;
        }
        let targets = match (twin::owner(path).as_str(), last_name(&path.path).to_string().as_str()) {
            ("mem", "swap") => 2,
            ("mem", "replace" | "take") => 1,
            _ => 0,
        };
        for target in call.args.iter_mut().take(targets) {
            *target = Expr::Verbatim(self.call("write", quote!(#target), last_name(&path.path).span()));
        }
    }

    /// With its result unused, a call can have its receiver put in a variable.
    pub(super) fn statement(&mut self, expr: &mut Expr) {
        if let Expr::MethodCall(call) = expr
            && among(&call.method, SLICE_WRITERS)
            && matches!(self.root(&call.receiver), Root::Result)
        {
            let (slice, receiver) = (hidden("slice"), &call.receiver);
            let value = match bare(receiver) {
                Expr::Index(index) if matches!(bare(&index.index), Expr::Range(_)) => quote!(&mut #receiver),
                Expr::Call(_) | Expr::MethodCall(_) => quote!(#receiver),
                _ => return self.visit_expr_mut(expr),
            };
            *call.receiver = parse_quote!(#slice);
            *expr = parse_quote!(match #value { mut #slice => { _ = #call; } });
        }
        self.visit_expr_mut(expr);
    }

    pub(super) fn method_call(&mut self, expr: &mut Expr) {
        let Expr::MethodCall(call) = expr else { unreachable!() };
        let (root, name) = (self.root(&call.receiver), call.method.clone());
        let source = if let Expr::MethodCall(inner) = bare(&call.receiver) { Some(inner.method.clone()) } else { None };
        if name == "zip" {
            copy_without_a_wrapper(&mut call.receiver);
        }
        self.place(&mut call.receiver);
        for argument in &mut call.args {
            if among(&name, "cmp partial_cmp total_cmp") {
                self.operand(argument)
            } else {
                self.visit_expr_mut(argument)
            }
        }
        // An atomic operation reports itself.
        let may_read = !is_atomic(&name.to_string(), call.args.len());
        match (root, source) {
            (_, Some(source)) if among(&source, ADAPTORS) || among(&name, "copied cloned") => {
                self.consumer(call, &source)
            }
            (Root::Result, _) if may_read && !among(&name, QUIET) && !is_projection(&call.receiver) => {
                *expr = self.on_result(call)
            }
            (Root::Variable, _) if name == "contains" || among(&name, SLICE_WRITERS) => *expr = self.slice_method(call),
            (Root::Owned, _) if name == "copy_from_slice" => {
                for source in &mut call.args {
                    *source = Expr::Verbatim(self.call("read", quote!(#source), name.span()));
                }
            }
            (Root::Variable, _) if may_read => {
                let (indices, span) = (self.settle(&mut call.receiver), call.receiver.span());
                let (receiver, text) = (&call.receiver, name.unraw().to_string());
                let noted = match may_be_unaligned(receiver) {
                    true => self.call("receiver_at", quote!(&raw const #receiver, #text), span),
                    false if among(&name, COPYING) => {
                        let probe = self.call("Probe", quote!(&#receiver), span);
                        self.call("sized_receiver", quote!(&#receiver, #text, #probe.referent_size()), span)
                    }
                    false => self.call("receiver", quote!(&#receiver, #text), span),
                };
                let returned = self.hook("returned", span);
                *expr = parse_quote_spanned!(span=> #returned({ #indices #noted }, #call));
            }
            _ => {}
        }
    }

    /// A call on the result of another, which may be a reference.
    fn on_result(&mut self, call: &mut ExprMethodCall) -> Expr {
        let (span, noted, text) = (call.method.span(), self.spare_variable(), call.method.unraw().to_string());
        let (receiver, first) = (&call.receiver, call.receiver.span());
        let holder = self.call("Holder", quote!(#receiver), first);
        *call.receiver = Expr::Verbatim(
            quote_spanned!(span=> #holder.into_receiver({ #noted = ::core::option::Option::None; &mut #noted }, #text)),
        );
        Expr::Verbatim(self.call("returned_to", quote!(#call, #noted), first))
    }

    /// A method that reads through the references that its receiver holds or yields.
    fn consumer(&mut self, call: &mut ExprMethodCall, source: &Ident) {
        let kind = match call.method.to_string().as_str() {
            _ if !call.args.is_empty() => return,
            "copied" | "cloned" if among(source, ADAPTORS) => "copied_items",
            "copied" | "cloned" => "copied_content",
            "sum" | "product" | "min" | "max" => "used_items",
            _ => return,
        };
        let (span, receiver) = (call.method.span(), &call.receiver);
        let (holder, kind) = (self.call("Holder", quote!(#receiver), span), Ident::new(kind, span));
        *call.receiver = Expr::Verbatim(quote_spanned!(span=> #holder.#kind()));
    }

    fn slice_method(&mut self, call: &mut ExprMethodCall) -> Expr {
        let (span, indices, extent) = (call.method.span(), self.settle(&mut call.receiver), self.spare_variable());
        let (outcome, each) = match call.method.to_string().as_str() {
            "contains" => ("searched", None),
            "swap" => ("untouched", Some("swapped")),
            "copy_from_slice" => ("overwritten", Some("source")),
            _ => ("overwritten", None),
        };
        if let Some(each) = each.map(|each| Ident::new(each, span)) {
            for argument in &mut call.args {
                *argument = Expr::Verbatim(quote_spanned!(span=> #extent.#each(#argument)));
            }
        }
        let (receiver, outcome) = (&call.receiver, Ident::new(outcome, span));
        let probe = self.call("Probe", quote!(&#receiver), span);
        Expr::Verbatim(quote_spanned!(span=> ({ #indices #extent = #probe.extent(); #extent }).#outcome(#call)))
    }
}

/// `zip` would take one more item from an iterator that the standard library does not know, and that would be a read.
fn copy_without_a_wrapper(left: &mut Expr) {
    if let Expr::MethodCall(call) = bare_mut(left)
        && among(&call.method, "copied cloned")
        && matches!(bare(&call.receiver), Expr::MethodCall(source) if among(&source.method, ADAPTORS))
    {
        let (span, receiver, item) = (call.method.span(), &call.receiver, hidden("item"));
        *left = parse_quote_spanned!(span=> #receiver.map(|&#item| #item));
    }
}
