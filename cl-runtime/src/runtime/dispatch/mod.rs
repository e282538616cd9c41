//! The way of a command to the driver: ordering it against other queues, and collecting its faults afterwards.

mod build;
mod builds;
mod context;
mod hopper;
mod kernels;
mod needs;
mod queue_state;
mod report;
mod self_test;
mod staging;
mod stream;
mod timeline;

pub use build::{Build, Check};
pub use builds::Built;
pub use context::DeviceContext;
pub use kernels::{Starts, Variant};
pub use stream::{Stream, count_launch, launches_started};
pub use timeline::Fence;
