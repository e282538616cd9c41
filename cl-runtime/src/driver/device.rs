//! What is known about a device: its names, its limits and its features.

use std::fmt;

use super::{Deferred, Handle};

/// The compute capability of NVIDIA's first GPUs whose tensor cores take every type that kernels multiply.
const AMPERE: u32 = 80;

/// An OpenCL device, or the host.
#[derive(Debug)]
pub struct Device {
    pub(crate) name: String,
    pub(crate) vendor: String,
    pub(crate) platform: String,
    pub(crate) driver: String,
    pub(crate) extensions: Vec<String>,
    pub(crate) kind: DeviceKind,
    pub(crate) compute_units: usize,
    pub(crate) max_group_size: usize,
    pub(crate) max_group_sides: [usize; 3],
    pub(crate) max_grid_side: usize,
    pub(crate) max_argument_bytes: usize,
    pub(crate) memory: Option<usize>,
    pub(crate) local_memory: usize,
    pub(crate) max_allocation: usize,
    pub(crate) sub_buffer_alignment: usize,
    pub(crate) unified_memory: bool,
    pub(crate) rounds_correctly: bool,
    /// Whether a multiply-add in `f32` is one instruction.
    pub(crate) has_fma: bool,
    /// NVIDIA's, such as 90 for Hopper; 0 for other devices.
    pub(crate) compute_capability: u32,
    /// Whether its driver loads PTX for `sm_90a`, which has Hopper's own instructions.
    pub(crate) has_sm_90a: bool,
    /// `None` for the host.
    pub(crate) id: Option<DeviceId>,
}

/// The driver's handles for a device.
#[derive(Clone, Copy, Debug)]
pub struct DeviceId {
    pub(super) handle: Handle,
    pub(super) platform: Handle,
    /// The platform's index, and the device's on it.
    pub position: (usize, usize),
    pub deferred: &'static Deferred,
}

/// What a [`Device`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceKind {
    /// A graphics processor.
    Gpu,
    /// Any other OpenCL device that is no CPU.
    Accelerator,
    /// A CPU, through OpenCL.
    Cpu,
    /// This process, with no OpenCL.
    Host,
}

/// Each kind with its name in selectors. The kinds that usually run kernels fastest come first.
const KINDS: [(DeviceKind, &str); 4] = [
    (DeviceKind::Gpu, "gpu"),
    (DeviceKind::Accelerator, "accelerator"),
    (DeviceKind::Cpu, "cpu"),
    (DeviceKind::Host, "host"),
];

impl DeviceKind {
    pub(crate) fn named(word: &str) -> Option<Self> {
        KINDS.iter().find(|(_, name)| name.eq_ignore_ascii_case(word)).map(|&(kind, _)| kind)
    }

    /// Lower for a kind that usually runs kernels faster.
    pub(crate) fn rank(self) -> Option<usize> {
        KINDS.iter().position(|(kind, _)| *kind == self)
    }
}

impl Device {
    /// The driver's name for it, or `host`, or `host-checked`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Who made it. Empty for the host.
    pub fn vendor(&self) -> &str {
        &self.vendor
    }

    /// The name of its OpenCL platform. Empty for the host.
    pub fn platform(&self) -> &str {
        &self.platform
    }

    pub(crate) fn is_rusticl(&self) -> bool {
        self.platform == "rusticl"
    }

    pub(crate) fn is_pocl(&self) -> bool {
        self.platform == "Portable Computing Language"
    }

    /// The driver's version. Empty for the host.
    pub fn driver(&self) -> &str {
        &self.driver
    }

    /// Its platform's index, and its own on that platform. `None` for the host.
    pub fn position(&self) -> Option<(usize, usize)> {
        self.id.map(|id| id.position)
    }

    /// What it is.
    pub fn kind(&self) -> DeviceKind {
        self.kind
    }

    /// How many groups it runs side by side, at least.
    pub fn compute_units(&self) -> usize {
        self.compute_units
    }

    /// The most work-items in a group.
    pub fn max_group_size(&self) -> usize {
        self.max_group_size
    }

    /// The bytes of local memory that a group can have.
    pub fn local_memory(&self) -> usize {
        self.local_memory
    }

    /// Whether [`Group::multiply_add`](crate::Group::multiply_add) runs on tensor cores: NVIDIA's, since Ampere.
    pub fn has_tensor_cores(&self) -> bool {
        self.compute_capability >= AMPERE
    }

    /// The bytes of memory for buffers. `None` for the host, where that is up to the system.
    pub fn memory(&self) -> Option<usize> {
        self.memory
    }

    /// The most bytes in one buffer.
    pub fn max_allocation(&self) -> usize {
        self.max_allocation
    }

    /// Whether it shares the host's memory, so that [`Queue::map`](crate::Queue::map) copies nothing.
    pub fn has_unified_memory(&self) -> bool {
        self.unified_memory
    }

    /// Whether its buffers are ordinary memory of this process.
    pub(crate) fn allocates_from_system(&self) -> bool {
        self.kind == DeviceKind::Cpu && self.unified_memory
    }

    /// Whether its kernels can use `f64`.
    pub fn has_f64(&self) -> bool {
        self.id.is_none() || self.has_extension("cl_khr_fp64")
    }

    /// Whether `mul_add` on `f32` is an instruction. Elsewhere it is a long routine, and slow to build in an unrolled loop.
    pub fn has_fma(&self) -> bool {
        self.has_fma
    }

    /// Whether OpenCL offers arithmetic in 16-bit floats there. Kernels can use `half::f16` without it.
    pub fn has_f16(&self) -> bool {
        self.has_extension("cl_khr_fp16")
    }

    /// Whether its driver lists this OpenCL extension.
    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.iter().any(|listed| listed == name)
    }
}

/// Prints as `0:1 name (gpu)`. Each of the three parts works as a selector.
impl fmt::Display for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match (self.id, KINDS.iter().find(|(kind, _)| *kind == self.kind)) {
            (Some(DeviceId { position: (platform, index), .. }), Some((_, kind))) => {
                write!(formatter, "{platform}:{index} {} ({kind})", self.name)
            }
            _ => formatter.write_str(&self.name),
        }
    }
}
