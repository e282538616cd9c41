//! Queues, memory, launches and the cache. Each module uses only those that are listed before it.
//!
//! | Module | Job |
//! |---|---|
//! | `devices` | Lists the devices and chooses one. |
//! | `cache` | Built kernels on disk. |
//! | `memory` | Buffers, their pool, their run-time borrows and their poison. |
//! | `dispatch` | Orders the commands of a device's queues, and collects their faults. |
//! | `queue` | The public `Queue`: allocation, transfers, mappings, events and profiles. |
//! | `launch` | Checks a kernel's launch, and hands it to the device or the host. |
//! | `opencl`, `tuning` | The user's own OpenCL code and objects; choosing among a kernel's variants. |

pub mod cache;
pub mod devices;
pub(crate) mod dispatch;
#[allow(missing_docs)]
pub mod launch;
pub mod memory;
pub mod opencl;
pub mod queue;
pub mod tuning;

use crate::driver::Failure;
use crate::error::Error;

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::Driver { call: failure.call, code: failure.code, name: failure.name() }
    }
}
