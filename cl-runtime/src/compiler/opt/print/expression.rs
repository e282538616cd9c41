//! Values as C expressions. Each has exactly its value's type, so that overloaded functions get the right one.

use std::fmt;

use super::Printer;
use crate::compiler::emit::support;
use crate::compiler::ir::{self, Type};
use crate::compiler::opt::ssa::{Arithmetic, Class, Def, Input, Op, Origin, Ty, Value};

/// How tightly an expression's outermost operator binds, tightest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Primary,
    Unary,
    Product,
    Sum,
    /// C's order among the rest is hard to remember, so they get parentheses inside each other.
    Other,
}

#[derive(Clone)]
pub struct Expression {
    text: String,
    level: Level,
}

impl fmt::Display for Expression {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

impl Expression {
    pub fn new(level: Level, text: impl Into<String>) -> Self {
        Self { text: text.into(), level }
    }

    pub fn primary(text: impl Into<String>) -> Self {
        Self::new(Level::Primary, text)
    }

    /// As an operand, where nothing looser than `level` can stand.
    pub fn within(&self, level: Level) -> String {
        if self.level <= level { self.text.clone() } else { format!("({self})") }
    }

    pub fn cast(&self, ty: &str) -> Self {
        Self::new(Level::Unary, format!("({ty}){}", self.within(Level::Unary)))
    }

    fn transmuted(&self, ty: Ty) -> Self {
        Self::primary(format!("as_{}({self})", c_type(ty)))
    }

    fn prefixed(&self, symbol: &str) -> Self {
        Self::new(Level::Unary, format!("{symbol}{}", self.within(Level::Primary)))
    }

    pub fn infix(&self, symbol: &str, right: &Self) -> Self {
        let (level, left_level, right_level) = match symbol {
            "*" | "/" | "%" => (Level::Product, Level::Product, Level::Unary),
            "+" | "-" => (Level::Sum, Level::Sum, Level::Product),
            "<<" | ">>" | "&" | "|" | "^" => (Level::Other, Level::Unary, Level::Unary),
            _ => (Level::Other, Level::Sum, Level::Sum),
        };
        Self::new(level, format!("{} {symbol} {}", self.within(left_level), right.within(right_level)))
    }

    pub fn call(function: &str, arguments: &[Self]) -> Self {
        Self::primary(format!("{function}({})", list(arguments)))
    }

    pub fn choice(&self, then: &Self, otherwise: &Self) -> Self {
        let condition = if self.text.contains('?') { self.within(Level::Sum) } else { self.text.clone() };
        Self::new(Level::Other, format!("{condition} ? {} : {}", then.within(Level::Sum), otherwise.within(Level::Sum)))
    }
}

pub fn list(expressions: &[Expression]) -> String {
    Vec::from_iter(expressions.iter().map(|expression| expression.text.as_str())).join(", ")
}

/// The type of a variable.
pub fn c_type(ty: Ty) -> String {
    let lane = match (ty.class, ty.bytes) {
        (Class::Bool, _) => "bool",
        (Class::Float, 4) => "float",
        (Class::Float, _) => "double",
        (class, bytes) => [["uchar", "ushort", "uint", "ulong"], ["char", "short", "int", "long"]]
            [usize::from(class == Class::Signed)][bytes.ilog2() as usize],
    };
    if ty.lanes > 1 { format!("{lane}{}", ty.lanes) } else { lane.to_owned() }
}

/// An operator on integers that wraps. C leaves signed overflow undefined, and computes narrow types as `int`.
fn wrapping(ty: Ty, operands: &[Expression], apply: impl Fn(&[Expression]) -> Expression) -> Expression {
    if ty.is_float() || !ty.is_signed() && (ty.bytes >= 4 || ty.lanes > 1) {
        return apply(operands);
    }
    if ty.lanes > 1 {
        return apply(&Vec::from_iter(operands.iter().map(|operand| operand.transmuted(ty.unsigned())))).transmuted(ty);
    }
    let word = if ty.bytes == 8 { "ulong" } else { "uint" };
    apply(&Vec::from_iter(operands.iter().map(|operand| operand.cast(word)))).cast(&c_type(ty))
}

fn symbol(arithmetic: Arithmetic) -> &'static str {
    match arithmetic {
        Arithmetic::Add => "+",
        Arithmetic::Sub => "-",
        Arithmetic::Mul => "*",
    }
}

