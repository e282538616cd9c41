//! The buffers that a tuned launch writes, and the copies that stand in for them in trials.

use crate::error::Result;
use crate::lang::Element;
use crate::runtime::memory::Buffer;
use crate::runtime::queue::Queue;

/// What a tuned launch writes: one `&mut Buffer<T>`, or a tuple of up to eight.
#[diagnostic::on_unimplemented(
    message = "a tuned launch's outputs are one `&mut Buffer<T>` or a tuple of them",
    note = "pass a view as `&mut *view`"
)]
pub trait Outputs: Copied {}

impl<O: Copied> Outputs for O {}

/// The outputs as a closure receives them. It is a trait of its own because, beside the methods of [`Copied`], rustc
/// would demand `where Self: 'a` on `Lent`, which no closure can meet.
pub trait Borrowed {
    type Lent<'a>;
}

pub trait Copied: Borrowed {
    type Copies;

    fn allocate(&self, queue: &Queue) -> Result<Self::Copies>;
    fn copy_to(&self, queue: &Queue, copies: &mut Self::Copies) -> Result<()>;
    fn lend(&mut self) -> Self::Lent<'_>;
    fn lend_copies(copies: &mut Self::Copies) -> Self::Lent<'_>;
}

impl<T: Element> Borrowed for &mut Buffer<T> {
    type Lent<'a> = &'a mut Buffer<T>;
}

impl<T: Element> Copied for &mut Buffer<T> {
    type Copies = Buffer<T>;

    fn allocate(&self, queue: &Queue) -> Result<Buffer<T>> {
        queue.zeros(self.len())
    }

    fn copy_to(&self, queue: &Queue, copy: &mut Buffer<T>) -> Result<()> {
        queue.copy(self, copy)
    }

    fn lend(&mut self) -> &mut Buffer<T> {
        self
    }

    fn lend_copies(copy: &mut Buffer<T>) -> &mut Buffer<T> {
        copy
    }
}

macro_rules! tuples {
    ([$($part:ident $index:tt)*]) => {};
    ([$($done:tt)*] $part:ident $index:tt $($rest:tt)*) => {
        tuples!(@one $($done)* $part $index);
        tuples!([$($done)* $part $index] $($rest)*);
    };
    (@one $($part:ident $index:tt)*) => {
        impl<$($part: Borrowed),*> Borrowed for ($($part,)*) {
            type Lent<'a> = ($($part::Lent<'a>,)*);
        }

        impl<$($part: Copied),*> Copied for ($($part,)*) {
            type Copies = ($($part::Copies,)*);

            fn allocate(&self, queue: &Queue) -> Result<Self::Copies> {
                Ok(($(self.$index.allocate(queue)?,)*))
            }

            fn copy_to(&self, queue: &Queue, copies: &mut Self::Copies) -> Result<()> {
                $(self.$index.copy_to(queue, &mut copies.$index)?;)*
                Ok(())
            }

            fn lend(&mut self) -> Self::Lent<'_> {
                ($(self.$index.lend(),)*)
            }

            fn lend_copies(copies: &mut Self::Copies) -> Self::Lent<'_> {
                ($($part::lend_copies(&mut copies.$index),)*)
            }
        }
    };
}
tuples!([] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7);
