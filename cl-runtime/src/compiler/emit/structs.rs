//! The C structs for Rust's types. Each names all its padding: NVIDIA's compiler keeps a struct with any other in
//! memory, and a shared one must have the host's offsets.

use super::{Emitter, Name};
use crate::compiler::ir::{Field, Kind, Layout, Type, Variant};

impl Emitter<'_> {
    pub const fn define_type(&mut self, ty: &'static Type, name: Name) {
        let start = self.text.start();
        self.text.put("typedef struct {");
        let end = match ty.kind {
            Kind::Array(element, len) => {
                self.member(element, "", "at[");
                self.text.number(if len > 0 { len as u64 } else { 1 });
                self.text.put("];");
                Layout::of(ty).size
            }
            // Side by side rather than in a union, so that the driver can keep each field in a register.
            Kind::Enum { tag, mut variants } => {
                self.member(tag, "", "tag;");
                let mut end = tag.size;
                while let [Variant { name, fields, .. }, tail @ ..] = variants {
                    (end, variants) = (self.members(end, name, fields), tail);
                }
                end
            }
            _ if ty.shared_align.is_some() => self.members_as_on_host(ty),
            _ => self.members(0, "", ty.fields("")),
        };
        self.pad(end, Layout::of(ty).size);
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
    pub const fn member_name(&mut self, variant: &str, name: &str) {
        if !variant.is_empty() {
            self.text.put(variant);
            self.text.put("__");
        }
        self.text.put(name);
    }

    /// Takes and returns the offset that the members so far end at.
    const fn members(&mut self, mut end: usize, variant: &str, mut fields: &[Field]) -> usize {
        while let [field, tail @ ..] = fields {
            let Layout { size, align } = Layout::of(field.ty);
            self.pad(end, end.next_multiple_of(align));
            self.member(field.ty, variant, field.name);
            self.text.put(";");
            (end, fields) = (end.next_multiple_of(align) + size, tail);
        }
        end
    }

    /// In the host's order, whatever `repr` rustc chose.
    const fn members_as_on_host(&mut self, ty: &Type) -> usize {
        let mut end = 0;
        loop {
            let (mut next, mut rest): (Option<&Field>, _) = (None, ty.fields(""));
            while let [field, tail @ ..] = rest {
                if field.offset >= end && !matches!(next, Some(next) if next.offset < field.offset) {
                    next = Some(field);
                }
                rest = tail;
            }
            let Some(field) = next else { return end };
            self.pad(end, field.offset);
            end = self.members(field.offset, "", std::slice::from_ref(field));
        }
    }

    const fn pad(&mut self, from: usize, to: usize) {
        if from < to {
            self.text.put(" uchar cl_padding_");
            self.text.number(from as u64);
            self.text.put("[");
            self.text.number((to - from) as u64);
            self.text.put("];");
        }
    }
}
