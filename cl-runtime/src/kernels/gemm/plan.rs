//! A kernel and a schedule for a product, with an estimate of their time.

use super::panels::PASS_ROWS;
use super::problem::Problem;
use super::profiles::{Profile, Variant};
use super::schedule::{ADDING_ITEMS, Schedule, add_parts};
use super::variants::{Kernel, Limits};
use crate::prelude::*;
use crate::{Error, Result};

/// The most rows in a tile of panels: enough to pay for copying them.
const MOST_PANEL_ROWS: usize = 96 * PASS_ROWS;
/// The least of `k` that is worth a group of its own.
const LEAST_PART: usize = 64;
/// The kernels count tiles and steps along `k` in 32 bits.
const MOST_TILES: usize = 1 << 31;
const MOST_DEPTH: usize = 1 << 35;

#[derive(Clone, Copy)]
pub(super) struct Plan<T> {
    kernel: Kernel<T>,
    pub schedule: Schedule,
    pub nanoseconds: f64,
}

impl<T: Float> Plan<T> {
    /// With `may_cut`, the tiles that do not make up a full round of the device are cut along `k`, if it is long enough.
    pub fn new(profile: &Profile, variant: Variant, limits: Limits, problem: &Problem) -> Result<Self> {
        let (kernel, units, k) = (Kernel::of(variant.shape), limits.compute_units, problem.k);
        if !kernel.fits(limits) {
            return Err(Error::invalid_argument("gemm", "the variant needs a larger group or more local memory"));
        }
        let (tile_cols, across) = (kernel.tile_cols, problem.b.side.div_ceil(kernel.tile_cols));
        let tile_rows = kernel.tile_rows.unwrap_or_else(|| panel_rows(problem.a.side, across * problem.count, units));
        let down = problem.a.side.div_ceil(tile_rows);
        let tiles = down * across * problem.count;
        if tiles > MOST_TILES || k > MOST_DEPTH {
            let reason = format!("`c` has {tiles} tiles and k is {k}, but the limits are 2^31 and 2^35");
            return Err(Error::invalid_argument("gemm", reason));
        }

        let slots = units * variant.resident;
        let part_depth = if variant.may_cut && limits.group_size >= ADDING_ITEMS {
            part_depth(tiles % slots, slots, k, variant.overhead).next_multiple_of(kernel.step)
        } else {
            k
        };
        let (cut, parts) = if part_depth < k { (tiles % slots, k.div_ceil(part_depth)) } else { (0, 1) };
        let [down, across, whole, cut] = [down, across, tiles - cut, cut].map(|count| count as u32);
        let schedule = Schedule { tile_rows, tile_cols, part_depth, parts, down, across, whole, cut };
        Ok(Self { kernel, schedule, nanoseconds: estimate(profile, variant, units, &schedule, k) })
    }

    /// The variant with the least estimate, by name.
    pub fn best(profile: &Profile, limits: Limits, problem: &Problem) -> &'static str {
        let plans =
            profile.variants.iter().map(|&(name, variant)| (name, Self::new(profile, variant, limits, problem)));
        let times = plans.filter_map(|(name, plan)| Some((name, plan.ok()?.nanoseconds)));
        times.min_by(|one, other| one.1.total_cmp(&other.1)).map_or(profile.variants[0].0, |(name, _)| name)
    }

    pub fn launch(
        &self,
        queue: &Queue,
        (a, b): (&Buffer<T>, &Buffer<T>),
        c: &mut Buffer<T>,
        problem: Problem,
        (alpha, beta): (T, T),
    ) -> Result<()> {
        // The kernel writes all that lies inside each cut tile, and `add_parts` stores nothing else.
        let mut scratch = crate::kernels::scratch::scratch(queue, self.schedule.scratch_len())?;
        let kernel = self.kernel.plain.filter(|_| problem.is_plain()).unwrap_or(self.kernel.launch);
        kernel(queue, a, b, c, &mut scratch, problem, self.schedule, alpha, beta)?;
        if scratch.is_empty() { Ok(()) } else { add_parts(queue, &scratch, c, problem, self.schedule) }
    }
}

/// Equal tiles, enough of them that the cores finish together.
fn panel_rows(m: usize, columns_of_tiles: usize, units: usize) -> usize {
    let wanted = if units == 1 { 1 } else { (4 * units).div_ceil(columns_of_tiles) };
    let down = m.div_ceil(MOST_PANEL_ROWS).max(wanted.min(m / (8 * PASS_ROWS)));
    m.div_ceil(down).next_multiple_of(PASS_ROWS)
}

/// The length at which to cut `tiles` tiles so that `slots` groups finish together. Each tile gets as many slots as
/// all can have, and the slots left over share the remainders.
fn part_depth(tiles: usize, slots: usize, k: usize, overhead: usize) -> usize {
    if tiles == 0 {
        return k;
    }
    let (each, spare) = (slots / tiles, slots % tiles);
    let rounds = tiles.div_ceil(spare.max(1));
    let remainder = if spare == 0 { 0 } else { k.saturating_sub(each * (rounds - 1) * overhead) / (each * rounds + 1) };
    (k - if remainder < LEAST_PART { 0 } else { remainder }).div_ceil(each).max(LEAST_PART)
}

fn estimate(profile: &Profile, variant: Variant, units: usize, schedule: &Schedule, k: usize) -> f64 {
    let area = (schedule.tile_rows * schedule.tile_cols) as f64;
    let round = |groups: usize, depth: usize| {
        let products = area * (depth + variant.overhead) as f64;
        let shared = groups.div_ceil(units) as f64 / variant.full_rate;
        if groups == 0 { 0.0 } else { products * shared.max(1.0 / variant.lone_rate) }
    };
    let (whole, cut) = (schedule.whole as usize, schedule.cut as usize);
    let last = whole % (units * variant.resident);
    let uncut = round(whole - last, k) + round(last, k);
    if cut == 0 {
        return uncut;
    }
    let adding = profile.cut_latency + (schedule.scratch_len() as f64 + cut as f64 * area) / profile.scratch_rate;
    uncut + round((cut * k).div_ceil(schedule.part_depth), schedule.part_depth) + adding
}
