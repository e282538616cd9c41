//! Integer types, intervals, and expressions that know their interval in the usual launch.

use std::fmt;

#[derive(Clone, Copy, PartialEq)]
pub struct Type {
    name: &'static str,
    pub bits: u32,
    pub is_signed: bool,
}

pub const U8: Type = Type::unsigned("u8", 8);
pub const U16: Type = Type::unsigned("u16", 16);
pub const U32: Type = Type::unsigned("u32", 32);
pub const U64: Type = Type::unsigned("u64", 64);
pub const USIZE: Type = Type::unsigned("usize", 64);
pub const I8: Type = Type::signed("i8", 8);
pub const I16: Type = Type::signed("i16", 16);
pub const I32: Type = Type::signed("i32", 32);
pub const I64: Type = Type::signed("i64", 64);
pub const ISIZE: Type = Type::signed("isize", 64);

/// Those that programs compute in. The common ones are there more than once.
pub const TYPES: [Type; 16] = [U8, U16, U32, U32, U32, U64, USIZE, USIZE, USIZE, USIZE, I8, I16, I32, I32, I64, ISIZE];
/// Only arguments have these, since an [`Interval`] cannot follow their arithmetic.
pub const WIDE_TYPES: [Type; 2] = [Type::unsigned("u128", 128), Type::signed("i128", 128)];

/// Both ends are in it.
#[derive(Clone, Copy, PartialEq)]
pub struct Interval {
    pub lo: i128,
    pub hi: i128,
}

/// An integer expression. Its text binds as tightly as a name.
#[derive(Clone)]
pub struct Int {
    pub text: String,
    pub ty: Type,
    pub usual: Interval,
}

impl Type {
    const fn unsigned(name: &'static str, bits: u32) -> Self {
        Self { name, bits, is_signed: false }
    }

    const fn signed(name: &'static str, bits: u32) -> Self {
        Self { name, bits, is_signed: true }
    }

    /// The wide types are cut off where the difference of two values still fits an `i128`.
    pub fn range(self) -> Interval {
        let count = 1i128 << self.bits.min(126);
        if self.is_signed { Interval::new(-count / 2, count / 2 - 1) } else { Interval::new(0, count - 1) }
    }

    pub fn holds(self, values: Interval) -> bool {
        self.range().holds(values)
    }

    /// What is left of exact results when they wrap.
    pub fn wrap(self, exact: Interval) -> Interval {
        let (range, count) = (self.range(), 1i128 << self.bits);
        let turns = |value: i128| value.saturating_sub(range.lo).div_euclid(count);
        // A product of two 64-bit numbers may have saturated.
        let is_exact = WIDE_TYPES[1].holds(exact);
        if is_exact && turns(exact.lo) == turns(exact.hi) { exact.plus(-turns(exact.lo) * count) } else { range }
    }

    pub fn without_sign(self) -> Self {
        match self {
            ISIZE | USIZE => USIZE,
            _ => [U8, U16, U32, U64][self.bits.ilog2() as usize - 3],
        }
    }
}

impl Interval {
    pub fn new(lo: i128, hi: i128) -> Self {
        Self { lo, hi }
    }

    pub fn point(value: i128) -> Self {
        Self::new(value, value)
    }

    pub fn is_point(self) -> bool {
        self.lo == self.hi
    }

    pub fn holds(self, other: Self) -> bool {
        self.lo <= other.lo && other.hi <= self.hi
    }

    pub fn hull(self, other: Self) -> Self {
        Self::new(self.lo.min(other.lo), self.hi.max(other.hi))
    }

    pub fn clamped(self, limits: Self) -> Self {
        self.map(|end| end.clamp(limits.lo, limits.hi))
    }

    pub fn plus(self, offset: i128) -> Self {
        self.map(|end| end + offset)
    }

    /// For a function that is monotone.
    pub fn map(self, function: impl Fn(i128) -> i128) -> Self {
        Self::point(function(self.lo)).hull(Self::point(function(self.hi)))
    }

    /// For a function that is monotone in each argument.
    pub fn combine(self, other: Self, function: impl Fn(i128, i128) -> i128) -> Self {
        other.map(|b| function(self.lo, b)).hull(other.map(|b| function(self.hi, b)))
    }
}

impl Int {
    pub fn new(text: impl Into<String>, ty: Type, usual: Interval) -> Self {
        Self { text: text.into(), ty, usual }
    }

    pub fn literal(value: i128, ty: Type) -> Self {
        let text = if value < 0 { format!("({value}{ty})") } else { format!("{value}{ty}") };
        Self::new(text, ty, Interval::point(value))
    }

    pub fn is_literal(&self) -> bool {
        self.usual.is_point() && self.text == Self::literal(self.usual.lo, self.ty).text
    }

    pub fn is_name(&self) -> bool {
        self.text.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
    }

    pub fn cast(&self, ty: Type) -> Self {
        let usual = ty.wrap(self.usual);
        match self {
            _ if self.ty == ty => self.clone(),
            _ if self.is_literal() => Self::literal(usual.lo, ty),
            _ => Self::new(format!("({self} as {ty})"), ty, usual),
        }
    }

    /// The caller knows that it does not overflow in the usual launch.
    pub fn plus(&self, offset: i128) -> Self {
        let (usual, sign) = (self.usual.plus(offset), if offset < 0 { '-' } else { '+' });
        match offset {
            0 => self.clone(),
            _ if self.is_literal() => Self::literal(usual.lo, self.ty),
            _ => Self::new(format!("({self} {sign} {})", offset.abs()), self.ty, usual),
        }
    }

    /// The sum, difference or product by that operator. It wraps if it would overflow in the usual launch.
    pub fn apply(&self, operator: Operator, other: &Self) -> Self {
        let (exact, other) = (operator.exact(self, other), other.cast(self.ty));
        let text = match self.ty.holds(exact) {
            true => format!("({self} {} {other})", operator.symbol()),
            false => format!("{self}.wrapping_{}({})", operator.method(), other.bare()),
        };
        Self::new(text, self.ty, self.ty.wrap(exact))
    }

    /// The text without the parentheses around it.
    pub fn bare(&self) -> &str {
        let Some(inner) = self.text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) else {
            return &self.text;
        };
        let deeper = |depth: u32, letter| (depth + u32::from(letter == '(')).checked_sub(u32::from(letter == ')'));
        if inner.chars().try_fold(0, deeper).is_some() { inner } else { &self.text }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Add,
    Sub,
    Mul,
}

impl Operator {
    pub fn symbol(self) -> char {
        ['+', '-', '*'][self as usize]
    }

    pub fn method(self) -> &'static str {
        ["add", "sub", "mul"][self as usize]
    }

    /// The results before they wrap, with `b` cast to the type of `a`.
    pub fn exact(self, a: &Int, b: &Int) -> Interval {
        let function = [i128::saturating_add, i128::saturating_sub, i128::saturating_mul][self as usize];
        a.usual.combine(a.ty.wrap(b.usual), function)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl fmt::Display for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
