//! The builder's branches, blocks and loops.
//!
//! Inlining makes a block of every call, and most are not needed. So a block is dropped where it can be: if it has one
//! jump, or if its jumps only choose between values. What comes before a block's first jump moves out in front of it.

use super::{Builder, Fault, Instruction, Kind, Label, Op, Statement, Ty, Value, last};
use crate::compiler::ir::Unroll;

/// The most operations that a branch may have on each side, and still become a `Select`.
const MAX_SPECULATED: usize = 8;

/// An open branch, block or loop.
pub(super) struct Frame {
    opened: Opened,
    /// Where its region starts among the builder's statements.
    start: usize,
    /// The length of the builder's log before it.
    log_len: usize,
}

enum Opened {
    If(Value),
    /// An `if` whose condition is known to hold.
    Taken,
    /// No statement before `first_jump` holds a jump to it. `jumps` are the values of each.
    Block {
        label: Label,
        first_jump: usize,
        jumps: Vec<Vec<Value>>,
    },
    Loop {
        label: Label,
        unroll: Option<Unroll>,
        first: Vec<Value>,
        parameters: Vec<Value>,
    },
}

impl Builder {
    fn open(&mut self, opened: Opened) {
        self.frames.push(Frame { opened, start: self.statements.len(), log_len: self.log.len() });
    }

    fn new_label(&mut self) -> Label {
        self.kernel.code.labels += 1;
        Label(self.kernel.code.labels - 1)
    }

    /// False if the region cannot run. Otherwise the caller fills it, ends it, and calls [`Self::close_if`].
    pub fn open_if(&mut self, condition: Value) -> bool {
        let condition = self.current(condition);
        match self.decided(condition) {
            _ if self.has_ended || self.def(condition).op == Op::Undefined => return false,
            Some(false) => return false,
            Some(true) => self.open(Opened::Taken),
            None => {
                self.open(Opened::If(condition));
                self.assume(condition, true);
            }
        }
        true
    }

    pub fn close_if(&mut self) {
        debug_assert!(self.has_ended);
        let frame = self.frames.pop().expect("an open `if`");
        let Opened::If(condition) = frame.opened else { return self.hoist_failure() };
        let body = self.take_from(frame.start);
        self.forget_since(frame.log_len);
        self.push_if(condition, body);
    }

    /// `if condition { jump label(values) }`
    pub fn jump_if(&mut self, condition: Value, label: Label, values: &[Value]) {
        if self.open_if(condition) {
            self.jump(label, values);
            self.close_if();
        }
    }

    /// `if !condition { jump label }`
    pub fn jump_unless(&mut self, condition: Value, label: Label) {
        let fails = self.not(condition);
        self.jump_if(fails, label, &[]);
    }

    fn push_if(&mut self, condition: Value, body: Vec<Statement>) {
        match (last(&body), body.len()) {
            (Some(Instruction { kind: Kind::Fail(fault), operands, line, .. }), 1) => {
                let outer = std::mem::replace(&mut self.line, *line);
                let holds = self.not(condition);
                self.check(*fault, holds, [operands[0], operands[1]]);
                self.line = outer;
            }
            _ => self.push_instruction(Kind::If, vec![condition], Vec::new(), body),
        }
    }

    pub fn open_block(&mut self) -> Label {
        let label = self.new_label();
        self.open(Opened::Block { label, first_jump: usize::MAX, jumps: Vec::new() });
        label
    }

    /// Returns the block's results, or `None` if nothing jumps to it. Its region must have ended.
    pub fn close_block(&mut self) -> Option<Vec<Value>> {
        debug_assert!(self.has_ended);
        let Some(Opened::Block { label, first_jump, mut jumps }) = self.frames.pop().map(|frame| frame.opened) else {
            unreachable!("an open block")
        };
        if jumps.is_empty() {
            self.hoist_failure();
            return None;
        }
        if jumps.len() == 1 && self.move_jump_last(label, first_jump) {
            self.take_from(self.statements.len() - 1);
            return jumps.pop();
        }
        let body = self.take_from(first_jump);
        let types = Vec::from_iter(jumps[0].iter().map(|value| self.ty(*value)));
        let results = Vec::from_iter(types.iter().map(|ty| self.define(Op::Result, *ty, [Value::NONE; 3])));
        let simplest = results.iter().enumerate().map(|(at, result)| {
            let mut given = jumps.iter().map(|values| values[at]).filter(|value| self.def(*value).op != Op::Undefined);
            let first = given.next().unwrap_or(jumps[0][at]);
            if self.is_visible(first) && given.all(|value| value == first) { first } else { *result }
        });
        let simplest = simplest.collect();
        self.push_instruction(Kind::Block(label), Vec::new(), results, body);
        Some(simplest)
    }

