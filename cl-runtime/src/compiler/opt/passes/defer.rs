//! Lets a work-item go on after a fault, on devices where it must still meet its group's barriers.
//!
//! All passes before this one take a failed check for the end of the work-item. So what it computes afterwards is
//! garbage, and this pass makes that harmless: it never divides by zero, and it skips each access to memory that is not
//! within its object whatever the checks say. `limit_loops` makes it end.

use std::rc::Rc;

use crate::compiler::opt::bounds::Findings;
use crate::compiler::opt::ssa::{
    Access, Call, Copier, Instruction, Kernel, Kind, Label, Op, Pass, Space, Ty, Value, last, rewrite,
};

#[derive(Default)]
struct Deferral {
    /// Where a work-item goes on after a failure in each open region.
    continuations: Vec<Continuation>,
}

#[derive(Clone, Copy)]
enum Continuation {
    OldBlock(Label),
    /// The block that this pass has put round a branch.
    NewBlock(Label),
}

pub fn defer_faults(mut kernel: Kernel) -> Kernel {
    kernel.defers_faults = true;
    rewrite(kernel, &mut Deferral::default())
}

/// Leaves an old block, with zeros for its results.
pub(super) fn leave_with_zeros(copier: &mut Copier, block: Label) {
    let zeros = Vec::from_iter(copier.kept(block).into_iter().map(|result| match copier.old[result].ty {
        Ty::BASE => copier.new.constant(Ty::BASE, 0),
        ty => copier.new.zero(ty),
    }));
    copier.new.jump(copier.label(block), &zeros);
}

impl Pass for Deferral {
    fn value(&mut self, copier: &mut Copier, old: Value) -> Value {
        let def = copier.old[old];
        if !matches!(def.op, Op::Div | Op::Rem) || !def.ty.is_integer() {
            return copier.copy_value(old);
        }
        let (dividend, divisor, new) = (copier.get(def.operands[0]), copier.get(def.operands[1]), &mut copier.new);
        let [least, minus_one, zero, one] = [def.ty.min(), -1, 0, 1].map(|number| new.integer(def.ty, number));
        let safe = if def.ty.is_signed() {
            let [is_zero, is_least, is_minus_one] =
                [(divisor, zero), (dividend, least), (divisor, minus_one)].map(|(a, b)| new.equal(a, b));
            let overflows = new.binary(Op::And, is_least, is_minus_one);
            let traps = new.binary(Op::Or, is_zero, overflows);
            new.select(traps, one, divisor)
        } else {
            new.binary(Op::Max, divisor, one)
        };
        new.binary(def.op, dividend, safe)
    }

    fn instruction<'a>(&mut self, copier: &mut Copier<'a>, old: &'a Instruction) {
        let ends_in_failure = |old: &Instruction| {
            let ends = std::iter::successors(last(&old.body), |end| last(&end.body));
            ends.last().is_some_and(|end| matches!(end.kind, Kind::Fail(_)))
        };
        match old.kind {
            Kind::Fail(fault) => {
                let (never, numbers) = (copier.new.boolean(false), copier.get_all(&old.operands));
                copier.new.check(fault, never, [numbers[0], numbers[1]]);
                match self.continuations.last() {
                    Some(Continuation::OldBlock(block)) => leave_with_zeros(copier, *block),
                    Some(Continuation::NewBlock(block)) => copier.new.jump(*block, &[]),
                    None => {}
                }
            }
            Kind::Block(label) => {
                self.continuations.push(Continuation::OldBlock(label));
                copier.copy_instruction(self, old);
                self.continuations.pop();
            }
            Kind::If | Kind::Loop(..)
                if ends_in_failure(old) && (matches!(old.kind, Kind::If) || self.continuations.is_empty()) =>
            {
                let after = copier.new.open_block();
                self.continuations.push(Continuation::NewBlock(after));
                copier.copy_instruction(self, old);
                self.continuations.pop();
                copier.new.jump(after, &[]);
                copier.new.close_block();
            }
            _ => copier.copy_instruction(self, old),
        }
    }
}

/// Marks the accesses that a work-item skips after a fault. Those include all its stores to buffers.
pub(super) fn guarded(copier: &Copier, findings: &Findings, old: &Instruction) -> Kind {
    let is_unsafe = !findings.needless.contains(&old.key());
    let space = || copier.old.base(old.operands[0]).map(|base| copier.new.kernel.objects[base.object()].space());
    match old.kind {
        Kind::Load(access) => Kind::Load(Access { is_guarded: is_unsafe, ..access }),
        Kind::Store(access) => {
            Kind::Store(Access { is_guarded: is_unsafe || space() == Some(Space::Global), ..access })
        }
        Kind::Call(ref call) => {
            let guarded = call.references.iter().filter(|at| !findings.valid_references.contains(&(old.key(), **at)));
            Kind::Call(Rc::new(Call { guarded: guarded.copied().collect(), ..Call::clone(call) }))
        }
        _ => old.kind.clone(),
    }
}
