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

#[test]
fn local_memory_has_a_length_from_the_arguments() {
    #[cl_kernel(grid = out.len(), group = n)]
    fn flip(g: Group, n: usize, out: &mut [u32]) {
        let first = g.local::<[u32; 1]>();
        let ids = g.local_slice::<u32>(n);
        let doubled = g.local_slice::<u8>(2 * n + 1);
        let own = g.local_id(0);
        (ids[own], doubled[2 * own]) = (global_id(0) as u32, 100);
        first[0].atomic_add(1);
        g.barrier();
        let rest = u32::from(doubled[2 * own] + doubled[2 * n]) + first[0] + ids.len() as u32;
        out[global_id(0)] = ids[n - 1 - own] + rest;
    }
    #[cl_kernel(grid = 1, group = 1)]
    fn touch(g: Group, len: usize, at: usize) {
        let slice = g.local_slice::<u64>(len);
        slice[at] = 1;
    }
    for q in queues() {
        for n in [3, 4, 5] {
            let mut out = q.zeros(2 * n).unwrap();
            flip.launch(&q, n, &mut out).unwrap();
            let expected = (0..2 * n).map(|at| (at / n * n + n - 1 - at % n + 100 + 2 * n) as u32);
            assert_eq!(q.read(&out).unwrap(), Vec::from_iter(expected));
        }
        let past = touch.launch(&q, 5, 5).and_then(|()| q.finish()).unwrap_err();
        assert!(past.to_string().contains("the len is 5 but the index is 5"), "{past}");
        assert!(touch.launch(&q, usize::MAX / 2, 0).unwrap_err().to_string().contains("bytes of local memory"));
    }
}

#[test]
fn local_memory_is_reused_once_it_is_out_of_scope() {
    const LEN: usize = 1024;
    #[cl_fn]
    fn swapped<const ADDED: u32>(g: Group, value: u32) -> u32 {
        let tile = g.local::<[u32; LEN]>();
        tile[g.local_id(0)] += value + ADDED;
        g.barrier();
        tile[1 - g.local_id(0)]
    }
    #[cl_kernel(grid = 2, group = 2)]
    fn phases(g: Group, out: &mut [u32]) {
        let (own, mut value) = (g.local_id(0), global_id(0) as u32);
        {
            let kept = g.local::<[u32; LEN]>();
            kept[own] = 1000;
            value = swapped::<10>(g, value);
            value = swapped::<20>(g, value) + kept[1 - own];
        }
        let fresh = g.local::<[u32; LEN]>();
        out[own] = value + fresh[own];
    }
    assert!(phases::SOURCE.contains("#define CL_LOCAL_BYTES 8192\n"));
    for q in queues() {
        let mut out = q.zeros(2).unwrap();
        phases.launch(&q, &mut out).unwrap();
        assert_eq!(q.read(&out).unwrap(), [1030, 1031]);
    }
}

/// Affine maps, whose composition is associative and not commutative.
#[cl_fn]
fn then(first: [u32; 2], second: [u32; 2]) -> [u32; 2] {
    [first[0].wrapping_mul(second[0]), first[1].wrapping_mul(second[0]).wrapping_add(second[1])]
}

#[test]
fn a_whole_group_reduces_and_scans_in_order() {
    #[cl_kernel(grid = out.len(), group = out.len())]
    fn totals(g: Group, out: &mut [[u32; 4]]) {
        let rank = g.rank() as u32;
        let own = [2 * rank + 3, rank];
        let (all, so_far) = (g.group_reduce(own, then), g.group_scan(own, then));
        let before = g.group_exclusive_scan(own, [1, 7], then);
        out[g.rank()] = [all[1], so_far[1], before[1], g.group_sum(rank)];
    }
    for q in queues() {
        for size in [5, 70] {
            let mut out = q.zeros(size as usize).unwrap();
            totals.launch(&q, &mut out).unwrap();
            let first = |count: u32| (0..count).map(|rank| [2 * rank + 3, rank]).reduce(then).map_or(7, |map| map[1]);
            let expected = (0..size).map(|rank| [first(size), first(rank + 1), first(rank), size * (size - 1) / 2]);
            assert_eq!(q.read(&out).unwrap(), Vec::from_iter(expected));
        }
    }
}

/// Intel's CPU runtime miscompiles this shape.
#[test]
fn work_items_leave_a_loop_between_barriers_at_different_passes() {
    #[cl_fn]
    fn of_first(g: Group, own: [u32; 2], count: usize) -> Option<[u32; 2]> {
        let totals = g.local::<[[u32; 2]; 32]>();
        let mut joined = None;
        for round in 0..g.subgroup_count().div_ceil(32) {
            if g.subgroup_id() / 32 == round && g.lane() + 1 == g.subgroup_size() {
                totals[g.subgroup_id() % 32] = own;
            }
            g.barrier();
            for &next in &totals[..count.saturating_sub(round * 32).min(32)] {
                joined = Some(joined.map_or(next, |earlier| then(earlier, next)));
            }
            g.barrier();
        }
        joined
    }
    #[cl_kernel(grid = out.len(), group = out.len())]
    fn scan(g: Group, out: &mut [[u32; 2]]) {
        let own = [2 * g.rank() as u32 + 3, g.rank() as u32];
        let all = g.group_reduce(own, then);
        let own = g.subgroup_scan(own, then);
        out[g.rank()] = [all[1], of_first(g, own, g.subgroup_id()).map_or(own, |earlier| then(earlier, own))[1]];
    }
    for q in queues() {
        let mut out = q.zeros(70).unwrap();
        scan.launch(&q, &mut out).unwrap();
        let first = |count: u32| (0..count).map(|rank| [2 * rank + 3, rank]).reduce(then).unwrap()[1];
        assert_eq!(q.read(&out).unwrap(), Vec::from_iter((0..70).map(|rank| [first(70), first(rank + 1)])));
    }
}
