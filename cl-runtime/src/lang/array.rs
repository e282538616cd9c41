//! What arrays have beyond the methods of slices.

use cl_macros::builtin;

/// All zeros, which the linker's enums and references can be too.
#[builtin]
#[c(Zero)]
pub fn blank<T>() -> T {
    "struct { $T value; } blank = {0};";
    "return blank.value;"
}

#[builtin(host = std::array::from_fn)]
pub fn from_fn<T, const N: usize, F: FnMut(usize) -> T>(make: F) -> [T; N] {
    let mut array = blank::<[T; N]>();
    for at in 0..N {
        array[at] = make(at);
    }
    array
}

#[builtin(extension)]
impl<T, const N: usize> ArrayMethods for [T; N] {
    fn map<F: FnMut(T) -> U, U>(self, change: F) -> [U; N] {
        let mut array = blank::<[U; N]>();
        for at in 0..N {
            array[at] = change(self[at]);
        }
        array
    }

    fn each_ref(&self) -> [&T; N] {
        from_fn(|at| &self[at])
    }

    fn each_mut(&mut self) -> [&mut T; N] {
        from_fn(|at| &mut self[at])
    }

    fn as_slice(&self) -> &[T] {
        self
    }

    fn as_mut_slice(&mut self) -> &mut [T] {
        self
    }
}
