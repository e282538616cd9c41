//! Which conditions decide whether a work-item gets to each point.
//!
//! A condition splits the group until the end of its branch. A jump that it guards keeps the group split until the end
//! of whatever the jump leaves.

use proc_macro2::Span;

use super::Tracer;
use super::graph::{Id, Node, SAME};
use crate::syntax::tree::{Arm, Expr, Header, Loop, Target};

#[derive(Clone)]
pub(super) struct State {
    /// Of each variable.
    pub values: Vec<Id>,
    /// The conditions that split the group here.
    pub splits: Vec<usize>,
    pub is_reached: bool,
}

pub(super) struct Condition {
    pub value: Id,
    pub span: Span,
    /// The depth of the scope at whose end the group is together again.
    until: usize,
    /// If this stands for going round a loop again: the conditions in the loop that decide that.
    pub causes: Option<Vec<usize>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Exit {
    Branch,
    Break(Target),
    Continue(Target),
    Return,
}

pub(super) struct Scope {
    exit: Exit,
    arrivals: Vec<(State, Id)>,
}

impl<'a> Tracer<'a> {
    /// Joins the ways to the end of `inside`, and gives the value that they bring.
    pub(super) fn scope(&mut self, exit: Exit, inside: impl FnOnce(&mut Self) -> Id) -> Id {
        let (depth, first) = (self.scopes.len(), self.conditions.len());
        self.scopes.push(Scope { exit, arrivals: Vec::new() });
        let value = inside(self);
        self.jump(exit, value);
        let mut arrivals = self.scopes.pop().expect("it was pushed above").arrivals.into_iter();
        let Some((mut state, mut value)) = arrivals.next() else { return SAME };
        let only = value;
        for (other, other_value) in arrivals {
            for (own, other) in state.values.iter_mut().zip(other.values) {
                *own = self.graph.either(*own, other);
            }
            state.splits.extend(other.splits);
            value = self.graph.either(value, other_value);
        }
        state.splits.sort_unstable();
        state.splits.dedup();
        self.state = state;
        let value = if value == only { value } else { self.decided_since(first, value) };
        self.state.splits.retain(|&split| self.conditions[split].until < depth);
        value
    }

    pub(super) fn jump(&mut self, exit: Exit, value: Id) {
        let depth = self.scopes.iter().rposition(|scope| scope.exit == exit).expect("the parser found it");
        if self.state.is_reached {
            for &split in &self.state.splits {
                self.conditions[split].until = self.conditions[split].until.min(depth);
            }
            self.scopes[depth].arrivals.push((self.state.clone(), value));
        }
        self.state.is_reached = false;
    }

    /// `value`, where getting it depends on the conditions from the `first` on.
    pub(super) fn decided_since(&mut self, first: usize, value: Id) -> Id {
        let splits = self.state.splits.iter().filter(|&&split| split >= first);
        self.graph.chosen(value, splits.map(|&split| self.conditions[split].value))
    }

    pub(super) fn split(&mut self, value: Id, span: Span) -> usize {
        self.state.splits.push(self.conditions.len());
        self.conditions.push(Condition { value, span, until: self.scopes.len() - 1, causes: None });
        self.conditions.len() - 1
    }

    /// Some work-items take `way` and then the `exit`, and the others go on from here.
    pub(super) fn fork(&mut self, exit: Exit, way: impl FnOnce(&mut Self) -> Id) {
        let before = self.state.clone();
        let value = way(self);
        self.jump(exit, value);
        self.state = before;
    }

    pub(super) fn branch(&mut self, test: Id, span: Span, then: Option<&'a Expr>, otherwise: Option<&'a Expr>) -> Id {
        self.scope(Exit::Branch, |tracer| {
            tracer.split(test, span);
            tracer.fork(Exit::Branch, |tracer| tracer.optional(then));
            tracer.optional(otherwise)
        })
    }

    pub(super) fn arms(&mut self, scrutinee: &'a Expr, arms: &'a [Arm]) -> Id {
        let value = self.value(scrutinee);
        self.scope(Exit::Branch, |tracer| {
            for (at, arm) in arms.iter().enumerate() {
                let test = tracer.bind(&arm.pattern.shape, value);
                if at + 1 < arms.len() {
                    tracer.split(test, scrutinee.first);
                }
                if let Some(guard) = &arm.guard {
                    let test = tracer.value(guard);
                    tracer.split(test, guard.first);
                }
                tracer.fork(Exit::Branch, |tracer| tracer.value(&arm.body));
            }
            tracer.state.is_reached = false;
            SAME
        })
    }

    pub(super) fn repeat(&mut self, repeat: &'a Loop, span: Span) -> Id {
        let mut passes = None;
        if let Header::Count(pattern, range) = &repeat.header {
            let [start, end] = [&range.start, &range.end].map(|end| self.optional(end.as_deref()));
            passes = Some(self.graph.sum(end, -1, start));
            let counted = self.graph.fresh(Node::Same);
            let counter = self.graph.sum(start, 1, counted);
            self.bind(&pattern.shape, counter);
        }
        let stop = Exit::Break(repeat.target);
        self.scope(stop, |tracer| {
            tracer.rounds(span, |tracer| {
                let test = match &repeat.header {
                    Header::While(condition) => Some((tracer.value(condition), condition.first)),
                    _ => passes.map(|passes| (passes, span)),
                };
                if let Some((test, span)) = test {
                    tracer.split(test, span);
                    tracer.fork(stop, |_| SAME);
                }
                tracer.scope(Exit::Continue(repeat.target), |tracer| tracer.value(&repeat.body));
            });
            SAME
        })
    }

    /// What one `round` leaves, the next one starts with.
    fn rounds(&mut self, span: Span, round: impl FnOnce(&mut Self)) {
        let mut carried = Vec::new();
        for (variable, value) in self.state.values.iter_mut().enumerate() {
            if self.body.variables[variable].changes || self.variables[variable].is_lent {
                let entry = std::mem::replace(value, self.graph.fresh(Node::Same));
                carried.push((variable, entry, *value));
            }
        }
        let goes_on = self.graph.fresh(Node::Same);
        let again = self.split(goes_on, span);
        round(self);
        let is_repeated = std::mem::replace(&mut self.state.is_reached, false);
        for (variable, entry, start) in carried {
            self.graph.nodes[start] =
                Node::Either(entry, if is_repeated { self.state.values[variable] } else { entry });
        }
        let causes = Vec::from_iter(self.state.splits.iter().copied().filter(|&split| is_repeated && split > again));
        let decision = self.graph.computed(causes.iter().map(|&cause| self.conditions[cause].value));
        self.graph.nodes[goes_on] = Node::Chosen(SAME, decision);
        self.conditions[again].causes = Some(causes);
    }

    /// A point that the whole group must reach. Others may write shared memory there, which any `&mut` can point at.
    pub(super) fn barrier(&mut self, span: Span) {
        if self.state.is_reached {
            self.barriers.push((span, self.state.splits.clone()));
        }
        for (value, variable) in self.state.values.iter_mut().zip(&self.variables) {
            if variable.is_lent {
                *value = SAME;
            }
        }
    }
}
