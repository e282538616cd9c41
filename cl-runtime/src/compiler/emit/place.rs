//! Places. One inside a private variable is a C lvalue; any other is reached through a `cl_ref`.

use super::{Emitter, Name, support};
use crate::compiler::ir::{Expr, Field, Function, Kind, Place, Type};

impl Function {
    /// Whether the index is a number that the type of `base` has room for.
    const fn is_within_array(&self, base: &Expr, index: &Expr) -> bool {
        match (*index, self.place_type(self.sequence(base)).fixed_len()) {
            (Expr::Usize(index), Some(len)) => index < len,
            (Expr::Integer(index, _), Some(len)) => index < len as u128,
            _ => false,
        }
    }

    /// Whether C can spell the place without a `cl_ref`.
    pub const fn is_direct(&self, place: Place) -> bool {
        place.derefs == 0
            && match *place.expr {
                Expr::At(..) | Expr::Subslice { .. } => false,
                Expr::After(_, inner) | Expr::CapturedConstant(inner) => self.is_direct(self.place(inner, 0)),
                // A variable that holds an operand such as `a[1..]` holds the reference.
                Expr::Variable(_, slot) => !matches!(self.ty(slot).kind, Kind::Slice(_)),
                Expr::Field(..) | Expr::FieldFromEnd(..) => self.is_direct(self.selected_field(place.expr).0),
                Expr::Index(..) if self.indexer(place.expr, false).is_some() => false,
                Expr::Index(base, ..) => {
                    let base = self.sequence(base);
                    matches!(self.place_type(base).kind, Kind::Array(..)) && self.is_direct(base)
                }
                _ => true,
            }
    }
}

