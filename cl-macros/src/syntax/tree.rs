//! A function body with its names resolved and its sugar removed.

use proc_macro2::{Span, TokenStream};
use syn::{AngleBracketedGenericArguments, BinOp, ExprPath, Ident, Item, Lifetime, Member, Type};

/// A type variable: it stands for a type, or a callee, that rustc will infer in the witness.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TypeVar(pub usize);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct VariableId(pub usize);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ConstantId(pub usize);

/// A loop or a labelled block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Target(pub usize);

pub struct Body {
    pub function: Function,
    pub variables: Vec<Variable>,
    pub constants: Vec<Constant>,
    /// For each type variable, the token to blame if its type cannot be on a device.
    pub type_vars: Vec<Span>,
    /// Type variables whose types are written out.
    pub annotated: Vec<(TypeVar, Type)>,
    pub macros: Vec<MacroUse>,
    pub variants: Vec<VariantUse>,
    /// The items of the function's own block, if it declares a type. The constants and the witness share one copy of them,
    /// since each copy of a type is another type.
    pub shared_items: Vec<Item>,
    /// Whether one of its blocks may declare or import a trait.
    pub has_traits: bool,
}

/// A constructor that is named without its type, and so may have been imported under another name.
pub struct VariantUse {
    pub path: syn::Path,
    /// As a constant's.
    pub items: Vec<Vec<Item>>,
    pub type_var: TypeVar,
}

/// A macro that has been taken for the standard library's of the same name.
pub struct MacroUse {
    pub path: syn::Path,
    /// The body's own `use` items in scope there, outermost block first.
    pub imports: Vec<Vec<Item>>,
}

/// A function or a closure.
pub struct Function {
    pub parameters: Vec<(Pattern, TypeVar)>,
    pub result: TypeVar,
    pub body: Expr,
}

pub struct Variable {
    pub ident: Ident,
    pub c_name: String,
    pub type_var: TypeVar,
    /// Whether its value can change after it is bound.
    pub changes: bool,
    /// How many closures enclose it.
    pub depth: usize,
}

/// An expression that rustc evaluates at compile time.
pub struct Constant {
    pub name: String,
    pub value: TokenStream,
    /// The body's own `const`, `type` and `use` items in scope there, outermost block first.
    pub items: Vec<Vec<Item>>,
    pub type_var: TypeVar,
}

pub struct Expr {
    pub kind: Kind,
    pub type_var: TypeVar,
    /// The span of its first token.
    pub first: Span,
    /// Whether evaluating it may change or print something, or needs statements in C.
    pub acts: bool,
    pub indexes: bool,
}

pub enum Kind {
    Literal(Literal),
    Variable(VariableId),
    Constant(ConstantId),
    Borrow {
        mutable: bool,
        place: Box<Expr>,
    },
    Deref(Box<Expr>),
    Field(Box<Expr>, Member),
    Index(Box<Expr>, Box<Expr>),
    Subslice(Box<Expr>, Range),
    /// `-` if `negate`, else `!`.
    Unary {
        negate: bool,
        operand: Box<Expr>,
    },
    Binary(Box<Expr>, BinOp, Box<Expr>),
    Assign(Box<Expr>, Box<Expr>),
    Cast(Box<Expr>, Box<Type>),
    Call(Call),
    /// A function named where a closure is expected.
    FunctionValue(Box<ExprPath>),
    Closure(Box<Closure>),
    Construct(Box<Construct>),
    Tuple(Vec<Expr>),
    Array(Vec<Expr>),
    Repeat(Box<Expr>, Box<syn::Expr>),
    Block(Option<(Target, Lifetime)>, Block),
    If {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Option<Box<Expr>>,
    },
    Let(Box<Pattern>, Box<Expr>),
    Match(Box<Expr>, Vec<Arm>),
    Loop(Box<Loop>),
    Break(Target, Option<Lifetime>, Option<Box<Expr>>),
    Continue(Target, Option<Lifetime>),
    Return(Option<Box<Expr>>),
    Panic(String),
    Print(Vec<Printed>),
    Barrier,
    /// `group.local()`, and the type variable of the type allocated. For `local_slice`, all of the slice's capacity, and
    /// the slice's number in the function.
    Local(TypeVar, Option<usize>),
}

pub struct Literal {
    pub value: Number,
    pub tokens: TokenStream,
}

pub enum Number {
    /// Two's complement.
    Integer(u128),
    /// As C spells it, without a suffix.
    Float(String),
    Bool(bool),
}

