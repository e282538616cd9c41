//! The form that the optimiser works on: static single assignment (SSA), with structured control flow.
//!
//! Each [`Value`] is a number or a vector, and is defined once. It is visible from there to the end of its region. Three
//! statements hold a region, and every region ends in a jump, a failure or a loop:
//!
//! ```text
//! if condition { .. }            one arm, which never falls through
//! results = block B { .. }       `jump B(values)` leaves it, and the values are its results
//! loop L(parameters = first) { .. }   `jump L(values)` starts the next pass; a jump to a block leaves it
//! ```
//!
//! Structs and references are gone. A reference is three values: a base, an offset and a length (see [`Base`]).

mod builder;
mod control;
mod copier;
mod display;
mod evaluate;
mod liveness;
mod memory;
mod shape;
mod simplify;
mod value;

use std::rc::Rc;

pub use builder::Builder;
pub use copier::{Copier, Pass, rewrite, rewrite_with};
pub use evaluate::evaluate;
pub use liveness::Liveness;
pub use memory::{Address, Base, Object, Origin, Space};
pub use shape::{Shapes, alignment, array_of, element_wise, size};
pub use value::{Arithmetic, Callee, Class, Def, Input, Op, Ty, Value};

use crate::compiler::ir::{AtomicOp, Body, Function, Message, Type, Unroll};

/// A kernel with all its helpers inlined.
#[derive(Default)]
pub struct Kernel {
    pub code: Code,
    pub objects: Vec<Object>,
    pub shapes: Shapes,
    /// Whether a work-item goes on after a failed check. Until the pass `defer` sets this, a failed check ends it.
    pub defers_faults: bool,
    /// The position and the bytes of each argument that is the same in all launches of this build.
    pub constants: Vec<(usize, Vec<u8>)>,
}

impl Kernel {
    /// The first of the instruction's bases that is of an object which work-items share.
    pub fn shared_base(&self, instruction: &Instruction) -> Option<Base> {
        let mut bases = instruction.addresses().iter().filter_map(|at| self.code.base(instruction.operands[*at]));
        bases.find(|base| self.objects[base.object()].is_shared())
    }
}

#[derive(Default)]
pub struct Code {
    pub defs: Vec<Def>,
    pub body: Vec<Statement>,
    pub labels: usize,
}

/// Names a block or a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub usize);

/// A line of Rust.
#[derive(Clone, Copy)]
pub struct Site {
    pub function: &'static Function,
    pub line: u32,
}

#[derive(Clone, Copy)]
pub struct Fault {
    pub site: Site,
    pub message: Message,
}

pub enum Statement {
    /// Computes a value from its operands alone.
    Let(Value),
    Do(Box<Instruction>),
}

pub struct Instruction {
    pub kind: Kind,
    pub operands: Vec<Value>,
    pub results: Vec<Value>,
    pub body: Vec<Statement>,
    /// The user's line that it comes from.
    pub line: Site,
}

