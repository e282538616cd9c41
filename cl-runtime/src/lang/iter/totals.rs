//! `sum` and `product`.

use cl_macros::builtin;

use super::walk::Folding;
use crate::lang::mirror;
use crate::{ClType, Num};

/// The values of an iterator's `Result`s. It ends at an error, which it leaves in `error`.
#[derive(ClType)]
struct UntilError<'a, I, E> {
    inner: I,
    error: &'a mut Option<E>,
}

#[builtin]
impl<T, E, I: Iterator<Item = Result<T, E>>> mirror::Iterator for UntilError<'_, I, E> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        match self.inner.next()? {
            Ok(value) => Some(value),
            Err(error) => {
                *self.error = Some(error);
                None
            }
        }
    }
}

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

        #[builtin]
        impl<U, E, T: mirror::$name<U>> mirror::$name<Result<U, E>> for Result<T, E> {
            fn $method<I: Iterator<Item = Result<U, E>>>(items: I) -> Self {
                let mut error = None;
                let total = T::$method(UntilError { inner: items, error: &mut error });
                if let Some(error) = error { Err(error) } else { Ok(total) }
            }
        }

        #[builtin]
        impl<U, T: mirror::$name<U>> mirror::$name<Option<U>> for Option<T> {
            fn $method<I: Iterator<Item = Option<U>>>(items: I) -> Self {
                items.map(|item| item.ok_or(())).$method::<Result<T, ()>>().ok()
            }
        }
    )*};
}

totals! {
    Sum sum from EMPTY_SUM by +;
    Product product from ONE by *;
}
