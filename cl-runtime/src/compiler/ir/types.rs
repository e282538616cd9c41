//! What the compiler knows of a Rust type.

use super::hash::{mix, mix_text, same_text};
use super::{Function, VariantSample};

/// A type that kernels can use. Derive it for a struct or an enum; it is not for implementing by hand.
///
/// # Safety
///
/// Its hidden items must describe the type's own size and fields, since a device indexes buffers by them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used in a kernel",
    label = "a device cannot hold this",
    note = "a kernel has numbers, `bool`, arrays, slices, tuples, references, `Option`, and types with `#[derive(ClType)]`",
    note = "it has no heap, strings, `dyn` or function pointers"
)]
pub unsafe trait ClType {
    #[doc(hidden)]
    const TYPE: &'static Type;
    #[doc(hidden)]
    const REFERENCE: &'static Type = &Type::reference(Self::TYPE, false);
    #[doc(hidden)]
    const WITHOUT_DEREF: &'static Type = Self::TYPE;
    /// Of an enum, in the order of its variants.
    #[doc(hidden)]
    const SAMPLES: &'static [VariantSample] = &[];
    /// Fails to evaluate if the type's `clone` may do more than copy.
    #[doc(hidden)]
    const CLONE_IS_A_COPY: () = ();
    /// The same for a reference to it, which is what a witness has for a closure.
    #[doc(hidden)]
    const CLONE_OF_REFERENCE_IS_A_COPY: () = ();
}

