//! The methods of `Option`, and those of `bool` that make one.

use cl_macros::builtin;

use super::convert::replace;
use super::iter::AtMostOne;
use super::mirror;
use super::result::Nothing;

#[builtin(extension)]
impl BoolMethods for bool {
    fn then<T, F: FnOnce() -> T>(self, make: F) -> Option<T> {
        if self { Some(make()) } else { None }
    }

    fn then_some<T>(self, value: T) -> Option<T> {
        if self { Some(value) } else { None }
    }
}

#[builtin(extension)]
impl<T> OptionMethods for Option<T> {
    /// How the macro spells the receiver of `expect`, whose text is no value.
    fn by_value(self) -> Option<T> {
        self
    }

    fn split_for_question_mark(self) -> Result<T, Nothing> {
        self.ok_or(Nothing)
    }

    fn ok_or<E>(self, error: E) -> Result<T, E> {
        if let Some(value) = self { Ok(value) } else { Err(error) }
    }

    fn ok_or_else<E, F: FnOnce() -> E>(self, make: F) -> Result<T, E> {
        if let Some(value) = self { Ok(value) } else { Err(make()) }
    }

    fn is_some(&self) -> bool {
        matches!(self, Some(_))
    }

    fn is_none(&self) -> bool {
        matches!(self, None)
    }

    fn is_some_and<F: FnOnce(T) -> bool>(self, test: F) -> bool {
        self.map_or(false, test)
    }

    fn is_none_or<F: FnOnce(T) -> bool>(self, test: F) -> bool {
        self.map_or(true, test)
    }

    fn as_ref(&self) -> Option<&T> {
        if let Some(value) = self { Some(value) } else { None }
    }

    fn as_mut(&mut self) -> Option<&mut T> {
        if let Some(value) = self { Some(value) } else { None }
    }

    fn unwrap(self) -> T {
        let Some(value) = self else { panic!("called `Option::unwrap()` on a `None` value") };
        value
    }

    fn unwrap_or(self, default: T) -> T {
        if let Some(value) = self { value } else { default }
    }

    fn unwrap_or_else<F: FnOnce() -> T>(self, make: F) -> T {
        if let Some(value) = self { value } else { make() }
    }

    fn unwrap_or_default(self) -> T
    where
        T: mirror::Default,
    {
        if let Some(value) = self { value } else { T::default() }
    }

    fn map<U, F: FnOnce(T) -> U>(self, change: F) -> Option<U> {
        Some(change(self?))
    }

    fn map_or<U, F: FnOnce(T) -> U>(self, default: U, change: F) -> U {
        if let Some(value) = self { change(value) } else { default }
    }

    fn map_or_else<U, D: FnOnce() -> U, F: FnOnce(T) -> U>(self, make: D, change: F) -> U {
        if let Some(value) = self { change(value) } else { make() }
    }

    fn and<U>(self, other: Option<U>) -> Option<U> {
        self?;
        other
    }

    fn and_then<U, F: FnOnce(T) -> Option<U>>(self, next: F) -> Option<U> {
        next(self?)
    }

    fn filter<F: FnOnce(&T) -> bool>(self, test: F) -> Option<T> {
        let value = self?;
        test(&value).then_some(value)
    }

    fn or(self, other: Option<T>) -> Option<T> {
        if self.is_some() { self } else { other }
    }

    fn or_else<F: FnOnce() -> Option<T>>(self, make: F) -> Option<T> {
        if self.is_some() { self } else { make() }
    }

    fn xor(self, other: Option<T>) -> Option<T> {
        if self.is_some() && other.is_some() { None } else { self.or(other) }
    }

    fn zip<U>(self, other: Option<U>) -> Option<(T, U)> {
        Some((self?, other?))
    }

    fn take(&mut self) -> Option<T> {
        replace(self, None)
    }

    fn replace(&mut self, value: T) -> Option<T> {
        replace(self, Some(value))
    }

    fn get_or_insert(&mut self, value: T) -> &mut T {
        *self = (*self).or(Some(value));
        self.as_mut().unwrap()
    }

    fn get_or_insert_with<F: FnOnce() -> T>(&mut self, make: F) -> &mut T {
        *self = Some((*self).unwrap_or_else(make));
        self.as_mut().unwrap()
    }

    fn get_or_insert_default(&mut self) -> &mut T
    where
        T: mirror::Default,
    {
        self.insert((*self).unwrap_or_default())
    }

    fn take_if<F: FnOnce(&mut T) -> bool>(&mut self, test: F) -> Option<T> {
        if test(self.as_mut()?) { self.take() } else { None }
    }

    fn inspect<F: FnOnce(&T)>(self, visit: F) -> Option<T> {
        visit(self.as_ref()?);
        self
    }

    fn iter(&self) -> AtMostOne<&T> {
        self.as_ref().into_iter()
    }

    fn iter_mut(&mut self) -> AtMostOne<&mut T> {
        self.as_mut().into_iter()
    }

    fn insert(&mut self, value: T) -> &mut T {
        *self = Some(value);
        self.as_mut().unwrap()
    }
}

#[builtin(extension)]
impl<T> NestedOptionMethods for Option<Option<T>> {
    fn flatten(self) -> Option<T> {
        self?
    }
}

#[builtin(extension)]
impl<T, E> OptionOfResultMethods for Option<Result<T, E>> {
    fn transpose(self) -> Result<Option<T>, E> {
        if let Some(result) = self { result.map(Some) } else { Ok(None) }
    }
}

macro_rules! of_references {
    ($($name:ident $reference:ty;)*) => {$(
        #[builtin(extension)]
        impl<'a, T: Copy + 'a> $name for Option<$reference> {
            fn copied(self) -> Option<T> {
                Some(*self?)
            }

            fn cloned(self) -> Option<T> {
                Some(*self?)
            }
        }
    )*};
}
of_references!(OptionRefMethods &'a T; OptionMutMethods &'a mut T;);
