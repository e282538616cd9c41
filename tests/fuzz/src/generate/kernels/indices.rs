//! Brings integers into bounds for the usual launch, in the many ways that a prover has to follow.

use super::Generator;
use super::number::{Int, Interval, Operator, Type, USIZE};
use super::scope::Scope;

/// One in so many limits is off by one where the usual launch can show it. That spoils a whole kernel's other launches.
const OFF_BY_ONE: u32 = 500;

impl Generator {
    /// A `usize` below `len`, which is `value` if that is.
    pub(super) fn index(&mut self, value: Int, len: &Int, scope: &Scope) -> Int {
        self.below(value, len, scope).cast(USIZE)
    }

    /// An integer of any type within `range`, which is not negative.
    pub(super) fn within(&mut self, value: Int, range: Interval, scope: &Scope) -> Int {
        if range.holds(value.usual) {
            return value;
        }
        let offset = self.below(value, &Int::literal(range.hi - range.lo + 1, USIZE), scope);
        if range.lo == 0 { offset } else { offset.cast(USIZE).plus(range.lo) }
    }

    fn below(&mut self, value: Int, len: &Int, scope: &Scope) -> Int {
        let value = self.not_negative(value, scope);
        let fits = value.usual.hi < len.usual.lo;
        if fits && !self.one_in(4) {
            return value;
        }
        if !fits && self.one_in(3) {
            return self.scaled_down(value, len.usual.lo, scope);
        }
        let ty = if value.ty.holds(len.usual.plus(1)) && self.rng.bool() { value.ty } else { USIZE };
        let value = value.cast(ty);
        let len = if self.one_in(5) { self.exactly(len.usual.lo, ty, scope) } else { len.cast(ty) };
        // A limit that is one too high does no harm in the usual launch if the value fits anyway. A prover that takes it
        // for right drops the check with no guard.
        let is_loose = if fits { self.rng.bool() } else { self.one_in(OFF_BY_ONE) };
        let (count, last) = if is_loose { (len.plus(1), len.clone()) } else { (len.clone(), len.plus(-1)) };
        let text = match self.rng.u32(..9) {
            0..3 => format!("({value} % {count})"),
            3..5 => format!("{value}.min({})", last.bare()),
            5 => format!("{value}.clamp(0, {})", last.bare()),
            6 if !fits => format!("({value} & {last})"),
            6 => format!("({last} - {last}.saturating_sub({}))", value.bare()),
            7 => format!("(if {value} < {count} {{ {} }} else {{ 0 }})", value.bare()),
            _ => format!("(if {value} > {last} {{ {} }} else {{ {} }})", last.bare(), value.bare()),
        };
        Int::new(text, ty, if fits { value.usual } else { Interval::new(0, len.usual.hi - 1) })
    }

    /// Below `len` without a word of it, so that the proof needs a guard.
    fn scaled_down(&mut self, value: Int, len: i128, scope: &Scope) -> Int {
        let (ty, Interval { lo, hi }) = (value.ty, value.usual);
        let (divisor, bits) = (hi / len + 1, (hi / len).ilog2() + 1);
        match self.rng.u32(..4) {
            0 | 1 if hi - lo < len => value.apply(Operator::Sub, &self.exactly(lo, ty, scope)),
            0 | 2 if ty.holds(Interval::point(divisor)) => {
                let text = format!("({value} / {})", self.exactly(divisor, ty, scope));
                Int::new(text, ty, value.usual.map(|end| end / divisor))
            }
            1 if bits < ty.bits => Int::new(format!("({value} >> {bits})"), ty, value.usual.map(|end| end >> bits)),
            _ => {
                let mask = (1 << len.ilog2()) - 1;
                Int::new(format!("({value} & {})", self.exactly(mask, ty, scope)), ty, Interval::new(0, mask))
            }
        }
    }

    fn not_negative(&mut self, value: Int, scope: &Scope) -> Int {
        let (ty, Interval { lo, hi }) = (value.ty, value.usual);
        match self.rng.u32(..5) {
            _ if lo >= 0 => value,
            0..3 if ty.holds(Interval::new(-lo, -lo).hull(Interval::point(hi - lo))) => {
                value.apply(Operator::Add, &self.exactly(-lo, ty, scope))
            }
            0 | 3 => Int::new(format!("{value}.max(0)"), ty, value.usual.map(|end| end.max(0))),
            1 => Int::new(format!("{value}.unsigned_abs()"), ty.without_sign(), Interval::new(0, hi.max(-lo))),
            _ => value.cast(ty.without_sign()),
        }
    }

    /// An expression that has this value in the usual launch, and often another in other launches.
    pub(super) fn exactly(&mut self, value: i128, ty: Type, scope: &Scope) -> Int {
        let mut near = Vec::from_iter(scope.variables.iter().map(|variable| variable.int.clone()));
        near.extend(self.sequences(scope).iter().map(|sequence| sequence.len()));
        near.extend(self.own.integers.iter().filter(|_| scope.is_in_kernel).cloned());
        near.retain(|int| int.usual.is_point() && int.usual.lo.abs_diff(value) <= 2 && ty.holds(int.usual));
        match self.rng.u32(..4) {
            0 | 1 if self.can_add_integer(scope) => self.integer(value).cast(ty),
            1 | 2 if !near.is_empty() => {
                let int = self.pick(&near);
                int.cast(ty).plus(value - int.usual.lo)
            }
            _ => Int::literal(value, ty),
        }
    }

    /// A `usize` from 0 to `most` in *every* launch, for what bounds a loop or a work-item's share of a buffer.
    pub(super) fn at_most(&mut self, most: i128, scope: &Scope) -> Int {
        let usual = self.rng.i128(1..=most);
        let value = if self.rng.bool() { self.exactly(usual, USIZE, scope) } else { self.leaf(scope).cast(USIZE) };
        let (text, usual) = match self.rng.u32(..4) {
            _ if value.is_literal() => return Int::literal(usual, USIZE),
            0 if value.usual.lo > most => (format!("({value} % {})", most + 1), Interval::new(0, most)),
            1 if value.usual.hi > most => (format!("({value} & {most})"), Interval::new(0, most)),
            _ => (format!("{value}.min({most})"), value.usual.map(|end| end.min(most))),
        };
        Int::new(text, USIZE, usual)
    }
}
