//! What each operation tells about its integer result.
//!
//! Sums and products make polynomials, which stand for the value modulo its type's size. So wrapping on the way does no
//! harm. Every other operation makes an atom, with an interval and some facts.

use super::polynomial::Polynomial;
use super::search::{Change, Context, Form, Interval};
use super::terms::Term;
use crate::compiler::ir::Id;
use crate::compiler::opt::ssa::{Def, Input, Instruction, Op, Origin, Ty, Value, size};

/// The steps of the search for whether a value has wrapped.
const EXACTNESS_STEPS: u32 = 12;

/// How many operations deep the arm of a select is looked at again.
const ARM_DEPTH: u32 = 3;

impl Context<'_, '_> {
    /// Congruent to the value.
    pub fn form(&self, value: Value) -> Form {
        let known = &self.known[value.index()];
        // A condition has narrowed the value as an atom only if it may have wrapped, and then that says more.
        let form = known.form.as_ref().filter(|_| known.interval.is_none());
        form.cloned().unwrap_or_else(|| Polynomial::atom(value).into())
    }

    /// As [`Self::form`], but a constant counts as signed, since `x - 1` is kept as `x + MAX`.
    pub fn operand(&self, value: Value) -> Form {
        match self.code.bits(value) {
            Some(bits) => Polynomial::constant(Term::constant(self.code[value].ty.signed().number(bits))).into(),
            None => self.form(value),
        }
    }

    /// Equal to the value.
    pub fn exact(&mut self, value: Value) -> Form {
        let (form, known, ty) = (self.form(value), &self.known[value.index()], self.code[value].ty);
        if known.form.is_none() || known.interval.is_some() || known.term.is_some() {
            return form;
        }
        if let Some(given) = known.exact_given {
            return Form { given, ..form };
        }
        if known.inexact_at != Some(self.assumptions) {
            let steps = std::mem::replace(&mut self.steps, EXACTNESS_STEPS);
            let given = self.prove_within(&form, ty.min(), ty.max());
            self.steps = steps;
            if self.holds(given) {
                self.known[value.index()].exact_given = Some(given);
                self.log.push(Change::Exact(value));
                return Form { given, ..form };
            }
            self.known[value.index()].inexact_at = Some(self.assumptions);
        }
        Polynomial::atom(value).into()
    }

    pub fn prove_within(&mut self, form: &Form, least: i128, most: i128) -> Term {
        let below = form.polynomial.scaled(&mut self.prover.terms, Term::constant(-1)).plus(most);
        let below = self.prove(&Form { polynomial: below, ..*form });
        let above = form.polynomial.clone().plus(-least);
        let above = if self.holds(below) { self.prove(&above.into()) } else { self.interval(&above).0 };
        self.both(above, below)
    }

    /// The value's interval.
    pub fn range(&mut self, value: Value) -> Interval {
        let (form, ty) = (self.exact(value), self.code[value].ty);
        let ((low, high), terms) = (self.interval(&form.polynomial), &mut self.prover.terms);
        let (least, most) = (Term::constant(ty.min()), Term::constant(ty.max()));
        let mut given = |bound, widest| {
            if terms.sample(bound).is_some() { terms.choose(form.given, bound, widest) } else { widest }
        };
        let (low, high) = (given(low, least), given(high, most));
        (terms.max(low, least), terms.min(high, most))
    }

    /// `a + factor * b + number`
    pub fn combine(&mut self, a: &Form, factor: Term, b: &Form, number: i128) -> Form {
        let polynomial = a.polynomial.clone().add_scaled(&mut self.prover.terms, &b.polynomial, factor).plus(number);
        Form { polynomial, given: self.both(a.given, b.given) }
    }

    pub fn difference(&mut self, a: &Form, b: &Form) -> Form {
        self.combine(a, Term::constant(-1), b, 0)
    }

