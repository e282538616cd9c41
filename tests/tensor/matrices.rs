//! The inputs are small integers, so every device must give the exact product.

use cl_runtime::prelude::*;
use cl_runtime::{Accumulator, MatrixElement, Tf32, Tile, Window};
use half::{bf16, f16};

use crate::common::queues;
use crate::fault_of;

/// `2 A B + 1000 row + col - 3 C`, where one `A B` comes from `B` and the other from its transpose. `skip` elements come
/// before each matrix, and `gap` after each row.
#[cl_kernel(grid = 2 * M, group = 2 * M)]
fn twice<T: MatrixElement, const M: usize, const N: usize, const K: usize>(
    g: Group,
    a: &[T],
    b: &[T],
    c: &mut [f32],
    sizes: [usize; 5],
) {
    let [m, n, k, skip, gap] = sizes;
    let _misaligns_what_follows = g.local::<u8>();
    let left = g.local::<Tile<T, M, K>>();
    let right = g.local::<Tile<T, K, N>>();
    let turned = g.local::<Tile<T, N, K>>();
    g.load_tile(left, &a[skip..], Window::new(m, k).stride(k + gap));
    g.load_tile(right, &b[skip..], Window::new(k, n).stride(n + gap));
    g.barrier();
    for at in (g.rank()..K * N).step_by(2 * M) {
        turned.set(at % N, at / N, right.get(at / N, at % N));
    }
    g.barrier();
    let (mut total, mut part) = (Accumulator::<M, N>::zeros(), Accumulator::<M, N>::zeros());
    g.update_sums(&mut total, |_, row, col| (1000 * row + col) as f32);
    g.load_sums(&mut total, &c[skip..], Window::new(m, n).stride(n + gap), |sum, old| sum - 3.0 * old);
    g.multiply_add(&mut total, left, right);
    g.multiply_add_transposed(&mut part, left, turned);
    g.add_sums(&mut total, &part);
    g.store_sums(&total, &mut c[skip..], Window::new(m, n).stride(n + gap), |sum| sum);
}

fn multiplies<T: MatrixElement, const M: usize, const N: usize, const K: usize>() {
    let mut random = fastrand::Rng::with_seed(1);
    for sizes @ [m, n, k, skip, gap] in [[M, N, K, 0, 8], [M - 3, N - 8, K - 8, 8, 0], [M, N - 1, K - 5, 1, 2]] {
        // What lies around a matrix must not reach the result.
        let mut matrix = |rows: usize, cols: usize| {
            let inside = |at: usize| at >= skip && (at - skip) % (cols + gap) < cols;
            let len = skip + (rows - 1) * (cols + gap) + cols;
            Vec::from_iter((0..len).map(|at| if inside(at) { f32::from(random.i8(-9..10)) } else { f32::NAN }))
        };
        let (a, b) = (matrix(m, k), matrix(k, n));
        let mut wanted = vec![-1.0; skip + (M + 1) * (N + gap)];
        for (row, col) in (0..m * n).map(|at| (at / n, at % n)) {
            let product: f32 = (0..k).map(|i| a[skip + row * (k + gap) + i] * b[skip + i * (n + gap) + col]).sum();
            wanted[skip + row * (n + gap) + col] = 2.0 * product + (1000 * row + col + 3) as f32;
        }
        for q in queues() {
            let [a, b] = [&a, &b].map(|x| q.upload(&Vec::from_iter(x.iter().copied().map(T::narrow))).unwrap());
            let mut c = q.upload(&vec![-1.0; wanted.len()]).unwrap();
            twice::<T, M, N, K>.launch(&q, &a, &b, &mut c, sizes).unwrap();
            assert!(q.read(&c).unwrap() == wanted, "{}: {sizes:?}", q.device());
        }
    }
}

// Hopper multiplies 64 rows by a warpgroup's instruction, and 16 or 32 by a warp's.
#[test]
fn tiles_of_f16_multiply() {
    multiplies::<f16, 64, 64, 64>();
}

#[test]
fn tiles_of_bf16_multiply() {
    multiplies::<bf16, 16, 64, 64>();
}