    /// Tries to make a block's only jump its last statement, by turning round the branches that hold it.
    fn move_jump_last(&mut self, label: Label, mut from: usize) -> bool {
        fn is_in_branches(label: Label, statement: &Statement) -> bool {
            statement.instruction().is_some_and(|inner| {
                inner.jumps_to(label)
                    || matches!(inner.kind, Kind::If) && inner.body.iter().any(|inner| is_in_branches(label, inner))
            })
        }
        while let Some(at) = (from..self.statements.len()).find(|at| is_in_branches(label, &self.statements[*at].0)) {
            if at + 1 == self.statements.len() {
                return true;
            }
            self.invert(at);
            from = at + 1;
        }
        false
    }

    /// Turns `if c { a } b`, where `b` is the rest of the region, into `if !c { b } a`.
    fn invert(&mut self, at: usize) {
        let mut rest = self.take_from(at);
        let Statement::Do(branch) = rest.remove(0) else { unreachable!("an `if`") };
        let opposite = self.not(branch.operands[0]);
        let outer = std::mem::replace(&mut self.line, branch.line);
        self.push_if(opposite, rest);
        self.line = outer;
        branch.body.into_iter().for_each(|statement| self.push(statement));
        for frame in &mut self.frames {
            if let Opened::Block { first_jump, jumps, .. } = &mut frame.opened
                && !jumps.is_empty()
            {
                *first_jump = at.min(*first_jump);
            }
        }
    }

    pub fn fail(&mut self, fault: Fault, numbers: [Value; 2]) {
        self.emit(Kind::Fail(fault), &numbers, &[]);
        self.hoist_failure();
    }

    /// Turns `if c { a } fail` into `check c; a`.
    fn hoist_failure(&mut self) {
        let start = self.frames.last().map_or(0, |frame| frame.start);
        let kind = |at: usize| self.statements[at].0.instruction().map(|instruction| &instruction.kind);
        let is_failure = |at| matches!(kind(at), Some(Kind::Fail(_)));
        let mut region = (start..self.statements.len()).rev();
        if region.next().is_some_and(is_failure)
            && let Some(at) = region.find(|at| matches!(kind(*at), Some(Kind::If)))
            && self.statements[at]
                .0
                .instruction()
                .and_then(|branch| last(&branch.body))
                .is_some_and(|end| !end.may_fault())
        {
            self.invert(at);
        }
    }

    /// Returns the loop's label and its parameters. The region must not have ended.
    pub fn open_loop(&mut self, first: &[Value], unroll: Option<Unroll>) -> (Label, Vec<Value>) {
        debug_assert!(!self.has_ended);
        let label = self.new_label();
        let first = Vec::from_iter(first.iter().map(|value| self.current(*value)));
        let parameters =
            Vec::from_iter(first.iter().map(|value| self.define(Op::Result, self.ty(*value), [Value::NONE; 3])));
        self.open(Opened::Loop { label, unroll, first, parameters: parameters.clone() });
        parameters.iter().for_each(|parameter| self.show(*parameter));
        (label, parameters)
    }

    pub fn close_loop(&mut self) {
        debug_assert!(self.has_ended);
        let frame = self.frames.pop().expect("an open loop");
        let Opened::Loop { label, unroll, first, parameters } = frame.opened else { unreachable!("an open loop") };
        let body = self.take_from(frame.start);
        self.forget_since(frame.log_len);
        self.push_instruction(Kind::Loop(label, unroll), first, parameters, body);
    }

