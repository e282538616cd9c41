//! Names of types, functions and support code, each defined when first named.

use super::hash::mix;
use super::items::Name;
use super::{Class, Function, Kind, Linker, Slot, Snippet, Type, support};

impl Linker<'_> {
    pub(super) const fn require(&mut self, caller: &Function, snippet: &'static Snippet) {
        if self.items.get(snippet.id).is_some() {
            return;
        }
        self.items.insert(snippet.id, 0);
        let mut rest = snippet.needs;
        while let [needed, tail @ ..] = rest {
            self.require(caller, needed);
            rest = tail;
        }
        let start = self.text.start();
        self.pieces(caller, snippet.text);
        self.text.put("\n");
        self.text.finish(start);
    }

    pub(super) const fn support(&mut self, snippet: &'static Snippet) {
        self.require(support::NO_FUNCTION, snippet);
        self.text.put(snippet.name);
    }

    pub(super) const fn function_name(&mut self, function: &Function) {
        if self.claim(function.c_name()) {
            self.define_function(function);
        }
        self.name(function.c_name());
    }

    const fn define_function(&mut self, function: &Function) {
        self.define_dependencies(function);
        let start = self.text.start();
        self.pieces(function, function.parts.template.text);
        self.text.put("\n");
        self.text.finish(start);
    }

    /// They would also be defined when first named, but constant evaluation has only 128 frames.
    pub(super) const fn define_dependencies(&mut self, function: &Function) {
        let (mut turn, slots) = (0, function.slots() as u32);
        while turn < 2 * slots {
            if let Some(needed) = function.dependency((turn % slots) as Slot, turn < slots)
                && self.claim(needed.c_name())
            {
                self.define_function(needed);
            }
            turn += 1;
        }
    }

    pub(super) const fn parenthesised_type(&mut self, ty: &'static Type) {
        self.text.put("(");
        self.type_name(ty);
        self.text.put(")");
    }

    pub(super) const fn type_name(&mut self, ty: &'static Type) {
        let qualifier = match ty.kind {
            Kind::Scalar { class: Class::Bool, .. } => return self.support(support::BOOLEAN),
            Kind::Scalar { .. } if ty.is_wide() => return self.support(support::WIDE),
            Kind::Scalar { c_name, .. } => return self.text.put(c_name),
            Kind::Reference { .. } | Kind::Slice(_) => return self.support(support::REF),
            Kind::Never => return self.type_name(Type::UNIT),
            Kind::Closure { captures, .. } => return self.type_name(captures),
            Kind::Vector(lane, lanes) => {
                self.type_name(lane);
                return self.text.number(lanes as u64);
            }
            Kind::Array(element, _) => element.name,
            Kind::Struct(_) | Kind::Enum { .. } => "",
        };
        let name = Name { id: ty.id, stem: ty.name, qualifier };
        if self.claim(name) {
            self.define_type(ty, name);
        }
        self.name(name);
    }

    /// Names the function that loads, or stores, a `ty` through a `cl_ref`.
    pub(super) const fn accessor(&mut self, ty: &'static Type, store: bool) {
        let ty = if let Kind::Reference { .. } = ty.kind { const { &Type::reference(Type::UNIT, false) } } else { ty };
        let name =
            Name { id: mix(ty.id, store as u64), stem: if store { "store" } else { "load" }, qualifier: ty.name };
        if self.claim(name) {
            let start = self.text.start();
            self.support(if store { support::DEFINE_STORE } else { support::DEFINE_LOAD });
            self.text.put("(");
            self.name(name);
            self.text.put(", ");
            self.type_name(ty);
            if !store {
                self.text.put(", (");
                self.zero(ty);
                self.text.put(")");
            }
            self.text.put(")\n\n");
            self.text.finish(start);
        }
        self.name(name);
    }
}
