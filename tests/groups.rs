//! Grids, groups, local memory, atomics and vectors.

mod common;

use cl_runtime::prelude::*;
use common::queues;

#[cl_kernel(grid = x.len(), group = N)]
fn block_sums<T: Num, const N: usize>(g: Group, x: &[T], out: &mut [T]) {
    let tile = g.local::<[T; N]>();
    let (i, l) = (global_id(0), g.local_id(0));
    if i < x.len() {
        tile[l] = x[i];
    }
    let mut step = N / 2;
    while step > 0 {
        g.barrier();
        if l < step {
            let other = tile[l + step];
            tile[l] += other;
        }
        step /= 2;
    }
    if l == 0 {
        out[g.id(0)] = tile[0];
    }
}

#[test]
fn a_partly_filled_group() {
    for q in queues() {
        let mut out = q.zeros(1).unwrap();
        block_sums::<f32, 256>.launch(&q, &q.upload(&[1.0; 16]).unwrap(), &mut out).unwrap();
        assert_eq!(q.read(&out).unwrap(), [16.0]);

        let mut out = q.zeros(3).unwrap();
        block_sums::<i64, 8>.launch(&q, &q.upload(&Vec::from_iter(0..20)).unwrap(), &mut out).unwrap();
        assert_eq!(q.read(&out).unwrap(), [28, 92, 70]);
    }
}

#[test]
fn the_source_of_a_generic_kernel_is_a_constant() {
    const SOURCES: [&str; 2] = [block_sums::<f32, 256>::SOURCE, block_sums::<i64, 8>::SOURCE];
    assert!(SOURCES[0].contains("__global const float* restrict x__data") && SOURCES[0].contains("CL_GROUP_X 256"));
    assert!(SOURCES[1].contains("__global const long* restrict x__data") && SOURCES[1].contains("ulong step = "));
}

#[test]
fn a_grid_has_up_to_three_dimensions_of_any_size() {
    #[cl_kernel]
    fn visit(visits: &mut [u32]) {
        let at = (global_id(2) * global_size(1) + global_id(1)) * global_size(0) + global_id(0);
        visits[at] += at as u32 + global_size(3) as u32;
    }
    for q in queues() {
        for grid in [[1, 1, 1], [1000, 1, 1], [1, 77, 1], [33, 9, 1], [17, 5, 6], [4, 0, 4]] {
            let mut visits = q.zeros(grid.iter().product()).unwrap();
            visit.launch(&q, grid, &mut visits).unwrap();
            assert_eq!(q.read(&visits).unwrap(), Vec::from_iter(1..=visits.len() as u32));
        }
    }
}

#[test]
fn a_group_knows_its_place() {
    #[cl_kernel(grid = [5, 3], group = [width, 2])]
    fn places(g: Group, width: u32, out: &mut [[usize; 6]]) {
        let at = global_id(1) * g.count(0) * width as usize + global_id(0);
        out[at] = [g.id(0), g.id(1), g.local_id(0), g.local_id(1), g.size(0) * g.size(2), g.count(1)];
    }
    let expected = Vec::from_iter((0..4).flat_map(|y| (0..8).map(move |x| [x / 4, y / 2, x % 4, y % 2, 4, 2])));
    for q in queues() {
        let mut out = q.zeros(32).unwrap();
        places.launch(&q, 4, &mut out).unwrap();
        assert_eq!(q.read(&out).unwrap(), expected);
    }
}

#[test]
fn helpers_share_the_groups_memory() {
    #[cl_fn]
    fn total(g: Group, value: u32) -> u32 {
        let sum = g.local::<u32>();
        sum.atomic_add(value);
        g.barrier();
        *sum
    }

    #[cl_fn]
    fn neighbour(g: Group, ring: &[u32]) -> u32 {
        g.barrier();
        ring[(g.local_id(0) + 1) % ring.len()]
    }

    #[cl_fn]
    fn rotate(g: Group, ring: &mut [u32]) {
        let next = neighbour(g, ring);
        g.barrier();
        ring[g.local_id(0)] = next;
    }

    #[cl_kernel(grid = 4, group = 4)]
    fn shuffle(g: Group, out: &mut [u32]) {
        let (item, mut totals) = (g.local_id(0), 0);
        let ring = g.local::<[u32; 4]>();
        ring[item] = item as u32;
        for _ in 0..2 {
            rotate(g, ring);
            let ring = ring[item];
            totals += total(g, ring * 10);
        }
        out[item] = ring[item] + totals;
        rotate(g, out);
    }
    for q in queues() {
        let mut out = q.zeros(4).unwrap();
        shuffle.launch(&q, &mut out).unwrap();
        assert_eq!(q.read(&out).unwrap(), [123, 120, 121, 122]);
    }
}

