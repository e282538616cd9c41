//! The templates that the macro writes: C text with holes for all that depends on a type.

use super::{Early, Function};

/// An index into a function's table of types and callees. A callee, used as a type, is its first parameter's.
pub type Slot = u16;

/// One function as the macro saw it, the same for all its generic arguments.
pub struct Template {
    pub name: &'static str,
    /// Of the template's tokens.
    pub hash: u64,
    pub file: &'static str,
    pub line: u32,
    pub form: Form,
    pub parameters: &'static [Slot],
    /// `None` for a C function that returns `void`.
    pub result: Option<Slot>,
    /// `debug_assertions` in the crate that holds the function.
    pub checks_overflow: bool,
    /// Whether its own text gives all work-items the same result for the same arguments, even if some have faulted.
    pub is_uniform: bool,
    /// The whole definition, header included.
    pub text: &'static [Piece],
}

/// How a call is spelled.
#[derive(Clone, Copy)]
pub enum Form {
    /// `name(arguments)`
    Pure,
    /// `name(cl, arguments)`
    WithState,
    /// `name(cl, arguments, site)`: faults inside are reported at the caller's line.
    WithSite,
    Infix(&'static str),
    Prefix(&'static str),
    Cast,
}

/// Fixed C that is emitted once if used; see [`support`](super::support).
pub struct Snippet {
    pub name: &'static str,
    pub id: u64,
    pub needs: &'static [&'static Snippet],
    pub text: &'static [Piece],
}

pub enum Piece {
    Text(&'static str),
    Number(i128),
    /// The name of the function being defined.
    OwnName,
    /// The name of another function.
    Function(&'static Function),
    Support(&'static Snippet),
    Type(Slot),
    /// The type of a variable or parameter.
    Declared(Slot),
    /// A type that the host lays out too.
    SharedType(Slot),
    /// The `len` that a reference to this type carries.
    FixedLen(Slot),
    /// The `cl_span` of just this value, or an unbounded one if it is no integer.
    Span(Expr),
    /// The length of what a variable leads to, or 0 if that can change while the variable does not.
    SteadyLen(Expr),
    /// The greatest value of an integer type, or 0.
    Greatest(Slot),
    Value(Expr),
    /// A `cl_ref` to a place.
    Reference(Expr),
    /// Whole lines with this indentation, or nothing if the operand needs no copy.
    DeclareCopy(&'static str, &'static Early),
    TakeCopy(&'static str, &'static Early),
    /// An expression evaluated only for what it does.
    Effect(Expr),
    Assign(Expr, Expr),
    /// `place op= value`, where `ty` is the place's type.
    Update {
        place: Expr,
        ty: Slot,
        operator: Slot,
        value: Expr,
        line: u32,
    },
    /// Both lists, the second one first if the slot's type is `()`.
    Ordered(Slot, &'static [Piece], &'static [Piece]),
    /// The first list if the flag is set, else the second.
    Either(bool, &'static [Piece], &'static [Piece]),
    /// The first list if all these callees are uniform, else the second.
    IfUniform(&'static [Slot], &'static [Piece], &'static [Piece]),
    Site(u32),
    /// The number of a fault's message. The fault's two values go between the parts.
    Message(&'static [&'static str]),
    /// The offset of fresh local memory for this type.
    LocalOffset(Slot),
    /// The same in private memory that lasts as long as the work-item.
    StaticOffset(Slot),
    /// The `printf` conversion for a value.
    Conversion(Expr),
    /// The matching `printf` argument.
    Printed(Expr),
}

/// An expression. Those that reach into a value dereference it as often as it takes, as Rust does.
#[derive(Clone, Copy)]
pub enum Expr {
    Variable(&'static str, Slot),
    /// The place that a `cl_ref` variable points at.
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
    /// Base, index, and the line of the check, unless the index is known to be in bounds.
    Index(&'static Expr, &'static Expr, Option<u32>),
    /// `base[start..end]`; its type is `ty` without references.
    Subslice {
        base: &'static Expr,
        start: &'static Expr,
        end: &'static Expr,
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
    /// One past an inclusive bound.
    Successor(&'static Expr),
    Call(Slot, &'static [Expr], u32),
    CallValue(&'static Expr, &'static [Expr], u32),
    /// Type, variant and fields; fields left out are zero.
    Construct(Slot, &'static str, &'static [(&'static str, Expr)]),
    Array(Slot, &'static [Expr]),
    Not(&'static Expr),
    /// `&&` or `||`.
    Logic(&'static Expr, &'static str, &'static Expr),
    /// Always true of a struct.
    IsVariant(&'static Expr, &'static str),
    /// A pattern's comparison of a place with a literal or constant, which takes the place's type.
    Test(&'static Expr, &'static str, &'static Expr),
}
