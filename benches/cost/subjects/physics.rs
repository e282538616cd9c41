//! Simulation and imaging, on structs and with much arithmetic for each element.

use std::ops::{Add, Mul, Sub};

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use cl_runtime::prelude::*;

use super::Subject;
use crate::case::{Case, random_float};
use crate::race::{Times, race};

pub const SUBJECT: Subject = Subject {
    twins: include_str!("physics.cl"),
    cases: &[("cfd_flux", race_cfd_flux), ("mri_q", race_mri_q), ("cutoff_coulomb", race_cutoff_coulomb)],
};

#[derive(Clone, Copy, ClType, Pod, Zeroable)]
#[repr(C)]
struct Vec3 {
    x: f32,
    y: f32,
    z: f32,
}

#[cl_fn]
impl Vec3 {
    fn dot(self, other: Self) -> f32 {
        self.x * other.x + self.y * other.y + self.z * other.z
    }
}

#[cl_fn]
impl Add for Vec3 {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z }
    }
}

#[cl_fn]
impl Sub for Vec3 {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y, z: self.z - other.z }
    }
}

#[cl_fn]
impl Mul<f32> for Vec3 {
    type Output = Self;

    fn mul(self, factor: f32) -> Self {
        Self { x: self.x * factor, y: self.y * factor, z: self.z * factor }
    }
}

fn random_vector(low: f32, high: f32) -> Vec3 {
    Vec3 { x: random_float(low..high), y: random_float(low..high), z: random_float(low..high) }
}

/// The ratio of air's specific heats.
const GAMMA: f32 = 1.4;

/// What a gas conserves: the amounts in a cell, or their flow through a face.
#[derive(Clone, Copy, ClType, Pod, Zeroable)]
#[repr(C)]
struct Gas {
    density: f32,
    momentum: Vec3,
    energy: f32,
}

#[cl_fn]
impl Gas {
    fn pressure(&self) -> f32 {
        (GAMMA - 1.0) * (self.energy - 0.5 * self.momentum.dot(self.momentum) / self.density)
    }

    fn sound_speed(&self) -> f32 {
        (GAMMA * self.pressure() / self.density).sqrt()
    }

    fn speed_along(&self, normal: Vec3) -> f32 {
        self.momentum.dot(normal) / self.density
    }

    fn flux(&self, normal: Vec3) -> Gas {
        let speed = self.speed_along(normal);
        let pressure = self.pressure();
        Gas {
            density: self.density * speed,
            momentum: self.momentum * speed + normal * pressure,
            energy: (self.energy + pressure) * speed,
        }
    }
}

#[derive(Clone, Copy, ClType, Pod, Zeroable)]
#[repr(C)]
struct Face {
    /// The cell on the other side, or [`WALL`].
    neighbour: i32,
    normal: Vec3,
}

const WALL: i32 = -1;
/// The faces of a tetrahedron.
const FACES: usize = 4;

/// The flow out of each cell of an unstructured mesh, by Rusanov's scheme for the Euler equations.
#[cl_kernel(grid = cells.len())]
fn cfd_flux(cells: &[Gas], faces: &[Face], outflow: &mut [Gas]) {
    let i = global_id(0);
    let own = &cells[i];
    let mut total = Gas { density: 0.0, momentum: Vec3 { x: 0.0, y: 0.0, z: 0.0 }, energy: 0.0 };
    for face in &faces[i * FACES..][..FACES] {
        if face.neighbour == WALL {
            total.momentum = total.momentum + face.normal * own.pressure();
            continue;
        }
        let other = &cells[face.neighbour as usize];
        let wave_speed = |gas: &Gas| gas.speed_along(face.normal).abs() + gas.sound_speed();
        let fastest = wave_speed(own).max(wave_speed(other));
        let (inner, outer) = (own.flux(face.normal), other.flux(face.normal));
        total.density += 0.5 * (inner.density + outer.density - (other.density - own.density) * fastest);
        total.momentum =
            total.momentum + (inner.momentum + outer.momentum - (other.momentum - own.momentum) * fastest) * 0.5;
        total.energy += 0.5 * (inner.energy + outer.energy - (other.energy - own.energy) * fastest);
    }
    outflow[i] = total;
}

fn race_cfd_flux(case: &Case) -> Result<Times> {
    let n = case.size(4_000_000, 100_000);
    let cells = case.buffer(n, |_| Gas {
        density: random_float(1.0..1.4),
        momentum: random_vector(-0.5, 0.5),
        energy: random_float(2.0..3.0),
    })?;
    // As in a mesh that is numbered well, neighbours are near in memory. One face in 50 is a wall.
    let faces = case.buffer(n * FACES, |face| {
        let near = ((face / FACES) as i32 + fastrand::i32(-500..500)).rem_euclid(n as i32);
        Face { neighbour: if fastrand::u32(..50) == 0 { WALL } else { near }, normal: random_vector(-1.0, 1.0) }
    })?;
    let mut outflow = case.zeros(n)?;
    race!(case.grid([n]).lengths(&[n]), cfd_flux(&cells, &faces, &mut outflow))
}