fn overflows(arithmetic: Arithmetic, ty: Ty, operands: &[Expression]) -> Expression {
    let (a, b, zero) = (&operands[0], &operands[1], Expression::primary("0"));
    let result = wrapping(ty, operands, |words| words[0].infix(symbol(arithmetic), &words[1]));
    match (arithmetic, ty.is_signed()) {
        // Not `sum < a`, which can be a wrap test.
        (Arithmetic::Add, false) if ty.bytes < 4 => b.infix(">", &a.prefixed("~").cast(&c_type(ty))),
        (Arithmetic::Add, false) => b.infix(">", &a.prefixed("~")),
        (Arithmetic::Sub, false) => a.infix("<", b),
        (Arithmetic::Add, true) => result.infix("^", a).infix("&", &result.infix("^", b)).infix("<", &zero),
        (Arithmetic::Sub, true) => a.infix("^", b).infix("&", &a.infix("^", &result)).infix("<", &zero),
        (Arithmetic::Mul, is_signed) => {
            let sign = result.infix(">>", &Expression::primary((ty.width() - 1).to_string()));
            Expression::call("mul_hi", operands).infix("!=", if is_signed { &sign } else { &zero })
        }
    }
}

const F32: &Type = &Type::scalar("f32", "float", ir::Class::Float, 4);
const F64: &Type = &Type::scalar("f64", "double", ir::Class::Float, 8);

impl Printer<'_, '_> {
    pub(super) fn expression(&mut self, value: Value) -> Expression {
        match (self.names.values.get(&value), self.inlining.loads.get(&value)) {
            (Some(name), _) => Expression::primary(name),
            (None, Some(load)) => self.load(load),
            (None, None) => self.computation(value),
        }
    }

    pub(super) fn expressions(&mut self, values: &[Value]) -> Vec<Expression> {
        values.iter().map(|value| self.expression(*value)).collect()
    }

    /// The condition, or its opposite.
    pub(super) fn condition(&mut self, value: Value, holds: bool) -> Expression {
        let Def { op, operands: [a, b, _], .. } = self.kernel.code[value];
        let opposite = match op {
            _ if holds => return self.expression(value),
            _ if !self.inlining.is_inline(value) || self.wrap_tests.contains(&value) => {
                return self.expression(value).prefixed("!");
            }
            Op::Not => return self.expression(a),
            Op::Eq => "!=",
            Op::Lt if !self.kernel.code[a].ty.is_float() => ">=",
            _ => return self.expression(value).prefixed("!"),
        };
        self.expression(a).infix(opposite, &self.expression(b))
    }

