//! A dam break in two dimensions, by smoothed particle hydrodynamics on a sorted neighbour grid.
//!
//! The unit of length is the reach of a particle, which is also the side of a cell. Gravity is 1.

use std::path::PathBuf;

use anyhow::{Context, Result};
use cl_runtime::kernels::{Philox, histogram, lower_bound, sort_by_key};
use cl_runtime::prelude::*;
use clap::{Parser, value_parser};
use glam::{UVec2, Vec2};
use indicatif::ProgressBar;

/// The distance between particles at rest, and the sum of `weight` around one of them.
const SPACING: f32 = 0.4;
const REST: f32 = 2.844;
const PICTURE: [u32; 2] = [1200, 800];

/// Lets a column of water fall, and draws it. Set CL_DEVICE to choose the device.
#[derive(Parser)]
struct Options {
    /// The folder for the pictures
    #[arg(default_value = "particles")]
    folder: PathBuf,
    /// A million need a GPU; try 5000 on a CPU
    #[arg(long, default_value_t = 1_000_000, value_parser = value_parser!(u32).range(100..=100_000_000))]
    particles: u32,
    /// The water reaches the far wall in about 20 frames
    #[arg(long, default_value_t = 40)]
    frames: u32,
}

#[derive(Clone, Copy, ClType)]
struct Particle {
    at: Vec2,
    velocity: Vec2,
}

#[derive(Clone, Copy, ClType)]
struct Tank {
    cells: UVec2,
    /// The speed of sound, which is high enough to keep the water's volume within a few percent.
    sound: f32,
    time_step: f32,
}

#[cl_fn]
impl Tank {
    fn cell(self, at: Vec2) -> UVec2 {
        at.as_uvec2().min(self.cells - 1)
    }

    /// The particles in the nine cells around a point. Those of three cells in a row lie back to back.
    fn neighbours(self, at: Vec2, starts: &[u32]) -> impl Iterator<Item = usize> {
        let cell = self.cell(at);
        let (left, right) = (cell.x.saturating_sub(1), self.cells.x.min(cell.x + 2));
        (cell.y.saturating_sub(1)..self.cells.y.min(cell.y + 2)).flat_map(move |y| {
            starts[(y * self.cells.x + left) as usize] as usize..starts[(y * self.cells.x + right) as usize] as usize
        })
    }
}

/// Wendland's kernel.
#[cl_fn]
fn weight(distance: f32) -> f32 {
    (1.0 - distance).max(0.0).powi(4) * (1.0 + 4.0 * distance)
}

#[cl_kernel]
fn pour(particle: &mut Particle, columns: usize) {
    let mut generator = Philox::new(1, global_id(0) as u64);
    let place = Vec2::new((global_id(0) % columns) as f32, (global_id(0) / columns) as f32);
    particle.at = (place + 0.02 * Vec2::new(generator.uniform(), generator.uniform())) * SPACING;
}

#[cl_kernel]
fn locate(key: &mut u32, particle: &Particle, tank: Tank) {
    let cell = tank.cell(particle.at);
    *key = cell.y * tank.cells.x + cell.x;
}

/// The pressure is stored over the square of the density.
#[cl_kernel]
fn compress(pressure: &mut f32, particles: &[Particle], starts: &[u32], tank: Tank) {
    let at = particles[global_id(0)].at;
    let density = tank.neighbours(at, starts).map(|other| weight(at.distance(particles[other].at))).sum::<f32>() / REST;
    *pressure = (density - 1.0).max(0.0) * (tank.sound / density).powi(2);
}

#[cl_kernel]
fn push(force: &mut Vec2, particles: &[Particle], pressures: &[f32], starts: &[u32], tank: Tank) {
    let (own, pressure, mut total) = (particles[global_id(0)], pressures[global_id(0)], Vec2::ZERO);
    for other in tank.neighbours(own.at, starts) {
        let offset = own.at - particles[other].at;
        let approach = offset.dot(particles[other].velocity - own.velocity).max(0.0);
        let viscosity = 0.05 * tank.sound * approach / (offset.length_squared() + 0.01);
        total += offset * (pressure + pressures[other] + viscosity) * (1.0 - offset.length()).max(0.0).powi(3);
    }
    *force = total * (20.0 / REST);
}

/// The walls are springs.
#[cl_kernel]
fn advance(particle: &mut Particle, force: &Vec2, tank: Tank) {
    let inwards = particle.at.clamp(Vec2::ZERO, tank.cells.as_vec2()) - particle.at;
    particle.velocity += (*force + inwards * 4.0 * tank.sound.powi(2) - Vec2::Y) * tank.time_step;
    particle.at += particle.velocity * tank.time_step;
}

