//! Reads the address of an update as a number with *digits*, so that `owners` can work back from it to the work-item.
//!
//! In `c[row * n + col]` the digits are `row`, with the weight `n`, and `col`. If `col` stays within `n` consecutive
//! values, equal addresses have equal digits. A loop's counter is its start, plus a digit that counts the passes.

use super::polynomial::Polynomial;
use super::search::{Context, Form, Interval};
use super::terms::Term;
use crate::compiler::ir::Id;
use crate::compiler::opt::ssa::{Def, Instruction, Op, Value};
use crate::compiler::opt::updates::Phase;

/// The steps of the search for whether the lower digits stay below a weight.
const STEPS: u32 = 32;
/// How many divisions are followed from one address.
const MAX_DIVISIONS: usize = 6;

/// What a digit is the value of. An id has a name even where the kernel does not use it.
#[derive(Clone, Copy, PartialEq)]
pub enum Name {
    Id(Id, u8),
    Value(Value),
}

pub struct Digit {
    pub name: Option<Name>,
    /// Without its sign.
    pub weight: Term,
    pub is_negative: bool,
    /// Of the sum of the lower digits and the constant.
    pub below: Interval,
}

pub struct Number {
    pub whole: Interval,
    /// By falling weight.
    pub digits: Vec<Digit>,
}

/// A value that its parts give back, such as `i` from `i / n` and `i % n`.
pub struct Division {
    pub parts: Vec<Name>,
    pub name: Name,
    pub dividend: Number,
}

/// Where one update writes. All of this is right in launches where `given` holds.
pub struct Footprint {
    /// The store's key.
    pub key: usize,
    pub object: usize,
    pub phase: usize,
    /// Holds in every launch that reaches the update.
    pub path: Term,
    pub given: Term,
    /// In bytes.
    pub address: Number,
    /// The address without what is the same for a whole group from one barrier to the next.
    pub in_phase: Number,
    pub divisions: Vec<Division>,
    /// Of the ids and of the divisions' parts.
    pub ranges: Vec<(Name, Interval)>,
}

/// A digit's share of the number.
struct Summand {
    name: Option<Name>,
    weight: Term,
    polynomial: Polynomial,
    interval: Interval,
}

impl Context<'_, '_> {
    /// `varies` says by value whether it differs within a group.
    pub fn footprint(&mut self, store: &Instruction, phase: Phase, varies: &[bool]) -> Option<Footprint> {
        let (base, ty) = (self.code.base(store.operands[0])?, self.code.accessed(store)?);
        let (Form { polynomial, mut given }, size) = (self.exact(store.operands[1]), ty.size() as i128);
        let bytes =
            polynomial.scaled(&mut self.prover.terms, Term::constant(ty.bytes.into())).plus(base.byte() as i128);
        let is_fixed = |atom: Value| atom < phase.first_changing && !varies[atom.index()];
        let changing = self.without_fixed(&bytes, is_fixed, &mut given);
        let address = self.number(bytes, size, &mut given);
        let in_phase = self.number(changing, size, &mut given);

        let mut pending = Vec::from_iter(address.digits.iter().filter_map(|digit| digit.name));
        let mut divisions = Vec::<Division>::new();
        while let Some(name) = pending.pop().filter(|_| divisions.len() < MAX_DIVISIONS) {
            if let Name::Value(part) = name
                && let Some(division) = self.division(part, &mut given)
            {
                pending.extend(division.dividend.digits.iter().filter_map(|digit| digit.name));
                divisions.push(division);
            }
        }
        let ids =
            [Id::Global, Id::Local, Id::Group].into_iter().flat_map(|id| [0, 1, 2].map(|along| Name::Id(id, along)));
        let names = ids.chain(divisions.iter().flat_map(|division| division.parts.iter().copied()));
        let ranges = names.map(|name| (name, self.range_of(name))).collect();
        let (key, object, path, given) = (store.key(), base.object(), self.path, self.where_reached(given));
        Some(Footprint { key, object, phase: phase.number, path, given, address, in_phase, divisions, ranges })
    }

    fn name(&self, atom: Value) -> Name {
        if let Op::Id(id, along) = self.code[atom].op { Name::Id(id, along) } else { Name::Value(atom) }
    }

    fn range_of(&mut self, name: Name) -> Interval {
        match name {
            Name::Value(atom) => self.atom_interval(atom),
            Name::Id(id, along) => match self.ids.iter().find(|atom| self.code[**atom].op == Op::Id(id, along)) {
                Some(atom) => self.atom_interval(*atom),
                None => (Term::ZERO, self.id_count(id, along).plus(-1)),
            },
        }
    }

