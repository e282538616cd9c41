//! How far a standard kernel's work-items should work together on a device.

use crate::{DeviceKind, Queue, Result};

/// [`Queue::with_fitting_group`], but with 1 on a CPU, where work-items gain nothing by working together.
pub(super) fn with_cooperating_items<R>(queue: &Queue, mut work: impl FnMut(usize) -> Result<R>) -> Result<R> {
    match queue.device().kind() {
        DeviceKind::Cpu | DeviceKind::Host => work(1),
        _ => queue.with_fitting_group(work),
    }
}

/// Whether a ballot is one instruction. Elsewhere it may take a barrier.
pub(super) fn has_fast_ballots(queue: &Queue) -> bool {
    queue.device().vendor().contains("NVIDIA")
}
