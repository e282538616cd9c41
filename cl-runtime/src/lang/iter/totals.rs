//! `sum` and `product`.

use cl_macros::builtin;

use super::walk::Folding;
use crate::Num;
use crate::lang::mirror;

macro_rules! totals {
    ($($name:ident $method:ident from $empty:ident by $operator:tt;)*) => {$(
        #[builtin]
        #[diagnostic::on_unimplemented(message = "a kernel cannot total `{A}` as `{Self}`", label = "use `fold`")]
        pub trait $name<A = Self>: crate::ClType + Sized {
            fn $method<I: Iterator<Item = A>>(items: I) -> Self;
        }

        #[builtin]
        impl<T: Num> mirror::$name<T> for T {
            fn $method<I: Iterator<Item = T>>(items: I) -> T {
                let mut total = T::$empty;
                for item in (Folding { inner: items }) {
                    total = total $operator item;
                }
                total
            }
        }

        #[builtin]
        impl<'a, T: Num> mirror::$name<&'a T> for T {
            fn $method<I: Iterator<Item = &'a T>>(items: I) -> T {
                items.copied().$method()
            }
        }
    )*};
}

totals! {
    Sum sum from EMPTY_SUM by +;
    Product product from ONE by *;
}
