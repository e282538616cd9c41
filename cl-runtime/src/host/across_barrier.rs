//! A variable that holds references to a kernel's buffers is made again after each barrier. This keeps what the kernel
//! has changed in it.

/// A slice, an `Option` of one, or a struct with `#[derive(ClBuffers)]`.
pub trait AcrossBarrier {
    /// Holds no reference.
    type Kept;

    fn kept(&self) -> Self::Kept;
    /// `self` is the variable as the kernel was given it.
    fn restored(self, kept: Self::Kept) -> Self;
}

const OTHER_BUFFER: &str =
    "on the host, a slice cannot be kept across a barrier in the place of another buffer's slice";

/// The position in `whole` of the `len` elements at `address`.
fn position<T>(whole: &[T], (address, len): (usize, usize)) -> std::ops::Range<usize> {
    if len == 0 {
        return 0..0;
    }
    let start = address.wrapping_sub(whole.as_ptr().addr()) / size_of::<T>();
    assert!(start < whole.len() && len <= whole.len() - start, "{OTHER_BUFFER}");
    start..start + len
}

macro_rules! slices {
    ($([$($mutability:tt)?])*) => {$(
        impl<T> AcrossBarrier for &$($mutability)? [T] {
            type Kept = (usize, usize);

            fn kept(&self) -> (usize, usize) {
                (self.as_ptr().addr(), self.len())
            }

            fn restored(self, kept: (usize, usize)) -> Self {
                let position = position(self, kept);
                &$($mutability)? self[position]
            }
        }
    )*};
}
slices!([] [mut]);

impl<S: AcrossBarrier> AcrossBarrier for Option<S> {
    type Kept = Option<S::Kept>;

    fn kept(&self) -> Self::Kept {
        self.as_ref().map(S::kept)
    }

    fn restored(self, kept: Self::Kept) -> Self {
        kept.map(|kept| self.expect(OTHER_BUFFER).restored(kept))
    }
}
