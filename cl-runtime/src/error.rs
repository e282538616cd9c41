//! Everything that can go wrong, as one type.

use std::fmt;
use std::path::PathBuf;

/// The result of any call into this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. `Debug` gives the message too, since `main` and `unwrap` show that.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A kernel did what would be a panic in plain Rust.
    #[error(transparent)]
    Fault(#[from] Fault),

    /// The launch is certain to have a data race, so nothing has run.
    #[error("kernel `{kernel}` would have a {reason}")]
    #[non_exhaustive]
    Race {
        /// The kernel's name.
        kernel: &'static str,
        /// The element, both work-items and both lines.
        reason: String,
    },

    /// A buffer is poisoned because a call that writes it failed midway, for another reason than a fault or the driver.
    #[error("the buffer is poisoned, since a call that writes it failed midway: {reason}")]
    #[non_exhaustive]
    Poisoned {
        /// That call's error.
        reason: String,
    },

    /// A `requires` of the kernel does not hold for these arguments.
    #[error("kernel `{kernel}` requires `{condition}`{}", list_lengths(lengths))]
    #[non_exhaustive]
    Requirement {
        /// The kernel's name.
        kernel: &'static str,
        /// The condition as written.
        condition: &'static str,
        /// The buffers that it names, with their lengths.
        lengths: Vec<(&'static str, usize)>,
    },

    /// An argument has a size or value that the call cannot work with.
    #[error("`{call}`: {reason}")]
    #[non_exhaustive]
    InvalidArgument {
        /// The kernel or function that refused.
        call: &'static str,
        /// What is wrong.
        reason: String,
        /// Whether the kernel's group is too large for the device, or the kernel needs too much memory of its own.
        does_not_fit: bool,
    },

    /// `CL_DEVICE`, or the selector given to [`Queue::select`](crate::Queue::select), matches nothing.
    #[error("no device matches `{selector}`; there are: {}", available.join(", "))]
    #[non_exhaustive]
    NoSuchDevice {
        /// What was asked for.
        selector: String,
        /// One entry for each choice there is.
        available: Vec<String>,
    },

    /// The memory for a buffer could not be had.
    #[error("cannot allocate {len} elements of {element_size} bytes on {device}: {reason}")]
    #[non_exhaustive]
    Allocation {
        /// Elements asked for.
        len: usize,
        /// Bytes in each.
        element_size: usize,
        /// The device's name.
        device: String,
        /// The limit or the driver's answer.
        reason: String,
    },

    /// The driver's compiler refused a kernel.
    #[error("the driver could not build kernel `{kernel}`:\n{log}")]
    #[non_exhaustive]
    Build {
        /// The kernel's name.
        kernel: &'static str,
        /// The driver's build log.
        log: String,
    },

    /// The driver's compiler refused an [`opencl::Program`](crate::opencl::Program).
    #[error("the driver could not build {origin}:\n{log}")]
    #[non_exhaustive]
    Source {
        /// The file's path, or `the source`.
        origin: String,
        /// The driver's build log.
        log: String,
    },

    /// A kernel needs something that the device lacks.
    #[error("kernel `{kernel}` needs {feature}, which {device} lacks")]
    #[non_exhaustive]
    Unsupported {
        /// The kernel's name.
        kernel: &'static str,
        /// What it needs.
        feature: &'static str,
        /// The device's name.
        device: String,
    },

    /// The device's driver compiles a plain kernel wrongly, so no result of it could be trusted.
    #[error(
        "{device} is refused: its driver, {driver}, miscompiles the copy of a struct or a product with zero. Update it, or pick another device with CL_DEVICE"
    )]
    #[non_exhaustive]
    BadDriver {
        /// The device's name.
        device: String,
        /// The driver's name and version.
        driver: String,
    },

    /// An OpenCL call failed.
    #[error("{call} failed: {name} ({code})")]
    #[non_exhaustive]
    Driver {
        /// The OpenCL function.
        call: &'static str,
        /// Its status code.
        code: i32,
        /// The code's name in the specification.
        name: &'static str,
    },

    /// A file could not be read.
    #[error("cannot read {}: {source}", path.display())]
    #[non_exhaustive]
    Io {
        /// The file.
        path: PathBuf,
        /// The system's answer.
        source: std::io::Error,
    },

    /// A file could not be written.
    #[error("cannot write {}: {source}", path.display())]
    #[non_exhaustive]
    Write {
        /// The file.
        path: PathBuf,
        /// The system's answer.
        source: std::io::Error,
    },

    /// A Matrix Market file is malformed, or holds what a real matrix cannot.
    #[error("{}:{line}: {reason}", path.display())]
    #[non_exhaustive]
    MatrixMarket {
        /// The file.
        path: PathBuf,
        /// The line, from 1.
        line: usize,
        /// What is wrong there.
        reason: String,
    },
}

fn list_lengths(lengths: &[(&str, usize)]) -> String {
    lengths.iter().map(|(name, len)| format!("; `{name}` has {len} elements")).collect()
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Error {
    /// An [`Error::InvalidArgument`], for functions that check their arguments before they launch kernels.
    pub fn invalid_argument(call: &'static str, reason: impl Into<String>) -> Self {
        Self::InvalidArgument { call, reason: reason.into(), does_not_fit: false }
    }

    pub(crate) fn does_not_fit(call: &'static str, reason: String) -> Self {
        Self::InvalidArgument { call, reason, does_not_fit: true }
    }
}

/// Refuses, in the name of `call`, two named buffers or slices whose lengths differ.
pub(crate) fn check_lengths(
    call: &'static str,
    (name, len): (&str, usize),
    (other, other_len): (&str, usize),
) -> Result<()> {
    if len == other_len {
        return Ok(());
    }
    Err(Error::invalid_argument(call, format!("`{name}` has {len} elements, but `{other}` has {other_len}")))
}

/// A panic inside a kernel: a bad index, a division by zero, a failed `assert!`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("kernel `{kernel}` faulted at {file}:{line}: {message}")]
#[non_exhaustive]
pub struct Fault {
    /// The kernel that was launched.
    pub kernel: &'static str,
    /// The source file of the faulting expression, which may be in a helper.
    pub file: String,
    /// Its line.
    pub line: u32,
    /// Rust's panic message.
    pub message: String,
}