#[derive(Clone, Copy)]
pub struct Type {
    pub name: &'static str,
    pub id: u64,
    pub kind: Kind,
    /// Bytes on the host.
    pub size: usize,
    /// The alignment in C, if the C type has the host's layout and can cross to the device as bytes.
    pub shared_align: Option<usize>,
    /// For a struct with a marked `Deref` impl: its method.
    pub deref_method: Option<&'static Function>,
    /// For an enum: how many of its first bytes on the host are its discriminant. 0 if that is not known.
    pub host_tag_bytes: usize,
    /// For an `Option` that keeps its tag in a spare value of its content: how many of its first bytes that is, and
    /// their value for `None`.
    pub host_none: Option<(usize, u64)>,
    /// For a `Reader`: the element of its buffer.
    pub read_element: Option<&'static Type>,
    /// How many `Reader`s it holds.
    pub readers: usize,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Scalar {
        class: Class,
        c_name: &'static str,
    },
    Never,
    Reference {
        target: &'static Type,
        mutable: bool,
    },
    Slice(&'static Type),
    Array(&'static Type, usize),
    Vector(&'static Type, usize),
    /// Tuples too.
    Struct(&'static [Field]),
    Enum {
        tag: &'static Type,
        variants: &'static [Variant],
    },
    /// A function used as a value has no `environment` parameter.
    Closure {
        captures: &'static Type,
        call: &'static Function,
        takes_environment: bool,
    },
}

#[derive(Clone, Copy)]
pub enum Class {
    Bool,
    Signed,
    Unsigned,
    Float,
}

pub struct Field {
    /// As spelled in C.
    pub name: &'static str,
    pub ty: &'static Type,
    /// On the host. In an enum it may be unknown.
    pub offset: usize,
}

impl Field {
    pub const UNKNOWN_OFFSET: usize = usize::MAX;
}

pub struct Variant {
    pub name: &'static str,
    pub discriminant: i64,
    pub fields: &'static [Field],
}

impl Type {
    pub const UNIT: &'static Type = &Type::structure("unit", 0, &[]);
    pub const NEVER: &'static Type = &Type::private("never", 0, Kind::Never);
    pub const BOOL: &'static Type = &Type::scalar("bool", "boolean", Class::Bool, 1);
    pub const USIZE: &'static Type = &Type::scalar("usize", "ulong", Class::Unsigned, 8);

    /// The name of `Tile`, which the macro never gives a user's type.
    pub const TILE: &'static str = "_tile";

    /// The name of `Group`, likewise.
    pub const GROUP: &'static str = "_group";

    pub const UNMARKED_DEREF: &'static str = "a kernel cannot go through this `Deref` impl: put `#[cl_fn]` on it and on the \
        one of `DerefMut`, and let both have the same body but for `mut`; or name the inner value";

    const fn private(name: &'static str, id: u64, kind: Kind) -> Self {
        Self {
            name,
            id: mix_text(mix(id, 0), name),
            kind,
            size: 0,
            shared_align: None,
            deref_method: None,
            host_tag_bytes: 0,
            host_none: None,
            read_element: None,
            readers: 0,
        }
    }

    pub const fn scalar(name: &'static str, c_name: &'static str, class: Class, size: usize) -> Self {
        let shared_align = Some(if size < 8 { size } else { 8 });
        Self { size, shared_align, ..Self::private(name, 0, Kind::Scalar { class, c_name }) }
    }

    pub const fn reference(target: &'static Type, mutable: bool) -> Self {
        let size = if let Kind::Slice(_) = target.kind { size_of::<&[u8]>() } else { size_of::<&u8>() };
        Self { size, ..Self::private("ref", mix(target.id, mutable as u64), Kind::Reference { target, mutable }) }
    }

    pub const fn slice(element: &'static Type) -> Self {
        Self::private("slice", element.id, Kind::Slice(element))
    }

    pub const fn array(element: &'static Type, len: usize) -> Self {
        // C has no empty array, so that one gets an element which is never reached.
        let shared_align = if len > 0 { element.shared_align } else { None };
        let ty = Self::private("array", mix(element.id, len as u64), Kind::Array(element, len));
        Self { size: element.size * len, shared_align, readers: element.readers * len, ..ty }
    }

    pub const fn vector(lane: &'static Type, lanes: usize) -> Self {
        let ty = Self::private("vector", mix(lane.id, lanes as u64), Kind::Vector(lane, lanes));
        Self { size: lane.size * lanes, shared_align: Some(lane.size * lanes), ..ty }
    }

    pub const fn closure(captures: &'static Type, call: &'static Function, takes_environment: bool) -> Self {
        let kind = Kind::Closure { captures, call, takes_environment };
        Self { readers: captures.readers, ..Self::private("closure", mix(captures.id, call.id), kind) }
    }

    /// A closure whose value on the host is its captures.
    pub const fn as_on_host(&self) -> Self {
        let Kind::Closure { captures, .. } = self.kind else { unreachable!() };
        Self { size: captures.size, shared_align: captures.shared_align, ..*self }
    }

    pub const fn structure(name: &'static str, size: usize, fields: &'static [Field]) -> Self {
        let (mut align, mut shared, mut filled, mut readers, mut rest) = (1, size > 0, 0, 0, fields);
        while let [field, tail @ ..] = rest {
            (filled, readers) = (filled + field.ty.size, readers + field.ty.readers);
            match field.ty.shared_align {
                Some(needed) if field.offset % needed == 0 => align = if needed > align { needed } else { align },
                _ => shared = false,
            }
            rest = tail;
        }
        // What a closure captures can be larger than the marker that stands for it on the host.
        let shared_align = if shared && filled <= size && size.is_multiple_of(align) { Some(align) } else { None };
        Self {
            size,
            shared_align,
            readers,
            ..Self::private(name, mix_fields(size as u64, fields), Kind::Struct(fields))
        }
    }

    pub const fn enumeration(name: &'static str, size: usize, variants: &'static [Variant]) -> Self {
        let (mut id, mut fieldless, mut signed, mut small, mut rest) = (size as u64, true, false, true, variants);
        while let [variant, tail @ ..] = rest {
            id = mix_fields(mix(mix_text(id, variant.name), variant.discriminant as u64), variant.fields);
            fieldless &= variant.fields.is_empty();
            signed |= variant.discriminant < 0;
            small &= variant.discriminant as i32 as i64 == variant.discriminant;
            rest = tail;
        }
        // A fieldless enum is its discriminant in memory, so a tag of that size lets it cross to the device.
        let shared = fieldless && matches!(size, 1 | 2 | 4 | 8);
        let tag = match (shared, small) {
            (true, _) => &TAGS[size.ilog2() as usize][signed as usize],
            (false, true) => &TAGS[2][1],
            (false, false) => &TAGS[3][1],
        };
        let shared_align = if shared { Some(size) } else { None };
        let host_tag_bytes = if shared { size } else { 0 };
        Self { size, shared_align, host_tag_bytes, ..Self::private(name, id, Kind::Enum { tag, variants }) }
    }

    /// The struct, as the `Reader` of a buffer of this element.
    pub const fn reading(self, element: &'static Type) -> Self {
        Self { id: mix(self.id, element.id), read_element: Some(element), readers: 1, ..self }
    }

    /// The offset and the element of one of its `Reader`s. They are numbered from 0, in the order of the fields.
    pub const fn reader(&self, mut number: usize) -> (usize, &'static Type) {
        if let Some(element) = self.read_element {
            return (0, element);
        }
        if let Kind::Array(part, _) = self.kind {
            let (offset, element) = part.reader(number % part.readers);
            return (number / part.readers * part.size + offset, element);
        }
        let mut rest = self.fields("");
        while number >= rest[0].ty.readers {
            (number, rest) = (number - rest[0].ty.readers, rest.split_at(1).1);
        }
        let (offset, element) = rest[0].ty.reader(number);
        (rest[0].offset + offset, element)
    }

    pub const fn with_deref(&self, deref_method: Option<&'static Function>) -> Self {
        match deref_method {
            Some(method) => Self { id: mix(self.id, method.id), deref_method, ..*self },
            None => *self,
        }
    }

    /// Whether a reference to this type is one to `other` too.
    const fn coerces_to(&self, other: &Type) -> bool {
        match (self.kind, other.kind) {
            (Kind::Array(element, _), Kind::Slice(wanted)) => element.id == wanted.id,
            _ => self.id == other.id,
        }
    }

    /// How many dereferences lead to a `target`, if they pass through a `Deref` impl.
    pub const fn derefs_to(&'static self, target: &Type) -> Option<usize> {
        let (mut ty, mut derefs) = (self.peeled(), self.depth());
        if ty.deref_method.is_none() || ty.id == target.id {
            return None;
        }
        while !ty.coerces_to(target) {
            if !ty.can_deref() {
                return None;
            }
            (ty, derefs) = (ty.deref(1), derefs + 1);
        }
        Some(derefs)
    }

    pub const fn can_deref(&self) -> bool {
        matches!(self.kind, Kind::Reference { .. }) || self.deref_method.is_some()
    }

    /// Whether bytes that are all zero are a value of it. They are not if it holds an enum with no discriminant 0.
    pub const fn has_zero(&self) -> bool {
        let mut fields = match self.kind {
            Kind::Array(element, _) => return element.has_zero(),
            Kind::Struct(fields) => fields,
            Kind::Enum { mut variants, .. } => loop {
                match variants {
                    [Variant { discriminant: 0, fields, .. }, ..] => break *fields,
                    [_, tail @ ..] => variants = tail,
                    [] => return false,
                }
            },
            _ => &[],
        };
        while let [field, tail @ ..] = fields
            && field.ty.has_zero()
        {
            fields = tail;
        }
        fields.is_empty()
    }

    /// Whether each of its bytes on the host belongs to a number or a tag.
    pub const fn has_no_padding(&self) -> bool {
        match self.kind {
            Kind::Array(element, _) => element.has_no_padding(),
            Kind::Struct(mut fields) => {
                let mut filled = 0;
                while let [field, tail @ ..] = fields
                    && field.ty.has_no_padding()
                {
                    (filled, fields) = (filled + field.ty.size, tail);
                }
                filled == self.size
            }
            Kind::Closure { .. } => false,
            _ => self.shared_align.is_some(),
        }
    }

    /// Whether it holds only numbers and tags, so that the host can write it in a device's layout.
    const fn is_data(&self) -> bool {
        match self.kind {
            Kind::Scalar { .. } | Kind::Vector(..) => true,
            Kind::Array(element, _) => element.is_data(),
            Kind::Struct(fields) => self.readers == 0 && are_data(fields),
            Kind::Enum { mut variants, .. } => {
                while let [variant, tail @ ..] = variants
                    && are_data(variant.fields)
                {
                    variants = tail;
                }
                variants.is_empty()
            }
            _ => false,
        }
    }

    /// Whether it is `Copy`, whatever the user has derived.
    pub const fn is_surely_copy(&self) -> bool {
        match self.kind {
            Kind::Scalar { .. } | Kind::Vector(..) | Kind::Reference { mutable: false, .. } => true,
            Kind::Array(element, _) => element.is_surely_copy(),
            _ => false,
        }
    }

    pub const fn holds_tile(&self) -> bool {
        match self.kind {
            Kind::Array(element, _) => element.holds_tile(),
            Kind::Struct(mut fields) => {
                while let [field, tail @ ..] = fields {
                    if field.ty.holds_tile() {
                        return true;
                    }
                    fields = tail;
                }
                same_text(self.name, Self::TILE)
            }
            _ => false,
        }
    }

    /// How many references lead to a value that is none.
    pub const fn depth(&self) -> usize {
        match self.kind {
            Kind::Reference { target, .. } => 1 + target.depth(),
            _ => 0,
        }
    }

    pub const fn deref(&'static self, times: usize) -> &'static Type {
        match (self.kind, self.deref_method) {
            _ if times == 0 => self,
            (Kind::Reference { target, .. }, _) => target.deref(times - 1),
            (_, Some(method)) => method.result().deref(times),
            _ => self,
        }
    }

    /// What is behind all references.
    pub const fn peeled(&'static self) -> &'static Type {
        if let Kind::Reference { target, .. } = self.kind { target.peeled() } else { self }
    }

    /// What a reference refers to; any other type itself.
    pub const fn referent(&'static self) -> &'static Type {
        if let Kind::Reference { target, .. } = self.kind { target } else { self }
    }

    pub const fn class(&self) -> Option<Class> {
        if let Kind::Scalar { class, .. } = self.kind { Some(class) } else { None }
    }

    /// `u128` or `i128`, which C holds as two words.
    pub const fn is_wide(&self) -> bool {
        matches!(self.kind, Kind::Scalar { .. }) && self.size == 16
    }

    pub const fn element(&self) -> &'static Type {
        match self.kind {
            Kind::Slice(element) | Kind::Array(element, _) | Kind::Vector(element, _) => element,
            _ => panic!("{}", Self::UNMARKED_DEREF),
        }
    }

    /// Of a kernel's `&[T]` or `&T`.
    pub const fn buffer_element(&'static self) -> &'static Type {
        if let Kind::Slice(element) = self.deref(1).kind { element } else { self.deref(1) }
    }

    pub const fn fixed_len(&self) -> Option<usize> {
        if let Kind::Array(_, len) | Kind::Vector(_, len) = self.kind { Some(len) } else { None }
    }

    pub const fn variant(&self, name: &str) -> &'static Variant {
        let mut rest = if let Kind::Enum { variants, .. } = self.kind { variants } else { &[] };
        while let [variant, tail @ ..] = rest {
            if same_text(variant.name, name) {
                return variant;
            }
            rest = tail;
        }
        panic!("a kernel must name an enum's variant by its own name, not by a renamed import")
    }

    /// The fields of a struct, or of `variant` in an enum.
    pub const fn fields(&self, variant: &str) -> &'static [Field] {
        match self.kind {
            Kind::Struct(fields) => fields,
            Kind::Enum { .. } => self.variant(variant).fields,
            Kind::Closure { captures, .. } => captures.fields(variant),
            _ => &[],
        }
    }

    pub const fn find_field(&self, variant: &str, name: &str) -> Option<&'static Field> {
        let mut rest = self.fields(variant);
        while let [field, tail @ ..] = rest {
            if same_text(field.name, name) {
                return Some(field);
            }
            rest = tail;
        }
        None
    }

    pub const fn field(&self, variant: &str, name: &str) -> &'static Field {
        self.find_field(variant, name).expect(Self::UNMARKED_DEREF)
    }
}

const fn are_data(mut fields: &[Field]) -> bool {
    while let [field, tail @ ..] = fields
        && field.ty.is_data()
    {
        fields = tail;
    }
    fields.is_empty()
}

/// The type, which must be one that a kernel can take by value.
pub const fn in_argument(ty: &'static Type) -> &'static Type {
    let data = if let Kind::Closure { captures, .. } = ty.kind { captures } else { ty };
    assert!(
        data.shared_align.is_some() || ty.size > 0 && ty.is_data(),
        "a kernel's argument must not be empty, and must hold no reference"
    );
    ty
}

/// The type, which must be one that host and device can share.
pub const fn shared(ty: &'static Type) -> &'static Type {
    let data = if let Kind::Closure { captures, .. } = ty.kind { captures } else { ty };
    assert!(
        data.shared_align.is_some(),
        "local memory, and a kernel's argument that is no `Element`, must not be empty, must hold no reference and no \
         enum with data, and must have each field at a multiple of its alignment, which for a `Vector` is its size"
    );
    ty
}

/// The type, which must be one that a kernel can take a buffer of. `Element` has ruled out references.
pub const fn in_buffer(ty: &'static Type) -> &'static Type {
    assert!(ty.size > 0, "a kernel cannot take a buffer whose elements are empty");
    ty
}

/// The type, which must be one that local memory can hold.
pub const fn in_local_memory(ty: &'static Type) -> &'static Type {
    assert!(ty.has_zero(), "local memory starts as zeros, so each enum in it needs a variant whose discriminant is 0");
    assert!(ty.readers == 0, "local memory cannot hold a `Reader`");
    shared(ty)
}

/// Unsigned and signed, by the logarithm of the size.
const TAGS: &[[Type; 2]; 4] = &[
    [Type::scalar("u8", "uchar", Class::Unsigned, 1), Type::scalar("i8", "char", Class::Signed, 1)],
    [Type::scalar("u16", "ushort", Class::Unsigned, 2), Type::scalar("i16", "short", Class::Signed, 2)],
    [Type::scalar("u32", "uint", Class::Unsigned, 4), Type::scalar("i32", "int", Class::Signed, 4)],
    [Type::scalar("u64", "ulong", Class::Unsigned, 8), Type::scalar("i64", "long", Class::Signed, 8)],
];

const fn mix_fields(mut id: u64, mut fields: &[Field]) -> u64 {
    while let [field, tail @ ..] = fields {
        id = mix(mix(mix_text(id, field.name), field.ty.id), field.offset as u64);
        fields = tail;
    }
    id
}
