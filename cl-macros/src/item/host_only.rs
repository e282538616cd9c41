//! Which items of a marked module stay host code.
//!
//! Whatever is marked must type-check for a device, even if no kernel calls it, and a macro sees no types. So this goes by
//! syntax and names: an item is for the host if it is outside the language, or names a host-only part of the standard
//! library, another crate, or another such item. A wrong guess either way is a compile error, never a wrong result.

use std::collections::{HashMap, HashSet};

use syn::visit::{self, Visit};
use syn::{Attribute, Ident, ImplItem, ImplItemFn, Item, ItemFn, ItemImpl, Path, TraitItem, Type, UseTree};

use super::bounds::counterpart;
use super::helper::{methods, owner_of};
use super::module::{is_left_alone, is_skip};
use super::signature::Function;
use super::standard_traits::is_for_the_host;
use crate::errors::Errors;
use crate::expand::{Known, Obstacle};
use crate::library_names::{is_host_method, is_host_name};
use crate::syntax::{self, Source, bare_type, last_name};
use crate::twin::{self, PRIMITIVES};

const STANDARD_CRATES: [&str; 3] = ["core", "std", "alloc"];
const OWN_ROOTS: [&str; 4] = ["crate", "self", "super", "$crate"];
/// The prelude's traits that have no counterpart on a device.
const PRELUDE_TRAITS: [&str; 8] = ["Clone", "Copy", "Extend", "FromIterator", "Send", "Sized", "Sync", "Unpin"];

const FORMATTING: &str = "Binary Debug Display Hash LowerExp LowerHex Octal UpperHex";
const DERIVED_METHODS: &str =
    "clamp clone cmp default eq from ge gt into le lt max min ne partial_cmp try_from try_into";

#[derive(Clone, Copy, PartialEq)]
pub enum TraitKind {
    /// A device has code for it, or will have.
    Marked,
    OfAnotherCrate,
    ForTheHost,
}

pub struct HostOnly<'a> {
    known: &'a Known,
    /// The types, traits and free functions that are for the host, and the names that are imported for it alone.
    names: HashSet<String>,
    /// The functions of the other types that are: each with its type, and whether it takes `self`.
    methods: HashSet<(String, String, bool)>,
    /// By an imported name, the first segment of its path.
    roots: HashMap<String, String>,
    /// The types and the modules that are defined here, and the methods of the inherent impls.
    defined: HashSet<String>,
    inherent: HashSet<(String, String)>,
    /// The functions of all impls and traits here, by their type or trait.
    members: HashSet<(String, String)>,
    /// The types that may have marked methods from elsewhere: through `Deref`, or by default from a trait.
    open_types: HashSet<String>,
}

fn all_items<'i>(items: &'i [Item], all: &mut Vec<&'i Item>) {
    for item in items {
        match item {
            Item::Mod(inner) if is_left_alone(&inner.attrs) => {}
            Item::Mod(syn::ItemMod { content: Some((_, inner)), .. }) => all_items(inner, all),
            _ => {}
        }
        all.push(item);
    }
}

fn type_name(ty: &Type) -> Option<String> {
    match bare_type(ty) {
        Type::Path(ty) => Some(last_name(&ty.path).to_string()),
        Type::Reference(reference) => type_name(&reference.elem),
        _ => None,
    }
}

impl<'a> HostOnly<'a> {
    pub fn among(items: &[Item], known: &'a Known) -> Self {
        let (names, methods, roots, defined, inherent, members, open_types) = Default::default();
        let (mut this, mut all) =
            (Self { known, names, methods, roots, defined, inherent, members, open_types }, Vec::new());
        all_items(items, &mut all);
        all.iter().for_each(|item| this.note_definition(item));
        for item in &all {
            if let Item::Use(import) = item {
                this.note_import(&import.tree, &mut Vec::new());
            }
        }
        all.iter().for_each(|item| this.note_members(item));
        loop {
            let before = this.names.len() + this.methods.len();
            all.iter().for_each(|item| this.judge(item));
            if this.names.len() + this.methods.len() == before {
                return this;
            }
        }
    }

