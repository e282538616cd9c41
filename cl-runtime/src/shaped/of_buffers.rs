//! The views that the host makes of buffers, and passes to `launch`.

use std::ops::Range;

use super::Strided;
use crate::{Buffer, Element, Error, Result, View, ViewMut};

/// A buffer seen with `N` axes, from [`Buffer::shaped`]. A kernel takes it as an [`ArrayView`](super::ArrayView).
#[derive(Debug)]
pub struct Shaped<'a, T, const N: usize> {
    buffer: &'a Buffer<T>,
    layout: Strided<N>,
}

/// The same from [`Buffer::shaped_mut`], for an [`ArrayViewMut`](super::ArrayViewMut). No two indices share an element.
#[derive(Debug)]
pub struct ShapedMut<'a, T, const N: usize> {
    buffer: &'a mut Buffer<T>,
    layout: Strided<N>,
}

impl<T, const N: usize> Copy for Shaped<'_, T, N> {}

impl<T, const N: usize> Clone for Shaped<'_, T, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Element> Buffer<T> {
    /// All of the buffer, with the last axis counting fastest.
    ///
    /// # Errors
    /// [`Error::InvalidArgument`] unless the product of the shape is the buffer's length.
    pub fn shaped<const N: usize>(&self, shape: [usize; N]) -> Result<Shaped<'_, T, N>> {
        Ok(Shaped { layout: in_rows("shaped", shape, self.len())?, buffer: self })
    }

    /// As [`Self::shaped`], to change it.
    pub fn shaped_mut<const N: usize>(&mut self, shape: [usize; N]) -> Result<ShapedMut<'_, T, N>> {
        Ok(ShapedMut { layout: in_rows("shaped_mut", shape, self.len())?, buffer: self })
    }
}

fn in_rows<const N: usize>(call: &'static str, shape: [usize; N], len: usize) -> Result<Strided<N>> {
    let reason = || format!("the shape {shape:?} does not have the buffer's {len} elements");
    Strided::in_rows(shape, len).ok_or_else(|| Error::invalid_argument(call, reason()))
}

fn refusal<const N: usize>(call: &'static str, layout: Strided<N>, wanted: String) -> Error {
    Error::invalid_argument(call, format!("a view of the shape {:?} {wanted}", layout.shape))
}

macro_rules! views {
    ($($view:ident [$($mutability:tt)?])*) => {$(
        impl<'a, T, const N: usize> $view<'a, T, N> {
            /// The length of each axis.
            pub fn shape(&self) -> [usize; N] {
                self.layout.shape
            }

            /// The number of elements.
            pub fn len(&self) -> usize {
                self.layout.len()
            }

            /// Whether an axis has the length 0.
            pub fn is_empty(&self) -> bool {
                self.layout.shape.contains(&0)
            }

            /// With the axes in reverse order.
            #[must_use]
            pub fn t(self) -> Self {
                Self { layout: self.layout.reversed(), ..self }
            }

            /// With axis `axes[i]` in place `i`.
            pub fn permuted_axes(self, axes: [usize; N]) -> Result<Self> {
                let refuse = || refusal("permuted_axes", self.layout, format!("has no order of axes {axes:?}"));
                Ok(Self { layout: self.layout.permuted(axes).ok_or_else(refuse)?, ..self })
            }

            /// Every `step`-th index of a range of one axis.
            pub fn slice_axis(self, axis: usize, range: Range<usize>, step: usize) -> Result<Self> {
                let wanted = format!("has no range {range:?} in steps of {step} on axis {axis}");
                let layout = self.layout.sliced(axis, range, step).ok_or_else(|| refusal("slice_axis", self.layout, wanted));
                Ok(Self { layout: layout?, ..self })
            }

            /// The elements at one index of an axis, without that axis.
            pub fn index_axis<const M: usize>(self, axis: usize, index: usize) -> Result<$view<'a, T, M>> {
                let refuse = || refusal("index_axis", self.layout, format!("has no index {index} on axis {axis}"));
                Ok($view { layout: self.layout.without_axis(axis, index).ok_or_else(refuse)?, buffer: self.buffer })
            }

            #[doc(hidden)]
            pub fn into_parts(self) -> (&'a $($mutability)? Buffer<T>, Strided<N>) {
                (self.buffer, self.layout)
            }
        }
    )*};
}
views!(Shaped [] ShapedMut [mut]);

impl<'a, T, const N: usize> Shaped<'a, T, N> {
    /// The elements as a plain view, if they lie back to back in row-major order.
    pub fn as_buffer(&self) -> Option<View<'a, T>>
    where
        T: Element,
    {
        self.buffer.view(self.layout.dense_range()?).ok()
    }

    /// Repeated to a larger shape by NumPy's rule: the last axes are matched, and a new axis or one of length 1 repeats.
    pub fn broadcast<const M: usize>(self, shape: [usize; M]) -> Result<Shaped<'a, T, M>> {
        let refuse = || refusal("broadcast", self.layout, format!("cannot be repeated to {shape:?}"));
        Ok(Shaped { layout: self.layout.broadcast(shape).ok_or_else(refuse)?, buffer: self.buffer })
    }
}

impl<T, const N: usize> ShapedMut<'_, T, N> {
    /// As [`Shaped::as_buffer`], to change them.
    pub fn as_buffer_mut(&mut self) -> Option<ViewMut<'_, T>>
    where
        T: Element,
    {
        self.buffer.view_mut(self.layout.dense_range()?).ok()
    }

    /// The same elements, to read.
    pub fn view(&self) -> Shaped<'_, T, N> {
        Shaped { buffer: self.buffer, layout: self.layout }
    }

    /// The same elements, borrowed again, since a launch takes the view.
    pub fn view_mut(&mut self) -> ShapedMut<'_, T, N> {
        ShapedMut { buffer: self.buffer, layout: self.layout }
    }
}
