//! What is known at a point of the kernel, and the search for a proof that a polynomial is not negative there.
//!
//! The search first puts each atom's interval into the polynomial. If that is too coarse, it removes the latest atom by a
//! fact about it, as Fourier-Motzkin elimination does, or by the cases of the `min` or the select that made it.

use super::Prover;
use super::polynomial::Polynomial;
use super::terms::Term;
use crate::compiler::opt::ssa::{Code, Def, Kernel, Op, Value};

/// Both ends belong to it. An interval needs no condition beyond those that are in the guard already.
pub type Interval = (Term, Term);

/// A polynomial that is something, or that is not negative, in launches where `given` holds.
#[derive(Clone)]
pub struct Form {
    pub polynomial: Polynomial,
    pub given: Term,
}

impl From<Polynomial> for Form {
    fn from(polynomial: Polynomial) -> Self {
        Self { polynomial, given: Term::TRUE }
    }
}

/// What is known of one value.
#[derive(Clone, Default)]
pub struct Knowledge {
    /// Its value, if the inputs decide that.
    pub term: Option<Term>,
    /// Congruent to it, modulo the size of its type.
    pub form: Option<Form>,
    /// The condition under which that form is equal to it.
    pub exact_given: Option<Term>,
    /// How many assumptions had been made when that was last tried in vain.
    pub inexact_at: Option<usize>,
    /// These two are about the value as an atom. The atom is the latest one of each fact.
    pub interval: Option<Interval>,
    pub facts: Vec<Form>,
    /// For a block's result, one for each jump.
    pub cases: Vec<Case>,
    /// For a loop's parameter that each pass moves by the same amount, without wrapping: its start, and that amount.
    pub progression: Option<(Form, Term)>,
}

/// A value that an atom can be, and conditions that hold when it is.
#[derive(Clone)]
pub struct Case {
    pub value: Value,
    pub conditions: Vec<(Value, bool)>,
}

/// An atom with more cases is known only by its interval.
const MAX_CASES: usize = 6;

pub enum Change {
    Interval(Value, Option<Interval>),
    Fact(Value),
    Exact(Value),
    /// The condition on the inputs for reaching the point, as it was before.
    Path(Term),
}

pub struct Context<'c, 'p> {
    pub prover: &'c mut Prover<'p>,
    pub kernel: &'c Kernel,
    pub code: &'c Code,
    /// By value.
    pub known: Vec<Knowledge>,
    /// The ids that the kernel uses.
    pub ids: Vec<Value>,
    /// What to take back when a region ends.
    pub log: Vec<Change>,
    /// Holds in every launch that reaches this point.
    pub path: Term,
    pub assumptions: usize,
    /// The steps that the present search has left.
    pub steps: u32,
}

impl Context<'_, '_> {
    pub fn holds(&self, condition: Term) -> bool {
        self.prover.terms.holds(condition)
    }

    pub fn both(&mut self, a: Term, b: Term) -> Term {
        self.prover.terms.both(a, b)
    }

    pub fn forget_since(&mut self, len: usize) {
        for change in self.log.drain(len..).rev() {
            match change {
                Change::Interval(atom, interval) => self.known[atom.index()].interval = interval,
                Change::Fact(atom) => drop(self.known[atom.index()].facts.pop()),
                Change::Exact(value) => self.known[value.index()].exact_given = None,
                Change::Path(path) => self.path = path,
            }
        }
    }

    pub fn atom_interval(&self, atom: Value) -> Interval {
        let ty = self.code[atom].ty;
        self.known[atom.index()].interval.unwrap_or((Term::constant(ty.min()), Term::constant(ty.max())))
    }

    pub fn interval(&mut self, polynomial: &Polynomial) -> Interval {
        polynomial.0.iter().fold((Term::ZERO, Term::ZERO), |(low, high), (monomial, coefficient)| {
            let product = |product, atom: &Value| self.times(product, self.atom_interval(*atom));
            let (least, most) = monomial.iter().flatten().fold((*coefficient, *coefficient), product);
            (self.prover.terms.add(low, least), self.prover.terms.add(high, most))
        })
    }

