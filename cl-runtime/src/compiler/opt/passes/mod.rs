//! The passes, one in each file. [`optimise`](super::optimise) gives their order.

mod arrays;
mod counted;
mod defer;
mod dispatch;
mod footprint;
mod isolate;
mod loop_limits;
mod narrow;
mod promote;
mod protect;
mod remove_checks;
mod simulation;
mod speculation;
mod threading;
mod unroll;
mod versioning;
mod votes;
mod widen_accesses;
mod zeroing;

pub use arrays::lower_arrays;
pub use defer::defer_faults;
pub use dispatch::dispatch;
pub use isolate::{has_barrier_branches, isolate_barrier_branches};
pub use loop_limits::limit_loops;
pub use narrow::narrow;
pub use promote::promote;
pub use protect::protect_updates;
pub use remove_checks::remove_checks;
pub use speculation::speculate;
pub use threading::thread_jumps;
pub use unroll::unroll;
pub use versioning::version_loops;
pub use votes::{may_fault_without_needless_votes, remove_votes, varying};
pub use widen_accesses::widen_accesses;
pub use zeroing::trim_zeroing;
