//! The views that kernels and their helpers use.

use std::ops::{Index, IndexMut, Range};

use super::Strided;
use crate::{ClType, cl_fn};

/// Elements with `N` axes, indexed as `view[[row, col]]`. An index past its own axis is a fault.
///
/// For such a parameter, `launch` takes a [`Shaped`](super::Shaped).
#[derive(Debug, ClType)]
pub struct ArrayView<'a, T, const N: usize> {
    elements: &'a [T],
    layout: Strided<N>,
}

/// As [`ArrayView`], to change them. For such a parameter, `launch` takes a [`ShapedMut`](super::ShapedMut).
#[derive(Debug, ClType)]
pub struct ArrayViewMut<'a, T, const N: usize> {
    elements: &'a mut [T],
    layout: Strided<N>,
}

/// The product of a shape is not the length of its slice.
#[derive(Clone, Copy, Debug, PartialEq, ClType, thiserror::Error)]
#[error("the product of the shape is not the length of the slice")]
pub struct ShapeError;

impl<T, const N: usize> Copy for ArrayView<'_, T, N> {}

impl<T, const N: usize> Clone for ArrayView<'_, T, N> {
    fn clone(&self) -> Self {
        *self
    }
}

/// What both kinds of view have. A change of shape takes the view, so a mutable one stays the only way to its elements.
macro_rules! views {
    ($($view:ident [$($mutability:tt)?])*) => {$(
        #[cl_fn]
        impl<'a, T, const N: usize> $view<'a, T, N> {
            /// All of `elements`, with the last axis counting fastest.
            pub fn from_shape(shape: [usize; N], elements: &'a $($mutability)? [T]) -> Result<Self, ShapeError> {
                let layout = Strided::in_rows(shape, elements.len()).ok_or(ShapeError)?;
                Ok(Self { elements, layout })
            }

            #[doc(hidden)]
            pub fn cl_from_parts(elements: &'a $($mutability)? [T], layout: Strided<N>) -> Self {
                Self { elements, layout }
            }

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

            /// The element, or `None` if the index is past an axis.
            pub fn get(&self, index: [usize; N]) -> Option<&T> {
                if self.layout.holds(index) { Some(&self.elements[self.layout.position(index)]) } else { None }
            }

            /// With the axes in reverse order.
            #[must_use]
            pub fn t(self) -> Self {
                Self { elements: self.elements, layout: self.layout.reversed() }
            }

            /// With axis `axes[i]` in place `i`.
            #[must_use]
            #[track_caller]
            pub fn permuted_axes(self, axes: [usize; N]) -> Self {
                Self { elements: self.elements, layout: self.layout.permuted(axes).expect("each axis must be named once") }
            }

            /// Every `step`-th index of a range of one axis.
            #[must_use]
            #[track_caller]
            pub fn slice_axis(self, axis: usize, range: Range<usize>, step: usize) -> Self {
                let layout = self.layout.sliced(axis, range, step);
                Self { elements: self.elements, layout: layout.expect("the range must be within its axis, and the step not 0") }
            }

            /// The elements at one index of an axis, without that axis.
            #[track_caller]
            pub fn index_axis<const M: usize>(self, axis: usize, index: usize) -> $view<'a, T, M> {
                let layout = self.layout.without_axis(axis, index);
                $view { elements: self.elements, layout: layout.expect("the index must be within its axis") }
            }
        }

        #[cl_fn]
        impl<'a, T> $view<'a, T, 2> {
            /// One row.
            #[track_caller]
            pub fn row(self, index: usize) -> $view<'a, T, 1> {
                self.index_axis(0, index)
            }

            /// One column.
            #[track_caller]
            pub fn column(self, index: usize) -> $view<'a, T, 1> {
                self.index_axis(1, index)
            }
        }

        #[cl_fn]
        impl<T, const N: usize> Index<[usize; N]> for $view<'_, T, N> {
            type Output = T;

            #[track_caller]
            fn index(&self, index: [usize; N]) -> &T {
                &self.elements[self.layout.position(index)]
            }
        }

        #[cl_fn]
        impl<T> Index<usize> for $view<'_, T, 1> {
            type Output = T;

            #[track_caller]
            fn index(&self, index: usize) -> &T {
                &self.elements[self.layout.position([index])]
            }
        }
    )*};
}
views!(ArrayView [] ArrayViewMut [mut]);

#[cl_fn]
impl<'a, T, const N: usize> ArrayView<'a, T, N> {
    /// Repeated to a larger shape by NumPy's rule, or `None` if that does not allow it.
    pub fn broadcast<const M: usize>(self, shape: [usize; M]) -> Option<ArrayView<'a, T, M>> {
        Some(ArrayView { elements: self.elements, layout: self.layout.broadcast(shape)? })
    }
}

#[cl_fn]
impl<T, const N: usize> ArrayViewMut<'_, T, N> {
    /// As [`Self::get`], to change it.
    pub fn get_mut(&mut self, index: [usize; N]) -> Option<&mut T> {
        if self.layout.holds(index) { Some(&mut self.elements[self.layout.position(index)]) } else { None }
    }

    /// The same elements, to read.
    pub fn view(&self) -> ArrayView<'_, T, N> {
        ArrayView { elements: self.elements, layout: self.layout }
    }

    /// The same elements, borrowed again, for a method or a helper that takes the view.
    pub fn view_mut(&mut self) -> ArrayViewMut<'_, T, N> {
        ArrayViewMut { elements: self.elements, layout: self.layout }
    }
}

impl<T, const N: usize> ArrayViewMut<'_, T, N> {
    /// On the host, a kernel's view gives its elements back at each barrier, and is made anew from this after it.
    #[doc(hidden)]
    #[track_caller]
    pub fn cl_layout(&self, elements_at: usize) -> Strided<N> {
        assert!(
            self.elements.as_ptr().addr() == elements_at,
            "on the host, a view cannot be kept across a barrier in the variable of another buffer's view"
        );
        self.layout
    }
}

#[cl_fn]
impl<T, const N: usize> IndexMut<[usize; N]> for ArrayViewMut<'_, T, N> {
    #[track_caller]
    fn index_mut(&mut self, index: [usize; N]) -> &mut T {
        &mut self.elements[self.layout.position(index)]
    }
}

#[cl_fn]
impl<T> IndexMut<usize> for ArrayViewMut<'_, T, 1> {
    #[track_caller]
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut self.elements[self.layout.position([index])]
    }
}
