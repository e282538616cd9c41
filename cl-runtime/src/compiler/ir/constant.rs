//! The value of a Rust `const`, read from its bytes by its [`Type`].

use std::mem::MaybeUninit;

use super::enum_layout::discriminant_bits;
use super::hash::{mix, mix_text};
use super::{ClType, Field, Kind, Type, Variant};

const INLINE_BYTES: usize = 512;

pub struct Constant {
    pub id: u64,
    pub name: &'static str,
    pub ty: &'static Type,
    /// Known only for the outermost value, where the Rust type is still at hand.
    variant: Option<&'static Variant>,
    storage: Storage,
}

#[expect(clippy::large_enum_variant, reason = "a constant cannot allocate")]
enum Storage {
    Static(*const u8),
    Inline([MaybeUninit<u8>; INLINE_BYTES]),
}

// SAFETY: the bytes are those of a Rust constant, and are only read.
unsafe impl Sync for Constant {}

/// A valid value of type `ty` at `at`. All reads in this file rest on that.
#[derive(Clone, Copy)]
pub struct Memory {
    pub ty: &'static Type,
    at: *const u8,
    variant: Option<&'static Variant>,
}

impl Constant {
    pub const fn borrowed<T: ClType>(name: &'static str, value: &'static T) -> Self {
        Self::new(name, value, Storage::Static((value as *const T).cast()))
    }

    /// For a value of a generic type, which rustc will not let a constant borrow.
    pub const fn copied<T: ClType>(name: &'static str, value: &T) -> Self {
        assert!(size_of::<T>() <= INLINE_BYTES, "a constant that depends on a generic parameter is at most 512 bytes");
        let mut bytes = [MaybeUninit::<u8>::uninit(); INLINE_BYTES];
        // SAFETY: `bytes` is long enough, as just asserted, and may hold padding.
        unsafe { bytes.as_mut_ptr().copy_from_nonoverlapping((value as *const T).cast(), size_of::<T>()) };
        Self::new(name, value, Storage::Inline(bytes))
    }

    const fn new<T: ClType>(name: &'static str, value: &T, storage: Storage) -> Self {
        let variant = match T::TYPE.kind {
            Kind::Enum { variants, .. } if T::TYPE.host_tag_bytes == 0 => {
                let (bits, size) = discriminant_bits(value);
                Some(find_variant(variants, bits, size))
            }
            _ => None,
        };
        let mut constant = Self { id: 0, name, ty: T::TYPE, variant, storage };
        constant.id = constant.memory().hash(mix_text(T::TYPE.id, name));
        constant
    }

    pub const fn memory(&self) -> Memory {
        let at = match &self.storage {
            Storage::Static(at) => *at,
            Storage::Inline(bytes) => bytes.as_ptr().cast(),
        };
        Memory { ty: self.ty, at, variant: self.variant }
    }
}

/// # Safety
/// `at` must point at `size` initialised bytes, at most 16.
const unsafe fn read_integer(at: *const u8, size: usize) -> u128 {
    let mut bytes = [0; 16];
    // SAFETY: the caller's promise.
    unsafe { bytes.as_mut_ptr().copy_from_nonoverlapping(at, size) };
    u128::from_le_bytes(bytes)
}

const fn find_variant(mut variants: &'static [Variant], bits: u128, size: usize) -> &'static Variant {
    let mask = if size < 8 { (1 << (8 * size)) - 1 } else { u64::MAX };
    while let [variant, tail @ ..] = variants {
        if variant.discriminant as u64 & mask == bits as u64 {
            assert!(!matches!(variant.fields, [Field { offset: Field::UNKNOWN_OFFSET, .. }, ..]), "{}", HIDDEN_LAYOUT);
            return variant;
        }
        variants = tail;
    }
    unreachable!()
}

const HIDDEN_LAYOUT: &str = "a kernel cannot read this `const`, because Rust does not say where the tag or the data of \
    an enum in it lie: let the enum's fields be numbers, or arrays or structs of them; or build the value in a `#[cl_fn]`";

impl Memory {
    pub const fn bits(self) -> u128 {
        // SAFETY: used on scalars and fieldless enums, which have no padding and at most 16 bytes.
        unsafe { read_integer(self.at, self.ty.size) }
    }

    pub const fn part(self, ty: &'static Type, offset: usize) -> Self {
        Self { ty, at: self.at.wrapping_add(offset), variant: None }
    }

    /// Of an enum.
    pub const fn variant(self) -> &'static Variant {
        match (self.variant, self.ty.kind) {
            (Some(variant), _) => variant,
            (None, Kind::Enum { variants, .. }) if let Some((len, none)) = self.ty.host_none => {
                // SAFETY: those bytes are a number in both variants, and are at most 8.
                &variants[(unsafe { read_integer(self.at, len) } != none as u128) as usize]
            }
            (None, Kind::Enum { variants, .. }) if self.ty.host_tag_bytes > 0 || self.ty.size == 0 => {
                // SAFETY: those bytes are the tag, which is at most 8.
                find_variant(variants, unsafe { read_integer(self.at, self.ty.host_tag_bytes) }, self.ty.host_tag_bytes)
            }
            _ => panic!("{}", HIDDEN_LAYOUT),
        }
    }

    /// Those of a struct, or of the variant that an enum has.
    pub const fn fields(self) -> &'static [Field] {
        if let Kind::Enum { .. } = self.ty.kind { self.variant().fields } else { self.ty.fields("") }
    }

    /// The first of the values that this reference points at, and how many they are.
    pub const fn pointee(self) -> (Self, usize) {
        let target = self.ty.deref(1);
        if let Kind::Slice(element) = target.kind {
            // SAFETY: the value is a reference to a slice, and all of those are laid out alike.
            let slice = unsafe { self.at.cast::<*const [u8]>().read_unaligned() };
            (Self { ty: element, at: slice.cast(), variant: None }, slice.len())
        } else {
            // SAFETY: the value is a thin reference.
            (Self { ty: target, at: unsafe { self.at.cast::<*const u8>().read_unaligned() }, variant: None }, 1)
        }
    }

    pub const fn hash(self, mut hash: u64) -> u64 {
        match self.ty.kind {
            Kind::Scalar { .. } if self.ty.size == 16 => mix(mix(hash, self.bits() as u64), (self.bits() >> 64) as u64),
            Kind::Scalar { .. } => mix(hash, self.bits() as u64),
            Kind::Array(element, len) | Kind::Vector(element, len) => self.part(element, 0).hash_run(len, hash),
            Kind::Reference { .. } => {
                let (first, len) = self.pointee();
                first.hash_run(len, mix(hash, len as u64))
            }
            _ => {
                if let Kind::Enum { .. } = self.ty.kind {
                    hash = mix(hash, self.variant().discriminant as u64);
                }
                let mut rest = self.fields();
                while let [field, tail @ ..] = rest {
                    hash = self.part(field.ty, field.offset).hash(hash);
                    rest = tail;
                }
                hash
            }
        }
    }

    const fn hash_run(self, len: usize, mut hash: u64) -> u64 {
        let mut index = 0;
        while index < len {
            hash = self.part(self.ty, index * self.ty.size).hash(hash);
            index += 1;
        }
        hash
    }
}