#[test]
fn atomics() {
    #[cl_kernel(grid = 1000)]
    fn gather<T: Atomic>(cells: &mut [T], winners: &mut [u32]) {
        let value: T = (global_id(0) + 1).cast();
        cells[0].atomic_add(value);
        cells[1].atomic_sub(T::ONE);
        cells[2].atomic_min(value);
        cells[3].atomic_max(value);
        let first = [cells[4].atomic_swap(T::ONE), cells[5].atomic_compare_exchange(T::ZERO, T::ONE)];
        winners[0].atomic_add(first.iter().filter(|old| **old == T::ZERO).count() as u32);
        let mut own = T::ONE;
        assert!(own.atomic_add(value) == T::ONE && own.atomic_max(T::ZERO) == value + T::ONE);
    }

    fn check<T: Atomic>() {
        for q in queues() {
            let mut cells = q.upload(&[0, 1500, 9999, 0, 0, 0].map(u32::cast::<T>)).unwrap();
            let mut winners = q.zeros(1).unwrap();
            gather.launch(&q, &mut cells, &mut winners).unwrap();
            assert_eq!(q.read(&cells).unwrap(), [500_500, 500, 1, 1000, 1, 1].map(u32::cast::<T>));
            assert_eq!(q.read(&winners).unwrap(), [2]);
        }
    }
    check::<u32>();
    check::<i64>();
    check::<f32>();
    check::<f64>();
}

#[test]
fn vectors_at_any_position() {
    #[cl_kernel(grid = out.len() / N)]
    fn combine<T: Num, const N: usize>(x: &[T], out: &mut [T])
    where
        Lanes<N>: VectorWidth,
    {
        let at = global_id(0);
        let mut lanes = Vector::<T, N>::load(x, at) * Vector::splat(100.cast()) - T::ONE;
        lanes += Vector::from_array(lanes.to_array());
        lanes[at % N] = lanes.sum();
        lanes.store(out, at * N);
    }

    fn check<T: Num, const N: usize>()
    where
        Lanes<N>: VectorWidth,
    {
        let x = Vec::from_iter((0..2 * N + 1).map(usize::cast::<T>));
        let [host, device] = queues().map(|q| {
            let mut out = q.zeros(N * (N + 1)).unwrap();
            combine::<T, N>.launch(&q, &q.upload(&x).unwrap(), &mut out).unwrap();
            q.read(&out).unwrap()
        });
        assert_eq!((host[1], &device), (198.cast(), &host));
    }
    check::<f64, 2>();
    check::<f32, 4>();
    check::<i16, 8>();
    check::<u8, 16>();
}

/// PoCL 3.1 aborts on this kernel if the loop that zeroes local memory is inlined.
#[test]
fn local_memory_is_allocated_in_turn_and_in_a_loop() {
    #[cl_kernel(grid = x.len(), group = x.len())]
    fn rotate(g: Group, x: &[u32], out: &mut [u32], rounds: u32) {
        let rank = g.local_id(0);
        let first = g.local::<[u32; 4]>();
        first[rank] = x[rank];
        g.barrier();
        let mut sum = first[(rank + 1) % 4];
        let second = g.local::<[u32; 4]>();
        second[rank] = sum;
        g.barrier();
        sum ^= second[(rank + 1) % 4];
        for _ in 0..rounds {
            let third = g.local::<[u32; 4]>();
            third[rank] = sum;
            g.barrier();
            sum ^= third[(rank + 1) % 4];
        }
        out[global_id(0)] = sum;
    }
    for q in queues() {
        let mut out = q.zeros(4).unwrap();
        rotate.launch(&q, &q.upload(&[1, 2, 4, 8]).unwrap(), &mut out, 1).unwrap();
        assert_eq!(q.read(&out).unwrap(), [10, 5, 10, 5]);
    }
}
