//! Marked impls of `Deref` and `DerefMut`. rustc calls them where no token says so, so the linker finds them in the type.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use super::ClType;
use crate::compiler::ir::{Function, Type, same_text};
use crate::compiler::witness::diverge;

/// Of a marked `Deref` impl: its method, and the text of the place that the method returns.
pub trait DerefCode {
    const CODE: (&'static Function, &'static str);
}

/// Of a marked `DerefMut` impl: the text of the place that it returns. A device calls `deref` for both.
pub trait DerefMutCode {
    const PLACE: &'static str;
}

/// The type of `self` in a `deref`. With a `T` there, the description of `T` would be made from itself.
pub struct WithoutDeref<T> {
    owner: PhantomData<T>,
}

// SAFETY: it exists only on a device, so no host memory is read by it.
unsafe impl<T: ClType> ClType for WithoutDeref<T> {
    const TYPE: &'static Type = T::WITHOUT_DEREF;
}

impl<T> Deref for WithoutDeref<T> {
    type Target = T;

    fn deref(&self) -> &T {
        diverge()
    }
}

/// Tells a derive what impls its type has. rustc takes an inherent constant where its bound holds, and else the trait's.
pub struct DerefProbe<T>(PhantomData<T>);

pub trait NoDeref {
    const SHARED: Option<(&'static Function, &'static str)> = None;
    const MUTABLE: Option<&'static str> = None;
    const HAS_DEREF_MUT: bool = false;
}

impl<T> NoDeref for DerefProbe<T> {}

impl<T: DerefCode> DerefProbe<T> {
    pub const SHARED: Option<(&'static Function, &'static str)> = Some(T::CODE);
}

impl<T: DerefMutCode> DerefProbe<T> {
    pub const MUTABLE: Option<&'static str> = Some(T::PLACE);
}

impl<T: DerefMut> DerefProbe<T> {
    pub const HAS_DEREF_MUT: bool = true;
}

/// The method of a `Deref` impl, unless the type has a `DerefMut` impl that may do something else.
pub const fn agreed_deref(
    shared: Option<(&'static Function, &'static str)>,
    mutable: Option<&'static str>,
    has_deref_mut: bool,
) -> Option<&'static Function> {
    match (shared, mutable) {
        (Some((function, place)), Some(other)) if same_text(place, other) => Some(function),
        (Some((function, _)), _) if !has_deref_mut => Some(function),
        _ => None,
    }
}
