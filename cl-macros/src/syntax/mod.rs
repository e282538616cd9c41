//! From syn's tree to [`tree`]'s: resolves names, removes sugar, and refuses what a device cannot run.

mod call;
mod constant;
mod control;
mod expr;
mod macros;
mod operator;
mod outside;
mod pattern;
mod print;
mod scope;
pub mod tree;
mod walk;

use proc_macro2::Span;
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{Attribute, Ident, Item, Lifetime, Pat, ReturnType, Stmt, Type, UseTree};

pub use call::{is_collective_method, is_local_method, type_argument};
pub use operator::{Operator, classify};
pub use outside::{OuterPlace, parse_closure};
pub use scope::same_binding;
use tree::{Body, Constant, Expr, Function, Kind, MacroUse, Target, TypeVar, Variable, VariableId, VariantUse};

use crate::c_name::Names;
use crate::errors::Errors;

struct Parser<'a> {
    errors: &'a mut Errors,
    names: &'a mut Names,
    /// A free function's own name, to catch the plainest recursion early.
    own_name: Option<&'a Ident>,
    variables: Vec<Variable>,
    constants: Vec<Constant>,
    type_vars: Vec<Span>,
    annotated: Vec<(TypeVar, Type)>,
    macros: Vec<MacroUse>,
    variants: Vec<VariantUse>,
    has_traits: bool,
    in_scope: Vec<VariableId>,
    items: Vec<Vec<Item>>,
    /// Whether the first of those are the body's `shared_items`.
    shares_items: bool,
    /// What a `break` can leave, innermost last, with its label and whether it is a loop.
    targets: Vec<(Target, Option<Lifetime>, bool)>,
    target_count: usize,
    group: Option<VariableId>,
    local_slices: usize,
    closure_depth: usize,
    /// In a `cl_closure!`, what it has captured so far.
    outside: Option<Vec<OuterPlace>>,
    in_macro: bool,
    /// Whether the function's result type is written as an `Option`.
    returns_option: bool,
    /// Counters that, compared before and after an expression, give its `acts` and `indexes`.
    actions: usize,
    indexings: usize,
}

/// A function's signature and body, with `self` already turned into an ordinary parameter.
pub struct Source<'a> {
    pub own_name: Option<&'a Ident>,
    pub parameters: &'a [(Pat, Type)],
    pub output: &'a ReturnType,
    pub block: &'a syn::Block,
}

