//! Finds out where an enum's tag and fields lie on the host, which Rust does not state.
//!
//! Each variant is made of zeros in constant evaluation, and measured. That works for fields that are numbers, or arrays
//! and structs of them. The tag is found if it has bytes of its own, and for an `Option` of a `bool`, a `char` or an enum.

use std::mem::{Discriminant, MaybeUninit, discriminant};

use super::{ClType, Field, Kind, Type, Variant};

/// A field for a variant that is being measured.
pub const fn zeros<T: ClType>() -> T {
    assert!(T::TYPE.can_be_zeros());
    // SAFETY: just asserted.
    unsafe { std::mem::zeroed() }
}

/// Where `field` lies in `whole`. It is for constant evaluation, which refuses references into two values.
pub const fn offset_in<W, F>(whole: &W, field: &F) -> usize {
    // SAFETY: constant evaluation checks that both lie in one allocation.
    unsafe { std::ptr::from_ref(field).byte_offset_from(std::ptr::from_ref(whole)) as usize }
}

const SAMPLE_BYTES: usize = 128;

/// The bytes of one variant whose fields are zeros, if it can be made so and is small.
pub struct VariantSample(Option<[MaybeUninit<u8>; SAMPLE_BYTES]>);

impl VariantSample {
    pub const NONE: Self = Self(None);

    pub const fn of<T>(value: T) -> Self {
        let (value, mut bytes) = (MaybeUninit::new(value), [MaybeUninit::uninit(); SAMPLE_BYTES]);
        if size_of::<T>() > SAMPLE_BYTES {
            return Self::NONE;
        }
        // SAFETY: `bytes` is long enough, and may hold padding.
        unsafe { bytes.as_mut_ptr().copy_from_nonoverlapping(value.as_ptr().cast(), size_of::<T>()) };
        Self(Some(bytes))
    }

    /// # Safety
    /// It was made of a `T`.
    pub(crate) const unsafe fn read<T>(&self) -> Option<MaybeUninit<T>> {
        match &self.0 {
            // SAFETY: the caller's promise.
            Some(bytes) => Some(unsafe { bytes.as_ptr().cast::<MaybeUninit<T>>().read_unaligned() }),
            None => None,
        }
    }
}

/// The offset of the only field of a variant of `Option` or `Result`.
macro_rules! offset_of_content {
    ($variant:ident($content:ty)) => {
        if size_of::<Self>() == size_of::<$content>() {
            0
        } else if <$content>::TYPE.can_be_zeros() {
            let whole: Self = $variant($crate::compiler::ir::zeros());
            let offset = if let $variant(field) = &whole { $crate::compiler::ir::offset_in(&whole, field) } else { 0 };
            std::mem::forget(whole);
            offset
        } else {
            Field::UNKNOWN_OFFSET
        }
    };
}
pub(crate) use offset_of_content;

/// The low bits of a value's discriminant, and how many bytes those are.
pub(super) const fn discriminant_bits<T>(value: &T) -> (u128, usize) {
    let (tag, size, mut bytes) = (discriminant(value), size_of::<Discriminant<T>>(), [0; 16]);
    // SAFETY: a `Discriminant` is one integer.
    unsafe { bytes.as_mut_ptr().copy_from_nonoverlapping((&raw const tag).cast(), size) };
    (u128::from_le_bytes(bytes), size)
}

impl Type {
    /// Whether zeros are a value of it on the host.
    pub const fn can_be_zeros(&self) -> bool {
        match self.kind {
            _ if self.shared_align.is_some() => self.readers == 0 && self.has_zero(),
            Kind::Array(element, _) => element.can_be_zeros(),
            // Its tag is known only if all its fields can be zeros.
            Kind::Enum { .. } => self.host_tag_bytes > 0 && self.has_zero(),
            _ => false,
        }
    }

    /// How many of its first bytes on the host hold a number that has spare values, if it is known to start with one.
    const fn bytes_with_spare_values(&self) -> Option<usize> {
        match (self.kind, self.host_none) {
            (_, Some((bytes, _))) if bytes == self.size => Some(bytes),
            (Kind::Scalar { .. }, _) => Some(self.size),
            (Kind::Enum { .. }, _) if self.host_tag_bytes > 0 => Some(self.host_tag_bytes),
            _ => None,
        }
    }

    /// The description of `Option<T>`, with the bytes of its `None` if those are a spare value of `T`.
    pub const fn with_host_none<T: ClType>(self) -> Self {
        let (true, Some(len)) = (self.size == T::TYPE.size, T::TYPE.bytes_with_spare_values()) else { return self };
        let (none, mut bytes) = (None::<T>, [0; 8]);
        // SAFETY: the option is no larger than `T`, so `None` is a value of the only number in `T` that has spare ones.
        unsafe { bytes.as_mut_ptr().copy_from_nonoverlapping((&raw const none).cast(), len) };
        std::mem::forget(none);
        let (bits, mut variants) =
            (u64::from_le_bytes(bytes), if let Kind::Enum { variants, .. } = T::TYPE.kind { variants } else { &[] });
        // Only the first byte of a wider tag is known, and may be that of a variant.
        while let [variant, tail @ ..] = variants {
            if T::TYPE.host_tag_bytes > 0 && variant.discriminant as u64 & (u64::MAX >> (64 - 8 * len)) == bits {
                return self;
            }
            variants = tail;
        }
        Self { host_none: Some((len, bits)), ..self }
    }

    /// The description of the enum `T`, with its tag if that is its first byte.
    ///
    /// It is if no field lies there: a layout that hides the tag in a field's spare values starts with a field.
    pub const fn with_host_tag<T>(self) -> Self {
        let Kind::Enum { variants: all @ [_, _, ..], .. } = self.kind else { return self };
        let mut variants = all;
        while let [Variant { discriminant: 0..256, fields, .. }, tail @ ..] = variants {
            let mut fields = *fields;
            while let [Field { offset: 1..Field::UNKNOWN_OFFSET, .. }, rest @ ..] = fields {
                fields = rest;
            }
            if !fields.is_empty() {
                return self;
            }
            variants = tail;
        }
        if !variants.is_empty() || self.host_tag_bytes > 0 || self.size == 0 {
            return self;
        }
        let tagged = Self { host_tag_bytes: 1, ..self };
        variants = all;
        while let [variant, tail @ ..] = variants {
            // SAFETY: the fields can be zeros. Were the first byte no tag, constant evaluation would refuse the value.
            let (bits, _) = unsafe { discriminant_bits(tagged.sample::<T>(variant).unwrap().assume_init_ref()) };
            assert!(bits == variant.discriminant as u128, "rustc has put an enum's tag where it was not expected");
            variants = tail;
        }
        tagged
    }

    /// The variant with fields that are zero, if the enum's tag is known.
    ///
    /// # Safety
    /// `self` describes `T`.
    pub const unsafe fn sample<T>(&self, variant: &Variant) -> Option<MaybeUninit<T>> {
        if self.host_tag_bytes == 0 {
            return None;
        }
        let (mut sample, tag) = (MaybeUninit::<T>::zeroed(), variant.discriminant.to_le_bytes());
        // SAFETY: the tag is at most 8 bytes, and lies within a `T`.
        unsafe { sample.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(tag.as_ptr(), self.host_tag_bytes) };
        Some(sample)
    }
}