struct Water {
    tank: Tank,
    steps_per_frame: u32,
    particles: Buffer<Particle>,
    forces: Buffer<Vec2>,
    /// The number of each cell, and one more.
    cells: Buffer<u32>,
}

impl Water {
    /// A column that is twice as high as it is wide.
    fn new(q: &Queue, count: usize) -> Result<Self> {
        let (columns, mut particles) = ((count / 2).isqrt(), q.zeros(count)?);
        pour.launch(q, &mut particles, columns)?;
        let height = count.div_ceil(columns) as f32 * SPACING;
        let (cells, fall_time) = ((Vec2::new(2.25, 1.5) * height).as_uvec2(), (2.0 * height).sqrt());
        let tank = Tank { cells, sound: 5.0 * fall_time, time_step: 0.03 / fall_time };
        let (forces, cells) = (q.zeros(count)?, q.upload(&Vec::from_iter(0..=cells.x * cells.y))?);
        Ok(Self { tank, steps_per_frame: (fall_time / 15.0 / tank.time_step) as u32 + 1, particles, forces, cells })
    }

    fn step(&mut self, q: &Queue) -> Result<()> {
        let Self { tank, particles, forces, cells, .. } = self;
        let (mut keys, mut pressures) = (q.zeros(particles.len())?, q.zeros(particles.len())?);
        let mut starts = q.zeros(cells.len())?;
        locate.launch(q, &mut keys, particles, *tank)?;
        sort_by_key.launch(q, &mut keys, particles)?;
        lower_bound.launch(q, &keys, cells, &mut starts)?;
        compress.launch(q, &mut pressures, particles, &starts, *tank)?;
        push.launch(q, forces, particles, &pressures, &starts, *tank)?;
        Ok(advance.launch(q, particles, forces, *tank)?)
    }

    fn draw(&self, q: &Queue) -> Result<image::RgbImage> {
        let [width, height] = PICTURE;
        let (scale, mut counts) = (width as f32 / self.tank.cells.x as f32, q.zeros((width * height) as usize)?);
        let pixel = cl_closure!(|particle: Particle| {
            let at = (particle.at * scale).as_uvec2();
            (at.x < width && at.y < height).then(|| ((height - 1 - at.y) * width + at.x) as usize)
        });
        histogram.launch(q, &self.particles, &mut counts, pixel)?;
        let counts = q.read(&counts)?;
        let colour = |x, y| if counts[(y * width + x) as usize] > 0 { [20, 90, 200] } else { [255; 3] };
        Ok(image::RgbImage::from_fn(width, height, |x, y| colour(x, y).into()))
    }
}

fn main() -> Result<()> {
    let Options { folder, particles, frames } = Options::parse();
    std::fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
    let q = Queue::auto()?;
    let mut water = Water::new(&q, particles as usize)?;
    let progress = ProgressBar::new(u64::from(frames) * u64::from(water.steps_per_frame));
    for frame in 0..frames {
        (0..water.steps_per_frame).try_for_each(|_| water.step(&q).map(|()| progress.inc(1)))?;
        let path = folder.join(format!("{frame:04}.png"));
        water.draw(&q)?.save(&path).with_context(|| format!("cannot write {}", path.display()))?;
    }
    progress.finish_and_clear();
    println!("Drew {frames} frames in {} on {}.", folder.display(), q.device().name());
    Ok(())
}

#[test]
fn the_water_spreads_without_gaining_energy_and_its_forces_cancel() -> Result<()> {
    let q = Queue::auto()?;
    assert!(!q.is_host());
    let mut water = Water::new(&q, 450)?;
    let energy = |all: &[Particle]| all.iter().map(|p| p.at.y + p.velocity.length_squared() / 2.0).sum::<f32>();
    let before = energy(&q.read(&water.particles)?);
    (0..12 * water.steps_per_frame).try_for_each(|_| water.step(&q))?;
    let (particles, forces) = (q.read(&water.particles)?, q.read(&water.forces)?);
    assert!((0.5 * before..before).contains(&energy(&particles)), "{before} became {}", energy(&particles));
    assert!(particles.iter().any(|particle| particle.at.x > 2.0 * 15.0 * SPACING));
    assert!(forces.iter().sum::<Vec2>().length() < 1e-4 * forces.iter().map(|force| force.length()).sum::<f32>());
    Ok(())
}
