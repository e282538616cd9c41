//! Calls. What a marked function does with its arguments is left for the runtime to look up.

use proc_macro2::Span;
use syn::{ExprPath, Item};

use super::Tracer;
use super::control::Exit;
use super::graph::{Id, Node, SAME};
use super::place::Location;
use crate::syntax::last_name;
use crate::syntax::tree::{Call, Callee, Closure, Expr, Kind};

/// The methods of `Group` whose results are the same in all of it. Any other gives each work-item its own.
const UNIFORM: &str = "count group_max group_min group_reduce group_sum id size subgroup_count subgroup_size uniform";

/// The dimension of an id that is picked at run time.
const ANY_DIMENSION: u8 = 3;

/// Those whose results are the same in each subgroup.
const PER_SUBGROUP: &str = "ballot subgroup_all subgroup_any subgroup_broadcast subgroup_id subgroup_max subgroup_min \
    subgroup_reduce subgroup_sum";

pub(super) struct Called<'a> {
    pub path: Option<&'a ExprPath>,
    /// The `use` items in scope there, outermost block first.
    pub items: Vec<&'a [Item]>,
    /// `None` where a function is passed as a value.
    pub written: Option<&'a Call>,
    pub arguments: Vec<Id>,
    pub span: Span,
    pub collective: bool,
}

impl<'a> Tracer<'a> {
    /// The path, unless it names a function of the body's own, which cannot be found from outside the witness.
    fn findable(&self, path: &'a ExprPath) -> Option<&'a ExprPath> {
        let is_named = |item: &Item| matches!(item, Item::Fn(function) if path.path.is_ident(&function.sig.ident));
        (!self.items.iter().copied().flatten().any(is_named)).then_some(path)
    }

    pub(super) fn call(&mut self, call: &'a Call, span: Span) -> Id {
        let (mut values, mut places) = (Vec::new(), Vec::new());
        let known = match (&call.callee, &call.arguments[..]) {
            (Callee::Value, [closure, rest @ ..]) => {
                let values = Vec::from_iter(rest.iter().map(|argument| self.value(argument)));
                return self.apply(closure, &values);
            }
            (Callee::Method(name, _), [receiver, rest @ ..]) if self.is_group(receiver) => {
                return self.group_method(&name.to_string(), rest, call.collective, span);
            }
            (Callee::Method(name, _), [receiver, rest @ ..]) => {
                let (value, place) = self.locate(receiver);
                let place = place.filter(|place| self.may_change(place));
                values.push(value);
                places.push(place.clone());
                self.standard_method(&name.to_string(), value, place, rest)
            }
            (Callee::Path(path), arguments) => self.standard_function(path, arguments),
            _ => unreachable!("the parser lists the receiver"),
        };
        if let Some(value) = known {
            return value;
        }
        for argument in &call.arguments[values.len()..] {
            let (value, place) = self.locate(argument);
            values.push(value);
            places.push(place.filter(|place| self.is_mutable_reference(argument, place)));
        }
        if call.collective {
            self.barrier(span);
        }
        let path = if let Callee::Path(path) = &call.callee { self.findable(path) } else { None };
        let (items, collective) = (self.items.clone(), call.collective);
        self.calls.push(Called { path, items, written: Some(call), arguments: values, span, collective });
        for (position, place) in places.iter().enumerate() {
            if let Some(place) = place {
                let written = self.graph.fresh(Node::Written(self.calls.len() - 1, position));
                self.store(place, written);
            }
        }
        self.graph.fresh(Node::Returned(self.calls.len() - 1))
    }

    fn is_group(&self, expr: &Expr) -> bool {
        matches!(expr.kind, Kind::Variable(variable) if Some(variable) == self.group)
    }

    fn may_change(&self, place: &Location) -> bool {
        let root = &self.variables[place.root.0];
        self.body.variables[place.root.0].changes || root.is_lent || root.is_shared
    }

    fn is_mutable_reference(&self, argument: &Expr, place: &Location) -> bool {
        match argument.kind {
            Kind::Borrow { mutable, .. } => mutable,
            Kind::Variable(variable) => variable != place.root || self.variables[variable.0].is_lent,
            _ => false,
        }
    }

    fn group_method(&mut self, name: &str, arguments: &'a [Expr], collective: bool, span: Span) -> Id {
        let values = Vec::from_iter(arguments.iter().map(|argument| self.value(argument)));
        if collective {
            self.barrier(span);
        }
        match (name, &values[..]) {
            ("local_id", &[dimension]) => self.graph.intern(Node::LocalId(self.dimension(dimension))),
            ("size", &[dimension]) => self.graph.intern(Node::Symbol(format!("size {dimension}"))),
            _ if PER_SUBGROUP.split(' ').any(|known| known == name) => self.graph.intern(Node::PerSubgroup),
            _ if UNIFORM.split(' ').any(|known| known == name) => SAME,
            _ => self.graph.intern(Node::Own),
        }
    }

    fn dimension(&self, value: Id) -> u8 {
        if let Node::Number(dimension @ 0..3) = self.graph.nodes[value] { dimension as u8 } else { ANY_DIMENSION }
    }

    fn standard_function(&mut self, path: &ExprPath, arguments: &'a [Expr]) -> Option<Id> {
        Some(match (crate::twin::owner(path).as_str(), last_name(&path.path).to_string().as_str(), arguments) {
            (_, "global_id", [dimension]) => {
                let dimension = self.value(dimension);
                self.graph.global_id(self.dimension(dimension))
            }
            ("array", "from_fn", [make]) => {
                let element = self.apply(make, &[]);
                self.graph.sequence(SAME, element)
            }
            ("mem", "swap", [a, b]) => {
                let ((a, first), (b, second)) = (self.locate(a), self.locate(b));
                self.assign(first.as_ref(), b);
                self.assign(second.as_ref(), a);
                SAME
            }
            ("mem", "replace" | "take", [target, new @ ..]) => {
                let ((old, place), new) = (self.locate(target), self.optional(new.first()));
                self.assign(place.as_ref(), new);
                old
            }
            _ => return None,
        })
    }

    /// Calls a closure or a function value. If its body is not in this function, the result is taken to depend on the
    /// value itself and on all the arguments.
    pub(super) fn apply(&mut self, function: &'a Expr, arguments: &[Id]) -> Id {
        match &function.kind {
            Kind::Closure(closure) => self.inline(closure, arguments),
            Kind::Variable(name) if let Some(closure) = self.variables[name.0].closure => {
                self.inline(closure, arguments)
            }
            Kind::FunctionValue(path) => {
                let (items, arguments, span) = (self.items.clone(), arguments.to_vec(), function.first);
                self.calls.push(Called {
                    path: self.findable(path),
                    items,
                    written: None,
                    arguments,
                    span,
                    collective: false,
                });
                self.graph.fresh(Node::Returned(self.calls.len() - 1))
            }
            _ => {
                let own = self.value(function);
                self.graph.chosen(own, arguments.iter().copied())
            }
        }
    }

    fn inline(&mut self, closure: &'a Closure, arguments: &[Id]) -> Id {
        let was_reached = self.state.is_reached;
        for (at, (pattern, _)) in closure.function.parameters.iter().enumerate() {
            self.bind(&pattern.shape, arguments.get(at).copied().unwrap_or(SAME));
        }
        let value = self.scope(Exit::Return, |tracer| tracer.value(&closure.function.body));
        // One that panics may never be called.
        self.state.is_reached = was_reached;
        value
    }
}
