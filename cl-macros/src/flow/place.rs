//! Variables, the parts of them that are read and written, and patterns. A reference stands for what it points at.

use super::Tracer;
use super::graph::{Id, Node, Part, SAME};
use crate::c_name;
use crate::syntax::tree::{Closure, Expr, Kind, Range, Selector, Shape, VariableId};

#[derive(Clone, Default)]
pub(super) struct Variable<'a> {
    /// How many conditions there were at its declaration.
    born: usize,
    /// Without a race, all that read one element of the group's memory get the same, whoever wrote it.
    pub is_shared: bool,
    /// A helper's `&mut` parameter.
    pub is_lent: bool,
    pub points_at: Option<Location>,
    pub closure: Option<&'a Closure>,
}

#[derive(Clone)]
pub(super) struct Location {
    pub root: VariableId,
    /// Each with the index that picks it.
    steps: Vec<(Part, Id)>,
}

impl<'a> Tracer<'a> {
    /// The expression's value, and where that is kept.
    pub(super) fn locate(&mut self, expr: &'a Expr) -> (Id, Option<Location>) {
        let ((whole, place), step) = match &expr.kind {
            &Kind::Variable(root) => {
                let place = self.variables[root.0].points_at.clone().unwrap_or(Location { root, steps: Vec::new() });
                let whole = self.state.values[place.root.0];
                return (place.steps.iter().fold(whole, |whole, &step| self.step(whole, step)), Some(place));
            }
            Kind::Deref(inner) | Kind::Borrow { place: inner, .. } => return self.locate(inner),
            Kind::Field(base, member) => (self.locate(base), (Part::named(&c_name::field(member)), SAME)),
            Kind::Index(base, index) => {
                let (base, index) = (self.locate(base), self.value(index));
                match self.graph.nodes[index] {
                    Node::Number(position) => (base, (Part::at(position as usize), SAME)),
                    _ => (base, (Part::Element, index)),
                }
            }
            Kind::Subslice(base, range) => return (self.subslice(base, range), None),
            _ => return (self.value(expr), None),
        };
        let place = place.map(|place| Location { steps: [place.steps, vec![step]].concat(), ..place });
        (self.step(whole, step), place)
    }

    fn step(&mut self, whole: Id, (part, index): (Part, Id)) -> Id {
        let value = self.graph.part(whole, part);
        self.graph.chosen(value, [index])
    }

    fn subslice(&mut self, base: &'a Expr, range: &'a Range) -> Id {
        let (whole, start) = (self.value(base), self.optional(range.start.as_deref()));
        let end = match &range.end {
            Some(end) => self.value(end),
            None => self.graph.part(whole, Part::Len),
        };
        let (len, element) = (self.graph.sum(end, -1, start), self.step(whole, (Part::Element, start)));
        self.graph.sequence(len, element)
    }

    pub(super) fn assign(&mut self, place: Option<&Location>, value: Id) {
        if let Some(place) = place {
            let value = self.decided_since(self.variables[place.root.0].born, value);
            self.store(place, value);
        }
    }

    pub(super) fn store(&mut self, place: &Location, value: Id) {
        if !self.variables[place.root.0].is_shared {
            self.state.values[place.root.0] = self.replaced(self.state.values[place.root.0], &place.steps, value);
        }
    }

    fn replaced(&mut self, whole: Id, steps: &[(Part, Id)], value: Id) -> Id {
        let [(part, index), rest @ ..] = steps else { return value };
        let old = self.graph.part(whole, *part);
        let new = self.replaced(old, rest, value);
        let new = if rest.is_empty() { self.graph.chosen(new, [*index]) } else { new };
        self.graph.with(whole, [(*part, new)])
    }

    /// A `&mut` to the place goes where it cannot be followed.
    pub(super) fn forget(&mut self, place: Option<Location>) {
        place.iter().for_each(|place| self.store(place, SAME));
    }

    pub(super) fn declare(&mut self, variable: VariableId, value: Id) {
        self.variables[variable.0] = Variable { born: self.conditions.len(), ..Variable::default() };
        self.state.values[variable.0] = value;
    }

    /// Gives whether the pattern matches.
    pub(super) fn bind(&mut self, shape: &Shape, value: Id) -> Id {
        let mut tests = Vec::new();
        let mut inner = |tracer: &mut Self, shape, part| {
            let value = tracer.graph.part(value, part);
            tests.push(tracer.bind(shape, value));
        };
        match shape {
            Shape::Any => {}
            Shape::Bind(variable, shape) => {
                self.declare(*variable, value);
                tests.extend(shape.as_ref().map(|shape| self.bind(shape, value)));
            }
            Shape::Deref(shape) => tests.push(self.bind(shape, value)),
            Shape::Fields(variant, fields) => {
                for (selector, shape) in fields {
                    match selector {
                        _ if variant.as_deref() == Some("Some") => inner(self, shape, Part::Element),
                        Selector::Named(name) => inner(self, shape, Part::named(name)),
                        Selector::FromEnd(_) => inner(self, shape, Part::named("")),
                    }
                }
                tests.extend(variant.is_some().then(|| self.graph.part(value, Part::Variant)));
            }
            Shape::Elements { before, rest, after } => {
                before.iter().enumerate().for_each(|(at, shape)| inner(self, shape, Part::at(at)));
                after.iter().for_each(|shape| inner(self, shape, Part::Element));
                rest.iter().flatten().for_each(|&rest| self.declare(rest, value));
                tests.push(self.graph.part(value, Part::Len));
            }
            Shape::Tests(_) => tests.push(value),
            Shape::Or(cases) => tests.extend(cases.iter().map(|case| self.bind(case, value))),
        }
        self.graph.computed(tests)
    }
}
