//! The types that a device can hold.

use std::cmp::Ordering;
use std::mem::offset_of;

use crate::compiler::ir::{ClType, Field, Type, Variant, VariantSample, offset_of_content, zeros};

// SAFETY: it has no size.
unsafe impl ClType for () {
    const TYPE: &'static Type = Type::UNIT;
}

// SAFETY: a reference is refused wherever host and device share memory.
unsafe impl<T: ClType + ?Sized> ClType for &T {
    const TYPE: &'static Type = T::REFERENCE;
    const CLONE_IS_A_COPY: () = T::CLONE_OF_REFERENCE_IS_A_COPY;
}

// SAFETY: as for `&T`.
unsafe impl<T: ClType + ?Sized> ClType for &mut T {
    const TYPE: &'static Type = &Type::reference(T::TYPE, true);
}

// SAFETY: it is its elements, with no padding.
unsafe impl<T: ClType> ClType for [T] {
    const TYPE: &'static Type = &Type::slice(T::TYPE);
}

// SAFETY: as for `[T]`.
unsafe impl<T: ClType, const N: usize> ClType for [T; N] {
    const TYPE: &'static Type = &Type::array(T::TYPE, N);
    const CLONE_IS_A_COPY: () = T::CLONE_IS_A_COPY;
}

// SAFETY: it has no size.
unsafe impl<T: ?Sized> ClType for std::marker::PhantomData<T> {
    const TYPE: &'static Type = Type::UNIT;
}

// SAFETY: an enum with data never crosses to a device as its bytes.
unsafe impl<T: ClType> ClType for Option<T> {
    const TYPE: &'static Type = &Type::enumeration(
        "Option",
        size_of::<Self>(),
        const {
            &[
                Variant { name: "None", discriminant: 0, fields: &[] },
                Variant {
                    name: "Some",
                    discriminant: 1,
                    fields: &[Field { name: "_0", ty: T::TYPE, offset: offset_of_content!(Some(T)) }],
                },
            ]
        },
    )
    .with_host_tag::<Self>()
    .with_host_none::<T>();
    const CLONE_IS_A_COPY: () = T::CLONE_IS_A_COPY;
}

// SAFETY: as for `Option`.
unsafe impl<T: ClType, E: ClType> ClType for Result<T, E> {
    const TYPE: &'static Type = &Type::enumeration(
        "Result",
        size_of::<Self>(),
        const {
            &[
                Variant {
                    name: "Ok",
                    discriminant: 0,
                    fields: &[Field { name: "_0", ty: T::TYPE, offset: offset_of_content!(Ok(T)) }],
                },
                Variant {
                    name: "Err",
                    discriminant: 1,
                    fields: &[Field { name: "_0", ty: E::TYPE, offset: offset_of_content!(Err(E)) }],
                },
            ]
        },
    )
    .with_host_tag::<Self>();
    const SAMPLES: &'static [VariantSample] = &[
        if T::TYPE.can_be_zeros() { VariantSample::of(Self::Ok(zeros())) } else { VariantSample::NONE },
        if E::TYPE.can_be_zeros() { VariantSample::of(Self::Err(zeros())) } else { VariantSample::NONE },
    ];
    const CLONE_IS_A_COPY: () = {
        let ((), ()) = (T::CLONE_IS_A_COPY, E::CLONE_IS_A_COPY);
    };
}

// SAFETY: it is an `i8` with these values.
unsafe impl ClType for Ordering {
    const TYPE: &'static Type = &Type::enumeration(
        "Ordering",
        1,
        &[
            Variant { name: "Less", discriminant: -1, fields: &[] },
            Variant { name: "Equal", discriminant: 0, fields: &[] },
            Variant { name: "Greater", discriminant: 1, fields: &[] },
        ],
    );
}

macro_rules! tuples {
    ([$($part:ident $position:tt)*] $next:ident $next_position:tt $($rest:tt)*) => {
        tuples!(@one $($part $position)* $next $next_position);
        tuples!([$($part $position)* $next $next_position] $($rest)*);
    };
    ([$($done:tt)*]) => {};
    (@one $($part:ident $position:tt)*) => {
        // SAFETY: the size and the offsets are rustc's.
        unsafe impl<$($part: ClType),*> ClType for ($($part,)*) {
            const TYPE: &'static Type = &Type::structure(
                "tuple",
                size_of::<Self>(),
                const { &[$(Field { name: concat!("_", $position), ty: $part::TYPE, offset: offset_of!(Self, $position) }),*] },
            );
            const CLONE_IS_A_COPY: () = { $(let () = $part::CLONE_IS_A_COPY;)* };
        }
    };
}
tuples!([] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11 M 12 N 13 O 14 P 15);

/// The `len` that a reference to a `T` carries.
pub const fn carried_len<T: ClType + ?Sized>() -> usize {
    if let Some(len) = T::TYPE.fixed_len() { len } else { 1 }
}
