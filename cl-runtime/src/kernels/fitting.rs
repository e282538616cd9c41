//! What the standard kernels need to know of a device to pick their variants.

use crate::tuning::for_device;
use crate::{Device, DeviceKind, Queue, Result};

/// What a device's compiler and instructions are good at, which OpenCL has no query for.
#[derive(Clone, Copy)]
pub(super) struct Strengths {
    /// Whether a work-item can keep 64 sums and their factors in registers. `tests/spills` shows that.
    pub has_many_registers: bool,
    /// Whether subgroup operations leave a kernel its registers. On Intel's GPUs they make 32 work-items share those
    /// that 8 could have.
    pub has_roomy_subgroups: bool,
    /// Whether `shuffle.cl` has AMD's own instructions for it, which takes AMD's own driver.
    has_amd_waves: bool,
}

const USUAL: Strengths = Strengths { has_many_registers: true, has_roomy_subgroups: true, has_amd_waves: false };
const FEW_REGISTERS: Strengths = Strengths { has_many_registers: false, ..USUAL };

/// A CPU's name may have its maker's, or its graphics', so CPUs come before those.
const STRENGTHS: &[(&str, Strengths)] = &[
    ("cpu", USUAL),
    ("gfx", Strengths { has_amd_waves: true, ..FEW_REGISTERS }),
    ("Radeon", FEW_REGISTERS),
    ("Intel", Strengths { has_roomy_subgroups: false, ..FEW_REGISTERS }),
];

impl Strengths {
    pub fn of(device: &Device) -> Self {
        *for_device(device, STRENGTHS).unwrap_or(&USUAL)
    }
}

/// [`Queue::with_fitting_group`], but with 1 on a CPU, where work-items gain nothing by working together.
pub(super) fn with_cooperating_items<R>(queue: &Queue, mut work: impl FnMut(usize) -> Result<R>) -> Result<R> {
    if is_cpu(queue) { work(1) } else { queue.with_fitting_group(work) }
}

/// Whether work-items run on a CPU's cores, through a driver or as plain Rust.
pub(super) fn is_cpu(queue: &Queue) -> bool {
    matches!(queue.device().kind(), DeviceKind::Cpu | DeviceKind::Host)
}

/// Whether the kernels for a CPU's vector registers suit it. They are long runs of `mul_add`.
pub(super) fn is_vector_cpu(queue: &Queue) -> bool {
    is_cpu(queue) && queue.device().has_fma()
}

/// Whether a ballot is one instruction, and the kernels that are built on ballots fit. Elsewhere it may take a barrier.
pub(super) fn has_fast_ballots(queue: &Queue) -> bool {
    let device = queue.device();
    let has_room = device.max_group_size() >= 256 && device.local_memory() >= 64 << 10;
    device.vendor().contains("NVIDIA") || Strengths::of(device).has_amd_waves && has_room
}
