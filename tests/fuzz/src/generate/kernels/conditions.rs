//! Conditions, and the statements whose reads are in bounds because of one.

use std::fmt;

use super::Generator;
use super::number::{I32, ISIZE, Int, Interval, U8, U32, USIZE};
use super::scope::{Fact, Level, Scope};

pub struct Condition {
    text: String,
    pub if_true: Vec<Fact>,
    pub if_false: Vec<Fact>,
}

impl Condition {
    fn negated(self) -> Self {
        Self { text: format!("!({self})"), if_true: self.if_false, if_false: self.if_true }
    }
}

impl Generator {
    pub(super) fn condition(&mut self, scope: &Scope) -> Condition {
        let first = self.comparison(scope);
        match self.rng.u32(..10) {
            0 => {
                let second = self.comparison(&scope.clone().knowing(&first.if_true));
                let text = format!("{first} && {second}");
                Condition { text, if_true: [first.if_true, second.if_true].concat(), if_false: Vec::new() }
            }
            1 => {
                let second = self.comparison(&scope.clone().knowing(&first.if_false));
                let text = format!("{first} || {second}");
                Condition { text, if_true: Vec::new(), if_false: [first.if_false, second.if_false].concat() }
            }
            2 => first.negated(),
            _ => first,
        }
    }

    /// It mostly splits the values of its left side in two.
    fn comparison(&mut self, scope: &Scope) -> Condition {
        let steps = u32::from(self.one_in(3));
        let left = self.int(scope, steps);
        let (ty, Interval { lo, hi }) = (left.ty, left.usual);
        let right = if self.one_in(4) {
            self.leaf(scope).cast(ty)
        } else {
            let threshold = self.rng.i128(lo..=hi + 1).min(ty.range().hi);
            self.exactly(threshold, ty, scope)
        };
        let up_to = |offset: i128| vec![(left.text.clone(), Interval::new(lo, (right.usual.hi + offset).max(lo)))];
        let from = |offset: i128| vec![(left.text.clone(), Interval::new((right.usual.lo + offset).min(hi), hi))];
        let equal = vec![(left.text.clone(), right.usual)];
        let (symbol, mirrored, if_true, if_false) = match self.rng.u32(..10) {
            0..3 => ("<", ">", up_to(-1), from(0)),
            3..5 => ("<=", ">=", up_to(0), from(1)),
            5 => (">", "<", from(1), up_to(0)),
            6 | 7 => (">=", "<=", from(0), up_to(-1)),
            8 => ("==", "==", equal, Vec::new()),
            _ => ("!=", "!=", Vec::new(), equal),
        };
        let text =
            if self.one_in(4) { format!("{right} {mirrored} {left}") } else { format!("{left} {symbol} {right}") };
        Condition { text, if_true, if_false }
    }

    /// A condition on `value` that holds throughout the usual launch, with nothing to spare.
    pub(super) fn just_true(&mut self, value: &Int, scope: &Scope) -> String {
        let (ty, Interval { lo, hi }) = (value.ty, value.usual);
        match self.rng.u32(..4) {
            0 => format!("{value} >= {}", self.exactly(lo, ty, scope)),
            1 | 2 if hi < ty.range().hi => format!("{value} < {}", self.exactly(hi + 1, ty, scope)),
            _ => format!("{value} <= {}", self.exactly(hi, ty, scope)),
        }
    }

    /// A read under a test of its index. Where the index fits anyway, the test may be one that only seems to be enough.
    pub(super) fn guarded_read(&mut self, scope: &Scope) {
        let mut inner = scope.nested();
        let value = self.int(scope, 2);
        let sequence = self.sequence_for(&value, scope);
        let ty = if value.ty.is_signed { ISIZE } else { USIZE };
        let at = self.named(value.cast(ty), Level::Item, &mut inner);
        let len = if self.one_in(4) { self.exactly(sequence.len.lo, ty, scope) } else { sequence.len().cast(ty) };
        let offset = if ty.holds(at.usual.plus(2)) { self.rng.i128(0..3).min(len.usual.lo - 1) } else { 0 };
        let index = at.plus(offset);
        let fits = Interval::new(0, len.usual.lo - 1).holds(index.usual);
        let sign_test = if ty.is_signed { format!("{at} >= 0 && ") } else { String::new() };
        let (test, index) = match self.rng.u32(..if fits { 14 } else { 7 }) {
            0 | 1 => (format!("{sign_test}{index} < {len}"), index),
            2 => (format!("{sign_test}{at} < {}", len.plus(-offset)), index),
            3 => (format!("{sign_test}!({index} > {})", len.plus(-1)), index),
            4 => (format!("{at} > 0 && {at} <= {len}"), at.plus(-1)),
            5 => (format!("(0..{len}).contains(&{index})"), index),
            6 => (format!("{} < {}", index.cast(USIZE), len.cast(USIZE)), index),
            7 | 8 => (format!("{index} <= {len}"), index),
            9 => (format!("{at} < {len}"), index),
            10 => (format!("{index} != {len}"), index),
            11 => (format!("{index} < {len} || {}", self.comparison(scope)), index),
            _ => {
                let narrow = self.pick(&[U32, I32, U8]);
                (format!("{} < {}", index.cast(narrow), len.cast(narrow)), index)
            }
        };
        if self.one_in(4) {
            self.body.open(format!("if !({test})"));
            self.body.line("acc ^= 1;");
            self.body.otherwise();
        } else {
            self.body.open(format!("if {test}"));
        }
        let number = self.number_in(&format!("{sequence}[{}]", index.cast(USIZE).bare()), &sequence);
        self.observe(&number);
        self.body.close();
    }

    pub(super) fn assertion(&mut self, scope: &mut Scope) {
        let value = self.int(scope, 1);
        let value = self.named(value, Level::Item, scope);
        let (test, message) = (self.just_true(&value, scope), self.fresh("assertion"));
        let statement = match self.rng.u32(..4) {
            0 => format!("if !({test}) {{ unreachable!(); }}"),
            1 => format!("debug_assert!({test}, {message:?});"),
            _ => format!("assert!({test}, {message:?});"),
        };
        self.body.line(statement);
        self.read_from(value, scope);
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
