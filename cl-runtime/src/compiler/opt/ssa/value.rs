//! Values, their types, and the operations that compute one from others.

use std::hash::{Hash, Hasher};

use super::Site;
use crate::compiler::ir::{self, Function, Id, Kind, Type};

/// An index into [`Code::defs`](super::Code::defs). A value's operands have lower ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(pub u32);

impl Value {
    /// Fills the place of an operand that an operation does not have.
    pub const NONE: Self = Self(u32::MAX);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy)]
pub struct Def {
    pub op: Op,
    pub ty: Ty,
    pub operands: [Value; 3],
    /// The user's name for it, or nothing.
    pub name: &'static str,
    pub line: Site,
}

impl Def {
    pub fn operands(&self) -> &[Value] {
        &self.operands[..self.operands.iter().take_while(|operand| **operand != Value::NONE).count()]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// These four are visible everywhere, and have no statement.
    Constant(u64),
    /// Never looked at, such as the field of a `None`.
    Undefined,
    Input(Input),
    /// The id of the work-item or its group, along a dimension.
    Id(Id, u8),

    /// Of an instruction.
    Result,
    /// The result of a vote on the operand.
    Voted,

    /// On integers these wrap.
    Add,
    Sub,
    Mul,
    Neg,
    /// On `i32`s whose result is proved to fit.
    Exact(Arithmetic),
    Overflows(Arithmetic),
    /// Of integers, only where a check or a condition has ruled out overflow and a divisor of 0.
    Div,
    Rem,
    And,
    Or,
    Xor,
    Not,
    /// The amount has the type of the value, and is taken modulo its width.
    Shl,
    Shr,
    /// Of integers.
    Min,
    Max,
    Eq,
    Lt,
    /// Of floats. For integers it is `Not` of `Lt`.
    Le,
    Select,
    /// Rust's `as`, but never from a float to an integer.
    Cast,
    /// The same bits as another type.
    Transmute,
    Math(&'static str),
    Test(&'static str),
    CountBits(&'static str),
    Splat,
    Lane(u8),
    /// A vector, and the new value of one of its lanes.
    WithLane(u8),
    /// A function of the library whose result depends on its operands alone.
    Apply(Callee),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
}

/// A number that is the same for all work-items of a launch, and that the host knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    /// A number inside a value parameter. Parameters are counted without the `Group`.
    Argument {
        parameter: usize,
        byte: usize,
    },
    /// Of a slice parameter.
    Len(usize),
    Grid(u8),
    GroupSize(u8),
    GroupCount(u8),
}

impl Op {
    pub fn is_everywhere(self) -> bool {
        matches!(self, Self::Constant(_) | Self::Undefined | Self::Input(_) | Self::Id(..))
    }
}

#[derive(Clone, Copy)]
pub struct Callee(pub &'static Function);

impl PartialEq for Callee {
    fn eq(&self, other: &Self) -> bool {
        self.0.id == other.0.id
    }
}

impl Eq for Callee {}

impl Hash for Callee {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.id.hash(state);
    }
}

impl std::fmt::Debug for Callee {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(self.0.template().name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Bool,
    Signed,
    Unsigned,
    Float,
    /// See [`Base`](super::Base).
    Base,
}

/// A number, or a vector of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ty {
    pub class: Class,
    /// Of one lane.
    pub bytes: u8,
    pub lanes: u8,
}

impl Ty {
    pub const BOOL: Self = Self::scalar(Class::Bool, 1);
    pub const I32: Self = Self::scalar(Class::Signed, 4);
    pub const U32: Self = Self::scalar(Class::Unsigned, 4);
    pub const U64: Self = Self::scalar(Class::Unsigned, 8);
    pub const BASE: Self = Self::scalar(Class::Base, 8);

    const fn scalar(class: Class, bytes: u8) -> Self {
        Self { class, bytes, lanes: 1 }
    }

    /// `None` unless one value holds a `ty`.
    pub fn of(ty: &Type) -> Option<Self> {
        let class = match ty.kind {
            Kind::Vector(lane, lanes) => return Some(Self { lanes: lanes as u8, ..Self::of(lane)? }),
            _ if ty.is_wide() => return None,
            _ => match ty.class()? {
                ir::Class::Bool => Class::Bool,
                ir::Class::Signed => Class::Signed,
                ir::Class::Unsigned => Class::Unsigned,
                ir::Class::Float => Class::Float,
            },
        };
        Some(Self::scalar(class, ty.size as u8))
    }

    pub fn lane(self) -> Self {
        Self { lanes: 1, ..self }
    }

    pub fn signed(self) -> Self {
        Self { class: Class::Signed, ..self }
    }

    pub fn unsigned(self) -> Self {
        Self { class: Class::Unsigned, ..self }
    }

    /// Whether it is one integer, and no vector.
    pub fn is_integer(self) -> bool {
        self.lanes == 1 && matches!(self.class, Class::Signed | Class::Unsigned)
    }

    pub fn is_signed(self) -> bool {
        self.class == Class::Signed
    }

    pub fn is_float(self) -> bool {
        self.class == Class::Float
    }

    pub fn size(self) -> usize {
        usize::from(self.bytes) * usize::from(self.lanes)
    }

    pub fn width(self) -> u32 {
        if self.class == Class::Bool { 1 } else { 8 * u32::from(self.bytes) }
    }

    pub fn min(self) -> i128 {
        if self.is_signed() { -(1 << (self.width() - 1)) } else { 0 }
    }

    pub fn max(self) -> i128 {
        self.min() + (1 << self.width()) - 1
    }

    /// The integer that has these bits.
    pub fn number(self, bits: u64) -> i128 {
        let unused = 64 - self.width();
        if self.is_signed() { ((bits << unused) as i64 >> unused).into() } else { (bits << unused >> unused).into() }
    }

    /// The bits of an integer, wrapped to this type.
    pub fn wrap(self, number: i128) -> u64 {
        number as u64 & u64::MAX >> (64 - self.width())
    }
}