    /// The value's operation, whether or not it has a variable.
    pub(super) fn computation(&mut self, value: Value) -> Expression {
        let def = self.kernel.code[value];
        let (ty, [a, b, _]) = (def.ty, def.operands);
        match def.op {
            Op::Constant(bits) => return self.literal(ty, bits),
            Op::Undefined => return self.zero(ty),
            Op::Input(input) => return self.input(input),
            Op::Not if ty == Ty::BOOL => return self.condition(a, false),
            Op::WithLane(_) => return self.vector(value),
            Op::Add | Op::Exact(Arithmetic::Add)
                if ty.is_integer() && (def.op != Op::Add || !ty.is_signed() && ty.bytes >= 4) =>
            {
                if let (_, addend @ -0x7fff_ffff..0) = self.kernel.code.with_addend(value) {
                    return self.expression(a).infix("-", &self.literal(ty, ty.wrap(-addend)));
                }
            }
            _ => {}
        }
        let mut operands = self.expressions(def.operands());
        let (name, from) = (c_type(ty), self.kernel.code[a].ty);
        let promoted = |result: Expression| if ty.is_integer() && ty.bytes < 4 { result.cast(&name) } else { result };
        let infix = |symbol| operands[0].infix(symbol, &operands[1]);
        match def.op {
            _ if self.wrap_tests.contains(&value) => {
                operands[0].infix("<", &Expression::call(self.support(support::OPAQUE), &operands[1..]))
            }
            Op::Add => wrapping(ty, &operands, |words| words[0].infix("+", &words[1])),
            Op::Sub => wrapping(ty, &operands, |words| words[0].infix("-", &words[1])),
            Op::Mul => wrapping(ty, &operands, |words| words[0].infix("*", &words[1])),
            Op::Neg => wrapping(ty, &operands, |words| words[0].prefixed("-")),
            Op::Exact(arithmetic) => infix(symbol(arithmetic)),
            Op::Overflows(arithmetic) => overflows(arithmetic, from, &operands),
            Op::Div => promoted(infix("/")),
            Op::Rem => promoted(infix("%")),
            Op::And => promoted(infix("&")),
            Op::Or => promoted(infix("|")),
            Op::Xor => promoted(infix("^")),
            Op::Not => promoted(operands[0].prefixed("~")),
            Op::Shl | Op::Shr => {
                let amount = match self.kernel.code.bits(b) {
                    Some(amount) => Expression::primary((amount % u64::from(ty.width())).to_string()),
                    None if ty.bytes < 4 => operands[1].infix("&", &Expression::primary((ty.width() - 1).to_string())),
                    None => operands[1].clone(),
                };
                match def.op {
                    Op::Shl => wrapping(ty, &operands[..1], |words| words[0].infix("<<", &amount)),
                    _ => promoted(operands[0].infix(">>", &amount)),
                }
            }
            Op::Min => Expression::call("min", &operands),
            Op::Max => Expression::call("max", &operands),
            Op::Eq => infix("=="),
            Op::Lt => infix("<"),
            Op::Le => infix("<="),
            Op::Select if self.target.is_cpu && self.keeps_float_by_integers(&def) => {
                let (bits, [condition, arms @ ..]) = (Ty { class: Class::Unsigned, ..ty }, &operands[..]) else {
                    unreachable!("a select has a condition")
                };
                condition.choice(&arms[0].transmuted(bits), &arms[1].transmuted(bits)).transmuted(ty)
            }
            Op::Select => promoted(operands[0].choice(&operands[1], &operands[2])),
            Op::Cast => operands[0].cast(&name),
            Op::Transmute => operands[0].transmuted(ty),
            Op::Math(function) => Expression::call(function, &operands),
            Op::Test(function) => Expression::call(function, &operands).infix("!=", &Expression::primary("0")),
            Op::CountBits(function) => {
                if from.is_signed() {
                    operands[0] = operands[0].cast(&c_type(from.unsigned()));
                }
                Expression::call(function, &operands).cast(&name)
            }
            Op::Splat => Expression::new(Level::Unary, format!("({name})({})", operands[0])),
            Op::Lane(lane) => lane_of(&operands[0], lane),
            Op::Apply(callee) => {
                Expression::call(&self.emitter.spell(|emitter| emitter.function_name(callee.0)), &operands)
            }
            op => unreachable!("{op:?} has a variable"),
        }
    }

    /// Whether the select keeps a float or replaces it by a comparison of its bits, as `min_by(f32::total_cmp)` does. A
    /// CPU has no conditional move for that, and would mispredict a branch, unless the bits are selected instead.
    fn keeps_float_by_integers(&self, select: &Def) -> bool {
        let code = &self.kernel.code;
        let (test, arms) = (code[select.operands[0]], &select.operands[1..]);
        let is_key = |key: &Value| code[*key].op == Op::Xor;
        select.ty.is_float()
            && select.ty.lanes == 1
            && test.op == Op::Lt
            && test.operands().iter().all(is_key)
            && arms.iter().any(|arm| code[*arm].op == Op::Result)
    }

