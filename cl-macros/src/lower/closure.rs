//! Variables and constants, and the closures that capture them. A closure is a tuple of captures and a function.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::captures::{CapturedPlace, FieldPath, Role, Use, captured_places};
use super::template::Term;
use super::{Entry, Frame, Lowered, Lowerer, Needs, lower_in};
use crate::c_name::Names;
use crate::syntax::tree::{Body, Closure, ConstantId, Expr, TypeVar, VariableId};
use crate::{c_name, runtime};

/// The longest tuple that a kernel can hold.
pub const MOST_CAPTURES: usize = 16;

pub(super) struct Environment {
    /// How many closures enclose the closure's own variables.
    depth: usize,
    ty: TypeVar,
    captures: Vec<Capture>,
    /// Whether it is that of a `cl_closure!`, which has constants of its own and knows its captures beforehand.
    is_outermost: bool,
}

#[derive(Clone, PartialEq)]
enum Capture {
    Place(FieldPath),
    /// A closure's code is found through its type, which cannot carry values.
    Constant(ConstantId),
}

/// A `cl_closure!`. Its value, of type `ty`, holds the `variables` and then the `constants`.
pub fn lower_call_site(
    body: &Body,
    names: &mut Names,
    span: Span,
    ty: TypeVar,
    variables: &[VariableId],
    constants: &[ConstantId],
) -> Lowered {
    let (variables, constants) = (variables.iter().copied(), constants.iter().copied());
    let captures =
        variables.map(FieldPath::whole).map(Capture::Place).chain(constants.map(Capture::Constant)).collect();
    let environment = Environment { depth: 1, ty, captures, is_outermost: true };
    lower_in(
        Frame { environment: Some(environment), ..Frame::default() },
        Needs::default(),
        body,
        names,
        &Entry::Closure(span),
    )
}

