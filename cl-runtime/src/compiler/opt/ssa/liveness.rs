//! Which values a kernel needs, and where the results of its blocks and the parameters of its loops come from.

use rustc_hash::FxHashSet;

use super::{Code, Instruction, Kind, Op, Value, visit};

pub struct Liveness {
    is_live: Vec<bool>,
    /// For the result of an instruction, the values that it is made from. A loop's parameter has its first value first.
    pub sources: Vec<Vec<Value>>,
    /// Whether the value is a block's result or a loop's parameter.
    is_merged: Vec<bool>,
    /// By label.
    pub jumps: Vec<usize>,
}

/// Whether the instruction is needed only for its results.
pub(super) fn is_removable(instruction: &Instruction) -> bool {
    match &instruction.kind {
        Kind::Load(_) | Kind::Faulted => true,
        Kind::Call(call) => !call.has_effects,
        _ => false,
    }
}

impl Liveness {
    pub fn of(code: &Code) -> Self {
        let values = code.defs.len();
        let mut this = Self {
            is_live: Vec::new(),
            sources: vec![Vec::new(); values],
            is_merged: vec![false; values],
            jumps: vec![0; code.labels],
        };
        let mut targets: Vec<&[Value]> = vec![&[]; code.labels];
        let mut roots = Vec::new();
        visit(&code.body, &mut |instruction| match instruction.kind {
            Kind::Block(label) | Kind::Loop(label, _) | Kind::Jump(label) => {
                if instruction.jumps_to(label) {
                    this.jumps[label.0] += 1;
                } else {
                    targets[label.0] = &instruction.results;
                }
                for (result, value) in targets[label.0].iter().zip(&instruction.operands) {
                    this.sources[result.index()].push(*value);
                    this.is_merged[result.index()] = true;
                }
            }
            _ if is_removable(instruction) => {
                instruction
                    .results
                    .iter()
                    .for_each(|result| this.sources[result.index()].clone_from(&instruction.operands));
            }
            _ => roots.extend(&instruction.operands),
        });
        this.is_live = this.reached_from(code, roots, |_| true);
        this
    }

    /// By value, whether it is among `roots`, or goes into one of them through values that `follows` holds of.
    pub fn reached_from(&self, code: &Code, mut roots: Vec<Value>, follows: impl Fn(Value) -> bool) -> Vec<bool> {
        let mut is_reached = vec![false; code.defs.len()];
        while let Some(value) = roots.pop() {
            if !std::mem::replace(&mut is_reached[value.index()], true) && follows(value) {
                roots.extend(code[value].operands().iter().chain(&self.sources[value.index()]));
            }
        }
        is_reached
    }

    pub fn is_live(&self, value: Value) -> bool {
        self.is_live[value.index()]
    }

    pub fn is_merged(&self, value: Value) -> bool {
        self.is_merged[value.index()]
    }

    /// Whether a loop's parameter keeps its first value in every pass.
    pub(super) fn is_invariant(&self, code: &Code, parameter: Value) -> bool {
        let [first, later @ ..] = &self.sources[parameter.index()][..] else { return false };
        let mut seen = FxHashSet::from_iter([parameter, *first]);
        let mut pending = later.to_vec();
        while let Some(value) = pending.pop() {
            if !seen.insert(value) || code[value].op == Op::Undefined {
                continue;
            }
            if value < parameter || !self.is_merged(value) {
                return false;
            }
            pending.extend(&self.sources[value.index()]);
        }
        true
    }
}
