//! Variables and constants, and the closures that capture them. A closure is a tuple of captures and a function.

use proc_macro2::Span;
use quote::{ToTokens, format_ident, quote};

use super::template::Term;
use super::{Entry, Frame, Lowered, Lowerer, lower_in};
use crate::c_name::Names;
use crate::syntax::tree::{Body, Closure, ConstantId, Expr, Kind, Slot, VariableId};
use crate::{c_name, runtime};

/// The longest tuple that a kernel can hold.
pub const MOST_CAPTURES: usize = 16;

pub(super) struct Environment {
    /// How many closures enclose the closure's own variables.
    depth: usize,
    ty: Slot,
    captures: Vec<Capture>,
    /// Captured variables that the closure assigns as a whole.
    changed: Vec<VariableId>,
    /// Whether it is that of a `cl_closure!`, which has constants of its own and knows its captures beforehand.
    is_outermost: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Capture {
    Variable(VariableId),
    /// A closure's code is found through its type, which cannot carry values.
    Constant(ConstantId),
}

/// A `cl_closure!`. Its value, of type `ty`, holds the `variables` and then the `constants`.
pub fn lower_call_site(
    body: &Body,
    names: &mut Names,
    span: Span,
    ty: Slot,
    variables: &[VariableId],
    constants: &[ConstantId],
) -> Lowered {
    let (variables, constants) = (variables.iter().copied(), constants.iter().copied());
    let captures = variables.map(Capture::Variable).chain(constants.map(Capture::Constant)).collect();
    let environment = Environment { depth: 1, ty, captures, changed: Vec::new(), is_outermost: true };
    lower_in(Frame { environment: Some(environment), ..Frame::default() }, body, names, &Entry::Closure(span))
}

impl Lowerer<'_> {
    pub(super) fn variable(&mut self, id: VariableId) -> Term {
        let variable = &self.body.variables[id.0];
        match &self.frame.environment {
            Some(environment) if variable.depth < environment.depth => {
                self.captured(Capture::Variable(id), variable.slot)
            }
            _ => Term::variable(&variable.c_name, self.ty(variable.slot)),
        }
    }

    pub(super) fn constant(&mut self, id: ConstantId) -> Term {
        let is_captured = |id: usize| {
            self.frame.environment.as_ref().is_some_and(|environment| {
                !environment.is_outermost || environment.captures.contains(&Capture::Constant(ConstantId(id)))
            })
        };
        if is_captured(id.0) {
            return self.captured(Capture::Constant(id), self.body.constants[id.0].slot);
        }
        let index = (0..id.0).filter(|&earlier| !is_captured(earlier)).count() as u16;
        Term::new(quote!(Constant(#index)))
    }

    pub(super) fn declare_variable(&mut self, id: VariableId, value: Option<Term>) -> Term {
        let variable = &self.body.variables[id.0];
        let ty = self.ty(variable.slot);
        self.declare(&variable.c_name, ty, value)
    }

    pub(super) fn hoist_variable(&mut self, id: VariableId) {
        // A guard is lowered once for each alternative of its pattern.
        if !self.frame.hoisted_variables.contains(&id) {
            self.frame.hoisted_variables.push(id);
            let variable = &self.body.variables[id.0];
            let ty = self.ty(variable.slot);
            self.hoist(&variable.c_name, ty);
        }
    }

    pub(super) fn note_change(&mut self, place: &Expr) {
        if let (Kind::Variable(variable), Some(environment)) = (&place.kind, &mut self.frame.environment) {
            environment.changed.push(*variable);
        }
    }

    fn captured(&mut self, capture: Capture, slot: Slot) -> Term {
        let Environment { captures, ty, .. } = self.frame.environment.as_mut().expect("only closures capture");
        let position = captures.iter().position(|known| *known == capture).unwrap_or_else(|| {
            captures.push(capture);
            captures.len() - 1
        });
        let tuple = *ty;
        let tuple = self.ty(tuple);
        Term::new(quote!(At("cl_closure", #tuple))).field("", &c_name::position(position)).as_type(self.ty(slot))
    }

    pub(super) fn closure(&mut self, closure: &Closure, expr: &Expr) -> Term {
        let depth = self.frame.environment.as_ref().map_or(0, |outer| outer.depth) + 1;
        let environment =
            Environment { depth, ty: closure.captures, captures: Vec::new(), changed: Vec::new(), is_outermost: false };
        let outer = std::mem::replace(&mut self.frame, Frame { environment: Some(environment), ..Frame::default() });
        let (template, _) = self.function(&closure.function, &Entry::Closure(expr.first));
        let Frame { table, environment, .. } = std::mem::replace(&mut self.frame, outer);
        let Environment { captures, changed, .. } = environment.expect("it was set above");

        let rt = runtime(expr.first);
        let (mut types, mut values) = (Vec::new(), Vec::new());
        for &capture in &captures {
            let (mode, slot, value) = match capture {
                Capture::Constant(id) => (quote!(capture_contents), self.body.constants[id.0].slot, self.constant(id)),
                Capture::Variable(id) => {
                    let mode = match (closure.by_move, changed.contains(&id)) {
                        (true, _) => quote!(value),
                        (false, true) => quote!(capture_place),
                        (false, false) => quote!(capture_contents),
                    };
                    (mode, self.body.variables[id.0].slot, self.variable(id))
                }
            };
            let slot = self.slot(slot, expr.first);
            types.push(quote!(#rt::#mode(#slot)));
            values.push((c_name::position(values.len()), value));
        }
        if let (Some(outer), false) = (&mut self.frame.environment, closure.by_move) {
            outer.changed.extend(changed);
        }

        let (code, tuple) = (self.slot(closure.code, expr.first), self.slot(closure.captures, expr.first));
        let marker = format_ident!("ClClosure{}", closure.code.0);
        let description = if captures.len() > MOST_CAPTURES {
            let message = format!(
                "a closure in a kernel can use at most {MOST_CAPTURES} outer variables and constants: put some in a tuple"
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
        Term::construct(self.ty(expr.slot), "", values)
    }
}