    /// Adds the condition to `given`, if the sample meets it.
    fn rely_on(&mut self, condition: Term, given: &mut Term) -> bool {
        let holds = self.holds(condition);
        if holds {
            *given = self.both(*given, condition);
        }
        holds
    }

    /// A polynomial that is equal for two work-items if `bytes` is, given that they agree on the fixed atoms.
    fn without_fixed(&mut self, bytes: &Polynomial, is_fixed: impl Fn(Value) -> bool, given: &mut Term) -> Polynomial {
        let mut changing = bytes.clone();
        changing.0.retain(|(monomial, _)| !monomial.iter().flatten().all(|atom| is_fixed(*atom)));
        // As in `step * (2 * id + 1)`, where any positive `step` keeps the ids apart.
        if let [([Some(a), Some(b), None], coefficient)] = changing.0[..]
            && is_fixed(a) != is_fixed(b)
        {
            let (fixed, other) = if is_fixed(a) { (a, b) } else { (b, a) };
            if self.rely_on(self.atom_interval(fixed).0.plus(-1), given) {
                return Polynomial::atom(other).scaled(&mut self.prover.terms, coefficient);
            }
        }
        changing
    }

    /// The number stands for itself and the `extent - 1` after it.
    fn number(&mut self, mut polynomial: Polynomial, extent: i128, given: &mut Term) -> Number {
        let mut summands = self.take_summands(&mut polynomial, given);
        summands.sort_by_key(|Summand { weight, interval: (low, high), .. }| {
            let [weight, low, high] = [*weight, *low, *high].map(|term| self.prover.terms.sample(term).unwrap_or(0));
            (weight.abs(), high - low)
        });
        let constant = polynomial.as_term().expect("the atoms have been taken");
        let (mut low, mut high, mut digits) = (constant, constant.plus(extent - 1), Vec::new());
        for summand in summands {
            let terms = &mut self.prover.terms;
            let is_negative = terms.sample(summand.weight).is_some_and(|weight| weight < 0);
            let weight = if is_negative { terms.neg(summand.weight) } else { summand.weight };
            (low, high) = self.tightened(&polynomial, extent, (low, high), weight, given);
            digits.insert(0, Digit { name: summand.name, weight, is_negative, below: (low, high) });
            let terms = &mut self.prover.terms;
            polynomial = polynomial.add_scaled(terms, &summand.polynomial, Term::ONE);
            (low, high) = (terms.add(low, summand.interval.0), terms.add(high, summand.interval.1));
        }
        Number { whole: (low, high), digits }
    }

    /// Leaves only the constant in `rest`.
    fn take_summands(&mut self, rest: &mut Polynomial, given: &mut Term) -> Vec<Summand> {
        let mut summands = Vec::new();
        while let Some((monomial, weight)) = rest.0.pop_if(|(monomial, _)| monomial[0].is_some()) {
            let (atom, polynomial) =
                (monomial[0].filter(|_| monomial[1].is_none()), Polynomial(vec![(monomial, weight)]));
            if let Some(sum) = atom.and_then(|atom| self.as_sum(atom, given)) {
                *rest = rest.clone().add_scaled(&mut self.prover.terms, &sum, weight);
            } else if let Some((start, stride, distance)) = atom.and_then(|atom| self.as_counter(atom, given)) {
                let (interval, terms) = (self.times((weight, weight), distance), &mut self.prover.terms);
                let start = start.scaled(terms, weight);
                *rest = rest.clone().add_scaled(terms, &start, Term::ONE);
                let (weight, polynomial) = (terms.mul(weight, stride), polynomial.sub(terms, &start));
                summands.push(Summand { name: None, weight, polynomial, interval });
            } else {
                let (name, interval) = (atom.map(|atom| self.name(atom)), self.interval(&polynomial));
                summands.push(Summand { name, weight, polynomial, interval });
            }
        }
        summands
    }

    /// A counter's start and stride, and the interval of its distance from the start.
    fn as_counter(&mut self, atom: Value, given: &mut Term) -> Option<(Polynomial, Term, Interval)> {
        let (start, stride) = self.known[atom.index()].progression.clone()?;
        let distance = Polynomial::atom(atom).sub(&mut self.prover.terms, &start.polynomial);
        let ((low, high), grows) = (self.interval(&distance), self.holds(stride));
        let distance = if grows { (Term::ZERO, high) } else { (low, Term::ZERO) };
        self.rely_on(start.given, given).then_some((start.polynomial, stride, distance))
    }

