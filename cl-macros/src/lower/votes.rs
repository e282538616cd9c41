//! Finds the branches and loops that decide who reaches a barrier. The group votes at each, so that it stays together
//! after a fault, and a barrier that only some would reach is an error instead of a hang.

use super::Statement;
use crate::syntax::tree::Target;

/// What a jump from some point would skip.
#[derive(Clone, Default)]
struct Ahead {
    barrier: bool,
    /// Enclosing loops and blocks that hold a barrier.
    targets: Vec<Target>,
}

pub(super) fn add_votes(statements: &mut [Statement]) {
    mark(statements, Ahead::default());
}

fn mark(statements: &mut [Statement], mut ahead: Ahead) {
    for statement in statements.iter_mut().rev() {
        if !ahead.is_decided_by(statement) {
            continue;
        }
        let within = |target| Ahead { barrier: true, targets: [&ahead.targets[..], &[target]].concat() };
        match statement {
            Statement::If { then, otherwise, uniform, voted, .. } => {
                *voted = !*uniform;
                mark(then, ahead.clone());
                mark(otherwise, ahead.clone());
            }
            Statement::Loop(repeat) => {
                repeat.collective = true;
                mark(&mut repeat.body, within(repeat.target));
            }
            Statement::Labelled(target, body) => mark(body, within(*target)),
            Statement::Ordered(_, first, second) => {
                let ahead = Ahead { barrier: true, ..ahead.clone() };
                mark(first, ahead.clone());
                mark(second, ahead);
            }
            _ => {}
        }
        ahead.barrier = true;
    }
}

impl Ahead {
    fn is_decided_by(&self, statement: &Statement) -> bool {
        let any = |statements: &[Statement]| statements.iter().any(|statement| self.is_decided_by(statement));
        match statement {
            Statement::Line(_) | Statement::Either { .. } => false,
            Statement::Collective(_) => true,
            Statement::Return(_) => self.barrier,
            Statement::Break(target) | Statement::Continue(target) => self.targets.contains(target),
            Statement::If { then: first, otherwise: second, .. } | Statement::Ordered(_, first, second) => {
                any(first) || any(second)
            }
            Statement::Loop(repeat) => any(&repeat.body),
            Statement::Labelled(_, body) => any(body),
        }
    }
}