#[test]
fn tiles_of_tf32_multiply() {
    multiplies::<Tf32, 32, 32, 64>();
}

/// Small enough for Oclgrind.
#[test]
fn the_smallest_product() {
    #[cl_kernel(grid = 32, group = 32)]
    fn gram(g: Group, x: &[Tf32], out: &mut [f32]) {
        let tile = g.local::<Tile<Tf32, 16, 32>>();
        let mut sums = Accumulator::<16, 16>::zeros();
        g.load_tile(tile, x, Window::new(2, 3));
        g.barrier();
        g.multiply_add_transposed(&mut sums, tile, tile);
        g.store_sums(&sums, out, Window::new(2, 2), |sum| sum);
    }
    for q in queues() {
        let (x, mut out) = (q.upload(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0].map(Tf32::narrow)).unwrap(), q.zeros(4).unwrap());
        gram.launch(&q, &x, &mut out).unwrap();
        assert_eq!(q.read(&out).unwrap(), [14.0, 32.0, 32.0, 77.0]);
    }
}

#[test]
fn a_product_takes_one_of_two_tiles() {
    #[cl_kernel(grid = 64, group = 32)]
    fn square(g: Group, flags: &mut [u32], x: &[Tf32], out: &mut [f32]) {
        let first = g.local::<Tile<Tf32, 16, 32>>();
        let second = g.local::<Tile<Tf32, 16, 32>>();
        let mut sums = Accumulator::<16, 16>::zeros();
        g.load_tile(first, x, Window::new(1, 1));
        g.load_tile(second, &x[1..], Window::new(1, 1));
        g.barrier();
        g.multiply_add_transposed(&mut sums, if flags[global_id(0)] == 0 { first } else { second }, first);
        g.store_sums(&sums, &mut out[g.id(0)..], Window::new(1, 1), |sum| sum);
    }
    for q in queues() {
        let (x, mut out) = (q.upload(&[2.0, 3.0].map(Tf32::narrow)).unwrap(), q.zeros(2).unwrap());
        let flags = |zeros| q.upload(&Vec::from_iter((0..64).map(|at| u32::from(at >= zeros)))).unwrap();
        square.launch(&q, &mut flags(32), &x, &mut out).unwrap();
        assert_eq!(q.read(&out).unwrap(), [4.0, 6.0]);
        assert!(q.last_build().is_none_or(|build| build.checks().is_some()));
        let fault = fault_of(&q, square.launch(&q, &mut flags(40), &x, &mut out));
        assert!(fault.message.contains("group"), "{}", fault.message);
    }
}

#[test]
fn tf32_rounds_to_even_and_keeps_what_is_not_finite() {
    let step = 2f32.powi(-10);
    let cases = [(1.0 + step / 2.0, 1.0), (1.0 + 1.5 * step, 1.0 + 2.0 * step), (-1.0 - 0.6 * step, -1.0 - step)];
    for (value, rounded) in cases.into_iter().chain([(f32::MAX, f32::INFINITY), (f32::INFINITY, f32::INFINITY)]) {
        assert_eq!(Tf32::narrow(value).widen(), rounded);
    }
    assert!(Tf32::narrow(f32::from_bits(0x7f80_0001)).widen().is_nan());
}

const STUMBLE_LINE: u32 = line!();
/// The work-items in `unlucky` fault in the first turn, between two products.
#[cl_kernel(grid = 1, group = _items)]
fn stumble(g: Group, _items: usize, unlucky: [usize; 2], rows: usize, turns: usize, x: &[f16], out: &mut [f16]) {
    let tiles = g.local::<[Tile<f16, 64, 64>; 2]>();
    g.load_tile(&mut tiles[0], x, Window::new(rows, 64));
    let mut sums = Accumulator::<64, 64>::zeros();
    for _ in 0..turns {
        g.barrier();
        g.multiply_add(&mut sums, &tiles[0], &tiles[0]);
        let which = if (unlucky[0]..unlucky[1]).contains(&g.rank()) { 1 << 30 } else { 0 };
        g.multiply_add(&mut sums, &tiles[which], &tiles[0]);
    }
    g.store_sums(&sums, out, Window::new(64, 64), f16::from_f32);
}

