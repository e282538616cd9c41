//! Patterns.

use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{ExprPath, Pat, RangeLimits, Type, parse_quote_spanned};

use super::call::{PathKind, path_kind};
use super::scope::without_self;
use super::tree::{Pattern, Selector, Shape, VariableId, VariantBinding};
use super::{Parser, last_name, same_binding};
use crate::c_name;

/// The state of one pattern's parse.
struct Bindings {
    variables: Vec<VariableId>,
    /// Only where the pattern may fail can a bare name be a constant or a variant.
    refutable: bool,
    borrows: bool,
    borrows_mutably: bool,
}

pub(super) fn split_type(pattern: &Pat) -> (&Pat, Option<&Type>) {
    match pattern {
        Pat::Type(typed) => (&typed.pat, Some(&typed.ty)),
        _ => (pattern, None),
    }
}

impl Parser<'_> {
    /// Also brings the pattern's variables into scope.
    pub(super) fn pattern(&mut self, pattern: &Pat, refutable: bool) -> Pattern {
        let mut bindings = Bindings { variables: Vec::new(), refutable, borrows: false, borrows_mutably: false };
        let shape = self.shape(pattern, &mut bindings);
        self.in_scope.extend(&bindings.variables);
        let mut tokens = pattern.clone();
        bindings.visit_pat_mut(&mut tokens);
        let mut binder = VariantBinder { parser: self, bound: Vec::new() };
        if refutable {
            binder.visit_pat_mut(&mut tokens);
        }
        let variants = binder.bound;
        let Bindings { variables, borrows, borrows_mutably, .. } = bindings;
        Pattern {
            shape,
            bindings: variables,
            borrows,
            borrows_mutably,
            variants,
            tokens: crate::witness::without_lifetimes(&tokens),
        }
    }

    fn shape(&mut self, pattern: &Pat, bindings: &mut Bindings) -> Shape {
        match pattern {
            Pat::Wild(_) => Shape::Any,
            Pat::Paren(paren) => self.shape(&paren.pat, bindings),
            Pat::Ident(name) if bindings.is_path(name) => {
                self.path_shape(&ExprPath { attrs: Vec::new(), qself: None, path: name.ident.clone().into() })
            }
            Pat::Ident(name) => {
                let variable = self.binding(name, bindings);
                // `ref x` is not the value itself, which a bare `Bind` promises.
                let inner = match &name.subpat {
                    Some((_, inner)) => Some(self.shape(inner, bindings)),
                    None => name.by_ref.map(|_| Shape::Any),
                };
                Shape::Bind(variable, inner.map(Box::new))
            }
            Pat::Path(path) => self.path_shape(path),
            Pat::Reference(reference) => Shape::Deref(Box::new(self.shape(&reference.pat, bindings))),
            Pat::Lit(literal) if !matches!(literal.lit, syn::Lit::ByteStr(_)) => {
                Shape::Tests(vec![("==", self.expr(&syn::Expr::Lit(literal.clone())))])
            }
            Pat::Range(range) => {
                let upper = if let RangeLimits::Closed(_) = range.limits { "<=" } else { "<" };
                let bounds = [(">=", &range.start), (upper, &range.end)];
                Shape::Tests(
                    bounds.into_iter().filter_map(|(test, bound)| Some((test, self.expr(bound.as_ref()?)))).collect(),
                )
            }
            Pat::Or(or) => Shape::Or(or.cases.iter().map(|case| self.shape(case, bindings)).collect()),
            Pat::Tuple(tuple) => Shape::Fields(None, self.positional(tuple.elems.iter(), bindings)),
            Pat::TupleStruct(tuple) => {
                Shape::Fields(Some(variant(&tuple.path)), self.positional(tuple.elems.iter(), bindings))
            }
            Pat::Struct(named) => {
                self.only_lint_attributes(named.fields.iter().flat_map(|field| &field.attrs));
                let fields = named.fields.iter();
                let fields = fields
                    .map(|field| (Selector::Named(c_name::field(&field.member)), self.shape(&field.pat, bindings)));
                Shape::Fields(Some(variant(&named.path)), fields.collect())
            }
            Pat::Slice(slice) => self.elements(slice, bindings),
            _ => {
                self.errors.at(pattern, "this kind of pattern cannot be used in a kernel");
                Shape::Any
            }
        }
    }

    /// The alternatives of an or-pattern share their variables.
    fn binding(&mut self, name: &syn::PatIdent, bindings: &mut Bindings) -> VariableId {
        bindings.borrows |= name.by_ref.is_some();
        bindings.borrows_mutably |= name.by_ref.is_some() && name.mutability.is_some();
        let known = bindings.variables.iter().find(|id| same_binding(&self.variables[id.0].ident, &name.ident));
        known.copied().unwrap_or_else(|| {
            let variable = self.declare(&name.ident, name.mutability.is_some());
            bindings.variables.push(variable);
            variable
        })
    }

    fn path_shape(&mut self, path: &ExprPath) -> Shape {
        match path_kind(path) {
            PathKind::Constructor => Shape::Fields(Some(variant(&path.path)), Vec::new()),
            _ => Shape::Tests(vec![("==", self.node(super::start(path), |parser| parser.named_constant(path)))]),
        }
    }

    fn positional<'p>(
        &mut self,
        parts: impl ExactSizeIterator<Item = &'p Pat>,
        bindings: &mut Bindings,
    ) -> Vec<(Selector, Shape)> {
        let (count, mut past_rest, mut fields) = (parts.len(), false, Vec::new());
        for (index, part) in parts.enumerate() {
            if let Pat::Rest(_) = part {
                past_rest = true;
                continue;
            }
            let selector =
                if past_rest { Selector::FromEnd(count - index) } else { Selector::Named(c_name::position(index)) };
            fields.push((selector, self.shape(part, bindings)));
        }
        fields
    }

    fn elements(&mut self, slice: &syn::PatSlice, bindings: &mut Bindings) -> Shape {
        let (mut before, mut rest, mut after) = (Vec::new(), None, Vec::new());
        for part in &slice.elems {
            match part {
                Pat::Rest(_) => rest = Some(None),
                Pat::Ident(name @ syn::PatIdent { subpat: Some((_, inner)), .. })
                    if matches!(**inner, Pat::Rest(_)) =>
                {
                    rest = Some(Some(self.binding(name, bindings)));
                }
                _ if rest.is_some() => after.push(self.shape(part, bindings)),
                _ => before.push(self.shape(part, bindings)),
            }
        }
        Shape::Elements { before, rest, after }
    }
}

