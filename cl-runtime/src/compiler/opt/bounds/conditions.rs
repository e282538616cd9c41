//! Conditions: assuming one inside a branch or after a check, and proving one.

use super::polynomial::Polynomial;
use super::search::{Change, Context, Form};
use super::terms::Term;
use crate::compiler::opt::ssa::{Arithmetic, Def, Op, Value};

/// How deep a condition that is made of others is followed.
const DEPTH: u32 = 12;

impl Context<'_, '_> {
    /// The condition that a `bool` has this value, if the inputs decide it.
    fn condition_on_inputs(&mut self, condition: Value, holds: bool) -> Option<Term> {
        let is_true = self.known[condition.index()].term?.plus(-1);
        Some(if holds { is_true } else { self.prover.terms.not(is_true) })
    }

    /// What is not negative if `a < b` is `holds`.
    fn order(&mut self, a: Value, b: Value, holds: bool) -> Form {
        let (a, b) = (self.exact(a), self.exact(b));
        if holds { self.combine(&b, Term::constant(-1), &a, -1) } else { self.difference(&a, &b) }
    }

    /// The result of an operation, if it were not wrapped.
    fn unwrapped(&mut self, arithmetic: Arithmetic, a: Value, b: Value) -> Option<Form> {
        let op = match arithmetic {
            Arithmetic::Add => Op::Add,
            Arithmetic::Sub => Op::Sub,
            Arithmetic::Mul => Op::Mul,
        };
        let (a, b) = (self.exact(a), self.exact(b));
        self.arithmetic(op, &a, &b)
    }

    pub fn assume_condition(&mut self, condition: Value, holds: bool) {
        self.assume_within(condition, holds, DEPTH);
    }

    fn assume_within(&mut self, condition: Value, holds: bool, depth: u32) {
        if let Some(on_inputs) = self.condition_on_inputs(condition, holds) {
            self.log.push(Change::Path(self.path));
            return self.path = self.both(self.path, on_inputs);
        }
        let Def { op, operands: [a, b, _], .. } = self.code[condition];
        let is_of_integers = a != Value::NONE && self.code[a].ty.is_integer();
        match (op, holds) {
            _ if depth == 0 => {}
            (Op::Result, _) => {
                if let Some(value) = self.enter_only_case(condition, |bits| bits == u64::from(holds), depth) {
                    self.assume_within(value, holds, depth - 1);
                }
            }
            (Op::Not, _) => self.assume_within(a, !holds, depth),
            (Op::Voted, _) if holds || !self.kernel.defers_faults => self.assume_within(a, holds, depth),
            (Op::And, true) | (Op::Or, false) => {
                [a, b].into_iter().for_each(|side| self.assume_within(side, holds, depth - 1))
            }
            _ if !is_of_integers => {}
            (Op::Lt, _) => {
                self.assume_unwrapped(if holds { a } else { b }, if holds { b } else { a });
                let fact = self.order(a, b, holds);
                self.assume(fact);
            }
            (Op::Eq, _) => {
                if let Some(wanted) = self.code.bits(b) {
                    self.enter_only_case(a, |bits| (bits == wanted) == holds, depth);
                    holds.then(|| self.assume_remainder(a, self.code[b].ty.number(wanted)));
                }
                for (a, b) in [(a, b), (b, a)] {
                    let at_least = self.order(a, b, false);
                    // Two numbers that differ are apart by 1 or more, once it is known which is the greater.
                    let given = if holds { at_least.given } else { self.prove_briefly(&at_least) };
                    if self.holds(given) {
                        self.assume(Form { polynomial: at_least.polynomial.plus(-i128::from(!holds)), given });
                    }
                }
            }
            (Op::Overflows(arithmetic), false) => {
                let (Some(result), ty) = (self.unwrapped(arithmetic, a, b), self.code[a].ty) else { return };
                let [least, most] =
                    [ty.min(), ty.max()].map(|bound| Form::from(Polynomial::constant(Term::constant(bound))));
                for fact in [self.difference(&result, &least), self.difference(&most, &result)] {
                    self.assume(fact);
                }
            }
            _ => {}
        }
    }