impl Lowerer<'_> {
    pub(super) fn variable(&mut self, id: VariableId) -> Term {
        let variable = &self.body.variables[id.0];
        match &self.frame.environment {
            Some(environment) if variable.depth < environment.depth => {
                self.captured(Capture::Place(FieldPath::whole(id)), variable.type_var)
            }
            _ => Term::variable(&variable.c_name, self.ty(variable.type_var)),
        }
    }

    pub(super) fn constant(&mut self, id: ConstantId) -> Term {
        let is_captured = |id: usize| {
            self.frame.environment.as_ref().is_some_and(|environment| {
                !environment.is_outermost || environment.captures.contains(&Capture::Constant(ConstantId(id)))
            })
        };
        if is_captured(id.0) {
            let captured = self.captured(Capture::Constant(id), self.body.constants[id.0].type_var);
            return Term::new(quote!(CapturedConstant(&#captured)));
        }
        let index = (0..id.0).filter(|&earlier| !is_captured(earlier)).count() as u16;
        Term::new(quote!(Constant(#index)))
    }

    pub(super) fn declare_variable(&mut self, id: VariableId, value: Option<Term>) -> Term {
        let variable = &self.body.variables[id.0];
        let ty = self.ty(variable.type_var);
        self.declare(&variable.c_name, ty, value, variable.changes)
    }

    pub(super) fn hoist_variable(&mut self, id: VariableId) {
        // A guard is lowered once for each alternative of its pattern.
        if !self.frame.hoisted_variables.contains(&id) {
            self.frame.hoisted_variables.push(id);
            let variable = &self.body.variables[id.0];
            let ty = self.ty(variable.type_var);
            self.hoist(&variable.c_name, ty);
        }
    }

    pub(super) fn captured_field(&mut self, field: &Expr) -> Option<Term> {
        let capture = Capture::Place(FieldPath::of(field)?);
        self.frame.environment.as_ref()?.captures.contains(&capture).then(|| self.captured(capture, field.type_var))
    }

    fn captured(&mut self, capture: Capture, type_var: TypeVar) -> Term {
        let Environment { captures, ty, .. } = self.frame.environment.as_mut().expect("only closures capture");
        let position = captures.iter().position(|known| *known == capture).unwrap_or_else(|| {
            captures.push(capture);
            captures.len() - 1
        });
        let tuple = *ty;
        let tuple = self.ty(tuple);
        Term::new(quote!(At("cl_closure", #tuple))).field("", &c_name::position(position)).as_type(self.ty(type_var))
    }

    pub(super) fn closure(&mut self, closure: &Closure, expr: &Expr) -> Term {
        let depth = self.frame.environment.as_ref().map_or(0, |outer| outer.depth) + 1;
        // Constants, and the variables of a `move` closure, are added as they are met.
        let places = if closure.by_move { Vec::new() } else { captured_places(self.body, closure, depth) };
        let captures = places.iter().map(|place| Capture::Place(place.path.clone())).collect();
        let environment = Environment { depth, ty: closure.captures, captures, is_outermost: false };
        let outer = std::mem::replace(&mut self.frame, Frame { environment: Some(environment), ..Frame::default() });
        let template = self.function(&closure.function, &Entry::Closure(expr.first));
        let Frame { table, environment, .. } = std::mem::replace(&mut self.frame, outer);
        let captures = environment.expect("it was set above").captures;

        let rt = runtime(expr.first);
        let (mut types, mut values) = (Vec::new(), Vec::new());
        for (at, capture) in captures.iter().enumerate() {
            let (ty, value) = match (places.get(at), capture) {
                (Some(place), _) => (self.held_as(place, expr.first), self.place(place.expr, false)),
                (None, Capture::Place(path)) => {
                    let type_var = self.type_var(self.body.variables[path.variable.0].type_var, expr.first);
                    (quote!(#rt::value(#type_var)), self.variable(path.variable))
                }
                (None, &Capture::Constant(id)) => {
                    let type_var = self.type_var(self.body.constants[id.0].type_var, expr.first);
                    (quote!(#rt::Captured(#type_var, #rt::Viewed(#type_var))), self.constant(id))
                }
            };
            types.push(ty);
            values.push((c_name::position(at), value));
        }

        let (code, tuple) = (self.type_var(closure.code, expr.first), self.type_var(closure.captures, expr.first));
        let marker = format_ident!("ClClosure{}", closure.code.0);
        let description = if captures.len() > MOST_CAPTURES {
            let message = format!(
                "a closure in a kernel can use at most {MOST_CAPTURES} outer variables, fields and constants: put some in a tuple, and write `move`"
            );
            syn::Error::new(expr.first, message).into_compile_error().into_token_stream()
        } else {
            quote! {
                struct #marker;
                impl #rt::ClosureText for #marker {
                    const TEMPLATE: &'static #rt::Template = #template;
                }
                #rt::describe(#code, #marker, #tuple, (#(#types,)*), #table);
            }
        };
        if self.described.insert(closure.code) {
            self.needs.closing.push(description);
        }
        Term::construct(self.ty(expr.type_var), "", values)
    }

    /// An expression for the witness, whose type is what the closure holds of the place.
    fn held_as(&mut self, place: &CapturedPlace, span: Span) -> TokenStream {
        let (rt, type_var) = (runtime(span), self.type_var(place.expr.type_var, span));
        let is_passed = place.uses.iter().any(|usage| matches!(usage.role, Role::Argument(..)));
        if place.is_only_read() && (!is_passed || self.is_library) {
            return quote!(#rt::value(#type_var));
        }
        let uses = Vec::from_iter(place.uses.iter().map(|usage| self.usage(usage, span)));
        let uses = in_pairs(&uses);
        match place.is_only_read() {
            true => quote!(#rt::Captured(#type_var, #rt::OnlyRead(#uses))),
            false => quote!(#rt::Captured(#type_var, #uses)),
        }
    }

    fn usage(&mut self, usage: &Use, span: Span) -> TokenStream {
        let (rt, type_var) = (runtime(span), self.type_var(usage.type_var, span));
        let taken = quote!((&#rt::Taken(#type_var)).copied_or_moved());
        let direct = match usage.role {
            Role::Value => taken,
            Role::Parts | Role::Viewed => quote!(#rt::Viewed(#type_var)),
            Role::Bound(variable) => {
                let variable = self.type_var(variable, span);
                quote!(#rt::OfField((&#rt::Taken(#variable)).copied_or_moved()))
            }
            Role::Split(field, part) => {
                let (field, part) = (self.type_var(field, span), self.type_var(part, span));
                quote!(#rt::Split((&#rt::Taken(#field)).copied_or_moved(), (&#rt::Taken(#part)).copied_or_moved()))
            }
            Role::Rest => quote!(#rt::Rest(#type_var, #taken)),
            Role::Borrowed => quote!(#rt::Borrowed(#type_var)),
            Role::Entered => quote!(#rt::Entered),
            Role::Receiver(callee) => {
                let callee = self.type_var(callee, span);
                quote!(#rt::Received::<_, _, 0>(#callee, #taken))
            }
            Role::Argument(callee, position) => {
                let callee = self.type_var(callee, span);
                quote!(#rt::Received::<_, _, #position>(#callee, #taken))
            }
        };
        if usage.is_of_field { quote!(#rt::OfField(#direct)) } else { direct }
    }
}

/// As a balanced tree, since rustc's recursion is limited.
fn in_pairs(items: &[TokenStream]) -> TokenStream {
    if let [item] = items {
        return item.clone();
    }
    let (first, second) = items.split_at(items.len() / 2);
    let (first, second) = (in_pairs(first), in_pairs(second));
    quote!((#first, #second))
}
