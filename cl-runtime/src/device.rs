//! Devices, and how one is chosen.

use std::fmt;
use std::sync::LazyLock;

use crate::driver::{self, DeviceId, Failure};
use crate::{Error, Result};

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
    /// NVIDIA's, such as 90 for Hopper; 0 for other devices.
    pub(crate) compute_capability: u32,
    pub(crate) has_sm_90a: bool,
    /// `None` for the host.
    pub(crate) id: Option<DeviceId>,
}

/// Why a device is missing from the list.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Obstacle {
    #[error("the OpenCL library could not be loaded")]
    NoLibrary,
    #[error("the OpenCL library knows of no driver")]
    NoPlatform,
    #[error("the driver {platform} finds no device")]
    NoDevice { platform: String },
    #[error("the device {device} {flaw}")]
    Unfit { device: String, flaw: &'static str },
    #[error("a driver where {}", Error::from(*.0))]
    Driver(Failure),
}

/// Whether there is an OpenCL device to run kernels on. The host can run them in any case.
pub fn is_available() -> bool {
    Device::all().next().is_some()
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

/// Best first.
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
}

const CHECKED_HOST_NAME: &str = "host-checked";

static HOST: LazyLock<Device> = LazyLock::new(|| host_named("host"));
static CHECKED_HOST: LazyLock<Device> = LazyLock::new(|| host_named(CHECKED_HOST_NAME));

fn host_named(name: &str) -> Device {
    Device {
        name: name.to_owned(),
        vendor: String::new(),
        platform: String::new(),
        driver: String::new(),
        extensions: Vec::new(),
        kind: DeviceKind::Host,
        compute_units: 1,
        max_group_size: 1024,
        max_group_sides: [1024; 3],
        max_grid_side: isize::MAX as usize,
        max_argument_bytes: usize::MAX,
        memory: None,
        local_memory: 1 << 24,
        max_allocation: isize::MAX as usize,
        sub_buffer_alignment: 1,
        unified_memory: true,
        rounds_correctly: true,
        compute_capability: 0,
        has_sm_90a: false,
        id: None,
    }
}

/// Listed once, since some drivers fail when several threads do it at the same time.
static FOUND: LazyLock<Vec<Result<Device, Obstacle>>> = LazyLock::new(driver::devices);

impl Device {
    /// The OpenCL devices, in the drivers' order. A driver may list one device twice.
    pub fn all() -> impl Iterator<Item = &'static Self> + Clone {
        FOUND.iter().flatten()
    }

    /// Why there are no more than [`Self::all`]: a missing library or driver, a driver that fails, an unfit device.
    pub fn obstacles() -> Vec<String> {
        FOUND.iter().filter_map(|entry| entry.as_ref().err().map(Obstacle::to_string)).collect()
    }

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
        self.compute_capability >= 80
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

    /// Whether its kernels can use `f64`.
    pub fn has_f64(&self) -> bool {
        self.id.is_none() || self.has_extension("cl_khr_fp64")
    }

    /// Whether OpenCL offers arithmetic in 16-bit floats there. Kernels can use `half::f16` without it.
    pub fn has_f16(&self) -> bool {
        self.has_extension("cl_khr_fp16")
    }

    /// Whether its driver lists this OpenCL extension.
    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.iter().any(|listed| listed == name)
    }

    pub(crate) fn host() -> &'static Self {
        let selector = std::env::var("CL_DEVICE").unwrap_or_default();
        if selector.trim().eq_ignore_ascii_case(CHECKED_HOST_NAME) { &CHECKED_HOST } else { &HOST }
    }

    pub(crate) fn checked_host() -> &'static Self {
        &CHECKED_HOST
    }

    pub(crate) fn checks_races(&self) -> bool {
        self.kind == DeviceKind::Host && self.name == CHECKED_HOST_NAME
    }

    /// The host only if there is no device, not if a driver is broken.
    pub(crate) fn best() -> Result<&'static Self> {
        match (best_of(Self::all()), Self::failures().next()) {
            (Some(device), _) => Ok(device),
            (None, Some(failure)) => Err(failure.into()),
            (None, None) => Ok(Self::host()),
        }
    }

    pub(crate) fn select(selector: &str) -> Result<&'static Self> {
        let wanted = selector.trim().to_lowercase();
        if wanted == "host" {
            return Ok(Self::host());
        }
        if wanted == CHECKED_HOST_NAME {
            return Ok(Self::checked_host());
        }
        let position =
            wanted.split_once(':').and_then(|(platform, device)| Some((platform.parse().ok()?, device.parse().ok()?)));
        let kind = DeviceKind::named(&wanted);
        let matches = Self::all().filter(|device| match (position, kind) {
            (Some(position), _) => device.position() == Some(position),
            (_, Some(kind)) => device.kind == kind,
            _ => device.name.to_lowercase().contains(&wanted),
        });
        best_of(matches).ok_or_else(|| {
            let broken = Self::failures().map(|failure| Obstacle::Driver(failure).to_string());
            let entries = Self::all().map(Self::to_string).chain(broken);
            Error::NoSuchDevice {
                selector: selector.to_owned(),
                available: entries.chain([CHECKED_HOST_NAME, "host"].map(str::to_owned)).collect(),
            }
        })
    }

    fn failures() -> impl Iterator<Item = Failure> {
        FOUND.iter().filter_map(|entry| if let Err(Obstacle::Driver(failure)) = entry { Some(*failure) } else { None })
    }
}

fn best_of(devices: impl Iterator<Item = &'static Device>) -> Option<&'static Device> {
    devices.min_by_key(|device| {
        (KINDS.iter().position(|(kind, _)| *kind == device.kind), std::cmp::Reverse(device.compute_units))
    })
}

/// As `0:1 name (gpu)`, each part of which selects it.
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
