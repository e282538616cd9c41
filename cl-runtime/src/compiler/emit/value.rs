//! Expressions as C values.

use super::call::symbol;
use super::{Emitter, support};
use crate::compiler::ir::{Class, Expr, Function, Kind, Operator, Type};

impl Emitter<'_> {
    pub const fn value(&mut self, f: &Function, expr: &Expr) {
        self.read(f, f.place(expr, 0), false);
    }

    const fn operand(&mut self, f: &Function, expr: &Expr) {
        self.read(f, f.place(expr, 0), true);
    }

    /// The value as a `to`, after the borrow, dereferences or coercion that rustc would insert.
    pub const fn convert(&mut self, f: &Function, expr: &Expr, to: &'static Type, nested: bool) {
        let from = f.type_of(expr);
        if from.id == to.id {
            return self.read(f, f.place(expr, 0), nested);
        }
        if let Kind::Never = from.kind {
            self.text.put("(");
            self.effect(f, expr);
            self.text.put(", ");
            self.zero(to);
            return self.text.put(")");
        }
        if let Some(derefs) = from.derefs_to(to.referent()) {
            return match to.kind {
                Kind::Reference { mutable, .. } => self.reference(f, f.place(expr, derefs), mutable),
                _ => self.read(f, f.place(expr, derefs), nested),
            };
        }
        let keeps_type = from.peeled().id == to.peeled().id;
        assert!(
            keeps_type
                || !matches!(
                    (from.peeled().kind, to.kind),
                    (Kind::Struct(_), _) | (Kind::Enum { .. }, Kind::Reference { .. })
                ),
            "{}",
            Type::UNMARKED_DEREF
        );
        if from.depth() < to.depth() {
            // Only a closure, which holds the innermost reference that it needs, can be short of two.
            assert!(
                from.depth() + 1 == to.depth(),
                "a closure in a kernel cannot copy this reference to references: give it the innermost one"
            );
            return self.reference(f, f.place(expr, 0), matches!(to.kind, Kind::Reference { mutable: true, .. }));
        }
        let place = f.place(expr, from.depth() - to.depth());
        // The only two changes of type, both for the sake of operators: a cast's enum and a shift's amount.
        let (before, after) = match (f.place_type(place), to.kind) {
            (Type { kind: Kind::Enum { .. }, .. }, Kind::Scalar { .. }) => ("", ".tag"),
            (from, Kind::Scalar { .. }) if from.is_wide() && !to.is_wide() => ("cl_shift_amount(", ")"),
            _ => ("", ""),
        };
        self.text.put(before);
        self.read(f, place, nested || !after.is_empty());
        self.text.put(after);
    }

    pub const fn effect(&mut self, f: &Function, expr: &Expr) {
        match *expr {
            Expr::Call(callee, arguments, line) if f.callee(callee).is_named() => {
                self.call(f, f.callee(callee), None, arguments, line, false)
            }
            Expr::After(early, inner) if f.copy_type(early).is_none() => self.effect(f, inner),
            _ => {
                self.text.put("(void)");
                self.operand(f, expr);
            }
        }
    }

    /// An expression that [`Function::is_direct`] holds of.
    pub const fn direct(&mut self, f: &Function, expr: &Expr, nested: bool) {
        match *expr {
            Expr::Variable(name, _) => self.text.put(name),
            Expr::Constant(index) => self.constant_value(&f.parts.constants[index as usize]),
            Expr::CapturedConstant(inner) => self.read(f, f.place(inner, 0), nested),
            Expr::Field(..) | Expr::FieldFromEnd(..) => {
                let (owner, variant, field) = f.selected_field(expr);
                self.read(f, owner, true);
                self.text.put(".");
                self.member_name(variant, field.name);
            }
            Expr::Index(base, index, line, _) => self.element(f, base, index, line),
            Expr::As(inner, slot) => self.convert(f, inner, f.ty(slot), nested),
            Expr::Like(inner, model) => self.convert(f, inner, f.type_of(model), nested),
            Expr::Integer(_, slot) | Expr::Float(_, slot) => self.literal(f, expr, f.ty(slot)),
            Expr::Bool(value) => self.scalar_literal(Type::BOOL, value as u128),
            Expr::Usize(value) => self.text.number(value as u64),
            Expr::Zero(slot) => self.zero(f.ty(slot)),
            Expr::Len(base, less) => self.len(f, base, less),
            Expr::Call(callee, arguments, line) => {
                self.call_for_value(f, f.callee(callee), None, arguments, line, nested)
            }
            Expr::CallValue(closure, arguments, line) => {
                let (callee, takes_environment) = f.closure_of(closure);
                self.call_for_value(
                    f,
                    callee,
                    if takes_environment { Some(closure) } else { None },
                    arguments,
                    line,
                    nested,
                );
            }
            Expr::Construct(slot, variant, fields) => self.construct(f, f.ty(slot), variant, fields),
            Expr::Array(slot, mut elements) => {
                self.parenthesised_type(f.ty(slot));
                self.text.put("{{");
                while let [element, tail @ ..] = elements {
                    self.convert(f, element, f.ty(slot).element(), false);
                    self.text.put(if tail.is_empty() { "" } else { ", " });
                    elements = tail;
                }
                self.text.put("}}");
            }
            Expr::Not(condition) => {
                self.text.put("!");
                self.operand(f, condition);
            }
            Expr::Logic(..) | Expr::IsVariant(..) | Expr::Test(..) => {
                self.text.put(if nested { "(" } else { "" });
                self.condition(f, expr);
                self.text.put(if nested { ")" } else { "" });
            }
            Expr::Early(early) => self.text.put(early.name),
            Expr::After(early, inner) => {
                self.take_copy(f, "(", early, ", ");
                self.value(f, inner);
                self.text.put(")");
            }
            Expr::At(..) | Expr::Deref(_) | Expr::Subslice { .. } => unreachable!(),
        }
    }

    const fn literal(&mut self, f: &Function, expr: &Expr, ty: &'static Type) {
        match *expr {
            Expr::Integer(bits, _) => self.scalar_literal(ty, bits),
            // The digits as written, since going through `f64` could round twice.
            Expr::Float(digits, _) => {
                self.note_use_of(ty);
                let negative = digits.as_bytes()[0] == b'-';
                self.text.put(if negative { "(" } else { "" });
                self.text.put(digits);
                self.text.put(if ty.size == 4 { "f" } else { "" });
                self.text.put(if negative { ")" } else { "" });
            }
            _ => self.read(f, f.peeled(expr), true),
        }
    }

    pub const fn len(&mut self, f: &Function, base: &Expr, less: usize) {
        let base = f.sequence(base);
        if let Some(len) = f.place_type(base).fixed_len() {
            return self.text.number((len - less) as u64);
        }
        self.text.put(if less > 0 { "(" } else { "" });
        self.reference(f, base, false);
        self.text.put(".len");
        if less > 0 {
            self.text.put(" - ");
            self.text.number(less as u64);
            self.text.put(")");
        }
    }

    const fn construct(&mut self, f: &Function, ty: &'static Type, variant: &str, mut fields: &[(&str, Expr)]) {
        self.parenthesised_type(ty);
        self.text.put("{");
        let mut prefix = "";
        if let Kind::Enum { tag, .. } = ty.kind {
            prefix = variant;
            self.text.put(".tag = ");
            self.scalar_literal(tag, ty.variant(variant).discriminant as u128);
            self.text.put(if fields.is_empty() { "" } else { ", " });
        }
        while let [(name, value), tail @ ..] = fields {
            self.text.put(".");
            self.member_name(prefix, name);
            self.text.put(" = ");
            self.convert(f, value, ty.field(variant, name).ty, false);
            self.text.put(if tail.is_empty() { "" } else { ", " });
            fields = tail;
        }
        self.text.put("}");
    }

    const fn condition(&mut self, f: &Function, expr: &Expr) {
        match *expr {
            Expr::Logic(left, operator, right) => {
                self.operand(f, left);
                self.infix(if let Operator::And = operator { "&&" } else { "||" });
                self.operand(f, right);
            }
            Expr::IsVariant(place, variant) => {
                let ty = f.type_of(place).peeled();
                let Kind::Enum { tag, .. } = ty.kind else { return self.text.put("true") };
                self.read(f, f.peeled(place), true);
                self.text.put(".tag == ");
                self.scalar_literal(tag, ty.variant(variant).discriminant as u128);
            }
            Expr::Test(place, operator, bound) => self.test(f, place, symbol(operator), bound),
            _ => unreachable!(),
        }
    }

    const fn test(&mut self, f: &Function, place: &Expr, symbol: &str, bound: &Expr) {
        let ty = f.type_of(place).peeled();
        if ty.is_wide() {
            self.support(support::WIDE_ORDER);
            self.text.put(if let Some(Class::Signed) = ty.class() { "(true, " } else { "(false, " });
            self.read(f, f.peeled(place), false);
            self.text.put(", ");
            self.literal(f, bound, ty);
            self.text.put(")");
            self.infix(symbol);
            return self.text.put("0");
        }
        let member = match ty.kind {
            Kind::Scalar { .. } => "",
            Kind::Enum { .. } => ".tag",
            _ => panic!(
                "a `const` in a kernel's pattern must be a number, a `bool` or an enum: compare with `==` instead"
            ),
        };
        self.read(f, f.peeled(place), true);
        self.text.put(member);
        self.infix(symbol);
        self.literal(f, bound, ty);
        self.text.put(member);
    }

    pub const fn infix(&mut self, symbol: &str) {
        self.text.put(" ");
        self.text.put(symbol);
        self.text.put(" ");
    }
}
