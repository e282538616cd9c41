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

/// No GPU of AMD or Intel has run these three. `resident` follows from the registers and local memory that their compilers
/// report, and the rates are guesses from a unit's peak. AMD's driver counts a pair of RDNA's compute units as one.
const RDNA: Profile = Profile {
    variants: both_ways! {
        "large rolled tiles" LargeRolledTiles: resident 8, rates 190.0 120.0, overhead 32;
        "medium rolled tiles" MediumRolledTiles: resident 12, rates 160.0 80.0, overhead 32;
        "small tiles" SmallTiles: resident 10, rates 125.0 40.0, overhead 32;
    },
    scratch_rate: 60.0,
    ..GPU
};

const CDNA: Profile = Profile {
    variants: both_ways! {
        "large rolled tiles" LargeRolledTiles: resident 5, rates 80.0 35.0, overhead 32;
        "medium rolled tiles" MediumRolledTiles: resident 7, rates 70.0 30.0, overhead 32;
        "small tiles" SmallTiles: resident 7, rates 55.0 12.0, overhead 32;
    },
    scratch_rate: 150.0,
    ..GPU
};

/// A compute unit is a vector engine of 8 lanes. Larger tiles spill.
const ARC: Profile = Profile {
    variants: both_ways! {
        "medium rolled tiles" MediumRolledTiles: resident 1, rates 11.0 11.0, overhead 32;
        "small tiles" SmallTiles: resident 1, rates 8.0 8.0, overhead 32;
    },
    ..RDNA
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

/// A device without an instruction for `mul_add`, such as Mesa's llvmpipe, takes minutes to build the other kernels.
const UNFUSED: Profile =
    Profile { variants: both_ways! { "unfused panels" UnfusedPanels: resident 1, rates 0.1 0.1, overhead 16; }, ..CPU };

/// A CPU's name may have its maker's, or its graphics', so CPUs come before those.
const PROFILES: &[(&str, Profile)] = &[
    ("host", HOST),
    ("avx512", AVX512),
    ("cpu", CPU),
    ("gfx9", CDNA),
    ("gfx", RDNA),
    ("Radeon", RDNA),
    ("Intel", ARC),
    ("", GPU),
];

impl Profile {
    pub fn of<T: Float>(device: &Device, limits: Limits) -> &'static Self {
        let profile = if device.has_fma() { for_device(device, PROFILES) } else { Some(&UNFUSED) };
        profile.map_or(&HOST, |profile| profile.within::<T>(limits))
    }

    /// One with a variant that fits.
    pub fn within<T: Float>(&'static self, limits: Limits) -> &'static Self {
        let fits = self.variants.iter().any(|(_, variant)| Kernel::<T>::of(variant.shape).fits(limits));
        if fits { self } else { &HOST }
    }
}
