//! The methods of `Result`, and `?`.

use cl_macros::builtin;

use super::mirror;
use crate::ClType;

/// What `?` takes out of a `None`, and out of an `Err`.
#[derive(Clone, Copy, ClType)]
pub struct Nothing;

#[derive(Clone, Copy, ClType)]
pub struct Failure<E>(pub E);

/// Makes a function's result of what `?` has taken out.
#[builtin]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot return `{Self}` from this `?`",
    note = "if the error is converted, put `#[cl_fn]` on its `From` impl"
)]
pub trait FromResidual<R>: ClType + Sized {
    fn from_residual(residual: R) -> Self;
}

#[builtin]
impl<T> FromResidual<Nothing> for Option<T> {
    fn from_residual(_: Nothing) -> Self {
        None
    }
}

#[builtin]
impl<T, E, F: mirror::From<E>> FromResidual<Failure<E>> for Result<T, F> {
    fn from_residual(failure: Failure<E>) -> Self {
        Err(F::from(failure.0))
    }
}

/// What a closure of `try_fold` returns.
#[builtin]
#[diagnostic::on_unimplemented(message = "a kernel can stop a fold with an `Option` or a `Result`, not with `{Self}`")]
pub trait Try: ClType + Sized {
    type Output;

    fn from_output(output: Self::Output) -> Self;
    fn output(self) -> Option<Self::Output>;
}

#[builtin]
impl<T> Try for Option<T> {
    type Output = T;

    fn from_output(output: T) -> Self {
        Some(output)
    }

    fn output(self) -> Option<T> {
        self
    }
}

#[builtin]
impl<T, E> Try for Result<T, E> {
    type Output = T;

    fn from_output(output: T) -> Self {
        Ok(output)
    }

    fn output(self) -> Option<T> {
        self.ok()
    }
}

#[builtin(extension)]
impl<T, E> ResultMethods for Result<T, E> {
    /// How the macro spells the receiver of `expect`.
    fn by_value(self) -> Option<T> {
        self.ok()
    }

    fn split_for_question_mark(self) -> Result<T, Failure<E>> {
        self.map_err(Failure)
    }

    fn is_ok(&self) -> bool {
        matches!(self, Ok(_))
    }

    fn is_err(&self) -> bool {
        matches!(self, Err(_))
    }

    fn is_ok_and<F: FnOnce(T) -> bool>(self, test: F) -> bool {
        self.ok().is_some_and(test)
    }

    fn is_err_and<F: FnOnce(E) -> bool>(self, test: F) -> bool {
        self.err().is_some_and(test)
    }

    fn ok(self) -> Option<T> {
        if let Ok(value) = self { Some(value) } else { None }
    }

    fn err(self) -> Option<E> {
        if let Err(error) = self { Some(error) } else { None }
    }

    fn as_ref(&self) -> Result<&T, &E> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(error),
        }
    }

    fn as_mut(&mut self) -> Result<&mut T, &mut E> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(error),
        }
    }

    fn unwrap(self) -> T {
        self.expect("called `Result::unwrap()` on an `Err` value")
    }

    fn unwrap_err(self) -> E {
        self.err().expect("called `Result::unwrap_err()` on an `Ok` value")
    }

    fn unwrap_or(self, default: T) -> T {
        self.ok().unwrap_or(default)
    }

    fn unwrap_or_else<F: FnOnce(E) -> T>(self, make: F) -> T {
        match self {
            Ok(value) => value,
            Err(error) => make(error),
        }
    }

    fn unwrap_or_default(self) -> T
    where
        T: mirror::Default,
    {
        self.ok().unwrap_or_default()
    }

    fn map<U, F: FnOnce(T) -> U>(self, change: F) -> Result<U, E> {
        match self {
            Ok(value) => Ok(change(value)),
            Err(error) => Err(error),
        }
    }

    fn map_err<G, F: FnOnce(E) -> G>(self, change: F) -> Result<T, G> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(change(error)),
        }
    }

    fn map_or<U, F: FnOnce(T) -> U>(self, default: U, change: F) -> U {
        self.ok().map_or(default, change)
    }

    fn map_or_else<U, D: FnOnce(E) -> U, F: FnOnce(T) -> U>(self, make: D, change: F) -> U {
        self.map(change).unwrap_or_else(make)
    }

    fn inspect<F: FnOnce(&T)>(self, visit: F) -> Result<T, E> {
        self.ok().inspect(visit);
        self
    }

    fn inspect_err<F: FnOnce(&E)>(self, visit: F) -> Result<T, E> {
        self.err().inspect(visit);
        self
    }

    fn and<U>(self, other: Result<U, E>) -> Result<U, E> {
        if let Err(error) = self { Err(error) } else { other }
    }

    fn and_then<U, F: FnOnce(T) -> Result<U, E>>(self, next: F) -> Result<U, E> {
        match self {
            Ok(value) => next(value),
            Err(error) => Err(error),
        }
    }

    fn or<G>(self, other: Result<T, G>) -> Result<T, G> {
        if let Ok(value) = self { Ok(value) } else { other }
    }

    fn or_else<G, F: FnOnce(E) -> Result<T, G>>(self, next: F) -> Result<T, G> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => next(error),
        }
    }
}

#[builtin]
impl<T: PartialEq, E: PartialEq> PartialEq for Result<T, E> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Ok(left), Ok(right)) => left.eq(right),
            (Err(left), Err(right)) => left.eq(right),
            _ => false,
        }
    }
}
