//! Ranges as values. One written in a `for` or an index is not among them: the macro turns that into C itself.

use std::mem::offset_of;
use std::ops::{Range, RangeFrom, RangeFull, RangeTo, RangeToInclusive};

use cl_macros::builtin;

use super::arithmetic::checks_overflow;
use super::mirror;
use super::number::Integer;
use crate::ClType;
use crate::compiler::ir::{Field, Type};

/// `a..=b`. The standard library's has private fields.
#[derive(Clone, Copy, ClType)]
pub struct RangeInclusive<T> {
    pub start: T,
    pub end: T,
    pub exhausted: bool,
}

macro_rules! ranges {
    ($($name:ident { $($field:ident)* })*) => {$(
        // SAFETY: the size and the offsets are rustc's.
        unsafe impl<T: ClType> ClType for $name<T> {
            const TYPE: &'static Type = &Type::structure(
                stringify!($name),
                size_of::<Self>(),
                const { &[$(Field { name: stringify!($field), ty: T::TYPE, offset: offset_of!(Self, $field) }),*] },
            );
            const CLONE_IS_A_COPY: () = T::CLONE_IS_A_COPY;
        }
    )*};
}
ranges!(Range { start end } RangeFrom { start } RangeTo { end } RangeToInclusive { end });

// SAFETY: it has no size.
unsafe impl ClType for RangeFull {
    const TYPE: &'static Type = Type::UNIT;
}

#[builtin(extension)]
impl<T: PartialOrd> RangeMethods for Range<T> {
    fn contains(&self, value: &T) -> bool {
        self.start <= *value && *value < self.end
    }

    fn is_empty(&self) -> bool {
        !(self.start < self.end)
    }
}

#[builtin(extension)]
impl<T: PartialOrd> RangeInclusiveMethods for RangeInclusive<T> {
    fn contains(&self, value: &T) -> bool {
        !self.exhausted && self.start <= *value && *value <= self.end
    }

    fn is_empty(&self) -> bool {
        self.exhausted || !(self.start <= self.end)
    }

    fn start(&self) -> &T {
        &self.start
    }

    fn end(&self) -> &T {
        &self.end
    }

    fn into_inner(self) -> (T, T) {
        (self.start, self.end)
    }
}

/// Whether `start + steps < end`, given `start <= end`.
#[builtin]
fn has_room<T: Integer>(start: T, steps: usize, end: T) -> bool {
    let distance = end.wrapping_sub(start).cast::<T::Bits>();
    if T::IS_WIDE { steps.cast::<T::Bits>() < distance } else { steps < distance.cast() }
}

#[builtin]
impl<T: Integer> mirror::Iterator for Range<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        let value = self.start;
        if value >= self.end {
            return None;
        }
        self.start = value.wrapping_add(T::ONE);
        Some(value)
    }

    fn nth(&mut self, skipped: usize) -> Option<T> {
        if self.start < self.end {
            self.start = if has_room(self.start, skipped, self.end) {
                self.start.wrapping_add(skipped.cast())
            } else {
                self.end
            };
        }
        self.next()
    }

    fn known_len(&self, _: bool) -> Option<usize> {
        (!T::IS_WIDE).then_some((*self).len())
    }

    fn item_at(&mut self, at: usize) -> T {
        self.start.wrapping_add(at.cast())
    }
}

#[builtin]
impl<T: Integer> mirror::DoubleEndedIterator for Range<T> {
    fn next_back(&mut self) -> Option<T> {
        if self.start >= self.end {
            return None;
        }
        self.end = self.end.wrapping_sub(T::ONE);
        Some(self.end)
    }
}

#[builtin]
impl<T: Integer> mirror::ExactSizeIterator for Range<T> {
    fn len(&self) -> usize {
        if self.start < self.end { self.end.wrapping_sub(self.start).cast::<T::Bits>().cast() } else { 0 }
    }
}

#[builtin]
impl<T: Integer> mirror::Iterator for RangeInclusive<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        if self.is_empty() {
            return None;
        }
        let value = self.start;
        if value < self.end {
            self.start = value.wrapping_add(T::ONE);
        } else {
            self.exhausted = true;
        }
        Some(value)
    }

    fn nth(&mut self, skipped: usize) -> Option<T> {
        if skipped > 0 && !self.is_empty() {
            self.exhausted = !has_room(self.start, skipped.wrapping_sub(1), self.end);
            self.start = if self.exhausted { self.end } else { self.start.wrapping_add(skipped.cast()) };
        }
        self.next()
    }

    /// A range of all 2^64 numbers counts one too few, which no loop from its start lives to see. So its items must be
    /// taken in order.
    fn has_effects(&self) -> bool {
        self.end.wrapping_sub(self.start).cast::<T::Bits>().cast::<usize>() == usize::MAX
    }

    fn known_len(&self, _: bool) -> Option<usize> {
        let distance = self.end.wrapping_sub(self.start).cast::<T::Bits>().cast::<usize>();
        (!T::IS_WIDE).then_some(if self.is_empty() { 0 } else { distance.saturating_add(1) })
    }

    fn item_at(&mut self, at: usize) -> T {
        self.start.wrapping_add(at.cast())
    }
}

#[builtin]
impl<T: Integer> mirror::DoubleEndedIterator for RangeInclusive<T> {
    fn next_back(&mut self) -> Option<T> {
        if self.is_empty() {
            return None;
        }
        let value = self.end;
        if self.start < value {
            self.end = value.wrapping_sub(T::ONE);
        } else {
            self.exhausted = true;
        }
        Some(value)
    }
}

#[builtin]
impl<T: Integer> mirror::ExactSizeIterator for RangeInclusive<T> {
    fn len(&self) -> usize {
        if self.is_empty() { 0 } else { self.end.abs_diff(self.start).cast::<usize>() + 1 }
    }
}

#[builtin]
impl<T: Integer> mirror::Iterator for RangeFrom<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        let value = self.start;
        self.start = value + T::ONE;
        Some(value)
    }

    fn nth(&mut self, skipped: usize) -> Option<T> {
        assert!(!checks_overflow() || has_room(self.start, skipped, T::MAX), "attempt to add with overflow");
        self.start = self.start.wrapping_add(skipped.cast());
        self.next()
    }
}
