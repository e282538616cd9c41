//! Makes a kernel, statement by statement. Every pass makes its result through this, and so gets for free:
//!
//! - constants folded, and the identities of `simplify`;
//! - value numbering: an operation that is already in scope is not repeated;
//! - conditions decided by the branches and checks around them;
//! - control flow tidied, by `control`.

use rustc_hash::FxHashMap;

use super::control::Frame;
use super::{Access, Address, Class, Def, Fault, Instruction, Kernel, Kind, Op, Site, Statement, Ty, Value};

type Key = (Op, Ty, [Value; 3]);

pub struct Builder {
    pub kernel: Kernel,
    /// The user's line, for what is made next.
    pub line: Site,
    /// Whether a short branch may become a `Select`, which computes both sides.
    pub speculates: bool,
    /// The statements of all open regions, outermost first. With each, the length of `log` before it.
    pub(super) statements: Vec<(Statement, usize)>,
    pub(super) frames: Vec<Frame>,
    /// Whether the last statement never falls through. Then nothing more is added to its region.
    pub(super) has_ended: bool,
    numbered: FxHashMap<Key, Value>,
    /// By value.
    states: Vec<State>,
    /// What to take back when a region ends.
    pub(super) log: Vec<Change>,
}

#[derive(Clone, Copy, Default)]
struct State {
    is_visible: bool,
    known: Option<bool>,
}

pub(super) enum Change {
    Numbered(Key),
    Visible(Value),
    Known(Value),
}

/// How far to look into a condition that is made of others.
const CONDITION_DEPTH: u32 = 4;

impl Builder {
    /// `kernel` has no code yet.
    pub fn new(kernel: Kernel, line: Site) -> Self {
        Self {
            kernel,
            line,
            speculates: true,
            statements: Vec::new(),
            frames: Vec::new(),
            has_ended: false,
            numbered: FxHashMap::default(),
            states: Vec::new(),
            log: Vec::new(),
        }
    }

