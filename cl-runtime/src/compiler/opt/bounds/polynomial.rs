//! Polynomials over atoms, whose coefficients are terms. An atom is a value that work-items differ in.

use super::terms::{Term, Terms};
use crate::compiler::opt::ssa::Value;

/// A polynomial with more monomials is given up.
const MAX_MONOMIALS: usize = 16;

/// Its atoms, latest first.
pub type Monomial = [Option<Value>; 3];

const CONSTANT: Monomial = [None; 3];

/// In the order of its monomials, so that the latest atom is in the last one.
#[derive(Clone, Default, PartialEq)]
pub struct Polynomial(pub Vec<(Monomial, Term)>);

impl Polynomial {
    pub fn constant(term: Term) -> Self {
        Self(if term == Term::ZERO { Vec::new() } else { vec![(CONSTANT, term)] })
    }

    pub fn atom(value: Value) -> Self {
        Self(vec![([Some(value), None, None], Term::ONE)])
    }

    /// `None` if it has an atom.
    pub fn as_term(&self) -> Option<Term> {
        match self.0[..] {
            [] => Some(Term::ZERO),
            [(CONSTANT, term)] => Some(term),
            _ => None,
        }
    }

    pub fn plus(mut self, number: i128) -> Self {
        match self.0.first_mut() {
            Some((CONSTANT, term)) => *term = term.plus(number),
            _ => self.0.insert(0, (CONSTANT, Term::constant(number))),
        }
        self
    }

    /// The polynomials `factor` and `rest` in `factor * atom + rest`.
    pub fn split(&self, atom: Value) -> (Self, Self) {
        let (mut factor, mut rest) = (Vec::new(), Vec::new());
        for &(mut monomial, coefficient) in &self.0 {
            let Some(at) = monomial.iter().position(|other| *other == Some(atom)) else {
                rest.push((monomial, coefficient));
                continue;
            };
            monomial[at] = None;
            monomial[at..].rotate_left(1);
            factor.push((monomial, coefficient));
        }
        factor.sort_unstable_by_key(|(monomial, _)| *monomial);
        (Self(factor), Self(rest))
    }

    fn add_monomial(&mut self, terms: &mut Terms, monomial: Monomial, coefficient: Term) {
        match self.0.binary_search_by_key(&monomial, |(monomial, _)| *monomial) {
            Ok(at) => match terms.add(self.0[at].1, coefficient) {
                Term::ZERO => drop(self.0.remove(at)),
                sum => self.0[at].1 = sum,
            },
            Err(at) if coefficient != Term::ZERO => self.0.insert(at, (monomial, coefficient)),
            Err(_) => {}
        }
    }

    /// `self + factor * other`
    pub fn add_scaled(mut self, terms: &mut Terms, other: &Self, factor: Term) -> Self {
        for &(monomial, coefficient) in &other.0 {
            let coefficient = terms.mul(coefficient, factor);
            self.add_monomial(terms, monomial, coefficient);
        }
        self
    }

    pub fn sub(self, terms: &mut Terms, other: &Self) -> Self {
        self.add_scaled(terms, other, Term::constant(-1))
    }

    pub fn scaled(&self, terms: &mut Terms, factor: Term) -> Self {
        Self::default().add_scaled(terms, self, factor)
    }

    /// `self + a * b`, unless that is too large.
    pub fn add_product(mut self, terms: &mut Terms, a: &Self, b: &Self) -> Option<Self> {
        for ((left, left_coefficient), (right, right_coefficient)) in
            a.0.iter().flat_map(|a| b.0.iter().map(move |b| (a, b)))
        {
            let mut atoms = [left[0], left[1], left[2], right[0], right[1], right[2]];
            atoms.sort_unstable_by(|a, b| b.cmp(a));
            let [first, second, third, None, ..] = atoms else { return None };
            let coefficient = terms.mul(*left_coefficient, *right_coefficient);
            self.add_monomial(terms, [first, second, third], coefficient);
        }
        self.if_small()
    }

    pub fn if_small(self) -> Option<Self> {
        (self.0.len() <= MAX_MONOMIALS).then_some(self)
    }
}
