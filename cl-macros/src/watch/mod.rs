//! A body that tells the host's race checker of each access that may be to shared memory.
//!
//! This sees no types, so each rewrite must compile wherever the original does. The runtime's `races` has the hooks,
//! and tells shared memory by its address. What wraps an expression has the span of its first token, so that a panic
//! names the same line as without it.

mod calls;
mod owned;
mod patterns;
mod places;

use std::collections::HashSet;

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Ident, Item, ReceiverKind, Signature, Stmt, parse_quote};

use crate::syntax::is_group;
use crate::{hidden, runtime};

struct Watcher {
    /// Names whose every variable holds its data itself.
    owned: HashSet<String>,
    /// Variables for indices that two expressions use, which the enclosing function or closure declares.
    spare: Vec<Ident>,
    spare_count: usize,
    hooks: usize,
}

/// The body with its hooks, or `None` if it needs none.
pub fn watched(signature: &Signature, block: &Block) -> Option<Block> {
    let mut watcher = Watcher { owned: owned::names(signature, block)?, spare: Vec::new(), spare_count: 0, hooks: 0 };
    let mut block = block.clone();
    watcher.visit_block_mut(&mut block);
    let (rt, spare) = (runtime(Span::call_site()), &watcher.spare);
    (watcher.hooks > 0).then(|| parse_quote!({ use #rt::races::Otherwise as _; #(let mut #spare;)* #block }))
}

/// Makes each function of a marked item run its watched body while a checked launch does.
pub fn add_switches(item: &mut Item) {
    struct Switcher;
    impl VisitMut for Switcher {
        fn visit_item_fn_mut(&mut self, function: &mut syn::ItemFn) {
            add_switch(&function.attrs, &function.sig, &mut function.block);
        }

        fn visit_impl_item_fn_mut(&mut self, method: &mut syn::ImplItemFn) {
            add_switch(&method.attrs, &method.sig, &mut method.block);
        }

        fn visit_trait_item_fn_mut(&mut self, method: &mut syn::TraitItemFn) {
            method.default.iter_mut().for_each(|block| add_switch(&method.attrs, &method.sig, block));
        }
    }
    Switcher.visit_item_mut(item);
}

fn add_switch(attributes: &[syn::Attribute], signature: &Signature, block: &mut Block) {
    let takes_group =
        signature.inputs.iter().any(|input| matches!(input, syn::FnArg::Typed(typed) if is_group(&typed.ty)));
    if signature.constness.is_some() || takes_group {
        return;
    }
    let (rt, name, output) = (runtime(Span::call_site()), signature.ident.unraw().to_string(), &signature.output);
    let by_value = signature.receiver().is_some_and(|receiver| matches!(receiver.kind, ReceiverKind::Value));
    crate::item::annotate_returned_closure(output, block);
    // Only the method knows that its caller has copied the receiver.
    let Some(watched) = watched(signature, block).or_else(|| by_value.then(|| block.clone())) else { return };
    let is_opaque = matches!(output, syn::ReturnType::Type(_, ty) if crate::syntax::has_impl_trait(ty));
    let body = if is_opaque { quote!(move || #watched) } else { quote!(move || #output #watched) };
    let call = match signature.receiver() {
        Some(_) if by_value => quote!(method_apart(|| #rt::races::Method::by_value::<Self>(#name), #body)),
        Some(_) => quote!(method_apart(|| #rt::races::Method::by_reference::<Self>(#name), #body)),
        None => quote!(apart(#body)),
    };
    // A closure would hide the caller's line.
    let tracks_caller = attributes.iter().any(|attribute| attribute.path().is_ident("track_caller"));
    let checked = if tracks_caller { quote!(#watched) } else { quote!(#rt::races::#call) };
    let (attributes, plain) = (crate::item::allow_all_lints(), &block.stmts);
    // Two bodies would have two types behind one `impl Trait`.
    if is_opaque {
        return *block = parse_quote!({ #attributes return #checked; });
    }
    *block = parse_quote!({
        #attributes
        if #rt::races::is_checking() {
            return #checked;
        }
        { #(#plain)* }
    });
}

impl Watcher {
    /// The path of a hook, which reports the line of `span`.
    fn hook(&mut self, name: &str, span: Span) -> TokenStream {
        self.hooks += 1;
        let (rt, name) = (runtime(span), Ident::new(name, span));
        quote_spanned!(span=> #rt::races::#name)
    }

    fn call(&mut self, hook: &str, argument: TokenStream, span: Span) -> TokenStream {
        let hook = self.hook(hook, span);
        quote_spanned!(span=> #hook(#argument))
    }

    fn spare_variable(&mut self) -> Ident {
        self.spare_count += 1;
        self.spare.push(hidden(&format!("spare{}", self.spare_count)));
        self.spare[self.spare.len() - 1].clone()
    }

    fn closure(&mut self, closure: &mut syn::ExprClosure) {
        let outer = std::mem::take(&mut self.spare);
        let reads = TokenStream::from_iter(closure.inputs.iter_mut().map(|input| self.copies_in(input)));
        self.visit_expr_mut(&mut closure.body);
        let (spare, body) = (std::mem::replace(&mut self.spare, outer), &closure.body);
        if !spare.is_empty() || !reads.is_empty() {
            *closure.body = parse_quote!({ #(let mut #spare;)* #reads #body });
        }
    }
}

/// Each expression that gets here is used as a value.
impl VisitMut for Watcher {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Index(_) | Expr::Field(_) | Expr::Unary(syn::ExprUnary { op: syn::UnOp::Deref(_), .. }) => {
                self.load(expr)
            }
            Expr::Unary(unary) => self.operand(&mut unary.expr),
            Expr::Reference(reference) => self.place(&mut reference.expr),
            Expr::Assign(_) => self.assignment(expr),
            Expr::Binary(_) => self.binary(expr),
            Expr::Call(call) => self.function_call(call),
            Expr::MethodCall(_) => self.method_call(expr),
            Expr::Macro(call) => self.assertion(&mut call.mac),
            Expr::Closure(closure) => self.closure(closure),
            Expr::If(_) | Expr::While(_) | Expr::ForLoop(_) | Expr::Match(_) => self.branching(expr),
            Expr::Let(test) => self.place(&mut test.expr),
            Expr::Repeat(repeat) => self.visit_expr_mut(&mut repeat.expr),
            Expr::Struct(literal) => {
                literal.fields.iter_mut().for_each(|field| self.visit_expr_mut(&mut field.expr));
                literal.rest.iter_mut().for_each(|rest| self.place(rest));
            }
            Expr::Const(_) | Expr::Path(_) => {}
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        for mut statement in std::mem::take(&mut block.stmts) {
            let (mut before, mut after) = (TokenStream::new(), TokenStream::new());
            match &mut statement {
                Stmt::Local(local) => (before, after) = self.local(local),
                Stmt::Macro(call) => self.assertion(&mut call.mac),
                Stmt::Expr(expr, Some(_)) => self.statement(expr),
                Stmt::Expr(expr, None) => self.visit_expr_mut(expr),
                Stmt::Item(_) => {}
            }
            let hooks = |hooks: TokenStream| (!hooks.is_empty()).then(|| Stmt::Expr(Expr::Verbatim(hooks), None));
            block.stmts.extend(hooks(before).into_iter().chain([statement]).chain(hooks(after)));
        }
    }

    fn visit_type_mut(&mut self, _: &mut syn::Type) {}

    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {}
}
