//! Kernels that compute each cell of a grid from its neighbours.

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use cl_runtime::prelude::*;

use super::Subject;
use crate::case::Case;
use crate::operand::SameInC;
use crate::race::{Times, race};

pub const SUBJECT: Subject = Subject {
    twins: include_str!("stencils.cl"),
    cases: &[
        ("hotspot", race_hotspot),
        ("srad", race_srad),
        ("fdtd_2d", race_fdtd_2d),
        ("pathfinder", race_pathfinder),
    ],
};

/// The thermal constants of a chip.
#[derive(Clone, Copy, ClType, Pod, Zeroable)]
#[repr(C)]
struct Chip {
    step: f32,
    capacitance: f32,
    resistance_x: f32,
    resistance_y: f32,
    resistance_z: f32,
    ambient: f32,
}

impl SameInC for Chip {}

/// One time step of a chip's temperature. No heat crosses the edges.
#[cl_kernel(grid = [cols, rows])]
fn hotspot(chip: Chip, rows: usize, cols: usize, power: &[f32], temperature: &[f32], next: &mut [f32]) {
    let (col, row) = (global_id(0), global_id(1));
    let at = |row: usize, col: usize| temperature[row * cols + col];
    let here = at(row, col);
    let north = at(row.saturating_sub(1), col);
    let south = at((row + 1).min(rows - 1), col);
    let west = at(row, col.saturating_sub(1));
    let east = at(row, (col + 1).min(cols - 1));
    let heat = power[row * cols + col]
        + (north + south - 2.0 * here) / chip.resistance_y
        + (west + east - 2.0 * here) / chip.resistance_x
        + (chip.ambient - here) / chip.resistance_z;
    next[row * cols + col] = here + chip.step / chip.capacitance * heat;
}

fn race_hotspot(case: &Case) -> Result<Times> {
    let (rows, cols) = case.size((5000, 7000), (1000, 1400));
    let chip = Chip {
        step: 0.001,
        capacitance: 0.5,
        resistance_x: 0.1,
        resistance_y: 0.12,
        resistance_z: 80.0,
        ambient: 300.0,
    };
    let power = case.floats(rows * cols, 0.0..2.0)?;
    let temperature = case.floats(rows * cols, 320.0..345.0)?;
    let mut next = case.zeros(rows * cols)?;
    race!(case.grid([cols, rows]), hotspot(chip, rows, cols, &power, &temperature, &mut next))
}

/// The pixel at `(x, y)`, or the nearest one in the image.
#[cl_fn]
fn clamped_pixel(image: &[f32], width: i32, height: i32, x: i32, y: i32) -> f32 {
    image[(y.clamp(0, height - 1) * width + x.clamp(0, width - 1)) as usize]
}

/// Speckle-reducing anisotropic diffusion: each pixel's differences to its four neighbours, and its diffusion
/// coefficient. `speckle` is the variance over the squared mean, in a region that should be even.
#[cl_kernel(grid = [width, height])]
fn srad(width: i32, height: i32, speckle: f32, image: &[f32], differences: &mut [[f32; 4]], diffusion: &mut [f32]) {
    let (x, y) = (global_id(0) as i32, global_id(1) as i32);
    let index = (y * width + x) as usize;
    let centre = image[index];
    let around =
        [(0, -1), (0, 1), (-1, 0), (1, 0)].map(|(dx, dy)| clamped_pixel(image, width, height, x + dx, y + dy) - centre);

    let gradient = around.iter().map(|d| d * d).sum::<f32>() / (centre * centre);
    let laplacian = around.iter().sum::<f32>() / centre;
    let mean = 1.0 + 0.25 * laplacian;
    let variation = (0.5 * gradient - 0.0625 * laplacian * laplacian) / (mean * mean);
    let excess = (variation - speckle) / (speckle * (1.0 + speckle));

    differences[index] = around;
    diffusion[index] = (1.0 / (1.0 + excess)).clamp(0.0, 1.0);
}

fn race_srad(case: &Case) -> Result<Times> {
    let (width, height) = case.size((4096, 4096), (1024, 768));
    let image = case.floats(width * height, 1.0..2.7)?;
    let mut differences = case.zeros(width * height)?;
    let mut diffusion = case.zeros(width * height)?;
    race!(case.grid([width, height]), srad(width as i32, height as i32, 0.07, &image, &mut differences, &mut diffusion))
}

/// The electric half of a finite-difference time-domain step, in place. The first row is driven by `source`.
#[cl_kernel(grid = [nx, hz.len() as u32 / nx])]
fn fdtd_2d(nx: u32, time: u32, source: &[f32], hz: &[f32], ex: &mut [f32], ey: &mut [f32]) {
    let (x, y) = (global_id(0) as u32, global_id(1) as u32);
    let cell = (y * nx + x) as usize;
    if y == 0 {
        ey[cell] = source[time as usize];
    } else {
        ey[cell] -= 0.5 * (hz[cell] - hz[cell - nx as usize]);
    }
    if x > 0 {
        ex[cell] -= 0.5 * (hz[cell] - hz[cell - 1]);
    }
}

fn race_fdtd_2d(case: &Case) -> Result<Times> {
    let (nx, ny) = case.size((6144, 4096), (1024, 1024));
    let source = case.floats(100, -1.0..1.0)?;
    let hz = case.floats(nx * ny, -1.0..1.0)?;
    let mut ex = case.floats(nx * ny, -1.0..1.0)?;
    let mut ey = case.floats(nx * ny, -1.0..1.0)?;
    race!(case.grid([nx, ny]).lengths(&[ny]), fdtd_2d(nx as u32, 42u32, &source, &hz, &mut ex, &mut ey))
}

const STRIP: usize = 256;

/// The cheapest way to each cell of a row, from the three nearest cells of the row before.
#[cl_kernel(grid = cols, group = STRIP)]
fn pathfinder(g: Group, cols: usize, wall: &[i32], previous: &[i32], next: &mut [i32]) {
    // The group's part of the row before, with one more cell at each end.
    let strip = g.local::<[i32; STRIP + 2]>();
    let (col, item) = (global_id(0), g.local_id(0));
    strip[item + 1] = previous[col.min(cols - 1)];
    if item == 0 {
        strip[0] = previous[col.saturating_sub(1)];
        strip[STRIP + 1] = previous[(col + STRIP).min(cols - 1)];
    }
    g.barrier();
    if col < cols {
        next[col] = wall[col] + strip[item].min(strip[item + 1]).min(strip[item + 2]);
    }
}

fn race_pathfinder(case: &Case) -> Result<Times> {
    let cols = case.size(35_000_000, 3_000_000);
    let wall = case.buffer(cols, |_| fastrand::i32(0..10))?;
    let previous = case.buffer(cols, |_| fastrand::i32(0..1000))?;
    let mut next = case.zeros(cols)?;
    race!(case.grid([cols]).group([STRIP]), pathfinder(cols, &wall, &previous, &mut next))
}
