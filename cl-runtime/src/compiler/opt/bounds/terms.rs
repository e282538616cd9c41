//! Terms: integer expressions over a launch's inputs, with no overflow. As a condition, a term holds unless it is negative.
//!
//! Each node is made once. It knows its value for the sample, and the range of its values for all launches.

use rustc_hash::FxHashMap;

use super::Inputs;
use crate::compiler::opt::ssa::{Input, Op, Ty, evaluate};

/// A node plus a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Term {
    pub node: u32,
    pub plus: i128,
}

impl Term {
    pub const ZERO: Self = Self::constant(0);
    pub const ONE: Self = Self::constant(1);
    pub const TRUE: Self = Self::ZERO;
    pub const FALSE: Self = Self::constant(-1);
    /// Too large to work with. Nothing holds of it.
    const UNKNOWN: Self = Self { node: 1, plus: 0 };

    pub const fn constant(plus: i128) -> Self {
        Self { node: 0, plus }
    }

    pub fn as_constant(self) -> Option<i128> {
        (self.node == 0).then_some(self.plus)
    }

    pub fn plus(self, number: i128) -> Self {
        finite(self.plus.checked_add(number)).map_or(Self::UNKNOWN, |plus| Self { plus, ..self })
    }

    fn bare(self) -> Self {
        Self { plus: 0, ..self }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Node {
    Zero,
    Unknown,
    Input(Input, Ty),
    Add(Term, Term),
    Mul(Term, Term),
    Min(Term, Term),
    Max(Term, Term),
    /// Rounded down. A divisor under 1 counts as 1.
    Quotient(Term, Term),
    /// The second if the first holds, and else the third.
    Choose(Term, Term, Term),
    /// The least `2^k - 1` that is no less.
    Mask(Term),
    /// What the kernel computes, with the types of its result and its first operand. A division by zero gives 0.
    Kernel(Op, Ty, Ty, [Term; 3]),
}

/// Beyond this a number counts as unknown, and a range as open.
const LIMIT: i128 = 1 << 120;
const ANY: (i128, i128) = (-LIMIT, LIMIT);

fn finite(number: Option<i128>) -> Option<i128> {
    number.filter(|number| number.unsigned_abs() < LIMIT as u128)
}

impl Node {
    pub fn operands(&mut self) -> impl Iterator<Item = &mut Term> {
        let operands = match self {
            Self::Zero | Self::Unknown | Self::Input(..) => [None, None, None],
            Self::Mask(a) => [Some(a), None, None],
            Self::Add(a, b) | Self::Mul(a, b) | Self::Min(a, b) | Self::Max(a, b) | Self::Quotient(a, b) => {
                [Some(a), Some(b), None]
            }
            Self::Choose(a, b, c) | Self::Kernel(.., [a, b, c]) => [Some(a), Some(b), Some(c)],
        };
        operands.into_iter().flatten()
    }

    /// `values` are those of the nodes before it.
    pub fn value(&self, values: &[Option<i128>], inputs: &dyn Inputs) -> Option<i128> {
        let of = |term: &Term| Some(values[term.node as usize]? + term.plus);
        finite(match self {
            Self::Zero => Some(0),
            Self::Unknown => None,
            Self::Input(input, ty) => Some(ty.number(inputs.bits(*input, ty.size()))),
            Self::Add(a, b) => Some(of(a)? + of(b)?),
            Self::Mul(a, b) => of(a)?.checked_mul(of(b)?),
            Self::Min(a, b) => Some(of(a)?.min(of(b)?)),
            Self::Max(a, b) => Some(of(a)?.max(of(b)?)),
            Self::Quotient(a, b) => Some(of(a)?.div_euclid(of(b)?.max(1))),
            Self::Choose(condition, a, b) => of(if of(condition)? >= 0 { a } else { b }),
            Self::Mask(a) => Some(mask(of(a)?)),
            Self::Kernel(op, ty, from, [a, b, c]) => {
                let others = if *op == Op::Select { ty } else { from };
                let bits = evaluate(*op, *ty, *from, [from.wrap(of(a)?), others.wrap(of(b)?), others.wrap(of(c)?)]);
                Some(ty.number(bits.unwrap_or(0)))
            }
        })
    }
}

fn mask(number: i128) -> i128 {
    (number.max(0) as u128 + 1).next_power_of_two() as i128 - 1
}

pub struct Terms<'a> {
    pub nodes: Vec<Node>,
    samples: Vec<Option<i128>>,
    ranges: Vec<(i128, i128)>,
    numbers: FxHashMap<Node, u32>,
    sample: &'a dyn Inputs,
    specialises: bool,
}

impl<'a> Terms<'a> {
    pub fn new(sample: &'a dyn Inputs, specialises: bool) -> Self {
        let nodes = vec![Node::Zero, Node::Unknown];
        Self {
            nodes,
            samples: vec![Some(0), None],
            ranges: vec![(0, 0), ANY],
            numbers: FxHashMap::default(),
            sample,
            specialises,
        }
    }

