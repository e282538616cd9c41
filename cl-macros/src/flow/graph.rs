//! Values, as what they are made from. The runtime's `divergence` has the same nodes, and says what each means.

use std::collections::{BTreeMap, HashMap};

pub type Id = usize;

/// A value that is the same in the whole group, or that nothing is known of.
pub const SAME: Id = 0;

const MOST_TERMS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Part {
    Len,
    Variant,
    Element,
    Position(u8),
    Named(u16),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Node {
    Same,
    Number(i128),
    /// A uniform value that equals all others of this name.
    Symbol(String),
    /// A kernel's argument that has no part in the group's size.
    Argument(usize),
    Own,
    PerSubgroup,
    LocalId(u8),
    GlobalId(u8),
    Parameter(usize),
    Either(Id, Id),
    Chosen(Id, Id),
    Part(Id, Part),
    With(Id, Part, Id),
    Quotient(Id, u32),
    Returned(usize),
    Written(usize, usize),
}

/// Products of values, and their coefficients. It shows that `(i + 1) * K - i * K` does not depend on `i`.
type Polynomial = BTreeMap<Vec<Id>, i128>;

pub struct Graph {
    pub nodes: Vec<Node>,
    interned: HashMap<Node, Id>,
    polynomials: HashMap<Id, Polynomial>,
}

impl Part {
    pub fn named(name: &str) -> Self {
        Self::Named(name.bytes().fold(0, |hash: u16, byte| hash.wrapping_mul(131).wrapping_add(byte.into())))
    }

    pub fn at(position: usize) -> Self {
        u8::try_from(position).map_or(Self::Element, Self::Position)
    }
}

impl Node {
    pub fn inputs(&self) -> Vec<Id> {
        match *self {
            Self::Either(a, b) | Self::Chosen(a, b) | Self::With(a, _, b) => vec![a, b],
            Self::Part(a, _) | Self::Quotient(a, _) => vec![a],
            _ => Vec::new(),
        }
    }
}

impl Graph {
    pub fn new() -> Self {
        Self { nodes: vec![Node::Same], interned: HashMap::new(), polynomials: HashMap::new() }
    }

    /// A value that equals no other, and whose node may be replaced.
    pub fn fresh(&mut self, node: Node) -> Id {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    pub fn intern(&mut self, node: Node) -> Id {
        self.interned.get(&node).copied().unwrap_or_else(|| {
            let id = self.fresh(node.clone());
            self.interned.insert(node, id);
            id
        })
    }

    pub fn either(&mut self, a: Id, b: Id) -> Id {
        if a == b { a } else { self.intern(Node::Either(a, b)) }
    }

    pub fn chosen(&mut self, value: Id, by: impl IntoIterator<Item = Id>) -> Id {
        by.into_iter().filter(|&by| by != SAME).fold(value, |value, by| self.fresh(Node::Chosen(value, by)))
    }

    pub fn computed(&mut self, from: impl IntoIterator<Item = Id>) -> Id {
        self.chosen(SAME, from)
    }

    pub fn part(&mut self, whole: Id, part: Part) -> Id {
        match self.nodes[whole] {
            _ if whole == SAME => SAME,
            Node::With(_, stored, value) if stored == part => value,
            Node::With(rest, Part::Named(_), _) => self.part(rest, part),
            _ => self.intern(Node::Part(whole, part)),
        }
    }

    pub fn with(&mut self, whole: Id, parts: impl IntoIterator<Item = (Part, Id)>) -> Id {
        parts.into_iter().fold(whole, |whole, (part, value)| self.fresh(Node::With(whole, part, value)))
    }

    pub fn tuple(&mut self, parts: impl IntoIterator<Item = Id>) -> Id {
        let named = |(at, part)| (Part::named(&crate::c_name::position(at)), part);
        self.with(SAME, parts.into_iter().enumerate().map(named))
    }

    /// A slice or an iterator.
    pub fn sequence(&mut self, len: Id, element: Id) -> Id {
        self.with(SAME, [(Part::Len, len), (Part::Element, element)])
    }

    pub fn option(&mut self, variant: Id, content: Id) -> Id {
        self.with(SAME, [(Part::Variant, variant), (Part::Element, content)])
    }

    pub fn global_id(&mut self, dimension: u8) -> Id {
        let [id, first, local] =
            [Node::GlobalId(dimension), Node::Symbol(format!("first {dimension}")), Node::LocalId(dimension)]
                .map(|node| self.intern(node));
        self.polynomials.insert(id, Polynomial::from([(vec![first], 1), (vec![local], 1)]));
        id
    }

    /// `a + sign * b`.
    pub fn sum(&mut self, a: Id, sign: i128, b: Id) -> Id {
        let second = self.terms(b).into_iter().map(|(factors, times)| (factors, times.wrapping_mul(sign)));
        let terms = self.terms(a).into_iter().chain(second).collect();
        self.polynomial(terms, [a, b])
    }

    pub fn product(&mut self, a: Id, b: Id) -> Id {
        let (first, second, mut terms) = (self.terms(a), self.terms(b), Vec::new());
        for (left, m) in &first {
            terms.extend(second.iter().map(|(right, n)| ([&left[..], right].concat(), m.wrapping_mul(*n))));
        }
        self.polynomial(terms, [a, b])
    }

    /// A global id that is divided by a multiple of the group's size is the same in the whole group.
    pub fn quotient(&mut self, a: Id, b: Id) -> Id {
        let divisor = match self.nodes[b] {
            Node::Number(divisor) => u32::try_from(divisor).unwrap_or(0),
            _ if self.is_from_argument(b, 8) => 1,
            _ => 0,
        };
        let quotient = self.fresh(Node::Quotient(a, divisor));
        self.chosen(quotient, [b])
    }

    fn is_from_argument(&self, value: Id, depth: usize) -> bool {
        let node = &self.nodes[value];
        matches!(node, Node::Argument(_))
            || depth > 0 && node.inputs().into_iter().any(|input| self.is_from_argument(input, depth - 1))
    }

    fn terms(&mut self, value: Id) -> Polynomial {
        match (&self.nodes[value], self.polynomials.get(&value)) {
            (_, Some(known)) => known.clone(),
            (&Node::Number(number), _) => Polynomial::from([(Vec::new(), number)]),
            _ if value == SAME => Polynomial::from([(vec![self.fresh(Node::Same)], 1)]),
            _ => Polynomial::from([(vec![value], 1)]),
        }
    }

    fn polynomial(&mut self, terms: Vec<(Vec<Id>, i128)>, operands: [Id; 2]) -> Id {
        let mut polynomial = Polynomial::new();
        for (mut factors, times) in terms {
            factors.sort_unstable();
            let total = polynomial.entry(factors).or_insert(0);
            *total = total.wrapping_add(times);
        }
        polynomial.retain(|_, times| *times != 0);
        if polynomial.keys().map(Vec::len).sum::<usize>() > MOST_TERMS {
            return self.computed(operands);
        }
        let (start, factors) =
            (self.fresh(Node::Same), std::collections::BTreeSet::from_iter(polynomial.keys().flatten()));
        let value = self.chosen(start, factors.into_iter().copied());
        self.polynomials.insert(value, polynomial);
        value
    }
}
