//! How a device lays out each type. One that the host shares has the host's layout; any other has its fields in order.

use super::{Field, Kind, Type};

#[derive(Clone, Copy)]
pub struct Layout {
    pub size: usize,
    pub align: usize,
}

/// Of `cl_ref`.
const REFERENCE: Layout = Layout { size: 56, align: 8 };
const EMPTY: Layout = Layout { size: 0, align: 1 };

/// Where the pattern of a tile's rows starts over.
const TILE_ALIGN: usize = 1024;

impl Layout {
    /// Enough for any vector type.
    pub const LOCAL_ALIGN: usize = 128;

    /// Where a `ty` starts in local memory of which `used` bytes are taken, and how many are taken then.
    pub const fn in_local_memory(ty: &Type, used: usize) -> (usize, usize) {
        let start = if ty.holds_tile() { used.next_multiple_of(TILE_ALIGN) } else { used };
        (start, start + ty.size.next_multiple_of(Self::LOCAL_ALIGN))
    }

    pub const fn of(ty: &Type) -> Self {
        let members = match (ty.shared_align, ty.kind) {
            (Some(align), _) => return Self { size: ty.size, align },
            (_, Kind::Reference { .. } | Kind::Slice(_)) => return REFERENCE,
            (_, Kind::Closure { captures, .. }) => return Self::of(captures),
            (_, Kind::Array(element, len)) => {
                let element = Self::of(element);
                return Self { size: element.size * if len > 0 { len } else { 1 }, ..element };
            }
            (_, Kind::Enum { tag, mut variants }) => {
                let mut layout = Self::of(tag);
                while let [variant, tail @ ..] = variants {
                    (layout, variants) = (layout.with_fields(variant.fields), tail);
                }
                layout
            }
            _ => EMPTY.with_fields(ty.fields("")),
        };
        Self { size: if members.size > 0 { members.size.next_multiple_of(members.align) } else { 1 }, ..members }
    }

    const fn with(self, member: Self) -> Self {
        let align = if member.align > self.align { member.align } else { self.align };
        Self { size: self.size.next_multiple_of(member.align) + member.size, align }
    }

    const fn with_fields(mut self, mut fields: &[Field]) -> Self {
        while let [field, tail @ ..] = fields {
            (self, fields) = (self.with(Self::of(field.ty)), tail);
        }
        self
    }

    /// Where a field of a struct or an enum starts, by its position among the fields of all variants.
    pub fn offset(ty: &Type, position: usize) -> usize {
        let (start, variants) = match ty.kind {
            Kind::Struct(fields) if ty.shared_align.is_some() => return fields[position].offset,
            Kind::Enum { tag, variants } => (Self::of(tag), variants),
            _ => (EMPTY, &[][..]),
        };
        let own = if let Kind::Struct(fields) = ty.kind { fields } else { &[] };
        let fields = own.iter().chain(variants.iter().flat_map(|variant| variant.fields)).take(position + 1);
        let (end, last) =
            fields.map(|field| Self::of(field.ty)).fold((start, EMPTY), |(all, _), own| (all.with(own), own));
        end.size - last.size
    }

    /// Where each field of a struct, a closure or an enum starts, with its variant. A struct's variant is empty.
    pub fn fields(ty: &'static Type) -> Vec<(&'static str, &'static Field, usize)> {
        let (mut layout, variants) = match ty.kind {
            Kind::Closure { captures, .. } => return Self::fields(captures),
            Kind::Enum { tag, variants } => {
                (Self::of(tag), Vec::from_iter(variants.iter().map(|variant| (variant.name, variant.fields))))
            }
            _ => (EMPTY, vec![("", ty.fields(""))]),
        };
        let fields = variants.into_iter().flat_map(|(name, fields)| fields.iter().map(move |field| (name, field)));
        let placed = fields.map(|(variant, field)| {
            let member = Self::of(field.ty);
            layout = layout.with(member);
            (variant, field, if ty.shared_align.is_some() { field.offset } else { layout.size - member.size })
        });
        placed.collect()
    }
}