    pub fn times(&mut self, (a, b): Interval, (c, d): Interval) -> Interval {
        let terms = &mut self.prover.terms;
        let (is_positive, is_negative) = (terms.always_holds(a), terms.range(b).1 <= 0);
        if is_positive && (a == b || terms.always_holds(c)) {
            (terms.mul(a, c), terms.mul(b, d))
        } else if is_negative && (a == b || terms.always_holds(c)) {
            (terms.mul(a, d), terms.mul(b, c))
        } else {
            let corners = [(a, c), (a, d), (b, c), (b, d)].map(|(left, right)| terms.mul(left, right));
            let low = corners.into_iter().fold(corners[0], |low, corner| terms.min(low, corner));
            (low, corners.into_iter().fold(corners[0], |high, corner| terms.max(high, corner)))
        }
    }

    /// Narrows an atom's interval by bounds that are right where `given` holds.
    pub fn narrow(&mut self, atom: Value, given: Term, low: Option<Term>, high: Option<Term>) {
        let (mut least, mut most) = self.atom_interval(atom);
        let terms = &mut self.prover.terms;
        if let Some(low) = low.filter(|low| terms.holds(given) && terms.sample(*low).is_some()) {
            let low = terms.choose(given, low, least);
            least = terms.max(least, low);
        }
        if let Some(high) = high.filter(|high| terms.holds(given) && terms.sample(*high).is_some()) {
            let high = terms.choose(given, high, most);
            most = terms.min(most, high);
        }
        let old = self.known[atom.index()].interval.replace((least, most));
        self.log.push(Change::Interval(atom, old));
    }

    /// Keeps a fact for the search, without a look at what it says of intervals.
    pub fn note(&mut self, fact: Form) {
        if let Some(atom) = self.latest_atom(&fact.polynomial).filter(|_| self.holds(fact.given)) {
            self.known[atom.index()].facts.push(fact);
            self.log.push(Change::Fact(atom));
        }
    }

    /// From here on, the polynomial is not negative.
    pub fn assume(&mut self, fact: Form) {
        self.assumptions += 1;
        for &(monomial, coefficient) in &fact.polynomial.0 {
            let ([Some(atom), None, None], Some(sample)) = (monomial, self.prover.terms.sample(coefficient)) else {
                continue;
            };
            let rest = Polynomial(fact.polynomial.0.iter().copied().filter(|(other, _)| *other != monomial).collect());
            let (most, terms) = (self.interval(&rest).1, &mut self.prover.terms);
            let size = if sample < 0 { terms.neg(coefficient) } else { coefficient };
            let (bound, given) = (terms.quotient(most, size), terms.both(fact.given, size.plus(-1)));
            let (low, high) = if sample < 0 { (None, Some(bound)) } else { (Some(terms.neg(bound)), None) };
            self.narrow(atom, given, low, high);
        }
        self.note(fact);
    }

    fn latest_atom(&self, polynomial: &Polynomial) -> Option<Value> {
        polynomial.0.iter().rev().find(|(_, coefficient)| self.prover.terms.sample(*coefficient) != Some(0))?.0[0]
    }

    /// A condition under which the goal is not negative. It holds if the search has succeeded.
    pub fn prove(&mut self, goal: &Form) -> Term {
        let proof = self.search(&goal.polynomial);
        self.both(proof, goal.given)
    }

    fn search(&mut self, goal: &Polynomial) -> Term {
        let by_intervals = self.interval(goal).0;
        if self.holds(by_intervals) || self.steps == 0 {
            return by_intervals;
        }
        self.steps -= 1;
        self.latest_atom(goal).and_then(|atom| self.eliminate(goal, atom)).unwrap_or(by_intervals)
    }

