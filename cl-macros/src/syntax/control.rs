//! Blocks, statements, branches and loops.

use syn::spanned::Spanned;
use syn::{Attribute, Expr as Syn, Item, Label, Lifetime, Meta, Pat, Stmt, parse_quote_spanned};

use super::pattern::split_type;
use super::tree::{Arm, Block, Expr, Header, Kind, Loop, Statement, Target, Unroll};
use super::{Parser, bare, same_binding};
use crate::{hidden, runtime};

impl Parser<'_> {
    pub(super) fn control(&mut self, expr: &Syn) -> Kind {
        self.actions += 1;
        match expr {
            Syn::Block(block) => match &block.label {
                Some(label) => self.with_target(Some(label), false, |parser, target| {
                    Kind::Block(Some((target, label.name.clone())), parser.block(&block.block))
                }),
                None => Kind::Block(None, self.block(&block.block)),
            },
            // The copy of the body that runs on the host is where rustc checks for `unsafe`.
            Syn::Unsafe(block) => Kind::Block(None, self.block(&block.block)),
            Syn::If(branch) => {
                let (condition, then) = self
                    .scoped(|parser| (parser.boxed(&branch.cond), Box::new(parser.block_expr(&branch.then_branch))));
                Kind::If { condition, then, otherwise: branch.else_branch.as_ref().map(|(_, other)| self.boxed(other)) }
            }
            Syn::Let(test) => {
                let value = self.boxed(&test.expr);
                Kind::Let(Box::new(self.pattern(&test.pat, true)), value)
            }
            Syn::Match(choice) => Kind::Match(
                self.boxed(&choice.expr),
                choice.arms.iter().map(|arm| self.scoped(|parser| parser.arm(arm))).collect(),
            ),
            Syn::Try(question) => {
                let (span, tried, value) = (question.question_token.span, &question.expr, hidden("value"));
                // The general form costs two calls.
                if self.returns_option && self.closure_depth == 0 {
                    return self.kind(&parse_quote_spanned!(span=> match #tried {
                        ::core::option::Option::Some(#value) => #value,
                        ::core::option::Option::None => return ::core::option::Option::None,
                    }));
                }
                let rt = runtime(span);
                self.kind(&parse_quote_spanned!(span=> match (#tried).split_for_question_mark() {
                    ::core::result::Result::Ok(#value) => #value,
                    ::core::result::Result::Err(#value) => return #rt::mirror::FromResidual::from_residual(#value),
                }))
            }
            Syn::Loop(repeat) => self.repeat(&repeat.attrs, &repeat.label, &repeat.body, |_| Header::Forever),
            Syn::While(repeat) => self
                .repeat(&repeat.attrs, &repeat.label, &repeat.body, |parser| Header::While(parser.expr(&repeat.cond))),
            Syn::ForLoop(repeat) => self.for_loop(repeat),
            Syn::Break(exit) => match self.target(exit.label.as_ref()) {
                Some(target) => {
                    Kind::Break(target, exit.label.clone(), exit.expr.as_ref().map(|value| self.boxed(value)))
                }
                None => self.refuse(exit, "there is no such loop to leave"),
            },
            Syn::Continue(exit) => match self.target(exit.label.as_ref()) {
                Some(target) => Kind::Continue(target, exit.label.clone()),
                None => self.refuse(exit, "there is no such loop to continue"),
            },
            Syn::Return(exit) => Kind::Return(exit.expr.as_ref().map(|value| self.boxed(value))),
            _ => self.refuse(expr, "this kind of expression cannot be used in a kernel"),
        }
    }

    pub(super) fn block_expr(&mut self, block: &syn::Block) -> Expr {
        let span = block.brace_token.span.join();
        self.node(span, |parser| Kind::Block(None, parser.block(block)))
    }

    fn block(&mut self, block: &syn::Block) -> Block {
        let mut items = Vec::new();
        for statement in &block.stmts {
            match statement {
                Stmt::Item(item @ (Item::Const(_) | Item::Static(_) | Item::Type(_) | Item::Use(_))) => {
                    items.push(item.clone())
                }
                Stmt::Item(item) => match marked(item) {
                    Some(item) => items.push(item),
                    None => {
                        self.errors.at(item, "move this item out of the function: a kernel's body cannot declare it")
                    }
                },
                _ => {}
            }
        }
        self.items.push(items);
        let (mut statements, mut tail) = (Vec::new(), None);
        self.scoped(|parser| {
            for (index, statement) in block.stmts.iter().enumerate() {
                let (expr, semicolon) = match statement {
                    Stmt::Item(_) => continue,
                    Stmt::Local(local) => {
                        statements.push(parser.local(local));
                        continue;
                    }
                    Stmt::Expr(expr, semicolon) => (parser.expr(expr), semicolon),
                    Stmt::Macro(call) => {
                        let expr = Syn::Macro(syn::ExprMacro { attrs: call.attrs.clone(), mac: call.mac.clone() });
                        (parser.expr(&expr), &call.semi_token)
                    }
                };
                match semicolon {
                    None if index + 1 == block.stmts.len() => tail = Some(Box::new(expr)),
                    _ => statements.push(Statement::Expr(expr)),
                }
            }
        });
        Block { items: self.items.pop().unwrap_or_default(), statements, tail }
    }

    pub(super) fn local(&mut self, local: &syn::Local) -> Statement {
        self.only_lint_attributes(&local.attrs);
        let (pattern, ty) = split_type(&local.pat);
        let value = local.init.as_ref().map(|init| {
            let named = matches!(pattern, Pat::Ident(name) if name.mutability.is_none() && name.by_ref.is_none());
            let memory = self.local_memory(&init.expr);
            if memory.is_some() && !named {
                self.errors.at(pattern, "bind local memory to a plain name, without `mut`: it is a `&mut` already");
            }
            memory.unwrap_or_else(|| self.expr(&init.expr))
        });
        let otherwise = local.init.as_ref().and_then(|init| init.diverge.as_ref()).map(|(_, other)| self.boxed(other));
        let pattern = self.pattern(pattern, otherwise.is_some());
        if value.is_none() {
            pattern.bindings.iter().for_each(|variable| self.variables[variable.0].changes = true);
        }
        Statement::Let { pattern, ty: ty.cloned().map(Box::new), value, otherwise }
    }

    fn arm(&mut self, arm: &syn::Arm) -> Arm {
        self.only_lint_attributes(&arm.attrs);
        let (pattern, guard) = match &arm.pat {
            Pat::Guard(guarded) => (&*guarded.pat, Some(&guarded.guard)),
            pattern => (pattern, None),
        };
        Arm {
            pattern: self.pattern(pattern, true),
            guard: guard.map(|guard| self.expr(guard)),
            body: self.expr(&arm.body),
        }
    }

    fn with_target(
        &mut self,
        label: Option<&Label>,
        is_loop: bool,
        parse: impl FnOnce(&mut Self, Target) -> Kind,
    ) -> Kind {
        self.target_count += 1;
        let target = Target(self.target_count);
        self.targets.push((target, label.map(|label| label.name.clone()), is_loop));
        let kind = parse(self, target);
        self.targets.pop();
        kind
    }

    fn target(&self, label: Option<&Lifetime>) -> Option<Target> {
        let innermost = |fits: &dyn Fn(Option<&Lifetime>, bool) -> bool| {
            self.targets.iter().rfind(|(_, name, is_loop)| fits(name.as_ref(), *is_loop)).map(|&(target, ..)| target)
        };
        let Some(label) = label else { return innermost(&|_, is_loop| is_loop) };
        innermost(&|name, _| name.is_some_and(|name| same_binding(&name.ident, &label.ident)))
            .or_else(|| innermost(&|name, _| name == Some(label)))
    }

    fn repeat(
        &mut self,
        attributes: &[Attribute],
        label: &Option<Label>,
        body: &syn::Block,
        header: impl FnOnce(&mut Self) -> Header,
    ) -> Kind {
        let (hints, others): (Vec<_>, Vec<_>) =
            attributes.iter().partition(|attribute| attribute.path().is_ident("unroll"));
        self.only_lint_attributes(others);
        let unroll = hints.last().and_then(|hint| self.unroll(hint));
        self.with_target(label.as_ref(), true, |parser, target| {
            let (header, body) = parser.scoped(|parser| (header(parser), parser.block_expr(body)));
            Kind::Loop(Box::new(Loop {
                target,
                label: label.as_ref().map(|label| label.name.clone()),
                header,
                body,
                unroll,
            }))
        })
    }

    fn unroll(&mut self, hint: &Attribute) -> Option<Unroll> {
        if let Meta::Path(_) = hint.meta {
            return Some(Unroll::Fully);
        }
        let count = hint
            .parse_args::<syn::LitInt>()
            .and_then(|count| count.base10_parse())
            .ok()
            .filter(|count| (1..=1024).contains(count));
        if count.is_none() {
            self.errors.at(hint, "write `#[unroll]`, or `#[unroll(4)]` with a number from 1 to 1024");
        }
        count.map(Unroll::By)
    }

    fn for_loop(&mut self, repeat: &syn::ExprForLoop) -> Kind {
        let syn::ExprForLoop { attrs, label, pat, expr, body, .. } = repeat;
        if let Syn::Range(range @ syn::ExprRange { start: Some(_), end: Some(_), .. }) = bare(expr) {
            let range = self.range(range);
            return self.repeat(attrs, label, body, |parser| Header::Count(parser.pattern(pat, false), range));
        }
        let iterator = hidden("iterator");
        self.kind(&parse_quote_spanned!(expr.span()=> {
            let mut #iterator = (#expr).into_iter_in_for_loop().walk_in_for_loop();
            #(#attrs)* #label while #iterator.goes_on() {
                let ::core::option::Option::Some(#pat) = #iterator.step() else { break };
                #body
            }
        }))
    }
}

/// An item that is declared in a body, with the attribute that lets the rest of the body use it.
fn marked(item: &Item) -> Option<Item> {
    let (mut item, rt) = (item.clone(), runtime(item.span()));
    let (attributes, mark, word) = match &mut item {
        Item::Fn(syn::ItemFn { attrs, .. })
        | Item::Impl(syn::ItemImpl { attrs, .. })
        | Item::Trait(syn::ItemTrait { attrs, .. }) => (attrs, syn::parse_quote!(#[#rt::cl_fn]), "cl_fn"),
        Item::Struct(syn::ItemStruct { attrs, .. }) | Item::Enum(syn::ItemEnum { attrs, .. }) => {
            (attrs, syn::parse_quote!(#[derive(#rt::ClType)]), "ClType")
        }
        _ => return None,
    };
    let word = syn::Ident::new(word, proc_macro2::Span::call_site());
    if !crate::standalone::mentions(quote::quote!(#(#attributes)*), &[&word]) {
        attributes.insert(0, mark);
    }
    Some(item)
}
