//! Identities that the builder applies to each operation. None changes a float's result.
//!
//! Sums of integers get one form, with the constant last: `(a + 1) * 4 + b` becomes `(a * 4 + b) + 4`. That lets
//! neighbouring indices share all but the constant.

use super::{Arithmetic, Builder, Class, Def, Op, Ty, Value, evaluate};

/// How many selects deep a comparison with a constant is decided.
const SELECT_DEPTH: u32 = 6;

impl Builder {
    /// `None` if the operation is as simple as it gets.
    pub(super) fn simplified(&mut self, op: Op, ty: Ty, operands: [Value; 3]) -> Option<Value> {
        let [a, b, c] = operands;
        let from = self.ty(a);
        let given = || operands.into_iter().filter(|operand| *operand != Value::NONE);
        if given().all(|operand| self.kernel.code.bits(operand).is_some()) {
            let bits = operands.map(|operand| (operand != Value::NONE).then(|| self.kernel.code.bits(operand)));
            if let Some(bits) = evaluate(op, ty, from, bits.map(|bits| bits.flatten().unwrap_or(0))) {
                return Some(self.constant(ty, bits));
            }
        }
        let is_undefined = |operand| self.def(operand).op == Op::Undefined;
        match op {
            Op::Select => self.simplified_select(ty, a, b, c),
            Op::Lane(lane) => self.lane_of(a, lane),
            Op::WithLane(_) | Op::Apply(_) => None,
            Op::And | Op::Or if ty == Ty::BOOL && given().any(is_undefined) => {
                Some(if is_undefined(a) { b } else { a })
            }
            _ if given().any(is_undefined) => Some(self.undefined(ty)),
            Op::Cast | Op::Transmute => self.simplified_cast(op, ty, a),
            Op::Not if self.def(a).op == Op::Not => Some(self.def(a).operands[0]),
            _ if from.is_float() || from.lanes > 1 || b == Value::NONE => None,
            Op::Eq | Op::Lt | Op::Le => self.simplified_comparison(op, a, b),
            _ if from.class == Class::Base => (self.kernel.code.bits(b) == Some(0)).then_some(a),
            _ => self.simplified_integers(op, from, a, b),
        }
    }

    fn simplified_integers(&mut self, op: Op, ty: Ty, a: Value, b: Value) -> Option<Value> {
        let commutes = matches!(op, Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Min | Op::Max);
        if commutes && self.kernel.code.bits(a).is_some() {
            return Some(self.binary(op, b, a));
        }
        let (right, ones) = (self.kernel.code.number(b), ty.number(u64::MAX));
        Some(match (op, right) {
            (Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::Shr, Some(0)) | (Op::Mul | Op::Div, Some(1)) => a,
            (Op::Exact(Arithmetic::Add), Some(0)) => a,
            (Op::Mul | Op::And, Some(0)) => b,
            (Op::And, Some(mask)) if mask == ones => a,
            (Op::Or, Some(mask)) if mask == ones => b,
            (Op::Min, Some(limit)) if limit == ty.max() => a,
            (Op::Max, Some(limit)) if limit == ty.min() => a,
            (Op::Rem, Some(1)) => self.integer(ty, 0),
            (Op::And | Op::Or | Op::Min | Op::Max, _) if a == b => a,
            (Op::And, _) if self.follows_from(a, b) => b,
            (Op::Sub | Op::Xor, _) if a == b => self.integer(ty, 0),
            (Op::Overflows(_), Some(0)) | (Op::Overflows(Arithmetic::Mul), Some(1)) => self.boolean(false),
            (Op::Overflows(Arithmetic::Sub), _) if !ty.is_signed() => self.less(a, b),
            (Op::Sub, Some(number)) => self.plus(a, -number),
            (Op::Add | Op::Sub | Op::Mul, _) => return self.reassociated(op, a, b),
            _ => return None,
        })
    }

