//! The body as the host runs it. With barriers, each work-item is a future that is suspended at every one.
//!
//! Memory that the group shares is lent to one work-item at a time. Each such variable has a loan beside it, which is
//! released before a barrier and gives the variable a fresh reference after it.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, FnArg, Ident, Item, Pat, Signature, Stmt, Type, UnOp, parse_quote, parse_quote_spanned};

use crate::errors::Errors;
use crate::standalone::mentions;
use crate::syntax::{bare, bare_type, is_collective_method, is_group, is_local_method, last_name, same_binding};
use crate::{hidden, runtime, twin, watch};

#[derive(Clone, Copy, PartialEq)]
pub enum Caller {
    /// It lends only what is `&mut`.
    Launch,
    /// It may pass shared memory as any reference.
    Helper,
}

#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Group,
    Loan(usize),
    Other,
}

#[derive(Default)]
struct Suspender {
    /// Variables in scope, innermost last, shadowed ones included.
    scope: Vec<(Ident, Meaning)>,
    loans: usize,
    /// The kernel's parameters that are mutable views, or structs of slices. Each may hold a loan's reference, and is
    /// made anew with it. It is `None` after its last use, which may have moved it.
    views: Vec<Option<Ident>>,
}

/// Removes `#[unroll]`, which rustc does not know.
pub struct HintStripper;

impl VisitMut for HintStripper {
    fn visit_attributes_mut(&mut self, attributes: &mut Vec<syn::Attribute>) {
        attributes.retain(|attribute| !attribute.path().is_ident("unroll"));
    }
}

pub fn strip_hints(item: &mut Item) {
    HintStripper.visit_item_mut(item);
}

