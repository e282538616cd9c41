//! Works out values from constants, without making any code.

use rustc_hash::FxHashMap;

use crate::compiler::opt::ssa::{Code, Instruction, Kind, Op, Statement, Value, evaluate};

pub struct Simulation<'a> {
    code: &'a Code,
    /// The bits of the values that are given.
    outer: &'a dyn Fn(Value) -> Option<u64>,
    known: FxHashMap<Value, Option<u64>>,
    /// Whether a choice between constants counts as the greater, like the length of `i..i + 4`, which is 4 or 0.
    guesses: bool,
}

impl<'a> Simulation<'a> {
    pub fn new(code: &'a Code, outer: &'a dyn Fn(Value) -> Option<u64>) -> Self {
        Self { code, outer, known: FxHashMap::default(), guesses: false }
    }

    pub fn bits(&mut self, value: Value) -> Option<u64> {
        if let Some(bits) = self.known.get(&value) {
            return *bits;
        }
        let def = &self.code[value];
        let bits = self.code.bits(value).or_else(|| (self.outer)(value)).or_else(|| {
            let first = self.bits(*def.operands().first()?);
            if let (None, Op::Select, true) = (first, def.op, self.guesses) {
                return Some(self.code.bits(def.operands[1])?.max(self.code.bits(def.operands[2])?));
            }
            let first = first?;
            let mut operands = [first, 0, 0];
            match def.op {
                Op::Voted => return Some(first),
                Op::Select => return self.bits(def.operands[2 - first as usize]),
                _ => {}
            }
            for (bits, operand) in operands.iter_mut().zip(def.operands()) {
                *bits = self.bits(*operand)?;
            }
            evaluate(def.op, def.ty, self.code[def.operands[0]].ty, operands)
        });
        self.known.insert(value, bits);
        bits
    }
}

/// The most passes that a loop seems to make, if that is at most `limit`.
pub fn passes(code: &Code, repeat: &Instruction, limit: usize, outer: &dyn Fn(Value) -> Option<u64>) -> Option<usize> {
    let latch = repeat.only_latch()?;
    let branches = repeat.body.iter().filter_map(Statement::instruction).filter(|inner| matches!(inner.kind, Kind::If));
    let mut exits = Vec::from_iter(branches.map(|branch| branch.operands[0]));
    let mut simulation = Simulation { guesses: true, ..Simulation::new(code, outer) };
    let mut values = &repeat.operands;
    for pass in 0..=limit {
        let bits = Vec::from_iter(values.iter().map(|value| simulation.bits(*value)));
        simulation.known.clear();
        simulation.known.extend(repeat.results.iter().copied().zip(bits));
        exits.retain(|exit| simulation.bits(*exit).is_some());
        if exits.iter().any(|exit| simulation.bits(*exit) == Some(1)) {
            return Some(pass);
        } else if exits.is_empty() {
            break;
        }
        values = &latch.operands;
    }
    None
}
