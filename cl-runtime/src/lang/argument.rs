//! How a value reaches a kernel: as its bytes, or encoded as in a buffer if a device lays it out otherwise.

use super::element::encoded;
use super::{ClType, Stored};
use crate::compiler::ir::shared;

/// Method lookup prefers its own `encoded`, where that applies, to the one of [`AsItIs`].
pub struct Passed<'a, T>(pub &'a T);

/// The value in a device's layout, unless that is the host's.
pub struct Encoded(pub(crate) Option<Vec<u8>>);

impl<T: Stored> Passed<'_, T> {
    #[inline]
    pub fn encoded(self) -> Encoded {
        Encoded(const { T::TYPE.shared_align.is_none() }.then(|| encoded(self.0)))
    }
}

pub trait AsItIs {
    fn encoded(self) -> Encoded;
}

impl<T: ClType> AsItIs for Passed<'_, T> {
    #[inline]
    fn encoded(self) -> Encoded {
        const { shared(T::TYPE) };
        Encoded(None)
    }
}
