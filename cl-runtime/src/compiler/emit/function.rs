//! Whole C functions: a helper's header and body, and a kernel's parameters and prologue.

use super::statement::Nesting;
use super::{Emitter, Name, support};
use crate::compiler::ir::{
    Body, Form, Function, KernelParameter, Layout, Needs, Parameter, Piece, Type, in_argument, in_buffer,
};

/// Smaller values do not count as private memory. Compilers keep them in registers, and merge their copies.
const LEAST_COUNTED: usize = 1024;

impl Emitter<'_> {
    pub const fn helper(&mut self, f: &Function) {
        let template = f.template();
        let mut outlined = self.outlined;
        while let [id, tail @ ..] = outlined
            && *id != f.id
        {
            outlined = tail;
        }
        self.support(if outlined.is_empty() { support::INLINE } else { support::OUTLINE });
        self.text.put(" ");
        match template.result {
            Some(result) => self.type_name(f.ty(result)),
            None => self.text.put("void"),
        }
        self.text.put(" ");
        self.name(Name::of_function(f));
        self.text.put("(");
        let mut separator = "";
        if !matches!(template.form, Form::Pure) {
            self.support(support::STATE);
            self.text.put("* cl");
            separator = ", ";
        }
        if let Form::Closure = template.form {
            self.text.put(separator);
            self.support(support::REF);
            self.text.put(" cl_closure");
        }
        let mut rest = template.parameters;
        while let [Parameter { name, ty, .. }, tail @ ..] = rest {
            self.text.put(separator);
            self.declared(f.ty(*ty));
            self.text.put(" ");
            self.text.put(name);
            (separator, rest) = (", ", tail);
        }
        self.text.put(match template.form {
            Form::WithSite => ", uint cl_site) {\n",
            _ if separator.is_empty() => "void) {\n",
            _ => ") {\n",
        });
        if let Body::Intrinsic(_, text) | Body::Inline(text, _) = template.body {
            self.pieces(f, text);
        }
        if let Body::Statements(statements) | Body::Inline(_, statements) = template.body {
            self.statements(f, statements, Nesting::FUNCTION);
        }
        self.text.put("}\n\n");
    }

    const fn pieces(&mut self, f: &Function, mut pieces: &[Piece]) {
        while let [piece, tail @ ..] = pieces {
            pieces = tail;
            match *piece {
                Piece::Text(text) => self.text.put(text),
                Piece::Number(number) if number > i64::MAX as i128 => self.scalar_literal(Type::USIZE, number as u128),
                Piece::Number(number) => self.signed(number as i64, ""),
                Piece::Function(function) => self.function_name(function),
                Piece::Support(snippet) => self.support(snippet),
                Piece::Type(slot) => self.type_name(f.ty(slot)),
                Piece::Zero(slot) => self.zero(f.ty(slot)),
                Piece::Either(flag, first, second) => self.pieces(f, if flag { first } else { second }),
                Piece::Message(message) => self.message(message),
                Piece::Needs(needs) => self.needs = self.needs.and(needs),
            }
        }
    }

    /// The runtime binds the parameters in this order: a buffer's data, its length and its start, and its own after all.
    pub const fn kernel_function(&mut self, f: &Function) {
        let template = f.template();
        let Body::Kernel(kinds, statements) = template.body else { return };
        let takes_group = template.takes_group();
        self.text.put("__kernel CL_GROUP_ATTRIBUTE void ");
        self.text.put(template.name);
        self.text.put("_kernel(\n");
        let mut at = 0;
        while at < kinds.len() {
            self.kernel_parameter(f, &template.parameters[at], kinds[at]);
            at += 1;
        }
        self.reader_parameters(f);
        self.text.put("    ulong4 cl_launch, __global uint* cl_report, __global uint* cl_alarm\n");
        self.text.put(if takes_group { "#ifdef CL_TILE_MAPS\n    , __global uint4* cl_maps\n#endif\n" } else { "" });
        self.text.put(") {\n    cl_state cl_own = {cl_launch, cl_report, cl_alarm}, *cl = &cl_own;\n");
        self.text.put(support::STATICS_PROLOGUE);
        self.open_readers(f);
        self.text.put(if takes_group { support::ARENA_PROLOGUE } else { "" });
        self.text.put(if takes_group { support::GROUP_PROLOGUE } else { support::GRID_GUARD });
        at = 0;
        while at < kinds.len() {
            self.kernel_variable(f, &template.parameters[at], kinds[at]);
            at += 1;
        }
        self.statements(f, statements, Nesting::FUNCTION);
        self.text.put(if takes_group { "    return;\n}\n" } else { "}\n" });
    }

    const fn kernel_parameter(&mut self, f: &Function, parameter: &Parameter, kind: KernelParameter) {
        let (name, ty) = (parameter.name, f.ty(parameter.ty));
        match kind {
            KernelParameter::Group => {}
            KernelParameter::Value => {
                self.text.put("    ");
                self.type_name(in_argument(ty));
                self.text.put_all(&[" ", name, ",\n"]);
            }
            KernelParameter::Buffer { mutable, one_each, .. } => {
                self.text.put(if mutable { "    __global " } else { "    __global const " });
                self.type_name(in_buffer(ty.buffer_element()));
                // Across a barrier or a fence, other work-items do write what this one reads.
                let is_shared = f.template().takes_group() || self.needs.any_of(Needs::FENCES);
                self.text.put(if mutable && is_shared { "* " } else { "* restrict " });
                self.text.put_all(&[name, "__data,"]);
                if !one_each {
                    self.text.put_all(&[" ulong ", name, "__len,"]);
                }
                self.text.put_all(&[" CL_VIEW(", name, "__start)\n"]);
            }
        }
    }

    /// Declares the parameter's Rust value, unless that is the C parameter.
    const fn kernel_variable(&mut self, f: &Function, parameter: &Parameter, kind: KernelParameter) {
        let (name, ty) = (parameter.name, f.ty(parameter.ty));
        if let KernelParameter::Value = kind {
            return;
        }
        self.text.put("    ");
        self.type_name(ty);
        self.text.put_all(&[" ", name, " = "]);
        let KernelParameter::Buffer { one_each, .. } = kind else {
            self.zero(ty);
            return self.text.put(";\n");
        };
        self.support(support::GLOBAL);
        self.text.put_all(&["(", name, "__data, CL_START(", name, "__start)"]);
        if one_each {
            self.text.put(" + get_global_id(0) * sizeof");
            self.parenthesised_type(ty.buffer_element());
            self.text.put(", ");
            self.fixed_len(ty.buffer_element());
        } else {
            self.text.put_all(&[", ", name, "__len"]);
        }
        self.text.put(");\n");
    }

    /// The type of a variable or a parameter.
    pub const fn declared(&mut self, ty: &'static Type) {
        self.private_bytes = self.private_bytes.saturating_add(counted_bytes(ty));
        self.type_name(ty);
    }
}

/// The private memory that a value takes.
pub const fn counted_bytes(ty: &Type) -> usize {
    // Working out a layout is slow, and a reference is at most 7 times larger in C than on the host.
    let bytes = if ty.size >= LEAST_COUNTED / 7 { Layout::of(ty).size } else { 0 };
    if bytes >= LEAST_COUNTED { bytes } else { 0 }
}
