//! Literals, and the expressions that are left to rustc's constant evaluation.

use proc_macro2::Span;
use quote::ToTokens;
use syn::{Expr, Item, Lit, UnOp};

use super::call::{PathKind, path_kind};
use super::tree::{Constant, ConstantId, Kind, Literal, Number};
use super::{Parser, bare, last_name};
use crate::c_name;

impl Parser<'_> {
    /// `tokens` include the minus sign of a `negative` literal.
    pub(super) fn literal(&mut self, literal: &Lit, negative: bool, tokens: &dyn ToTokens) -> Kind {
        let float = |digits: &str| {
            let point = if digits.contains(['.', 'e', 'E']) { "" } else { ".0" };
            Number::Float(format!("{}{digits}{point}", if negative { "-" } else { "" }))
        };
        let value = match literal {
            Lit::Int(int) if int.suffix().starts_with('f') => float(int.base10_digits()),
            Lit::Int(int) => {
                let digits = int.base10_digits();
                let Ok(magnitude) = digits.trim_start_matches('-').parse::<u128>() else {
                    return self.refuse(tokens, "this integer is too large");
                };
                Number::Integer(if negative != digits.starts_with('-') { magnitude.wrapping_neg() } else { magnitude })
            }
            Lit::Float(number) => float(number.base10_digits()),
            Lit::Byte(byte) => Number::Integer(byte.value().into()),
            Lit::Bool(flag) => Number::Bool(flag.value),
            Lit::ByteStr(bytes) => return self.constant("bytes", bytes, bytes.span()),
            Lit::Char(letter) => Number::Integer(letter.value().into()),
            _ => return self.refuse(tokens, "a kernel has no strings: use bytes such as `b\"text\"`"),
        };
        Kind::Literal(Literal { value, tokens: tokens.to_token_stream() })
    }

    pub(super) fn constant(&mut self, name: &str, value: &dyn ToTokens, span: Span) -> Kind {
        let (type_var, items) = (self.type_var(span), self.items_for_constants());
        self.constants.push(Constant { name: name.to_owned(), value: value.to_token_stream(), items, type_var });
        Kind::Constant(ConstantId(self.constants.len() - 1))
    }

    pub(super) fn items_for_constants(&self) -> Vec<Vec<Item>> {
        // A constant cannot call other functions, and each copy of a marked one would be translated again.
        let may_be_used = |item: &&Item| !matches!(item, Item::Fn(function) if function.sig.constness.is_none());
        let items = self
            .items
            .iter()
            .skip(usize::from(self.shares_items))
            .map(|items| Vec::from_iter(items.iter().filter(may_be_used).cloned()));
        items.filter(|items| !items.is_empty()).collect()
    }

    pub(super) fn named_constant(&mut self, path: &syn::ExprPath) -> Kind {
        let name = last_name(&path.path);
        self.constant(&c_name::stem(name), path, name.span())
    }

    /// Whether it is made of numbers and constants alone, so that a borrow of it can point into constant memory. What
    /// else Rust may promote to `'static` is left to `Lowerer::static_copy`, which has to compute it.
    pub(super) fn is_table(&self, expr: &Expr) -> bool {
        match bare(expr) {
            Expr::Path(path) => self.variable_named(expr).is_none() && matches!(path_kind(path), PathKind::Constant),
            Expr::Array(array) => array.elems.iter().all(|element| self.is_table(element)),
            Expr::Tuple(tuple) => tuple.elems.iter().all(|element| self.is_table(element)),
            Expr::Repeat(repeat) => self.is_table(&repeat.expr),
            Expr::Reference(reference) => reference.mutability.is_none() && self.is_table(&reference.expr),
            Expr::Cast(cast) => self.is_table(&cast.expr),
            Expr::Binary(binary) => is_plain_literal(&binary.left) && is_plain_literal(&binary.right),
            other => is_plain_literal(other),
        }
    }
}

/// A number under any parentheses and signs. As the operand of `as`, it takes its type from the cast.
pub(super) fn is_plain_literal(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Lit(literal) => {
            matches!(literal.lit, Lit::Int(_) | Lit::Float(_) | Lit::Byte(_) | Lit::Bool(_) | Lit::Char(_))
        }
        Expr::Unary(unary) => !matches!(unary.op, UnOp::Deref(_)) && is_plain_literal(&unary.expr),
        _ => false,
    }
}

/// A number without a suffix that ends a block under a cast. The witness cannot pass it the cast's hint.
pub(super) fn hinted_tail(expr: &Expr) -> Option<&Lit> {
    let block = match bare(expr) {
        Expr::Lit(literal) => {
            return Some(&literal.lit)
                .filter(|lit| matches!(lit, Lit::Int(_) | Lit::Float(_)) && lit.suffix().is_empty());
        }
        Expr::Unary(unary) => return hinted_tail(&unary.expr),
        Expr::Block(block) => &block.block,
        Expr::Unsafe(block) => &block.block,
        _ => return None,
    };
    match block.stmts.last()? {
        syn::Stmt::Expr(tail, None) => hinted_tail(tail),
        _ => None,
    }
}
