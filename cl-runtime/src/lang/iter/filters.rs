//! The adaptors whose length depends on their items.

use cl_macros::builtin;

use crate::ClType;
use crate::lang::mirror;

#[derive(Clone, Copy, ClType)]
pub struct Filter<I, F> {
    pub inner: I,
    pub test: F,
}

#[derive(Clone, Copy, ClType)]
pub struct FilterMap<I, F> {
    pub inner: I,
    pub change: F,
}

#[derive(Clone, Copy, ClType)]
pub struct FlatMap<I, F, U> {
    pub inner: I,
    pub expand: F,
    pub current: Option<U>,
    pub ended: bool,
}

#[derive(Clone, Copy, ClType)]
pub struct TakeWhile<I, F> {
    pub inner: I,
    pub test: F,
    pub ended: bool,
}

#[derive(Clone, Copy, ClType)]
pub struct SkipWhile<I, F> {
    pub inner: I,
    pub test: F,
    pub started: bool,
}

/// A closure is called where it lies, since it may have state.
macro_rules! from_either_end {
    ($($name:ident $next:ident $($item:ident)?;)*) => {$(
        #[builtin]
        impl<I: $name, F: FnMut(&I::Item) -> bool> mirror::$name for Filter<I, F> {
            $(type $item = I::Item;)?

            fn $next(&mut self) -> Option<I::Item> {
                while let Some(item) = self.inner.$next() {
                    if (self.test)(&item) {
                        return Some(item);
                    }
                }
                None
            }
        }

        #[builtin]
        impl<B, I: $name, F: FnMut(I::Item) -> Option<B>> mirror::$name for FilterMap<I, F> {
            $(type $item = B;)?

            fn $next(&mut self) -> Option<B> {
                while let Some(item) = self.inner.$next() {
                    if let Some(kept) = (self.change)(item) {
                        return Some(kept);
                    }
                }
                None
            }
        }
    )*};
}
from_either_end!(Iterator next Item; DoubleEndedIterator next_back;);

#[builtin]
impl<I: Iterator, U: Iterator, C: IntoIterator<IntoIter = U>, F: FnMut(I::Item) -> C> mirror::Iterator
    for FlatMap<I, F, U>
{
    type Item = U::Item;

    fn next(&mut self) -> Option<U::Item> {
        while !self.ended {
            if let Some(current) = &mut self.current
                && let Some(item) = (*current).next()
            {
                return Some(item);
            }
            match self.inner.next() {
                Some(source) => self.current = Some((self.expand)(source).into_iter()),
                None => self.ended = true,
            }
        }
        None
    }
}

#[builtin]
impl<I: Iterator, F: FnMut(&I::Item) -> bool> mirror::Iterator for TakeWhile<I, F> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        if self.ended {
            return None;
        }
        let item = self.inner.next()?;
        self.ended = !(self.test)(&item);
        (!self.ended).then_some(item)
    }
}

#[builtin]
impl<I: Iterator, F: FnMut(&I::Item) -> bool> mirror::Iterator for SkipWhile<I, F> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        while let Some(item) = self.inner.next() {
            self.started = self.started || !(self.test)(&item);
            if self.started {
                return Some(item);
            }
        }
        None
    }
}