/// The comments give the operands. An address is two of them: a base and an offset.
#[derive(Clone)]
pub enum Kind {
    /// An address.
    Load(Access),
    /// An address and a value.
    Store(Access),
    /// An address and one or two values.
    Atomic(AtomicOp),
    /// The addresses of the new and the old copy of a large array.
    Copy(&'static Type),
    /// The address of a large array.
    Zero(&'static Type),
    /// An address in an object that is read as another type, and so must stay in memory.
    Pin,
    /// The address of local memory, which the group zeroes together. A barrier follows.
    ClearLocal,
    /// The leaves of the arguments.
    Call(Rc<Call>),
    /// The values for a `printf` with this format. Each has its Rust type here.
    Print(Rc<(String, Vec<&'static Type>)>),
    /// A condition that must hold, and the two numbers for the message.
    Check(Fault),
    /// The two numbers for the message.
    Fail(Fault),
    Barrier,
    /// A condition that the whole group must agree on. The result is the condition, or false after a fault.
    Vote(Site),
    /// The passes of a loop, which the whole group must agree on. The result is false after a fault.
    VoteOnCount(Site),
    /// The number of a loop's pass. The result turns false for the whole group, some time after any of it has faulted.
    Persists,
    /// The result says whether this work-item has faulted.
    Faulted,
    /// A condition.
    If,
    Block(Label),
    /// The first values of its parameters, which are its `results`.
    Loop(Label, Option<Unroll>),
    Jump(Label),
}

#[derive(Clone, Copy)]
pub struct Access {
    /// False for a vector that is only known to lie at a multiple of its lane's size.
    pub is_aligned: bool,
    /// Whether it is skipped after a fault.
    pub is_guarded: bool,
}

impl Access {
    pub const PLAIN: Self = Self { is_aligned: true, is_guarded: false };
}

/// A call of a function in the C that `emit` prints for it.
#[derive(Clone)]
pub struct Call {
    pub function: &'static Function,
    pub site: Site,
    pub has_effects: bool,
    pub may_fault: bool,
    pub is_collective: bool,
    /// Where each reference starts among the operands.
    pub references: Vec<usize>,
    /// What each refers to.
    pub targets: Vec<&'static Type>,
    /// Those among `references` that lead nowhere after a fault.
    pub guarded: Vec<usize>,
}

impl Instruction {
    /// Where each address starts among the operands.
    pub fn addresses(&self) -> &[usize] {
        match &self.kind {
            Kind::Load(_) | Kind::Store(_) | Kind::Atomic(_) | Kind::Zero(_) | Kind::Pin | Kind::ClearLocal => &[0],
            Kind::Copy(_) => &[0, 2],
            Kind::Call(call) => &call.references,
            _ => &[],
        }
    }

    /// Whether the whole group must reach it.
    pub fn is_collective(&self) -> bool {
        match &self.kind {
            Kind::Barrier | Kind::Vote(_) | Kind::VoteOnCount(_) | Kind::Persists => true,
            Kind::Call(call) => call.is_collective,
            _ => false,
        }
    }

    pub fn may_fault(&self) -> bool {
        match &self.kind {
            Kind::Check(_) | Kind::Fail(_) | Kind::Vote(_) | Kind::VoteOnCount(_) => true,
            Kind::Call(call) => call.may_fault,
            _ => false,
        }
    }

    /// Whether it calls a user's helper that has stayed a function.
    pub fn calls_helper(&self) -> bool {
        matches!(&self.kind, Kind::Call(call) if matches!(call.function.template().body, Body::Statements(_)))
    }

    pub fn jumps_to(&self, label: Label) -> bool {
        matches!(self.kind, Kind::Jump(target) if target == label)
    }

    /// The jump that ends a loop's body, if it is the only one that starts another pass.
    pub fn only_latch(&self) -> Option<&Self> {
        let Kind::Loop(label, _) = self.kind else { return None };
        let mut latches = 0;
        visit(&self.body, &mut |inner| latches += usize::from(inner.jumps_to(label)));
        last(&self.body).filter(|last| latches == 1 && last.jumps_to(label))
    }

    /// Tells instructions apart while their kernel lives.
    pub fn key(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }
}

impl Statement {
    pub fn instruction(&self) -> Option<&Instruction> {
        if let Self::Do(instruction) = self { Some(instruction) } else { None }
    }
}

/// The instruction that ends a region.
pub fn last(region: &[Statement]) -> Option<&Instruction> {
    region.last()?.instruction()
}

/// Calls `each` on every instruction, in the order of the text.
pub fn visit<'a>(region: &'a [Statement], each: &mut impl FnMut(&'a Instruction)) {
    for instruction in region.iter().filter_map(Statement::instruction) {
        each(instruction);
        visit(&instruction.body, each);
    }
}

pub fn any(region: &[Statement], holds: &impl Fn(&Instruction) -> bool) -> bool {
    region.iter().filter_map(Statement::instruction).any(|inner| holds(inner) || any(&inner.body, holds))
}

/// The number of statements.
pub fn count(region: &[Statement]) -> usize {
    region.len() + region.iter().filter_map(Statement::instruction).map(|inner| count(&inner.body)).sum::<usize>()
}

impl std::ops::Index<Value> for Code {
    type Output = Def;

    fn index(&self, value: Value) -> &Def {
        &self.defs[value.index()]
    }
}

impl Code {
    /// A constant's bits.
    pub fn bits(&self, value: Value) -> Option<u64> {
        if let Op::Constant(bits) = self[value].op { Some(bits) } else { None }
    }

    /// An integer constant's value.
    pub fn number(&self, value: Value) -> Option<i128> {
        self.bits(value).map(|bits| self[value].ty.number(bits))
    }

    pub fn base(&self, value: Value) -> Option<Base> {
        self.bits(value).filter(|_| self[value].ty == Ty::BASE).map(Base)
    }

    /// The type that a load, a store or an atomic operation moves.
    pub fn accessed(&self, instruction: &Instruction) -> Option<Ty> {
        match instruction.kind {
            Kind::Load(_) => Some(self[instruction.results[0]].ty),
            Kind::Store(_) | Kind::Atomic(_) => Some(self[instruction.operands[2]].ty),
            _ => None,
        }
    }

    /// An integer as a sum of a value and a constant.
    pub fn with_addend(&self, value: Value) -> (Value, i128) {
        let Def { op, ty, operands: [left, right, _], .. } = self[value];
        match op {
            Op::Add | Op::Exact(Arithmetic::Add) if ty.is_integer() => {
                self.bits(right).map_or((value, 0), |bits| (left, ty.signed().number(bits)))
            }
            _ => (value, 0),
        }
    }
}
