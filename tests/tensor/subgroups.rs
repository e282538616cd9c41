use cl_runtime::prelude::*;

use crate::common::queues;
use crate::fault_of;

/// Maps of the form `a x + b`, one after the other: associative, but not commutative.
#[cl_fn]
fn compose(first: (u32, u32), then: (u32, u32)) -> (u32, u32) {
    (first.0.wrapping_mul(then.0), first.1.wrapping_mul(then.0).wrapping_add(then.1))
}

#[cl_fn]
fn every_operation(g: Group, x: f32) -> [u32; 16] {
    let bits = x.to_bits();
    let (wide, narrow) = g.shuffle((u64::from(bits) << 20, bits as u8), (g.lane() * 7) % g.subgroup_size());
    [
        (g.rank() << 24 | g.subgroup_id() << 16 | g.subgroup_size() << 8 | g.subgroup_count()) as u32,
        (wide >> 20) as u32,
        u32::from(narrow),
        g.shuffle_xor(bits, 5),
        g.shuffle_up(bits, 3),
        g.shuffle_down(bits, 9),
        g.subgroup_broadcast(bits, 2),
        g.ballot(x > 0.0),
        u32::from(g.subgroup_any(x > 0.95)),
        u32::from(g.subgroup_all(x > -0.95)),
        g.subgroup_sum(x).to_bits(),
        g.subgroup_min(if g.lane() == 0 { f32::NAN } else { x }).to_bits(),
        g.subgroup_max(bits),
        g.subgroup_reduce((bits | 1, bits), compose).1,
        g.subgroup_scan(x, |a, b| a + b).to_bits(),
        g.subgroup_exclusive_scan((bits | 1, bits), (1, 0), compose).1,
    ]
}

#[cl_kernel(grid = x.len(), group = 64)]
fn in_whole_subgroups(g: Group, x: &[f32], out: &mut [[u32; 16]]) {
    let results = every_operation(g, x[global_id(0)]);
    out[global_id(0)] = results;
}

#[cl_kernel(grid = [x.len() / height, height], group = [width, height])]
fn in_any_group(g: Group, width: usize, height: usize, x: &[f32], out: &mut [[u32; 16]]) {
    let i = g.id(0) * width * height + g.rank();
    let results = every_operation(g, x[i]);
    out[i] = results;
}

fn pairwise_sum(x: &[f32]) -> f32 {
    let (left, right) = x.split_at(x.len().next_power_of_two() / 2);
    if left.is_empty() { x[0] } else { pairwise_sum(left) + pairwise_sum(right) }
}

/// Runs of a power of two, counted back from the last value.
fn scanned_sum(x: &[f32]) -> f32 {
    let (left, right) = x.split_at(x.len() - x.len().next_power_of_two() / 2);
    if right.is_empty() { x[0] } else { scanned_sum(left) + scanned_sum(right) }
}

fn expected(group: &[f32], rank: usize) -> [u32; 16] {
    let (x, lane) = (group.chunks(32).nth(rank / 32).unwrap(), rank % 32);
    let of = |other: usize| x.get(other).unwrap_or(&x[lane]).to_bits();
    let composed = |x: &[f32]| x.iter().map(|x| (x.to_bits() | 1, x.to_bits())).fold((1, 0), compose).1;
    [
        (rank << 24 | (rank / 32) << 16 | x.len() << 8 | group.len().div_ceil(32)) as u32,
        of(lane * 7 % x.len()),
        of(lane * 7 % x.len()) & 0xff,
        of(lane ^ 5),
        of(lane.wrapping_sub(3)),
        of(lane + 9),
        of(2),
        x.iter().rev().fold(0, |bits, &x| bits << 1 | u32::from(x > 0.0)),
        u32::from(x.iter().any(|&x| x > 0.95)),
        u32::from(x.iter().all(|&x| x > -0.95)),
        pairwise_sum(x).to_bits(),
        x[1..].iter().copied().fold(f32::INFINITY, f32::min).to_bits(),
        x.iter().map(|x| x.to_bits()).max().unwrap(),
        composed(x),
        scanned_sum(&x[..=lane]).to_bits(),
        composed(&x[..lane]),
    ]
}

#[test]
fn every_operation_gives_the_same_bits_everywhere() {
    let mut random = fastrand::Rng::with_seed(6);
    // The second group has a last subgroup of 13, and rows that straddle subgroups.
    for (width, height) in [(64, 1), (9, 5)] {
        let items = width * height;
        let x = Vec::from_iter((0..3 * items).map(|_| 2.0 * random.f32() - 1.0));
        let wanted = Vec::from_iter(x.chunks(items).flat_map(|group| (0..items).map(|rank| expected(group, rank))));
        for q in queues() {
            let (x, mut out) = (q.upload(&x).unwrap(), q.zeros(x.len()).unwrap());
            match height {
                1 => in_whole_subgroups.launch(&q, &x, &mut out).unwrap(),
                _ => in_any_group.launch(&q, width, height, &x, &mut out).unwrap(),
            }
            for (i, (found, wanted)) in q.read(&out).unwrap().iter().zip(&wanted).enumerate() {
                assert_eq!(found, wanted, "{}: work-item {i} in groups of {width} x {height}", q.device());
            }
        }
    }
}

const FOLLOW_LINE: u32 = line!();
#[cl_kernel(grid = 40, group = 40)]
fn follow(g: Group, counts: &[u64], lane: usize, out: &mut [u64]) {
    let count = counts[g.rank()];
    let count = g.shuffle(count, lane);
    let mut total = 0u64;
    for step in 0..count {
        total = total.wrapping_mul(3) ^ step;
    }
    g.barrier();
    out[g.rank()] = total;
}

#[test]
fn a_fault_in_one_lane_leaves_the_queue_usable() {
    for q in queues() {
        let (counts, mut out) = (q.upload(&[3; 40]).unwrap(), q.zeros(40).unwrap());
        let missing = fault_of(&q, follow.launch(&q, &counts, 8, &mut out));
        assert_eq!(missing.message, "no such lane: the subgroup has 8 but the lane is 8");
        assert_eq!(missing.line, FOLLOW_LINE + 4);

        // The lane that the others read from is the one that faults.
        let short = fault_of(&q, follow.launch(&q, &q.upload(&[3; 39]).unwrap(), 7, &mut out));
        assert_eq!(short.message, "index out of bounds: the len is 39 but the index is 39");

        q.overwrite_with(&mut out, |out| follow.launch(&q, &counts, 7, out)).unwrap();
        assert_eq!(q.read(&out).unwrap(), [1; 40]);
    }
}

#[test]
fn lanes_with_equal_bytes_match() {
    #[cl_kernel(grid = bytes.len(), group = 40)]
    fn alike(g: Group, bytes: &[u8], out: &mut [u32]) {
        let lanes = g.subgroup_match(bytes[global_id(0)]);
        out[global_id(0)] = lanes;
    }
    let bytes: [u8; 40] = std::array::from_fn(|at| (1u32 << (at % 9)) as u8);
    let expected = bytes.chunks(SUBGROUP_SIZE).flat_map(|subgroup| {
        subgroup
            .iter()
            .map(move |own| (0..).zip(subgroup).map(|(lane, byte)| u32::from(byte == own) << lane).sum::<u32>())
    });
    for q in queues() {
        let mut out = q.zeros(40).unwrap();
        alike.launch(&q, &q.upload(&bytes).unwrap(), &mut out).unwrap();
        assert!(q.read(&out).unwrap().into_iter().eq(expected.clone()));
    }
}
