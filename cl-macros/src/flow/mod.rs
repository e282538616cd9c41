//! Traces what decides who reaches each barrier, and what a function's results are made from.
//!
//! The macro cannot see into another function, so it writes the trace as a constant, and the runtime's `divergence`
//! joins those of a kernel and its helpers while rustc checks the crate. What cannot be followed counts as uniform
//! here, and is left to the votes.

mod call;
mod check;
mod control;
mod emit;
mod expr;
mod graph;
mod place;
mod standard;

use call::Called;
pub use check::{Checked, Checks, GroupShape};
use control::{Condition, Exit, Scope, State};
use graph::{Graph, Id, Node, SAME};
use place::Variable;
use proc_macro2::Span;
use syn::{Item, Pat, Type};

use crate::syntax::tree::{Body, VariableId};
use crate::syntax::{bare_type, is_group};

struct Tracer<'a> {
    body: &'a Body,
    graph: Graph,
    group: Option<VariableId>,
    variables: Vec<Variable<'a>>,
    state: State,
    scopes: Vec<Scope>,
    items: Vec<&'a [Item]>,
    conditions: Vec<Condition>,
    /// Each with the conditions that split the group there.
    barriers: Vec<(Span, Vec<usize>)>,
    calls: Vec<Called<'a>>,
    result: Id,
    /// What the caller finds in each argument afterwards.
    written: Vec<Id>,
}

/// `shapes_group` is given for a kernel, and says which of its parameters have a part in the group's size.
fn trace<'a>(body: &'a Body, parameters: &[(Pat, Type)], shapes_group: Option<&[bool]>) -> Tracer<'a> {
    let mut tracer = Tracer {
        body,
        graph: Graph::new(),
        group: None,
        variables: vec![Variable::default(); body.variables.len()],
        state: State { values: vec![SAME; body.variables.len()], splits: Vec::new(), is_reached: true },
        scopes: Vec::new(),
        items: vec![&body.shared_items],
        conditions: Vec::new(),
        barriers: Vec::new(),
        calls: Vec::new(),
        result: SAME,
        written: Vec::new(),
    };
    let mut lent = Vec::new();
    for (at, ((pattern, _), (_, ty))) in body.function.parameters.iter().zip(parameters).enumerate() {
        let value = tracer.graph.fresh(match shapes_group {
            None => Node::Parameter(at),
            Some(shapes) if shapes[at] => Node::Same,
            Some(_) => Node::Argument(at),
        });
        tracer.bind(&pattern.shape, value);
        tracer.written.push(value);
        match (pattern.name(), bare_type(ty)) {
            (name, _) if is_group(ty) => tracer.group = name,
            (Some(name), Type::Reference(_)) if shapes_group.is_some() => {
                tracer.variables[name.0].is_shared = !body.variables[name.0].changes;
            }
            (Some(name), Type::Reference(reference)) if reference.mutability.is_some() => {
                tracer.variables[name.0].is_lent = true;
                lent.push((at, name));
            }
            _ => {}
        }
    }
    tracer.result = tracer.scope(Exit::Return, |tracer| tracer.value(&body.function.body));
    for (at, name) in lent {
        tracer.written[at] = tracer.state.values[name.0];
    }
    tracer
}
