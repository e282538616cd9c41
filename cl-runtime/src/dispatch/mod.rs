//! Queues, and the way from a typed launch to the driver.

mod grid;
#[allow(missing_docs)]
mod launch;
pub mod launch_method;
mod queue;
mod stream;

pub use grid::{Grid, Shape};
pub use launch::{Argument, Launch};
pub use queue::Queue;