    /// The sum, difference or product of two forms.
    pub fn arithmetic(&mut self, op: Op, a: &Form, b: &Form) -> Option<Form> {
        let (terms, first) = (&mut self.prover.terms, a.polynomial.clone());
        let polynomial = match op {
            Op::Add => first.add_scaled(terms, &b.polynomial, Term::ONE).if_small(),
            Op::Sub => first.sub(terms, &b.polynomial).if_small(),
            _ => Polynomial::default().add_product(terms, &first, &b.polynomial),
        };
        Some(Form { polynomial: polynomial?, given: self.both(a.given, b.given) })
    }

    pub fn define(&mut self, value: Value) {
        let def = self.code[value];
        // A float's term is its bits. Only comparisons look at it, such as the check in `clamp`.
        let is_given_float = def.ty.is_float() && def.ty.lanes == 1 && def.op.is_everywhere();
        let is_of_floats = def.operands().first().is_some_and(|operand| self.code[*operand].ty.is_float());
        if !def.ty.is_integer() && def.ty != Ty::BOOL && !is_given_float
            || is_of_floats && !matches!(def.op, Op::Eq | Op::Lt | Op::Le)
        {
            return;
        }
        if let Some(term) = self.term_of(&def) {
            self.known[value.index()].term = Some(term);
            self.known[value.index()].form = Some(Polynomial::constant(term).into());
        } else if def.ty.is_integer() {
            self.known[value.index()].form = self.form_of(&def);
            if self.known[value.index()].form.is_none() {
                self.define_atom(value, &def);
            }
        }
    }

    /// The value, if the inputs decide it.
    fn term_of(&mut self, def: &Def) -> Option<Term> {
        let mut operands = [Term::ZERO; 3];
        for (term, operand) in operands.iter_mut().zip(def.operands()) {
            *term = self.known[operand.index()].term?;
        }
        let ([a, b, _], terms) = (operands, &mut self.prover.terms);
        let unwrapped = match def.op {
            Op::Constant(bits) => return Some(Term::constant(def.ty.number(bits))),
            Op::Input(input) => return Some(self.prover.input(input, def.ty)),
            Op::Voted if !self.kernel.defers_faults => return Some(a),
            Op::Min => return Some(terms.min(a, b)),
            Op::Max => return Some(terms.max(a, b)),
            Op::Undefined | Op::Id(..) | Op::Result | Op::Voted | Op::Apply(_) | Op::Lane(_) => return None,
            Op::Add => {
                Some(terms.add(a, b.as_constant().map_or(b, |b| Term::constant(def.ty.signed().number(b as u64)))))
            }
            Op::Sub => Some(terms.sub(a, b)),
            Op::Mul => Some(terms.mul(a, b)),
            Op::Div if terms.always_holds(a) && terms.always_holds(b.plus(-1)) => Some(terms.quotient(a, b)),
            Op::Cast => Some(a),
            _ => None,
        };
        let (from, range) = (self.code[def.operands[0]].ty, (def.ty.min(), def.ty.max()));
        let never_wraps = |term: &Term| range.0 <= terms.range(*term).0 && terms.range(*term).1 <= range.1;
        Some(
            unwrapped
                .filter(never_wraps)
                .unwrap_or_else(|| terms.kernel_operation(def.op, def.ty, from, operands, range)),
        )
    }

    fn form_of(&mut self, def: &Def) -> Option<Form> {
        let [a, b, _] = def.operands;
        match def.op {
            Op::Add | Op::Sub | Op::Mul => self.arithmetic(def.op, &self.operand(a), &self.operand(b)),
            Op::Select => Some(self.form(def.operands[2 - self.known[a.index()].term?.as_constant()? as usize])),
            Op::Neg | Op::Not => {
                let start = Polynomial::constant(Term::constant(-i128::from(def.op == Op::Not)));
                Some(self.difference(&start.into(), &self.form(a)))
            }
            Op::Shl => {
                let factor = self.power_of_two(self.known[b.index()].term?, def.ty);
                self.arithmetic(Op::Mul, &self.form(a), &Polynomial::constant(factor).into())
            }
            Op::Cast if self.code[a].ty.is_integer() => {
                Some(if def.ty.bytes > self.code[a].ty.bytes { self.exact(a) } else { self.form(a) })
            }
            _ => None,
        }
    }