#[test]
fn a_fault_among_products_leaves_the_queue_usable() {
    for q in queues() {
        let (x, mut out) = (q.upload(&[f16::ONE; 4096]).unwrap(), q.zeros(4096).unwrap());
        let mut fault = |items, unlucky, rows| {
            let fault = fault_of(&q, stumble.launch(&q, items, unlucky, rows, 3, &x, &mut out));
            (fault.line - STUMBLE_LINE, fault.message)
        };
        for unlucky in [[37, 38], [32, 64], [0, 128]] {
            let message = "index out of bounds: the len is 2 but the index is 1073741824";
            assert_eq!(fault(128, unlucky, 64), (11, message.to_owned()));
        }
        assert_eq!(fault(128, [0, 0], 65), (5, "matrix out of bounds: the len is 4096 but it spans 4160".to_owned()));
        assert_eq!(fault(40, [0, 0], 64), (9, "these sums need a group of 128 work-items, but it has 40".to_owned()));

        q.overwrite_with(&mut out, |out| stumble.launch(&q, 128, [0, 0], 64, 3, &x, out)).unwrap();
        assert!(q.read(&out).unwrap().iter().all(|sum| sum.to_f32() == 384.0));
    }
}

const WALK_LINE: u32 = line!();
/// Copies a window of `x` to `out`. Only a group's first eight sources go through Hopper's copy engine.
#[cl_kernel(grid = 128, group = 128)]
fn through_source(g: Group, x: &[Tf32], window: Window, corner: [usize; 2], sources: usize, out: &mut [Tf32]) {
    let tile = g.local::<Tile<Tf32, 8, 64>>();
    for _ in 0..sources {
        let source = g.tile_source::<Tf32, 8>(x, window);
        g.load_tile_from(tile, source, corner[0], corner[1]);
        g.barrier();
    }
    for at in (g.rank()..8 * 64).step_by(128) {
        out[at] = tile.get(at / 64, at % 64);
    }
}

#[test]
fn a_source_loads_what_its_window_shows() {
    let x = Vec::from_iter((1..2000).map(|at| Tf32::narrow(at as f32)));
    // Whole; over both edges; from a column, and with rows, that are not aligned; far outside; past the last map.
    let cases = [
        (100, [3, 8], 1),
        (100, [15, 60], 2),
        (100, [0, 3], 1),
        (99, [1, 0], 1),
        (100, [1 << 40, usize::MAX - 3], 1),
        (100, [2, 4], 20),
    ];
    for q in queues() {
        let (buffer, mut out) = (q.upload(&x).unwrap(), q.zeros(8 * 64).unwrap());
        for (stride, corner @ [top, left], sources) in cases {
            through_source.launch(&q, &buffer, Window::new(19, 97).stride(stride), corner, sources, &mut out).unwrap();
            let wanted = (0..8 * 64).map(|at| (top + at / 64, left.saturating_add(at % 64)));
            let wanted =
                wanted.map(|(row, col)| if row < 19 && col < 97 { x[row * stride + col].widen() } else { 0.0 });
            assert!(
                q.read(&out).unwrap().into_iter().map(Tf32::widen).eq(wanted),
                "{}: {stride}, {corner:?}",
                q.device()
            );
        }
        let fault = fault_of(&q, through_source.launch(&q, &buffer, Window::new(20, 100), [0, 0], 1, &mut out));
        assert_eq!(
            (fault.line - WALK_LINE, &*fault.message),
            (6, "matrix out of bounds: the len is 1999 but it spans 2000")
        );
    }
}

#[cl_kernel(grid = 32, group = 32)]
fn each_its_own_window(g: Group, x: &[Tf32]) {
    let tile = g.local::<Tile<Tf32, 8, 32>>();
    g.load_tile(tile, x, Window::new(1, 1).at(g.rank(), 0));
}

#[test]
fn the_host_reports_a_group_that_names_different_matrices() {
    let q = Queue::host();
    let fault = fault_of(&q, each_its_own_window.launch(&q, &q.zeros(1).unwrap()));
    assert_eq!(fault.message, "the work-items of a group do not all name the same matrices");
}
