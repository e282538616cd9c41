//! Which variable a name means.

use syn::Ident;
use syn::ext::IdentExt;

use super::Parser;
use super::tree::{Variable, VariableId};
use crate::c_name;

/// Equal names are different variables if `macro_rules!` introduced one of them. Stable Rust shows that only in a
/// span's debug text, which starts with the number of its expansion.
pub fn same_binding(a: &Ident, b: &Ident) -> bool {
    let expansion = |ident: &Ident| format!("{:?}", ident.span()).split(' ').next().map(str::to_owned);
    a.unraw() == b.unraw() && expansion(a) == expansion(b)
}

impl Parser<'_> {
    /// The variable is not in scope until it is added to `in_scope`.
    pub(super) fn declare(&mut self, ident: &Ident, changes: bool) -> VariableId {
        let c_name = self.names.fresh(&c_name::standalone(ident));
        let type_var = self.type_var(ident.span());
        self.variables.push(Variable {
            ident: without_self(ident),
            c_name,
            type_var,
            changes,
            depth: self.closure_depth,
        });
        VariableId(self.variables.len() - 1)
    }

    pub(super) fn resolve(&self, ident: &Ident) -> Option<VariableId> {
        let ident = without_self(ident);
        let name = ident.unraw();
        let candidates = || self.in_scope.iter().rev().copied().filter(|id| self.variables[id.0].ident.unraw() == name);
        // Another procedural macro can give one variable's tokens different expansions; a constant is never lowercase.
        // In a `cl_closure!`, the other expansion's variable may be one outside.
        let lenient = self.outside.is_none() && name.to_string().starts_with(|letter: char| !letter.is_uppercase());
        candidates()
            .find(|id| same_binding(&self.variables[id.0].ident, &ident))
            .or_else(|| candidates().next().filter(|_| lenient))
    }

    pub(super) fn variable_named(&self, expr: &syn::Expr) -> Option<VariableId> {
        match super::bare(expr) {
            syn::Expr::Path(path) if path.qself.is_none() => self.resolve(path.path.get_ident()?),
            _ => None,
        }
    }

    pub(super) fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.in_scope.len();
        let result = parse(self);
        self.in_scope.truncate(outer);
        result
    }
}

/// The witness is no method, so `self` needs another name there. With hygiene of the macro's own, rustc would move
/// errors about it to the attribute.
pub(super) fn without_self(ident: &Ident) -> Ident {
    if ident == "self" { Ident::new("__cl_self", ident.span()) } else { ident.clone() }
}
