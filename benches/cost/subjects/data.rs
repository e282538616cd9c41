//! Learning, graphs and video.

use anyhow::Result;
use cl_runtime::prelude::*;

use super::Subject;
use crate::case::Case;
use crate::race::{Times, race};

pub const SUBJECT: Subject = Subject {
    twins: include_str!("data.cl"),
    cases: &[
        ("kmeans_assign", race_kmeans_assign),
        ("backprop_layer", race_backprop_layer),
        ("bfs_level", race_bfs_level),
        ("block_sad", race_block_sad),
    ],
};

#[cl_fn]
fn squared_distance(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

/// The assignment step of k-means: the nearest centre to each point.
#[cl_kernel(grid = nearest.len())]
fn kmeans_assign(features: usize, points: &[f32], centres: &[f32], nearest: &mut [u32]) {
    let i = global_id(0);
    let point = &points[i * features..(i + 1) * features];
    let distances = centres.chunks(features).map(|centre| squared_distance(point, centre));
    let (cluster, _) = distances.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
    nearest[i] = cluster as u32;
}

fn race_kmeans_assign(case: &Case) -> Result<Times> {
    let n = case.size(1_000_000, 40_000);
    let (clusters, features) = (12, 18);
    let points = case.floats(n * features, 0.0..1.0)?;
    let centres = case.floats(clusters * features, 0.0..1.0)?;
    let mut nearest = case.zeros(n)?;
    race!(case.grid([n]).lengths(&[n, clusters]), kmeans_assign(features, &points, &centres, &mut nearest))
}

/// The side of the square of weights that one group takes.
const TILE: usize = 16;

/// The forward pass of a layer in back-propagation: for each hidden unit, a weighted sum of each tile of inputs.
#[cl_kernel(grid = [hidden, inputs.len()], group = [TILE, TILE])]
fn backprop_layer(g: Group, hidden: usize, inputs: &[f32], weights: &[f32], partial_sums: &mut [f32]) {
    let products = g.local::<[[f32; TILE]; TILE]>();
    let (unit, input) = (global_id(0), global_id(1));
    let (col, row) = (g.local_id(0), g.local_id(1));
    let is_inside = unit < hidden && input < inputs.len();
    products[row][col] = if is_inside { weights[input * hidden + unit] * inputs[input] } else { 0.0 };
    for level in 0..TILE.ilog2() {
        g.barrier();
        let stride = 1 << level;
        if row.is_multiple_of(2 * stride) {
            products[row][col] += products[row + stride][col];
        }
    }
    if row == 0 && is_inside {
        partial_sums[g.id(1) * hidden + unit] = products[0][col];
    }
}

fn race_backprop_layer(case: &Case) -> Result<Times> {
    let (n, hidden) = case.size((40_000, 1000), (2000, 250));
    let inputs = case.floats(n, 0.0..1.0)?;
    let weights = case.floats(n * hidden, -0.5..0.5)?;
    let mut partial_sums = case.zeros(n.div_ceil(TILE) * hidden)?;
    race!(
        case.grid([hidden, n]).group([TILE, TILE]).lengths(&[n]),
        backprop_layer(hidden, &inputs, &weights, &mut partial_sums)
    )
}

const UNVISITED: u32 = u32::MAX;

/// One level of a breadth-first search over a CSR graph. Each node that the frontier reaches for the first time gets
/// the least of the nodes that reach it as its parent.
#[cl_kernel(grid = levels.len())]
fn bfs_level(level: u32, offsets: &[u32], edges: &[u32], levels: &[u32], parents: &mut [u32]) {
    let node = global_id(0);
    if levels[node] != level {
        return;
    }
    let neighbours = &edges[offsets[node] as usize..offsets[node + 1] as usize];
    for neighbour in neighbours.iter().map(|&to| to as usize).filter(|&to| levels[to] == UNVISITED) {
        parents[neighbour].atomic_min(node as u32);
    }
}

fn race_bfs_level(case: &Case) -> Result<Times> {
    let nodes = case.size(6_000_000, 400_000);
    let (offsets, edge_count) = case.offsets(nodes, 2..11)?;
    let edges = case.buffer(edge_count, |_| fastrand::u32(..nodes as u32))?;
    // In the middle of a search: a quarter of the nodes are done, and a quarter are the frontier.
    let level = 5u32;
    let levels = case.buffer(nodes, |_| [level - 1, level, UNVISITED, UNVISITED][fastrand::usize(..4)])?;
    let mut parents = case.buffer(nodes, |_| u32::MAX)?;
    race!(case.grid([nodes]).lengths(&[nodes]), bfs_level(level, &offsets, &edges, &levels, &mut parents))
}

/// The side of a block of pixels.
const BLOCK: usize = 8;
/// The side of the square of displacements that are tried for each block.
const SEARCH: usize = 16;

/// Motion estimation: the sum of absolute differences between each block of `frame` and each displaced block of
/// `reference`, which is wider and higher by [`SEARCH`].
#[cl_kernel(grid = [SEARCH * SEARCH, frame.len() / (BLOCK * BLOCK)])]
fn block_sad(width: usize, frame: &[u8], reference: &[u8], sums: &mut [u16]) {
    let (displacement, block) = (global_id(0), global_id(1));
    let (dx, dy) = (displacement % SEARCH, displacement / SEARCH);
    let blocks_across = width / BLOCK;
    let (left, top) = (block % blocks_across * BLOCK, block / blocks_across * BLOCK);
    let mut sum = 0;
    for y in top..top + BLOCK {
        let current = &frame[y * width + left..][..BLOCK];
        let displaced = &reference[(y + dy) * (width + SEARCH) + left + dx..][..BLOCK];
        sum += current.iter().zip(displaced).map(|(&a, &b)| u32::from(a.abs_diff(b))).sum::<u32>();
    }
    sums[block * SEARCH * SEARCH + displacement] = sum as u16;
}

fn race_block_sad(case: &Case) -> Result<Times> {
    let (width, height) = case.size((1920, 1080), (352, 288));
    let blocks = (width / BLOCK) * (height / BLOCK);
    let frame = case.buffer(width * height, |_| fastrand::u8(..))?;
    let reference = case.buffer((width + SEARCH) * (height + SEARCH), |_| fastrand::u8(..))?;
    let mut sums = case.zeros(blocks * SEARCH * SEARCH)?;
    race!(case.grid([SEARCH * SEARCH, blocks]).lengths(&[blocks]), block_sad(width, &frame, &reference, &mut sums))
}
