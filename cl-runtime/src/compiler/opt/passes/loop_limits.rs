//! Stops loops after a fault. Rust would have ended there, so a loop must not run on for ever.
//!
//! A loop that the group goes through together ends the kernel for all of it at once, within some thousand passes. Any
//! other loop needs a test only where a work-item goes on after its fault. Neither does if it is proved to be short.

use rustc_hash::FxHashSet;

use super::defer::leave_with_zeros;
use crate::compiler::opt::bounds::Findings;
use crate::compiler::opt::ssa::{
    Copier, Instruction, Kernel, Kind, Label, Liveness, Pass, Ty, Value, any, rewrite_with, visit,
};

struct Limits<'f> {
    findings: &'f Findings,
    /// False with tensor cores, whose loops have no room for the test.
    stops_groups: bool,
    /// The block around the whole kernel.
    end: Label,
    /// The old loops that get a count of their passes, with that count in the pass being copied.
    counted: Vec<(Label, Value)>,
    /// The old loops that a work-item leaves alone, with the block that it goes to.
    abandoned: Vec<(Label, Option<Label>)>,
}

pub fn limit_loops(mut kernel: Kernel, findings: &Findings, stops_groups: bool) -> Kernel {
    let code = std::mem::take(&mut kernel.code);
    rewrite_with(kernel, &code, &Liveness::of(&code), |copier| {
        let end = copier.new.open_block();
        copier.copy_region(
            &mut Limits { findings, stops_groups, end, counted: Vec::new(), abandoned: Vec::new() },
            &copier.old.body,
        );
        copier.new.jump(end, &[]);
        copier.new.close_block();
    })
}

/// The innermost block that the loop leaves to.
fn exit_of(copier: &Copier, repeat: &Instruction, own: Label) -> Option<Label> {
    let (mut inner, mut exits) = (FxHashSet::from_iter([own]), Vec::new());
    visit(&repeat.body, &mut |instruction| match instruction.kind {
        Kind::Block(label) | Kind::Loop(label, _) => drop(inner.insert(label)),
        Kind::Jump(label) if !inner.contains(&label) && !copier.is_loop(label) => exits.push(label),
        _ => {}
    });
    exits.into_iter().max_by_key(|label| label.0)
}

impl Pass for Limits<'_> {
    fn instruction<'a>(&mut self, copier: &mut Copier<'a>, old: &'a Instruction) {
        if let Kind::Loop(label, _) = old.kind
            && !self.findings.needless.contains(&old.key())
        {
            if any(&old.body, &Instruction::is_collective) {
                self.counted.extend(self.stops_groups.then(|| (label, copier.new.integer(Ty::U32, -1))));
            } else if copier.new.kernel.defers_faults {
                self.abandoned.push((label, exit_of(copier, old, label)));
            }
        }
        copier.copy_instruction(self, old);
    }

    fn depart(&mut self, copier: &mut Copier, target: Label, values: &mut Vec<Value>) {
        if let Some((_, pass)) = self.counted.iter().find(|(label, _)| *label == target) {
            values.push(copier.new.plus(*pass, 1));
        }
        let Some(&(_, exit)) = self.abandoned.iter().find(|(label, _)| *label == target) else { return };
        // On the way back only, so that the loop's own test stays first.
        if copier.is_open(target) {
            let has_faulted = copier.new.emit(Kind::Faulted, &[], &[Ty::BOOL])[0];
            if copier.new.open_if(has_faulted) {
                exit.into_iter().for_each(|exit| leave_with_zeros(copier, exit));
                copier.new.jump(self.end, &[]);
                copier.new.close_if();
            }
        }
    }

    fn arrive(&mut self, copier: &mut Copier, target: Label, values: &mut Vec<Value>) {
        if let Some((_, pass)) = self.counted.iter_mut().find(|(label, _)| *label == target) {
            *pass = values.pop().expect("the count is the last parameter");
            let goes_on = copier.new.emit(Kind::Persists, &[*pass], &[Ty::BOOL])[0];
            let stops = copier.new.not(goes_on);
            copier.new.jump_if(stops, self.end, &[]);
        }
    }
}
