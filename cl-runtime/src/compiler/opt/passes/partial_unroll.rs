//! Asks PoCL to unroll the small loops that sum floats, by a few passes.
//!
//! Such a loop cannot be vectorised, since that would reorder the sum, and PoCL unrolls no loop of unknown length by
//! itself. A pass is then a handful of instructions, and its speed varies by half with where they lie in a cache line.

use super::counted::Counted;
use crate::compiler::ir::Unroll;
use crate::compiler::opt::ssa::{Code, Copier, Instruction, Kernel, Kind, Pass, Statement, any, count, rewrite};

const PASSES: u32 = 4;
/// In a larger loop, the branch is a small part of a pass.
const MAX_STATEMENTS: usize = 20;

struct Hints;

pub fn unroll_small_sums(kernel: Kernel) -> Kernel {
    let code = &kernel.code;
    // PoCL is easily upset by loops beside barriers.
    let is_wanted =
        any(&code.body, &|inner| is_small_sum(code, inner)) && !any(&code.body, &Instruction::is_collective);
    if is_wanted { rewrite(kernel, &mut Hints) } else { kernel }
}

fn is_small_sum(code: &Code, repeat: &Instruction) -> bool {
    // The first instruction is the loop's test, and the last its jump back.
    let mut between = repeat.body.iter().filter_map(Statement::instruction).skip(1);
    matches!(repeat.kind, Kind::Loop(_, None))
        && count(&repeat.body) <= MAX_STATEMENTS
        && repeat.results.iter().any(|sum| code[*sum].ty.is_float() && code[*sum].ty.lanes == 1)
        && between.all(|inner| matches!(inner.kind, Kind::Load(_) | Kind::Jump(_)))
        && Counted::of(code, repeat).is_some()
}

impl Pass for Hints {
    fn instruction<'a>(&mut self, copier: &mut Copier<'a>, old: &'a Instruction) {
        match old.kind {
            Kind::Loop(label, _) if is_small_sum(copier.old, old) => {
                let first = copier.enter_loop(old, label);
                copier.copy_loop(self, old, first, Some(Unroll::By(PASSES)));
            }
            _ => copier.copy_instruction(self, old),
        }
    }
}
