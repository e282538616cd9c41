//! Replaces each condition that the bounds have decided by its value. The builder then drops the check or the branch.

use crate::compiler::opt::bounds::Findings;
use crate::compiler::opt::ssa::{Copier, Instruction, Kernel, Kind, Pass, Value, rewrite};

struct Removal<'f>(&'f Findings);

pub fn remove_checks(kernel: Kernel, findings: &Findings) -> Kernel {
    rewrite(kernel, &mut Removal(findings))
}

impl Pass for Removal<'_> {
    fn value(&mut self, copier: &mut Copier, old: Value) -> Value {
        match self.0.decided.get(&old) {
            Some(holds) => copier.new.boolean(*holds),
            None if self.0.at_limit.contains(&old) => copier.get(copier.old[old].operands[1]),
            None => copier.copy_value(old),
        }
    }

    fn instruction<'a>(&mut self, copier: &mut Copier<'a>, old: &'a Instruction) {
        match old.kind {
            Kind::Check(_) | Kind::If if self.0.needless.contains(&old.key()) => {}
            _ => copier.copy_instruction(self, old),
        }
    }
}
