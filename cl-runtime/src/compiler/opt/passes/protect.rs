//! Makes each update atomic whose place is not proved to have one owner, so that none is lost.
//!
//! An accumulation such as `counts[bin] += 1` becomes an atomic operation, or a compare-exchange loop. Any other update
//! stores with one compare-exchange, and faults if the place has changed since its load.

use rustc_hash::{FxHashMap, FxHashSet};

use super::votes::varying;
use crate::compiler::ir::{AtomicOp, Message};
use crate::compiler::opt::bounds::{Prover, Question, Suspects};
use crate::compiler::opt::ssa::{
    Access, Address, Builder, Class, Copier, Fault, Instruction, Kernel, Kind, Liveness, Op, Pass, Ty, Value,
    rewrite_with,
};
use crate::compiler::opt::updates::{Update, UpdateKind, arithmetic, find_updates};

const LOST_UPDATE: Message =
    &["data race: another work-item has changed this element since this one read it; use an atomic operation"];

/// What replaces a store, in the old kernel's values.
enum Replacement {
    Accumulate { op: Op, operand: Value, overflow: Option<Fault> },
    Extreme(AtomicOp),
    Exchange { expected: Value },
}

#[derive(Default)]
struct Protection {
    /// By the store's key.
    replacements: FxHashMap<usize, Replacement>,
    /// The keys of the overflow checks that are made again after the atomic operation.
    moved_checks: FxHashSet<usize>,
}

/// Also returns whether it has changed anything.
pub fn protect_updates(mut kernel: Kernel, prover: &mut Prover) -> (Kernel, bool) {
    let updates = find_updates(&kernel);
    if updates.is_empty() {
        return (kernel, false);
    }
    let phases = updates.iter().map(|update| (update.store.key(), update.phase)).collect();
    let owned = prover.analyse(&kernel, Question::Owners(&Suspects { phases, varies: varying(&kernel) })).needless;
    let mut pass = Protection::default();
    updates.iter().filter(|update| !owned.contains(&update.store.key())).for_each(|update| pass.add(update));
    if pass.replacements.is_empty() {
        return (kernel, false);
    }
    let code = std::mem::take(&mut kernel.code);
    (rewrite_with(kernel, &code, &Liveness::of(&code), |copier| copier.copy_region(&mut pass, &copier.old.body)), true)
}

impl Protection {
    fn add(&mut self, update: &Update) {
        let replacement = match update.kind {
            UpdateKind::Accumulation { op, operand, overflow_check } => {
                self.moved_checks.extend(overflow_check.map(Instruction::key));
                let fault = |check: &Instruction| if let Kind::Check(fault) = check.kind { Some(fault) } else { None };
                Replacement::Accumulate { op, operand, overflow: overflow_check.and_then(fault) }
            }
            UpdateKind::Extreme(op) => Replacement::Extreme(op),
            UpdateKind::Other => Replacement::Exchange { expected: update.load.results[0] },
        };
        self.replacements.insert(update.store.key(), replacement);
    }
}

impl Pass for Protection {
    fn instruction<'a>(&mut self, copier: &mut Copier<'a>, old: &'a Instruction) {
        let Some(replacement) = self.replacements.get(&old.key()) else {
            return if !self.moved_checks.contains(&old.key()) {
                copier.copy_instruction(self, old)
            };
        };
        let [base, offset, stored] = [0, 1, 2].map(|at| copier.get(old.operands[at]));
        let given = match *replacement {
            Replacement::Accumulate { operand: value, .. } | Replacement::Exchange { expected: value } => {
                copier.get(value)
            }
            Replacement::Extreme(_) => stored,
        };
        let (new, ty) = (&mut copier.new, copier.old[old.operands[2]].ty);
        let zero = new.integer(Ty::U64, 0);
        let mut has_stored = new.boolean(true);
        for lane in 0..ty.lanes {
            let at = Address { base, offset: new.plus(offset, lane.into()) };
            let [stored, given] = [stored, given]
                .map(|value| if ty.lanes > 1 { new.pure(Op::Lane(lane), ty.lane(), &[value]) } else { value });
            match *replacement {
                Replacement::Accumulate { op, overflow, .. } => {
                    let before = accumulate(new, at, op, given);
                    if let Some((fault, arithmetic)) = overflow.zip(arithmetic(op)) {
                        let overflows = new.pure(Op::Overflows(arithmetic), Ty::BOOL, &[before, given]);
                        let fits = new.not(overflows);
                        new.check(fault, fits, [zero; 2]);
                    }
                }
                Replacement::Extreme(op) => drop(new.emit(Kind::Atomic(op), &[at.base, at.offset, stored], &[ty])),
                Replacement::Exchange { .. } => {
                    let (_, has_stored_lane) = exchange(new, at, given, stored);
                    has_stored = new.binary(Op::And, has_stored, has_stored_lane);
                }
            }
        }
        // Once for all lanes, so that no exchange waits for the one before.
        new.check(Fault { site: old.line, message: LOST_UPDATE }, has_stored, [zero; 2]);
    }
}

/// Returns the value that was there before.
fn accumulate(new: &mut Builder, at: Address, op: Op, operand: Value) -> Value {
    let ty = new.ty(operand);
    let atomic = match op {
        Op::Add => Some(AtomicOp::Add),
        Op::Sub => Some(AtomicOp::Sub),
        Op::And => Some(AtomicOp::And),
        Op::Or => Some(AtomicOp::Or),
        Op::Xor => Some(AtomicOp::Xor),
        Op::Min => Some(AtomicOp::Min),
        Op::Max => Some(AtomicOp::Max),
        _ => None,
    };
    if let Some(atomic) = atomic.filter(|_| ty.bytes >= 4) {
        return new.emit(Kind::Atomic(atomic), &[at.base, at.offset, operand], &[ty])[0];
    } else if new.has_ended() {
        return operand;
    }
    let guess = new.load(ty, at, Access::PLAIN);
    let exit = new.open_block();
    let (again, parameters) = new.open_loop(&[guess], None);
    let result = new.binary(op, parameters[0], operand);
    let (found, has_stored) = exchange(new, at, parameters[0], result);
    new.jump_if(has_stored, exit, &[found]);
    new.jump(again, &[found]);
    new.close_loop();
    new.close_block().expect("a jump to the exit")[0]
}

/// Stores `value` if the place holds the bits of `expected`. Returns what it held, and whether it was that.
fn exchange(new: &mut Builder, at: Address, expected: Value, value: Value) -> (Value, Value) {
    let ty = new.ty(value);
    let found = new.emit(Kind::Atomic(AtomicOp::CompareExchange), &[at.base, at.offset, expected, value], &[ty])[0];
    let bits = Ty { class: Class::Unsigned, ..ty };
    let [a, b] =
        [found, expected].map(|value| if ty.is_float() { new.pure(Op::Transmute, bits, &[value]) } else { value });
    (found, new.equal(a, b))
}
