//! The only user of OpenCL. It holds raw handles, because opencl3's wrappers panic when a release fails.

mod alarm;
mod commands;
mod context;
mod discovery;

pub use alarm::Alarm;
pub use commands::{CommandQueue, Event};
pub use context::{Context, Kernel, Memory};
pub use discovery::{DeviceId, devices};
use opencl3::error_codes::{
    CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES, CL_SUCCESS, ClError,
    DLOPEN_FUNCTION_NOT_AVAILABLE, error_text,
};

use crate::{Error, Result};

/// Names the call that a driver's status came from.
trait Status<T> {
    fn of(self, call: &'static str) -> Result<T>;
}

impl<T, E: Into<ClError>> Status<T> for Result<T, E> {
    fn of(self, call: &'static str) -> Result<T> {
        self.map_err(|error| {
            let ClError(code) = error.into();
            Error::Driver { call, code, name: error_text(code) }
        })
    }
}

/// The loaded library, for the calls that opencl3 does not offer.
fn library() -> Option<&'static cl3::OpenClRuntime> {
    cl3::load_library().as_ref().ok()
}

/// The status is `None` if the library lacks the function.
fn checked(status: Option<i32>) -> Result<(), i32> {
    match status.unwrap_or(DLOPEN_FUNCTION_NOT_AVAILABLE) {
        CL_SUCCESS => Ok(()),
        code => Err(code),
    }
}

pub fn is_out_of_memory(error: &Error) -> bool {
    matches!(
        error,
        Error::Driver { code: CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_RESOURCES | CL_OUT_OF_HOST_MEMORY, .. }
    )
}

/// A pointer that only the driver follows.
#[derive(Clone, Copy, Debug)]
struct Handle(*mut std::ffi::c_void);

// SAFETY: OpenCL's calls are thread-safe, but for those that set a kernel's arguments, which take `&mut Kernel`.
unsafe impl Send for Handle {}
// SAFETY: as above.
unsafe impl Sync for Handle {}
