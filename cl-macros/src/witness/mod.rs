//! A copy of the body that is type-checked and never run. It passes expressions through functions that tie their
//! types to type variables, and calls each function's twin, which names the instance that rustc chose.
//!
//! It starts with `loop {}`, so rustc does not borrow-check it or hold it to the rules of a constant.

mod call;
mod control;
mod identity;
mod methods;
mod numbers;

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::Type;

pub use identity::named_variant;

use crate::lower::Needs;
use crate::syntax::tree::{Body, Expr, Function, Kind, Pattern, Range, TypeVar, VariantBinding};
use crate::{hidden, hints, runtime, type_vars};

struct Witness<'a> {
    body: &'a Body,
    needs: &'a mut Needs,
    annotations: BTreeMap<TypeVar, &'a Type>,
    /// Where `return` sends its value.
    result: TypeVar,
    /// The tuples of type variables that an earlier statement has opened, and those that the current one uses.
    open: BTreeSet<usize>,
    used: BTreeSet<usize>,
    probes: methods::Probes,
    numbers: numbers::Numbers<'a>,
}

/// Two statements, which leave every type variable open and with its type. The first has the function's signature, and
/// stands outside the scope of the body's `shared_items`.
pub fn witness(body: &Body, needs: &mut Needs) -> [TokenStream; 2] {
    let annotations = body.annotated.iter().map(|(type_var, ty)| (*type_var, ty)).collect();
    let mut witness = Witness {
        body,
        needs,
        annotations,
        result: body.function.result,
        open: BTreeSet::new(),
        used: BTreeSet::new(),
        probes: methods::Probes::default(),
        numbers: numbers::Numbers::of(body),
    };
    let signature = witness.statement(|witness| {
        let opening = std::mem::take(&mut witness.needs.result_bounds).map(|bounded| {
            let result = witness.type_var(body.function.result);
            quote!(#bounded(#result);)
        });
        let annotations = witness.signature(&body.function);
        quote!(#opening #annotations)
    });
    let function = witness.statement(|witness| {
        let function = witness.function(&body.function);
        let unplaced = Vec::from_iter(witness.annotations.keys().copied());
        unplaced.into_iter().map(|type_var| witness.annotation(type_var)).chain([function]).collect()
    });
    let probes = witness.probes.declarations();
    let (rt, Needs { names, closing, checks_names, .. }) = (runtime(Span::call_site()), needs);
    let (openings, padding) = (names.tuples().map(type_vars::open), names.padding());
    let macros = body.macros.iter().filter(|_| *checks_names).map(identity::standard_macro);
    let numeric_methods =
        hints::uses_num_traits(body.function.body.first).then(|| quote!(use #rt::num_traits::methods::*;));
    let signature = quote!(if false { loop {} #signature });
    let rest = quote!(if false {
        use #rt::methods::*;
        #numeric_methods
        loop {}
        #(#macros)*
        #probes
        #function
        #(#openings)*
        #padding
        #(#closing)*
    });
    [signature, rest]
}

/// A type or a constant with its lifetimes left to inference. Named ones would need the bounds that a function's
/// signature implies, which do not hold in its definition.
pub fn without_lifetimes(tokens: &impl ToTokens) -> TokenStream {
    let tokens = Vec::from_iter(tokens.to_token_stream());
    let each = tokens.iter().enumerate().map(|(at, token)| match (&tokens[..at], token) {
        // A block's labels look like lifetimes, and its items may declare their own.
        (_, TokenTree::Group(group)) if group.delimiter() != Delimiter::Brace => {
            let mut copy = Group::new(group.delimiter(), without_lifetimes(&group.stream()));
            copy.set_span(group.span());
            copy.into()
        }
        ([.., TokenTree::Punct(mark)], TokenTree::Ident(name)) if mark.as_char() == '\'' => {
            Ident::new("_", name.span()).into()
        }
        _ => token.clone(),
    });
    each.collect()
}

impl Witness<'_> {
    fn type_var(&mut self, type_var: TypeVar) -> TokenStream {
        self.used.insert(self.needs.names.tuple_of(type_var));
        self.needs.names.name(type_var, self.body.span_of(type_var))
    }

    /// What `write` gives, after statements that open the tuples it is the first to use.
    fn statement(&mut self, write: impl FnOnce(&mut Self) -> TokenStream) -> TokenStream {
        let outer = std::mem::take(&mut self.used);
        let statement = write(self);
        let used = std::mem::replace(&mut self.used, outer);
        used.into_iter().filter(|tuple| self.open.insert(*tuple)).map(type_vars::open).chain([statement]).collect()
    }

    /// Where the type was written, since it may name the block's own items.
    fn annotation(&mut self, type_var: TypeVar) -> TokenStream {
        let Some(ty) = self.annotations.remove(&type_var) else { return TokenStream::new() };
        let (rt, type_var, ty) = (runtime(Span::call_site()), self.type_var(type_var), without_lifetimes(ty));
        quote!(#rt::annotate::<#ty>(#type_var);)
    }

    fn signature(&mut self, function: &Function) -> TokenStream {
        function
            .parameters
            .iter()
            .map(|(_, type_var)| *type_var)
            .chain([function.result])
            .map(|type_var| self.annotation(type_var))
            .collect()
    }

    fn function(&mut self, function: &Function) -> TokenStream {
        let (rt, outer) = (runtime(Span::call_site()), std::mem::replace(&mut self.result, function.result));
        let signature = self.signature(function);
        let parameters = Vec::from_iter(function.parameters.iter().map(|(pattern, type_var)| {
            let (tokens, type_var, ties) = (&pattern.tokens, self.type_var(*type_var), self.ties(pattern));
            quote!(let #tokens = #rt::value(#type_var); #(#ties;)*)
        }));
        let (result, body) = (self.type_var(function.result), self.expr(&function.body));
        self.result = outer;
        quote!({ #signature #(#parameters)* #rt::is(#result, #body); };)
    }

    /// Expressions of type `bool`, one for each variable of the pattern, and for each variant that is checked.
    fn ties(&mut self, pattern: &Pattern) -> Vec<TokenStream> {
        let rt = runtime(Span::call_site());
        let tie = |id: &crate::syntax::tree::VariableId| {
            let variable = &self.body.variables[id.0];
            let (type_var, ident) = (self.type_var(variable.type_var), &variable.ident);
            quote!(#rt::tie(#type_var, &#ident))
        };
        let mut ties = Vec::from_iter(pattern.bindings.iter().map(tie));
        ties.extend(pattern.variants.iter().map(|binding| self.variant_tie(binding)));
        ties
    }

    fn variant_tie(&mut self, binding: &VariantBinding) -> TokenStream {
        match binding {
            VariantBinding::Variant(name, type_var) => {
                let (rt, type_var) = (runtime(Span::call_site()), self.type_var(*type_var));
                quote!(#rt::tie(#type_var, &#name))
            }
            VariantBinding::Alternative(name, pattern, inner) => {
                let ties = inner.iter().map(|binding| self.variant_tie(binding));
                quote!((match #name { #pattern => #(#ties)&&*, _ => true }))
            }
        }
    }

    /// The result binds as tightly as a name does.
    fn expr(&mut self, expr: &Expr) -> TokenStream {
        // These have one type wherever they stand, and may be places or unsized.
        let natural = matches!(
            expr.kind,
            Kind::Deref(_) | Kind::Field(..) | Kind::Index(..) | Kind::Subslice(..) | Kind::Call(_)
        );
        self.tied(expr, natural)
    }

    /// Unless its type is `natural`, it takes on the one that is expected of it.
    fn tied(&mut self, expr: &Expr, natural: bool) -> TokenStream {
        let (span, rt) = (expr.first, runtime(expr.first));
        let plain = self.unwrapped(expr);
        if matches!(expr.kind, Kind::Variable(_) | Kind::Constant(_)) {
            return plain;
        }
        if !self.needs.type_vars.contains(&expr.type_var) {
            return quote_spanned!(span=> (#plain));
        }
        let type_var = self.type_var(expr.type_var);
        if natural {
            quote_spanned!(span=> (*#rt::at(#type_var, &(#plain))))
        } else {
            quote_spanned!(span=> #rt::is(#type_var, #plain))
        }
    }

    fn list<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<TokenStream> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    fn optional(&mut self, expr: Option<&Expr>) -> Option<TokenStream> {
        expr.map(|expr| self.expr(expr))
    }

    fn unwrapped(&mut self, expr: &Expr) -> TokenStream {
        let (span, rt) = (expr.first, runtime(expr.first));
        match &expr.kind {
            Kind::Literal(literal) => literal.tokens.clone(),
            Kind::Variable(variable) => {
                let mut ident = self.body.variables[variable.0].ident.clone();
                ident.set_span(ident.span().located_at(span));
                ident.into_token_stream()
            }
            Kind::Constant(_) => {
                let type_var = self.type_var(expr.type_var);
                quote_spanned!(span=> #rt::value(#type_var))
            }
            Kind::Borrow { mutable, place } => {
                // What is expected of the borrow is only a hint for its operand, which may be dereferenced to fit.
                let aggregate =
                    matches!(place.kind, Kind::Array(_) | Kind::Repeat(..) | Kind::Tuple(_) | Kind::Construct(_));
                let (mutability, place) = (mutable.then(|| quote!(mut)), self.tied(place, !aggregate));
                quote_spanned!(span=> &#mutability #place)
            }
            Kind::Deref(reference) => self.prefixed(quote_spanned!(span=> *), reference),
            Kind::Unary { negate: true, operand } => self.prefixed(quote_spanned!(span=> -), operand),
            Kind::Unary { negate: false, operand } => self.prefixed(quote_spanned!(span=> !), operand),
            Kind::Field(base, member) => {
                let base = self.expr(base);
                quote_spanned!(span=> #base.#member)
            }
            Kind::Index(base, index) => {
                let (base, rt, position) = (self.expr(base), runtime(index.first), self.expr(index));
                match self.needs.checks_names {
                    true => quote_spanned!(index.first=> #base[#position]),
                    false => quote_spanned!(index.first=> #base[#rt::index(#position)]),
                }
            }
            Kind::Subslice(base, range) => {
                let (base, range) = (self.expr(base), self.range(range, span));
                quote_spanned!(span=> #base[#range])
            }
            Kind::Binary(left, op, right) => {
                let (left, right) = (self.expr(left), self.expr(right));
                quote!(#left #op #right)
            }
            Kind::Assign(place, value) => {
                let (place, value) = (self.expr(place), self.expr(value));
                quote_spanned!(span=> #place = #value)
            }
            Kind::Cast(operand, ty) => {
                let (operand, ty) = (self.expr(operand), without_lifetimes(ty));
                quote_spanned!(span=> #operand as #ty)
            }
            Kind::Call(call) => self.call(call),
            Kind::FunctionValue(path) => {
                let twin = self.passed_twin(path);
                quote_spanned!(span=> #rt::function_value(#twin))
            }
            Kind::Closure(closure) => {
                let (value, body) = (self.closure_value(closure, span), self.function(&closure.function));
                let made = hidden("made");
                quote_spanned!(span=> { let #made = #value; #body #made })
            }
            Kind::Construct(construct) => self.construct(construct, expr.type_var, span),
            Kind::Tuple(parts) => {
                let parts = self.list(parts);
                quote_spanned!(span=> (#(#parts,)*))
            }
            Kind::Array(elements) => {
                let elements = self.list(elements);
                quote_spanned!(span=> [#(#elements),*])
            }
            Kind::Repeat(element, len) => {
                let element = self.expr(element);
                quote_spanned!(span=> [#element; #len])
            }
            Kind::Block(label, block) => {
                let (label, block) = (label.as_ref().map(|(_, label)| quote!(#label:)), self.block(block, span));
                quote!(#label #block)
            }
            Kind::If { condition, then, otherwise } => {
                let (condition, then) = self.guarded(condition, then);
                let otherwise =
                    self.optional(otherwise.as_deref()).map(|otherwise| quote_spanned!(span=> else { #otherwise }));
                quote_spanned!(span=> if #condition #then #otherwise)
            }
            Kind::Let(..) => self.condition(expr),
            Kind::Match(scrutinee, arms) => {
                let scrutinee = self.expr(scrutinee);
                let arms = Vec::from_iter(arms.iter().map(|arm| {
                    let (pattern, ties) = (&arm.pattern.tokens, self.ties(&arm.pattern));
                    let (guard, body) = (arm.guard.as_ref().map(|guard| self.condition(guard)), self.expr(&arm.body));
                    match guard {
                        Some(guard) => quote!(#pattern if #(#ties &&)* #guard => #body,),
                        None => quote!(#pattern => { #(#ties;)* #body }),
                    }
                }));
                quote_spanned!(span=> match #scrutinee { #(#arms)* })
            }
            Kind::Loop(repeat) => self.repeat(repeat, span),
            Kind::Break(_, label, value) => {
                let value = self.optional(value.as_deref());
                quote_spanned!(span=> break #label #value)
            }
            Kind::Continue(_, label) => quote_spanned!(span=> continue #label),
            Kind::Return(value) => {
                let (result, value) =
                    (self.type_var(self.result), self.optional(value.as_deref()).unwrap_or_else(|| quote!(())));
                quote_spanned!(span=> #rt::returns(#result, #value))
            }
            Kind::Panic(_) => quote_spanned!(span=> #rt::diverge()),
            // Its values are variables, whose types are tied already.
            Kind::Print(_) | Kind::Barrier => quote_spanned!(span=> ()),
            Kind::Local(allocated, _) => {
                let (annotation, allocated) = (self.annotation(*allocated), self.type_var(*allocated));
                quote_spanned!(span=> { #annotation #rt::local_memory(#allocated) })
            }
        }
    }

    fn prefixed(&mut self, operator: TokenStream, operand: &Expr) -> TokenStream {
        let operand = self.tied(operand, true);
        quote!(#operator #operand)
    }

    fn range(&mut self, range: &Range, span: Span) -> TokenStream {
        let (start, end) = (self.optional(range.start.as_deref()), self.optional(range.end.as_deref()));
        if range.inclusive { quote_spanned!(span=> #start..=#end) } else { quote_spanned!(span=> #start..#end) }
    }
}
