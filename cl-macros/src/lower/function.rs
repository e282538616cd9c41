//! A whole function: its parameters, the variables that their patterns give, and its body.

use proc_macro2::Span;

use super::assigned::mark_assigned;
use super::template::{Body, Form, KernelParameter, Parameter, Template, Term};
use super::votes::add_votes;
use super::{Lowerer, Statement, statement};
use crate::syntax::tree::{Function, Pattern, TypeVar};

/// How a function is entered.
pub enum Entry<'a> {
    Helper { name: &'a str, span: Span, form: Form, is_library: bool, returns_value: bool },
    Closure(Span),
    Kernel { name: &'a str, span: Span, parameters: &'a [KernelParameter] },
}

impl Lowerer<'_> {
    pub(super) fn function(&mut self, function: &Function, entry: &Entry) -> Template {
        let (name, span, form, returns_value) = match *entry {
            Entry::Helper { name, span, form, returns_value, .. } => (name, span, form, returns_value),
            Entry::Closure(span) => ("closure", span, Form::Closure, true),
            Entry::Kernel { name, span, .. } => (name, span, Form::Helper, false),
        };
        self.frame.result = returns_value.then_some(function.result);
        let result = self.frame.result.map(|result| self.ty(result));
        let parameters =
            function.parameters.iter().map(|(pattern, type_var)| self.parameter(pattern, *type_var, entry, span));
        let parameters = Vec::from_iter(parameters);
        self.leave(Some(&function.body));
        let mut statements = std::mem::take(&mut self.frame.hoisted);
        statements.append(&mut self.frame.statements);
        statements.pop_if(|last| matches!(last, Statement::Return(None)));
        add_votes(&mut statements);
        let statements = statement::tokens(&statements);
        let body = match entry {
            Entry::Kernel { parameters, .. } => {
                let mut parameters = parameters.to_vec();
                mark_assigned(function, &mut parameters);
                Body::Kernel(parameters, statements)
            }
            _ => Body::Statements(statements),
        };
        Template { name: name.to_owned(), span, form, parameters, result, body }
    }

    /// Also binds the pattern's variables, unless the parameter itself is the only one.
    fn parameter(&mut self, pattern: &Pattern, type_var: TypeVar, entry: &Entry, span: Span) -> Parameter {
        let ty = self.ty(type_var);
        // A kernel changes a copy, since PoCL gives all work-items one instance of a struct argument.
        if let Some(variable) = pattern.name().map(|variable| &self.body.variables[variable.0])
            && !(variable.changes && matches!(entry, Entry::Kernel { .. }))
        {
            return Parameter { name: variable.c_name.clone(), ty, changes: variable.changes };
        }
        let name = self.names.fresh("argument");
        // A `ref mut` in the pattern needs a copy too.
        let argument = Term::variable(&name, ty);
        let copy = if pattern.name().is_some() { argument } else { self.changing_temporary(ty, Some(argument)) };
        self.bind(pattern, &copy, span);
        Parameter { name, ty, changes: false }
    }
}
