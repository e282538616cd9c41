//! Which GEMM kernel runs, from the device's limits and the sizes.

use super::panels::gemm_panels;
use super::tiles::{self, gemm_tiles, slab_row};
use crate::prelude::*;
use crate::{Device, DeviceKind, Result};

/// The bytes of sums that a GPU's work-item can keep in registers, beside its operands.
const GPU_SUM_BYTES: usize = 512;
/// The tile kernel's `VECTORS`, fastest first.
const TILE_VECTORS: [usize; 3] = [4, 2, 1];
/// AVX on a CPU device; SSE or NEON on the host, which is compiled for its architecture's baseline.
const CPU_VECTOR_BYTES: usize = 32;
const HOST_VECTOR_BYTES: usize = 16;
const HOST_HAS_MUL_ADD: bool = cfg!(any(target_feature = "fma", target_arch = "aarch64"));

/// What the choice needs to know of a device.
pub(super) struct Limits {
    pub kind: DeviceKind,
    pub compute_units: usize,
    pub group_size: usize,
    pub local_bytes: usize,
}

impl Limits {
    pub fn of(device: &Device) -> Self {
        Self {
            kind: device.kind(),
            compute_units: device.compute_units(),
            group_size: device.max_group_size(),
            local_bytes: device.local_memory(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Plan {
    Tiles { vectors: usize },
    Panels { lanes: usize },
    HostPanels { lanes: usize },
}

type Kernel<T> = fn(&Queue, &Buffer<T>, &Buffer<T>, &mut Buffer<T>, usize, usize, usize, T, T) -> Result<()>;

impl Plan {
    pub fn choose(limits: &Limits, element_bytes: usize, m: usize, n: usize) -> Self {
        let panels = Self::Panels { lanes: CPU_VECTOR_BYTES / element_bytes };
        match limits.kind {
            DeviceKind::Host => Self::HostPanels { lanes: HOST_VECTOR_BYTES / element_bytes },
            DeviceKind::Cpu => panels,
            _ => tile_vectors(limits, element_bytes, m, n).map_or(panels, |vectors| Self::Tiles { vectors }),
        }
    }

    pub fn kernel<T: Float>(self, n: usize, k: usize) -> Kernel<T> {
        let aligned = n.is_multiple_of(4) && k.is_multiple_of(4);
        match self {
            Self::Tiles { vectors: 4 } => tile_kernel::<T, 4, { slab_row(4) }>(aligned),
            Self::Tiles { vectors: 2 } => tile_kernel::<T, 2, { slab_row(2) }>(aligned),
            Self::Tiles { .. } => tile_kernel::<T, 1, { slab_row(1) }>(aligned),
            Self::Panels { lanes: 8 } => gemm_panels::<T, 8, true>,
            Self::Panels { .. } => gemm_panels::<T, 4, true>,
            Self::HostPanels { lanes: 4 } => gemm_panels::<T, 4, HOST_HAS_MUL_ADD>,
            Self::HostPanels { .. } => gemm_panels::<T, 2, HOST_HAS_MUL_ADD>,
        }
    }
}

fn tile_kernel<T: Float, const VECTORS: usize, const ROW: usize>(aligned: bool) -> Kernel<T> {
    if aligned { gemm_tiles::<T, VECTORS, ROW, true> } else { gemm_tiles::<T, VECTORS, ROW, false> }
}

/// The largest tile that fits the device and gives each compute unit work, or else the smallest that fits.
fn tile_vectors(limits: &Limits, element_bytes: usize, m: usize, n: usize) -> Option<usize> {
    let fits = |&vectors: &usize| {
        tiles::side(vectors) <= limits.group_size
            // Strictly less: a kernel with barriers keeps a few bytes there for faults.
            && tiles::local_elements(vectors) * element_bytes < limits.local_bytes
            && tiles::side(vectors) * element_bytes <= GPU_SUM_BYTES
    };
    let fills_device = |&vectors: &usize| {
        let side = tiles::side(vectors);
        m.min(n) > side / 2 && m.div_ceil(side) * n.div_ceil(side) >= limits.compute_units
    };
    let mut candidates = TILE_VECTORS.into_iter().filter(fits);
    candidates.clone().find(fills_device).or_else(|| candidates.next_back())
}