    /// What a shift of a `ty` by this amount multiplies or divides by.
    pub fn power_of_two(&mut self, amount: Term, ty: Ty) -> Term {
        let (ty, most) = (ty.unsigned(), 1 << (ty.width() - 1));
        match amount.as_constant() {
            Some(amount) => Term::constant(1 << amount.rem_euclid(ty.width().into())),
            None => self.prover.terms.kernel_operation(Op::Shl, ty, ty, [Term::ONE, amount, Term::ZERO], (1, most)),
        }
    }

    fn define_atom(&mut self, value: Value, def: &Def) {
        let [a, b, c] = def.operands;
        match def.op {
            Op::Id(id, along) => {
                let count = self.id_count(id, along);
                self.narrow(value, Term::TRUE, None, Some(count.plus(-1)));
            }
            Op::CountBits(_) => {
                self.narrow(value, Term::TRUE, None, Some(Term::constant(self.code[a].ty.width().into())))
            }
            Op::Cast if self.code[a].ty == Ty::BOOL => {
                self.narrow(value, Term::TRUE, Some(Term::ZERO), Some(Term::ONE))
            }
            Op::Select => {
                let [(low, high), (least, most)] = [(b, true), (c, false)].map(|(arm, holds)| {
                    let before = self.log.len();
                    self.enter_arm(&[(a, holds)], arm);
                    let range = self.range(arm);
                    self.forget_since(before);
                    range
                });
                let terms = &mut self.prover.terms;
                let (low, high) = match self.known[a.index()].term.map(|condition| condition.plus(-1)) {
                    Some(condition) => (terms.choose(condition, low, least), terms.choose(condition, high, most)),
                    None => (terms.min(low, least), terms.max(high, most)),
                };
                self.narrow(value, Term::TRUE, Some(low), Some(high));
            }
            Op::Min | Op::Max | Op::Div | Op::Rem | Op::Shl | Op::Shr | Op::And | Op::Or | Op::Xor => {
                self.define_binary(value, def)
            }
            _ => {}
        }
    }

    /// Assumes the conditions under which `arm` is chosen. It may have been computed without them, so its atoms are
    /// looked at again.
    pub fn enter_arm(&mut self, conditions: &[(Value, bool)], arm: Value) {
        conditions.iter().for_each(|(condition, holds)| self.assume_condition(*condition, *holds));
        self.revisit(arm, ARM_DEPTH);
    }

    fn revisit(&mut self, value: Value, depth: u32) {
        let (def, known) = (self.code[value], &self.known[value.index()]);
        if depth == 0 || known.term.is_some() || !def.ty.is_integer() || def.op == Op::Select {
            return;
        }
        let is_atom = known.form.is_none();
        def.operands().iter().for_each(|operand| self.revisit(*operand, depth - 1));
        if is_atom && !def.op.is_everywhere() {
            self.define_atom(value, &def);
        }
    }

    /// In a kernel that sees its group, a global id is the group's id times its size, plus the local id.
    pub fn relate_ids(&mut self) {
        for along in (0..3).filter(|_| self.prover.takes_group).collect::<Vec<_>>() {
            let find = |id| self.ids.iter().copied().find(|value| self.code[*value].op == Op::Id(id, along));
            let (Some(global), Some(local), group) = (find(Id::Global), find(Id::Local), find(Id::Group)) else {
                continue;
            };
            let [size, groups] = [Id::Local, Id::Group].map(|id| self.id_count(id, along));
            let start = self.difference(&Polynomial::atom(global).into(), &Polynomial::atom(local).into());
            let [least, most] = match group {
                Some(group) => [Polynomial::atom(group), Polynomial::atom(group)],
                None => [Polynomial::default(), Polynomial::constant(groups.plus(-1))],
            };
            let [least, most] = [least, most].map(|group| Form::from(group.scaled(&mut self.prover.terms, size)));
            let facts = [self.difference(&start, &least), self.difference(&most, &start)];
            self.known[global.index()].facts.extend(facts);
        }
    }

