//! The filters. A group loads its tile and the pixels around it into local memory once, and works from there.

use cl_runtime::prelude::*;

/// Red, green, blue and alpha, with 16 bits each so that no file loses precision.
pub type Pixel = [u16; 4];
/// The same from 0 to 1. The colour is multiplied by alpha, so that what is transparent does not bleed into the rest.
pub type Light = [f32; 4];

pub const MOST_RADIUS: usize = 96;
const LINE: usize = 256;
const TILE: usize = 16;

#[cl_fn]
fn light(pixel: Pixel) -> Light {
    let [red, green, blue, alpha] = pixel.map(|channel| f32::from(channel) / 65535.0);
    [red * alpha, green * alpha, blue * alpha, alpha]
}

#[cl_fn]
fn level(share: f32) -> u16 {
    (share * 65535.0).round() as u16
}

/// Past the picture's border, the nearest pixel stands in.
#[cl_fn]
fn nearest(position: usize, margin: usize, len: usize) -> usize {
    position.saturating_sub(margin).min(len - 1)
}

#[cl_kernel]
pub fn to_light(out: &mut Light, pixel: &Pixel) {
    *out = light(*pixel);
}

#[cl_kernel]
pub fn to_pixels(out: &mut Pixel, light: &Light) {
    let [red, green, blue, alpha] = *light;
    *out = [red / alpha, green / alpha, blue / alpha, alpha].map(level);
}

/// Convolves each row, and writes it as a column: done twice, that blurs both ways.
#[cl_kernel(grid = width.next_multiple_of(LINE) * height, group = LINE, requires = weights.len() <= 2 * MOST_RADIUS + 1)]
pub fn blur_rows(g: Group, from: &[Light], to: &mut [Light], width: usize, height: usize, weights: &[f32]) {
    let line = g.local::<[Light; LINE + 2 * MOST_RADIUS]>();
    let (y, left) = (g.id(0) / width.div_ceil(LINE), g.id(0) % width.div_ceil(LINE) * LINE);
    let (own, radius) = (g.local_id(0), weights.len() / 2);
    for at in (own..LINE + 2 * radius).step_by(LINE) {
        line[at] = from[y * width + nearest(left + at, radius, width)];
    }
    g.barrier();
    if left + own < width {
        let mut sum = Vector::<f32, 4>::splat(0.0);
        for (&neighbour, &weight) in line[own..].iter().zip(weights) {
            sum += Vector::from_array(neighbour) * weight;
        }
        to[(left + own) * height + y] = sum.to_array();
    }
}

/// Sobel's gradient of the brightness, as grey. A step from black to white gives white.
#[cl_kernel(grid = [width, height], group = [TILE, TILE])]
pub fn edges(g: Group, from: &[Pixel], to: &mut [Pixel], width: usize, height: usize) {
    let tile = g.local::<[[f32; TILE + 2]; TILE + 2]>();
    let (x, y) = (g.local_id(0), g.local_id(1));
    for at in (y * TILE + x..(TILE + 2) * (TILE + 2)).step_by(TILE * TILE) {
        let (row, col) = (at / (TILE + 2), at % (TILE + 2));
        let source = nearest(g.id(1) * TILE + row, 1, height) * width + nearest(g.id(0) * TILE + col, 1, width);
        let [red, green, blue, _] = light(from[source]);
        tile[row][col] = 0.2126 * red + 0.7152 * green + 0.0722 * blue;
    }
    g.barrier();
    if global_id(0) < width && global_id(1) < height {
        let column = |col: usize| tile[y][col] + 2.0 * tile[y + 1][col] + tile[y + 2][col];
        let row = |row: usize| tile[row][x] + 2.0 * tile[row][x + 1] + tile[row][x + 2];
        let grey = level((column(x + 2) - column(x)).hypot(row(y + 2) - row(y)) / 4.0);
        to[global_id(1) * width + global_id(0)] = [grey, grey, grey, u16::MAX];
    }
}
