//! The kernels that the test's device would not choose, and the choice itself. tests/dense has the public behaviour.

use super::MatrixLayout;
use super::plan::Plan;
use super::problem::Problem;
use super::profiles::{GPU, Variant};
use super::variants::{Kernel, Limits, Shape};
use crate::DeviceKind;
use crate::prelude::*;

const LARGE_GPU: Limits = Limits { compute_units: 132, group_size: 1024, local_bytes: 48 << 10 };

fn position(layout: MatrixLayout, batch: usize, row: usize, col: usize) -> usize {
    batch * layout.batch_stride() + row * layout.row_stride() + col * layout.col_stride()
}

/// Two matrices, with `gap` elements after each stored row, in a buffer that ends with the last.
fn pair(rows: usize, cols: usize, transposed: bool, gap: usize) -> (MatrixLayout, Vec<f32>) {
    let (lines, len) = if transposed { (cols, rows) } else { (rows, cols) };
    let stored = MatrixLayout::new(lines, len).leading(len + gap).batch(2, lines * (len + gap));
    // Small whole numbers, so that every order of summing gives exactly the same.
    let mut rng = fastrand::Rng::with_seed((rows + 7 * cols) as u64);
    let elements = (0..(2 * stored.batch_stride()).saturating_sub(gap)).map(|_| rng.i8(-9..=9).into());
    (if transposed { stored.transposed() } else { stored }, elements.collect())
}

/// Returns how many tiles were cut.
fn check(queue: &Queue, shape: Shape, (m, n, k): (usize, usize, usize), transposed: [bool; 2], gap: usize) -> u32 {
    let [(a_layout, a), (b_layout, b), (c_layout, c)] =
        [pair(m, k, transposed[0], gap), pair(k, n, transposed[1], gap), pair(m, n, false, gap)];
    let mut want = c.clone();
    for (batch, row, col) in (0..2 * m * n).map(|index| (index / (m * n), index / n % m, index % n)) {
        let terms = (0..k).map(|i| a[position(a_layout, batch, row, i)] * b[position(b_layout, batch, i, col)]);
        let place = &mut want[position(c_layout, batch, row, col)];
        *place = 2.0 * terms.sum::<f32>() - 3.0 * *place;
    }

    let problem = Problem::new(a_layout, b_layout, c_layout);
    let variant = Variant { shape, may_cut: true, resident: 1, ..GPU.variants[0].1 };
    let plan = Plan::<f32>::new(&GPU, variant, Limits { compute_units: 3, ..LARGE_GPU }, &problem).unwrap();
    let [a, b, mut c] = [a, b, c].map(|elements| queue.upload(&elements).unwrap());
    plan.launch(queue, (&a, &b), &mut c, problem, (2.0, -3.0)).unwrap();
    assert!(queue.read(&c).unwrap() == want, "{shape:?}, {m} x {n} x {k}, {transposed:?}, gap {gap}, {queue:?}");
    plan.schedule.cut
}

fn check_kernel(queue: &Queue, shape: Shape) {
    let kernel = Kernel::<f32>::of(shape);
    let (rows, cols, step) = (kernel.tile_rows.unwrap_or(8), kernel.tile_cols, kernel.step);
    check(queue, shape, (5, 4, 0), [false; 2], 0);
    check(queue, shape, (7, 8, step + 4), [false; 2], 4);
    check(queue, shape, (3, 2, step + 1), [true, false], 0);
    check(queue, shape, (rows + 1, 5, 3), [false, true], 1);
    // The host takes a second for each full tile.
    if !queue.is_host() {
        for transposed in [[false, false], [false, true], [true, false], [true, true]] {
            check(queue, shape, (rows + 4, cols + 4, 36), transposed, 4);
            check(queue, shape, (rows + 1, cols + 3, 17), transposed, 0);
            check(queue, shape, (5, 7, 35), transposed, 1);
        }
    }
    if !queue.is_host() || shape == Shape::SmallTiles {
        assert!(check(queue, shape, (3, cols + 1, 2 * step.max(64) + 3), [false, true], 2) > 0);
    }
}

const TILES: [Shape; 5] =
    [Shape::SmallTiles, Shape::MediumTiles, Shape::LargeTiles, Shape::MediumRolledTiles, Shape::LargeRolledTiles];

#[test]
fn each_kernel_on_the_host_with_no_race() {
    for shape in TILES.into_iter().chain([Shape::Panels, Shape::HostPanels]) {
        check_kernel(&Queue::host_checked(), shape);
    }
}

/// A CPU never chooses tiles, and its driver takes a minute to build the larger ones.
#[test]
fn tiles_on_the_device() {
    let device = device();
    for &shape in if device.device().kind() == DeviceKind::Cpu { &TILES[..1] } else { &TILES } {
        check_kernel(&device, shape);
    }
}

#[test]
fn panels_on_the_device() {
    let device = device();
    check_kernel(&device, Shape::Panels);
    // The tuner would pass over it in silence if it were refused.
    if device.device().kind() == DeviceKind::Cpu {
        check(&device, Shape::WidePanels, (7, 261, 35), [false; 2], 1);
    }
}

fn device() -> Queue {
    let device = Queue::auto().unwrap();
    assert!(!device.is_host(), "this test needs an OpenCL device");
    device
}

fn choice(limits: Limits, m: usize, n: usize, k: usize) -> &'static str {
    let problem = Problem::new(MatrixLayout::new(m, k), MatrixLayout::new(k, n), MatrixLayout::new(m, n));
    Plan::<f32>::best(GPU.within::<f32>(limits), limits, &problem)
}

#[test]
fn the_plan_follows_the_sizes() {
    assert_eq!(choice(LARGE_GPU, 8192, 8192, 8192), "large tiles, cut");
    assert_eq!(choice(LARGE_GPU, 100, 100, 100), "small tiles");
    assert_eq!(choice(LARGE_GPU, 1 << 20, 8, 64), "small tiles");
    assert!(choice(LARGE_GPU, 64, 64, 1 << 20).ends_with("cut"));
}

#[test]
fn a_small_device_gets_a_kernel_that_fits() {
    for (group_size, local_bytes, kernel) in [
        (256, 16 << 10, "small"),
        (64, 48 << 10, "small"),
        (16, 48 << 10, "narrow"),
        (256, 1 << 10, "narrow"),
        (1, 0, "narrow"),
    ] {
        let name = choice(Limits { group_size, local_bytes, ..LARGE_GPU }, 4096, 4096, 4096);
        assert!(name.starts_with(kernel), "{name} for groups of {group_size} and {local_bytes} bytes");
    }
}