    /// The greatest number that is known to divide both the form and `number`.
    fn common_divisor(form: &Form, number: i128) -> i128 {
        form.polynomial.0.iter().fold(number, |divisor, (_, coefficient)| {
            let (mut a, mut b) = (divisor, coefficient.as_constant().map_or(1, i128::abs));
            while b != 0 {
                (a, b) = (b, a % b);
            }
            a
        })
    }

    pub fn id_count(&mut self, id: Id, along: u8) -> Term {
        let mut input = |input| self.prover.input(input, Ty::U64);
        let (grid, size, groups) =
            (input(Input::Grid(along)), input(Input::GroupSize(along)), input(Input::GroupCount(along)));
        match id {
            Id::Local => size,
            Id::Group => groups,
            _ if !self.prover.takes_group => grid,
            _ => {
                let padded = self.prover.terms.mul(size, groups);
                let most = if self.prover.target.is_wide { u64::MAX.into() } else { i32::MAX.into() };
                self.prover.terms.min(padded, Term::constant(most))
            }
        }
    }

    fn define_binary(&mut self, value: Value, def: &Def) {
        let [a, b, _] = def.operands;
        let ((a_low, a_high), (b_low, b_high)) = (self.range(a), self.range(b));
        let (left, right, result) = (self.exact(a), self.exact(b), Form::from(Polynomial::atom(value)));
        let neither_negative = self.both(a_low, b_low);
        let terms = &mut self.prover.terms;
        match def.op {
            Op::Min => {
                let (low, high) = (terms.min(a_low, b_low), terms.min(a_high, b_high));
                self.narrow(value, Term::TRUE, Some(low), Some(high));
                [left, right].iter().for_each(|operand| self.note_order(&result, operand, Term::TRUE));
            }
            Op::Max => {
                let (low, high) = (terms.max(a_low, b_low), terms.max(a_high, b_high));
                self.narrow(value, Term::TRUE, Some(low), Some(high));
                [left, right].iter().for_each(|operand| self.note_order(operand, &result, Term::TRUE));
            }
            Op::And => {
                if let Some(mask @ 1..) = self.code.number(b) {
                    let zero_bits = Self::common_divisor(&left, 1 << 62) - 1;
                    self.narrow(value, left.given, None, Some(Term::constant(mask & !zero_bits)));
                }
                for (operand, low, high) in [(left, a_low, a_high), (right, b_low, b_high)] {
                    self.narrow(value, low, Some(Term::ZERO), Some(high));
                    self.note_order(&result, &operand, low);
                }
            }
            Op::Or | Op::Xor => {
                let (greater, sum) = (terms.max(a_high, b_high), terms.add(a_high, b_high));
                let mask = terms.mask(greater);
                let high = terms.min(mask, sum);
                self.narrow(value, neither_negative, Some(Term::ZERO), Some(high));
                let sum = self.combine(&left, Term::ONE, &right, 0);
                self.note_order(&result, &sum, neither_negative);
            }
            Op::Rem => {
                // The remainder has the dividend's sign, and is smaller than the divisor.
                let (least, high) = (terms.sub(Term::ONE, b_high), terms.max(a_high, Term::ZERO));
                let (low, high) = (terms.choose(a_low, Term::ZERO, least), terms.min(high, b_high.plus(-1)));
                self.narrow(value, b_low, Some(low), Some(high));
                if let Some(divisor @ 1..) = self.code.number(b) {
                    self.narrow(
                        value,
                        left.given,
                        None,
                        Some(Term::constant(divisor - Self::common_divisor(&left, divisor))),
                    );
                }
                self.note_order(&result, &left, neither_negative);
                self.note_order(&result, &Form { polynomial: right.polynomial.plus(-1), ..right }, b_low);
            }
            Op::Div => {
                // It rounds towards zero.
                let (least, most) = (terms.quotient(a_low, b_high), terms.quotient(a_high, b_low));
                let (low, high) = (terms.choose(a_low, least, a_low), terms.max(most, Term::ZERO));
                self.narrow(value, b_low, Some(low), Some(high));
                self.note_quotient(&result, &left, self.known[b.index()].term, neither_negative);
            }
            _ => {
                let room = terms.sub(Term::constant(def.ty.width().into()), b_high).plus(-1);
                let is_short = terms.both(b_low, room);
                let powers = (self.power_of_two(b_low, def.ty), self.power_of_two(b_high, def.ty));
                self.define_shift(value, def, (a_low, a_high), powers, is_short);
                if def.op == Op::Shr {
                    let divisor = self.known[b.index()].term.map(|amount| self.power_of_two(amount, def.ty));
                    self.note_quotient(&result, &left, divisor, if divisor.is_some() { Term::TRUE } else { a_low });
                }
            }
        }
    }