    fn note_definition(&mut self, item: &Item) {
        match item {
            Item::Struct(syn::ItemStruct { ident, .. })
            | Item::Enum(syn::ItemEnum { ident, .. })
            | Item::Trait(syn::ItemTrait { ident, .. })
            | Item::Mod(syn::ItemMod { ident, .. }) => drop(self.defined.insert(ident.to_string())),
            Item::Impl(block) if block.trait_.is_none() => {
                let owner = type_name(&block.self_ty).unwrap_or_default();
                self.inherent.extend(methods(block).map(|method| (owner.clone(), method.sig.ident.to_string())));
            }
            _ => {}
        }
    }

    fn note_members(&mut self, item: &Item) {
        match item {
            Item::Trait(declaration) => {
                let functions = declaration
                    .items
                    .iter()
                    .filter_map(|item| if let TraitItem::Fn(own) = item { Some(own) } else { None });
                self.members.extend(functions.map(|own| (declaration.ident.to_string(), own.sig.ident.to_string())));
            }
            Item::Impl(block) => {
                let (owner, implemented) =
                    (type_name(&block.self_ty).unwrap_or_default(), block.trait_.as_ref().map(|(path, _)| path));
                let kind = implemented.map(|path| self.trait_kind(path));
                if kind != Some(TraitKind::ForTheHost) {
                    self.members.extend(methods(block).map(|method| (owner.clone(), method.sig.ident.to_string())));
                }
                self.open_types.extend((kind == Some(TraitKind::Marked)).then_some(owner));
            }
            _ => {}
        }
    }

    /// Whether a type of this module seems to have the function only from a trait of another crate.
    fn is_from_another_crate(&self, owner: &str, function: &str) -> bool {
        let imports_a_trait =
            |(name, root): (&String, &String)| name.starts_with(char::is_uppercase) && self.is_another_crate(root);
        self.defined.contains(owner)
            && function.starts_with(char::is_lowercase)
            && !self.open_types.contains(owner)
            && !DERIVED_METHODS.split(' ').any(|known| known == function)
            && !self.members.contains(&(owner.to_owned(), function.to_owned()))
            && self.roots.iter().any(imports_a_trait)
    }

