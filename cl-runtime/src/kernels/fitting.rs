//! How far a standard kernel's work-items should work together on a device.

use crate::{DeviceKind, Queue, Result};

/// [`Queue::with_fitting_group`], but with 1 on a CPU, where work-items gain nothing by working together.
pub(super) fn with_cooperating_items<R>(queue: &Queue, mut work: impl FnMut(usize) -> Result<R>) -> Result<R> {
    if is_cpu(queue) { work(1) } else { queue.with_fitting_group(work) }
}

/// Whether work-items run on a CPU's cores, through a driver or as plain Rust.
pub(super) fn is_cpu(queue: &Queue) -> bool {
    matches!(queue.device().kind(), DeviceKind::Cpu | DeviceKind::Host)
}

/// Whether a ballot is one instruction. Elsewhere it may take a barrier.
pub(super) fn has_fast_ballots(queue: &Queue) -> bool {
    queue.device().vendor().contains("NVIDIA")
}
