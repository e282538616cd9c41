//! What a buffer can hold, and how each such value is stored on a device.
//!
//! A *plain* type is valid for any bytes and has no padding, so it goes to and from a device as it is. Any other is
//! encoded in the device's layout, field by field. Decoding takes any bytes, so the host never sees an invalid value.

use std::cmp::Ordering;
use std::marker::PhantomData;

use crate::compiler::ir::{ClType, Kind, Layout, Type};

/// A type that a [`Buffer`](crate::Buffer) can hold: a number, `bool` or `char`, or an array, a tuple, an `Option` or a
/// `Copy` type with `#[derive(ClType)]` that is made of those.
#[diagnostic::on_unimplemented(
    message = "a buffer cannot hold `{Self}`",
    note = "an element is a number, `bool` or `char`, or an array, a tuple, an `Option` or a type with `#[derive(Clone, Copy, ClType)]` that is made of those",
    note = "a kernel's `&T` parameter is an element of a buffer; pass a single value without `&`"
)]
pub trait Element: Stored + Copy + Send + Sync + 'static {}

#[diagnostic::do_not_recommend]
impl<T: Stored + Copy + Send + Sync + 'static> Element for T {}

/// Implemented by `#[derive(ClType)]`.
///
/// # Safety
/// `IS_PLAIN` only if any bytes are a value, no byte is padding, and a device has the same layout.
pub unsafe trait Stored: ClType + Sized {
    const IS_PLAIN: bool = false;
    /// The bytes from one element to the next on a device.
    const STRIDE: usize = if Self::IS_PLAIN { size_of::<Self>() } else { Layout::of(Self::TYPE).size };

    /// Writes the fields into the first `STRIDE` bytes, and leaves the padding.
    fn encode(&self, bytes: &mut [u8]);
    fn decode(bytes: &[u8]) -> Self;
}

/// Implements [`Stored`] for a type that is `Pod`.
macro_rules! plain {
    ($([$($generics:tt)*] $ty:ty),*) => {$(
        // SAFETY: it is `Pod`, which its methods need, and its `ClType` impl gives it the host's layout.
        unsafe impl<$($generics)*> $crate::lang::Stored for $ty {
            const IS_PLAIN: bool = true;

            fn encode(&self, bytes: &mut [u8]) {
                bytes[..size_of::<Self>()].copy_from_slice(bytemuck::bytes_of(self));
            }

            fn decode(bytes: &[u8]) -> Self {
                bytemuck::pod_read_unaligned(&bytes[..size_of::<Self>()])
            }
        }
    )*};
}
pub(super) use plain;

