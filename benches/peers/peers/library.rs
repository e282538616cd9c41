//! C libraries opened at run time.

use anyhow::{Result, bail, ensure};

use crate::measure::Absent;

/// Never closed: these libraries keep threads and exit handlers.
#[derive(Clone, Copy)]
pub struct Library(&'static libloading::Library);

impl Library {
    /// Opens the first of `files` that the system's loader finds.
    pub fn open(files: &[&str]) -> Result<Self> {
        for &file in files {
            // SAFETY: the peers' initialisers have no preconditions.
            if let Ok(library) = unsafe { libloading::Library::new(file) } {
                return Ok(Self(Box::leak(Box::new(library))));
            }
        }
        bail!(Absent(format!("cannot load {}", files.join(" or "))))
    }

    /// # Safety
    /// `F` is the function's pointer type.
    pub unsafe fn function<F: Copy>(self, name: &str) -> Result<F> {
        // SAFETY: the caller vouches for the type, and the library stays open.
        Ok(*unsafe { self.0.get::<F>(name) }?)
    }
}

/// All of these libraries return 0 for success.
pub fn check(call: &str, status: i32) -> Result<()> {
    ensure!(status == 0, "{call} returned status {status}");
    Ok(())
}

/// Looks up and calls a function that returns a status. Unsafe: the types given are its signature.
macro_rules! call {
    ($library:expr, $name:expr, $($argument:expr => $type:ty),* $(,)?) => {
        $library
            .function::<unsafe extern "C" fn($($type),*) -> i32>($name)
            .and_then(|function| $crate::peers::library::check($name, function($($argument),*)))
    };
}
pub(super) use call;
