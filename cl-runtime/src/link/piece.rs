//! Expands a template's pieces.

use super::layout::Layout;
use super::{Class, Expr, Function, Kind, Linker, Piece, Slot, Type, support};

/// Enough for any vector type.
const LOCAL_ALIGN: usize = 128;
/// Where the pattern of a tile's rows starts over.
const TILE_ALIGN: usize = 1024;

/// Smaller values do not count as private memory. Compilers keep them in registers, and merge their copies.
const LEAST_COUNTED: usize = 1024;

impl Linker<'_> {
    pub(super) const fn pieces(&mut self, f: &Function, mut pieces: &[Piece]) {
        while let [piece, tail @ ..] = pieces {
            pieces = tail;
            match *piece {
                Piece::Text(text) => self.text.put(text),
                Piece::Number(number) if number > i64::MAX as i128 => self.scalar_literal(Type::USIZE, number as u128),
                Piece::Number(number) => self.signed(number as i64, ""),
                Piece::OwnName => self.name(f.c_name()),
                Piece::Function(function) => self.function_name(function),
                Piece::Support(snippet) => self.support(snippet),
                Piece::Type(slot) => self.type_name(f.ty(slot)),
                Piece::Declared(slot) => self.declared(f.ty(slot)),
                Piece::SharedType(slot) => self.type_name(shared(f.ty(slot))),
                Piece::FixedLen(slot) => self.fixed_len(f.ty(slot)),
                Piece::Span(ref value) => self.span(f, value),
                Piece::SteadyLen(ref base) if can_be_resized(f.type_of(base)) => self.text.put("0"),
                Piece::SteadyLen(ref base) => self.len(f, base, 0),
                Piece::Greatest(slot) => self.scalar_literal(Type::USIZE, greatest(f.ty(slot)) as u128),
                Piece::Value(ref expr) => self.value(f, expr),
                Piece::Reference(ref place) => self.reference(f, f.place(place, 0), true),
                Piece::DeclareCopy(indent, early) => self.declare_copy(f, indent, early),
                Piece::TakeCopy(indent, early) => self.take_copy(f, indent, early, ";\n"),
                Piece::Effect(ref expr) => self.effect(f, expr),
                Piece::Assign(ref place, ref value) => {
                    let end = self.start_assignment(f, f.place(place, 0));
                    self.convert(f, value, f.type_of(place), false);
                    self.text.put(end);
                    self.text.put(";");
                }
                Piece::Update { place, ty, operator, value, line } => {
                    self.update(f, place, ty, f.callee(operator), value, line)
                }
                Piece::Ordered(slot, first, second) => {
                    let swapped = f.ty(slot).id == Type::UNIT.id;
                    self.pieces(f, if swapped { second } else { first });
                    self.pieces(f, if swapped { first } else { second });
                }
                Piece::Either(flag, first, second) => self.pieces(f, if flag { first } else { second }),
                Piece::IfUniform(callees, first, second) => {
                    self.pieces(f, if f.are_uniform(callees) { first } else { second })
                }
                Piece::Site(line) => self.site(f, line),
                Piece::Message(parts) => {
                    let number = self.messages.add(parts);
                    self.text.number(number as u64);
                }
                Piece::LocalOffset(slot) => {
                    if f.ty(slot).holds_tile() {
                        self.local_bytes = self.local_bytes.next_multiple_of(TILE_ALIGN);
                    }
                    self.text.number(self.local_bytes as u64);
                    self.local_bytes += shared(f.ty(slot)).size.next_multiple_of(LOCAL_ALIGN);
                }
                Piece::StaticOffset(slot) => {
                    let Layout { size, align } = Layout::of(f.ty(slot));
                    self.static_bytes = self.static_bytes.next_multiple_of(align) + size;
                    self.text.number((self.static_bytes - size) as u64);
                }
                Piece::Conversion(ref value) => self.text.put(conversion(f.type_of(value).peeled()).0),
                Piece::Printed(ref value) => {
                    let (_, before, after) = conversion(f.type_of(value).peeled());
                    if let Some(Class::Bool) = f.type_of(value).peeled().class() {
                        self.support(support::SPELL);
                    }
                    self.text.put(before);
                    self.read(f, f.peeled(value), true);
                    self.text.put(after);
                }
            }
        }
    }

    pub(super) const fn declared(&mut self, ty: &'static Type) {
        self.private_bytes = self.private_bytes.saturating_add(counted_bytes(ty));
        self.type_name(ty);
    }

    const fn span(&mut self, f: &Function, value: &Expr) {
        self.support(support::SPAN);
        if greatest(f.type_of(value)) == 0 {
            return self.text.put("_of(ULONG_MAX)");
        }
        self.text.put("_of(");
        self.value(f, value);
        self.text.put(")");
    }

    /// A scalar's operator returns the new value; a user's `add_assign` changes the place itself.
    const fn update(&mut self, f: &Function, place: Expr, ty: Slot, operator: &Function, value: Expr, line: u32) {
        if let Kind::Reference { .. } = operator.parameter(0).kind {
            self.call(f, operator, None, &[place, value], line, false);
            return self.text.put(";");
        }
        let direct = f.is_direct(f.place(&place, 0));
        if !direct {
            self.text.put("{ cl_ref cl_place = ");
            self.reference(f, f.place(&place, 0), true);
            self.text.put("; ");
        }
        let place = if direct { place } else { Expr::At("cl_place", ty) };
        let end = self.start_assignment(f, f.place(&place, 0));
        self.call(f, operator, None, &[place, value], line, false);
        self.text.put(end);
        self.text.put(if direct { ";" } else { "; }" });
    }
}