pub fn parse(source: &Source, names: &mut Names, errors: &mut Errors) -> Body {
    let mut parser = Parser::new(source.own_name, names, errors);
    let mut parameters = Vec::new();
    for (pattern, ty) in source.parameters {
        let pattern = parser.pattern(pattern, false);
        if is_group(ty) {
            parser.group = pattern.name();
        }
        parameters.push(parser.parameter(pattern, Some(ty)));
    }
    let result = match source.output {
        ReturnType::Type(_, ty) if matches!(**ty, Type::Never(_)) => {
            let rt = crate::runtime(ty.span());
            parser.typed_type_var(&syn::parse_quote!(#rt::Never))
        }
        ReturnType::Type(_, ty) if has_impl_trait(ty) => parser.type_var(ty.span()),
        ReturnType::Type(_, ty) => parser.typed_type_var(ty),
        ReturnType::Default => parser.typed_type_var(&syn::parse_quote!(())),
    };
    parser.returns_option = matches!(source.output, ReturnType::Type(_, ty) if matches!(bare_type(ty), Type::Path(ty) if last_name(&ty.path) == "Option"));
    parser.shares_items =
        source.block.stmts.iter().any(|statement| matches!(statement, Stmt::Item(item) if is_type(item)));
    let mut body = parser.block_expr(source.block);
    let shared_items = match &mut body.kind {
        Kind::Block(_, block) if parser.shares_items => std::mem::take(&mut block.items),
        _ => Vec::new(),
    };
    Body { shared_items, ..parser.body(Function { parameters, result, body }) }
}

impl<'a> Parser<'a> {
    fn new(own_name: Option<&'a Ident>, names: &'a mut Names, errors: &'a mut Errors) -> Self {
        Self {
            errors,
            names,
            own_name,
            variables: Vec::new(),
            constants: Vec::new(),
            type_vars: Vec::new(),
            annotated: Vec::new(),
            macros: Vec::new(),
            variants: Vec::new(),
            has_traits: false,
            in_scope: Vec::new(),
            items: Vec::new(),
            shares_items: false,
            targets: Vec::new(),
            target_count: 0,
            group: None,
            local_slices: 0,
            closure_depth: 0,
            outside: None,
            in_macro: false,
            returns_option: false,
            actions: 0,
            indexings: 0,
        }
    }

    fn body(self, function: Function) -> Body {
        let Self { variables, constants, type_vars, annotated, macros, variants, has_traits, .. } = self;
        Body {
            function,
            variables,
            constants,
            type_vars,
            annotated,
            macros,
            variants,
            shared_items: Vec::new(),
            has_traits,
        }
    }

    fn type_var(&mut self, span: Span) -> TypeVar {
        self.type_vars.push(span);
        TypeVar(self.type_vars.len() - 1)
    }

    fn typed_type_var(&mut self, ty: &Type) -> TypeVar {
        let type_var = self.type_var(ty.span());
        self.annotate(type_var, ty);
        type_var
    }

    fn annotate(&mut self, type_var: TypeVar, ty: &Type) {
        self.annotated.push((type_var, ty.clone()));
    }

    fn parameter(&mut self, pattern: tree::Pattern, ty: Option<&Type>) -> (tree::Pattern, TypeVar) {
        let type_var = match pattern.name() {
            Some(variable) => self.variables[variable.0].type_var,
            None => self.type_var(pattern.tokens.span()),
        };
        if let Some(ty) = ty {
            self.type_vars[type_var.0] = ty.span();
            self.annotate(type_var, ty);
        }
        (pattern, type_var)
    }

    /// Builds a node, and notes what happened while its parts were parsed.
    fn node(&mut self, first: Span, parse: impl FnOnce(&mut Self) -> Kind) -> Expr {
        let before = (self.actions, self.indexings);
        let kind = parse(self);
        let type_var = match kind {
            Kind::Variable(variable) => self.variables[variable.0].type_var,
            Kind::Constant(constant) => self.constants[constant.0].type_var,
            _ => self.type_var(first),
        };
        if let Kind::Construct(construct) = &kind {
            self.note_variant(&construct.path, type_var);
        }
        if let Kind::Block(_, block) = &kind {
            self.has_traits |= block.items.iter().any(|item| matches!(item, Item::Use(_) | Item::Trait(_)));
        }
        Expr { kind, type_var, first, acts: self.actions > before.0, indexes: self.indexings > before.1 }
    }

    /// Has the constructor checked, unless its path goes through its type. Returns whether it will be.
    fn note_variant(&mut self, path: &syn::Path, type_var: TypeVar) -> bool {
        let owner = path.segments.iter().nth_back(1);
        // Had `Some` or `None` the other's name, its fields would not fit.
        let is_checked = !owner.is_some_and(|owner| owner.ident.to_string().starts_with(char::is_uppercase))
            && ["Some", "None"].iter().all(|name| last_name(path) != name)
            && path.leading_colon.is_none()
            && !crate::is_in_the_runtime()
            && !self.is_of_copied_type(last_name(path));
        if is_checked {
            self.variants.push(VariantUse { path: path.clone(), items: self.items_for_constants(), type_var });
        }
        is_checked
    }

    /// Whether the constructor may be of a type that an inner block declares, which is another type in each copy of that
    /// block's items. The import that could rename its variant is then among those items too.
    fn is_of_copied_type(&mut self, name: &Ident) -> bool {
        let items = self.items.iter().skip(usize::from(self.shares_items)).flatten();
        if !items.clone().any(is_type) {
            return false;
        }
        let is_renamed = items.clone().any(|item| matches!(item, Item::Use(import) if renames_to(&import.tree, name)));
        let is_variant = |item: &Item| matches!(item, Item::Enum(data) if data.variants.iter().any(|variant| variant.ident == *name));
        if is_renamed && items.clone().any(is_variant) {
            self.errors.at(
                name,
                format!(
                    "`{name}` is another variant under a new name here: in a kernel, write that variant's own name"
                ),
            );
        }
        is_renamed
            || items.clone().any(|item| match item {
                Item::Struct(syn::ItemStruct { ident, .. }) | Item::Type(syn::ItemType { ident, .. }) => ident == name,
                _ => is_variant(item),
            })
    }

    fn refuse(&mut self, tokens: impl ToTokens, message: impl std::fmt::Display) -> Kind {
        self.errors.at(tokens, message);
        Kind::Tuple(Vec::new())
    }

    /// Any other attribute could change the code behind this macro's back.
    fn only_lint_attributes<'t>(&mut self, attributes: impl IntoIterator<Item = &'t Attribute>) {
        for attribute in attributes {
            if attribute.path().is_ident("cfg") {
                self.errors.at(
                    attribute,
                    "`#[cfg]` cannot be used here: write `if cfg!(..)`, or put it on a statement of a marked function",
                );
            } else if attribute.path().is_ident("unroll") {
                self.errors.at(attribute, "`#[unroll]` belongs on a `for`, `while` or `loop`");
            } else if !is_lint(attribute)
                && !attribute.path().is_ident("doc")
                && attribute.path().segments[0].ident != "rustfmt"
            {
                self.errors.at(attribute, "this attribute cannot be used inside a kernel");
            }
        }
    }
}

fn is_type(item: &Item) -> bool {
    matches!(item, Item::Struct(_) | Item::Enum(_))
}

fn renames_to(import: &UseTree, name: &Ident) -> bool {
    match import {
        UseTree::Path(step) => renames_to(&step.tree, name),
        UseTree::Group(group) => group.items.iter().any(|import| renames_to(import, name)),
        UseTree::Rename(rename) => rename.rename == *name && rename.ident != *name,
        UseTree::Name(_) | UseTree::Glob(_) => false,
    }
}

pub fn is_lint(attribute: &Attribute) -> bool {
    ["allow", "warn", "deny", "forbid", "expect"].iter().any(|name| attribute.path().is_ident(name))
}

/// Without the parentheses, and the invisible ones that `macro_rules!` puts round `$t:ty`.
pub fn bare_type(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare_type(&group.elem),
        Type::Paren(paren) => bare_type(&paren.elem),
        _ => ty,
    }
}

pub fn bare(expr: &syn::Expr) -> &syn::Expr {
    match expr {
        syn::Expr::Group(group) => bare(&group.expr),
        syn::Expr::Paren(paren) => bare(&paren.expr),
        _ => expr,
    }
}

pub fn has_impl_trait(ty: &Type) -> bool {
    struct Finder(bool);
    impl syn::visit::Visit<'_> for Finder {
        fn visit_type_impl_trait(&mut self, _: &syn::TypeImplTrait) {
            self.0 = true;
        }
    }
    let mut finder = Finder(false);
    syn::visit::Visit::visit_type(&mut finder, ty);
    finder.0
}

pub fn is_group(ty: &Type) -> bool {
    matches!(bare_type(ty), Type::Path(ty) if last_name(&ty.path) == "Group")
}

pub fn last_name(path: &syn::Path) -> &Ident {
    &path.segments.last().expect("a path has a segment").ident
}

fn start(tokens: &impl ToTokens) -> Span {
    tokens.to_token_stream().into_iter().next().map_or_else(Span::call_site, |token| token.span())
}
