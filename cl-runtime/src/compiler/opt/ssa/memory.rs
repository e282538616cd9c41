//! Objects in memory, and addresses in them.

use super::shape::size;
use super::{Access, Builder, Input, Kind, Op, Ty, Value};
use crate::compiler::emit::Name;
use crate::compiler::ir::{Memory, Type};

/// A variable, a buffer or a table.
#[derive(Clone, Copy)]
pub struct Object {
    pub name: &'static str,
    /// Of a buffer or a table, the type of its elements.
    pub ty: &'static Type,
    pub origin: Origin,
}

#[derive(Clone, Copy)]
pub enum Origin {
    Variable,
    /// A variable that references may outlive.
    Static,
    /// A value parameter. It is never written.
    Argument(usize),
    /// With its length, and whether the kernel may write it.
    Buffer {
        parameter: usize,
        len: Input,
        is_mutable: bool,
    },
    /// With its start in bytes, if all local memory were one array.
    Local(usize),
    /// So many constants, in the host's layout.
    Table {
        name: Name,
        first: Memory,
        len: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Private,
    Global,
    Local,
    Constant,
}

impl Object {
    pub fn space(&self) -> Space {
        match self.origin {
            Origin::Variable | Origin::Static | Origin::Argument(_) => Space::Private,
            Origin::Buffer { .. } => Space::Global,
            Origin::Local(_) => Space::Local,
            Origin::Table { .. } => Space::Constant,
        }
    }

    pub fn is_variable(&self) -> bool {
        matches!(self.origin, Origin::Variable | Origin::Static)
    }

    pub fn is_read_only(&self) -> bool {
        matches!(self.origin, Origin::Argument(_) | Origin::Table { .. } | Origin::Buffer { is_mutable: false, .. })
    }

    /// Whether one work-item can write what another sees. An element parameter gives each its own.
    pub fn is_shared(&self) -> bool {
        matches!(self.origin, Origin::Local(_) | Origin::Buffer { is_mutable: true, len: Input::Len(_), .. })
    }

    /// `None` for a buffer.
    pub fn bytes(&self) -> Option<usize> {
        match self.origin {
            Origin::Buffer { .. } => None,
            Origin::Table { len, .. } => Some(len * size(self.ty)),
            _ => Some(size(self.ty)),
        }
    }
}

/// The part of a reference that says which object it points into, and at which field.
///
/// Taking a field adds to the base, and indexing adds to the offset. So once helpers are inlined, nearly every base is
/// a constant, and that decides the address space. The bits are: whether the object is shared, its number, and a byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Base(pub u64);

impl Base {
    /// Bases below this are of private objects.
    pub const FIRST_SHARED: u64 = 1 << 62;
    const BYTE_BITS: u32 = 36;

    pub fn of(number: usize, object: &Object) -> Self {
        let shared = if object.space() == Space::Private { 0 } else { Self::FIRST_SHARED };
        Self(shared | (number as u64) << Self::BYTE_BITS)
    }

    pub fn object(self) -> usize {
        ((self.0 & !Self::FIRST_SHARED) >> Self::BYTE_BITS) as usize
    }

    pub fn byte(self) -> usize {
        (self.0 % (1 << Self::BYTE_BITS)) as usize
    }

    pub fn plus(self, bytes: usize) -> Self {
        Self(self.0 + bytes as u64)
    }
}

/// The offset counts in the alignment of what lies there. In a load or a store it counts in lanes.
#[derive(Clone, Copy)]
pub struct Address {
    pub base: Value,
    pub offset: Value,
}

impl Builder {
    pub fn allocate(&mut self, name: &'static str, ty: &'static Type, origin: Origin) -> Address {
        let object = Object { name, ty, origin };
        let base = Base::of(self.kernel.objects.len(), &object);
        self.kernel.objects.push(object);
        Address { base: self.constant(Ty::BASE, base.0), offset: self.integer(Ty::U64, 0) }
    }

