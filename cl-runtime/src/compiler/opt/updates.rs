//! Finds each *update*: a store to shared memory of a value that is made from what was loaded there, as in `x[i] += 1`.
//!
//! If two work-items update one place at once, one of the updates is lost. `bounds` tries to prove that they cannot, and
//! the pass `protect` makes the rest atomic.

use rustc_hash::{FxHashMap, FxHashSet};

use super::ssa::{
    Arithmetic, Base, Code, Instruction, Kernel, Kind, Label, Liveness, Op, Statement, Value, any, visit,
};
use crate::compiler::ir::AtomicOp;

/// How many of the latest loads a store is compared with.
const MAX_LOADS: usize = 64;
/// How many values are searched for a way from a stored value back to the loaded one.
const MAX_SEARCHED: usize = 256;

pub struct Update<'k> {
    pub load: &'k Instruction,
    pub store: &'k Instruction,
    pub kind: UpdateKind<'k>,
    pub phase: Phase,
}

#[derive(Clone, Copy)]
pub enum UpdateKind<'k> {
    /// `old op operand`, where nothing else uses the old or the new value. The order of these does not matter, but for
    /// the rounding of floats.
    Accumulation {
        op: Op,
        operand: Value,
        overflow_check: Option<&'k Instruction>,
    },
    /// `if new > old { store new }`, or the same with `<`.
    Extreme(AtomicOp),
    Other,
}

/// The code between barriers that an update lies in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Phase {
    /// In one group, a barrier lies between any two updates with different numbers.
    pub number: usize,
    /// Values before this one stay the same from one barrier to the next.
    pub first_changing: Value,
}

/// What holds at a point of the kernel.
#[derive(Clone)]
struct State<'k> {
    /// The loads whose places this work-item has not written since.
    loads: Vec<&'k Instruction>,
    /// The condition of the latest branch, and its value.
    condition: Option<(Value, bool)>,
    phase: Phase,
}

struct Finder<'k> {
    kernel: &'k Kernel,
    liveness: Liveness,
    /// By value.
    uses: Vec<u32>,
    /// By label, the states at the jumps to it so far, joined.
    arrivals: FxHashMap<Label, State<'k>>,
    /// A union-find forest over the numbers of phases.
    parents: Vec<usize>,
    updates: Vec<Update<'k>>,
}

pub fn find_updates(kernel: &Kernel) -> Vec<Update<'_>> {
    let code = &kernel.code;
    if !any(&code.body, &|inner| matches!(inner.kind, Kind::Load(_)) && kernel.shared_base(inner).is_some()) {
        return Vec::new();
    }
    let liveness = Liveness::of(code);
    let mut uses = vec![0; code.defs.len()];
    let live = (0..).map(Value).zip(&code.defs).filter(|(value, _)| liveness.is_live(*value));
    live.flat_map(|(_, def)| def.operands()).for_each(|operand| uses[operand.index()] += 1);
    visit(&code.body, &mut |inner| inner.operands.iter().for_each(|operand| uses[operand.index()] += 1));
    let mut finder =
        Finder { kernel, liveness, uses, arrivals: FxHashMap::default(), parents: vec![0], updates: Vec::new() };
    let phase = Phase { number: 0, first_changing: Value::NONE };
    finder.region(&code.body, State { loads: Vec::new(), condition: None, phase });
    let mut updates = std::mem::take(&mut finder.updates);
    updates.iter_mut().for_each(|update| update.phase.number = finder.root(update.phase.number));
    updates
}

impl<'k> Finder<'k> {
    fn root(&mut self, mut phase: usize) -> usize {
        while self.parents[phase] != phase {
            self.parents[phase] = self.parents[self.parents[phase]];
            phase = self.parents[phase];
        }
        phase
    }

    fn region(&mut self, region: &'k [Statement], mut state: State<'k>) {
        let mut previous = None;
        for instruction in region.iter().filter_map(Statement::instruction) {
            match instruction.kind {
                Kind::Load(_) if self.kernel.shared_base(instruction).is_some() => {
                    state.loads.drain(..state.loads.len().saturating_sub(MAX_LOADS - 1));
                    state.loads.push(instruction);
                }
                Kind::Store(_) => self.store(instruction, previous, &state),
                Kind::Barrier => {
                    state.phase.number = self.parents.len();
                    self.parents.push(self.parents.len());
                }
                Kind::If => {
                    let condition = instruction.operands[0];
                    self.region(&instruction.body, State { condition: Some((condition, true)), ..state.clone() });
                    state.condition = Some((condition, false));
                }
                Kind::Block(label) => {
                    self.region(&instruction.body, state.clone());
                    if let Some(arrived) = self.arrivals.remove(&label) {
                        state.loads.retain(|load| arrived.loads.iter().any(|kept| std::ptr::eq(*kept, *load)));
                        state.phase.number = arrived.phase.number;
                    }
                }
                Kind::Loop(label, _) => self.enter_loop(instruction, label, state.clone()),
                Kind::Jump(label) => self.arrive(label, &state),
                _ => {}
            }
            state.loads.retain(|load| !self.may_change(instruction, load));
            previous = Some(instruction);
        }
    }

    fn enter_loop(&mut self, repeat: &'k Instruction, label: Label, mut state: State<'k>) {
        state.loads.retain(|load| !any(&repeat.body, &|inner| self.may_change(inner, load)));
        let mut each_pass = repeat.body.iter().filter_map(Statement::instruction);
        state.phase.first_changing = match each_pass.any(|inner| matches!(inner.kind, Kind::Barrier)) {
            true => Value::NONE,
            false => repeat.results.iter().copied().fold(state.phase.first_changing, Value::min),
        };
        self.arrive(label, &state);
        self.region(&repeat.body, state);
    }