    /// `high | low` is a sum if `high` has no bit that `low` can have.
    fn as_sum(&mut self, atom: Value, given: &mut Term) -> Option<Polynomial> {
        let Def { op: Op::Or, operands: [a, b, _], .. } = self.code[atom] else { return None };
        [(a, b), (b, a)].into_iter().find_map(|(high, low)| {
            let ((least, most), high, low) = (self.range(low), self.exact(high), self.exact(low));
            let (sum, terms) = (self.combine(&high, Term::ONE, &low, 0), &mut self.prover.terms);
            let (power, mut condition) = (terms.mask(most).plus(1), terms.both(least, sum.given));
            for (_, coefficient) in &high.polynomial.0 {
                let divides = terms.divides(power, *coefficient);
                condition = terms.both(condition, divides);
            }
            self.rely_on(condition, given).then_some(sum.polynomial)
        })
    }

    /// Narrows the interval of the lower digits to `weight` values, where the facts show more than intervals do.
    fn tightened(
        &mut self,
        lower: &Polynomial,
        extent: i128,
        interval: Interval,
        weight: Term,
        given: &mut Term,
    ) -> Interval {
        let ((low, high), terms) = (interval, &mut self.prover.terms);
        let (ceiling, floor) = (terms.add(low, weight).plus(-1), terms.sub(high, weight).plus(1));
        let room = terms.sub(ceiling, high);
        if terms.holds(room) {
            return interval;
        }
        let under_ceiling = Polynomial::constant(ceiling.plus(1 - extent)).sub(terms, lower);
        let over_floor = lower.clone().sub(terms, &Polynomial::constant(floor));
        for (goal, narrower) in [(under_ceiling, (low, ceiling)), (over_floor, (floor, high))] {
            self.steps = STEPS;
            let proof = self.prove(&goal.into());
            if self.rely_on(proof, given) {
                return narrower;
            }
        }
        interval
    }

    /// The value that `part` is a quotient or a remainder of, or that it flips some bits of.
    fn division(&mut self, part: Value, given: &mut Term) -> Option<Division> {
        let Def { op, operands: [a, b, _], .. } = self.code[part];
        let (dividend, parts) = match op {
            Op::Xor => {
                ([(a, b), (b, a)].into_iter().find(|(_, bits)| self.known[bits.index()].term.is_some())?.0, vec![part])
            }
            Op::Div | Op::Shr => (a, vec![part, self.remainder_beside(part, given)?]),
            // It only rotates a dividend that has no more values than the divisor.
            Op::Rem | Op::And => {
                let ((dividend, divisor, condition), terms) = (self.divided(part)?, &mut self.prover.terms);
                let condition = terms.both(condition, divisor.plus(-1));
                let ((low, high), terms) = (self.range(dividend), &mut self.prover.terms);
                let room = terms.add(low, divisor);
                let room = terms.sub(room, high).plus(-1);
                let condition = terms.both(condition, room);
                (dividend, self.rely_on(condition, given).then(|| vec![part])?)
            }
            _ => return None,
        };
        let form = self.exact(dividend);
        self.rely_on(form.given, given).then(|| Division {
            parts: parts.into_iter().map(Name::Value).collect(),
            name: Name::Value(dividend),
            dividend: self.number(form.polynomial, 1, given),
        })
    }

    fn remainder_beside(&mut self, quotient: Value, given: &mut Term) -> Option<Value> {
        let (code, (dividend, divisor, _)) = (self.code, self.divided(quotient)?);
        // `%` rounds as `/` does, and `&` as `>>` does. On unsigned numbers all agree.
        let twin = if code[quotient].op == Op::Div { Op::Rem } else { Op::And };
        let is_remainder = |def: &Def| def.op == twin || matches!(def.op, Op::Rem | Op::And) && !def.ty.is_signed();
        let others = (0..).map(Value).zip(&code.defs).skip(dividend.index());
        others.filter(|(_, def)| is_remainder(def) && def.operands.contains(&dividend)).find_map(|(other, _)| {
            let (_, modulus, condition) = self.divided(other).filter(|(of, ..)| *of == dividend)?;
            let are_equal = self.prover.terms.equal(divisor, modulus);
            let condition = self.both(condition, are_equal);
            self.rely_on(condition, given).then_some(other)
        })
    }

    /// What an operation divides, and by what, in launches where the third holds.
    fn divided(&mut self, value: Value) -> Option<(Value, Term, Term)> {
        let Def { op, ty, operands: [a, b, _], .. } = self.code[value];
        let (a, b) = if op == Op::And && self.known[a.index()].term.is_some() { (b, a) } else { (a, b) };
        let second = self.known[b.index()].term?;
        Some(match op {
            Op::Shr => (a, self.power_of_two(second, ty), Term::TRUE),
            Op::And => {
                let full = self.prover.terms.mask(second);
                (a, second.plus(1), self.prover.terms.equal(second, full))
            }
            _ => (a, second, Term::TRUE),
        })
    }
}
