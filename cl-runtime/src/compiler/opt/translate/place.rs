//! Places: finding them, with their bounds checks, and moving values in and out.

use super::{Binding, Frame, Leaves, Translator};
use crate::compiler::emit::Name;
use crate::compiler::emit::support::{BAD_END, BAD_INDEX, BAD_RANGE, BAD_START};
use crate::compiler::ir::{Expr, Field, Kind, Layout, Memory, Place, Type};
use crate::compiler::opt::ssa::{self, Access, Address, Fault, Op, Origin, Site, Value, alignment, size};
use crate::compiler::opt::{Result, Unsupported};

/// Every reference has a length, which for an array is the array's. So unsizing it to a slice changes nothing.
#[derive(Clone, Copy)]
pub struct Reference {
    pub at: Address,
    pub len: Value,
}

impl Reference {
    pub fn of(leaves: &[Value]) -> Self {
        Self { at: Address { base: leaves[0], offset: leaves[1] }, len: leaves[2] }
    }

    pub fn leaves(self) -> Leaves {
        vec![self.at.base, self.at.offset, self.len]
    }
}

impl Translator<'_> {
    pub(super) fn reference_to(&mut self, at: Address, ty: &Type) -> Reference {
        Reference { at, len: self.usize(ty.fixed_len().unwrap_or(1)) }
    }

    pub(super) fn variable(&mut self, name: &'static str, ty: &'static Type) -> Reference {
        let at = self.new.allocate(name, ty, Origin::Variable);
        self.reference_to(at, ty)
    }

    /// A new variable that holds the value.
    pub(super) fn spill(&mut self, name: &'static str, ty: &'static Type, leaves: &[Value]) -> Reference {
        // A large array is in a temporary already, which nothing else uses.
        if let (Kind::Array(..), [only]) = (ty.kind, leaves)
            && let Some(base) = self.new.kernel.code.base(*only)
        {
            self.new.kernel.objects[base.object()].name = name;
            let offset = self.usize(0);
            return self.reference_to(Address { base: *only, offset }, ty);
        }
        let place = self.variable(name, ty);
        self.store(place, ty, leaves);
        place
    }

    pub(super) fn load(&mut self, from: Reference, ty: &'static Type) -> Leaves {
        let (leaves, unit) = (self.new.kernel.shapes.leaves(ty), alignment(ty));
        let loaded = leaves.iter().map(|leaf| {
            let at =
                self.new.inside(from.at, leaf.byte, unit, leaf.large_array.map_or(leaf.ty.bytes.into(), alignment));
            let Some(array) = leaf.large_array else { return self.new.load(leaf.ty, at, Access::PLAIN) };
            let copy = self.new.allocate("", array, Origin::Variable);
            self.new.emit(ssa::Kind::Copy(array), &[copy.base, copy.offset, at.base, at.offset], &[]);
            copy.base
        });
        loaded.collect()
    }

    pub(super) fn store(&mut self, to: Reference, ty: &'static Type, values: &[Value]) {
        let unit = alignment(ty);
        for (leaf, value) in self.new.kernel.shapes.leaves(ty).iter().zip(values) {
            let at = self.new.inside(to.at, leaf.byte, unit, leaf.large_array.map_or(leaf.ty.bytes.into(), alignment));
            match leaf.large_array {
                None => self.new.store(at, *value, Access::PLAIN),
                Some(_) if self.new.def(*value).op == Op::Undefined => {}
                Some(array) => {
                    let start = self.usize(0);
                    self.new.emit(ssa::Kind::Copy(array), &[at.base, at.offset, *value, start], &[]);
                }
            }
        }
    }

    /// The address of an element of the array, slice or vector `owner`.
    pub(super) fn element(&mut self, at: Address, owner: &'static Type, index: Value) -> Address {
        let element = owner.element();
        let first = self.new.inside(at, 0, alignment(owner), alignment(element));
        self.new.indexed(first, index, size(element) / alignment(element))
    }

    pub(super) fn read(&mut self, frame: &mut Frame, place: Place) -> Result<Leaves> {
        let ty = frame.function.place_type(place);
        if place.derefs == 0 {
            match *place.expr {
                Expr::Variable(name, _) => {
                    if let Binding::Value(leaves) = binding(frame, name)? {
                        return Ok(leaves);
                    }
                }
                Expr::CapturedConstant(inner) => return self.value(frame, inner),
                Expr::After(early, inner) => {
                    self.take_copy(frame, early)?;
                    return self.value(frame, inner);
                }
                Expr::At(..) | Expr::Early(_) | Expr::Subslice { .. } | Expr::Index(..) => {}
                Expr::Field(..) | Expr::FieldFromEnd(..) => {}
                _ => return self.computed(frame, place.expr),
            }
        }
        let reference = self.reference(frame, place, false)?;
        Ok(if let Kind::Slice(_) = ty.kind { reference.leaves() } else { self.load(reference, ty) })
    }

    /// `mutable` keeps a constant from being borrowed where it lies.
    pub(super) fn reference(&mut self, frame: &mut Frame, place: Place, mutable: bool) -> Result<Reference> {
        let f = frame.function;
        let ty = f.place_type(place);
        if place.derefs > 0 {
            let outer = f.place(place.expr, place.derefs - 1);
            let reference = match f.place_type(outer).deref_method {
                Some(method) => {
                    let owner = self.reference(frame, outer, mutable)?.leaves();
                    Reference::of(&self.apply(method, None, vec![owner], frame.site(f.template().line))?)
                }
                None => Reference::of(&self.read(frame, outer)?),
            };
            return Ok(if let Kind::Slice(_) = ty.kind { reference } else { self.reference_to(reference.at, ty) });
        }
        let at = match *place.expr {
            Expr::Variable(name, _) | Expr::At(name, _) | Expr::Early(&crate::compiler::ir::Early { name, .. }) => {
                return Ok(match binding(frame, name)? {
                    Binding::Memory(reference)
                        if matches!((place.expr, ty.kind), (Expr::Variable(..), Kind::Slice(_))) =>
                    {
                        Reference::of(&self.load(reference, ty))
                    }
                    Binding::Memory(reference) => reference,
                    Binding::Value(leaves) if matches!(ty.kind, Kind::Slice(_)) => Reference::of(&leaves),
                    Binding::Value(leaves) => self.spill(frame.shown(name), ty, &leaves),
                });
            }
            Expr::CapturedConstant(inner) if !mutable => return self.reference(frame, f.place(inner, 0), false),
            Expr::After(early, inner) => {
                self.take_copy(frame, early)?;
                return self.reference(frame, f.place(inner, 0), mutable);
            }
            Expr::Subslice { base, start, end, inclusive, line, .. } => {
                let whole = self.reference(frame, f.sequence(base), mutable)?;
                let (start, written) = (self.number(frame, start)?, self.number(frame, end)?);
                let end = if inclusive { self.successor(written) } else { written };
                self.check_range(frame.site(line), start, [end, written], whole.len);
                let at = self.element(whole.at, f.place_type(f.sequence(base)), start);
                return Ok(Reference { at, len: self.new.binary(Op::Sub, end, start) });
            }
            Expr::Index(base, index, line, _) if let Some(indexer) = f.indexer(place.expr, mutable) => {
                return Ok(Reference::of(&self.call(frame, indexer, None, &[*base, *index], line)?));
            }
            Expr::Index(base, index, line, _) => {
                let whole = self.reference(frame, f.sequence(base), mutable)?;
                let index = self.number(frame, index)?;
                let fits = self.new.less(index, whole.len);
                self.new.check(Fault { site: frame.site(line), message: BAD_INDEX }, fits, [whole.len, index]);
                self.element(whole.at, f.place_type(f.sequence(base)), index)
            }
            Expr::Field(..) | Expr::FieldFromEnd(..) => {
                let (owner, variant, field) = f.selected_field(place.expr);
                self.field(frame, owner, variant, field, mutable)?
            }
            Expr::Constant(index) if !mutable => {
                let constant = &f.parts.constants[index as usize];
                self.table(Name::of_constant(constant), constant.memory(), 1)
            }
            _ => {
                let leaves = self.read(frame, place)?;
                return Ok(self.spill("", ty, &leaves));
            }
        };
        Ok(self.reference_to(at, ty))
    }

    fn field(
        &mut self,
        frame: &mut Frame,
        owner: Place,
        variant: &str,
        field: &Field,
        mutable: bool,
    ) -> Result<Address> {
        let (whole, owner) = (self.reference(frame, owner, mutable)?, frame.function.place_type(owner));
        let found =
            Layout::fields(owner).into_iter().find(|(name, other, _)| *name == variant && other.name == field.name);
        Ok(self.new.inside(whole.at, found.expect("the field's owner has it").2, alignment(owner), alignment(field.ty)))
    }

    /// One past an inclusive bound, without wrapping.
    fn successor(&mut self, bound: Value) -> Value {
        let greatest = self.new.integer(ssa::Ty::U64, -2);
        let bound = self.new.binary(Op::Min, bound, greatest);
        self.new.plus(bound, 1)
    }

    /// In the order that picks Rust's message, which names an end that is too large as it was `written`.
    fn check_range(&mut self, site: Site, start: Value, [end, written]: [Value; 2], len: Value) {
        let checks = [(BAD_START, start, start, len), (BAD_END, end, written, len), (BAD_RANGE, start, start, end)];
        for (message, low, shown, high) in checks {
            let holds = self.new.at_most(low, high);
            self.new.check(Fault { site, message }, holds, [shown, high]);
        }
    }

    /// The address of `len` constants.
    pub(super) fn table(&mut self, name: Name, first: Memory, len: usize) -> Address {
        let ty = first.ty;
        if ty.shared_align.is_some() {
            let allocate = || self.new.allocate(name.stem, ty, Origin::Table { name, first, len });
            return *self.tables.entry(name.id).or_insert_with(allocate);
        }
        // References in it have another form here than in a C table, so it is built where it is used.
        let array = ssa::array_of(ty, len);
        let at = self.new.allocate(name.stem, array, Origin::Static);
        self.store_constants(at, array, first, name.stem);
        at
    }

    fn store_constants(&mut self, at: Address, array: &'static Type, first: Memory, name: &'static str) {
        for index in 0..array.fixed_len().unwrap_or(0) {
            let leaves =
                self.constant(if index == 0 { first } else { first.part(first.ty, index * first.ty.size) }, name);
            let index = self.usize(index);
            let at = self.element(at, array, index);
            let place = self.reference_to(at, first.ty);
            self.store(place, first.ty, &leaves);
        }
    }

    pub(super) fn constant(&mut self, memory: Memory, name: &'static str) -> Leaves {
        let ty = memory.ty;
        match ty.kind {
            Kind::Scalar { .. } => self.literal(ty, memory.bits()),
            Kind::Enum { tag, variants } => {
                let mut leaves = self.literal(tag, memory.variant().discriminant as u128);
                for variant in variants {
                    for field in variant.fields {
                        leaves.extend(match variant.name == memory.variant().name {
                            true => self.constant(memory.part(field.ty, field.offset), name),
                            false => self.undefined(field.ty),
                        });
                    }
                }
                leaves
            }
            Kind::Reference { target, .. } => {
                let (first, len) = memory.pointee();
                let at = self.table(Name::of_pointee(memory, name), first, len);
                Reference { at, len: self.usize(target.fixed_len().unwrap_or(len)) }.leaves()
            }
            Kind::Array(..) | Kind::Vector(..) if ty.shared_align.is_some() => {
                let at = self.table(Name::of_pointee(memory, name), memory, 1);
                let place = self.reference_to(at, ty);
                self.load(place, ty)
            }
            Kind::Array(element, _) => {
                let place = self.variable(name, ty);
                self.store_constants(place.at, ty, memory.part(element, 0), name);
                self.load(place, ty)
            }
            _ => ty
                .fields("")
                .iter()
                .flat_map(|field| self.constant(memory.part(field.ty, field.offset), name))
                .collect(),
        }
    }
}

fn binding(frame: &Frame, name: &str) -> Result<Binding> {
    frame.variables.get(name).cloned().ok_or(Unsupported("a variable is used before it is declared"))
}