    /// The proof, if there is one and `given` holds too.
    fn attempt(&mut self, goal: Option<Polynomial>, given: Term) -> Option<Term> {
        let goal = goal.filter(|_| self.holds(given))?;
        Some(self.prove(&Form { polynomial: goal, given })).filter(|proof| self.holds(*proof))
    }

    fn eliminate(&mut self, goal: &Polynomial, atom: Value) -> Option<Term> {
        let (factor, rest) = goal.split(atom);
        let (least, most) = self.interval(&factor);
        // The goal grows with the atom, or falls with it.
        let (sign, signed) = if self.holds(least) { (1, least) } else { (-1, self.prover.terms.neg(most)) };
        if !self.holds(signed) {
            return None;
        }
        let size = factor.scaled(&mut self.prover.terms, Term::constant(sign));
        for at in (0..self.known[atom.index()].facts.len()).rev() {
            let fact = self.known[atom.index()].facts[at].clone();
            let (coefficient, others) = fact.polynomial.split(atom);
            let Some(coefficient) = coefficient.as_term() else { continue };
            let terms = &mut self.prover.terms;
            let step = terms.mul(coefficient, Term::constant(sign));
            let given = [fact.given, step.plus(-1)].into_iter().fold(signed, |all, one| terms.both(all, one));
            // `step * goal - size * fact` has no such atom. The goal is an integer, so `step - 1` less is enough.
            let rounding = Polynomial::constant(step.plus(-1));
            let others = others.scaled(terms, Term::constant(-1));
            let smaller = rounding.add_scaled(terms, &rest, step).add_product(terms, &size, &others);
            if let Some(proof) = self.attempt(smaller, given) {
                return Some(proof);
            }
        }
        self.by_cases(atom, sign, &factor, &rest).or_else(|| {
            let (low, high) = self.atom_interval(atom);
            let smaller = rest.add_scaled(&mut self.prover.terms, &factor, if sign > 0 { low } else { high });
            self.attempt(Some(smaller), signed)
        })
    }

    /// Proves `factor * atom + rest` for each value that the atom is chosen from.
    fn by_cases(&mut self, atom: Value, sign: i128, factor: &Polynomial, rest: &Polynomial) -> Option<Term> {
        let Def { op, operands: [a, b, c], .. } = self.code[atom];
        let case =
            |value, holds: Option<bool>| Case { value, conditions: Vec::from_iter(holds.map(|holds| (a, holds))) };
        let cases = match (op, sign > 0, self.known[atom.index()].cases.len()) {
            (Op::Select, ..) => vec![case(b, Some(true)), case(c, Some(false))],
            (Op::Min, true, _) | (Op::Max, false, _) => vec![case(a, None), case(b, None)],
            (.., 1..=MAX_CASES) => self.known[atom.index()].cases.clone(),
            _ => return None,
        };
        let (low, high) = self.atom_interval(atom);
        cases.into_iter().try_fold(Term::TRUE, |all, Case { value, conditions }| {
            // Nothing looks at such a value, unless a work-item has gone on after a fault.
            if self.code[value].op == Op::Undefined && !self.kernel.defers_faults {
                return Some(all);
            }
            let before = self.log.len();
            if !conditions.is_empty() {
                self.enter_arm(&conditions, value);
            }
            let (form, (least, most)) = (self.exact(value), self.range(value));
            let terms = &mut self.prover.terms;
            let excuses = [terms.sub(low, most).plus(-1), terms.sub(least, high).plus(-1), terms.not(self.path)];
            let goal = rest.clone().add_product(terms, factor, &form.polynomial);
            let is_impossible = excuses.into_iter().find(|excuse| self.prover.terms.always_holds(*excuse));
            let proof = is_impossible.or_else(|| self.attempt(goal, form.given));
            let proof = proof.or_else(|| excuses.into_iter().find(|excuse| self.holds(*excuse)));
            self.forget_since(before);
            Some(self.both(all, proof?))
        })
    }
}
