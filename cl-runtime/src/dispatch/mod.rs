//! Queues, and the way from a typed launch or a transfer to the driver.

mod context;
mod event;
mod grid;
mod hopper;
mod kernels;
mod lane;
#[allow(missing_docs)]
mod launch;
pub mod launch_method;
mod needs;
mod queue;
mod report;
mod staging;
mod stream;
mod timeline;
mod transfer;

pub use context::Context;
pub use event::Event;
pub use grid::{Grid, IntoGrid, Shape};
pub use launch::{Argument, Launch, count_launch, launches_started};
pub use queue::Queue;
pub use stream::Stream;
pub use timeline::History;
pub use transfer::check_lengths;