    /// A chain of lanes that are set, as one literal.
    fn vector(&mut self, value: Value) -> Expression {
        let ty = self.kernel.code[value].ty;
        let (mut lanes, mut rest) = (vec![None; ty.lanes.into()], value);
        while let Def { op: Op::WithLane(lane), operands: [inner, set, _], .. } = self.kernel.code[rest]
            && (rest == value || self.inlining.is_inline(rest))
        {
            lanes[usize::from(lane)].get_or_insert(set);
            rest = inner;
        }
        let lanes = (0..).zip(lanes).map(|(lane, set)| match (set, self.kernel.code[rest]) {
            (Some(set), _) => self.expression(set),
            (None, Def { op: Op::Undefined, .. }) => self.zero(ty.lane()),
            (None, _) => lane_of(&self.expression(rest), lane),
        });
        let lanes = list(&Vec::from_iter(lanes));
        Expression::new(Level::Unary, format!("({})({lanes})", c_type(ty)))
    }

    pub(super) fn zero(&mut self, ty: Ty) -> Expression {
        if ty.lanes > 1 { Expression::new(Level::Unary, format!("({})(0)", c_type(ty))) } else { self.literal(ty, 0) }
    }

    fn literal(&mut self, ty: Ty, bits: u64) -> Expression {
        let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
        let text = match (ty.class, ty.bytes, ty.number(bits)) {
            (Class::Bool, ..) => (bits == 1).to_string(),
            (Class::Float, 4, _) if single.is_normal() || single == 0.0 => format!("{single:?}f"),
            (Class::Float, 8, _) if double.is_normal() || double == 0.0 => format!("{double:?}"),
            (Class::Float, bytes, _) => {
                self.emitter.spell(|emitter| emitter.scalar_literal(if bytes == 4 { F32 } else { F64 }, bits.into()))
            }
            (_, ..4, number) => format!("({}){number}", c_type(ty)),
            (Class::Signed, bytes, number) => {
                self.emitter.spell(|emitter| emitter.signed(number as i64, if bytes == 8 { "L" } else { "" }))
            }
            (_, bytes, number) => format!("{number}{}", if bytes == 8 { "UL" } else { "u" }),
        };
        Expression::new(if text.starts_with(['-', '(']) { Level::Unary } else { Level::Primary }, text)
    }

    fn input(&mut self, input: Input) -> Expression {
        let query =
            |function, along: u8| Expression::primary(format!("{function}({along})")).cast("uint").cast("ulong");
        match input {
            Input::Len(parameter) => Expression::primary(&self.names.parameters[parameter].len),
            Input::Grid(along) => Expression::primary(format!("cl_launch.{}", ["x", "y", "z"][usize::from(along)])),
            Input::GroupSize(along) => query("get_local_size", along),
            Input::GroupCount(along) => query("get_num_groups", along),
            Input::Argument { parameter, byte } => {
                let is_it = |object: &&crate::compiler::opt::ssa::Object| matches!(object.origin, Origin::Argument(at) if at == parameter);
                let part = self
                    .kernel
                    .objects
                    .iter()
                    .find(is_it)
                    .and_then(|object| self.kernel.shapes.part_at(object.ty, byte));
                let part = part.expect("an input is a number in an argument");
                let leaf = Expression::primary(format!("{}{}", self.names.parameters[parameter].value, part.path));
                if part.leaf.lanes > 1 {
                    lane_of(&leaf, ((byte - part.leaf_start) / usize::from(part.leaf.bytes)) as u8)
                } else {
                    leaf
                }
            }
        }
    }

    /// Whether this work-item has faulted.
    pub(super) fn faulted(&mut self) -> Expression {
        self.support_with_state(support::STATE);
        Expression::primary("cl->faulted")
    }
}

fn lane_of(vector: &Expression, lane: u8) -> Expression {
    Expression::primary(format!("{}.s{lane:x}", vector.within(Level::Primary)))
}