    /// Whether they are `!(x < y)` and `y < x`, which is what `x.cmp(&y).is_gt()` comes to.
    fn follows_from(&self, conclusion: Value, premise: Value) -> bool {
        let (not, Def { op, operands: [y, x, _], .. }) = (self.def(conclusion), self.def(premise));
        let is_opposite = |less: Def| less.op == Op::Lt && less.operands[..2] == [x, y];
        op == Op::Lt && not.op == Op::Not && is_opposite(self.def(not.operands[0]))
    }

    fn reassociated(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let split =
            |value| if self.def(value).op == Op::Add { self.kernel.code.with_addend(value) } else { (value, 0) };
        let ((left, left_addend), (right, right_addend)) = (split(a), split(b));
        let Def { op: inner, operands: [first, second, _], .. } = self.def(a);
        match (op, self.kernel.code.number(b)) {
            (Op::Add, Some(number)) if left_addend != 0 => Some(self.plus(left, left_addend + number)),
            (Op::Mul, Some(number)) if left_addend != 0 => {
                let product = self.binary(Op::Mul, left, b);
                Some(self.plus(product, left_addend.wrapping_mul(number)))
            }
            (Op::Mul, Some(_)) if inner == Op::Mul && self.kernel.code.bits(second).is_some() => {
                let factor = self.binary(Op::Mul, second, b);
                Some(self.binary(Op::Mul, first, factor))
            }
            (Op::Add | Op::Sub, None) if left_addend != 0 || right_addend != 0 => {
                let sum = self.binary(op, left, right);
                Some(
                    self.plus(sum, if op == Op::Add { left_addend + right_addend } else { left_addend - right_addend }),
                )
            }
            (Op::Sub, None) if inner == Op::Add && first == b => Some(second),
            (Op::Sub, None) if inner == Op::Add && second == b => Some(first),
            // `(i + 1) * n - i * n`, the length of a row.
            (Op::Sub, None) if inner == Op::Mul && self.def(b).op == Op::Mul => {
                let [x, y, _] = self.def(b).operands;
                let mut orders =
                    [(first, second, x, y), (first, second, y, x), (second, first, x, y), (second, first, y, x)]
                        .into_iter();
                let (later, factor, earlier, _) = orders
                    .find(|&(later, factor, earlier, same)| factor == same && split(later).0 == split(earlier).0)?;
                let rows = self.binary(Op::Sub, later, earlier);
                Some(self.binary(Op::Mul, factor, rows))
            }
            _ => None,
        }
    }

    fn simplified_comparison(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        let (left, right) = (self.kernel.code.number(a), self.kernel.code.number(b));
        match op {
            Op::Le => {
                let is_greater = self.less(b, a);
                Some(self.not(is_greater))
            }
            _ if a == b => Some(self.boolean(op == Op::Eq)),
            Op::Lt if left == Some(ty.max()) || right == Some(ty.min()) => Some(self.boolean(false)),
            Op::Lt if left.is_some() && self.selects_constants(b, SELECT_DEPTH) => {
                let [condition, then, otherwise] = self.def(b).operands;
                let (then, otherwise) = (self.less(a, then), self.less(a, otherwise));
                Some(self.select(condition, then, otherwise))
            }
            Op::Eq if left.is_some() => Some(self.equal(b, a)),
            Op::Eq if ty == Ty::BOOL && right.is_some() => Some(if right == Some(1) { a } else { self.not(a) }),
            _ if right.is_some() && self.selects_constants(a, SELECT_DEPTH) => {
                let [condition, then, otherwise] = self.def(a).operands;
                let (then, otherwise) = (self.pure(op, Ty::BOOL, &[then, b]), self.pure(op, Ty::BOOL, &[otherwise, b]));
                Some(self.select(condition, then, otherwise))
            }
            _ => None,
        }
    }

    /// Whether it is like the tag of an enum that branches have made.
    fn selects_constants(&self, value: Value, depth: u32) -> bool {
        let Def { op, operands: [_, then, otherwise], .. } = self.def(value);
        let is_constant = |arm| self.kernel.code.bits(arm).is_some() || self.selects_constants(arm, depth - 1);
        op == Op::Select && depth > 0 && is_constant(then) && is_constant(otherwise)
    }

