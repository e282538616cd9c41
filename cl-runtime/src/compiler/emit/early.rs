//! The copies that [`Early`] operands need.

use super::Emitter;
use crate::compiler::ir::{Early, Function};

impl Emitter<'_> {
    pub const fn declare_copy(&mut self, f: &Function, indent: &str, early: &Early) {
        let Some(ty) = f.copy_type(early) else { return };
        self.text.put(indent);
        self.declared(ty);
        self.text.put(" ");
        self.text.put(early.name);
        self.text.put(";\n");
    }

    /// The assignment to the copy, between two texts.
    pub const fn take_copy(&mut self, f: &Function, before: &str, early: &Early, after: &str) {
        let Some(ty) = f.copy_type(early) else { return };
        self.text.put(before);
        self.text.put(early.name);
        self.text.put(" = ");
        self.convert(f, &early.operand, ty, false);
        self.text.put(after);
    }
}