    pub fn finish(mut self) -> Kernel {
        self.kernel.code.body = self.take_from(0);
        self.kernel
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    pub fn def(&self, value: Value) -> Def {
        self.kernel.code[value]
    }

    pub fn ty(&self, value: Value) -> Ty {
        self.kernel.code[value].ty
    }

    /// Gives a value the user's name for it, unless it has one.
    pub fn name(&mut self, value: Value, name: &'static str) {
        let def = &mut self.kernel.code.defs[value.index()];
        if def.name.is_empty() && !matches!(def.op, Op::Constant(_) | Op::Undefined) {
            def.name = name;
        }
    }

    pub fn constant(&mut self, ty: Ty, bits: u64) -> Value {
        self.numbered(Op::Constant(bits), ty, [Value::NONE; 3])
    }

    pub fn integer(&mut self, ty: Ty, number: i128) -> Value {
        self.constant(ty, ty.wrap(number))
    }

    pub fn boolean(&mut self, holds: bool) -> Value {
        self.constant(Ty::BOOL, holds.into())
    }

    pub fn undefined(&mut self, ty: Ty) -> Value {
        self.numbered(Op::Undefined, ty, [Value::NONE; 3])
    }

    /// A zeroed reference points nowhere.
    pub fn zero(&mut self, ty: Ty) -> Value {
        let lane = if ty.class == Class::Base { self.undefined(ty) } else { self.constant(ty.lane(), 0) };
        if ty.lanes > 1 { self.pure(Op::Splat, ty, &[lane]) } else { lane }
    }

    pub fn pure(&mut self, op: Op, ty: Ty, given: &[Value]) -> Value {
        let mut operands = [Value::NONE; 3];
        for (operand, value) in operands.iter_mut().zip(given) {
            *operand = self.current(*value);
        }
        if op.is_everywhere() {
            return self.numbered(op, ty, operands);
        }
        let value = self.simplified(op, ty, operands).unwrap_or_else(|| self.numbered(op, ty, operands));
        self.current(value)
    }

    /// An operation whose result has the type of its operands.
    pub fn binary(&mut self, op: Op, left: Value, right: Value) -> Value {
        self.pure(op, self.ty(left), &[left, right])
    }

    pub fn not(&mut self, value: Value) -> Value {
        self.pure(Op::Not, self.ty(value), &[value])
    }

    pub fn less(&mut self, left: Value, right: Value) -> Value {
        self.pure(Op::Lt, Ty::BOOL, &[left, right])
    }

    pub fn at_most(&mut self, left: Value, right: Value) -> Value {
        self.pure(Op::Le, Ty::BOOL, &[left, right])
    }

    pub fn equal(&mut self, left: Value, right: Value) -> Value {
        self.pure(Op::Eq, Ty::BOOL, &[left, right])
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.pure(Op::Select, self.ty(then), &[condition, then, otherwise])
    }

    pub fn cast(&mut self, ty: Ty, value: Value) -> Value {
        self.pure(Op::Cast, ty, &[value])
    }

    pub fn plus(&mut self, value: Value, number: i128) -> Value {
        let number = self.integer(self.ty(value), number);
        self.binary(Op::Add, value, number)
    }

    fn numbered(&mut self, op: Op, ty: Ty, operands: [Value; 3]) -> Value {
        if let Some(value) = self.numbered.get(&(op, ty, operands)) {
            return *value;
        }
        if self.has_ended && !op.is_everywhere() {
            return self.undefined(ty);
        }
        let value = self.define(op, ty, operands);
        if op.is_everywhere() {
            self.numbered.insert((op, ty, operands), value);
            self.states[value.index()].is_visible = true;
        } else {
            self.push(Statement::Let(value));
        }
        value
    }

    pub(super) fn define(&mut self, op: Op, ty: Ty, operands: [Value; 3]) -> Value {
        self.kernel.code.defs.push(Def { op, ty, operands, name: "", line: self.line });
        self.states.push(State::default());
        Value(self.states.len() as u32 - 1)
    }

    /// Adds an instruction that holds no region, and returns its results.
    pub fn emit(&mut self, kind: Kind, operands: &[Value], results: &[Ty]) -> Vec<Value> {
        if self.has_ended {
            return results.iter().map(|ty| self.undefined(*ty)).collect();
        }
        let operands = Vec::from_iter(operands.iter().map(|operand| self.current(*operand)));
        let (op, first) = if let Kind::Vote(_) = kind { (Op::Voted, operands[0]) } else { (Op::Result, Value::NONE) };
        let results = Vec::from_iter(results.iter().map(|ty| self.define(op, *ty, [first, Value::NONE, Value::NONE])));
        self.push_instruction(kind, operands, results.clone(), Vec::new());
        results
    }

    /// A load from memory that never changes.
    pub(super) fn load_once(&mut self, ty: Ty, at: Address, access: Access) -> Value {
        let key = (Op::Result, ty, [at.base, at.offset, Value::NONE]);
        self.numbered.get(&key).copied().unwrap_or_else(|| {
            let value = self.emit(Kind::Load(access), &[at.base, at.offset], &[ty])[0];
            self.numbered.insert(key, value);
            self.log.push(Change::Numbered(key));
            value
        })
    }

    pub fn check(&mut self, fault: Fault, holds: Value, numbers: [Value; 2]) {
        match self.decided(holds) {
            Some(true) => {}
            Some(false) if !self.kernel.defers_faults => self.fail(fault, numbers),
            _ => drop(self.emit(Kind::Check(fault), &[holds, numbers[0], numbers[1]], &[])),
        }
    }

    /// `kind` is one of the votes. A constant needs none.
    pub fn vote(&mut self, kind: Kind, subject: Value) -> Value {
        let subject = self.current(subject);
        match (self.kernel.code.bits(subject), &kind) {
            (Some(_), Kind::Vote(_)) => subject,
            (Some(_), _) => self.boolean(true),
            (None, _) => self.emit(kind, &[subject], &[Ty::BOOL])[0],
        }
    }

    pub(super) fn push_instruction(
        &mut self,
        kind: Kind,
        operands: Vec<Value>,
        results: Vec<Value>,
        body: Vec<Statement>,
    ) {
        self.push(Statement::Do(Box::new(Instruction { kind, operands, results, body, line: self.line })));
    }

    /// Adds a finished statement, and notes what holds after it.
    pub(super) fn push(&mut self, statement: Statement) {
        let before = self.log.len();
        self.has_ended = false;
        match &statement {
            Statement::Let(value) => {
                let Def { op, ty, operands, .. } = self.def(*value);
                if let std::collections::hash_map::Entry::Vacant(entry) = self.numbered.entry((op, ty, operands)) {
                    entry.insert(*value);
                    self.log.push(Change::Numbered((op, ty, operands)));
                }
                self.show(*value);
            }
            Statement::Do(instruction) => match instruction.kind {
                Kind::If => self.assume(instruction.operands[0], false),
                Kind::Check(_) if !self.kernel.defers_faults => self.assume(instruction.operands[0], true),
                Kind::Jump(_) | Kind::Fail(_) | Kind::Loop(..) => self.has_ended = true,
                _ => instruction.results.iter().for_each(|result| self.show(*result)),
            },
        }
        self.statements.push((statement, before));
    }

    pub(super) fn show(&mut self, value: Value) {
        self.states[value.index()].is_visible = true;
        self.log.push(Change::Visible(value));
    }

    pub(super) fn is_visible(&self, value: Value) -> bool {
        self.states[value.index()].is_visible
    }

    /// Removes the statements from `start` on, and forgets what they had established.
    pub(super) fn take_from(&mut self, start: usize) -> Vec<Statement> {
        if let Some((_, before)) = self.statements.get(start) {
            self.forget_since(*before);
        }
        self.has_ended = false;
        self.statements.drain(start..).map(|(statement, _)| statement).collect()
    }

    pub(super) fn forget_since(&mut self, len: usize) {
        for change in self.log.drain(len..) {
            match change {
                Change::Numbered(key) => drop(self.numbered.remove(&key)),
                Change::Visible(value) => self.states[value.index()].is_visible = false,
                Change::Known(value) => self.states[value.index()].known = None,
            }
        }
    }

    pub(super) fn assume(&mut self, condition: Value, holds: bool) {
        let Def { op, operands: [left, right, _], .. } = self.def(condition);
        if matches!(op, Op::Constant(_) | Op::Undefined) || self.states[condition.index()].known.is_some() {
            return;
        }
        self.states[condition.index()].known = Some(holds);
        self.log.push(Change::Known(condition));
        match (op, holds) {
            (Op::Not, _) => self.assume(left, !holds),
            (Op::Voted, _) if !self.kernel.defers_faults => self.assume(left, holds),
            (Op::And, true) | (Op::Or, false) => {
                self.assume(left, holds);
                self.assume(right, holds);
            }
            _ => {}
        }
    }

    /// The condition's value, if it is the same whenever this point is reached.
    pub fn decided(&self, condition: Value) -> Option<bool> {
        self.decided_within(condition, CONDITION_DEPTH)
    }

    fn decided_within(&self, condition: Value, depth: u32) -> Option<bool> {
        let Def { op, operands: [left, right, _], .. } = self.kernel.code[condition];
        self.states[condition.index()].known.or_else(|| match op {
            Op::Constant(bits) => Some(bits == 1),
            Op::Not => self.decided_within(left, depth).map(|holds| !holds),
            Op::And | Op::Or if depth > 0 => {
                let decisive = op == Op::Or;
                match [left, right].map(|side| self.decided_within(side, depth - 1)) {
                    sides if sides.contains(&Some(decisive)) => Some(decisive),
                    [Some(_), Some(_)] => Some(!decisive),
                    _ => None,
                }
            }
            _ => None,
        })
    }

    /// Whether `left < right`, if that has been asked and decided before.
    pub(super) fn decided_less(&self, left: Value, right: Value) -> Option<bool> {
        match (self.kernel.code.number(left), self.kernel.code.number(right)) {
            (Some(left), Some(right)) => Some(left < right),
            _ => self.decided(*self.numbered.get(&(Op::Lt, Ty::BOOL, [left, right, Value::NONE]))?),
        }
    }

    /// What the value comes to, under the conditions that hold at this point.
    pub fn current(&mut self, mut value: Value) -> Value {
        loop {
            let def = &self.kernel.code[value];
            if def.ty == Ty::BOOL
                && let Some(holds) = self.decided(value)
            {
                return self.boolean(holds);
            }
            match (def.op == Op::Select).then(|| self.decided(def.operands[0])).flatten() {
                Some(holds) => value = def.operands[if holds { 1 } else { 2 }],
                None => return value,
            }
        }
    }
}