/// An `async fn`. A body that has been `refused` is left out.
pub fn suspendable(
    name: &Ident,
    signature: &Signature,
    block: &Block,
    caller: Caller,
    refused: bool,
    errors: &mut Errors,
) -> Item {
    let (rt, mut suspender) = (runtime(Span::call_site()), Suspender::default());
    let (mut inputs, mut prologue) = (Vec::new(), Vec::new());
    for input in &signature.inputs {
        let FnArg::Typed(syn::PatType { pat, ty, .. }) = input else { continue };
        match (bare_type(ty), &**pat) {
            (Type::Reference(reference), _) if reference.mutability.is_some() || caller == Caller::Helper => {
                let (loan, target, mutable) =
                    (loan_name(suspender.loans), &reference.elem, reference.mutability.is_some());
                let access = if mutable { quote!(#rt::AccessMut) } else { quote!(#rt::Access) };
                if let Pat::Ident(syn::PatIdent { mutability: Some(keyword), .. }) = &**pat {
                    errors
                        .at(keyword, "beside a `Group`, a reference parameter cannot be `mut`: copy it to a variable");
                }
                inputs.push(quote!(mut #loan: impl #access<#target>));
                prologue.push(suspender.lend(pat, mutable));
            }
            (_, Pat::Ident(group)) if is_group(ty) => {
                suspender.scope.push((group.ident.clone(), Meaning::Group));
                inputs.push(quote!(#input));
            }
            _ => inputs.push(quote!(#input)),
        }
    }
    let mut block = if refused {
        parse_quote!({ ::core::unreachable!() })
    } else {
        watch::watched(signature, block).unwrap_or_else(|| block.clone())
    };
    suspender.visit_block_mut(&mut block);
    let (Signature { generics, output, safety, .. }, bounds) = (signature, &signature.generics.where_clause);
    let mut function =
        parse_quote!(async #safety fn #name #generics(#(#inputs),*) #output #bounds { #(#prologue)* #block });
    strip_hints(&mut function);
    function
}

fn loan_name(loan: usize) -> Ident {
    hidden(&format!("loan{loan}"))
}

fn renewal_name(loan: usize) -> Ident {
    format_ident!("cl_renew_{loan}")
}

fn view_macro(verb: &str, view: usize) -> Ident {
    format_ident!("cl_{verb}_view_{view}")
}

impl Suspender {
    /// Binds `pattern` from the next loan. The macro can reach the variable even where it is shadowed.
    fn lend(&mut self, pattern: &Pat, mutable: bool) -> TokenStream {
        let (rt, loan, renewal) = (runtime(Span::call_site()), loan_name(self.loans), renewal_name(self.loans));
        let take = if mutable { quote!(#rt::AccessMut::get_mut) } else { quote!(#rt::Access::get) };
        let variable = if let Pat::Ident(name) = pattern { name.ident.clone() } else { hidden("lent") };
        self.scope.push((variable.clone(), Meaning::Loan(self.loans)));
        self.loans += 1;
        let parts = (!matches!(pattern, Pat::Ident(_))).then(|| quote!(let #pattern = #variable;));
        quote!(let mut #variable = #take(&mut #loan); macro_rules! #renewal { ($loan:expr) => { #variable = #take($loan) } } #parts)
    }

    fn meaning(&self, expr: &Expr) -> Meaning {
        match bare(expr) {
            Expr::Path(path) if let Some(ident) = path.path.get_ident() => {
                let named = || self.scope.iter().rev().filter(|(name, _)| name == ident);
                named()
                    .find(|(name, _)| same_binding(name, ident))
                    .or_else(|| named().next())
                    .map_or(Meaning::Other, |&(_, meaning)| meaning)
            }
            Expr::Reference(reference) => match bare(&reference.expr) {
                Expr::Unary(syn::ExprUnary { op: UnOp::Deref(_), expr, .. }) => self.meaning(expr),
                Expr::Index(index)
                    if matches!(bare(&index.index), Expr::Range(syn::ExprRange { start: None, end: None, .. })) =>
                {
                    self.meaning(&index.expr)
                }
                _ => Meaning::Other,
            },
            _ => Meaning::Other,
        }
    }

    /// Awaits `future` with every loan released, but for those that it has been `given`.
    fn suspend(&self, future: TokenStream, given: &[usize], span: Span) -> Expr {
        let loans = self
            .scope
            .iter()
            .filter_map(|(_, meaning)| if let Meaning::Loan(loan) = meaning { Some(*loan) } else { None });
        // A reference that is kept across the barrier conflicts with these borrows, so they point at the barrier.
        let borrow = |loan| {
            let name = Ident::new(&loan_name(loan).to_string(), Span::mixed_site().located_at(span));
            quote_spanned!(name.span()=> &mut #name)
        };
        let (released, renewed) =
            (loans.clone().filter(|loan| !given.contains(loan)).map(borrow), loans.clone().map(borrow));
        let (rt, renewals, pending) = (runtime(span), loans.map(renewal_name), hidden("pending"));
        let views = (0..self.views.len()).filter(|view| self.views[*view].is_some());
        let layouts = Vec::from_iter(views.clone().map(|view| hidden(&format!("layout{view}"))));
        let [keeps, remakes] = ["keep", "remake"].map(|verb| views.clone().map(move |view| view_macro(verb, view)));
        parse_quote_spanned!(span=> ({
            let #pending = #future;
            #(let #layouts = #keeps!();)*
            #(#rt::Access::release(#released);)*
            let #pending = #pending.await;
            #(#renewals!(#renewed);)*
            #(#remakes!(#layouts);)*
            #pending
        }))
    }

    fn collective(&self, expr: &Expr) -> Option<Expr> {
        match expr {
            Expr::MethodCall(call) if call.method == "barrier" && self.meaning(&call.receiver) == Meaning::Group => {
                let (span, rt) = (call.method.span(), runtime(call.method.span()));
                Some(self.suspend(quote_spanned!(span=> #rt::barrier()), &[], span))
            }
            Expr::MethodCall(call)
                if is_collective_method(&call.method) && self.meaning(&call.receiver) == Meaning::Group =>
            {
                let method = format_ident!("{}_on_host", call.method, span = call.method.span());
                let future = syn::ExprMethodCall { method, ..call.clone() };
                Some(self.suspend(quote!(#future), &[], call.method.span()))
            }
            Expr::Call(call) if call.args.iter().any(|argument| self.meaning(argument) == Meaning::Group) => {
                let Expr::Path(path) = bare(&call.func) else { return None };
                let (rt, (import, function), mut given) =
                    (runtime(call.span()), twin::companion(path, "on_host"), Vec::new());
                let arguments = Vec::from_iter(call.args.iter().map(|argument| match self.meaning(argument) {
                    Meaning::Loan(loan) => {
                        given.push(loan);
                        let loan = loan_name(loan);
                        quote!(#rt::SubLoan::new(&mut #loan))
                    }
                    _ => quote!(#argument),
                }));
                Some(self.suspend(quote!(({ #import #function })(#(#arguments),*)), &given, call.span()))
            }
            _ => None,
        }
    }

    /// The statement that puts a kernel's mutable view together, if that is what it is.
    fn view(&mut self, local: &syn::Local) -> Option<Block> {
        let (Pat::Ident(pattern), Expr::Call(call)) = (&local.pat, bare(&local.init.as_ref()?.expr)) else {
            return None;
        };
        let is_view = matches!(&*call.func, Expr::Path(path) if last_name(&path.path) == "cl_from_parts");
        if !is_view || !matches!(self.meaning(&call.args[0]), Meaning::Loan(_)) {
            return None;
        }
        let [make, keep, remake] = ["make", "keep", "remake"].map(|verb| view_macro(verb, self.views.len()));
        let (name, function, layout, address) = (&pattern.ident, &call.func, &call.args[1], hidden("address"));
        self.views.push(Some(name.clone()));
        self.scope.push((name.clone(), Meaning::Other));
        Some(parse_quote!({
            let #address = #name.as_ptr().addr();
            macro_rules! #make { ($layout:expr) => { #function(&mut *#name, $layout) } }
            let mut #name = #make!(#layout);
            macro_rules! #keep { () => { #name.cl_layout(#address) } }
            macro_rules! #remake { ($layout:expr) => { #name = #make!($layout) } }
        }))
    }

    /// The same for a struct of slices, or an `Option` of one. If it is not `mut` it cannot have changed, so it is simply
    /// made again.
    fn assembly(&mut self, local: &syn::Local) -> Option<Block> {
        let Pat::Ident(syn::PatIdent { mutability, ident: name, .. }) = &local.pat else { return None };
        let value = bare(&local.init.as_ref()?.expr);
        let is_named = |expr: &Expr, wanted: &str| matches!(expr, Expr::Path(path) if last_name(&path.path) == wanted);
        match value {
            Expr::Call(call) if is_named(&call.func, "cl_assemble") => {}
            Expr::If(choice)
                if is_named(&choice.cond, &format!("{name}_detail"))
                    && matches!(self.meaning(&parse_quote!(#name)), Meaning::Loan(_)) => {}
            _ => return None,
        }
        let [make, keep, remake] = ["make", "keep", "remake"].map(|verb| view_macro(verb, self.views.len()));
        self.views.push(Some(name.clone()));
        self.scope.push((name.clone(), Meaning::Other));
        let rt = runtime(Span::call_site());
        let (kept, remade) = match mutability {
            Some(_) => {
                (quote!(#rt::AcrossBarrier::kept(&#name)), quote!(#rt::AcrossBarrier::restored(#make!(), $kept)))
            }
            None => (quote!(()), quote!(#make!())),
        };
        Some(parse_quote!({
            macro_rules! #make { () => { #value } }
            let mut #name = #make!();
            macro_rules! #keep { () => { #kept } }
            macro_rules! #remake { ($kept:expr) => { #name = #remade } }
        }))
    }

    /// `let name = group.local();`, if that is what the statement is.
    fn local_memory(&mut self, local: &syn::Local) -> Option<Block> {
        let Expr::MethodCall(call) = bare(&local.init.as_ref()?.expr) else { return None };
        if !is_local_method(&call.method) || self.meaning(&call.receiver) != Meaning::Group {
            return None;
        }
        let (span, rt, generics, loan) =
            (call.method.span(), runtime(call.method.span()), &call.turbofish, loan_name(self.loans));
        let (pattern, ty) =
            if let Pat::Type(typed) = &local.pat { (&*typed.pat, Some(&typed.ty)) } else { (&local.pat, None) };
        let name = quote!(#pattern).to_string();
        let (allocate, len) = (format_ident!("allocate_{}", call.method), &call.args);
        let allocation = self.suspend(quote_spanned!(span=> #rt::#allocate #generics(#name, #len)), &[], span);
        let (binding, annotation) = (self.lend(pattern, true), ty.map(|ty| quote!(let _: #ty = &mut *#pattern;)));
        Some(parse_quote!({ let mut #loan = #allocation; #binding #annotation }))
    }
}

impl VisitMut for Suspender {
    fn visit_block_mut(&mut self, block: &mut Block) {
        let outer = self.scope.len();
        let (outer_views, mut statements) = (self.views.len(), std::mem::take(&mut block.stmts).into_iter());
        while let Some(mut statement) = statements.next() {
            for view in &mut self.views[outer_views..] {
                let later = statements.as_slice();
                view.take_if(|name| !mentions(quote!(#statement #(#later)*), &[name]));
            }
            if let Stmt::Local(local) = &statement
                && let Some(replacement) =
                    self.local_memory(local).or_else(|| self.view(local)).or_else(|| self.assembly(local))
            {
                block.stmts.extend(replacement.stmts);
                continue;
            }
            self.visit_stmt_mut(&mut statement);
            block.stmts.push(statement);
        }
        self.scope.truncate(outer);
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        local.init.iter_mut().for_each(|init| self.visit_local_init_mut(init));
        self.visit_pat_mut(&mut local.pat);
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        let outer = self.scope.len();
        visit_mut::visit_arm_mut(self, arm);
        self.scope.truncate(outer);
    }

    fn visit_pat_ident_mut(&mut self, name: &mut syn::PatIdent) {
        self.scope.push((name.ident.clone(), Meaning::Other));
        visit_mut::visit_pat_ident_mut(self, name);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let outer = self.scope.len();
        match expr {
            // Its variables stay in scope for the branch or loop around it.
            Expr::Let(test) => {
                self.visit_expr_mut(&mut test.expr);
                return self.visit_pat_mut(&mut test.pat);
            }
            Expr::Binary(binary) => return visit_mut::visit_expr_binary_mut(self, binary),
            Expr::If(branch) => {
                self.visit_expr_mut(&mut branch.cond);
                self.visit_block_mut(&mut branch.then_branch);
                self.scope.truncate(outer);
                branch.else_branch.iter_mut().for_each(|(_, otherwise)| self.visit_expr_mut(otherwise));
            }
            Expr::ForLoop(repeat) => {
                self.visit_expr_mut(&mut repeat.expr);
                self.visit_pat_mut(&mut repeat.pat);
                self.visit_block_mut(&mut repeat.body);
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
        self.scope.truncate(outer);
        if let Some(suspension) = self.collective(expr) {
            *expr = suspension;
        }
    }
}