pub struct Range {
    pub start: Option<Box<Expr>>,
    pub end: Option<Box<Expr>>,
    pub inclusive: bool,
}

pub struct Call {
    pub callee: Callee,
    /// A method's receiver, or the closure called, comes first.
    pub arguments: Vec<Expr>,
    pub type_var: TypeVar,
    /// Where Rust would report a panic inside.
    pub site: Span,
    /// Whether it is handed the `Group`, and so may hold barriers.
    pub collective: bool,
}

pub enum Callee {
    Path(Box<ExprPath>),
    Method(Ident, Option<AngleBracketedGenericArguments>),
    Value,
}

pub struct Closure {
    pub function: Function,
    pub by_move: bool,
    /// The types that describe its code and its captures to the linker.
    pub code: TypeVar,
    pub captures: TypeVar,
}

pub struct Construct {
    pub path: syn::Path,
    pub style: Style,
    pub fields: Vec<(Member, Expr)>,
    pub rest: Option<Expr>,
}

pub enum Style {
    Unit,
    Tuple,
    Braces,
}

pub struct Block {
    pub items: Vec<Item>,
    pub statements: Vec<Statement>,
    pub tail: Option<Box<Expr>>,
}

pub enum Statement {
    Let { pattern: Pattern, ty: Option<Box<Type>>, value: Option<Expr>, otherwise: Option<Box<Expr>> },
    Expr(Expr),
}

pub struct Arm {
    pub pattern: Pattern,
    pub guard: Option<Expr>,
    pub body: Expr,
}

pub struct Loop {
    pub target: Target,
    pub label: Option<Lifetime>,
    pub header: Header,
    pub body: Expr,
    pub unroll: Option<Unroll>,
}

pub enum Header {
    Forever,
    While(Expr),
    /// A `for` over a range with both ends; other `for`s become `while`s.
    Count(Pattern, Range),
}

#[derive(Clone, Copy)]
pub enum Unroll {
    Fully,
    By(u32),
}

pub enum Printed {
    Text(String),
    Value { value: Expr, precision: Option<u32> },
}

pub struct Pattern {
    pub shape: Shape,
    pub bindings: Vec<VariableId>,
    /// Whether it has a `ref`, and whether a `ref mut`.
    pub borrows: bool,
    pub borrows_mutably: bool,
    /// For the witness: its text, and the extra variables in that.
    pub variants: Vec<VariantBinding>,
    pub tokens: TokenStream,
}

/// A variable that only the witness's pattern has, to tie the type of a [`VariantUse`].
pub enum VariantBinding {
    Variant(Ident, TypeVar),
    /// What a `|` pattern matches, with one of its alternatives and the variables in that.
    Alternative(Ident, TokenStream, Vec<VariantBinding>),
}

pub enum Shape {
    Any,
    Bind(VariableId, Option<Box<Shape>>),
    Deref(Box<Shape>),
    /// A tuple, struct or variant, by the last name in its path.
    Fields(Option<String>, Vec<(Selector, Shape)>),
    Elements {
        before: Vec<Shape>,
        rest: Option<Option<VariableId>>,
        after: Vec<Shape>,
    },
    /// Comparisons with literals or constants, all of which must hold.
    Tests(Vec<(&'static str, Expr)>),
    Or(Vec<Shape>),
}

pub enum Selector {
    Named(String),
    FromEnd(usize),
}

impl Body {
    /// The type variables that are used before the witness.
    pub fn early_type_vars(&self) -> impl Iterator<Item = TypeVar> {
        self.constants
            .iter()
            .map(|constant| constant.type_var)
            .chain(self.variants.iter().map(|variant| variant.type_var))
    }

    /// Lowering may number type variables of its own past the last.
    pub fn span_of(&self, type_var: TypeVar) -> Span {
        self.type_vars.get(type_var.0).copied().unwrap_or_else(Span::call_site)
    }
}

impl Expr {
    /// Whether it names memory that outlives the statement.
    pub fn is_place(&self) -> bool {
        match &self.kind {
            Kind::Variable(_) | Kind::Deref(_) => true,
            Kind::Field(base, _) | Kind::Index(base, _) | Kind::Subslice(base, _) => base.is_place(),
            _ => false,
        }
    }
}

impl Pattern {
    /// The variable, if the pattern is just a name.
    pub fn name(&self) -> Option<VariableId> {
        if let Shape::Bind(variable, None) = self.shape { Some(variable) } else { None }
    }
}
