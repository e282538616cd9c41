//! Constants as C: literals, and tables in constant memory.

use super::{Emitter, Name};
use crate::compiler::ir::{Constant, Kind, Memory};

/// OpenCL promises 64 KiB of constant memory, and a driver's own functions take some.
const MOST_BYTES: usize = 60 << 10;

impl Emitter<'_> {
    /// Scalars and enums are spelled out where they are used; the rest is read from constant memory.
    pub const fn constant_value(&mut self, constant: &Constant) {
        let memory = constant.memory();
        match constant.ty.kind {
            Kind::Scalar { .. } => self.scalar_literal(constant.ty, memory.bits()),
            Kind::Enum { .. } | Kind::Reference { .. } => {
                self.parenthesised_type(constant.ty);
                self.initialiser(memory, constant.name);
            }
            _ => {
                self.table(Name::of_constant(constant), memory, 1);
                self.text.put("[0]");
            }
        }
    }

    /// Names an array of `len` values in constant memory.
    pub const fn table(&mut self, name: Name, first: Memory, len: usize) {
        if self.claim(name) {
            self.constant_bytes += len * first.ty.size;
            assert!(
                self.constant_bytes <= MOST_BYTES,
                "a kernel's constants are at most 60 KiB: pass a large table in a buffer"
            );
            let start = self.text.start();
            self.text.put("__constant ");
            self.type_name(first.ty);
            self.text.put(" ");
            self.name(name);
            self.text.put("[");
            self.text.number(if len > 0 { len as u64 } else { 1 });
            self.text.put("] = {");
            self.initialisers(first, len, name.stem);
            self.text.put("};\n\n");
            self.text.finish(start);
        }
        self.name(name);
    }

    const fn initialisers(&mut self, first: Memory, len: usize, name: &'static str) {
        let mut index = 0;
        while index < len {
            if index > 0 {
                self.text.put(if index % 8 == 0 { ",\n    " } else { ", " });
            }
            self.initialiser(if index == 0 { first } else { first.part(first.ty, index * first.ty.size) }, name);
            index += 1;
        }
    }

    const fn initialiser(&mut self, memory: Memory, name: &'static str) {
        match memory.ty.kind {
            Kind::Scalar { .. } => return self.scalar_initialiser(memory.ty, memory.bits()),
            Kind::Array(element, len) => {
                self.text.put("{{");
                self.initialisers(memory.part(element, 0), len, name);
                self.text.put("}");
            }
            Kind::Vector(lane, lanes) => {
                self.text.put("{");
                self.initialisers(memory.part(lane, 0), lanes, name);
            }
            Kind::Reference { target, .. } => {
                let (first, len) = memory.pointee();
                self.text.put("{.is_constant = 1, .valid = 1, .in_constant = (__constant char*)");
                self.table(Name::of_pointee(memory, name), first, len);
                self.text.put(", .len = ");
                self.text.number(if let Some(len) = target.fixed_len() { len } else { len } as u64);
            }
            _ => {
                self.text.put("{");
                let (mut variant, mut rest) = ("", memory.fields());
                if let Kind::Enum { tag, .. } = memory.ty.kind {
                    variant = memory.variant().name;
                    self.scalar_literal(tag, memory.variant().discriminant as u128);
                    self.text.put(if rest.is_empty() { "" } else { ", " });
                }
                while let [field, tail @ ..] = rest {
                    self.text.put(".");
                    self.member_name(variant, field.name);
                    self.text.put(" = ");
                    self.initialiser(memory.part(field.ty, field.offset), name);
                    self.text.put(if tail.is_empty() { "" } else { ", " });
                    rest = tail;
                }
            }
        }
        self.text.put("}");
    }
}
