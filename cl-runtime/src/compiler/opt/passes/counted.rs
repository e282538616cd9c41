//! Recognises a loop that counts up by 1 to a fixed end.

use crate::compiler::opt::ssa::{Code, Copier, Instruction, Kind, Op, Statement, Value, any, count};

/// A larger loop is not copied.
const MAX_STATEMENTS: usize = 400;

pub struct Counted {
    pub counter: Value,
    pub start: Value,
    pub end: Value,
    pub is_inclusive: bool,
    /// The key of the branch that leaves it.
    pub test: usize,
}

impl Counted {
    /// Only for a loop that is worth a second copy: an innermost one with a check, and with no hint and no barrier.
    pub fn with_checks(code: &Code, repeat: &Instruction) -> Option<Self> {
        let is_in_the_way = |inner: &Instruction| matches!(inner.kind, Kind::Loop(..)) || inner.is_collective();
        let has_check = || any(&repeat.body, &|inner| matches!(inner.kind, Kind::Check(_)));
        let is_plain = matches!(repeat.kind, Kind::Loop(_, None)) && !any(&repeat.body, &is_in_the_way);
        Self::of(code, repeat).filter(|_| is_plain && has_check() && count(&repeat.body) <= MAX_STATEMENTS)
    }

    pub fn of(code: &Code, repeat: &Instruction) -> Option<Self> {
        matches!(repeat.kind, Kind::Loop(..)).then_some(())?;
        let test = repeat.body.iter().find_map(Statement::instruction).filter(|test| matches!(test.kind, Kind::If))?;
        let leaves = &code[test.operands[0]];
        let is_inclusive = leaves.op != Op::Not;
        let less = if is_inclusive { leaves } else { &code[leaves.operands[0]] };
        let (counter, end) = (less.operands[usize::from(is_inclusive)], less.operands[usize::from(!is_inclusive)]);
        let at = repeat.results.iter().position(|parameter| less.op == Op::Lt && *parameter == counter)?;
        let counts = code.with_addend(repeat.only_latch()?.operands[at]) == (counter, 1);
        (counts && is_fixed(code, repeat, end)).then_some(Self {
            counter,
            start: repeat.operands[at],
            end,
            is_inclusive,
            test: test.key(),
        })
    }

    /// Whether there is any pass, and the counter in the first and in the last one, as new values.
    pub fn range(&self, copier: &mut Copier) -> (Value, Value, Value) {
        let (start, end, new) = (copier.get(self.start), copier.get(self.end), &mut copier.new);
        if self.is_inclusive {
            (new.at_most(start, end), start, end)
        } else {
            (new.less(start, end), start, new.plus(end, -1))
        }
    }
}

/// Whether the value is defined outside the loop.
pub fn is_fixed(code: &Code, repeat: &Instruction, value: Value) -> bool {
    value < repeat.results[0] || code[value].op.is_everywhere()
}