    /// If only one jump to a block can have given its `result`, assumes what held at that jump, and returns its value.
    fn enter_only_case(&mut self, result: Value, is_possible: impl Fn(u64) -> bool, depth: u32) -> Option<Value> {
        let mut cases =
            self.known[result.index()].cases.iter().filter(|case| self.code.bits(case.value).is_none_or(&is_possible));
        let only = cases.next().filter(|_| cases.next().is_none())?.clone();
        only.conditions.iter().for_each(|(condition, holds)| self.assume_within(*condition, *holds, depth / 2));
        Some(only.value)
    }

    /// Where `x % d` is `rest`, the ends of the range of `x` move in to the nearest such numbers.
    fn assume_remainder(&mut self, remainder: Value, rest: i128) -> Option<()> {
        let Def { op, operands: [dividend, second, _], .. } = self.code[remainder];
        let divisor = match op {
            Op::Rem => self.known[second.index()].term?,
            Op::And => Term::constant(self.code.number(second).filter(|mask| *mask > 0 && mask & (mask + 1) == 0)? + 1),
            _ => return None,
        };
        let ((low, high), form) = (self.range(dividend), self.exact(dividend));
        let terms = &mut self.prover.terms;
        let (below, given) = (terms.sub(Term::constant(rest), low), terms.both(low, divisor.plus(-1)));
        let [least, most] = [below, high.plus(-rest)].map(|distance| {
            let steps = terms.quotient(distance, divisor);
            terms.mul(steps, divisor)
        });
        let given = self.both(given, form.given);
        for (bound, sign) in [(least.plus(-rest), 1), (most.plus(rest), -1)] {
            let fact = self.combine(&Polynomial::constant(bound).into(), Term::constant(sign), &form, 0);
            self.assume(Form { given, ..fact });
        }
        Some(())
    }

    /// An unsigned difference that is at most `limit` has not wrapped, since it would then be far greater.
    fn assume_unwrapped(&mut self, value: Value, limit: Value) {
        let (ty, form) = (self.code[value].ty, self.form(value));
        if ty.is_signed() || self.exact(value).polynomial == form.polynomial {
            return;
        }
        let limit = self.exact(limit);
        let goal = self.combine(&form, Term::constant(-1), &limit, ty.max());
        let given = self.prove_briefly(&goal);
        if self.holds(given) {
            self.assume(Form { given, ..form });
        }
    }

    fn prove_briefly(&mut self, goal: &Form) -> Term {
        let steps = std::mem::replace(&mut self.steps, 2);
        let proof = self.prove(goal);
        self.steps = steps;
        proof
    }

    /// A condition on the inputs under which the `bool` has this value.
    pub fn prove_condition(&mut self, condition: Value, holds: bool) -> Term {
        self.prove_within_depth(condition, holds, DEPTH)
    }

    fn prove_within_depth(&mut self, condition: Value, holds: bool, depth: u32) -> Term {
        if let Some(on_inputs) = self.condition_on_inputs(condition, holds) {
            return on_inputs;
        }
        let Def { op, operands: [a, b, _], .. } = self.code[condition];
        let is_of_integers = a != Value::NONE && self.code[a].ty.is_integer();
        match (op, holds) {
            _ if depth == 0 => Term::FALSE,
            (Op::Not, _) => self.prove_within_depth(a, !holds, depth),
            (Op::And | Op::Or, _) => {
                let needs_both = holds == (op == Op::And);
                let first = self.prove_within_depth(a, holds, depth - 1);
                if !needs_both && self.holds(first) {
                    return first;
                }
                // The second side matters only where the first has not decided.
                let before = self.log.len();
                self.assume_condition(a, op == Op::And);
                let second = self.prove_within_depth(b, holds, depth - 1);
                self.forget_since(before);
                if needs_both { self.both(first, second) } else { self.prover.terms.either(second, first) }
            }
            _ if !is_of_integers => Term::FALSE,
            (Op::Lt, _) => {
                let goal = self.order(a, b, holds);
                self.prove(&goal)
            }
            (Op::Eq, _) => {
                let [first, second] = [(a, b), (b, a)].map(|(a, b)| {
                    let goal = self.order(a, b, !holds);
                    self.prove(&goal)
                });
                match holds {
                    true => self.both(first, second),
                    false if self.holds(first) => first,
                    false => self.prover.terms.either(second, first),
                }
            }
            (Op::Overflows(arithmetic), false) => {
                let ty = self.code[a].ty;
                self.unwrapped(arithmetic, a, b)
                    .map_or(Term::FALSE, |result| self.prove_within(&result, ty.min(), ty.max()))
            }
            _ => Term::FALSE,
        }
    }
}
