//! `println!` as `printf`.

use super::{Emitter, support};
use crate::compiler::ir::{Class, Function, Printed, Type};

impl Emitter<'_> {
    pub const fn print(&mut self, f: &Function, parts: &[Printed]) {
        self.text.put("if (!cl->faulted) printf(\"");
        let mut rest = parts;
        while let [part, tail @ ..] = rest {
            match *part {
                Printed::Text(text) => self.text.put(text),
                Printed::Value(ref value, None) => self.text.put(conversion(f.type_of(value).peeled()).0),
                Printed::Value(_, Some(digits)) => {
                    self.text.put("%.");
                    self.text.number(digits as u64);
                    self.text.put("f");
                }
            }
            rest = tail;
        }
        self.text.put("\"");
        rest = parts;
        while let [part, tail @ ..] = rest {
            if let Printed::Value(value, _) = part {
                let ty = f.type_of(value).peeled();
                self.text.put(", ");
                if let Some(Class::Bool) = ty.class() {
                    self.support(support::SPELL);
                }
                self.text.put(conversion(ty).1);
                self.read(f, f.peeled(value), true);
                self.text.put(conversion(ty).2);
            }
            rest = tail;
        }
        self.text.put(")");
    }
}

/// A `printf` conversion, and what goes before and after its argument.
pub const fn conversion(ty: &Type) -> (&'static str, &'static str, &'static str) {
    match ty.class() {
        Some(Class::Signed) => ("%ld", "(long)", ""),
        Some(Class::Unsigned) => ("%lu", "(ulong)", ""),
        Some(Class::Float) if ty.size == 4 => ("%.9g", "", ""),
        Some(Class::Float) => ("%.17g", "", ""),
        // `%s` takes only a literal. `%.0x` prints `f` for 15, and nothing for 0.
        _ => ("%.0x%c%c%c%c", "(", ")"),
    }
}
