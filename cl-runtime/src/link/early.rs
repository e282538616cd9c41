//! Copies of what Rust reads through an operand without a `*`. It reads that before later operands can change it.

use super::{Expr, Function, Linker, Slot, Type};

/// An operand that a later one may write through. It gets a copy only if its use reads through a reference.
pub struct Early {
    /// The copy's name.
    pub name: &'static str,
    pub operand: Expr,
    pub usage: Usage,
}

pub enum Usage {
    /// As a value of this expression's type.
    Like(Expr),
    /// Of a callee, by its position.
    Argument(Slot, usize),
    ClosureArgument(Expr, usize),
    /// What its innermost reference leads to is sliced or called. `is_stable` if the operand itself cannot change.
    Referent {
        is_stable: bool,
    },
}

impl Function {
    /// `None` if it needs no copy.
    pub(super) const fn copy_type(&self, early: &Early) -> Option<&'static Type> {
        let from = self.type_of(&early.operand);
        let to = match early.usage {
            _ if from.depth() == 0 => return None,
            Usage::Like(ref model) => self.type_of(model),
            Usage::Argument(callee, position) => self.callee(callee).parameter(position),
            Usage::ClosureArgument(ref closure, position) => self.closure_of(closure).0.parameter(position),
            Usage::Referent { is_stable: true } => from.deref(from.depth() - 1),
            Usage::Referent { is_stable: false } => return Some(from.deref(from.depth() - 1)),
        };
        if from.depth() > to.depth() { Some(to) } else { None }
    }
}

impl Linker<'_> {
    pub(super) const fn declare_copy(&mut self, f: &Function, indent: &str, early: &Early) {
        let Some(ty) = f.copy_type(early) else { return };
        self.text.put(indent);
        self.declared(ty);
        self.text.put(" ");
        self.text.put(early.name);
        self.text.put(";\n");
    }

    /// The assignment to the copy, between two texts.
    pub(super) const fn take_copy(&mut self, f: &Function, before: &str, early: &Early, after: &str) {
        let Some(ty) = f.copy_type(early) else { return };
        self.text.put(before);
        self.text.put(early.name);
        self.text.put(" = ");
        self.convert(f, &early.operand, ty, false);
        self.text.put(after);
    }
}
