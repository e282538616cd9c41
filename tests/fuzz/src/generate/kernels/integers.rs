//! Integer expressions. Each starts from a leaf and grows by a few operations, none of which faults in the usual launch.

use super::Generator;
use super::number::{Int, Interval, Operator, TYPES, U32};
use super::scope::Scope;

impl Generator {
    /// With up to `steps` operations.
    pub(super) fn int(&mut self, scope: &Scope, steps: u32) -> Int {
        let leaf = self.leaf(scope);
        self.grown(leaf, scope, steps)
    }

    pub(super) fn grown(&mut self, start: Int, scope: &Scope, steps: u32) -> Int {
        let steps = self.rng.u32(..=steps).max(self.rng.u32(..=steps));
        (0..steps).fold(start, |value, _| self.operation(value, scope))
    }

    pub(super) fn leaf(&mut self, scope: &Scope) -> Int {
        let sequences = self.sequences(scope);
        match self.rng.u32(..12) {
            0 if !sequences.is_empty() => self.pick(&sequences).len(),
            1..4 => self.argument(scope),
            _ if scope.variables.is_empty() => self.argument(scope),
            _ => self.pick_recent(&scope.variables).int,
        }
    }

    /// A literal where there is none.
    fn argument(&mut self, scope: &Scope) -> Int {
        let known = if scope.is_in_kernel { self.own.integers.clone() } else { Vec::new() };
        if !self.can_add_integer(scope) || !known.is_empty() && self.one_in(3) {
            return if known.is_empty() { self.literal() } else { self.pick(&known) };
        }
        let usual = match self.rng.u32(..16) {
            0 => (1 << self.pick(&[8, 16, 31, 31, 32, 32, 63, 64])) - self.rng.i128(1..40),
            1 => (1 << self.pick(&[31, 32, 63])) + self.rng.i128(0..4),
            2 => self.rng.i128(-6..=0),
            3 => self.rng.i128(9..100),
            _ => self.rng.i128(1..9),
        };
        self.integer(usual)
    }

    fn literal(&mut self) -> Int {
        Int::literal(self.pick(&[1, 1, 2, 2, 3, 4, 4, 5, 7, 8, 16]), self.pick(&TYPES))
    }

    /// The right side of an operation on `left`, in its type.
    fn operand(&mut self, left: &Int, scope: &Scope) -> Int {
        let operand = match self.rng.u32(..8) {
            0..3 => self.literal(),
            3 | 4 => self.argument(scope),
            _ => self.leaf(scope),
        };
        operand.cast(left.ty)
    }

    fn operation(&mut self, value: Int, scope: &Scope) -> Int {
        match self.rng.u32(..32) {
            0..5 => self.arithmetic(value, Operator::Add, scope),
            5..8 => self.arithmetic(value, Operator::Sub, scope),
            8..11 => self.arithmetic(value, Operator::Mul, scope),
            11 | 12 => {
                let product = self.arithmetic(value, Operator::Mul, scope);
                self.arithmetic(product, Operator::Add, scope)
            }
            13..17 => self.division(value, scope),
            17..19 => self.bitwise(value, scope),
            19..21 => self.shift(value, scope),
            21..23 => self.extreme(value, scope),
            23..26 => value.cast(self.pick(&TYPES)),
            26 => self.selection(value, scope),
            27 | 28 => self.idiom(value, scope),
            29 if !scope.functions.is_empty() => {
                let function = self.pick(&scope.functions);
                self.call(&function, value, scope)
            }
            _ => {
                let sequence = self.sequence_for(&value, scope);
                self.load(&sequence, value, scope)
            }
        }
    }

