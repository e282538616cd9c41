//! Statements. Each variable of a function has a name of its own, and the macro's temporaries start with `_`.

use super::{Early, Expr, Slot};

/// The most slices of local memory in a kernel.
pub const LOCAL_SLICES: usize = 4;

/// Names a loop or a block within its function.
pub type Label = u16;

#[derive(Debug)]
pub enum Statement {
    /// What follows comes from this line of the function's file.
    Line(u32),
    /// Without a value it is zeroed: a pattern's flag is only ever set, and after a fault any may be read unassigned.
    Let {
        name: &'static str,
        ty: Slot,
        value: Option<Expr>,
        changes: bool,
    },
    /// Finds a place and checks its indices now. [`Expr::At`] uses it later. It is found for writing, unless there
    /// is a slot, whose type or first parameter is no `&mut`.
    Hold(&'static str, Expr, Option<Slot>),
    /// Names private memory that outlives the function, for a temporary that Rust promotes to `'static`.
    Static(&'static str, Slot),
    /// Declares a reference to zeroed local memory.
    Local {
        name: &'static str,
        reference: Slot,
        /// The `reference` of each of the function's earlier allocations that is still in scope. Any other's memory is free.
        live: &'static [Slot],
        /// For a slice, which the launch gives a capacity: its number among the kernel's. The reference is to all of that.
        slice: Option<usize>,
        /// Whether others may still be using the memory, since it is reused or the statement can run twice.
        repeats: bool,
    },
    /// Sets each element of an array variable.
    Fill(&'static str, Slot, Expr),
    /// These two do nothing if the operand needs no copy.
    DeclareCopy(&'static Early),
    TakeCopy(&'static Early),
    /// The place, and its new value.
    Assign(Expr, Expr),
    /// `place op= value`, where `ty` is the place's type.
    Update {
        place: Expr,
        ty: Slot,
        operator: Slot,
        value: Expr,
        line: u32,
    },
    /// An expression evaluated only for what it does.
    Effect(Expr),
    /// Both lists, the second one first if the slot's type is `()`.
    Ordered(Slot, &'static [Statement], &'static [Statement]),
    Barrier,
    /// A fault, with its message and its line.
    Panic(&'static [&'static str], u32),
    Print(&'static [Printed]),
    If {
        condition: Expr,
        then: &'static [Statement],
        otherwise: &'static [Statement],
        /// The line at which the group votes on the condition, if that decides who reaches a barrier.
        vote: Option<u32>,
    },
    Loop(&'static Loop),
    Block(Label, &'static [Statement]),
    Break(Label),
    Continue(Label),
    Return(Option<Expr>),
}

#[derive(Debug)]
pub struct Loop {
    pub label: Label,
    pub header: Header,
    pub body: &'static [Statement],
    pub unroll: Option<Unroll>,
    /// The line at which the group votes on the header, if it must go through the loop together.
    pub vote: Option<u32>,
    /// Whether a loop inside it leaves or continues it.
    pub has_outer_jumps: bool,
}

#[derive(Debug)]
pub enum Header {
    While(Expr),
    /// A `for` over a range. Both ends are values that the body cannot change.
    Count {
        counter: &'static str,
        ty: Slot,
        start: Expr,
        end: Expr,
        inclusive: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unroll {
    Fully,
    By(u32),
}

#[derive(Debug)]
pub enum Printed {
    /// Escaped for a C string that `printf` reads.
    Text(&'static str),
    /// With the digits after the point, if they are given.
    Value(Expr, Option<u32>),
}
