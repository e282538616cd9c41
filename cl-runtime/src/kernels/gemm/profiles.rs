//! What each device is known to do, as data. The plan estimates times from it, so that nothing need be timed.

use super::variants::Shape::{self, *};
use super::variants::{Kernel, Limits};
use crate::tuning::for_device;
use crate::{Device, Float};

pub(super) struct Profile {
    pub variants: &'static [(&'static str, Variant)],
    /// Nanoseconds for the extra launches that cutting tiles takes.
    pub cut_latency: f64,
    /// Scratch elements that are written and added in a nanosecond.
    pub scratch_rate: f64,
}

/// One kernel, with or without cutting tiles, and how it runs in `f32`.
#[derive(Clone, Copy)]
pub(super) struct Variant {
    pub shape: Shape,
    pub may_cut: bool,
    /// Groups that a compute unit holds at once.
    pub resident: usize,
    /// Products added in a nanosecond by a compute unit that is full, and by one that has a single group.
    pub full_rate: f64,
    pub lone_rate: f64,
    /// The cost of starting and storing a tile, as a length along `k`.
    pub overhead: usize,
}

macro_rules! both_ways {
    ($($name:literal $shape:ident: resident $resident:literal, rates $full:literal $lone:literal, overhead $overhead:literal;)*) => {
        &[$(
            ($name, Variant { shape: $shape, may_cut: false, resident: $resident, full_rate: $full, lone_rate: $lone, overhead: $overhead }),
            (concat!($name, ", cut"), Variant { shape: $shape, may_cut: true, resident: $resident, full_rate: $full, lone_rate: $lone, overhead: $overhead }),
        )*]
    };
}

/// Measured on an H100.
pub(super) const GPU: Profile = Profile {
    variants: both_ways! {
        "large tiles" LargeTiles: resident 2, rates 205.0 172.0, overhead 32;
        "medium tiles" MediumTiles: resident 3, rates 186.0 150.0, overhead 32;
        "small tiles" SmallTiles: resident 8, rates 125.0 42.0, overhead 32;
    },
    cut_latency: 12_000.0,
    scratch_rate: 300.0,
};

const CPU: Profile = Profile {
    variants: both_ways! {
        "panels" Panels: resident 1, rates 18.0 18.0, overhead 16;
        "wide panels" WidePanels: resident 1, rates 4.0 4.0, overhead 16;
    },
    cut_latency: 40_000.0,
    scratch_rate: 0.5,
};

const AVX512: Profile = Profile {
    variants: both_ways! {
        "panels" Panels: resident 1, rates 18.0 18.0, overhead 16;
        "wide panels" WidePanels: resident 1, rates 25.0 25.0, overhead 16;
    },
    ..CPU
};

/// Its kernel needs so little that it also serves a device too small for any tile.
const HOST: Profile =
    Profile { variants: both_ways! { "narrow panels" HostPanels: resident 1, rates 5.0 5.0, overhead 16; }, ..CPU };

const PROFILES: &[(&str, Profile)] = &[("host", HOST), ("avx512", AVX512), ("cpu", CPU), ("", GPU)];

impl Profile {
    pub fn of<T: Float>(device: &Device, limits: Limits) -> &'static Self {
        for_device(device, PROFILES).map_or(&HOST, |profile| profile.within::<T>(limits))
    }

    /// One with a variant that fits.
    pub fn within<T: Float>(&'static self, limits: Limits) -> &'static Self {
        let fits = self.variants.iter().any(|(_, variant)| Kernel::<T>::of(variant.shape).fits(limits));
        if fits { self } else { &HOST }
    }
}
