//! Names of types, functions and support code, each defined when first named.

use super::Name;
use super::{Emitter, support};
use crate::compiler::ir::hash::mix;
use crate::compiler::ir::{Class, Function, Kind, Needs, Slot, Snippet, Type};

impl Emitter<'_> {
    /// Puts the snippet in the program, unless it is there.
    pub const fn require(&mut self, snippet: &'static Snippet) {
        if self.items.get(snippet.id).is_some() {
            return;
        }
        self.items.insert(snippet.id, 0);
        self.needs = self.needs.and(snippet.needs);
        let (mut uses, mut messages) = (snippet.uses, snippet.messages);
        while let [used, tail @ ..] = uses {
            self.require(used);
            uses = tail;
        }
        let start = self.text.start();
        while let [(name, message), tail @ ..] = messages {
            self.text.put("#define ");
            self.text.put(name);
            self.text.put(" ");
            self.message(message);
            self.text.put("\n");
            messages = tail;
        }
        self.text.put(snippet.text);
        self.text.put("\n");
        self.text.finish(start);
    }

    pub const fn support(&mut self, snippet: &'static Snippet) {
        self.require(snippet);
        self.text.put(snippet.name);
    }

    pub const fn function_name(&mut self, function: &Function) {
        if self.claim(Name::of_function(function)) {
            self.define_function(function);
        }
        self.name(Name::of_function(function));
    }

    const fn define_function(&mut self, function: &Function) {
        self.define_dependencies(function);
        let start = self.text.start();
        let outer = self.open_local_frame(function);
        self.helper(function);
        self.close_local_frame(function, outer);
        self.text.finish(start);
    }

    /// They would also be defined when first named, but constant evaluation has only 128 frames.
    pub const fn define_dependencies(&mut self, function: &Function) {
        let (mut turn, slots) = (0, function.slots() as u32);
        while turn < 2 * slots {
            if let Some(needed) = function.dependency((turn % slots) as Slot, turn < slots)
                && self.claim(Name::of_function(needed))
            {
                self.define_function(needed);
            }
            turn += 1;
        }
    }

    pub const fn parenthesised_type(&mut self, ty: &'static Type) {
        self.text.put("(");
        self.type_name(ty);
        self.text.put(")");
    }

    pub const fn note_use_of(&mut self, scalar: &Type) {
        if let Type { kind: Kind::Scalar { class: Class::Float, .. }, size: 8, .. } = scalar {
            self.needs = self.needs.and(Needs::F64);
        }
    }

    pub const fn type_name(&mut self, ty: &'static Type) {
        let qualifier = match ty.kind {
            Kind::Scalar { class: Class::Bool, .. } => return self.support(support::BOOLEAN),
            Kind::Scalar { .. } if ty.is_wide() => return self.support(support::WIDE),
            Kind::Scalar { c_name, .. } => {
                self.note_use_of(ty);
                return self.text.put(c_name);
            }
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
    pub const fn accessor(&mut self, ty: &'static Type, store: bool) {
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