    /// The address so many bytes into what is at `at`. Its offset counts in `new_unit`, which divides `unit`.
    pub fn inside(&mut self, at: Address, bytes: usize, unit: usize, new_unit: usize) -> Address {
        let bytes = self.constant(Ty::BASE, bytes as u64);
        let ratio = self.integer(Ty::U64, (unit / new_unit) as i128);
        Address { base: self.binary(Op::Add, at.base, bytes), offset: self.binary(Op::Mul, at.offset, ratio) }
    }

    /// The address `index` times `stride` units further on.
    pub fn indexed(&mut self, at: Address, index: Value, stride: usize) -> Address {
        let stride = self.integer(Ty::U64, stride as i128);
        let distance = self.binary(Op::Mul, index, stride);
        Address { offset: self.binary(Op::Add, at.offset, distance), ..at }
    }

    pub fn load(&mut self, ty: Ty, at: Address, access: Access) -> Value {
        let at = Address { base: self.current(at.base), offset: self.current(at.offset) };
        if self.kernel.code[at.base].op == Op::Undefined {
            return self.undefined(ty);
        }
        if self.moves_by_lanes(at, access) {
            let zero = self.zero(ty);
            return (0..ty.lanes).fold(zero, |vector, lane| {
                let at = self.lane_address(at, lane);
                let value = self.load(ty.lane(), at, Access { is_aligned: true, ..access });
                self.pure(Op::WithLane(lane), ty, &[vector, value])
            });
        }
        let base = self.kernel.code.base(at.base).filter(|base| self.kernel.objects[base.object()].is_read_only());
        let Some(base) = base else { return self.emit(Kind::Load(access), &[at.base, at.offset], &[ty])[0] };
        let byte = self.kernel.code.number(at.offset).map(|offset| base.byte() as i128 + offset * i128::from(ty.bytes));
        let byte = byte.and_then(|byte| usize::try_from(byte).ok());
        match byte.and_then(|byte| self.read_only_value(ty, base.object(), byte)) {
            Some(value) => value,
            None => self.load_once(ty, at, access),
        }
    }

    pub fn store(&mut self, at: Address, value: Value, access: Access) {
        let at = Address { base: self.current(at.base), offset: self.current(at.offset) };
        if self.moves_by_lanes(at, access) {
            let ty = self.kernel.code[value].ty;
            for lane in 0..ty.lanes {
                let part = self.pure(Op::Lane(lane), ty.lane(), &[value]);
                let at = self.lane_address(at, lane);
                self.store(at, part, Access { is_aligned: true, ..access });
            }
        } else if self.kernel.code[at.base].op != Op::Undefined {
            self.emit(Kind::Store(access), &[at.base, at.offset, value], &[]);
        }
    }

    /// A vector that is part of a private array goes lane by lane, so that the array can become values.
    fn moves_by_lanes(&self, at: Address, access: Access) -> bool {
        let space = self.kernel.code.base(at.base).map(|base| self.kernel.objects[base.object()].space());
        !access.is_aligned && matches!(space, Some(Space::Private | Space::Constant))
    }

    fn lane_address(&mut self, at: Address, lane: u8) -> Address {
        let lane = self.integer(self.kernel.code[at.offset].ty, lane.into());
        Address { offset: self.binary(Op::Add, at.offset, lane), ..at }
    }

    /// A number in a table or in an argument.
    fn read_only_value(&mut self, ty: Ty, object: usize, byte: usize) -> Option<Value> {
        let object = self.kernel.objects[object];
        if byte >= object.bytes()? || ty.lanes > 1 {
            return None;
        }
        let part = self.kernel.shapes.part_at(object.ty, byte % size(object.ty))?;
        match object.origin {
            _ if part.leaf.lane() != ty => None,
            Origin::Table { first, .. } => Some(self.constant(ty, first.part(part.lane, byte).bits() as u64)),
            Origin::Argument(parameter) => Some(match self.kernel.constants.iter().find(|(at, _)| *at == parameter) {
                Some((_, bytes)) => {
                    let bits = bytes[byte..][..ty.size()].iter().rfold(0, |bits, byte| bits << 8 | u64::from(*byte));
                    self.constant(ty, bits)
                }
                None => self.pure(Op::Input(Input::Argument { parameter, byte }), ty, &[]),
            }),
            _ => None,
        }
    }
}