    pub fn sample(&self, term: Term) -> Option<i128> {
        Some(self.samples[term.node as usize]? + term.plus)
    }

    /// Over all launches.
    pub fn range(&self, term: Term) -> (i128, i128) {
        let (low, high) = self.ranges[term.node as usize];
        let moved =
            |bound: i128, open| if bound == open { open } else { finite(Some(bound + term.plus)).unwrap_or(open) };
        (moved(low, -LIMIT), moved(high, LIMIT))
    }

    pub fn always_holds(&self, condition: Term) -> bool {
        self.range(condition).0 >= 0
    }

    /// Whether a proof may rest on the condition.
    pub fn holds(&self, condition: Term) -> bool {
        self.always_holds(condition) || self.specialises && self.sample(condition).is_some_and(|value| value >= 0)
    }

    fn node(&mut self, node: Node, range: (Option<i128>, Option<i128>)) -> Term {
        let range = (finite(range.0).unwrap_or(-LIMIT), finite(range.1).unwrap_or(LIMIT));
        if range.0 == range.1 {
            return Term::constant(range.0);
        }
        let node = *self.numbers.entry(node).or_insert_with(|| {
            // Two unknown numbers are not the same one, so nothing is made of them.
            if { node }.operands().any(|operand| operand.node == Term::UNKNOWN.node) {
                return Term::UNKNOWN.node;
            }
            self.samples.push(node.value(&self.samples, self.sample));
            self.ranges.push(range);
            self.nodes.push(node);
            self.nodes.len() as u32 - 1
        });
        Term { node, plus: 0 }
    }

    /// The range, with `None` for an open end.
    fn ends(&self, term: Term) -> (Option<i128>, Option<i128>) {
        let (low, high) = self.range(term);
        (finite(Some(low)), finite(Some(high)))
    }

    pub fn input(&mut self, input: Input, ty: Ty, (low, high): (i128, i128)) -> Term {
        self.node(Node::Input(input, ty), (Some(low), Some(high)))
    }

    /// `range` holds all its values.
    pub fn kernel_operation(
        &mut self,
        op: Op,
        ty: Ty,
        from: Ty,
        operands: [Term; 3],
        (low, high): (i128, i128),
    ) -> Term {
        let node = Node::Kernel(op, ty, from, operands);
        match operands.iter().all(|operand| operand.node == 0).then(|| node.value(&self.samples, self.sample)).flatten()
        {
            Some(number) => Term::constant(number),
            None => self.node(node, (Some(low), Some(high))),
        }
    }

    /// A node as a multiple of another.
    fn factored(&self, term: Term) -> (Term, i128) {
        match self.nodes[term.node as usize] {
            Node::Mul(inner, Term { node: 0, plus: factor }) => (inner, factor),
            _ => (term.bare(), 1),
        }
    }

    pub fn add(&mut self, a: Term, b: Term) -> Term {
        if a.node == 0 || b.node == 0 {
            return Term { node: a.node.max(b.node), plus: a.plus }.plus(b.plus);
        }
        let ((first, a_factor), (second, b_factor)) = (self.factored(a), self.factored(b));
        let sum = if first == second && first != Term::UNKNOWN {
            self.mul(first, Term::constant(a_factor + b_factor))
        } else {
            let (a, b) = if a.node < b.node { (a.bare(), b.bare()) } else { (b.bare(), a.bare()) };
            let ((a_low, a_high), (b_low, b_high)) = (self.ends(a), self.ends(b));
            let sum = |a: Option<i128>, b: Option<i128>| Some(a? + b?);
            self.node(Node::Add(a, b), (sum(a_low, b_low), sum(a_high, b_high)))
        };
        sum.plus(a.plus).plus(b.plus)
    }

    pub fn neg(&mut self, a: Term) -> Term {
        self.mul(a, Term::constant(-1))
    }

    pub fn sub(&mut self, a: Term, b: Term) -> Term {
        let b = self.neg(b);
        self.add(a, b)
    }

