//! Finds the receivers that are primitive numbers by their syntax alone, as `x[i]` is for an `x: &[f32]`.
//!
//! Nothing can hide a number's own method, so such a call needs none of the probes in `methods`, which take most of the
//! time in which rustc checks a witness. This decides no type: where it knows nothing, the call is probed.

use std::collections::HashMap;

use syn::Type;

use crate::syntax::tree::{
    Body, Call, Callee, Expr, Header, Kind, Number, Pattern, Selector, Shape, Statement, TypeVar,
};
use crate::syntax::{Operator, bare_type, classify};

/// The methods that each type of the class has, and that return that type.
const OF_FLOATS: &str = "abs ceil clamp copysign cos exp exp2 floor fract hypot ln log2 max min mul_add powf powi recip \
    round signum sin sqrt tan tanh trunc";
const OF_INTEGERS: &str = "clamp max min pow rem_euclid rotate_left rotate_right saturating_add saturating_sub \
    wrapping_add wrapping_mul wrapping_neg wrapping_shl wrapping_shr wrapping_sub";

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Float,
    Integer,
}

/// By the type variables of expressions and variables.
pub(super) struct Numbers<'a> {
    body: &'a Body,
    written: HashMap<TypeVar, &'a Type>,
    known: HashMap<TypeVar, Class>,
}

fn class_of(ty: &Type) -> Option<Class> {
    let Type::Path(syn::TypePath { qself: None, path, .. }) = bare_type(ty) else { return None };
    match path.get_ident()?.to_string().as_str() {
        "f32" | "f64" => Some(Class::Float),
        "i8" | "i16" | "i32" | "i64" | "i128" | "isize" => Some(Class::Integer),
        "u8" | "u16" | "u32" | "u64" | "u128" | "usize" => Some(Class::Integer),
        _ => None,
    }
}

fn element_of(ty: &Type) -> Option<&Type> {
    match bare_type(ty) {
        Type::Reference(reference) => element_of(&reference.elem),
        Type::Slice(syn::TypeSlice { elem, .. }) | Type::Array(syn::TypeArray { elem, .. }) => Some(elem),
        _ => None,
    }
}

impl<'a> Numbers<'a> {
    pub(super) fn of(body: &'a Body) -> Self {
        let written = HashMap::from_iter(body.annotated.iter().map(|(type_var, ty)| (*type_var, ty)));
        let known = body.annotated.iter().filter_map(|(type_var, ty)| Some((*type_var, class_of(ty)?))).collect();
        let mut numbers = Self { body, written, known };
        numbers.visit(&body.function.body);
        numbers
    }

    /// Whether it calls a method of a primitive number's own.
    pub(super) fn is_own_method(&self, call: &Call) -> bool {
        self.result_of_method(call).is_some()
    }

    fn result_of_method(&self, call: &Call) -> Option<Class> {
        let Callee::Method(name, _) = &call.callee else { return None };
        let class = self.class(&call.arguments[0])?;
        match (class, name.to_string().as_str()) {
            (Class::Float, "to_bits") | (Class::Integer, "count_ones" | "leading_zeros" | "trailing_zeros") => {
                Some(Class::Integer)
            }
            (_, name) => {
                let names = if class == Class::Float { OF_FLOATS } else { OF_INTEGERS };
                names.split_whitespace().any(|known| known == name).then_some(class)
            }
        }
    }

    fn class(&self, expr: &Expr) -> Option<Class> {
        self.known.get(&expr.type_var).copied()
    }

    fn visit(&mut self, expr: &Expr) {
        match &expr.kind {
            Kind::Block(_, block) => {
                for statement in &block.statements {
                    match statement {
                        Statement::Expr(inner) => self.visit(inner),
                        Statement::Let { pattern, ty, value, otherwise } => {
                            value.iter().chain(otherwise.as_deref()).for_each(|inner| self.visit(inner));
                            self.declare(pattern, ty.as_deref(), value.as_ref());
                        }
                    }
                }
                block.tail.iter().for_each(|tail| self.visit(tail));
            }
            Kind::Loop(repeat) if let Header::Count(pattern, range) = &repeat.header => {
                range.ends().for_each(|end| self.visit(end));
                let class = range.ends().find_map(|end| self.class(end));
                self.bind(&pattern.shape, class);
                self.visit(&repeat.body);
            }
            _ => expr.children().into_iter().for_each(|child| self.visit(child)),
        }
        self.known.extend(self.infer(expr).map(|class| (expr.type_var, class)));
    }

    fn declare(&mut self, pattern: &Pattern, ty: Option<&Type>, value: Option<&Expr>) {
        match (&pattern.shape, ty, value) {
            (shape, Some(ty), _) => self.bind(shape, class_of(ty)),
            (Shape::Fields(None, fields), None, Some(Expr { kind: Kind::Tuple(parts), .. })) => {
                // The fields after a `..` are counted from the end.
                let leading = fields.iter().take_while(|(selector, _)| matches!(selector, Selector::Named(_)));
                leading.zip(parts).for_each(|((_, shape), part)| self.bind(shape, self.class(part)));
            }
            (shape, None, value) => self.bind(shape, value.and_then(|value| self.class(value))),
        }
    }

    fn bind(&mut self, shape: &Shape, class: Option<Class>) {
        if let (Shape::Bind(variable, None), Some(class)) = (shape, class) {
            self.known.insert(self.body.variables[variable.0].type_var, class);
        }
    }

    /// From the classes of its parts.
    fn infer(&self, expr: &Expr) -> Option<Class> {
        let element = |base: &Expr| element_of(self.written.get(&base.type_var)?);
        match &expr.kind {
            Kind::Literal(literal) => match literal.value {
                Number::Float(_) => Some(Class::Float),
                Number::Integer(_) => Some(Class::Integer).filter(|_| !literal.tokens.to_string().starts_with('\'')),
                Number::Bool(_) => None,
            },
            Kind::Cast(_, ty) => class_of(ty),
            Kind::Unary { operand, .. } => self.class(operand),
            Kind::Binary(left, op, right) => match classify(*op) {
                Operator::Value(
                    "Add" | "Sub" | "Mul" | "Div" | "Rem" | "BitAnd" | "BitOr" | "BitXor" | "Shl" | "Shr",
                ) => self.class(right).and(self.class(left)),
                _ => None,
            },
            Kind::Deref(reference) => match bare_type(self.written.get(&reference.type_var)?) {
                Type::Reference(reference) => class_of(&reference.elem),
                _ => None,
            },
            Kind::Index(base, index) => self.class(index).and(class_of(element(base)?)),
            Kind::Block(None, block) => self.class(block.tail.as_deref()?),
            Kind::If { then, otherwise: Some(otherwise), .. } => self.class(then).or(self.class(otherwise)),
            Kind::Call(call) => match &call.callee {
                Callee::Path(path) => path.path.is_ident("global_id").then_some(Class::Integer),
                Callee::Method(name, _) if name == "len" => element(&call.arguments[0]).map(|_| Class::Integer),
                _ => self.result_of_method(call),
            },
            _ => None,
        }
    }
}