/// The private memory that a value takes.
pub(super) const fn counted_bytes(ty: &Type) -> usize {
    // Working out a layout is slow, and a reference is at most 7 times larger in C than on the host.
    let bytes = if ty.size >= LEAST_COUNTED / 7 { Layout::of(ty).size } else { 0 };
    if bytes >= LEAST_COUNTED { bytes } else { 0 }
}

pub const fn shared(ty: &'static Type) -> &'static Type {
    let data = if let Kind::Closure { captures, .. } = ty.kind { captures } else { ty };
    assert!(
        data.shared_align.is_some(),
        "a kernel's argument, buffer element or local memory must not be empty, must hold no reference and no enum with \
         data, and must have each field at a multiple of its alignment, which for a `Vector` is its size"
    );
    ty
}

/// As `&mut &[T]` can.
const fn can_be_resized(ty: &'static Type) -> bool {
    matches!(ty.kind, Kind::Reference { mutable: true, .. }) && ty.depth() > 1 && ty.peeled().fixed_len().is_none()
}

/// A span holds no more than a `long` does, so that a negative number is never taken for a large one.
const fn greatest(ty: &Type) -> u64 {
    match (ty.class(), ty.size) {
        (Some(Class::Signed | Class::Unsigned), 8) => i64::MAX as u64,
        (Some(Class::Signed), size @ ..8) => (1 << (8 * size - 1)) - 1,
        (Some(Class::Unsigned), size @ ..8) => (1 << (8 * size)) - 1,
        _ => 0,
    }
}

/// A `printf` conversion, and what goes before and after its argument.
const fn conversion(ty: &Type) -> (&'static str, &'static str, &'static str) {
    match ty.class() {
        Some(Class::Signed) => ("%ld", "(long)", ""),
        Some(Class::Unsigned) => ("%lu", "(ulong)", ""),
        Some(Class::Float) if ty.size == 4 => ("%.9g", "", ""),
        Some(Class::Float) => ("%.17g", "", ""),
        // `%s` takes only a literal. `%.0x` prints `f` for 15, and nothing for 0.
        _ => ("%.0x%c%c%c%c", "(", ")"),
    }
}