impl Emitter<'_> {
    /// A `cl_ref` to the place. `mutable` keeps a constant from being borrowed where it lies.
    pub const fn reference(&mut self, f: &Function, place: Place, mutable: bool) {
        if place.derefs > 0 {
            let outer = f.place(place.expr, place.derefs - 1);
            let Some(method) = f.place_type(outer).deref_method else { return self.read(f, outer, false) };
            self.function_name(method);
            self.text.put("(cl, ");
            self.reference(f, outer, mutable);
            return self.text.put(")");
        }
        let ty = f.type_of(place.expr);
        match *place.expr {
            Expr::At(name, _) => return self.text.put(name),
            Expr::Variable(name, _) if matches!(ty.kind, Kind::Slice(_)) => return self.text.put(name),
            Expr::CapturedConstant(inner) if !mutable => return self.reference(f, f.place(inner, 0), false),
            Expr::After(early, inner) => {
                self.take_copy(f, "(", early, ", ");
                self.reference(f, f.place(inner, 0), mutable);
                return self.text.put(")");
            }
            Expr::Subslice { base, start, end, inclusive, line, .. } => {
                self.support(if inclusive { support::INCLUSIVE_SUBSLICE } else { support::SUBSLICE });
                self.text.put("(cl, ");
                self.reference(f, f.sequence(base), mutable);
                self.text.put(", ");
                self.value(f, start);
                self.text.put(", ");
                self.value(f, end);
                return self.stride_and_site(f, ty.element(), line);
            }
            Expr::Index(base, index, line, _) if let Some(indexer) = f.indexer(place.expr, mutable) => {
                return self.call(f, indexer, None, &[*base, *index], line, false);
            }
            Expr::Index(base, index, ..) if f.is_within_array(base, index) => {
                self.support(support::FIELD);
                self.text.put("(");
                self.reference(f, f.sequence(base), mutable);
                self.text.put(", ");
                self.read(f, f.place(index, 0), true);
                self.text.put(" * sizeof");
                self.parenthesised_type(ty);
            }
            Expr::Index(base, index, line, _) => {
                if ty.fixed_len().is_some() {
                    self.support(support::WITH_LEN);
                    self.text.put("(");
                }
                self.support(support::INDEX);
                self.text.put("(cl, ");
                self.indexed(f, f.sequence(base), mutable);
                self.text.put(", ");
                self.value(f, index);
                self.stride_and_site(f, ty, line);
                if ty.fixed_len().is_none() {
                    return;
                }
            }
            Expr::Field(..) | Expr::FieldFromEnd(..) => {
                let (owner, variant, field) = f.selected_field(place.expr);
                return self.field_reference(f, owner, variant, field, mutable);
            }
            Expr::Variable(name, _) => {
                self.support(support::PRIVATE);
                self.text.put("(&");
                self.text.put(name);
            }
            Expr::Constant(index) if !mutable => {
                let constant = &f.parts.constants[index as usize];
                self.support(support::CONSTANT);
                self.text.put("(");
                self.table(Name::of_constant(constant), constant.memory(), 1);
            }
            // A compound literal is the temporary that Rust makes to borrow a value.
            _ => {
                self.support(support::PRIVATE);
                self.text.put("((__private ");
                self.type_name(ty);
                self.text.put("[]){");
                self.value(f, place.expr);
                self.text.put("}");
            }
        }
        self.text.put(", ");
        self.fixed_len(ty);
        self.text.put(")");
    }

    const fn field_reference(&mut self, f: &Function, owner: Place, variant: &str, field: &Field, mutable: bool) {
        self.support(support::FIELD);
        self.text.put("(");
        self.reference(f, owner, mutable);
        self.text.put(", CL_OFFSET(");
        self.type_name(f.place_type(owner));
        self.text.put(", ");
        self.member_name(variant, field.name);
        self.text.put("), ");
        self.fixed_len(field.ty);
        self.text.put(")");
    }

    /// An array's length is given again, since the driver may have lost sight of it on the way.
    const fn indexed(&mut self, f: &Function, base: Place, mutable: bool) {
        let ty = f.place_type(base);
        if base.derefs == 0 || ty.fixed_len().is_none() {
            return self.reference(f, base, mutable);
        }
        self.support(support::WITH_LEN);
        self.text.put("(");
        self.reference(f, base, mutable);
        self.text.put(", ");
        self.fixed_len(ty);
        self.text.put(")");
    }

    /// Every reference to an array carries its length, so that unsizing it to a slice changes nothing.
    pub const fn fixed_len(&mut self, ty: &Type) {
        self.text.number(if let Some(len) = ty.fixed_len() { len as u64 } else { 1 });
    }

    const fn stride_and_site(&mut self, f: &Function, element: &'static Type, line: u32) {
        self.text.put(", sizeof");
        self.parenthesised_type(element);
        self.text.put(", ");
        self.site(f, line);
        self.text.put(")");
    }

    /// The place's value; `nested` if an operator around it may bind tighter than its own.
    pub const fn read(&mut self, f: &Function, place: Place, nested: bool) {
        if f.is_direct(place) {
            return self.direct(f, place.expr, nested);
        }
        let ty = f.place_type(place);
        if let Kind::Slice(_) = ty.kind {
            return self.reference(f, place, false);
        }
        self.accessor(ty, false);
        self.text.put("(");
        self.reference(f, place, false);
        self.text.put(")");
    }

    pub const fn element(&mut self, f: &Function, base: &Expr, index: &Expr, line: u32) {
        let (line, base) = (if f.is_within_array(base, index) { None } else { Some(line) }, f.sequence(base));
        let Some(len) = f.place_type(base).fixed_len() else { unreachable!() };
        self.read(f, base, true);
        self.text.put(".at[");
        match line {
            None => self.value(f, index),
            Some(line) => {
                self.support(support::BOUND);
                self.text.put("(cl, ");
                self.value(f, index);
                self.text.put(", ");
                self.text.number(len as u64);
                self.text.put(", ");
                self.site(f, line);
                self.text.put(")");
            }
        }
        self.text.put("]");
    }

    /// Opens an assignment to the place. Returns what must follow the value.
    pub const fn start_assignment(&mut self, f: &Function, place: Place) -> &'static str {
        if f.is_direct(place) && !is_in_temporary(f, place) {
            self.direct(f, place.expr, true);
            self.text.put(" = ");
            return "";
        }
        self.accessor(f.place_type(place), true);
        self.text.put("(cl, ");
        self.reference(f, place, true);
        self.text.put(", ");
        ")"
    }
}

/// Rust lets `make().x = 1` through; C does not.
const fn is_in_temporary(f: &Function, place: Place) -> bool {
    match *place.expr {
        Expr::Variable(..) => false,
        Expr::Field(..) | Expr::FieldFromEnd(..) => is_in_temporary(f, f.selected_field(place.expr).0),
        Expr::Index(base, ..) => is_in_temporary(f, f.sequence(base)),
        _ => true,
    }
}
