//! Kernels whose indices come from data, and a wavelet transform.

use anyhow::Result;
use cl_runtime::prelude::*;

use super::Subject;
use crate::case::{Case, random_float};
use crate::race::{Times, race};

pub const SUBJECT: Subject = Subject {
    twins: include_str!("lookups.cl"),
    cases: &[
        ("likelihood", race_likelihood),
        ("angle_counts", race_angle_counts),
        ("btree_find", race_btree_find),
        ("box_forces", race_box_forces),
        ("wavelet_rows", race_wavelet_rows),
    ],
};

/// A particle filter: how well the pixels of a shape around each particle match the object's brightness.
#[cl_kernel(grid = places.len())]
fn likelihood(side: i32, places: &[[f32; 2]], shape: &[[i32; 2]], image: &[u8], scores: &mut [i32]) {
    let [x, y] = places[global_id(0)].map(|coordinate| coordinate as i32);
    let pixels =
        shape.iter().map(|[dx, dy]| image[((y + dy).clamp(0, side - 1) * side + (x + dx).clamp(0, side - 1)) as usize]);
    scores[global_id(0)] = pixels.map(i32::from).map(|pixel| (pixel - 100).pow(2) - (pixel - 228).pow(2)).sum();
}

fn race_likelihood(case: &Case) -> Result<Times> {
    let (side, particles) = (512, case.size(2_000_000, 50_000));
    let places = case.buffer(particles, |_| [(); 2].map(|()| random_float(0.0..side as f32)))?;
    let shape = case.buffer(49, |at| [at as i32 % 7 - 3, at as i32 / 7 - 3])?;
    let (image, mut scores) = (case.buffer((side * side) as usize, |_| fastrand::u8(..))?, case.zeros(particles)?);
    race!(case.grid([particles]).lengths(&[particles, 49]), likelihood(side, &places, &shape, &image, &mut scores))
}

const BINS: usize = 32;
const GROUP: usize = 128;

/// The two-point angular correlation: a histogram of the cosines between all stars and all probes.
#[cl_kernel(grid = stars.len(), group = GROUP)]
fn angle_counts(g: Group, stars: &[[f32; 3]], probes: &[[f32; 3]], edges: &[f32], counts: &mut [u32]) {
    let own_counts = g.local::<[u32; BINS]>();
    if let Some(star) = stars.get(global_id(0)) {
        for probe in probes {
            let cosine = star[0] * probe[0] + star[1] * probe[1] + star[2] * probe[2];
            let (mut low, mut high) = (0, BINS);
            while high > low + 1 {
                let middle = (low + high) / 2;
                if cosine >= edges[middle] { low = middle } else { high = middle }
            }
            own_counts[low].atomic_add(1);
        }
    }
    g.barrier();
    if g.local_id(0) < BINS {
        counts[g.id(0) * BINS + g.local_id(0)] = own_counts[g.local_id(0)];
    }
}

fn race_angle_counts(case: &Case) -> Result<Times> {
    let (count, probe_count) = case.size((200_000, 500), (4000, 100));
    let points = |count| case.buffer(count, |_| [(); 3].map(|()| random_float(-0.57..0.57)));
    let (stars, probes) = (points(count)?, points(probe_count)?);
    let edges = case.buffer(BINS, |bin| 2.0 * bin as f32 / BINS as f32 - 1.0)?;
    let mut counts = case.zeros(count.div_ceil(GROUP) * BINS)?;
    let sizes = [count, probe_count];
    race!(case.grid([count]).group([GROUP]).lengths(&sizes), angle_counts(&stars, &probes, &edges, &mut counts))
}

/// The children of a node.
const ORDER: usize = 8;

/// A node has the least key of each child. Those of the last level have records in their children's place.
#[cl_kernel(grid = wanted.len())]
fn btree_find(height: u32, keys: &[[u32; ORDER]], children: &[[u32; ORDER]], wanted: &[u32], found: &mut [u32]) {
    let (key, mut node) = (wanted[global_id(0)], 0);
    for _ in 0..height {
        let child = keys[node][1..].iter().filter(|&&least| least <= key).count();
        node = children[node][child] as usize;
    }
    found[global_id(0)] = node as u32;
}

