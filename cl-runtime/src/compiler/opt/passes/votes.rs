//! Removes each vote on a value that is *uniform*: the same in all work-items of a group.
//!
//! A value varies if it is made from a work-item's id, from memory that can change, or from another varying value. It
//! also varies if it is the result of a block that work-items reach by different jumps, or in different passes of a
//! loop. That happens after a branch on a varying value, and lasts until the blocks that the branch jumps to end.

use rustc_hash::FxHashSet;

use crate::compiler::ir::Id;
use crate::compiler::opt::ssa::{Copier, Instruction, Kernel, Kind, Label, Op, Pass, Statement, Value, any, rewrite};

struct Uniformity<'k> {
    kernel: &'k Kernel,
    /// By value.
    varies: Vec<bool>,
    /// The open blocks and loops, outermost first.
    open: Vec<(Label, &'k [Value])>,
    /// The work-items go different ways until the open block or loop at this depth ends.
    split_until: Option<usize>,
    /// By label, whether some work-items leave the loop before others.
    is_left_apart: Vec<bool>,
    branches: Branches,
    has_changed: bool,
}

#[derive(Default)]
pub(super) struct Branches {
    /// The keys of the branches and jumps that the whole group takes or not as one, the loops that it enters together, and
    /// the blocks that it leaves together.
    pub taken_together: FxHashSet<usize>,
    /// Whether there are other branches.
    pub any_varies: bool,
}

impl Branches {
    pub fn of(kernel: &Kernel) -> Self {
        analyse(kernel).branches
    }
}

impl<'k> Uniformity<'k> {
    fn mark(&mut self, value: Value, varies: bool) {
        self.has_changed |= varies && !self.varies[value.index()];
        self.varies[value.index()] |= varies;
    }

    fn any_varies(&self, values: &[Value]) -> bool {
        values.iter().any(|value| self.varies[value.index()])
    }

    /// `is_apart` if only some of the group may be in the region.
    fn walk(&mut self, region: &'k [Statement], is_apart: bool) {
        for statement in region {
            match statement {
                Statement::Let(value) => self.mark(*value, self.any_varies(self.kernel.code[*value].operands())),
                Statement::Do(instruction) => self.instruction(instruction, is_apart),
            }
        }
    }

    fn instruction(&mut self, instruction: &'k Instruction, is_apart: bool) {
        let Instruction { operands, results, body, .. } = instruction;
        let varies = match &instruction.kind {
            Kind::If => {
                let is_apart = is_apart || self.any_varies(operands);
                if is_apart || self.split_until.is_some() {
                    self.branches.any_varies = true;
                } else {
                    self.branches.taken_together.insert(instruction.key());
                }
                return self.walk(body, is_apart);
            }
            Kind::Block(label) | Kind::Loop(label, _) => return self.construct(instruction, *label, is_apart),
            Kind::Jump(label) => {
                let depth = self.open.iter().rposition(|(open, _)| open == label).expect("an open label");
                // A split inside the target matters to it. One around it leaves out the same work-items from every jump.
                let is_split = is_apart || self.split_until.is_some();
                if is_split {
                    self.split_until = Some(self.split_until.map_or(depth, |until| until.min(depth)));
                } else {
                    self.branches.taken_together.insert(instruction.key());
                }
                for (result, value) in self.open[depth].1.iter().zip(operands) {
                    self.mark(*result, is_split || self.varies[value.index()]);
                }
                return;
            }
            Kind::Load(access) => {
                let object = self.kernel.code.base(operands[0]).map(|base| &self.kernel.objects[base.object()]);
                // After a fault a guarded load is skipped.
                access.is_guarded || !object.is_some_and(|object| object.is_read_only()) || self.any_varies(operands)
            }
            Kind::Call(call) => call.has_effects || self.any_varies(operands),
            Kind::Vote(_) | Kind::VoteOnCount(_) | Kind::Persists => false,
            _ => true,
        };
        results.iter().for_each(|result| self.mark(*result, varies));
    }

    fn construct(&mut self, instruction: &'k Instruction, label: Label, is_apart: bool) {
        let (depth, was_split) = (self.open.len(), self.split_until.is_some());
        self.open.push((label, &instruction.results));
        for (parameter, first) in instruction.results.iter().zip(&instruction.operands) {
            self.mark(*parameter, self.varies[first.index()]);
        }
        self.walk(&instruction.body, is_apart || self.is_left_apart[label.0]);
        if matches!(instruction.kind, Kind::Loop(..)) && self.split_until.is_some() {
            self.has_changed |= !std::mem::replace(&mut self.is_left_apart[label.0], true);
        }
        self.open.pop();
        self.split_until = self.split_until.filter(|until| *until < depth);
        let is_split = if let Kind::Loop(..) = instruction.kind { was_split } else { self.split_until.is_some() };
        self.branches.taken_together.extend((!is_apart && !is_split).then(|| instruction.key()));
    }
}

struct Removal(Vec<bool>);

fn is_vote(instruction: &Instruction) -> bool {
    matches!(instruction.kind, Kind::Vote(_) | Kind::VoteOnCount(_))
}

fn analyse(kernel: &Kernel) -> Uniformity<'_> {
    let mut analysis = Uniformity {
        kernel,
        varies: kernel.code.defs.iter().map(|def| matches!(def.op, Op::Id(Id::Global | Id::Local, _))).collect(),
        open: Vec::new(),
        split_until: None,
        is_left_apart: vec![false; kernel.code.labels],
        branches: Branches::default(),
        has_changed: true,
    };
    while std::mem::take(&mut analysis.has_changed) {
        analysis.branches = Branches::default();
        analysis.walk(&kernel.code.body, false);
    }
    analysis
}

/// By value, whether it varies.
pub fn varying(kernel: &Kernel) -> Vec<bool> {
    analyse(kernel).varies
}

pub fn may_fault_without_needless_votes(kernel: &Kernel) -> bool {
    let varies = varying(kernel);
    any(&kernel.code.body, &|inner| inner.may_fault() && (!is_vote(inner) || varies[inner.operands[0].index()]))
}

pub fn remove_votes(kernel: Kernel) -> Kernel {
    if !any(&kernel.code.body, &is_vote) {
        return kernel;
    }
    let mut pass = Removal(varying(&kernel));
    rewrite(kernel, &mut pass)
}

impl Pass for Removal {
    fn instruction<'a>(&mut self, copier: &mut Copier<'a>, old: &'a Instruction) {
        let result = match old.kind {
            Kind::Vote(_) if !self.0[old.operands[0].index()] => copier.get(old.operands[0]),
            Kind::VoteOnCount(_) if !self.0[old.operands[0].index()] => copier.new.boolean(true),
            _ => return copier.copy_instruction(self, old),
        };
        copier.set(old.results[0], result);
    }
}
