//! The adaptors that keep something between items.

use cl_macros::builtin;

use crate::ClType;
use crate::lang::mirror;

#[derive(Clone, Copy, ClType)]
pub struct Scan<I, S, F> {
    pub inner: I,
    pub state: S,
    pub step: F,
}

#[derive(Clone, Copy, ClType)]
pub struct MapWhile<I, F> {
    pub inner: I,
    pub change: F,
}

#[derive(Clone, Copy, ClType)]
pub struct Flatten<I, U> {
    pub inner: I,
    pub current: Option<U>,
    pub ended: bool,
}

#[derive(Clone, Copy, ClType)]
pub struct Fuse<I> {
    pub inner: I,
    pub ended: bool,
}

#[derive(Clone, Copy, ClType)]
pub struct Cycle<I> {
    pub inner: I,
    pub start: I,
}

#[derive(Clone, Copy, ClType)]
pub struct Peekable<I, T> {
    pub inner: I,
    pub peeked: Option<Option<T>>,
}

#[builtin]
impl<B, I: Iterator, S, F: FnMut(&mut S, I::Item) -> Option<B>> mirror::Iterator for Scan<I, S, F> {
    type Item = B;

    fn next(&mut self) -> Option<B> {
        let item = self.inner.next()?;
        (self.step)(&mut self.state, item)
    }
}

#[builtin]
impl<B, I: Iterator, F: FnMut(I::Item) -> Option<B>> mirror::Iterator for MapWhile<I, F> {
    type Item = B;

    fn next(&mut self) -> Option<B> {
        (self.change)(self.inner.next()?)
    }
}

#[builtin]
impl<I: Iterator<Item = C>, U: Iterator, C: IntoIterator<IntoIter = U>> mirror::Iterator for Flatten<I, U> {
    type Item = U::Item;

    fn next(&mut self) -> Option<U::Item> {
        while !self.ended {
            if let Some(current) = &mut self.current
                && let Some(item) = (*current).next()
            {
                return Some(item);
            }
            match self.inner.next() {
                Some(source) => self.current = Some(source.into_iter()),
                None => self.ended = true,
            }
        }
        None
    }
}

#[builtin]
impl<I: Iterator> mirror::Iterator for Fuse<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        let item = if self.ended { None } else { self.inner.next() };
        self.ended = item.is_none();
        item
    }
}

#[builtin]
impl<I: Iterator> mirror::Iterator for Cycle<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        if let Some(item) = self.inner.next() {
            return Some(item);
        }
        self.inner = self.start;
        self.inner.next()
    }
}

#[builtin]
impl<T, I: Iterator<Item = T>> mirror::Iterator for Peekable<I, T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        if let Some(peeked) = self.peeked.take() { peeked } else { self.inner.next() }
    }
}

#[builtin]
impl<T, I: Iterator<Item = T>> Peekable<I, T> {
    pub fn peek_mut(&mut self) -> Option<&mut T> {
        if self.peeked.is_none() {
            self.peeked = Some(self.inner.next());
        }
        self.peeked.as_mut()?.as_mut()
    }

    pub fn peek(&mut self) -> Option<&T> {
        Some(&*self.peek_mut()?)
    }

    pub fn next_if<F: FnOnce(&T) -> bool>(&mut self, test: F) -> Option<T> {
        if test(self.peek()?) { (*self).next() } else { None }
    }

    pub fn next_if_eq(&mut self, expected: &T) -> Option<T>
    where
        T: PartialEq,
    {
        if self.peek()? == expected { (*self).next() } else { None }
    }
}
