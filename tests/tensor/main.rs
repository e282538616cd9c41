//! Subgroups, asynchronous copies, cooperative matrices, inline code, and the GEMMs on tensor cores.

#[path = "../common/mod.rs"]
mod common;
mod copies;
mod inline;
mod matrices;
mod subgroups;

use cl_runtime::{Error, Fault, Queue, Result};

/// The fault that a launch, or the wait after it, reports.
fn fault_of(queue: &Queue, launch: Result<()>) -> Fault {
    match launch.and_then(|()| queue.finish()) {
        Err(Error::Fault(fault)) => fault,
        other => panic!("{}: expected a fault, got {other:?}", queue.device()),
    }
}
