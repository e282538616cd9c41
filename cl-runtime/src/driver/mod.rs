//! The only caller of OpenCL. It uses nothing else of this crate but its lock helper.
//!
//! It holds raw handles, because opencl3's wrappers panic when a release fails.

mod alarm;
mod commands;
mod context;
mod device;
mod discovery;
mod event;
mod fill;
mod foreign;
mod pinned;
mod program;
mod title;

use std::ffi::c_void;
use std::sync::Mutex;

pub use alarm::Alarm;
pub use commands::{CommandQueue, ZEROING_UNIT};
pub use context::{Context, Memory};
pub use device::{Device, DeviceId, DeviceKind};
pub use discovery::{Obstacle, devices};
pub use event::Event;
pub use fill::WIDEST_PATTERN;
pub use foreign::ForeignQueue;
use opencl3::error_codes::{
    CL_INVALID_WORK_GROUP_SIZE, CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES,
    CL_SUCCESS, ClError, DLOPEN_FUNCTION_NOT_AVAILABLE, error_text,
};
pub use pinned::PinnedMemory;
pub use program::{Kernel, Parameter, Program, Space};
pub use title::{ProfileScope, Title};

use crate::sync::lock;

/// A failed OpenCL call. It is `Copy`, so that one failure can be reported to several callers.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("{call} failed: {} ({code})", self.name())]
pub struct Failure {
    pub call: &'static str,
    pub code: i32,
}

pub type Outcome<T = ()> = Result<T, Failure>;

impl Failure {
    /// The code's name in the specification.
    pub fn name(self) -> &'static str {
        error_text(self.code)
    }

    pub fn is_out_of_memory(self) -> bool {
        matches!(self.code, CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_RESOURCES | CL_OUT_OF_HOST_MEMORY)
    }

    /// How drivers refuse a group that needs more registers than there are.
    pub fn may_be_group_size(self) -> bool {
        matches!(self.code, CL_INVALID_WORK_GROUP_SIZE | CL_OUT_OF_RESOURCES)
    }
}

/// Names the call that a driver's status came from.
trait Status<T> {
    fn of(self, call: &'static str) -> Outcome<T>;
}

impl<T, E: Into<ClError>> Status<T> for Result<T, E> {
    fn of(self, call: &'static str) -> Outcome<T> {
        self.map_err(|error| Failure { call, code: error.into().0 })
    }
}

/// The loaded library, for the calls that opencl3 does not offer, or offers only with an event.
fn library() -> Option<&'static cl3::OpenClRuntime> {
    cl3::load_library().as_ref().ok()
}

/// Turns a call's status into a result. `None` means that the loaded library lacks the function.
fn checked(status: Option<i32>) -> Result<(), i32> {
    match status.unwrap_or(DLOPEN_FUNCTION_NOT_AVAILABLE) {
        CL_SUCCESS => Ok(()),
        code => Err(code),
    }
}

/// A device's first failure in a `Drop`, kept for the next call that waits.
#[derive(Debug, Default)]
pub struct Deferred(Mutex<Option<Failure>>);

impl Deferred {
    pub fn keep(&self, outcome: Outcome) {
        if let Err(failure) = outcome {
            lock(&self.0).get_or_insert(failure);
        }
    }

    pub fn take(&self) -> Outcome {
        lock(&self.0).take().map_or(Ok(()), Err)
    }
}

/// A pointer that only the driver follows.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Handle(*mut c_void);

// SAFETY: OpenCL's calls are thread-safe, except those that set a kernel's arguments, which take `&mut Kernel`.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}

/// The name of a `clRelease` function, and that function.
type Release = (&'static str, unsafe fn(*mut c_void) -> Result<(), i32>);

/// One reference to an object of the driver's, which keeps the object until the commands that use it are done.
struct Owned {
    handle: Handle,
    release: &'static Release,
    deferred: &'static Deferred,
}

impl Owned {
    /// # Safety
    /// The caller gives up one reference to `raw`, an object of the kind that `release` takes.
    unsafe fn new(raw: *mut c_void, release: &'static Release, deferred: &'static Deferred) -> Self {
        Self { handle: Handle(raw), release, deferred }
    }

    fn raw(&self) -> *mut c_void {
        self.handle.0
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        let &(call, release) = self.release;
        // SAFETY: `self` owns the reference.
        self.deferred.keep(unsafe { release(self.raw()) }.of(call));
    }
}
