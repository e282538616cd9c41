//! What each device is known to do, as data. The plan estimates times from it.

use super::variants::Shape::{self, *};
use crate::{Device, DeviceKind};

pub(super) struct Profile {
    pub kernels: &'static [Speed],
    /// Nanoseconds for the extra launches that cutting tiles takes.
    pub cut_latency: f64,
    /// Scratch elements that are zeroed, written and added in a nanosecond.
    pub scratch_rate: f64,
}

/// How one kernel runs in `f32`.
#[derive(Clone, Copy)]
pub(super) struct Speed {
    pub shape: Shape,
    /// Groups that a compute unit holds at once.
    pub resident: usize,
    /// Products added in a nanosecond by a compute unit that is full, and by one that has a single group.
    pub full_rate: f64,
    pub lone_rate: f64,
    /// The cost of starting and storing a tile, as a length along `k`.
    pub overhead: usize,
}

const fn speed(shape: Shape, resident: usize, full_rate: f64, lone_rate: f64, overhead: usize) -> Speed {
    Speed { shape, resident, full_rate, lone_rate, overhead }
}

/// Measured on an H100.
pub(super) const GPU: Profile = Profile {
    kernels: &[
        speed(LargeTiles, 2, 190.0, 160.0, 48),
        speed(MediumTiles, 6, 160.0, 65.0, 48),
        speed(SmallTiles, 12, 100.0, 35.0, 48),
        // Only for a device that is too small for any tile.
        speed(HostPanels, 1, 0.001, 0.001, 0),
    ],
    cut_latency: 8000.0,
    scratch_rate: 250.0,
};

const fn cpu(kernels: &'static [Speed]) -> Profile {
    Profile { kernels, cut_latency: 40_000.0, scratch_rate: 0.5 }
}

const AVX512: Profile = cpu(&[speed(WidePanels, 1, 25.0, 25.0, 16), speed(Panels, 1, 18.0, 18.0, 16)]);
const CPU: Profile = cpu(&[speed(Panels, 1, 18.0, 18.0, 16), speed(WidePanels, 1, 4.0, 4.0, 16)]);
const HOST: Profile = cpu(&[speed(HostPanels, 1, 5.0, 5.0, 16)]);

impl Profile {
    pub fn of(device: &Device) -> &'static Self {
        match device.kind() {
            DeviceKind::Host => &HOST,
            DeviceKind::Cpu if device.name().contains("avx512") => &AVX512,
            DeviceKind::Cpu => &CPU,
            _ => &GPU,
        }
    }
}
