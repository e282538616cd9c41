//! Takes the checks' branches out of a loop that only reads, such as `sum += values[k] * x[columns[k]]`.
//!
//! A branch between two loads makes a GPU wait for each in turn, and keeps a driver from unrolling. So one copy of the
//! loop clamps each index that may be bad, and only notes whether all checks held. If they did not, the loop runs again
//! as it was written, and faults where Rust would. A CPU predicts those branches, and gains nothing from this.

use rustc_hash::FxHashSet;

use super::counted::Counted;
use crate::compiler::ir::{Type, Unroll};
use crate::compiler::opt::bounds::{Findings, Prover, Question};
use crate::compiler::opt::ssa::{
    Access, Address, Copier, Instruction, Kernel, Kind, Label, Op, Origin, Pass, Statement, Ty, Value, rewrite, size,
    visit,
};

/// A longer loop is not run on speculation, since Rust may have panicked in its first pass.
const MAX_PASSES: i128 = 1 << 16;

struct Speculation {
    loops: FxHashSet<usize>,
    findings: Findings,
    open: Option<Open>,
}

/// The copy that is being made.
struct Open {
    /// The loop's own labels.
    inner: FxHashSet<Label>,
    all_held: Address,
    replay: Label,
}

/// Also says whether any loop was changed. If so, it has new variables to promote.
pub fn speculate(kernel: Kernel, prover: &mut Prover) -> (Kernel, bool) {
    let mut loops = FxHashSet::default();
    visit(&kernel.code.body, &mut |inner| {
        if Counted::with_checks(&kernel.code, inner).is_some() && only_reads(&kernel, prover, &inner.body) {
            loops.insert(inner.key());
        }
    });
    if loops.is_empty() {
        return (kernel, false);
    }
    let findings = prover.analyse(&kernel, Question::Speculation(&loops));
    (rewrite(kernel, &mut Speculation { loops, findings, open: None }), true)
}

/// Whether the region is harmless on any values, once its indices are clamped.
fn only_reads(kernel: &Kernel, prover: &mut Prover, region: &[Statement]) -> bool {
    let code = &kernel.code;
    region.iter().all(|statement| match statement {
        Statement::Let(value) => match code[*value] {
            def if def.ty.is_integer() && matches!(def.op, Op::Div | Op::Rem) => {
                code.number(def.operands[1]).is_some_and(|by| by > 0)
            }
            def => !matches!(def.op, Op::Apply(_)) || def.operands().iter().any(|operand| code[*operand].ty.is_float()),
        },
        Statement::Do(inner) => match inner.kind {
            Kind::Load(_) => code.base(inner.operands[0]).zip(code.accessed(inner)).is_some_and(|(base, ty)| {
                let (object, end) = (kernel.objects[base.object()], base.byte() + ty.size());
                match object.origin {
                    Origin::Buffer { len, .. } => prover.is_at_least(len, end.div_ceil(size(object.ty))),
                    _ => object.bytes() >= Some(end),
                }
            }),
            Kind::Check(_) | Kind::If | Kind::Block(_) | Kind::Jump(_) => only_reads(kernel, prover, &inner.body),
            _ => false,
        },
    })
}

/// The greatest offset at which a load stays inside its object.
fn last_offset(copier: &mut Copier, load: &Instruction) -> Option<Value> {
    let (base, ty, new) = (copier.old.base(load.operands[0])?, copier.old.accessed(load)?, &mut copier.new);
    let (object, unit) = (new.kernel.objects[base.object()], usize::from(ty.bytes));
    let lanes = match object.origin {
        Origin::Buffer { len, .. } => {
            let (len, each) =
                (new.pure(Op::Input(len), Ty::U64, &[]), new.constant(Ty::U64, (size(object.ty) / unit) as u64));
            new.binary(Op::Mul, len, each)
        }
        _ => new.constant(Ty::U64, (object.bytes()? / unit) as u64),
    };
    Some(new.plus(lanes, -((base.byte() + ty.size()).div_ceil(unit) as i128)))
}

impl Speculation {
    fn copy_twice<'a>(&mut self, copier: &mut Copier<'a>, old: &'a Instruction, label: Label, counted: &Counted) {
        let replay = copier.new.open_block();
        let (_, first, last) = counted.range(copier);
        let [first, last] = [first, last].map(|counter| copier.new.cast(Ty::U64, counter));
        let (distance, most) = (copier.new.binary(Op::Sub, last, first), copier.new.integer(Ty::U64, MAX_PASSES));
        let is_short = copier.new.less(distance, most);
        copier.new.jump_unless(is_short, replay);
        if !copier.new.has_ended() {
            let (all_held, so_far) =
                (copier.new.allocate("all_held", Type::BOOL, Origin::Variable), copier.new.boolean(true));
            copier.new.store(all_held, so_far, Access::PLAIN);
            let mut inner = FxHashSet::from_iter([label]);
            visit(&old.body, &mut |block| {
                inner.extend(if let Kind::Block(label) = block.kind { Some(label) } else { None })
            });
            self.open = Some(Open { inner, all_held, replay });
            copier.copy_instruction(self, old);
            self.open = None;
        }
        if copier.new.close_block().is_some() {
            let first = copier.enter_loop(old, label);
            copier.copy_loop(self, old, first, Some(Unroll::By(1)));
        }
    }
}

impl Pass for Speculation {
    fn instruction<'a>(&mut self, copier: &mut Copier<'a>, old: &'a Instruction) {
        match (&old.kind, &self.open) {
            (Kind::Loop(label, _), None) if self.loops.contains(&old.key()) => {
                let counted = Counted::with_checks(copier.old, old).expect("it was counted before");
                self.copy_twice(copier, old, *label, &counted);
            }
            (Kind::Check(_), Some(Open { all_held, .. })) => {
                let (so_far, holds) =
                    (copier.new.load(Ty::BOOL, *all_held, Access::PLAIN), copier.get(old.operands[0]));
                let both = copier.new.binary(Op::And, so_far, holds);
                copier.new.store(*all_held, both, Access::PLAIN);
            }
            (Kind::Load(_), Some(_)) if !self.findings.needless.contains(&old.key()) => {
                let (mut operands, last) =
                    (copier.get_all(&old.operands), last_offset(copier, old).expect("a constant base"));
                operands[1] = copier.new.binary(Op::Min, operands[1], last);
                let results = copier.emit_like(old, old.kind.clone(), &operands);
                copier.set_results(old, &results);
            }
            (Kind::Jump(target), Some(Open { inner, all_held, replay })) if !inner.contains(target) => {
                let held = copier.new.load(Ty::BOOL, *all_held, Access::PLAIN);
                copier.new.jump_unless(held, *replay);
                copier.copy_instruction(&mut (), old);
            }
            _ => copier.copy_instruction(self, old),
        }
    }
}
