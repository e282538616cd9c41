//! Reductions of a whole buffer that wait for the device and return the value.

use super::Over;
use crate::prelude::*;
use crate::{FloatElement, NumElement, Result};

macro_rules! to_host {
    ($($name:ident<$($generic:ident: $bound:ident),*>($($input:ident),*; $($rest:ident: $ty:ty),*) -> $result:ty;)*) => {$(
        #[doc = concat!("[`", stringify!($name), "`](super::", stringify!($name), "()) over the whole buffer.")]
        pub fn $name<$($generic: $bound),*>(queue: &Queue, $($input: &Buffer<T>,)* $($rest: $ty),*) -> Result<$result> {
            let mut out = queue.zeros(1)?;
            super::$name(queue, $($input,)* &mut out, Over::All, $($rest),*)?;
            Ok(queue.read(&out)?[0])
        }
    )*};
}

/// [`sum`](super::sum()) over the whole buffer.
pub fn sum<T: NumElement>(queue: &Queue, x: &Buffer<T>) -> Result<T::Wide> {
    let mut out = queue.zeros(1)?;
    super::converted_sum(queue, "sum", x, &mut out, Over::All)?;
    Ok(queue.read(&out)?[0])
}

to_host! {
    dot<T: NumElement>(x, y;) -> T::Wide;
    min<T: NumElement>(x;) -> T::Wide;
    max<T: NumElement>(x;) -> T::Wide;
    argmin<T: NumElement>(x;) -> usize;
    argmax<T: NumElement>(x;) -> usize;
    norm<T: FloatElement>(x;) -> T::Wide;
    mean<T: FloatElement>(x;) -> T::Wide;
    variance<T: FloatElement>(x; correction: usize) -> T::Wide;
    mean_variance<T: FloatElement>(x; correction: usize) -> [T::Wide; 2];
    reduce<T: Element>(x; identity: T, combine: impl Closure<Target: Fn(T, T) -> T>) -> T;
    map_reduce<T: Element, U: Element>(
        x; f: impl Closure<Target: Fn(T) -> U>, identity: U, combine: impl Closure<Target: Fn(U, U) -> U>
    ) -> U;
}