/// A point of an MRI scanner's path through the space of frequencies.
#[derive(Clone, Copy, ClType, Pod, Zeroable)]
#[repr(C)]
struct Sample {
    frequency: Vec3,
    magnitude: f32,
}

/// The matrix Q of MRI reconstruction: at each voxel, a Fourier sum over all samples.
#[cl_kernel(grid = voxels.len())]
fn mri_q(samples: &[Sample], voxels: &[Vec3], real: &mut [f32], imaginary: &mut [f32]) {
    let i = global_id(0);
    let voxel = voxels[i];
    (real[i], imaginary[i]) = samples.iter().fold((0.0, 0.0), |(re, im), sample| {
        let phase = std::f32::consts::TAU * sample.frequency.dot(voxel);
        (re + sample.magnitude * phase.cos(), im + sample.magnitude * phase.sin())
    });
}

fn race_mri_q(case: &Case) -> Result<Times> {
    let (n, count) = case.size((1 << 18, 1024), (4096, 32));
    let samples =
        case.buffer(count, |_| Sample { frequency: random_vector(-16.0, 16.0), magnitude: random_float(0.0..1.0) })?;
    let voxels = case.buffer(n, |_| random_vector(-0.5, 0.5))?;
    let mut real = case.zeros(n)?;
    let mut imaginary = case.zeros(n)?;
    // A driver's sine may round differently where it is vectorised, or shares its work with the cosine.
    race!(case.grid([n]).lengths(&[n, count]).tolerance(1e-5), mri_q(&samples, &voxels, &mut real, &mut imaginary))
}

#[derive(Clone, Copy, ClType, Pod, Zeroable)]
#[repr(C)]
struct Atom {
    place: Vec3,
    charge: f32,
}

/// The side of a bin of atoms, in steps of the lattice. It is also the cutoff, so only adjacent bins matter.
const BIN_SIDE: i32 = 8;

/// The potential at each point of a cubic lattice, from the atoms within the cutoff. `atoms` is sorted by bin, and
/// `offsets` says where each bin starts.
#[cl_kernel(grid = [side, side, side])]
fn cutoff_coulomb(side: i32, offsets: &[u32], atoms: &[Atom], potential: &mut [f32]) {
    let (x, y, z) = (global_id(0) as i32, global_id(1) as i32, global_id(2) as i32);
    let point = Vec3 { x: x as f32, y: y as f32, z: z as f32 };
    let bins = side / BIN_SIDE;
    let cutoff_squared = (BIN_SIDE * BIN_SIDE) as f32;
    let mut sum = 0.0;
    for bin_z in (z / BIN_SIDE - 1).max(0)..=(z / BIN_SIDE + 1).min(bins - 1) {
        for bin_y in (y / BIN_SIDE - 1).max(0)..=(y / BIN_SIDE + 1).min(bins - 1) {
            for bin_x in (x / BIN_SIDE - 1).max(0)..=(x / BIN_SIDE + 1).min(bins - 1) {
                let bin = ((bin_z * bins + bin_y) * bins + bin_x) as usize;
                for atom in &atoms[offsets[bin] as usize..offsets[bin + 1] as usize] {
                    let apart = atom.place - point;
                    let squared = apart.dot(apart);
                    if squared < cutoff_squared {
                        let fade = 1.0 - squared / cutoff_squared;
                        sum += atom.charge / squared.sqrt() * fade * fade;
                    }
                }
            }
        }
    }
    potential[((z * side + y) * side + x) as usize] = sum;
}

fn race_cutoff_coulomb(case: &Case) -> Result<Times> {
    let side = case.size(128, 32);
    let bins = side / BIN_SIDE as usize;
    let mut offsets = vec![0];
    let mut atoms = Vec::new();
    for bin in 0..bins.pow(3) {
        let corner = Vec3 { x: (bin % bins) as f32, y: (bin / bins % bins) as f32, z: (bin / bins / bins) as f32 };
        for _ in 0..fastrand::u32(4..12) {
            let place = (corner + random_vector(0.0, 1.0)) * BIN_SIDE as f32;
            atoms.push(Atom { place, charge: random_float(-1.0..1.0) });
        }
        offsets.push(atoms.len() as u32);
    }
    let offsets = case.queue.upload(&offsets)?;
    let atoms = case.queue.upload(&atoms)?;
    let mut potential = case.zeros(side.pow(3))?;
    race!(case.grid([side; 3]), cutoff_coulomb(side as i32, &offsets, &atoms, &mut potential))
}
