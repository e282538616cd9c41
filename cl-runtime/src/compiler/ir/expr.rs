//! Expressions. None holds a statement, so each is one expression in C.

use super::Slot;

/// An expression. Those that reach into a value dereference it as often as it takes, as Rust does.
#[derive(Clone, Copy, Debug)]
pub enum Expr {
    Variable(&'static str, Slot),
    /// The place that a [`Hold`](super::Statement::Hold) or a [`Static`](super::Statement::Static) has named.
    At(&'static str, Slot),
    /// The operand's copy if it needs one, and else the operand.
    Early(&'static Early),
    /// The expression, once that copy is taken.
    After(&'static Early, &'static Expr),
    Constant(u16),
    /// A closure's way to a constant. It too is copied where it is borrowed mutably.
    CapturedConstant(&'static Expr),
    Deref(&'static Expr),
    /// Base, variant (ignored for a struct) and field.
    Field(&'static Expr, &'static str, &'static str),
    /// As `Field`, counted back from the last, which is 1.
    FieldFromEnd(&'static Expr, &'static str, usize),
    /// Base, index, the line of the check, and the callees that stand for `index` and `index_mut`. Where there are none,
    /// or they are [`Function::NONE`](super::Function::NONE), it is an element of a slice, an array or a vector.
    Index(&'static Expr, &'static Expr, u32, Option<[Slot; 2]>),
    /// `base[start..end]`, or `base[start..=end]` if it is `inclusive`; its type is `ty` without references.
    Subslice {
        base: &'static Expr,
        start: &'static Expr,
        end: &'static Expr,
        inclusive: bool,
        ty: Slot,
        line: u32,
    },
    /// Borrowed or dereferenced until it has this type.
    As(&'static Expr, Slot),
    /// As `As`, to the type of the second expression.
    Like(&'static Expr, &'static Expr),
    /// Two's complement bits.
    Integer(u128, Slot),
    Float(&'static str, Slot),
    Bool(bool),
    Usize(usize),
    Zero(Slot),
    /// The number of elements, less some.
    Len(&'static Expr, usize),
    Call(Slot, &'static [Expr], u32),
    CallValue(&'static Expr, &'static [Expr], u32),
    /// Type, variant and fields; fields left out are zero.
    Construct(Slot, &'static str, &'static [(&'static str, Expr)]),
    Array(Slot, &'static [Expr]),
    Not(&'static Expr),
    /// `&&` or `||`, as [`Operator::And`] or [`Operator::Or`].
    Logic(&'static Expr, Operator, &'static Expr),
    /// Always true of a struct.
    IsVariant(&'static Expr, &'static str),
    /// A pattern's comparison of a place with a literal or constant, which takes the place's type.
    Test(&'static Expr, Operator, &'static Expr),
}

/// An operator that C has for the types at hand, with Rust's meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    And,
    Or,
    Xor,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Neg,
    /// On a `bool`, or on each bit of an integer.
    Not,
    Cast,
}

impl Operator {
    pub const fn is_unary(self) -> bool {
        matches!(self, Self::Neg | Self::Not | Self::Cast)
    }
}

/// An operand that a later one may write through.
///
/// Rust may read through an operand without a `*`, as where a `&&T` is passed for a `&T`, and it does so before the
/// later operands run. Only the types tell whether that happens, and only then is a copy taken.
#[derive(Debug)]
pub struct Early {
    /// The copy's name.
    pub name: &'static str,
    pub operand: Expr,
    pub usage: Usage,
}

/// What an [`Early`] operand is used as.
#[derive(Debug)]
pub enum Usage {
    /// As a value of this expression's type.
    Like(Expr),
    /// Of a callee, by its position.
    Argument(Slot, usize),
    ClosureArgument(Expr, usize),
    /// What its innermost reference leads to is sliced or called. `is_stable` if the operand itself cannot change.
    Referent {
        is_stable: bool,
    },
}
