//! Parts of a buffer, and its bytes as another type. None of them copies or allocates.

use std::marker::PhantomData;
use std::ops::{Bound, Deref, DerefMut, Range, RangeBounds};

use super::Buffer;
use super::host_bytes::MAX_ALIGNMENT;
use crate::error::{Error, Result};
use crate::lang::Element;
use crate::lang::element::assert_plain;

/// A borrowed part of a [`Buffer`]. `&view` goes wherever `&buffer` does.
///
/// Rust does not coerce the result of a `?`, so in one expression that is `&*buffer.view(2..9)?`.
#[derive(Debug)]
pub struct View<'a, T>(Buffer<T>, PhantomData<&'a [T]>);

/// A mutably borrowed part of a [`Buffer`]. `&mut view` goes wherever `&mut buffer` does.
#[derive(Debug)]
pub struct ViewMut<'a, T>(Buffer<T>, PhantomData<&'a mut [T]>);

/// A failed [`Buffer::cast`], with the buffer as it was. `?` makes it an [`Error`].
#[derive(Debug, thiserror::Error)]
#[error("{error}")]
pub struct CastError<T> {
    error: Box<Error>,
    buffer: Buffer<T>,
}

impl<T: Element> Buffer<T> {
    /// The elements in a range, which may start anywhere.
    ///
    /// # Errors
    /// [`Error::InvalidArgument`] if the range is not within the buffer.
    pub fn view(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T>> {
        Ok(View(self.part("view", range)?, PhantomData))
    }

    /// As [`Self::view`], to change them.
    pub fn view_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T>> {
        Ok(ViewMut(self.part("view_mut", range)?, PhantomData))
    }

    /// The elements before `middle`, and the rest.
    ///
    /// # Errors
    /// [`Error::InvalidArgument`] if `middle` is past the end.
    pub fn split_at_mut(&mut self, middle: usize) -> Result<(ViewMut<'_, T>, ViewMut<'_, T>)> {
        let (front, back) = (self.part("split_at_mut", ..middle)?, self.part("split_at_mut", middle..)?);
        Ok((ViewMut(front, PhantomData), ViewMut(back, PhantomData)))
    }

    /// The same bytes as elements of another type, as [`bytemuck::cast_slice`] gives them. Both types must be numbers, or
    /// arrays or structs of numbers without padding.
    ///
    /// # Errors
    /// [`Error::InvalidArgument`] if they are no whole number of `U`, or a view does not start where a `U` can.
    pub fn view_as<U: Element>(&self) -> Result<View<'_, U>> {
        Ok(View(self.retyped("view_as")?, PhantomData))
    }

    /// As [`Self::view_as`], to change them.
    pub fn view_as_mut<U: Element>(&mut self) -> Result<ViewMut<'_, U>> {
        Ok(ViewMut(self.retyped("view_as_mut")?, PhantomData))
    }

    /// As [`Self::view_as`], but takes the buffer and returns one of the new type.
    pub fn cast<U: Element>(self) -> Result<Buffer<U>, CastError<T>> {
        self.retyped("cast").map_err(|error| CastError { error: Box::new(error), buffer: self })
    }

    pub(crate) fn part(&self, call: &'static str, range: impl RangeBounds<usize>) -> Result<Self> {
        let Range { start, end } = within(self.len, range).map_err(|reason| Error::invalid_argument(call, reason))?;
        Ok(Self::new(self.allocation.clone(), self.start + start * self.stride, end - start))
    }

    fn retyped<U: Element>(&self, call: &'static str) -> Result<Buffer<U>> {
        const { (assert_plain::<T>(), assert_plain::<U>()) };
        let bytes = self.len * size_of::<T>();
        let (size, align) = (size_of::<U>(), align_of::<U>());
        // A vector's alignment in C is its size.
        let align = U::TYPE.shared_align.map_or(align, |in_c| in_c.max(align));
        let reason = if !bytes.is_multiple_of(size) {
            format!("{bytes} bytes are no whole number of elements of {size} bytes")
        } else if !self.start.is_multiple_of(align) || align > MAX_ALIGNMENT {
            format!("the view starts at byte {}, but the new element is aligned to {align} bytes", self.start)
        } else {
            return Ok(Buffer::new(self.allocation.clone(), self.start, bytes.checked_div(size).unwrap_or(0)));
        };
        Err(Error::invalid_argument(call, reason))
    }
}

/// Resolves `range` against a length. The error is the message for a range that does not fit.
fn within(len: usize, range: impl RangeBounds<usize>) -> Result<Range<usize>, String> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start as u128,
        Bound::Excluded(&before) => before as u128 + 1,
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&last) => last as u128 + 1,
        Bound::Excluded(&end) => end as u128,
        Bound::Unbounded => len as u128,
    };
    if start > end || end > len as u128 {
        return Err(format!("the range {start}..{end} is not within a buffer of {len} elements"));
    }
    Ok(start as usize..end as usize)
}

impl<T> Deref for View<'_, T> {
    type Target = Buffer<T>;

    fn deref(&self) -> &Buffer<T> {
        &self.0
    }
}

impl<T> Deref for ViewMut<'_, T> {
    type Target = Buffer<T>;

    fn deref(&self) -> &Buffer<T> {
        &self.0
    }
}

impl<T> DerefMut for ViewMut<'_, T> {
    fn deref_mut(&mut self) -> &mut Buffer<T> {
        &mut self.0
    }
}

impl<T> CastError<T> {
    /// The buffer that could not be cast.
    pub fn into_buffer(self) -> Buffer<T> {
        self.buffer
    }
}

impl<T> From<CastError<T>> for Error {
    fn from(failed: CastError<T>) -> Self {
        *failed.error
    }
}