fn variant(path: &syn::Path) -> String {
    c_name::stem(last_name(path))
}

impl Bindings {
    fn is_path(&self, name: &syn::PatIdent) -> bool {
        let plain = name.by_ref.is_none() && name.mutability.is_none() && name.subpat.is_none();
        self.refutable && plain && name.ident.to_string().starts_with(char::is_uppercase)
    }
}

/// Writes each binding as `name @ _`, which rustc refuses if the name is a constant after all.
impl VisitMut for Bindings {
    fn visit_pat_ident_mut(&mut self, name: &mut syn::PatIdent) {
        syn::visit_mut::visit_pat_ident_mut(self, name);
        name.ident = without_self(&name.ident);
        if name.subpat.is_none() && !self.is_path(name) {
            name.subpat = Some((Default::default(), parse_quote_spanned!(name.ident.span()=> _)));
        }
    }

    fn visit_field_pat_mut(&mut self, field: &mut syn::FieldPat) {
        field.colon_token = Some(Default::default());
        self.visit_pat_mut(&mut field.pat);
    }
}

/// Writes `name @` before each variant that is checked, which gives the witness its type.
struct VariantBinder<'p, 'a> {
    parser: &'p mut Parser<'a>,
    bound: Vec<VariantBinding>,
}

fn constructor(pattern: &Pat) -> Option<syn::Path> {
    let path = match pattern {
        Pat::TupleStruct(syn::PatTupleStruct { path, .. }) | Pat::Struct(syn::PatStruct { path, .. }) => {
            return Some(path.clone());
        }
        Pat::Path(path) => path.clone(),
        // Each binding has a subpattern by now.
        Pat::Ident(name) if name.subpat.is_none() => {
            ExprPath { attrs: Vec::new(), qself: None, path: name.ident.clone().into() }
        }
        _ => return None,
    };
    matches!(path_kind(&path), PathKind::Constructor).then_some(path.path)
}

impl VisitMut for VariantBinder<'_, '_> {
    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        let Pat::Or(or) = &*pattern else {
            syn::visit_mut::visit_pat_mut(self, pattern);
            let Some(path) = constructor(pattern) else { return };
            let span = last_name(&path).span();
            let type_var = self.parser.type_var(span);
            if self.parser.note_variant(&path, type_var) {
                let name = crate::hidden(&format!("cl_variant{}", type_var.0));
                *pattern = parse_quote_spanned!(span=> #name @ (#pattern));
                self.bound.push(VariantBinding::Variant(name, type_var));
            }
            return;
        };
        // Alternatives must all bind the same names, so the witness matches each again on its own.
        let (span, known) = (or.span(), self.bound.len());
        let name = crate::hidden(&format!("cl_variant{}", self.parser.type_var(span).0));
        for mut alternative in or.cases.iter().cloned() {
            let mut binder = VariantBinder { parser: self.parser, bound: Vec::new() };
            binder.visit_pat_mut(&mut alternative);
            if !binder.bound.is_empty() {
                let tokens = crate::witness::without_lifetimes(&alternative);
                self.bound.push(VariantBinding::Alternative(name.clone(), tokens, binder.bound));
            }
        }
        if self.bound.len() > known {
            *pattern = parse_quote_spanned!(span=> #name @ (#pattern));
        }
    }
}