    pub fn mul(&mut self, a: Term, b: Term) -> Term {
        let (a, b) = if a.node < b.node { (b, a) } else { (a, b) };
        let Some(factor) = b.as_constant() else { return self.product(a, b) };
        let (inner, inner_factor) = self.factored(a);
        match (finite(inner_factor.checked_mul(factor)), finite(a.plus.checked_mul(factor))) {
            (Some(factor), Some(plus)) if factor == 0 || a.node == 0 => Term::constant(plus),
            (Some(1), Some(plus)) => inner.plus(plus),
            (Some(factor), Some(plus)) => self.product(inner, Term::constant(factor)).plus(plus),
            _ => Term::UNKNOWN,
        }
    }

    fn product(&mut self, a: Term, b: Term) -> Term {
        let ((a_low, a_high), (b_low, b_high)) = (self.ends(a), self.ends(b));
        let times = |a: Option<i128>, b: Option<i128>| a?.checked_mul(b?);
        let corners = [times(a_low, b_low), times(a_low, b_high), times(a_high, b_low), times(a_high, b_high)];
        let range = match corners.contains(&None) {
            true if self.always_holds(a) && self.always_holds(b) => (corners[0], None),
            true => (None, None),
            false => (corners.into_iter().flatten().min(), corners.into_iter().flatten().max()),
        };
        self.node(Node::Mul(a, b), range)
    }

    /// Whether `a <= b` in every launch.
    fn is_at_most(&self, a: Term, b: Term) -> bool {
        let ((_, a_high), (b_low, _)) = (self.ends(a), self.ends(b));
        a.node == b.node && a.plus <= b.plus && a.node != Term::UNKNOWN.node
            || a_high.zip(b_low).is_some_and(|(a, b)| a <= b)
    }

    pub fn min(&mut self, a: Term, b: Term) -> Term {
        let ((a_low, a_high), (b_low, b_high)) = (self.range(a), self.range(b));
        match (self.is_at_most(a, b), self.is_at_most(b, a)) {
            (true, _) => a,
            (_, true) => b,
            _ => self.node(Node::Min(a, b), (Some(a_low.min(b_low)), Some(a_high.min(b_high)))),
        }
    }

    pub fn max(&mut self, a: Term, b: Term) -> Term {
        let ((a_low, a_high), (b_low, b_high)) = (self.range(a), self.range(b));
        match (self.is_at_most(a, b), self.is_at_most(b, a)) {
            (true, _) => b,
            (_, true) => a,
            _ => self.node(Node::Max(a, b), (Some(a_low.max(b_low)), Some(a_high.max(b_high)))),
        }
    }

    pub fn quotient(&mut self, a: Term, b: Term) -> Term {
        let ((low, high), (least, most)) = (self.ends(a), self.range(b));
        let (least, most) = (least.max(1), most.max(1));
        if most == 1 {
            return a;
        }
        let low = low.map(|low| low.div_euclid(if low < 0 { least } else { most }));
        self.node(Node::Quotient(a, b), (low, high.map(|high| high.div_euclid(if high < 0 { most } else { least }))))
    }

    pub fn choose(&mut self, condition: Term, a: Term, b: Term) -> Term {
        let ((a_low, a_high), (b_low, b_high)) = (self.range(a), self.range(b));
        match self.range(condition) {
            (low, _) if low >= 0 || a == b => a,
            (_, high) if high < 0 => b,
            _ => self.node(Node::Choose(condition, a, b), (Some(a_low.min(b_low)), Some(a_high.max(b_high)))),
        }
    }

    pub fn mask(&mut self, a: Term) -> Term {
        let (low, high) = self.range(a);
        self.node(Node::Mask(a), (Some(mask(low)), Some(mask(high))))
    }

    /// The condition that both hold.
    pub fn both(&mut self, a: Term, b: Term) -> Term {
        match (self.always_holds(a), self.always_holds(b)) {
            (true, true) => Term::TRUE,
            (true, _) => b,
            (_, true) => a,
            _ => self.min(a, b),
        }
    }

    pub fn either(&mut self, a: Term, b: Term) -> Term {
        match (self.range(a).1 < 0, self.range(b).1 < 0) {
            (true, _) => b,
            (_, true) => a,
            _ => self.choose(a, Term::TRUE, b),
        }
    }

    pub fn equal(&mut self, a: Term, b: Term) -> Term {
        if a == b && a != Term::UNKNOWN {
            return Term::TRUE;
        }
        let (over, under) = (self.sub(a, b), self.sub(b, a));
        self.both(over, under)
    }

    /// The condition that `number` is a multiple of `divisor`, which is positive.
    pub fn divides(&mut self, divisor: Term, number: Term) -> Term {
        let times = self.quotient(number, divisor);
        let multiple = self.mul(times, divisor);
        let is_whole = self.sub(multiple, number);
        self.both(is_whole, divisor.plus(-1))
    }

    pub fn not(&mut self, condition: Term) -> Term {
        self.neg(condition).plus(-1)
    }
}
