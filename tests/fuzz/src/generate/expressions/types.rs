//! The types of generated values, and their literals.

use std::fmt;

use super::Generator;

#[derive(Clone, PartialEq)]
pub enum Type {
    Integer(&'static str),
    Float(&'static str),
    Bool,
    Level,
    Option(Box<Type>),
    Array(Box<Type>, usize),
    /// A tuple, a `Pair` or a `Choice`, by that name.
    Two(&'static str, Box<[Type; 2]>),
}

const INTEGERS: [&str; 16] =
    ["u8", "i8", "u16", "i16", "u32", "i32", "u32", "i32", "u64", "i64", "usize", "isize", "u8", "i64", "u128", "i128"];

impl Type {
    pub const U64: Self = Self::Integer("u64");

    /// A type that has a name of its own.
    pub fn named(name: &str) -> Self {
        match name {
            "bool" => Self::Bool,
            "Level" => Self::Level,
            _ => Self::Integer(INTEGERS.iter().find(|known| **known == name).expect("a form names a known type")),
        }
    }

    /// The ways into a value, as the text that follows it, and the type there. `#` stands for an index.
    pub fn parts(&self) -> Vec<(String, Self)> {
        let direct = match self {
            Self::Array(element, len) => vec![(format!("[# % {len}]"), &**element)],
            Self::Two("", parts) => vec![(".0".to_owned(), &parts[0]), (".1".to_owned(), &parts[1])],
            Self::Two("Pair", parts) => vec![(".left".to_owned(), &parts[0]), (".right".to_owned(), &parts[1])],
            _ => Vec::new(),
        };
        let deeper = direct
            .into_iter()
            .flat_map(|(step, ty)| ty.parts().into_iter().map(move |(rest, ty)| (format!("{step}{rest}"), ty)));
        deeper.chain([(String::new(), self.clone())]).collect()
    }

    /// Whether a `const` of it can be read on a device.
    pub fn has_known_layout(&self) -> bool {
        let is_number = |ty: &Self| matches!(ty, Self::Integer(_) | Self::Float(_));
        match self {
            Self::Option(value) => is_number(value),
            Self::Two("Choice", parts) => parts.iter().all(is_number),
            Self::Array(element, _) => element.has_known_layout(),
            Self::Two(_, parts) => parts.iter().all(Self::has_known_layout),
            _ => true,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Integer(name) | Self::Float(name) => write!(formatter, "{name}"),
            Self::Bool => write!(formatter, "bool"),
            Self::Level => write!(formatter, "Level"),
            Self::Option(value) => write!(formatter, "Option::<{value}>"),
            Self::Array(element, len) => write!(formatter, "[{element}; {len}]"),
            Self::Two("", parts) => write!(formatter, "({}, {})", parts[0], parts[1]),
            Self::Two(name, parts) => write!(formatter, "{name}::<{}, {}>", parts[0], parts[1]),
        }
    }
}

impl Generator {
    pub(super) fn integer_type(&mut self) -> Type {
        Type::Integer(self.pick(&INTEGERS))
    }

    pub(super) fn float_type(&mut self) -> Type {
        Type::Float(self.pick(&["f32", "f64"]))
    }

    pub(super) fn number_type(&mut self) -> Type {
        if self.one_in(4) { self.float_type() } else { self.integer_type() }
    }

    pub(super) fn any_type(&mut self, depth: u32) -> Type {
        match self.rng.u32(..if depth == 0 { 8 } else { 14 }) {
            0..6 => self.number_type(),
            6 => Type::Bool,
            7 => Type::Level,
            8 => Type::Option(Box::new(self.any_type(depth - 1))),
            9 | 10 => Type::Array(Box::new(self.any_type(depth - 1)), self.rng.usize(1..5)),
            _ => Type::Two(self.pick(&["", "Pair", "Choice"]), Box::new([self.any_type(depth - 1), self.any_type(0)])),
        }
    }

    /// A value of the type, with `part` for each number or `bool` in it.
    pub(super) fn build(&mut self, ty: &Type, part: &mut dyn FnMut(&mut Self, &Type) -> String) -> String {
        match ty {
            Type::Level => format!("Level::{}", self.pick(&["Low", "Middle", "High"])),
            Type::Option(_) if self.one_in(4) => format!("{ty}::None"),
            Type::Option(value) => format!("Some({})", self.build(value, part)),
            Type::Array(element, len) => {
                format!("[{}]", Vec::from_iter((0..*len).map(|_| self.build(element, part))).join(", "))
            }
            Type::Two(name, parts) => {
                let [a, b] = [&parts[0], &parts[1]].map(|ty| self.build(ty, part));
                match (*name, self.rng.u32(..4)) {
                    ("", _) => format!("({a}, {b})"),
                    ("Pair", _) => format!("(Pair {{ right: {b}, left: {a} }})"),
                    (_, 0) => format!("{ty}::Neither"),
                    (_, 1) => format!("{ty}::One({a})"),
                    _ => format!("(Choice::Both {{ first: {a}, second: {b} }})"),
                }
            }
            _ => part(self, ty),
        }
    }

    pub(super) fn literal(&mut self, ty: &Type) -> String {
        self.build(ty, &mut |generator, ty| match ty {
            Type::Integer(_) if generator.one_in(6) => format!("{ty}::{}", generator.pick(&["MIN", "MAX"])),
            Type::Integer(name) if name.starts_with('i') && generator.one_in(3) => {
                format!("(-{}{ty})", generator.rng.u8(..=128))
            }
            Type::Integer(_) => format!("{}{ty}", generator.pick(&[0, 1, 1, 2, 3, 5, 7, 31, 64, 127])),
            Type::Float(_) if generator.one_in(6) => {
                format!("{ty}::{}", generator.pick(&["NAN", "INFINITY", "MIN", "MIN_POSITIVE", "EPSILON"]))
            }
            Type::Float(_) => {
                format!("({}{ty})", generator.pick(&["0.0", "-0.0", "0.1", "-1.5", "3", "1e10", "255.5", "1e-40"]))
            }
            _ => generator.rng.bool().to_string(),
        })
    }
}
