use cl_runtime::prelude::*;

use crate::common::queues;
use crate::fault_of;

const STREAM_LINE: u32 = line!();
/// Passes `x[skip..]` through a ring of three stages, and has each work-item write out another one's elements.
#[cl_kernel(grid = 8, group = 8)]
fn stream<const N: usize>(g: Group, x: &[u16], skip: usize, shift: usize, turns: usize, out: &mut [u16]) {
    let (item, other) = (g.rank(), 7 - g.rank());
    let stages = g.local::<[[u16; 80]; 3]>();
    for turn in 0..turns + 2 {
        g.barrier_with_lag::<1, 0>();
        copy_async::<u16, N>(&mut stages[turn % 3], shift + N * item, x, skip + N * (8 * turn + item));
        if turn >= 2 {
            let landed = &stages[(turn - 2) % 3][shift + N * other..][..N];
            out[N * (8 * (turn - 2) + other)..][..N].copy_from_slice(landed);
        }
    }
    g.barrier();
}

fn streams<const N: usize>() {
    let x = Vec::from_iter(1..=(29 * N + 1) as u16);
    for q in queues() {
        let (buffer, mut out) = (q.upload(&x).unwrap(), q.zeros(32 * N).unwrap());
        // Aligned, then misaligned at either end, then wholly past the source's end.
        for (skip, shift) in [(0, 0), (1, 0), (0, 3), (1 << 40, 0)] {
            stream::<N>.launch(&q, &buffer, skip, shift, 4, &mut out).unwrap();
            let wanted = Vec::from_iter((0..32 * N).map(|at| x.get(skip + at).copied().unwrap_or(0)));
            assert_eq!(q.read(&out).unwrap(), wanted, "{}: {N} from {skip} to {shift}", q.device());
        }
        let fault = fault_of(&q, stream::<N>.launch(&q, &buffer, 0, 81 - 8 * N, 4, &mut out));
        assert_eq!(fault.message, format!("copy out of bounds: the len is 80 but the first index is {}", 81 - N));
        assert_eq!(fault.line, STREAM_LINE + 8);
    }
}

#[test]
fn copies_land_at_any_alignment_and_pad_with_zeros() {
    streams::<8>();
    streams::<2>();
}
