//! Straightens the control flow that iterators leave behind, so that their loops are counted loops.
//!
//! - *Jump threading.* Where `next` returns `None` and the caller then leaves its loop, the first jump goes straight there.
//!   So does a jump to a block that another jump follows.
//! - *Flattening.* A `filter` looks for its next item in a loop of its own, inside the caller's. The two become one loop
//!   with a branch.

use rustc_hash::{FxHashMap, FxHashSet};

use super::simulation::Simulation;
use crate::compiler::opt::ssa::{
    Code, Copier, Instruction, Kernel, Kind, Label, Liveness, Pass, Statement, Value, rewrite_with, visit,
};

#[derive(Default)]
struct Threading {
    /// By jump, its new target and the old values to pass.
    redirected: FxHashMap<usize, (Label, Vec<Value>)>,
    loops: FxHashSet<Label>,
    /// The loops that take in another, and those that are taken in.
    outer_loops: Vec<Label>,
    inner_loops: Vec<Label>,
    /// Parameters of the first, with the values that the second pass to them.
    handed_over: Vec<(Value, Value)>,
}

/// Also says whether anything has changed.
pub fn thread_jumps(mut kernel: Kernel) -> (Kernel, bool) {
    let mut pass = Threading::default();
    pass.find_threads(&kernel.code, &kernel.code.body);
    if pass.redirected.is_empty() {
        visit(&kernel.code.body, &mut |instruction| _ = pass.find_nest(&kernel.code, instruction));
    }
    if pass.redirected.is_empty() {
        return (kernel, false);
    }
    let code = std::mem::take(&mut kernel.code);
    let mut liveness = Liveness::of(&code);
    // An outer loop's parameter that was the same in each pass now gets the inner loop's values too.
    pass.handed_over.iter().for_each(|(parameter, value)| liveness.sources[parameter.index()].push(*value));
    (rewrite_with(kernel, &code, &liveness, |copier| copier.copy_region(&mut pass, &copier.old.body)), true)
}

fn jumps_to(region: &[Statement], label: Label) -> Vec<&Instruction> {
    let mut jumps = Vec::new();
    visit(region, &mut |inner| jumps.extend(inner.jumps_to(label).then_some(inner)));
    jumps
}

/// The values, with each of `old` replaced by its counterpart in `new`.
fn replaced(values: &[Value], old: &[Value], new: &[Value]) -> Vec<Value> {
    values.iter().map(|value| old.iter().position(|old| old == value).map_or(*value, |at| new[at])).collect()
}

fn uses(code: &Code, region: &[Statement], value: Value) -> usize {
    let in_statement = |statement: &Statement| match statement {
        Statement::Let(user) => code[*user].operands().iter().filter(|operand| **operand == value).count(),
        Statement::Do(user) => {
            user.operands.iter().filter(|operand| **operand == value).count() + uses(code, &user.body, value)
        }
    };
    region.iter().map(in_statement).sum()
}

impl Threading {
    fn find_threads(&mut self, code: &Code, region: &[Statement]) {
        for (at, instruction) in
            region.iter().enumerate().filter_map(|(at, statement)| Some((at, statement.instruction()?)))
        {
            self.loops.extend(if let Kind::Loop(label, _) = instruction.kind { Some(label) } else { None });
            self.find_threads(code, &instruction.body);
            self.find_thread(code, instruction, &region[at + 1..]);
        }
    }

    fn find_thread(&mut self, code: &Code, block: &Instruction, rest: &[Statement]) -> Option<()> {
        let Kind::Block(label) = &block.kind else { return None };
        let next = rest.iter().find_map(Statement::instruction)?;
        let (condition, onward) = match next.kind {
            Kind::If => (Some(next.operands[0]), next.body[0].instruction()?),
            _ => (None, next),
        };
        let is_computed_after =
            |value: &Value| rest.iter().any(|statement| matches!(statement, Statement::Let(late) if late == value));
        let (Kind::Jump(target), false) = (&onward.kind, onward.operands.iter().any(is_computed_after)) else {
            return None;
        };
        // A loop keeps its one latch.
        if self.loops.contains(target) {
            return None;
        }
        for jump in jumps_to(&block.body, *label) {
            let passed = |value| code.bits(jump.operands[block.results.iter().position(|result| *result == value)?]);
            if condition.is_none_or(|condition| Simulation::new(code, &passed).bits(condition) == Some(1)) {
                self.redirected
                    .insert(jump.key(), (*target, replaced(&onward.operands, &block.results, &jump.operands)));
            }
        }
        Some(())
    }

    /// The inner loop must come first in the outer one, and be the only user of the parameters that it starts from.
    fn find_nest(&mut self, code: &Code, outer: &Instruction) -> Option<()> {
        let Kind::Loop(outer_label, None) = outer.kind else { return None };
        let block = outer.body[0].instruction().filter(|block| matches!(block.kind, Kind::Block(_)))?;
        let inner = block.body[0].instruction()?;
        let Kind::Loop(inner_label, None) = inner.kind else { return None };
        let is_handed_over = |first: &Value| outer.results.contains(first) && uses(code, &outer.body, *first) == 1;
        if self.inner_loops.contains(&outer_label)
            || inner.operands.is_empty()
            || !inner.operands.iter().all(is_handed_over)
        {
            return None;
        }
        for latch in jumps_to(&inner.body, inner_label) {
            self.redirected
                .insert(latch.key(), (outer_label, replaced(&outer.results, &inner.operands, &latch.operands)));
            self.handed_over.extend(inner.operands.iter().copied().zip(latch.operands.iter().copied()));
        }
        self.outer_loops.push(outer_label);
        self.inner_loops.push(inner_label);
        Some(())
    }
}

impl Pass for Threading {
    fn instruction<'a>(&mut self, copier: &mut Copier<'a>, old: &'a Instruction) {
        match old.kind {
            Kind::Jump(_) if let Some((target, values)) = self.redirected.get(&old.key()) => {
                copier.jump(&mut (), *target, values)
            }
            Kind::Loop(label, _) if self.inner_loops.contains(&label) => {
                for (parameter, first) in
                    old.results.iter().zip(&old.operands).filter(|(parameter, _)| copier.liveness.is_live(**parameter))
                {
                    let first = copier.get(*first);
                    copier.set(*parameter, first);
                }
                copier.copy_region(self, &old.body);
            }
            // All ways back meet first, so that the loop keeps one latch.
            Kind::Loop(label, _) if self.outer_loops.contains(&label) => {
                let first = copier.enter_loop(old, label);
                let (again, parameters) = copier.new.open_loop(&first, None);
                copier.copy_pass(self, old, parameters).into_iter().for_each(|next| copier.new.jump(again, &next));
                copier.new.line = old.line;
                copier.new.close_loop();
            }
            _ => copier.copy_instruction(self, old),
        }
    }
}
