//! Names of types, functions and support code, each defined when first named.

use super::hash::mix;
use super::items::Name;
use super::{Class, Field, Function, Kind, Linker, Slot, Snippet, Type, support};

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

    const fn define_type(&mut self, ty: &'static Type, name: Name) {
        let start = self.text.start();
        self.text.put("typedef struct {");
        match ty.kind {
            Kind::Array(element, len) => {
                self.member(element, "", "at[");
                self.text.number(if len > 0 { len as u64 } else { 1 });
                self.text.put("];");
            }
            // Side by side rather than in a union, so that the driver can keep each field in a register.
            Kind::Enum { tag, mut variants } => {
                self.member(tag, "", "tag;");
                while let [variant, tail @ ..] = variants {
                    self.members(variant.name, variant.fields);
                    variants = tail;
                }
            }
            Kind::Struct([]) => self.text.put(" uchar unused;"),
            _ if ty.shared_align.is_some() => self.members_as_on_host(ty),
            _ => self.members("", ty.fields("")),
        }
        self.text.put(" } ");
        self.name(name);
        self.text.put(";\n");
        if ty.shared_align.is_some() && matches!(ty.kind, Kind::Struct(_)) {
            self.text.put("typedef char cl_size_of_");
            self.name(name);
            self.text.put("[sizeof(");
            self.name(name);
            self.text.put(") == ");
            self.text.number(ty.size as u64);
            self.text.put(" ? 1 : -1];\n");
        }
        self.text.put("\n");
        self.text.finish(start);
    }

    const fn member(&mut self, ty: &'static Type, variant: &str, name: &str) {
        self.text.put(" ");
        self.type_name(ty);
        self.text.put(" ");
        self.member_name(variant, name);
    }

    /// `variant` is empty in a struct.
    pub(super) const fn member_name(&mut self, variant: &str, name: &str) {
        if !variant.is_empty() {
            self.text.put(variant);
            self.text.put("__");
        }
        self.text.put(name);
    }

    const fn members(&mut self, variant: &str, mut fields: &[Field]) {
        while let [field, tail @ ..] = fields {
            self.member(field.ty, variant, field.name);
            self.text.put(";");
            fields = tail;
        }
    }

    /// In the host's order and with its padding, whatever `repr` rustc chose.
    const fn members_as_on_host(&mut self, ty: &Type) {
        let mut end = 0;
        while end < ty.size {
            let (mut next, mut rest): (Option<&Field>, _) = (None, ty.fields(""));
            while let [field, tail @ ..] = rest {
                if field.offset >= end && !matches!(next, Some(next) if next.offset < field.offset) {
                    next = Some(field);
                }
                rest = tail;
            }
            let offset = if let Some(field) = next { field.offset } else { ty.size };
            if offset > end {
                self.text.put(" uchar cl_padding_");
                self.text.number(end as u64);
                self.text.put("[");
                self.text.number((offset - end) as u64);
                self.text.put("];");
            }
            let Some(field) = next else { return };
            self.members("", std::slice::from_ref(field));
            end = offset + field.ty.size;
        }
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
