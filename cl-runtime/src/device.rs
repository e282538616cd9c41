//! Devices, and how one is chosen.

use std::fmt;
use std::sync::LazyLock;

use crate::driver::{self, DeviceId};
use crate::{Error, Result};

/// An OpenCL device, or the host.
#[derive(Debug)]
pub struct Device {
    pub(crate) name: String,
    pub(crate) kind: DeviceKind,
    pub(crate) compute_units: usize,
    pub(crate) max_group_size: usize,
    pub(crate) max_group_sides: [usize; 3],
    pub(crate) local_memory: usize,
    pub(crate) max_allocation: usize,
    /// `None` for the host.
    pub(crate) id: Option<DeviceId>,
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

static HOST: LazyLock<Device> = LazyLock::new(|| Device {
    name: "host".to_owned(),
    kind: DeviceKind::Host,
    compute_units: 1,
    max_group_size: 1024,
    max_group_sides: [1024; 3],
    local_memory: 1 << 24,
    max_allocation: isize::MAX as usize,
    id: None,
});

/// Listed once, since some drivers fail when several threads do it at the same time.
static FOUND: LazyLock<Vec<Result<Device>>> = LazyLock::new(driver::devices);

impl Device {
    /// The driver's name for it, or `host`.
    pub fn name(&self) -> &str {
        &self.name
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

    pub(crate) fn host() -> &'static Self {
        &HOST
    }

    /// The host only if there is no device, not if a driver is broken.
    pub(crate) fn best() -> Result<&'static Self> {
        match (best_of(Self::found()), FOUND.first()) {
            (Some(device), _) => Ok(device),
            (None, Some(&Err(Error::Driver { call, code, name }))) => Err(Error::Driver { call, code, name }),
            (None, _) => Ok(Self::host()),
        }
    }

    pub(crate) fn select(selector: &str) -> Result<&'static Self> {
        let wanted = selector.trim().to_lowercase();
        if wanted == "host" {
            return Ok(Self::host());
        }
        let position =
            wanted.split_once(':').and_then(|(platform, device)| Some((platform.parse().ok()?, device.parse().ok()?)));
        let kind = KINDS.iter().find(|(_, name)| *name == wanted);
        let matches = Self::found().filter(|device| match (position, kind) {
            (Some(position), _) => device.id.is_some_and(|id| id.position == position),
            (_, Some(&(kind, _))) => device.kind == kind,
            _ => device.name.to_lowercase().contains(&wanted),
        });
        best_of(matches).ok_or_else(|| {
            let entries = FOUND
                .iter()
                .map(|entry| entry.as_ref().map_or_else(|error| format!("a driver where {error}"), Self::to_string));
            Error::NoSuchDevice {
                selector: selector.to_owned(),
                available: entries.chain(["host".to_owned()]).collect(),
            }
        })
    }

    fn found() -> impl Iterator<Item = &'static Self> {
        FOUND.iter().flatten()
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
