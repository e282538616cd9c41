//! Puts barriers around each branch that decides which barrier comes next, for PoCL.
//!
//! PoCL runs the code between two barriers as a loop over the group. Where that code can end at several barriers, it
//! lets the first work-item choose for all. If a branch on which work-items differ lies in the same code, LLVM may fuse
//! the two branches, and PoCL 3.1 and 7.1 then send all work-items the way of the first: even into a store that a failed
//! check should skip. With this pass, code that can end at several barriers holds nothing but the deciding branch.
//!
//! PoCL 3.1 does the same to code that several barriers lead to, and to code that runs into a join or the kernel's end,
//! and can miscompile a loop with barriers unless it has one of its own before it. So those places get one too.

use rustc_hash::FxHashSet;

use super::votes::Branches;
use crate::compiler::opt::ssa::{
    Copier, Instruction, Kernel, Kind, Label, Liveness, Pass, Statement, any, rewrite_with,
};

struct Isolation {
    /// The keys of the branches that decide, of the blocks and loops around them, and of the jumps to those.
    deciding: FxHashSet<usize>,
    /// Whether a barrier is the latest instruction on every way here.
    is_after_barrier: bool,
    /// Whether a deciding branch, or the end of a block around one, is.
    is_after_branch: bool,
}

/// Unless `always`, a kernel in which the work-items differ at no branch stays as it is.
pub fn isolate_barrier_branches(mut kernel: Kernel, always: bool) -> Kernel {
    if !any(&kernel.code.body, &Instruction::is_collective) {
        return kernel;
    }
    let branches = Branches::of(&kernel);
    let mut deciding = FxHashSet::default();
    find_deciding(&kernel.code.body, &mut Vec::new(), &mut deciding);
    deciding.retain(|key| branches.taken_together.contains(key));
    if deciding.is_empty() || !(always || branches.any_varies || kernel.defers_faults) {
        return kernel;
    }
    let code = std::mem::take(&mut kernel.code);
    rewrite_with(kernel, &code, &Liveness::of(&code), |copier| {
        let mut isolation = Isolation { deciding, is_after_barrier: true, is_after_branch: false };
        copier.copy_region(&mut isolation, &copier.old.body);
        if !isolation.is_after_barrier && !copier.new.has_ended() {
            copier.new.emit(Kind::Barrier, &[], &[]);
        }
    })
}

/// Whether a branch decides which barrier comes next.
pub fn has_barrier_branches(kernel: &Kernel) -> bool {
    let mut deciding = FxHashSet::default();
    find_deciding(&kernel.code.body, &mut Vec::new(), &mut deciding);
    !deciding.is_empty()
}

/// `steering` has the open blocks and loops that hold a barrier, or a jump to such a one.
fn find_deciding(region: &[Statement], steering: &mut Vec<Label>, deciding: &mut FxHashSet<usize>) {
    for instruction in region.iter().filter_map(Statement::instruction) {
        if matches!(instruction.kind, Kind::Jump(label) if steering.contains(&label)) {
            deciding.insert(instruction.key());
        }
        let steers = |inner: &Instruction| inner.is_collective() || steering.iter().any(|label| inner.jumps_to(*label));
        if !any(&instruction.body, &steers) {
            continue;
        }
        let (depth, known) = (steering.len(), deciding.len());
        if let Kind::Block(label) | Kind::Loop(label, _) = instruction.kind {
            steering.push(label);
        }
        find_deciding(&instruction.body, steering, deciding);
        if matches!(instruction.kind, Kind::If) || deciding.len() > known {
            deciding.insert(instruction.key());
        }
        steering.truncate(depth);
    }
}

impl Pass for Isolation {
    fn instruction<'a>(&mut self, copier: &mut Copier<'a>, old: &'a Instruction) {
        let decides = self.deciding.contains(&old.key());
        let is_branch = decides && matches!(old.kind, Kind::If);
        // `Persists` has a deciding branch inside it.
        let wants_barrier = self.is_after_branch
            || is_branch
            || decides && matches!(old.kind, Kind::Jump(_))
            || matches!(old.kind, Kind::Persists);
        let is_barrier = matches!(old.kind, Kind::Barrier);
        if wants_barrier && !is_barrier && !self.is_after_barrier || decides && matches!(old.kind, Kind::Loop(..)) {
            copier.new.emit(Kind::Barrier, &[], &[]);
        }
        let only_opens = matches!(old.kind, Kind::Block(_));
        self.is_after_barrier = only_opens && (wants_barrier || self.is_after_barrier);
        self.is_after_branch = is_branch;
        copier.copy_instruction(self, old);
        (self.is_after_barrier, self.is_after_branch) = (is_barrier, decides);
    }
}