    fn arithmetic(&mut self, value: Int, operator: Operator, scope: &Scope) -> Int {
        let (ty, operand) = (value.ty, self.operand(&value, scope));
        let is_swapped = match operator {
            Operator::Sub => !ty.holds(operator.exact(&value, &operand)) && ty.holds(operator.exact(&operand, &value)),
            _ => self.one_in(3),
        };
        let (a, b) = if is_swapped { (operand, value) } else { (value, operand) };
        let (exact, method) = (operator.exact(&a, &b), format!("{}({})", operator.method(), b.bare()));
        let saturated = exact.clamped(ty.range());
        match self.rng.u32(..if ty.holds(exact) { 24 } else { 4 }) {
            0 | 1 => Int::new(format!("{a}.wrapping_{method}"), ty, ty.wrap(exact)),
            2 => Int::new(format!("{a}.saturating_{method}"), ty, saturated),
            3 => Int::new(format!("{a}.checked_{method}.unwrap_or(1)"), ty, saturated.hull(Interval::point(1))),
            4 => Int::new(format!("{a}.checked_{method}.unwrap()"), ty, exact),
            _ => a.apply(operator, &b),
        }
    }

    /// At least 1 in the usual launch.
    fn divisor(&mut self, dividend: &Int, scope: &Scope) -> Int {
        let operand = self.operand(dividend, scope);
        match operand.usual.lo {
            1.. => operand,
            _ => Int::new(format!("{operand}.max(1)"), operand.ty, operand.usual.map(|end| end.max(1))),
        }
    }

    fn division(&mut self, a: Int, scope: &Scope) -> Int {
        let b = self.divisor(&a, scope);
        let (text, usual) = match self.rng.u32(..12) {
            0 if a.ty.is_signed => (format!("({a} / -{b})"), a.usual.combine(b.usual, |a, b| a / -b)),
            0 => (format!("{a}.div_ceil({b})"), a.usual.combine(b.usual, |a, b| (a + b - 1) / b)),
            1 => (format!("{a}.div_euclid({b})"), a.usual.combine(b.usual, i128::div_euclid)),
            2 => (format!("{a}.rem_euclid({b})"), Interval::new(0, b.usual.hi - 1)),
            3..7 => (format!("({a} / {b})"), a.usual.combine(b.usual, |a, b| a / b)),
            _ => (format!("({a} % {b})"), remainders(a.usual, b.usual)),
        };
        if a.ty.holds(usual) { Int::new(text, a.ty, usual) } else { a }
    }

    fn bitwise(&mut self, a: Int, scope: &Scope) -> Int {
        let (ty, b) = (a.ty, self.operand(&a, scope));
        let low_bits = self.pick(&[1, 3, 7, 15]);
        let all_bits = match a.usual.hull(b.usual) {
            Interval { lo: 0.., hi } => Interval::new(0, (hi as u128 + 1).next_power_of_two() as i128 - 1),
            _ => ty.range(),
        };
        let (text, usual) = match self.rng.u32(..10) {
            0 | 1 => (format!("({a} & !{low_bits})"), a.usual.map(|end| end & !low_bits)),
            2 | 3 => (format!("({a} & {low_bits})"), Interval::new(0, low_bits)),
            4 | 5 if b.usual.lo >= 0 => (format!("({a} & {b})"), Interval::new(0, b.usual.hi)),
            6 => (format!("({a} | {b})"), all_bits),
            7 => (format!("(!{a})"), ty.wrap(a.usual.map(|end| !end))),
            8 => {
                let method = self.pick(&["count_ones", "leading_zeros", "trailing_zeros"]);
                return Int::new(format!("{a}.{method}()"), U32, Interval::new(0, ty.bits.into()));
            }
            _ => (format!("({a} ^ {b})"), all_bits),
        };
        Int::new(text, ty, usual)
    }

    fn shift(&mut self, a: Int, scope: &Scope) -> Int {
        let amount = match self.rng.u32(..6) {
            0 => Int::literal((a.ty.bits / 2 - self.rng.u32(..2)).into(), U32),
            1 | 2 => {
                let leaf = self.leaf(scope);
                self.within(leaf, Interval::new(0, 4), scope)
            }
            _ => Int::literal(self.rng.i128(1..4), U32),
        };
        match self.rng.bool() {
            true => Int::new(format!("({a} >> {amount})"), a.ty, a.usual.combine(amount.usual, |a, b| a >> b)),
            false => {
                Int::new(format!("({a} << {amount})"), a.ty, a.ty.wrap(a.usual.combine(amount.usual, |a, b| a << b)))
            }
        }
    }