    fn arrive(&mut self, label: Label, state: &State<'k>) {
        let joined = self.arrivals.entry(label).or_insert_with(|| state.clone());
        joined.loads.retain(|load| state.loads.iter().any(|kept| std::ptr::eq(*kept, *load)));
        let [first, second] = [joined.phase.number, state.phase.number].map(|phase| self.root(phase));
        self.parents[second] = first;
    }

    /// Whether the place of `load` may hold something else after the instruction, with no race.
    fn may_change(&self, instruction: &Instruction, load: &Instruction) -> bool {
        let code = &self.kernel.code;
        let object = |base: Value| code.base(base).map(Base::object);
        let mut objects = instruction.addresses().iter().map(|at| object(instruction.operands[*at]));
        match instruction.kind {
            Kind::Load(_) | Kind::Pin | Kind::Vote(_) | Kind::VoteOnCount(_) => false,
            _ if instruction.is_collective() => true,
            _ => objects.any(|other| other == object(load.operands[0])) && !lie_apart(code, instruction, load),
        }
    }

    fn store(&mut self, store: &'k Instruction, previous: Option<&'k Instruction>, state: &State<'k>) {
        let (code, new) = (&self.kernel.code, store.operands[2]);
        let is_of_place = |load: &&&Instruction| {
            load.operands[..2] == store.operands[..2] && code.accessed(load) == code.accessed(store)
        };
        let update = state.loads.iter().rev().filter(is_of_place).find_map(|load| {
            let old = load.results[0];
            let kind = match self.is_made_from(new, old) {
                true => self.accumulation(old, new, previous).unwrap_or(UpdateKind::Other),
                false => UpdateKind::Extreme(extreme(code, state.condition?, old, new)?),
            };
            Some(Update { load, store, kind, phase: state.phase })
        });
        self.updates.extend(update);
    }

    fn is_made_from(&self, new: Value, old: Value) -> bool {
        let (mut pending, mut seen) = (vec![new], FxHashSet::default());
        while let Some(value) = pending.pop().filter(|_| seen.len() < MAX_SEARCHED) {
            if value == old {
                return true;
            } else if value > old && seen.insert(value) {
                let merged = self.liveness.sources[value.index()].iter().filter(|_| self.liveness.is_merged(value));
                pending.extend(merged.chain(self.kernel.code[value].operands()));
            }
        }
        false
    }

    /// `previous` is the instruction before the store.
    fn accumulation(&self, old: Value, new: Value, previous: Option<&'k Instruction>) -> Option<UpdateKind<'k>> {
        let (code, def) = (&self.kernel.code, self.kernel.code[new]);
        let operand = match (def.op, def.operands) {
            (Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Min | Op::Max, [a, b, _]) if a == old => b,
            (Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Min | Op::Max, [a, b, _]) if b == old => a,
            _ => return None,
        };
        let overflow_check = previous.filter(|check| {
            let Kind::Check(_) = check.kind else { return false };
            let (fits, [overflows, ..]) = (check.operands[0], code[check.operands[0]].operands);
            code[fits].op == Op::Not
                && arithmetic(def.op).is_some_and(|arithmetic| code[overflows].op == Op::Overflows(arithmetic))
                && [[old, operand], [operand, old]].iter().any(|pair| code[overflows].operands() == pair)
                && (def.op != Op::Sub || code[overflows].operands[0] == old)
                && [fits, overflows].iter().all(|value| self.uses[value.index()] == 1)
        });
        let is_alone = self.uses[new.index()] == 1 && self.uses[old.index()] == 1 + u32::from(overflow_check.is_some());
        is_alone.then_some(UpdateKind::Accumulation { op: def.op, operand, overflow_check })
    }
}

pub fn arithmetic(op: Op) -> Option<Arithmetic> {
    match op {
        Op::Add => Some(Arithmetic::Add),
        Op::Sub => Some(Arithmetic::Sub),
        Op::Mul => Some(Arithmetic::Mul),
        _ => None,
    }
}

/// The atomic operation that stores `new` on the same condition.
fn extreme(code: &Code, (condition, holds): (Value, bool), old: Value, new: Value) -> Option<AtomicOp> {
    let [a, b, _] = code[condition].operands;
    let (less, greater) = match code[condition].op {
        Op::Not => return extreme(code, (a, !holds), old, new),
        Op::Lt | Op::Le if holds => (a, b),
        // A NaN is neither less nor greater.
        Op::Lt if code[a].ty.is_integer() => (b, a),
        _ => return None,
    };
    match code[new].ty.size() {
        _ if code[new].ty.lanes > 1 || code.bits(new).is_some() => None,
        4 | 8 if (less, greater) == (old, new) => Some(AtomicOp::Max),
        4 | 8 if (less, greater) == (new, old) => Some(AtomicOp::Min),
        _ => None,
    }
}

/// Whether two accesses to one object are a constant distance apart, and share no byte.
fn lie_apart(code: &Code, first: &Instruction, second: &Instruction) -> bool {
    let bytes = |access: &Instruction| {
        let (ty, base, offset) = (code.accessed(access)?, code.base(access.operands[0])?, access.operands[1]);
        let (root, addend) = code.number(offset).map_or(code.with_addend(offset), |number| (Value::NONE, number));
        let start = base.byte() as i128 + addend * i128::from(ty.bytes);
        Some(((root, ty.bytes), start..start + ty.size() as i128))
    };
    bytes(first)
        .zip(bytes(second))
        .is_some_and(|((a_root, a), (b_root, b))| a_root == b_root && (a.end <= b.start || b.end <= a.start))
}