fn race_btree_find(case: &Case) -> Result<Times> {
    let (height, queries) = (6u32, case.size(8_000_000, 150_000));
    let first_of = |level: u32| (ORDER.pow(level) - 1) / (ORDER - 1);
    let keys = case.buffer(first_of(height), |node| {
        let level = (0..height).rfind(|level| first_of(*level) <= node).unwrap_or(0);
        std::array::from_fn(|child| (((node - first_of(level)) * ORDER + child) * ORDER.pow(height - 1 - level)) as u32)
    })?;
    let children =
        case.buffer(first_of(height), |node| std::array::from_fn(|child| (node * ORDER + child + 1) as u32))?;
    let (wanted, mut found) =
        (case.buffer(queries, |_| fastrand::u32(..ORDER.pow(height) as u32))?, case.zeros(queries)?);
    race!(case.grid([queries]).lengths(&[queries]), btree_find(height, &keys, &children, &wanted, &mut found))
}

/// The particles in a box, and the boxes around one.
const PARTICLES: usize = 64;
const NEIGHBOURS: usize = 9;

/// Molecular dynamics: a group has a box, and takes each neighbour's particles into local memory in turn.
#[cl_kernel(grid = particles.len(), group = PARTICLES)]
fn box_forces(g: Group, neighbours: &[u32], particles: &[[f32; 4]], forces: &mut [[f32; 3]]) {
    let staged = g.local::<[[f32; 4]; PARTICLES]>();
    let (own, mut force) = (particles[global_id(0)], [0.0; 3]);
    for &neighbour in &neighbours[g.id(0) * NEIGHBOURS..][..NEIGHBOURS] {
        staged[g.local_id(0)] = particles[neighbour as usize * PARTICLES + g.local_id(0)];
        g.barrier();
        for other in staged.iter() {
            let apart: [f32; 3] = std::array::from_fn(|axis| own[axis] - other[axis]);
            let strength = other[3] / (apart[0] * apart[0] + apart[1] * apart[1] + apart[2] * apart[2] + 0.1);
            for (force, apart) in force.iter_mut().zip(apart) {
                *force += strength * apart;
            }
        }
        g.barrier();
    }
    forces[global_id(0)] = force;
}

fn race_box_forces(case: &Case) -> Result<Times> {
    let boxes = case.size(10_000, 100);
    let neighbours = case.buffer(boxes * NEIGHBOURS, |_| fastrand::u32(..boxes as u32))?;
    let particles = case.buffer(boxes * PARTICLES, |_| [(); 4].map(|()| random_float(0.0..1.0)))?;
    let mut forces = case.zeros(boxes * PARTICLES)?;
    race!(case.grid([boxes * PARTICLES]).group([PARTICLES]), box_forces(&neighbours, &particles, &mut forces))
}

/// The 5/3 wavelet of JPEG 2000 along each row, mirrored at the ends. A row's averages come before its details.
#[cl_kernel(grid = [width / 2, image.len() / width])]
fn wavelet_rows(width: usize, image: &[i32], out: &mut [i32]) {
    let (pair, start) = (global_id(0), global_id(1) * width);
    let row = &image[start..start + width];
    let pixel = |at: usize| row[if at < width { at } else { 2 * (width - 1) - at }];
    let detail = |pair: usize| pixel(2 * pair + 1) - ((pixel(2 * pair) + pixel(2 * pair + 2)) >> 1);
    out[start + pair] = pixel(2 * pair) + ((detail(pair.saturating_sub(1)) + detail(pair) + 2) >> 2);
    out[start + width / 2 + pair] = detail(pair);
}

fn race_wavelet_rows(case: &Case) -> Result<Times> {
    let (width, height) = case.size((7680, 4320), (1920, 1080));
    let (image, mut out) = (case.buffer(width * height, |_| fastrand::i32(0..256))?, case.zeros(width * height)?);
    race!(case.grid([width / 2, height]).lengths(&[height]), wavelet_rows(width, &image, &mut out))
}