    fn note_import(&mut self, tree: &UseTree, path: &mut Vec<String>) {
        let (last, name) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                self.note_import(&step.tree, path);
                return drop(path.pop());
            }
            UseTree::Group(group) => return group.items.iter().for_each(|tree| self.note_import(tree, path)),
            UseTree::Glob(_) => return,
            UseTree::Name(name) if name.ident == "self" => {
                (name.ident.to_string(), path.last().cloned().unwrap_or_default())
            }
            UseTree::Name(name) => (name.ident.to_string(), name.ident.to_string()),
            UseTree::Rename(rename) => (rename.ident.to_string(), rename.rename.to_string()),
        };
        let root = path.first().unwrap_or(&last).clone();
        let is_for_the_host =
            path.iter().chain([&last]).any(|name| self.is_host_name(name) && !twin::has_standard_functions(name));
        // Crates pass on the standard library's `Infallible`.
        if self.is_another_crate(&root) && last != "Infallible" || is_for_the_host {
            self.names.insert(name.clone());
        }
        self.roots.insert(name, root);
    }

    fn is_host_name(&self, name: &str) -> bool {
        is_host_name(name) && !self.defined.contains(name)
    }

    /// For the first segment of a longer path. A module that a glob brings in is taken for a crate too.
    fn is_another_crate(&self, root: &str) -> bool {
        let is_known =
            STANDARD_CRATES.iter().chain(&OWN_ROOTS).copied().chain(PRIMITIVES.split(' ')).any(|known| root == known);
        root.starts_with(char::is_lowercase)
            && !is_known
            && !self.defined.contains(root)
            && self.roots.get(root).is_none_or(|own| own == root)
            && !crate::is_known_crate(root)
    }

    fn judge(&mut self, item: &Item) {
        let (name, fits) = match item {
            Item::Fn(function) => {
                (&function.sig.ident, self.fits_function(function) || is_marked_by_hand(&function.attrs))
            }
            Item::Struct(data) => (&data.ident, self.fits(&data.attrs, |names| names.visit_item_struct(data))),
            Item::Enum(data) => (&data.ident, self.fits(&data.attrs, |names| names.visit_item_enum(data))),
            Item::Type(alias) => (&alias.ident, self.fits(&alias.attrs, |names| names.visit_type(&alias.ty))),
            Item::Const(constant) => (&constant.ident, self.fits(&[], |names| names.visit_type(&constant.ty))),
            Item::Static(global) => {
                let is_constant = matches!(global.mutability, syn::StaticMutability::None);
                (&global.ident, is_constant && self.fits(&[], |names| names.visit_type(&global.ty)))
            }
            Item::Union(data) => (&data.ident, false),
            Item::Trait(declaration) => {
                let bodies = declaration.items.iter().all(|item| match item {
                    TraitItem::Fn(syn::TraitItemFn { sig, default: Some(block), .. }) => {
                        self.fits_code(&[], sig, block, None)
                    }
                    _ => true,
                });
                (
                    &declaration.ident,
                    bodies && self.fits(&declaration.attrs, |names| names.visit_item_trait(declaration)),
                )
            }
            Item::Impl(block) => return self.judge_impl(block),
            _ => return,
        };
        self.names.extend((!fits).then(|| name.to_string()));
    }

    fn judge_impl(&mut self, block: &ItemImpl) {
        let owner = type_name(&block.self_ty).unwrap_or_default();
        let unfit = methods(block).filter(|method| !self.fits_method(block, method));
        let unfit = Vec::from_iter(
            unfit.map(|ImplItemFn { sig, .. }| (owner.clone(), sig.ident.to_string(), sig.receiver().is_some())),
        );
        let is_whole = unfit.is_empty() && self.fits_header(block) && !block.attrs.iter().any(is_skip);
        match block.trait_.as_ref().map(|(path, _)| last_name(path).to_string()) {
            Some(name) if name == "Drop" => self.names.extend(type_name(&block.self_ty)),
            // Each impl of a marked trait must be marked.
            Some(name) if !is_whole && block.trait_.iter().any(|(path, _)| self.is_own_trait(path)) => {
                self.names.insert(name);
            }
            None if self.fits_header(block) => self.methods.extend(unfit),
            Some(_)
                if self.owns(block)
                    && block.trait_.iter().any(|(path, _)| self.trait_kind(path) == TraitKind::OfAnotherCrate) =>
            {
                // The type's own method of that name would be the one called.
                let unfit =
                    unfit.into_iter().filter(|(_, name, _)| !self.inherent.contains(&(owner.clone(), name.clone())));
                let unfit = Vec::from_iter(unfit);
                self.methods.extend(unfit);
            }
            _ => {}
        }
    }

    fn fits(&self, attributes: &[Attribute], visit: impl FnOnce(&mut Names)) -> bool {
        let mut names = Names { host_only: self, owner: None, fits: !attributes.iter().any(is_skip) };
        visit(&mut names);
        names.fits
    }

    pub fn fits_name(&self, name: &Ident) -> bool {
        !self.names.contains(&name.to_string())
    }

    pub fn fits_function(&self, ItemFn { attrs, sig, block, .. }: &ItemFn) -> bool {
        self.fits_code(attrs, sig, block, None)
    }

    pub fn fits_method(&self, block: &ItemImpl, method: &ImplItemFn) -> bool {
        let owner = type_name(&block.self_ty).unwrap_or_default();
        let is_foreign =
            block.trait_.as_ref().is_some_and(|(path, _)| self.trait_kind(path) == TraitKind::OfAnotherCrate);
        // The type's own method hides the trait's, and has the twin of that name.
        let is_hidden = is_foreign && self.inherent.contains(&(owner, method.sig.ident.to_string()));
        !is_hidden && self.fits_header(block) && self.fits_code(&method.attrs, &method.sig, &method.block, Some(block))
    }

    pub fn fits_header(&self, block: &ItemImpl) -> bool {
        self.fits(&block.attrs, |names| {
            names.visit_generics(&block.generics);
            names.visit_type(&block.self_ty);
            block
                .trait_
                .iter()
                .flat_map(|(path, _)| path.segments.last())
                .for_each(|last| names.visit_path_arguments(&last.arguments));
            for item in &block.items {
                if let ImplItem::Type(associated) = item {
                    names.visit_type(&associated.ty);
                }
            }
        })
    }

    /// Whether the impl is of a trait without parameters, for a type that is defined here.
    pub fn owns(&self, block: &ItemImpl) -> bool {
        let is_plain =
            block.trait_.iter().flat_map(|(path, _)| &path.segments).all(|segment| segment.arguments.is_none());
        is_plain
            && matches!(bare_type(&block.self_ty), Type::Path(ty) if self.defined.contains(&last_name(&ty.path).to_string()))
    }

    /// A module that defines `Error` may implement `std::error::Error` too.
    fn is_own_trait(&self, path: &Path) -> bool {
        let first = path.segments[0].ident.to_string();
        let root = self.roots.get(&first).unwrap_or(&first);
        let is_foreign =
            path.segments.len() > 1 && (STANDARD_CRATES.contains(&root.as_str()) || self.is_another_crate(root));
        !is_foreign && self.defined.contains(&last_name(path).to_string())
    }

    pub fn trait_kind(&self, path: &Path) -> TraitKind {
        let (first, name) = (path.segments[0].ident.to_string(), last_name(path).to_string());
        let root = self.roots.get(&first).unwrap_or(&first);
        if self.is_own_trait(path) {
            if self.names.contains(&name) { TraitKind::ForTheHost } else { TraitKind::Marked }
        } else if is_for_the_host(&name) || PRELUDE_TRAITS.contains(&name.as_str()) {
            TraitKind::ForTheHost
        } else if counterpart(path).is_some() || super::deref::is_deref(path) {
            TraitKind::Marked
        } else if STANDARD_CRATES.contains(&root.as_str()) {
            TraitKind::ForTheHost
        } else if self.is_another_crate(root) || crate::is_known_crate(root) {
            TraitKind::OfAnotherCrate
        } else {
            TraitKind::Marked
        }
    }

    fn fits_code(
        &self,
        attributes: &[Attribute],
        signature: &syn::Signature,
        block: &syn::Block,
        owner: Option<&ItemImpl>,
    ) -> bool {
        let (mut known, function): (_, Item) =
            (self.known.clone(), syn::parse_quote!(#[allow(unused)] fn function() #block));
        // Under one choice of the conditions. What another choice adds must fit too.
        let block = loop {
            match known.expand(&function) {
                Ok(Item::Fn(expanded)) => break expanded.block,
                Err(Obstacle::Condition(condition)) => known = known.supposing(&condition, false),
                Err(Obstacle::Macro(path)) if let Some(more) = known.with_stand_in(&path) => known = more,
                _ => return false,
            }
        };
        let names_fit = self.fits(attributes, |names| {
            names.owner = owner.and_then(|block| type_name(&block.self_ty));
            names.visit_signature(signature);
            names.visit_block(&block);
        });
        names_fit
            && !is_left_alone(attributes)
            && signature.abi.is_none()
            && is_in_the_language(signature, &block, owner)
    }
}

fn is_marked_by_hand(attributes: &[Attribute]) -> bool {
    is_left_alone(attributes) && !attributes.iter().any(is_skip)
}

fn is_in_the_language(signature: &syn::Signature, block: &syn::Block, owner: Option<&ItemImpl>) -> bool {
    let (mut errors, mut owner) = (Errors::default(), owner.map(owner_of));
    if signature.receiver().is_some() && owner.is_none() {
        owner = Some(owner_of(&syn::parse_quote!(impl Owner {})));
    }
    let function = Function { attributes: &[], signature, block, owner: owner.as_ref() }.standalone(&mut errors);
    let own_name = owner.is_none().then_some(&function.name);
    let source =
        Source { own_name, parameters: &function.parameters, output: &function.output, block: &function.block };
    syntax::parse(&source, &mut Default::default(), &mut errors);
    !errors.any()
}

/// Looks for a name that is for the host.
struct Names<'h, 'a> {
    host_only: &'h HostOnly<'a>,
    /// What `Self` is.
    owner: Option<String>,
    fits: bool,
}

impl<'ast> Visit<'ast> for Names<'_, '_> {
    fn visit_path(&mut self, path: &'ast Path) {
        let (host_only, mut names) = (self.host_only, path.segments.iter().map(|segment| segment.ident.to_string()));
        let is_long = path.segments.len() > 1;
        if twin::is_standard_function(path) {
            return visit::visit_path(self, path);
        }
        self.fits &= !(is_long && host_only.is_another_crate(&path.segments[0].ident.to_string()));
        if let Some(owner) = path.segments.iter().nth_back(1).map(|owner| owner.ident.to_string()) {
            let owner = if owner == "Self" { self.owner.clone().unwrap_or_default() } else { owner };
            let name = last_name(path).to_string();
            self.fits &= !host_only.methods.iter().any(|(own, function, _)| (own, function) == (&owner, &name));
            self.fits &= !(owner.starts_with(char::is_uppercase) && host_only.is_from_another_crate(&owner, &name));
        }
        self.fits &= !names.any(|name| host_only.names.contains(&name) || host_only.is_host_name(&name));
        visit::visit_path(self, path);
    }

    /// A lowercase name that is not called is nearly always a variable.
    fn visit_expr_path(&mut self, path: &'ast syn::ExprPath) {
        if !path.path.get_ident().is_some_and(|name| name.to_string().starts_with(char::is_lowercase)) {
            visit::visit_expr_path(self, path);
        }
    }

    fn visit_expr_call(&mut self, call: &'ast syn::ExprCall) {
        if let syn::Expr::Path(callee) = &*call.func {
            self.visit_path(&callee.path);
        }
        visit::visit_expr_call(self, call);
    }

    fn visit_expr_method_call(&mut self, call: &'ast syn::ExprMethodCall) {
        let (host_only, name) = (self.host_only, call.method.to_string());
        let is_own =
            host_only.members.iter().any(|(owner, method)| *method == name && !host_only.names.contains(owner));
        self.fits &= !host_only.methods.iter().any(|(_, method, takes_self)| *takes_self && *method == name)
            && (is_own || !is_host_method(&name));
        if let (Some(owner), syn::Expr::Path(receiver)) = (&self.owner, syntax::bare(&call.receiver)) {
            self.fits &= !(receiver.path.is_ident("self") && host_only.is_from_another_crate(owner, &name));
        }
        visit::visit_expr_method_call(self, call);
    }

    fn visit_type(&mut self, ty: &'ast Type) {
        self.fits &= !matches!(ty, Type::Ptr(_) | Type::FnPtr(_) | Type::TraitObject(_));
        visit::visit_type(self, ty);
    }

    /// A bound such as `Debug` asks nothing of a device.
    fn visit_trait_bound(&mut self, bound: &'ast syn::TraitBound) {
        if !FORMATTING.split(' ').any(|name| last_name(&bound.path) == name) {
            visit::visit_trait_bound(self, bound);
        }
    }

    fn visit_attribute(&mut self, _: &'ast Attribute) {}

    fn visit_macro(&mut self, _: &'ast syn::Macro) {}
}