plain!([] (), [T: ?Sized + 'static] PhantomData<T>);

/// The bytes of the field at this position, counted through all variants.
pub fn field_of<T: Stored>(bytes: &[u8], position: usize) -> &[u8] {
    &bytes[Layout::offset(T::TYPE, position)..]
}

pub fn field_of_mut<T: Stored>(bytes: &mut [u8], position: usize) -> &mut [u8] {
    &mut bytes[Layout::offset(T::TYPE, position)..]
}

/// Writes the tag of the variant with this number.
pub fn encode_variant<T: Stored>(bytes: &mut [u8], variant: usize) {
    let Kind::Enum { tag, variants } = T::TYPE.kind else { unreachable!("only an enum has variants") };
    bytes[..tag.size].copy_from_slice(&variants[variant].discriminant.to_le_bytes()[..tag.size]);
}

/// The number of the variant that the tag names, or else of the first.
pub fn decode_variant<T: Stored>(bytes: &[u8]) -> usize {
    let Kind::Enum { tag, variants } = T::TYPE.kind else { unreachable!("only an enum has variants") };
    variants.iter().position(|variant| variant.discriminant.to_le_bytes()[..tag.size] == bytes[..tag.size]).unwrap_or(0)
}

/// For a struct whose fields are all plain: whether they fill it, in the layout that a device has too.
pub const fn is_filled(ty: &Type) -> bool {
    let (mut fields, mut filled) = (ty.fields(""), 0);
    while let [field, tail @ ..] = fields {
        (fields, filled) = (tail, filled + field.ty.size);
    }
    filled == ty.size && ty.shared_align.is_some()
}

/// Fails to evaluate unless `T` is plain.
pub(crate) const fn assert_plain<T: Stored>() {
    assert!(
        T::IS_PLAIN,
        "this takes elements as bytes, so they must be numbers, or arrays or structs of numbers without padding: for any \
         other type, use `upload`, `write` and `read`"
    );
}

/// The bytes of plain elements, and `None` for others.
pub(crate) fn plain_bytes<T: Stored>(elements: &[T]) -> Option<&[u8]> {
    // SAFETY: a plain type has no padding.
    T::IS_PLAIN.then(|| unsafe { std::slice::from_raw_parts(elements.as_ptr().cast(), size_of_val(elements)) })
}

pub(crate) fn plain_bytes_mut<T: Stored>(elements: &mut [T]) -> Option<&mut [u8]> {
    let len = size_of_val(elements);
    // SAFETY: a plain type has no padding, and any bytes are a value of it.
    T::IS_PLAIN.then(|| unsafe { std::slice::from_raw_parts_mut(elements.as_mut_ptr().cast(), len) })
}

/// One element as a device holds it.
pub(crate) fn encoded<T: Stored>(element: &T) -> Vec<u8> {
    let mut bytes = vec![0; T::STRIDE];
    element.encode(&mut bytes);
    bytes
}

/// The element that a device's zeroed memory holds.
pub(crate) fn zeroed<T: Stored>() -> T {
    // SAFETY: any bytes are a value of a plain type.
    if T::IS_PLAIN { unsafe { std::mem::zeroed() } } else { T::decode(&vec![0; T::STRIDE]) }
}

// SAFETY: it is not plain.
unsafe impl Stored for bool {
    fn encode(&self, bytes: &mut [u8]) {
        bytes[0] = u8::from(*self);
    }

    fn decode(bytes: &[u8]) -> Self {
        bytes[0] != 0
    }
}

// SAFETY: it is not plain.
unsafe impl Stored for char {
    fn encode(&self, bytes: &mut [u8]) {
        u32::from(*self).encode(bytes);
    }

    fn decode(bytes: &[u8]) -> Self {
        Self::from_u32(u32::decode(bytes)).unwrap_or(Self::REPLACEMENT_CHARACTER)
    }
}

// SAFETY: it is not plain.
unsafe impl Stored for Ordering {
    fn encode(&self, bytes: &mut [u8]) {
        (*self as i8).encode(bytes);
    }

    fn decode(bytes: &[u8]) -> Self {
        i8::decode(bytes).cmp(&0)
    }
}

// SAFETY: an array is its elements, with no padding.
unsafe impl<T: Stored, const N: usize> Stored for [T; N] {
    const IS_PLAIN: bool = T::IS_PLAIN;

    fn encode(&self, bytes: &mut [u8]) {
        self.iter().enumerate().for_each(|(at, element)| element.encode(&mut bytes[at * T::STRIDE..]));
    }

    fn decode(bytes: &[u8]) -> Self {
        std::array::from_fn(|at| T::decode(&bytes[at * T::STRIDE..]))
    }
}

// SAFETY: it is not plain.
unsafe impl<T: Stored> Stored for Option<T> {
    fn encode(&self, bytes: &mut [u8]) {
        encode_variant::<Self>(bytes, self.is_some().into());
        self.iter().for_each(|value| value.encode(field_of_mut::<Self>(bytes, 0)));
    }

    fn decode(bytes: &[u8]) -> Self {
        (decode_variant::<Self>(bytes) == 1).then(|| T::decode(field_of::<Self>(bytes, 0)))
    }
}

// SAFETY: it is not plain.
unsafe impl<T: Stored, E: Stored> Stored for Result<T, E> {
    fn encode(&self, bytes: &mut [u8]) {
        encode_variant::<Self>(bytes, self.is_err().into());
        match self {
            Ok(value) => value.encode(field_of_mut::<Self>(bytes, 0)),
            Err(error) => error.encode(field_of_mut::<Self>(bytes, 1)),
        }
    }

    fn decode(bytes: &[u8]) -> Self {
        match decode_variant::<Self>(bytes) {
            0 => Ok(T::decode(field_of::<Self>(bytes, 0))),
            _ => Err(E::decode(field_of::<Self>(bytes, 1))),
        }
    }
}

macro_rules! tuples {
    ($(($($part:ident $position:tt)*))*) => {$(
        // SAFETY: `is_filled` rules out padding and another layout.
        unsafe impl<$($part: Stored),*> Stored for ($($part,)*) {
            const IS_PLAIN: bool = $($part::IS_PLAIN &&)* is_filled(Self::TYPE);

            fn encode(&self, bytes: &mut [u8]) {
                $(self.$position.encode(field_of_mut::<Self>(bytes, $position));)*
            }

            fn decode(bytes: &[u8]) -> Self {
                ($($part::decode(field_of::<Self>(bytes, $position)),)*)
            }
        }
    )*};
}
tuples!((A 0) (A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3) (A 0 B 1 C 2 D 3 E 4) (A 0 B 1 C 2 D 3 E 4 F 5));