    fn extreme(&mut self, a: Int, scope: &Scope) -> Int {
        let (b, c) = (self.operand(&a, scope), self.operand(&a, scope));
        let (b, c) = if b.usual.hi <= c.usual.lo { (b, c) } else { (c, b) };
        let (least, greatest) = (a.usual.combine(b.usual, i128::min), a.usual.combine(b.usual, i128::max));
        let (text, usual) = match self.rng.u32(..8) {
            0 | 1 if b.usual.hi <= c.usual.lo => (format!("{a}.clamp({b}, {c})"), greatest.combine(c.usual, i128::min)),
            2 => {
                let farthest = (a.usual.hi - b.usual.lo).max(b.usual.hi - a.usual.lo);
                return Int::new(format!("{a}.abs_diff({b})"), a.ty.without_sign(), Interval::new(0, farthest));
            }
            3..5 => (format!("{a}.max({b})"), greatest),
            _ => (format!("{a}.min({b})"), least),
        };
        Int::new(text, a.ty, usual)
    }

    fn selection(&mut self, value: Int, scope: &Scope) -> Int {
        let condition = self.condition(scope);
        if self.one_in(4) {
            let flag = Int::new(format!("(({condition}) as {})", value.ty), value.ty, Interval::new(0, 1));
            return value.apply(self.pick(&[Operator::Add, Operator::Sub, Operator::Mul]), &flag);
        }
        let other = self.int(&scope.clone().knowing(&condition.if_true), 1).cast(value.ty);
        let text = format!("(if {condition} {{ {} }} else {{ {} }})", other.bare(), value.bare());
        Int::new(text, value.ty, value.usual.hull(other.usual))
    }

    /// Forms whose bound an interval misses, and some that cancel only while nothing wraps.
    fn idiom(&mut self, a: Int, scope: &Scope) -> Int {
        let (ty, b) = (a.ty, self.divisor(&a, scope));
        if a.usual.lo < 0 || !b.usual.is_point() {
            return a.apply(Operator::Add, &b).apply(Operator::Sub, &b);
        }
        let (divisor, sum) = (b.usual.lo, Operator::Add.exact(&a, &b));
        let (text, usual) = match self.rng.u32(..9) {
            0 if ty.holds(sum) => (format!("({a} + {b} - {b})"), a.usual),
            1 if ty.holds(sum) => (format!("(({a} + {b} - 1) % {b})"), Interval::new(0, divisor - 1)),
            2 if ty.holds(sum) => (format!("(({a} + {b} - 1) / {b})"), sum.map(|end| (end - 1) / divisor)),
            3 if ty.holds(Operator::Mul.exact(&a, &b)) => (format!("({a} * {b} / {b})"), a.usual),
            4 if ty.holds(a.usual.map(|end| end << 3)) => (format!("({a} << 3 >> 2)"), a.usual.map(|end| end * 2)),
            5 => (format!("({a} / {b} * {b} + {a} % {b})"), a.usual),
            6 => (format!("({b} - 1 - {a} % {b})"), Interval::new(0, divisor - 1)),
            7 => (format!("({a} - {a} % {b})"), a.usual.map(|end| end - end % divisor)),
            _ => (format!("({a} / {b} * {b})"), a.usual.map(|end| end - end % divisor)),
        };
        Int::new(text, ty, usual)
    }
}

/// Of `%` by a positive divisor.
fn remainders(dividend: Interval, divisor: Interval) -> Interval {
    if dividend.is_point() && divisor.is_point() {
        return Interval::point(dividend.lo % divisor.lo);
    }
    dividend.clamped(Interval::new(1 - divisor.hi, divisor.hi - 1)).hull(Interval::point(0))
}
