//! The list of devices, the host's place in it, and how one is chosen.

use std::sync::LazyLock;

use crate::driver::{self, Device, DeviceKind, Failure, Obstacle};
use crate::error::{Error, Result};

const CHECKED_HOST_NAME: &str = "host-checked";
/// As many work-items as the largest group of a GPU, so that the host runs any kernel that a GPU does.
const HOST_GROUP_SIZE: usize = 1024;
/// More bytes than any device has, for the same reason.
const HOST_LOCAL_MEMORY: usize = 16 << 20;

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
        max_group_size: HOST_GROUP_SIZE,
        max_group_sides: [HOST_GROUP_SIZE; 3],
        max_grid_side: isize::MAX as usize,
        max_argument_bytes: usize::MAX,
        memory: None,
        local_memory: HOST_LOCAL_MEMORY,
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

/// Whether there is an OpenCL device to run kernels on. The host can run them in any case.
pub fn is_available() -> bool {
    Device::all().next().is_some()
}

impl Device {
    /// The OpenCL devices, in the drivers' order. A driver may list one device twice.
    pub fn all() -> impl Iterator<Item = &'static Self> + Clone {
        FOUND.iter().flatten()
    }

    /// Why there are no more than [`Self::all`]: a missing library or driver, a driver that fails, an unfit device.
    pub fn obstacles() -> Vec<String> {
        FOUND.iter().filter_map(|entry| entry.as_ref().err().map(Obstacle::to_string)).collect()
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

    /// The fastest device, or the host if there is none. A broken driver is an error, and no reason to fall back.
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
    devices.min_by_key(|device| (device.kind.rank(), std::cmp::Reverse(device.compute_units)))
}
