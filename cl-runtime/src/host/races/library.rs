//! Hooks for the standard library's methods. The macro knows those by name only, so each hook is an inherent method
//! for the types that it means, and does nothing through [`Otherwise`] for a user's type with a method of that name.

use std::marker::PhantomData;
use std::panic::Location;

use super::hooks::{Receiver, read_through, receiver_at};
use super::{Site, Use, access, is_checking, note};

/// A receiver that may be a slice.
pub struct Probe<'a, T: ?Sized>(pub &'a T);

/// A receiver that may hold or yield references.
pub struct Holder<T>(pub T);

pub trait Otherwise: Sized {
    type Inner;

    fn inner(self) -> Self::Inner;

    fn extent(self) -> NoSlice {
        NoSlice
    }

    fn referent_size(self) -> usize {
        0
    }

    fn into_receiver(self, _: &mut Option<Receiver>, _: &'static str) -> Self::Inner {
        self.inner()
    }

    fn copied_content(self) -> Self::Inner {
        self.inner()
    }

    fn copied_items(self) -> Self::Inner {
        self.inner()
    }

    fn used_items(self) -> Self::Inner {
        self.inner()
    }
}

impl<T: ?Sized> Otherwise for Probe<'_, T> {
    type Inner = ();

    fn inner(self) {}
}

impl<T> Otherwise for Holder<T> {
    type Inner = T;

    fn inner(self) -> T {
        self.0
    }
}

macro_rules! references {
    ($($reference:ty),*) => {$(
        impl<'a, T> Probe<'_, $reference> {
            pub fn referent_size(self) -> usize {
                size_of::<T>()
            }
        }

        impl<'a, T> Holder<$reference> {
            #[track_caller]
            pub fn into_receiver(self, noted: &mut Option<Receiver>, method: &'static str) -> $reference {
                *noted = receiver_at(&raw const *self.0, method);
                self.0
            }
        }
    )*};
}
references!(&'a T, &'a mut T);

/// Where a slice is.
pub struct Extent<T> {
    start: usize,
    len: usize,
    element: PhantomData<T>,
}

#[derive(Clone, Copy)]
pub struct NoSlice;

macro_rules! slices {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        impl<T, $($generics)*> Probe<'_, $ty> {
            pub fn extent(self) -> Extent<T> {
                Extent { start: self.0.as_ptr().addr(), len: self.0.len(), element: PhantomData }
            }
        }
    )*};
}

slices! {
    [] [T]; [] &[T]; [] &mut [T]; [] &mut &mut [T];
    [const N: usize] [T; N]; [const N: usize] &[T; N]; [const N: usize] &mut [T; N];
}

impl<T> Copy for Extent<T> {}

impl<T> Clone for Extent<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Extent<T> {
    #[track_caller]
    fn note(self, first: usize, count: usize, usage: Use) {
        if is_checking() && first < self.len {
            access(self.start + first * size_of::<T>(), count * size_of::<T>(), usage, Location::caller());
        }
    }

    #[track_caller]
    pub fn overwritten<R>(self, result: R) -> R {
        self.note(0, self.len, Use::Write);
        result
    }

    /// A search that succeeds may have ended at its first element.
    #[track_caller]
    pub fn searched(self, found: bool) -> bool {
        self.note(0, if found { 1 } else { self.len }, Use::Read);
        found
    }

    pub fn untouched<R>(self, result: R) -> R {
        result
    }

    #[track_caller]
    pub fn swapped(self, index: usize) -> usize {
        self.note(index, 1, Use::Write);
        index
    }

    #[track_caller]
    pub fn source(self, source: &[T]) -> &[T] {
        note(source, Use::Read);
        source
    }
}

macro_rules! identities {
    ($($name:ident)*) => {
        impl NoSlice {
            $(pub fn $name<T>(self, value: T) -> T {
                value
            })*
        }
    };
}
identities!(overwritten searched untouched swapped source);

impl<'a, T> Holder<Option<&'a T>> {
    #[track_caller]
    pub fn copied_content(self) -> Option<&'a T> {
        if let Some(content) = self.0 {
            note(content, Use::Read);
        }
        self.0
    }
}

impl<'a, T: 'a, I: Iterator<Item = &'a T>> Holder<I> {
    #[track_caller]
    pub fn copied_items(self) -> Watched<I> {
        let read = |item: &&T, site| access(std::ptr::from_ref(*item).addr(), size_of::<T>(), Use::Read, site);
        Watched { items: self.0, read, site: Location::caller() }
    }
}

impl<I: Iterator> Holder<I> {
    #[track_caller]
    pub fn used_items(self) -> Watched<I> {
        Watched { items: self.0, read: read_through, site: Location::caller() }
    }
}

/// Notes a read of each item that it yields, and of none that it skips.
pub struct Watched<I: Iterator> {
    items: I,
    read: fn(&I::Item, Site),
    site: Site,
}

impl<I: Iterator> Watched<I> {
    fn yielded(&self, item: Option<I::Item>) -> Option<I::Item> {
        item.inspect(|item| {
            if is_checking() {
                (self.read)(item, self.site);
            }
        })
    }
}

impl<I: Iterator + Clone> Clone for Watched<I> {
    fn clone(&self) -> Self {
        Self { items: self.items.clone(), ..*self }
    }
}

impl<I: Iterator> Iterator for Watched<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        let item = self.items.next();
        self.yielded(item)
    }

    fn nth(&mut self, skipped: usize) -> Option<I::Item> {
        let item = self.items.nth(skipped);
        self.yielded(item)
    }

    fn last(mut self) -> Option<I::Item> {
        let item = self.items.by_ref().last();
        self.yielded(item)
    }

    fn count(self) -> usize {
        self.items.count()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.items.size_hint()
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Watched<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        let item = self.items.next_back();
        self.yielded(item)
    }

    fn nth_back(&mut self, skipped: usize) -> Option<I::Item> {
        let item = self.items.nth_back(skipped);
        self.yielded(item)
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Watched<I> {}