    fn simplified_select(&mut self, ty: Ty, condition: Value, then: Value, otherwise: Value) -> Option<Value> {
        let Def { op, operands: [left, right, _], .. } = self.def(condition);
        let (then_def, otherwise_def) = (self.def(then), self.def(otherwise));
        let is_inner = |def: Def| def.op == Op::Select && def.operands[0] == condition;
        Some(match (op, self.kernel.code.bits(then), self.kernel.code.bits(otherwise)) {
            (Op::Constant(0), ..) => otherwise,
            (Op::Constant(_) | Op::Undefined, ..) => then,
            _ if then == otherwise || otherwise_def.op == Op::Undefined => then,
            _ if then_def.op == Op::Undefined => otherwise,
            (Op::Not, ..) => self.select(left, otherwise, then),
            _ if is_inner(then_def) => self.select(condition, then_def.operands[1], otherwise),
            _ if is_inner(otherwise_def) => self.select(condition, then, otherwise_def.operands[2]),
            (_, Some(1), _) if ty == Ty::BOOL => self.binary(Op::Or, condition, otherwise),
            (_, _, Some(0)) if ty == Ty::BOOL => self.binary(Op::And, condition, then),
            (_, Some(_), _) | (_, _, Some(_)) if ty == Ty::BOOL => {
                let opposite = self.not(condition);
                let (op, rest) = if then_def.op == Op::Constant(0) { (Op::And, otherwise) } else { (Op::Or, then) };
                self.binary(op, opposite, rest)
            }
            (Op::Lt, ..) if ty.is_integer() => return self.extreme(left, right, then, otherwise),
            _ => return None,
        })
    }

    /// `if left < right { then } else { otherwise }` by `Min` and `Max`.
    fn extreme(&mut self, left: Value, right: Value, then: Value, otherwise: Value) -> Option<Value> {
        let Def { op: inner, operands: [first, second, _], .. } = self.def(otherwise);
        if (then, otherwise) == (left, right) || (then, otherwise) == (right, left) {
            // `a.min(b)` tests `b < a`. A driver chains nested ones in their order, so they keep the user's.
            return Some(self.binary(if then == left { Op::Min } else { Op::Max }, right, left));
        }
        // A clamp of `left` between `right` and `top`.
        let top = if first == left { second } else { first };
        let is_clamp = then == right && inner == Op::Min && [first, second].contains(&left);
        (is_clamp && self.decided_less(top, right) == Some(false)).then(|| {
            let raised = self.binary(Op::Max, left, right);
            self.binary(Op::Min, raised, top)
        })
    }

    fn simplified_cast(&mut self, op: Op, to: Ty, value: Value) -> Option<Value> {
        let Def { op: inner, ty: middle, operands: [source, ..], .. } = self.def(value);
        if middle == to {
            return Some(value);
        }
        if op == Op::Transmute {
            return (to.is_integer() && middle.is_integer()).then(|| self.cast(to, value));
        }
        let from =
            (inner == Op::Cast).then(|| self.ty(source)).filter(|from| from.is_integer() || *from == Ty::BOOL)?;
        let keeps_number = middle.min() <= from.min() && from.max() <= middle.max();
        (middle.is_integer() && (keeps_number || to.is_integer() && to.bytes <= middle.bytes))
            .then(|| self.cast(to, source))
    }

    fn lane_of(&mut self, mut vector: Value, lane: u8) -> Option<Value> {
        let whole = vector;
        loop {
            let Def { op, ty, operands: [rest, value, _], .. } = self.def(vector);
            match op {
                Op::WithLane(set) if set == lane => return Some(value),
                Op::WithLane(_) => vector = rest,
                Op::Splat => return Some(rest),
                Op::Undefined => return Some(self.undefined(ty.lane())),
                _ => return (vector != whole).then(|| self.pure(Op::Lane(lane), ty.lane(), &[vector])),
            }
        }
    }
}
