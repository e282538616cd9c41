//! For moving over step by step: your OpenCL C beside kernels in Rust, and opencl3's objects beside ours.

mod call;
mod objects;
mod program;
mod signature;

pub use call::{Argument, Call};
pub use objects::{adopt_buffer, adopt_context, adopt_queue, buffer_of, context_of, queue_of};
/// The version whose objects this module takes and gives.
pub use opencl3;
pub use program::Program;

use super::dispatch::Stream;
use super::queue::Queue;
use crate::error::{Error, Result};

fn stream_of<'a>(queue: &'a Queue, call: &'static str) -> Result<&'a Stream> {
    queue.stream().ok_or_else(|| Error::invalid_argument(call, "the queue is the host's, which has no OpenCL"))
}
