//! Every kernel on every device, whatever the device would choose. tests/gemm.rs has the public behaviour.

use super::plan::{Limits, Plan};
use crate::DeviceKind;
use crate::prelude::*;

const LARGE_GPU: Limits = Limits { kind: DeviceKind::Gpu, compute_units: 132, group_size: 1024, local_bytes: 48 << 10 };

/// Small whole numbers, so that every order of summing gives exactly the same.
fn matrix(len: usize, seed: u64) -> Vec<i32> {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..len).map(|_| rng.i32(-9..=9)).collect()
}

fn check<T: Float>(plan: Plan, shapes: &[(usize, usize, usize)]) {
    let device = Queue::auto().unwrap();
    assert!(!device.is_host(), "this test needs an OpenCL device");
    for queue in [Queue::host(), device] {
        for &(m, n, k) in shapes {
            let (a, b, c) = (matrix(m * k, 1), matrix(k * n, 2), matrix(m * n, 3));
            let upload = |data: &[i32]| queue.upload(&data.iter().map(|&x| x.cast()).collect::<Vec<T>>()).unwrap();
            let mut result = upload(&c);
            plan.kernel(n, k)(&queue, &upload(&a), &upload(&b), &mut result, m, n, k, 2.cast(), (-3).cast()).unwrap();
            for (index, got) in queue.read(&result).unwrap().into_iter().enumerate() {
                let (row, col) = (index / n, index % n);
                let want = 2 * (0..k).map(|i| a[row * k + i] * b[i * n + col]).sum::<i32>() - 3 * c[index];
                let device = queue.device().name();
                assert_eq!(got.cast::<f64>(), want.into(), "{plan:?} on {device}, {m} x {n} x {k}, ({row}, {col})");
            }
        }
    }
}

/// Several tiles each way with partly filled edges: with aligned rows, then with neither aligned, then with k = 0.
fn tile_shapes(side: usize) -> [(usize, usize, usize); 4] {
    [(side + 3, side + 4, 20), (side + 1, side + 3, 17), (3, 4, 5), (5, 4, 0)]
}

#[test]
fn tiles_of_128() {
    check::<f32>(Plan::Tiles { vectors: 4 }, &tile_shapes(128));
}

#[test]
fn tiles_of_64() {
    check::<f64>(Plan::Tiles { vectors: 2 }, &tile_shapes(64));
}

#[test]
fn tiles_of_32() {
    check::<f32>(Plan::Tiles { vectors: 1 }, &tile_shapes(32));
}

#[test]
fn panels() {
    let shapes = [(391, 19, 3), (7, 33, 259), (5, 4, 0)];
    check::<f32>(Plan::Panels { lanes: 8 }, &shapes);
    check::<f64>(Plan::HostPanels { lanes: 2 }, &shapes);
}

#[test]
fn the_tile_follows_the_sizes_and_the_type() {
    for (element_bytes, m, n, vectors) in
        [(4, 4096, 4096, 4), (8, 4096, 4096, 2), (4, 1024, 1024, 2), (4, 100, 100, 1), (4, 1 << 20, 8, 1)]
    {
        assert_eq!(Plan::choose(&LARGE_GPU, element_bytes, m, n), Plan::Tiles { vectors }, "{m} x {n}");
    }
}

#[test]
fn a_small_device_gets_a_kernel_that_fits() {
    for (group_size, local_bytes, plan) in [
        (64, 48 << 10, Plan::Tiles { vectors: 2 }),
        (256, 16 << 10, Plan::Tiles { vectors: 2 }),
        (32, 48 << 10, Plan::Tiles { vectors: 1 }),
        (256, 8 << 10, Plan::Tiles { vectors: 1 }),
        (16, 48 << 10, Plan::Panels { lanes: 8 }),
        (256, 1 << 10, Plan::Panels { lanes: 8 }),
        (1, 0, Plan::Panels { lanes: 8 }),
    ] {
        assert_eq!(Plan::choose(&Limits { group_size, local_bytes, ..LARGE_GPU }, 4, 4096, 4096), plan);
    }
}