    pub fn jump(&mut self, target: Label, values: &[Value]) {
        if self.has_ended {
            return;
        }
        let mut values = Vec::from_iter(values.iter().map(|value| self.current(*value)));
        let is_target = |frame: &Frame| matches!(frame.opened, Opened::Block { label, .. } if label == target);
        if let Some(depth) = self.frames.iter().rposition(is_target) {
            while let Some(at) = self.convertible_branch(target) {
                values = self.convert_branch(at, depth, &values);
            }
            let starts = self.frames[depth + 1..].iter().map(|frame| match frame.opened {
                Opened::Block { first_jump, .. } => first_jump,
                Opened::Taken => usize::MAX,
                _ => frame.start,
            });
            let start = starts.fold(self.statements.len(), usize::min);
            if let Opened::Block { first_jump, jumps, .. } = &mut self.frames[depth].opened {
                *first_jump = start.min(*first_jump);
                jumps.push(values.clone());
            }
        }
        self.push_instruction(Kind::Jump(target), values, Vec::new(), Vec::new());
    }

    /// The position of a branch that only computes values and jumps to `target`, with only values computed after it.
    fn convertible_branch(&self, target: Label) -> Option<usize> {
        let is_region = |frame: &&Frame| matches!(frame.opened, Opened::If(_) | Opened::Loop { .. });
        let start = self.frames.iter().rfind(is_region).map_or(0, |frame| frame.start);
        let mut region = (start..self.statements.len()).rev().take(MAX_SPECULATED + 1);
        let at = region.find(|at| !self.is_cheap(&self.statements[*at].0))?;
        let branch = self.statements[at].0.instruction().filter(|branch| matches!(branch.kind, Kind::If))?;
        let (jump, values) = branch.body.split_last()?;
        let is_cheap = values.len() <= MAX_SPECULATED && values.iter().all(|value| self.is_cheap(value));
        (self.speculates && is_cheap && jump.instruction()?.jumps_to(target)).then_some(at)
    }

    fn is_cheap(&self, statement: &Statement) -> bool {
        let Statement::Let(value) = statement else { return false };
        let def = self.def(*value);
        match def.op {
            Op::Div | Op::Rem => {
                def.ty.is_integer() && self.kernel.code.number(def.operands[1]).is_some_and(|by| by > 0)
            }
            Op::Math(_) | Op::Apply(_) | Op::Exact(_) => false,
            _ => true,
        }
    }

    /// Replaces that branch by selects, and returns them.
    fn convert_branch(&mut self, at: usize, depth: usize, otherwise: &[Value]) -> Vec<Value> {
        let mut rest = self.take_from(at);
        let Statement::Do(mut branch) = rest.remove(0) else { unreachable!("an `if`") };
        let Some(Statement::Do(jump)) = branch.body.pop() else { unreachable!("a jump") };
        if let Opened::Block { first_jump, jumps, .. } = &mut self.frames[depth].opened {
            let converted = jumps.iter().rposition(|values| *values == jump.operands).expect("a noted jump");
            jumps.remove(converted);
            if jumps.is_empty() {
                *first_jump = usize::MAX;
            }
        }
        self.frames.iter_mut().for_each(|frame| frame.start = frame.start.min(at));
        branch.body.into_iter().chain(rest).for_each(|statement| self.push(statement));
        jump.operands
            .iter()
            .zip(otherwise)
            .map(|(then, otherwise)| self.select(branch.operands[0], *then, *otherwise))
            .collect()
    }

    /// `for index in 0..len`, where `body` fills in a pass.
    pub fn repeat(&mut self, len: usize, unroll: Option<Unroll>, body: impl FnOnce(&mut Self, Value)) {
        if self.has_ended {
            return;
        }
        let (first, len) = (self.integer(Ty::U64, 0), self.integer(Ty::U64, len as i128));
        let exit = self.open_block();
        let (again, parameters) = self.open_loop(&[first], unroll);
        let is_done = self.at_most(len, parameters[0]);
        self.jump_if(is_done, exit, &[]);
        body(self, parameters[0]);
        let next = self.plus(parameters[0], 1);
        self.jump(again, &[next]);
        self.close_loop();
        self.close_block();
    }
}
