//! Loop versioning, for a loop whose range comes from memory, such as a row of a sparse matrix.
//!
//! No guard can speak of such a range. So the kernel itself tries each index of the first and of the last pass, and if
//! those fit it enters one copy of the loop, and otherwise another. That gives the bounds the facts to clear the first.

use super::counted::{Counted, is_fixed};
use crate::compiler::ir::Unroll;
use crate::compiler::opt::ssa::{Code, Copier, Instruction, Kernel, Kind, Op, Pass, Statement, Value, any, rewrite};

/// The deepest condition that is tried ahead.
const DEPTH: u32 = 8;

struct Versioning;

/// Also says whether any loop was versioned.
pub fn version_loops(kernel: Kernel) -> (Kernel, bool) {
    let has_any = any(&kernel.code.body, &|inner| plan(&kernel.code, inner).is_some());
    (if has_any { rewrite(kernel, &mut Versioning) } else { kernel }, has_any)
}

/// The loop's range, and the conditions of its checks that can be tried ahead.
fn plan(code: &Code, repeat: &Instruction) -> Option<(Counted, Vec<Value>)> {
    let counted = Counted::with_checks(code, repeat)?;
    let checks =
        repeat.body.iter().filter_map(Statement::instruction).filter(|inner| matches!(inner.kind, Kind::Check(_)));
    let conditions = checks.map(|check| check.operands[0]);
    let conditions =
        Vec::from_iter(conditions.filter(|holds| is_arithmetic(code, repeat, counted.counter, *holds, DEPTH)));
    (!conditions.is_empty()).then_some((counted, conditions))
}

/// Whether the value is made by sums, products and a comparison, from the counter and from fixed values.
fn is_arithmetic(code: &Code, repeat: &Instruction, counter: Value, value: Value, depth: u32) -> bool {
    let def = &code[value];
    let is_allowed =
        matches!(def.op, Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Cast | Op::Lt | Op::Not | Op::Overflows(_));
    value == counter
        || is_fixed(code, repeat, value)
        || is_allowed
            && depth > 0
            && def.operands().iter().all(|operand| is_arithmetic(code, repeat, counter, *operand, depth - 1))
}

/// The value in the pass where the counter is `at`.
fn in_pass(copier: &mut Copier, repeat: &Instruction, counter: Value, at: Value, value: Value) -> Value {
    let def = copier.old[value];
    if value == counter || is_fixed(copier.old, repeat, value) {
        return if value == counter { at } else { copier.get(value) };
    }
    let operands = Vec::from_iter(def.operands().iter().map(|operand| in_pass(copier, repeat, counter, at, *operand)));
    copier.new.pure(def.op, def.ty, &operands)
}

impl Pass for Versioning {
    fn instruction<'a>(&mut self, copier: &mut Copier<'a>, old: &'a Instruction) {
        let (Kind::Loop(label, _), Some((counted, conditions))) = (&old.kind, plan(copier.old, old)) else {
            return copier.copy_instruction(self, old);
        };
        let checked = copier.new.open_block();
        let (has_passes, first, last) = counted.range(copier);
        copier.new.jump_unless(has_passes, checked);
        for (condition, at) in conditions.into_iter().flat_map(|condition| [(condition, first), (condition, last)]) {
            let holds = in_pass(copier, old, counted.counter, at, condition);
            copier.new.jump_unless(holds, checked);
        }
        if !copier.new.has_ended() {
            copier.copy_instruction(self, old);
        }
        if copier.new.close_block().is_some() {
            let first = copier.enter_loop(old, *label);
            copier.copy_loop(self, old, first, Some(Unroll::By(1)));
        }
    }
}
