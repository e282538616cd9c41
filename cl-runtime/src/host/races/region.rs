//! A buffer or a piece of local memory, and its shadow.

use std::ops::Range;

use super::{Clock, Fences, MOST_SITES, Use};
use crate::Element;
use crate::compiler::ir::{Kind, Type};

/// A stamp and the number of a site. 0 is no access.
#[derive(Clone, Copy)]
pub struct Record(u64);

/// An earlier access that the present one races with.
pub(super) struct Clash {
    pub offset: usize,
    pub usage: Use,
    pub record: Record,
}

pub(crate) struct Region {
    name: &'static str,
    start: usize,
    bytes: usize,
    /// Of a buffer's elements, or of all the local memory.
    ty: &'static Type,
    is_buffer: bool,
    /// Each record covers `1 << shift` bytes.
    shift: u32,
    /// Each is empty until it is needed, and as [`KINDS`] says.
    shadows: [Vec<u64>; 5],
}

/// Reads and atomics keep the first access that is not in order with the latest. Where a subgroup operation lets
/// that work-item run again before the barrier, it takes a second record to show that another has been there too.
const KINDS: [Use; 5] = [Use::Write, Use::Read, Use::Read, Use::Atomic, Use::Atomic];

impl Record {
    #[inline]
    pub fn new(stamp: u64, site: usize) -> Self {
        Self(stamp * MOST_SITES as u64 + site as u64)
    }

    #[inline]
    pub fn stamp(self) -> u64 {
        self.0 / MOST_SITES as u64
    }

    pub fn site(self) -> usize {
        self.0 as usize % MOST_SITES
    }
}

impl Region {
    pub fn buffer<T: Element>(name: &'static str, elements: &[T]) -> Self {
        let (start, bytes, shift) = (elements.as_ptr().addr(), size_of_val(elements), align_of::<T>().ilog2());
        Self { name, start, bytes, ty: T::TYPE, is_buffer: true, shift, shadows: Default::default() }
    }

    pub fn local<T: Element>(name: &'static str, memory: &T) -> Self {
        Self { is_buffer: false, ..Self::buffer(name, std::slice::from_ref(memory)) }
    }

    pub fn addresses(&self) -> Range<usize> {
        self.start..self.start + self.bytes
    }

    #[inline]
    pub fn contains(&self, address: usize) -> bool {
        address.wrapping_sub(self.start) < self.bytes
    }

    /// The cell that is exactly these bytes.
    #[inline]
    pub fn whole_cell(&self, address: usize, bytes: usize) -> Option<usize> {
        let offset = address - self.start;
        (bytes == 1 << self.shift && offset & (bytes - 1) == 0).then_some(offset >> self.shift)
    }

    #[inline]
    pub fn is_written_at(&self, cell: usize, stamp: u64) -> bool {
        self.shadows[0].get(cell).is_some_and(|&record| Record(record).stamp() == stamp)
    }

    pub(super) fn access(
        &mut self,
        address: usize,
        bytes: usize,
        usage: Use,
        record: Record,
        clock: &Clock,
        fences: &Fences,
    ) -> Option<Clash> {
        let offset = address - self.start;
        if (offset | bytes).trailing_zeros() < self.shift {
            self.refine((offset | bytes).trailing_zeros());
        }
        for cell in offset >> self.shift..(offset + bytes) >> self.shift {
            if let Some(kind) = self.clash(cell, usage, |stamp| clock.races_with(stamp) && !fences.order(stamp, clock))
            {
                let record = Record(self.shadows[kind][cell]);
                return Some(Clash { offset: cell << self.shift, usage: KINDS[kind], record });
            }
            if let Err(kind) = self.keep(cell, usage, record, clock) {
                assert!(self.shadows[kind].is_empty(), "an access runs past the end of `{}`", self.name);
                self.shadows[kind] = vec![0; self.bytes >> self.shift];
                self.shadows[kind][cell] = record.0;
            }
        }
        None
    }

    /// The first shadow that has a racing access.
    #[inline(always)]
    pub(super) fn clash(&self, cell: usize, usage: Use, races: impl Fn(u64) -> bool) -> Option<usize> {
        let mut others: &[usize] = match usage {
            Use::Write => &[0, 1, 2, 3, 4],
            Use::Read => &[0, 3, 4],
            Use::Atomic => &[0, 1, 2],
        };
        while let [kind, rest @ ..] = others {
            let shadow = self.shadows[*kind].as_slice();
            if cell < shadow.len() && races(Record(shadow[cell]).stamp()) {
                return Some(*kind);
            }
            others = rest;
        }
        None
    }

    /// Records an access that has no clash, or names the shadow that is missing for it.
    #[inline(always)]
    pub(super) fn keep(&mut self, cell: usize, usage: Use, record: Record, clock: &Clock) -> Result<(), usize> {
        let own = match usage {
            Use::Write => 0,
            Use::Read => 1,
            Use::Atomic => 3,
        };
        let kept = self.shadows[own].get_mut(cell).ok_or(own)?;
        let stamp = Record(*kept).stamp();
        if matches!(usage, Use::Write) || !clock.races_with(stamp) {
            *kept = record.0;
        } else if clock.phase > 0 && stamp >= clock.phase {
            *self.shadows[own + 1].get_mut(cell).ok_or(own + 1)? = record.0;
        }
        Ok(())
    }

    /// Work-items may share an element by its bytes or its fields.
    #[cold]
    fn refine(&mut self, shift: u32) {
        let parts = 1 << (self.shift - shift);
        for shadow in &mut self.shadows {
            *shadow = shadow.iter().flat_map(|&record| std::iter::repeat_n(record, parts)).collect();
        }
        self.shift = shift;
    }

    /// As the kernel would spell it.
    pub fn element_at(&self, mut offset: usize) -> String {
        let mut text = self.name.to_owned();
        let inside = |ty: &'static Type| if let Kind::Array(element, _) = ty.kind { Some(element) } else { None };
        let mut next = if self.is_buffer { Some(self.ty) } else { inside(self.ty) };
        while let Some(element) = next {
            text += &format!("[{}]", offset / element.size);
            (offset, next) = (offset % element.size, inside(element));
        }
        text
    }
}
