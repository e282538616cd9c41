//! Reductions of a whole buffer that wait for the device and return the value.

use super::Over;
use crate::Result;
use crate::prelude::*;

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

to_host! {
    sum<T: Num>(x;) -> T;
    dot<T: Num>(x, y;) -> T;
    min<T: Num>(x;) -> T;
    max<T: Num>(x;) -> T;
    argmin<T: Num>(x;) -> usize;
    argmax<T: Num>(x;) -> usize;
    norm<T: Float>(x;) -> T;
    mean<T: Float>(x;) -> T;
    variance<T: Float>(x; correction: usize) -> T;
    mean_variance<T: Float>(x; correction: usize) -> [T; 2];
    reduce<T: Element>(x; identity: T, combine: impl Closure<Target: Fn(T, T) -> T>) -> T;
    map_reduce<T: Element, U: Element>(
        x; f: impl Closure<Target: Fn(T) -> U>, identity: U, combine: impl Closure<Target: Fn(U, U) -> U>
    ) -> U;
}
