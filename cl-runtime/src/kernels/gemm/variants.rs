//! The kernels that a product can run on. Each one is compiled in every build that uses its element type, so they are few.

use super::panels::{self, gemm_panels};
use super::problem::Problem;
use super::schedule::Schedule;
use super::tiles::{PADDING, gemm_tiles, tile_sides};
use crate::prelude::*;
use crate::{Device, Result};

const HOST_HAS_MUL_ADD: bool = cfg!(any(target_feature = "fma", target_arch = "aarch64"));

type Launch<T> =
    fn(&Queue, &Buffer<T>, &Buffer<T>, &mut Buffer<T>, &mut Buffer<T>, Problem, Schedule, T, T) -> Result<()>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Shape {
    LargeTiles,
    MediumTiles,
    SmallTiles,
    /// With a loop over each slab, for GPUs that have few registers.
    LargeRolledTiles,
    MediumRolledTiles,
    /// For 32 vector registers of 64 bytes.
    WidePanels,
    /// For 16 of 32 bytes.
    Panels,
    /// For 16 of 16 bytes, which is what the host is compiled for.
    HostPanels,
    /// The same, but never with `mul_add`.
    UnfusedPanels,
}

#[derive(Clone, Copy)]
pub(super) struct Kernel<T> {
    pub launch: Launch<T>,
    /// A faster form for a plain problem.
    pub plain: Option<Launch<T>>,
    /// `None` if a tile can have any number of rows.
    pub tile_rows: Option<usize>,
    pub tile_cols: usize,
    /// How much of `k` it takes at a time.
    pub step: usize,
    items: usize,
    local_bytes: usize,
}

macro_rules! tiles {
    (items $items:literal, blocks $down:literal x $wide:literal, depth $depth:literal, plain $plain:literal, rolled $rolled:literal) => {{
        const SIDES: (usize, usize) = tile_sides($items, $down, $wide);
        const LINE: usize = SIDES.0 + SIDES.1 + PADDING;
        const RUNS: (usize, usize) = (SIDES.0 * $depth / (4 * $items), SIDES.1 * $depth / (4 * $items));
        Kernel {
            launch: gemm_tiles::<T, $items, $down, $wide, $depth, { RUNS.0 }, { RUNS.1 }, LINE, false, $rolled>,
            plain: if $plain {
                Some(gemm_tiles::<T, $items, $down, $wide, $depth, { RUNS.0 }, { RUNS.1 }, LINE, true, $rolled>)
            } else {
                None
            },
            tile_rows: Some(SIDES.0),
            tile_cols: SIDES.1,
            step: $depth,
            items: $items,
            local_bytes: 2 * $depth * LINE * size_of::<T>(),
        }
    }};
}

macro_rules! panels {
    (lanes $lanes:literal, vectors $vectors:literal, panels $panels:literal, fused $fused:tt) => {
        Kernel {
            launch: gemm_panels::<T, $lanes, $vectors, $panels, $fused>,
            plain: None,
            tile_rows: None,
            tile_cols: $lanes * $vectors * $panels,
            step: panels::DEPTH,
            items: 1,
            local_bytes: 0,
        }
    };
}

impl<T: Float> Kernel<T> {
    /// In the order of [`Shape`]. Being a constant, it instantiates only the kernels of the branch that it takes.
    const ALL: [Self; 9] = if size_of::<T>() == 4 {
        [
            tiles!(items 128, blocks 2 x 4, depth 8, plain true, rolled false),
            tiles!(items 128, blocks 2 x 2, depth 16, plain false, rolled false),
            tiles!(items 64, blocks 1 x 1, depth 16, plain false, rolled false),
            tiles!(items 128, blocks 2 x 2, depth 8, plain false, rolled true),
            tiles!(items 128, blocks 1 x 2, depth 8, plain false, rolled true),
            panels!(lanes 16, vectors 4, panels 4, fused true),
            panels!(lanes 8, vectors 2, panels 4, fused true),
            panels!(lanes 4, vectors 2, panels 4, fused HOST_HAS_MUL_ADD),
            panels!(lanes 4, vectors 2, panels 4, fused false),
        ]
    } else {
        [
            tiles!(items 128, blocks 2 x 2, depth 8, plain false, rolled false),
            tiles!(items 128, blocks 1 x 2, depth 8, plain false, rolled false),
            tiles!(items 64, blocks 1 x 1, depth 8, plain false, rolled false),
            tiles!(items 128, blocks 1 x 2, depth 8, plain false, rolled true),
            tiles!(items 64, blocks 1 x 1, depth 8, plain false, rolled true),
            panels!(lanes 8, vectors 4, panels 4, fused true),
            panels!(lanes 4, vectors 2, panels 4, fused true),
            panels!(lanes 2, vectors 2, panels 4, fused HOST_HAS_MUL_ADD),
            panels!(lanes 2, vectors 2, panels 4, fused false),
        ]
    };

    pub fn of(shape: Shape) -> Self {
        Self::ALL[shape as usize]
    }

    pub fn fits(&self, limits: Limits) -> bool {
        // A kernel with barriers keeps a few more bytes there, for faults.
        self.items <= limits.group_size && (self.local_bytes == 0 || self.local_bytes < limits.local_bytes)
    }
}

/// What the choice of a kernel needs to know of a device.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub compute_units: usize,
    pub group_size: usize,
    pub local_bytes: usize,
}

impl Limits {
    pub fn of(device: &Device) -> Self {
        Self {
            compute_units: device.compute_units().max(1),
            group_size: device.max_group_size(),
            local_bytes: device.local_memory(),
        }
    }
}
