//! What a `cl_closure!` uses of the function around it.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{Expr as Syn, ExprClosure, Ident, UnOp};

use super::call::{PathKind, path_kind};
use super::tree::{Body, Callee, ConstantId, Kind, VariableId};
use super::{Parser, bare, same_binding};
use crate::c_name::Names;
use crate::errors::Errors;

/// Methods that tell an array or a slice from the types that a const parameter can have.
const SLICE_METHODS: [&str; 10] =
    ["len", "get", "first", "last", "iter", "into_iter", "contains", "chunks", "chunks_exact", "windows"];

/// A place outside the closure, and the variable that holds its copy.
pub struct OuterPlace {
    pub place: Syn,
    pub variable: VariableId,
    root: Ident,
}

/// The body's function is the closure.
pub fn parse_closure(closure: &ExprClosure, names: &mut Names, errors: &mut Errors) -> Option<(Body, Vec<OuterPlace>)> {
    let mut parser = Parser { outside: Some(Vec::new()), ..Parser::new(None, names, errors) };
    let Kind::Closure(parsed) = parser.closure(closure) else { return None };
    let places = parser.outside.take()?;
    Some((parser.body(parsed.function), places))
}

impl Parser<'_> {
    /// The variable for `scale`, `*scale` or `self.config.scale`, if that starts outside a `cl_closure!`.
    pub(super) fn outer_place(&mut self, place: &Syn) -> Option<VariableId> {
        let (known, root) = (self.outside.as_ref()?, root(place)?);
        if self.resolve(root).is_some() {
            return None;
        }
        let text = |place: &Syn| bare(place).to_token_stream().to_string();
        if let Some(same) =
            known.iter().find(|other| same_binding(&other.root, root) && text(&other.place) == text(place))
        {
            return Some(same.variable);
        }
        let name = Ident::new(&format!("capture{}", known.len()), crate::type_vars::blamed(place.span()));
        let variable = self.declare(&name, false);
        self.variables[variable.0].depth = 0;
        self.outside.as_mut()?.push(OuterPlace { place: place.clone(), variable, root: root.clone() });
        Some(variable)
    }

    /// A bare name that is called is taken for a function's, so a captured closure is called as `(name)(..)`.
    pub(super) fn calls_captured_closure(&self, callee: &Syn) -> bool {
        self.outside.is_some() && matches!(callee, Syn::Paren(_)) && root(callee).is_some()
    }
}

fn root(place: &Syn) -> Option<&Ident> {
    match bare(place) {
        Syn::Path(path) if path.qself.is_none() && matches!(path_kind(path), PathKind::Function) => {
            path.path.get_ident()
        }
        Syn::Field(field) => root(&field.base),
        Syn::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => root(&unary.expr),
        _ => None,
    }
}

impl Body {
    /// The constants that may depend on the outer function's generics, which an item inside it cannot name.
    pub fn possibly_generic_constants(&self) -> Vec<ConstantId> {
        let mut compound = Vec::new();
        self.function.body.walk(&mut |expr| match &expr.kind {
            Kind::Index(base, _) | Kind::Subslice(base, _) | Kind::Field(base, _) => compound.push(base.type_var),
            Kind::Call(call) if matches!(&call.callee, Callee::Method(name, _) if SLICE_METHODS.iter().any(|known| name == known)) => {
                compound.push(call.arguments[0].type_var);
            }
            _ => {}
        });
        let constants = self.constants.iter().enumerate().filter(|(_, constant)| {
            let is_table =
                compound.contains(&constant.type_var) && syn::parse2::<Ident>(constant.value.clone()).is_ok();
            !is_table && may_name_generic(constant.value.clone())
        });
        constants.map(|(id, _)| ConstantId(id)).collect()
    }
}

/// A generic parameter has a capital, and starts its path.
fn may_name_generic(tokens: TokenStream) -> bool {
    let tokens = Vec::from_iter(tokens);
    let is_colon = |token: &TokenTree| matches!(token, TokenTree::Punct(colon) if colon.as_char() == ':');
    tokens.iter().enumerate().any(|(at, token)| match token {
        TokenTree::Group(group) => may_name_generic(group.stream()),
        TokenTree::Ident(name) => {
            let continues_path = matches!(&tokens[..at], [.., first, second] if is_colon(first) && is_colon(second));
            !continues_path && name.to_string().trim_start_matches('_').starts_with(char::is_uppercase)
        }
        _ => false,
    })
}
