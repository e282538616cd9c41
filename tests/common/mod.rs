//! What the integration tests share.

use cl_runtime::Queue;

/// The best OpenCL device, or the one that `CL_DEVICE` names. A test never passes for want of one.
pub fn device() -> Queue {
    let queue = Queue::auto().unwrap();
    assert!(!queue.is_host(), "these tests need an OpenCL device: `tests/run` installs one");
    queue
}

/// The host, which looks for races, and [`device`].
#[allow(dead_code, reason = "not every test file uses it")]
pub fn queues() -> [Queue; 2] {
    [Queue::host_checked(), device()]
}
