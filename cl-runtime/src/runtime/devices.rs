//! The list of devices, the host's place in it, and how one is chosen.

use std::sync::{LazyLock, Once};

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
        has_fma: true,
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
            (None, None) => {
                static TOLD: Once = Once::new();
                TOLD.call_once(|| {
                    // Someone who has installed a driver expects a device, and would wonder at the host's speed.
                    let obstacles = FOUND.iter().filter_map(|entry| entry.as_ref().err());
                    for obstacle in
                        obstacles.filter(|obstacle| !matches!(obstacle, Obstacle::NoLibrary | Obstacle::NoPlatform))
                    {
                        eprintln!("cl-runtime: kernels run on the host, since {obstacle}");
                    }
                });
                Ok(Self::host())
            }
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

/// By the vendor's name, the `f32` lanes in what its GPUs count as a compute unit.
const LANES_PER_UNIT: [(&str, usize); 4] = [("NVIDIA", 128), ("Apple", 128), ("Intel", 8), ("", 64)];

/// Of one kind, a card with its own memory comes before one that shares the host's, and then the one with most lanes.
fn best_of<'d>(devices: impl Iterator<Item = &'d Device>) -> Option<&'d Device> {
    devices.min_by_key(|device| {
        let is_gpu = device.kind == DeviceKind::Gpu;
        let lanes = LANES_PER_UNIT.iter().find(|(vendor, _)| is_gpu && device.vendor.contains(vendor));
        let lanes = device.compute_units * lanes.map_or(1, |(_, lanes)| *lanes);
        (device.kind.rank(), is_gpu && device.unified_memory, std::cmp::Reverse(lanes))
    })
}

#[test]
fn gpus_are_ranked_by_their_memory_and_their_lanes() {
    let gpu = |vendor: &str, compute_units, unified_memory| Device {
        vendor: vendor.to_owned(),
        kind: DeviceKind::Gpu,
        compute_units,
        unified_memory,
        ..host_named(vendor)
    };
    let gpus = [
        gpu("Intel(R) Corporation", 96, true),
        gpu("Advanced Micro Devices", 8, false),
        gpu("NVIDIA Corporation", 20, false),
        gpu("Intel(R) Corporation", 128, false),
    ];
    assert_eq!([&gpus[..2], &gpus].map(|gpus| best_of(gpus.iter()).unwrap().compute_units), [8, 20]);
}
