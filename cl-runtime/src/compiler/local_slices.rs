//! Where a build keeps the slices of local memory, whose lengths come from a launch's arguments.

use super::ir::{LOCAL_SLICES, Layout, Type};

/// Each slice's start in bytes and its capacity in elements, after all other local memory.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct LocalSlices {
    pub places: [(usize, usize); LOCAL_SLICES],
    /// Of all slices together. It saturates.
    pub bytes: usize,
}

impl LocalSlices {
    /// For an analysis that is of no one launch.
    pub const ROOMY: Self = Self { places: [(0, 1 << 20); LOCAL_SLICES], bytes: 0 };

    /// `wanted` has each slice's element and length. The capacities are powers of two, so that few builds serve all
    /// lengths, unless that would pass the device's `limit`.
    pub fn new(wanted: &[(&Type, usize)], used: usize, limit: usize) -> Self {
        let rounded = Self::placed(wanted, used, |len| len.checked_next_power_of_two().unwrap_or(len));
        // The rest is for votes and subgroup operations.
        if used.saturating_add(rounded.bytes) <= limit / 2 {
            rounded
        } else {
            Self::placed(wanted, used, |len| len.max(1))
        }
    }

    fn placed(wanted: &[(&Type, usize)], used: usize, capacity: impl Fn(usize) -> usize) -> Self {
        let mut slices = Self::default();
        for (place, (element, len)) in slices.places.iter_mut().zip(wanted) {
            *place = (used.saturating_add(slices.bytes), capacity(*len));
            let bytes = element.size.saturating_mul(place.1).checked_next_multiple_of(Layout::LOCAL_ALIGN);
            slices.bytes = slices.bytes.saturating_add(bytes.unwrap_or(usize::MAX));
        }
        slices
    }

    /// For the driver's compiler.
    pub fn options(&self) -> String {
        let places = self.places.iter().enumerate();
        let places =
            places.map(|(at, (start, len))| format!(" -DCL_SLICE_START_{at}={start} -DCL_SLICE_LEN_{at}={len}"));
        places.chain([format!(" -DCL_SLICE_BYTES={}", self.bytes)]).collect()
    }
}
