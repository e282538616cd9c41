//! Local memory, barriers and votes.

use cl_runtime::prelude::*;

use crate::common::queues;
use crate::{body, checks};

const SIDE: usize = 4;

#[cl_kernel(grid = [SIDE, SIDE], group = [SIDE, SIDE])]
fn transpose<const SHIFT: usize>(g: Group, out: &mut [u32]) {
    let tile = g.local::<[[u32; SIDE + 1]; SIDE]>();
    let (col, row) = (g.local_id(0), g.local_id(1));
    tile[row][col] = (row * SIDE + col + 1) as u32;
    g.barrier();
    out[row * SIDE + col] = tile[col][row + SHIFT];
}

#[test]
fn local_memory_is_zeroed_only_if_a_zero_can_be_read() {
    for q in queues() {
        let mut out = q.zeros(SIDE * SIDE).unwrap();
        transpose::<0>.launch(&q, &mut out).unwrap();
        assert_eq!(q.read(&out).unwrap()[12..], [4, 8, 12, 16]);
        assert!(q.is_host() || body(&q).matches("barrier").count() == 1 && !body(&q).contains("CL_CLEAR"));
        transpose::<1>.launch(&q, &mut out).unwrap();
        assert_eq!(q.read(&out).unwrap()[8..], [4, 8, 12, 16, 0, 0, 0, 0]);
        assert!(q.is_host() || body(&q).contains("CL_CLEAR"));
    }
}

#[test]
fn a_uniform_branch_costs_no_vote() {
    #[cl_kernel(grid = 8, group = 4)]
    fn rounds(g: Group, counts: &[u32], n: u32, out: &mut [u32]) {
        for round in 0..counts[g.id(0)].min(n) {
            if round % 2 == 0 {
                g.barrier();
            }
            out[global_id(0)] = round;
        }
    }
    for q in queues() {
        let mut out = q.zeros(8).unwrap();
        rounds.launch(&q, &q.upload(&[2, 9]).unwrap(), 5, &mut out).unwrap();
        assert_eq!(q.read(&out).unwrap(), [1, 1, 1, 1, 4, 4, 4, 4]);
        assert!(q.is_host() || checks(&q).is_empty(), "{}", body(&q));
    }
}

/// PoCL 3 miscompiles this shape.
#[test]
fn a_group_that_is_one_wide_runs_each_work_item_once() {
    #[cl_kernel(grid = [2, 4, 4], group = group)]
    fn kernel(g: Group, out: &mut [usize], group: [usize; 3], waits: bool) {
        let cell = (global_id(2) * 4 + global_id(1)) * 2 + global_id(0);
        g.barrier();
        if waits {
            out[cell] += 1000 * (g.count(1) + g.id(2));
            g.barrier();
        }
        out[cell] += 100 * g.size(1) + 10 * g.local_id(2) + g.local_id(1);
    }
    for (group, waits) in [([1, 4, 1], false), ([1, 1, 2], true), ([1, 2, 2], true)] {
        let [on_host, on_device] = queues().map(|q| {
            let mut out = q.zeros(32).unwrap();
            kernel.launch(&q, &mut out, group, waits).and_then(|()| q.read(&out)).unwrap()
        });
        assert_eq!(on_host, on_device);
    }
}

/// PoCL lets the first work-item choose for all, unless the branch that skips the barrier stands alone.
#[test]
fn a_store_that_failed_its_check_is_skipped_past_a_conditional_barrier() {
    #[cl_kernel(grid = 6, group = 6)]
    fn stores_twice(g: Group, skips: u32, out: &mut [[u32; 2]]) {
        out[global_id(0)][0] = 1;
        let mut value = 2;
        if skips == 0 {
            let ring = g.local::<[u32; 6]>();
            ring[g.local_id(0)] = 3;
            g.barrier();
            value = ring[5 - g.local_id(0)];
        }
        out[global_id(0)][1] = value;
    }
    for q in queues() {
        for skips in [0, 1] {
            let mut out = q.zeros::<[u32; 2]>(6).unwrap();
            let launched = stores_twice.launch(&q, skips, &mut out.view_mut(..5).unwrap()).and_then(|()| q.finish());
            assert!(launched.unwrap_err().to_string().contains("the len is 5 but the index is 5"));
            assert_eq!(q.read(&out.view(5..).unwrap()).unwrap(), [[0, 0]]);
        }
    }
}
