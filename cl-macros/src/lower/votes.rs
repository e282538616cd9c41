//! Finds the branches and loops that decide who reaches a barrier. The group votes at each, so that it stays together
//! after a fault, and a barrier that only some would reach is an error instead of a hang.

use super::{Loop, Statement};
use crate::syntax::tree::Target;

/// The next point at which the group meets. A branch needs a vote if its two sides lead to different ones.
type Meeting = usize;

const END: Meeting = 0;

#[derive(Default)]
struct Marker {
    meetings: Meeting,
    /// For each enclosing loop or block, where a `break` leads, and where a `continue` does.
    targets: Vec<(Target, Meeting, Meeting)>,
}

pub(super) fn add_votes(statements: &mut [Statement]) {
    Marker::default().before(statements, END);
}

impl Marker {
    fn another(&mut self) -> Meeting {
        self.meetings += 1;
        self.meetings
    }

    /// Where the statements lead, given where their end does.
    fn before(&mut self, statements: &mut [Statement], end: Meeting) -> Meeting {
        statements.iter_mut().rfold(end, |next, statement| self.statement(statement, next))
    }

    fn statement(&mut self, statement: &mut Statement, next: Meeting) -> Meeting {
        let target = |wanted| *self.targets.iter().rfind(|known| known.0 == wanted).expect("the parser found it");
        match statement {
            Statement::Simple(_) => next,
            Statement::Collective(_) => self.another(),
            Statement::Return(_) => END,
            Statement::Break(left) => target(*left).1,
            Statement::Continue(repeated) => target(*repeated).2,
            Statement::If { then, otherwise, collective, .. } => {
                let (first, second) = (self.before(then, next), self.before(otherwise, next));
                *collective = first != second;
                if first == second { first } else { self.another() }
            }
            Statement::Loop(repeat) => self.repeat(repeat, next),
            Statement::Labelled(target, body) => self.within((*target, next, next), body),
            Statement::Ordered(_, first, second) => {
                let is_plain = self.before(first, next) == next && self.before(second, next) == next;
                if is_plain {
                    return next;
                }
                let between = self.another();
                self.before(first, between);
                self.before(second, between);
                between
            }
        }
    }

    fn repeat(&mut self, repeat: &mut Loop, next: Meeting) -> Meeting {
        repeat.collective = self.within((repeat.target, next, next), &mut repeat.body) != next;
        if !repeat.collective {
            return next;
        }
        let again = self.another();
        self.within((repeat.target, next, again), &mut repeat.body);
        again
    }

    fn within(&mut self, target: (Target, Meeting, Meeting), body: &mut [Statement]) -> Meeting {
        self.targets.push(target);
        let first = self.before(body, target.2);
        self.targets.pop();
        first
    }
}