    /// `is_short` holds if the amount is less than the width. Then the shift is by one of `powers`.
    fn define_shift(&mut self, value: Value, def: &Def, (low, high): Interval, powers: Interval, is_short: Term) {
        let terms = &mut self.prover.terms;
        if def.op == Op::Shr {
            let (least, most) = (
                terms.choose(is_short, powers.0, Term::ONE),
                terms.choose(is_short, powers.1, Term::constant(1 << 64)),
            );
            let (for_low, for_high) = (terms.choose(low, most, least), terms.choose(high, least, most));
            let (low, high) = (terms.quotient(low, for_low), terms.quotient(high, for_high));
            return self.narrow(value, Term::TRUE, Some(low), Some(high));
        }
        let (least, most) = (terms.mul(low, powers.0), terms.mul(high, powers.1));
        let room = terms.sub(Term::constant(def.ty.max()), most);
        let given = [low, room].into_iter().fold(is_short, |all, one| terms.both(all, one));
        self.narrow(value, given, Some(least), Some(most));
    }

    /// `low <= high`, where `given` holds.
    fn note_order(&mut self, low: &Form, high: &Form, given: Term) {
        let fact = self.difference(high, low);
        let given = self.both(fact.given, given);
        self.note(Form { given, ..fact });
    }

    /// The facts of a division that rounds down. Without a `divisor`, the dividend is not negative.
    fn note_quotient(&mut self, quotient: &Form, dividend: &Form, divisor: Option<Term>, given: Term) {
        let Some(divisor) = divisor else { return self.note_order(quotient, dividend, given) };
        let given = self.both(given, divisor.plus(-1));
        let multiple = self.combine(&Polynomial::default().into(), divisor, quotient, 0);
        let next = self.combine(&multiple, Term::ONE, &Polynomial::constant(divisor).into(), -1);
        self.note_order(&multiple, dividend, given);
        self.note_order(dividend, &next, given);
    }

    /// An entry of a table lies between the table's least and greatest number of that type.
    pub fn define_load(&mut self, load: &Instruction) {
        let (value, ty) = (load.results[0], self.code[load.results[0]].ty);
        let Some(object) = self.code.base(load.operands[0]).map(|base| self.kernel.objects[base.object()]) else {
            return;
        };
        let is_of_such_numbers = ty.is_integer() && self.kernel.shapes.uniform_lane(object.ty) == Some(ty);
        let part = self.kernel.shapes.part_at(object.ty, 0).filter(|_| is_of_such_numbers);
        let (Origin::Table { first, len, .. }, Some(declared)) = (object.origin, part) else { return };
        let numbers = (0..len * size(object.ty))
            .step_by(ty.size())
            .map(|byte| ty.number(first.part(declared.lane, byte).bits() as u64));
        // A load that is skipped after a fault gives 0.
        let numbers = Vec::from_iter(numbers.chain(self.kernel.defers_faults.then_some(0)));
        let [low, high] = [numbers.iter().min(), numbers.iter().max()].map(|bound| bound.copied().map(Term::constant));
        self.narrow(value, Term::TRUE, low, high);
    }
}
